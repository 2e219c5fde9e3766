//! What the tools make of readings. Each expected figure was worked out apart from the product.

use crate::support::{Home, Log, at};
use serde_json::{Value as Json, json};

const KNOT: f64 = 1852.0 / 3600.0;

fn boat(values: Json) -> Log {
    Log::new().send(60, "bus", values)
}

fn millis(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

#[test]
fn true_wind_is_derived_only_from_live_inputs() {
    // A 3-4-5 triangle.
    let wind = json!({ "environment.wind.speedApparent": 10.0 * KNOT, "environment.wind.angleApparent": 0.9273 });
    let log = boat(json!({ "navigation.speedThroughWater": 6.0 * KNOT })).send(61, "mast", wind.clone());
    log.ask("what's the true wind").has("is 8 knots, 90 degrees to starboard");
    log.send(200, "mast", wind)
        .ask("what's the true wind")
        .has("no reading of the true wind")
        .has("apparent wind speed is 10 knots");
}

#[test]
fn a_depth_is_named_for_what_it_is() {
    boat(json!({ "environment.depth.belowTransducer": 7.0, "design.draft": { "maximum": 2.0 } }))
        .text_of(&["depth"])
        .has("7 metres below the transducer");
    boat(json!({ "environment.depth.belowSurface": 7.0, "design.draft": { "maximum": 2.0 } }))
        .text_of(&["depth"])
        .has("5 metres under the keel");
    boat(json!({ "environment.depth.belowTransducer": 7.0, "environment.depth.belowKeel": 6.999 }))
        .text_of(&["depth"])
        .has("transducer. No keel offset");
}

#[test]
fn battery_time_comes_from_capacity() {
    let bank = |amps| {
        json!({
            "electrical.batteries.0.voltage": 24.0, "electrical.batteries.0.current": amps,
            "electrical.batteries.0.capacity.stateOfCharge": 0.75, "electrical.batteries.0.capacity.nominal": 200.0 * 24.0 * 3600.0,
        })
    };
    boat(bank(-15.0)).ask("how long will the battery last").has("discharging at 15 amps, with about 10 hours left");
    boat(bank(20.0)).ask("how long until the battery is full").has("full in about 2 hours 30 minutes");
    boat(bank(0.0)).ask("is the battery charging").lacks("charging");
}

#[test]
fn range_comes_from_fuel_or_from_charge() {
    let motoring = json!({ "navigation.speedOverGround": 5.0 * KNOT, "propulsion.port.revolutions": 25.0 });
    let diesel = json!({ "tanks.fuel.0.currentLevel": 0.5, "tanks.fuel.0.capacity": 0.12, "propulsion.port.fuel.rate": 3.0 / 3.6e6 });
    boat(motoring.clone()).send(60, "bus", diesel).ask("what's our range").has("100 nautical miles.*20 hours");
    let electric = json!({ "electrical.batteries.drive.voltage": 50.0, "electrical.batteries.drive.current": -40.0, "electrical.batteries.drive.capacity.remaining": 8.0 * 3.6e6 });
    boat(motoring).send(60, "bus", electric).ask("what's our range").has("20 nautical miles.*4 hours");
}

#[test]
fn current_is_fair_or_foul() {
    let sailing = |ground: f64| {
        boat(
            json!({ "navigation.speedOverGround": ground * KNOT, "navigation.courseOverGroundTrue": 0.0, "navigation.headingTrue": 0.0, "navigation.speedThroughWater": 5.0 * KNOT }),
        )
    };
    sailing(6.5).ask("is the current with us").has("1.5 knots, setting north.*fair");
    sailing(4.0).ask("is the current with us").has("1 knot, setting south.*foul");
}

#[test]
fn a_closest_approach_is_right_across_the_date_line() {
    let motion = |longitude, course: f64| json!({ "navigation.position": at(0.001, longitude), "navigation.speedOverGround": 6.0 * KNOT, "navigation.courseOverGroundTrue": course.to_radians() });
    // 0.06 degrees of the equator are 3.6 nautical miles, closed at 12 knots.
    let log = boat(motion(179.97, 90.0)).ship(60, 520_000_001, motion(-179.97, 270.0));
    log.ask("any risk of collision").has("risk of collision.*3.6 nautical miles to the east.*0 metres in 18 minutes");
    log.ask("any alarms").has("risk of collision");
}

#[test]
fn stations_are_not_traffic_and_beacons_are_emergencies() {
    let near = json!({ "navigation.position": at(50.01, 1.0) });
    let log = boat(json!({ "navigation.position": at(50.0, 1.0) })).ship(60, 992_351_000, near.clone());
    log.ask("what's the nearest ship").has("no other vessel");
    log.ship(61, 972_000_001, near)
        .ask("is everything ok")
        .has("^Distress signal from a man overboard beacon, 0.6 nautical miles to the north");
}

#[test]
fn time_and_sun_follow_the_position() {
    let there = |time, latitude, longitude| {
        Log::starting(millis(time)).send(0, "gps", json!({ "navigation.position": at(latitude, longitude) }))
    };
    // Tonga and American Samoa keep the same hour on different days.
    there("2026-03-01T23:30:00Z", -21.13, -175.2).ask("what's the date").has("Monday 2 March");
    there("2026-03-01T23:30:00Z", -14.28, -170.69).ask("what's the date").has("Sunday 1 March");
    there("2026-06-21T12:00:00Z", 69.65, 18.96).ask("when is sunset").has("stays up all day and night");
    there("2026-12-21T12:00:00Z", 69.65, 18.96).ask("when is sunrise").has("does not rise");
    // Greenwich at midsummer.
    there("2026-06-21T12:00:00Z", 51.48, 0.001).ask("when is sunset").has("21:2[01]");
    assert_eq!(there("2026-06-21T12:00:00Z", 30.0, -45.0).json_of(&["time"])["display"], "09:00");
}

fn anchored() -> Log {
    boat(
        json!({ "navigation.anchor.position": at(10.0, 10.0), "navigation.anchor.maxRadius": 40, "navigation.position": at(10.0, 10.0) }),
    )
}

#[test]
fn one_bad_fix_raises_no_alarm_and_hides_none() {
    let fixes = |latitudes: &[f64]| {
        (80..).zip(latitudes).fold(anchored(), |log, (t, &latitude)| {
            log.send(t, "bus", json!({ "navigation.position": at(latitude, 10.0) }))
        })
    };
    let (inside, outside) = (10.0002, 10.002);
    let glitch = fixes(&[inside, inside, inside, outside]);
    glitch.text_of(&["alarms"]).has("^No alarms");
    glitch.text_of(&["anchor"]).has("is holding: we are 22 metres.*GPS error");
    fixes(&[inside, inside, outside, inside, inside]).ask("any alarms in the last hour").has("no new alarms");
    fixes(&[inside, inside, outside, outside]).text_of(&["alarms"]).has("dragging");
    fixes(&[outside, outside, outside, inside]).text_of(&["anchor"]).has("dragging");
}

#[test]
fn a_lost_fix_at_anchor_is_an_alarm() {
    let log = anchored().send(100, "bus", json!({ "navigation.position": at(10.0001, 10.0) })).send(
        400,
        "bus",
        json!({ "environment.depth.belowKeel": 3.0 }),
    );
    log.ask("are we dragging").has("can't tell.*5 minutes ago").lacks("holding");
    log.ask("any alarms").has("no position fix");
}

#[test]
fn our_own_watch_is_kept_between_commands_and_apart_from_the_real_boat() {
    let home = Home::new();
    let lying = |latitude| boat(json!({ "navigation.position": at(latitude, 10.0) })).save(&home);
    assert!(home.text(&["anchor", "set", "100ft", "--replay", &lying(10.0)]).contains("30 metres"));
    assert_eq!(home.json(&["anchor", "--replay", &lying(10.0002)])["status"], "holding");
    assert_eq!(home.json(&["alarms", "--replay", &lying(10.0005)])["alarms"][0]["path"], "leadsman.anchor.dragging");
    assert_eq!(home.json(&["anchor", "--demo"])["status"], "no_watch");
    home.text(&["anchor", "clear", "--replay", &lying(10.0)]);
    assert_eq!(home.json(&["anchor", "--replay", &lying(10.0005)])["status"], "no_watch");
    assert!(home.error(&["anchor", "set", "30", "--replay", &Log::new().save(&home)]).contains("no current position"));
}

#[test]
fn outside_text_stays_text() {
    let alarm = json!({ "state": "alarm", "message": "\u{1b}[2J\u{9b}31m<b>Low</b> at 11.8V, 20%" });
    let ship = json!({ "": { "name": "<script>\u{1b}]0;x\u{7}" }, "navigation.position": at(10.01, 10.0) });
    let log = boat(json!({ "navigation.position": at(10.0, 10.0), "notifications.volts": alarm })).ship(
        60,
        211_000_001,
        ship,
    );
    log.ask("any alarms").has("11.8 volts, 20 percent").lacks("[<>\u{1b}\u{9b}]");
    for arguments in [&["alarms"][..], &["traffic"], &["check"], &["alarms", "--json"], &["traffic", "--json"]] {
        log.text_of(arguments).lacks("[\u{1b}\u{9b}\u{7}]");
    }
}

#[test]
fn a_ship_s_name_takes_no_question_from_the_instruments() {
    let near = |name| json!({ "": { "name": name }, "navigation.position": at(10.01, 10.0) });
    let log = boat(json!({ "navigation.position": at(10.0, 10.0), "environment.depth.belowKeel": 3.0 }))
        .ship(60, 211_000_001, near("HOW DEEP"))
        .ship(60, 211_000_002, near("DEPTH"));
    for question in ["how deep is it", "depth"] {
        log.ask(question).has("3 metres under the keel");
    }
}

fn steaming(latitude: f64, longitude: f64, course: f64, knots: f64) -> Json {
    json!({ "navigation.position": at(latitude, longitude), "navigation.speedOverGround": knots * KNOT, "navigation.courseOverGroundTrue": course.to_radians() })
}

#[test]
fn no_doubtful_encounter_is_an_all_clear() {
    let (north, here) = (|miles: f64| 45.0 + miles / 60.0, steaming(45.0, 5.0, 0.0, 6.0));
    let gone_quiet =
        Log::new().ship(30, 211_000_001, steaming(north(4.0), 5.0, 180.0, 15.0)).send(450, "gps", here.clone());
    gone_quiet.text_of(&["check"]).has("^Risk of collision.*last report, 7 minutes ago");
    let converging = boat(here.clone()).ship(60, 211_000_001, steaming(45.0, 4.999, 3.0, 6.0));
    converging.text_of(&["alarms"]).has("risk of collision");
    let later = boat(here.clone()).ship(60, 211_000_001, steaming(north(14.0), 5.0, 180.0, 15.0));
    later.ask("is anyone going to hit us").has("heading close.*40 minutes").lacks("no vessel");
    let courseless = boat(here).ship(60, 211_000_001, json!({ "navigation.position": at(north(0.2), 5.0) }));
    courseless.text_of(&["check"]).has("no course for 1 vessel").lacks("nothing wrong");
}

#[test]
fn a_sudden_shoal_outranks_the_slower_trend_and_a_change_of_sounder_is_none() {
    let depth = |metres: f64| json!({ "environment.depth.belowKeel": metres });
    let bank = Log::new()
        .each(0..=300, |t| depth(if t < 240 { 2.0 + t as f64 / 24.0 } else { 12.0 - (t - 240) as f64 / 7.5 }));
    bank.text_of(&["depth"]).has("4 metres.*shoaling: down 8 metres");
    bank.ask("is it getting shallower").has("shoaling");
    let first = (0..290).fold(Log::new(), |log, t| log.send(t, "a", depth(10.0)).send(t, "b", depth(9.0)));
    first
        .send(291, "a", json!({ "environment.depth.belowKeel": null }))
        .send(292, "b", depth(9.0))
        .text_of(&["depth"])
        .has("is 9 metres")
        .lacks("shoaling");
}

#[test]
fn what_speaks_against_holding_is_said() {
    let raised =
        json!({ "notifications.navigation.anchor": { "state": "emergency", "message": "Anchor is dragging" } });
    anchored()
        .send(61, "plugin", raised)
        .text_of(&["anchor"])
        .has("^The server's anchor watch is raised")
        .lacks("holding");
    let second_gps = anchored().send(61, "other", json!({ "navigation.position": at(10.003, 10.0) }));
    second_gps.text_of(&["anchor"]).has("another GPS puts us 332 metres");
    second_gps.text_of(&["check"]).lacks("nothing wrong");
    let void = anchored()
        .each(61..70, |_| json!({ "navigation.gnss.methodQuality": "no GPS", "navigation.position": at(10.0, 10.0) }));
    void.text_of(&["anchor"]).has("can't tell");
}

#[test]
fn a_check_judges_the_vitals() {
    let vitals = [
        (json!({ "environment.depth.belowTransducer": 0.6 }), "only 0.6 metres"),
        (json!({ "electrical.batteries.0.voltage": 10.2 }), "low, at 10.2 volts"),
        (json!({ "propulsion.main.temperature": 390.15 }), "hot, at 117"),
        (json!({ "propulsion.main.revolutions": 30, "propulsion.main.oilPressure": 0 }), "only 0 bar"),
    ];
    for (values, concern) in vitals {
        boat(values).text_of(&["check"]).has(concern).lacks("nothing wrong");
    }
}

#[test]
fn a_man_overboard_comes_first_and_is_pointed_to() {
    let mob = json!({ "message": "Man overboard", "position": at(9.9973, 10.0) });
    let log = boat(
        json!({ "navigation.position": at(10.0, 10.0), "notifications.bilge": { "state": "alarm", "message": "Bilge is high" }, "notifications.mob": mob }),
    );
    log.ask("any alarms").has("^Emergency: Man overboard");
    log.ask("where is the man overboard").has("299 metres away, bearing 180 degrees true");
}
