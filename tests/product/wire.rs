//! Every shape of message, and recordings as they really come.

use crate::support::{Home, Log, NOON, OWN, at, stamp};
use serde_json::json;
use std::io::Write;

fn depth(metres: f64) -> serde_json::Value {
    json!({ "environment.depth.belowKeel": metres })
}

#[test]
fn one_bad_part_loses_nothing_else() {
    let mixed = r#"{"updates":[null,7,{"values":3},{"timestamp":5,"$source":[],"values":[{"path":9,"value":1},{"value":2},
        {"path":"a.b","value":1e999},{"path":"environment.depth.belowKeel","value":4.5,"extra":1}]}],"$backpressure":{}}"#;
    let log = Log::new()
        .raw(10, "\"bad token\"")
        .raw(10, r#"{"errorMessage":"no"}"#)
        .raw(10, "{broken}")
        .raw(11, &mixed.replace('\n', ""));
    assert_eq!(log.raw(12, r#"{"updates":[]}"#).json_of(&["depth"])["below_keel_m"], 4.5);
}

#[test]
fn every_spelling_of_self_is_ours_and_no_other_context_is() {
    let ours = ["vessels.self", OWN, OWN.trim_start_matches("vessels.")].map(|context| (json!(context), json!(4.5)));
    let others = [json!("vessels.urn:mrn:imo:mmsi:211000001"), json!("vessels.urn:mrn:signalk:uuid:other"), json!(7)]
        .map(|context| (context, json!(null)));
    for (context, expected) in ours.into_iter().chain(others) {
        let delta = json!({ "context": context, "updates": [{ "values": [{ "path": "environment.depth.belowKeel", "value": 4.5 }] }] });
        assert_eq!(Log::new().raw(10, &delta.to_string()).json_of(&["depth"])["below_keel_m"], expected, "{context}");
    }
}

#[test]
fn sources_are_told_apart_by_their_description() {
    let from = |source: serde_json::Value, value| {
        json!({ "updates": [{ "source": source, "values": [{ "path": "environment.depth.belowKeel", "value": value }] }] }).to_string()
    };
    let log = Log::new()
        .raw(10, &from(json!({ "label": "n2k", "src": "3" }), json!(6.0)))
        .raw(11, &from(json!({ "label": "n2k", "src": 4 }), json!(null)));
    log.text_of(&["depth"]).has("is 6 metres");
}

#[test]
fn the_server_s_statistics_are_no_sign_of_life() {
    let log =
        Log::new().send(10, "bus", depth(5.0)).send(400, "signalk-server", json!({ "providers.n2k.deltaRate": 0 }));
    log.text_of(&["check"]).has("no instrument is reporting");
    log.text_of(&["alarms"]).has("no all-clear");
    log.text_of(&["paths"]).lacks("providers");
}

#[test]
fn a_cached_value_from_a_wrong_clock_is_dated_by_its_source_s_next_one() {
    const YEARS: i64 = 400_000_000;
    for skew in [-YEARS, 700] {
        let cache = Log::new().stamped(0, skew - 2, "bus", depth(5.0)).stamped(
            0,
            skew - 1,
            "bus",
            json!({ "navigation.speedOverGround": 1.0 }),
        );
        cache.text_of(&["depth"]).has("no current reading");
        cache
            .stamped(1, skew + 1, "bus", json!({ "navigation.speedOverGround": 1.0 }))
            .text_of(&["depth"])
            .has("is 5 metres");
    }
}

#[test]
fn cached_values_are_aged_by_the_server_s_clock_not_ours() {
    let hello = json!({ "self": OWN, "timestamp": stamp(NOON - 86_400_000) });
    let log = Log::new().raw(0, &hello.to_string()).stamped(0, -86_401, "bus", depth(5.0));
    log.text_of(&["depth"]).has("is 5 metres");
}

#[test]
fn a_server_s_time_out_wipes_no_hours_or_sizes() {
    let timed_out = |path: &str, value: f64| json!({ "path": path, "value": null, "state": { "timedOut": true, "lastValue": { "timestamp": stamp(NOON - 3_600_000), "value": value } } });
    let values = [timed_out("propulsion.main.runTime", 900_000.0), timed_out("environment.depth.belowKeel", 3.0)];
    let log = Log::new()
        .raw(0, &json!({ "updates": [{ "$source": "bus", "timestamp": stamp(NOON), "values": values }] }).to_string());
    log.ask("engine hours").has("has run 250 hours");
    log.text_of(&["depth"]).has("3 metres, 1 hour ago");
}

#[test]
fn metadata_gives_units_and_time_outs() {
    let meta = json!([{ "path": "sensors.probe.heat", "value": { "units": "K" } }, { "path": "environment.depth.belowKeel", "value": { "timeout": 300 } }]);
    let log = Log::new()
        .raw(0, &json!({ "updates": [{ "meta": meta }] }).to_string())
        .send(10, "bus", depth(5.0))
        .send(200, "bus", json!({ "sensors.probe.heat": 263.15 }));
    log.text_of(&["read", "sensors.probe.heat"]).has("minus 10 degrees Celsius");
    log.text_of(&["depth"]).has("is 5 metres");
}

#[test]
fn alarms_go_by_state_and_source_and_not_by_text() {
    let log = Log::new().send(10, "bus", depth(5.0)).send(
        10,
        "engine",
        json!({
            "notifications.propulsion.port.overTemperature": { "state": "normal", "message": "Over temperature" },
            "notifications.server.newVersion": { "state": "alert", "message": "A new version is out" },
        }),
    );
    log.text_of(&["alarms"]).has("^No alarms are active.$");
    let silenced =
        json!({ "state": "alarm", "message": "Bilge water high", "method": [], "status": { "silenced": true } });
    let log = log.send(11, "float", json!({ "notifications.bilge": silenced })).send(
        12,
        "other",
        json!({ "notifications.bilge": null }),
    );
    log.ask("any alarms").has("silenced: Bilge water high");
    log.send(13, "float", json!({ "notifications.bilge": null })).text_of(&["alarms"]).has("^No alarms");
}

#[test]
fn after_a_reconnect_what_is_not_repeated_is_dropped_or_last_known() {
    let state = json!({ "notifications.bilge": { "state": "alarm", "message": "Bilge water high" }, "steering.autopilot.state": "auto" });
    let log = Log::new().send(10, "bus", state).hello(20).send(30, "bus", depth(5.0));
    log.text_of(&["alarms"]).has("^No alarms");
    log.ask("is the autopilot on").has("no current reading.*last was auto, 20 seconds ago");
}

#[test]
fn a_state_is_live_only_while_its_source_is() {
    let log = Log::new().send(10, "pilot", json!({ "steering.autopilot.state": "auto" }));
    log.send(2000, "pilot", json!({ "steering.rudderAngle": 0.0 })).ask("is the autopilot on").has("is engaged");
    let log = Log::new().send(10, "pilot", json!({ "steering.autopilot.state": "auto" }));
    log.send(2000, "bus", depth(5.0)).ask("is the autopilot on").has("no current reading");
}

#[test]
fn a_fix_of_nothing_is_no_position() {
    for fix in [at(0.0, 0.0), json!({ "latitude": 50.0, "longitude": null }), json!(null), at(91.0, 181.0)] {
        Log::new()
            .send(10, "gps", json!({ "navigation.position": fix }))
            .ask("where are we")
            .has("no reading")
            .lacks(r"\d");
    }
}

#[test]
fn a_recording_reads_the_same_however_it_was_saved() {
    let clean = Log::new().send(10, "bus", depth(5.5)).text;
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(clean.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let home = Home::new();
    for saved in [
        format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n")).into_bytes(),
        [b"junk \xff\xfe\n\n", clean.as_bytes(), b"1781099999000;I;{\"updates\":[{\"val"].concat(),
        clean.replace('\n', "\r").into_bytes(),
        packed[..packed.len() - 6].to_vec(),
        packed,
    ] {
        assert_eq!(
            home.text(&["depth", "--replay", &home.write("saved", saved)]),
            "The depth is 5.5 metres under the keel."
        );
    }
}

#[test]
fn a_file_that_is_no_recording_says_what_to_do() {
    let home = Home::new();
    assert!(
        home.error(&["depth", "--replay", &home.write("raw.log", "1781092800000;N;$SDDPT,3.1,0.0*55\n")])
            .contains("leadsman record")
    );
    assert!(home.error(&["depth", "--replay", &home.write("notes.txt", "hello\n")]).contains("not a recording"));
    assert!(home.error(&["depth", "--replay", "absent.log"]).contains("absent.log"));
}
