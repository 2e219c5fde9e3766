//! The past, as people ask for it. The boats lie at Reykjavik, whose time is UTC, and it ends at noon.

use crate::support::{Home, Log, NOON, at};
use serde_json::json;

const HOUR: i64 = 3600;

/// Two days in which the depth in metres is the hours since the start.
fn deepening() -> Log {
    let values =
        |t: i64| json!({ "navigation.position": at(64.15, -21.94), "environment.depth.belowKeel": t as f64 / 3600.0 });
    Log::starting(NOON - 48 * HOUR * 1000).each((60..=48 * HOUR).step_by(60), values)
}

#[test]
fn periods_come_to_the_right_times() {
    let cases = [
        ("what was the depth an hour ago", "was 47 metres"),
        ("depth an hour and a half ago", "was 46.5 metres"),
        ("depth half an hour ago", "was 47.5 metres"),
        ("what was the depth at midnight", "was 36 metres"),
        ("what was the depth at six this morning", "was 42 metres"),
        ("what was the depth at oh six hundred", "was 42 metres"),
        ("what was the depth at 3 pm", "was 27 metres"),
        ("what was the depth at nine last night", "was 33 metres"),
        ("what was the depth at half past ten", "was 46.5 metres"),
        ("what was the depth at 08:30", "was 44.5 metres"),
        ("what was the depth this time yesterday", "was 24 metres"),
        ("least depth since midnight", "was 36 metres"),
        ("least depth in the last couple of hours", "was 46 metres"),
        ("least depth overnight", "was 32 metres"),
        ("greatest depth overnight", "was 43 metres"),
        ("greatest depth yesterday", "was 36 metres"),
        ("average depth between two and four", "was 39 metres"),
        ("how has the depth changed in the past three hours", "up 3 metres"),
        ("what was the depth three days ago", "no record"),
        ("what was the greatest depth on the ninth of June", "was 36 metres"),
        ("what was the greatest depth on Tuesday", "was 36 metres"),
        ("least depth from 08:00-10:00", "was 44 metres"),
        ("has the depth been under 30 metres", "was 24 metres"),
        ("what was the position and depth at 9 am", "At 09:00, the depth under the keel was 45 metres"),
        ("what was the least depth before midnight", "can't tell when"),
        ("what will the depth be in 2 hours", "can't forecast"),
    ];
    let home = Home::new();
    let questions: Vec<_> = cases.iter().map(|case| case.0).collect();
    for ((question, expected), reply) in
        cases.iter().zip(home.converse(&["--replay", &deepening().save(&home)], &questions.join("\n\n")))
    {
        assert!(reply["answer"].as_str().unwrap().contains(expected), "{question}: {reply}");
    }
}

#[test]
fn a_gap_is_said_to_be_a_gap() {
    let log = Log::new()
        .each((0..HOUR).chain(3 * HOUR..=4 * HOUR).step_by(30), |_| json!({ "environment.wind.speedTrue": 5.0 }));
    log.ask("strongest wind in the last four hours").has("gap of 2 hours");
    log.ask("what was the wind two hours ago").has("no record");
}

#[test]
fn a_mean_weighs_time_and_not_samples() {
    let log = Log::new().each(
        (0..1800).step_by(30).chain(1800..3600),
        |t| json!({ "environment.depth.belowKeel": if t < 1800 { 10.0 } else { 20.0 } }),
    );
    log.ask("average depth in the last hour").has("was 15 metres");
}

#[test]
fn distance_run_follows_the_track_and_skips_a_bad_fix() {
    // A minute of latitude north and back, at 45 degrees, where that is a nautical mile.
    let latitude = |t: i64| if t == 300 { 46.0 } else { 45.0 + (600 - (t - 600).abs()) as f64 / 600.0 / 60.0 };
    Log::new()
        .each(0..=1200, |t| json!({ "navigation.position": at(latitude(t), 5.0) }))
        .ask("how far have we come in the last hour")
        .has("ran 2 nautical miles");
}

#[test]
fn alarms_are_kept_as_events() {
    let raised = json!({ "notifications.bilge": { "state": "alarm", "message": "Bilge water high" } });
    let log = Log::new().send(600, "float", raised).send(602, "float", json!({ "notifications.bilge": null })).send(
        HOUR,
        "bus",
        json!({ "environment.depth.belowKeel": 3.0 }),
    );
    log.ask("were there any alarms in the last two hours")
        .has("1 alarm.*12:10.*Bilge water high, cleared after 2 seconds");
}

#[test]
fn a_clock_that_jumps_keeps_ages_and_order() {
    let hour_from = |start: i64, metres: f64| {
        Log::starting(start)
            .each((0..=HOUR).step_by(30), move |_| json!({ "environment.depth.belowKeel": metres }))
            .text
    };
    for (first, second) in [(NOON + 86_400_000, NOON), (60_000, NOON)] {
        let home = Home::new();
        let file = home.write("jump.log", hour_from(first, 4.0) + &hour_from(second, 9.0));
        assert!(home.text(&["ask", "depth 90 minutes ago", "--replay", &file]).contains("was 4 metres"));
        assert!(home.text(&["ask", "depth 30 minutes ago", "--replay", &file]).contains("was 9 metres"));
    }
}

#[test]
fn history_is_plotted_and_exported() {
    let log = deepening();
    log.text_of(&["history", "depth", "6h"]).has("from 42 metres to 48 metres").has("[⠁-⣿]");
    log.text_of(&["history", "max depth", "2026-06-09"]).has("On 9 June.*was 36 metres");
    for period in ["08:00-10:00", "2026-06-10T08:00/2026-06-10T10:00", "between 8 and 10"] {
        log.text_of(&["history", "max depth", "--period", period]).has("was 46 metres");
    }
    log.text_of(&["history", "environment.depth", "1h"]).has("47 metres to 48 metres");
    let csv = log.text_of(&["history", "environment.depth.belowKeel", "--period", "last 2 minutes", "--csv"]).0;
    let expected = "time,least,mean,greatest,unit,path\n2026-06-10T11:58:00Z,47.967,47.967,47.967,metres,environment.depth.belowKeel\n";
    assert!(csv.starts_with(expected) && csv.lines().count() == 4, "{csv}");
}

#[test]
fn filling_a_tank_takes_nothing_off_what_was_used() {
    // A tenth goes in each of two hours, and half is put in between them.
    let level = |t: i64| 0.4 - t as f64 / 36_000.0 + if t > HOUR { 0.5 } else { 0.0 };
    let log = Log::new().each(
        (0..=2 * HOUR).step_by(20),
        |t| json!({ "tanks.fuel.0.currentLevel": level(t), "tanks.fuel.0.capacity": 0.1 }),
    );
    log.ask("how much fuel have we used in the last two hours").has("down by 20 percent");
}

#[test]
fn a_drag_is_remembered_after_the_watch_has_moved() {
    let watch = |latitude| json!({ "navigation.anchor.position": at(latitude, 10.0), "navigation.anchor.maxRadius": 40, "navigation.position": at(latitude, 10.0) });
    let off = |_| json!({ "navigation.position": at(10.001, 10.0) });
    let log =
        Log::new().send(10, "bus", watch(10.0)).each(20..60, off).send(60, "bus", watch(10.001)).each(61..600, off);
    log.ask("did we drag in the last hour").has("raised the dragging alarm");
}

#[test]
fn an_engine_s_day_is_told_by_its_revs_where_the_hour_meter_sticks() {
    let log = Log::new().each(
        (0..2 * HOUR).step_by(20),
        |_| json!({ "propulsion.main.revolutions": 20, "propulsion.main.runTime": 3600 }),
    );
    let log = log.send(5 * HOUR, "bus", json!({ "environment.depth.belowKeel": 3.0 }));
    for question in ["how long did the engine run today", "did we run the engine today"] {
        log.ask(question).has("ran for 2 hours today, until 14:00");
    }
    log.ask("is the heater running").has("no reading").lacks("engine");
}
