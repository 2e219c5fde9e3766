//! The verbs as scripts use them: the keys and exit codes of signalk-mcp's `sk`, and the settings.

use crate::support::{Home, Log, at};
use serde_json::{Value as Json, json};

fn boat() -> Log {
    Log::new().send(60, "bus", json!({
        "navigation.position": at(48.76, -123.05), "environment.depth.belowKeel": 4.2, "environment.depth.belowTransducer": 5.0,
        "environment.wind.speedTrue": 5.144, "navigation.attitude": { "roll": -0.1, "pitch": null },
        "electrical.batteries.house.capacity.stateOfCharge": 0.8, "electrical.batteries.house.voltage": 12.6,
        "electrical.batteries.house.current": -2.0, "electrical.batteries.start.voltage": 12.9,
        "notifications.a": { "state": "alert", "message": "The least" }, "notifications.b": { "state": "emergency", "message": "The worst" },
    }))
}

#[track_caller]
fn assert_holds(json: &Json, expected: Json) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(json.get(key), Some(value), "{key} in {json}");
    }
}

#[test]
fn json_has_the_keys_of_sk() {
    let (boat, time) = (boat(), "2026-06-10T12:01:00Z");
    assert_holds(
        &boat.json_of(&["depth"]),
        json!({ "below_keel_m": 4.2, "below_transducer_m": 5.0, "below_surface_m": null, "timestamp": time, "stale": false }),
    );
    assert_holds(
        &boat.json_of(&["battery"]),
        json!({ "bank": "house", "soc_fraction": 0.8, "voltage": 12.6, "current": -2.0, "timestamp": time }),
    );
    assert_holds(
        &boat.json_of(&["battery", "starter"]),
        json!({ "bank": "start", "soc_fraction": null, "voltage": 12.9 }),
    );
    assert_holds(
        &boat.json_of(&["battery", "0"]),
        json!({ "bank": "0", "voltage": null, "available_banks": ["house", "start"] }),
    );
    let wind = json!({ "available": true, "value": 5.144, "display": "10 knots", "unit": "knots", "timestamp": time, "note": null });
    assert_holds(&boat.json_of(&["read", "environment.wind.speedTrue"]), wind);
    assert_holds(&boat.json_of(&["read", "navigation.attitude"]), json!({ "value": { "roll": -0.1, "pitch": null } }));
    assert_holds(
        &boat.json_of(&["read", "no.such.path"]),
        json!({ "available": false, "value": null, "display": null }),
    );
    assert_holds(&boat.json_of(&["time"]), json!({ "iana_timezone": "America/Vancouver", "display": "05:01" }));
    let paths = boat.json_of(&["paths", "environment.d"]);
    assert_eq!(
        (&paths["count"], &paths["paths"][0]["path"], &paths["paths"][0]["units"]),
        (&json!(2), &json!("environment.depth.belowKeel"), &json!("m"))
    );
    assert_eq!(
        boat.json_of(&["alarms"])["alarms"][0],
        json!({ "path": "b", "state": "emergency", "message": "The worst", "timestamp": time })
    );
}

#[test]
fn exit_codes_are_those_of_sk() {
    let home = Home::new();
    let file = boat().save(&home);
    for arguments in [&["route"][..], &["read", "a/../b"], &["battery", "a/b"], &["history", "wind", "--period", "24"]]
    {
        let error: Json =
            serde_json::from_str(&home.error(&[arguments, &["--replay", &file, "--json"]].concat())).unwrap();
        assert!(error["error"].is_string());
    }
    assert_eq!(home.run(&["read", "--demo"]).status.code(), Some(2));
}

#[test]
fn a_model_s_natural_arguments_are_understood() {
    boat().text_of(&["battery", "all"]).has("house.*start");
    boat().text_of(&["read", "notifications"]).has("The worst");
    boat().text_of(&["read", "navigation.position.latitude"]).has("48 degrees 45.6 minutes north");
    boat().text_of(&["read", "depth"]).has("does report environment.depth.belowKeel");
}

#[test]
fn lists_are_columns() {
    assert_eq!(boat().text_of(&["alarms"]).0, "emergency\tb\tThe worst\nalert\ta\tThe least");
    assert_eq!(boat().text_of(&["paths", "environment.wind"]).0, "environment.wind.speedTrue\t10 kn\tlive");
}

#[test]
fn the_demo_boat_answers_every_verb_and_has_a_day_of_history() {
    let home = Home::new();
    for verb in [
        "depth",
        "battery",
        "route",
        "time",
        "alarms",
        "wind",
        "navigation",
        "tanks",
        "engine",
        "weather",
        "traffic",
        "check",
    ] {
        let answer = home.json(&[verb, "--demo"])["answer"].to_string();
        assert!(!answer.contains("no reading") && !answer.contains("can't"), "{verb}: {answer}");
    }
    // 6.2 knots for 24 hours, and the minute in which they began.
    assert!(
        home.text(&["history", "distance run", "24h", "--demo"])
            .starts_with("We ran 148.9 nautical miles over the ground in the last 24 hours.")
    );
    assert!(!home.path("data").exists());
}

#[test]
fn a_bad_setting_is_named() {
    let home = Home::new();
    let cases = [
        ("[unit]", "unit"),
        ("[units]\ndeep = \"feet\"", "deep"),
        ("[units]\ndepth = \"knots\"", "units.depth"),
        ("[history]\nmax_megabytes = \"lots\"", "max_megabytes"),
        ("[signalk]\nurl = \"ftp://boat\"", "url"),
        ("[serve]\ntools = [\"depth\"]", "serve.tools"),
        ("[serve]\nallow = [\"phone\"]", "allow"),
    ];
    for (settings, key) in cases {
        home.write("config.toml", settings);
        assert!(home.error(&["depth", "--demo"]).contains(key), "{settings}");
    }
}

#[test]
fn the_documented_settings_are_valid() {
    let manual = std::fs::read_to_string(crate::support::project("docs/settings.md")).unwrap();
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let home = Home::new();
    home.write("config.toml", example);
    assert!(home.text(&["depth", "--demo"]).contains("feet"));
}

#[test]
fn completions_and_the_man_page_list_the_verbs() {
    for arguments in [&["completions", "bash"][..], &["man"]] {
        assert!(Home::new().text(arguments).contains("traffic"));
    }
}
