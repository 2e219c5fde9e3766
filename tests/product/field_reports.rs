//! Faults of the kinds that boat owners have reported of other software, each with its neighbours.

use crate::support::{Log, NOON, at, update};
use serde_json::json;

#[test]
fn an_error_code_is_no_reading_and_stays_out_of_history() {
    for code in [42_949_672.92, -1e9, 0.0] {
        let log = Log::new()
            .each([60], |_| json!({ "environment.depth.belowTransducer": 63.8 }))
            .each([61], |_| json!({ "environment.depth.belowTransducer": code }));
        log.ask("How deep is it?").has("no reading.* now").has("last was 63.8 metres").lacks(r"\d{5}");
        log.ask("greatest depth in the last hour").has("63.8 metres");
        log.ask("least depth in the last hour").has("63.8 metres");
    }
    Log::new()
        .each([60], |_| json!({ "environment.water.temperature": 655.35 }))
        .ask("sea temperature")
        .has("not believable")
        .lacks(r"\d");
}

#[test]
fn a_lost_bottom_is_not_hidden_by_the_last_depth() {
    let log = Log::new()
        .each([60], |_| json!({ "environment.depth.belowTransducer": 9.3 }))
        .each([61, 66], |_| json!({ "environment.depth.belowTransducer": null }));
    log.ask("What's the depth?").has("no reading.* now.*9.3 metres, 6 seconds ago");
    assert_eq!(log.json_of(&["depth"])["below_transducer_m"], json!(null));
}

#[test]
fn a_keel_offset_of_either_sign_is_taken_off() {
    for offset in [-0.9, 0.9] {
        let log = Log::new()
            .send(10, "defaults", json!({ "environment.depth.transducerToKeel": offset }))
            .each([4000], |_| json!({ "environment.depth.belowTransducer": 3.5 }));
        log.ask("How much water is under the keel?").has("2.6 metres under the keel");
    }
}

#[test]
fn angles_outside_their_range_are_wrapped() {
    let log = Log::new().each([60], |_| json!({ "environment.wind.angleTrueWater": 290f64.to_radians(), "environment.wind.speedTrue": 6.0, "navigation.headingTrue": -0.1745 }));
    log.ask("What's the true wind angle?").has(" 70 degrees to port").lacks("starboard");
    log.ask("heading").has("350 degrees true");
}

#[test]
fn directions_average_across_north() {
    let log = Log::new().each(
        [60, 120, 180],
        |t| json!({ "environment.wind.directionTrue": ([345f64, 15.0, 0.0][t as usize / 60 - 1]).to_radians() }),
    );
    log.ask("What's the average wind direction over the last five minutes?").has(" 0 degrees true, north");
    log.ask("Has the wind shifted in the last five minutes?").has("veered 15 degrees");
}

#[test]
fn one_source_s_null_leaves_another_s_value() {
    let (known, empty) =
        (json!({ "navigation.magneticVariation": 9f64.to_radians() }), json!({ "navigation.magneticVariation": null }));
    for [first, second] in [[("model", &known), ("gps", &empty)], [("gps", &empty), ("model", &known)]] {
        let log = Log::new().send(60, first.0, first.1.clone()).send(60, second.0, second.1.clone());
        log.each([61], |_| json!({ "navigation.headingMagnetic": 200f64.to_radians() }))
            .ask("What's our true heading?")
            .has("209 degrees true");
    }
}

#[test]
fn a_stamp_from_tomorrow_outranks_nothing() {
    let log = Log::new().stamped(100, 86_500, "gps", json!({ "navigation.position": at(41.0, 9.25) })).send(
        700,
        "gps",
        json!({ "navigation.position": at(41.05, 9.25) }),
    );
    log.ask("Where are we?").has("41 degrees 3.0 minutes north, 9 degrees 15.0 minutes east");
}

#[test]
fn a_gps_date_that_has_rolled_over_is_still_live() {
    const ROLLOVER: i64 = 1024 * 7 * 86_400;
    for second in [0, 60] {
        let values = json!({ "navigation.speedOverGround": 2.572, "navigation.datetime": "2006-10-25T12:01:00Z" });
        let log = Log::new().stamped(second, second - ROLLOVER, "gps", values);
        log.ask("How fast are we going?").has("is 5 knots over the ground");
        log.ask("What's the date?").has("10 June 2026");
    }
}

#[test]
fn an_old_cached_value_is_old_and_is_not_stored_as_new() {
    let log = Log::new().stamped(0, -7 * 3600, "mast", json!({ "environment.wind.speedApparent": 9.26 }));
    log.ask("What's the wind?").has("no current reading.*apparent.*18 knots, 7 hours ago");
    log.ask("strongest wind in the last hour").has("no record");
}

#[test]
fn our_own_transponder_is_no_other_ship() {
    let motion = |latitude| json!({ "navigation.position": at(latitude, 4.0), "navigation.speedOverGround": 3.0, "navigation.courseOverGroundTrue": 1.0 });
    let mut marked = update("ais", NOON + 61_000, &motion(52.0004));
    marked["source"] = json!({ "label": "ais", "sentence": "VDO" });
    let by_sentence = Log::new()
        .send(60, "gps", motion(52.0))
        .raw(61, &json!({ "context": "vessels.urn:mrn:imo:mmsi:244000001", "updates": [marked] }).to_string());
    by_sentence.ask("mayday").has("MMSI 244000001");
    let by_place = Log::new().send(60, "gps", motion(52.0)).ship(61, 244_000_001, motion(52.00002));
    for log in [by_sentence, by_place] {
        log.ask("Is anyone going to hit us?").has("no other vessel has been heard");
    }
    // A ship that has come alongside from afar is a ship.
    let alongside = Log::new()
        .send(60, "gps", motion(52.0))
        .ship(61, 244_000_001, motion(52.01))
        .send(200, "gps", motion(52.0))
        .ship(200, 244_000_001, motion(52.00005));
    alongside.ask("nearest ship").has("244000001, 6 metres");
}

#[test]
fn identity_that_comes_in_pieces_is_merged() {
    let log = Log::new()
        .send(60, "gps", json!({ "navigation.position": at(0.5, 30.0) }))
        .ship(61, 211_000_002, json!({ "": { "name": "SEA PINK@@@@" } }))
        .ship(61, 211_000_002, json!({ "": { "communication": { "callsignVhf": "DZZZ" } } }))
        .ship(62, 211_000_002, json!({ "": { "mmsi": "211000002" }, "navigation.position": at(0.5335, 30.0) }));
    log.ask("What's the nearest ship?").has("Sea Pink, 2 nautical miles to the north").lacks("DZZZ|211000002");
    log.ask("What's Sea Pink's call sign?").has("DZZZ");
}

#[test]
fn dragging_is_found_though_the_plugin_only_warned() {
    let warning = json!({ "state": "warn", "message": "Close to the edge" });
    let log = Log::new()
        .send(60, "plugin", json!({ "navigation.anchor.position": at(0.5, 30.0), "navigation.anchor.maxRadius": 35, "notifications.navigation.anchor": warning }))
        .send(240, "gps", json!({ "navigation.position": at(0.50047, 30.0) }));
    log.ask("Is the anchor holding?").has("dragging.*52 metres.*outside.*35 metres").lacks("holding");
    log.ask("Any alarms?").has("^We may be dragging.*Close to the edge");
}

#[test]
fn impossible_tank_figures_stay_out_of_totals() {
    let log = Log::new().each([60], |_| {
        json!({
            "tanks.fuel.0.currentLevel": 1.6, "tanks.fuel.0.capacity": 380.0,
            "tanks.fuel.1.currentLevel": 0.25, "tanks.fuel.1.capacity": 0.32,
        })
    });
    log.ask("How much fuel have we got?")
        .has("tank 1 is at 25 percent, 80 litres")
        .has("tank 0.*not believable")
        .lacks("in all|160");
}

#[test]
fn two_devices_on_one_instance_do_not_take_turns() {
    let volts = |volts| json!({ "electrical.batteries.0.voltage": volts });
    let log = (60..200).fold(Log::new(), |log, t| {
        if t % 2 == 0 { log.send(t, "can.7", volts(25.8)) } else { log.send(t, "can.9", volts(12.6)) }
    });
    log.ask("What's the battery voltage?").has("is 25.8 volts. Another device reports 12.6 volts");
    log.ask("lowest battery voltage in the last hour").has("25.8 volts");
    // The other takes over once the first has stopped.
    (200..600)
        .fold(log, |log, t| log.send(t, "can.9", volts(12.6)))
        .ask("battery voltage")
        .has("is 12.6 volts")
        .lacks("25.8");
}

#[test]
fn a_bank_is_found_by_any_name_and_spoken_in_units() {
    let log = Log::new().each([60], |_| json!({ "electrical.batteries.Domestic.capacity.stateOfCharge": 0.58, "electrical.batteries.Domestic.voltage": 12.3 }));
    for question in ["How are the batteries?", "how's the house bank"] {
        log.ask(question).has("domestic bank is at 58 percent, 12.3 volts");
    }
}

#[test]
fn a_distress_call_with_no_state_is_another_vessel_s_emergency() {
    let call = json!({ "navigation.position": at(0.4665, 30.0), "notifications.fire": { "message": "DSC distress: fire aboard" } });
    let log = Log::new().send(60, "gps", json!({ "navigation.position": at(0.5, 30.0) })).ship(61, 211_000_003, call);
    for question in ["Any alarms?", "Is everything OK?"] {
        log.ask(question).has("^Distress call from another vessel.*211000003, 2 nautical miles to the south.*fire");
    }
}
