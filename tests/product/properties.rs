//! What must hold for any input. The seed is fixed, so a failure comes again.

use crate::support::{Home, NOON, update};
use leadsman::assistant::{Assistant, By, Conversation};
use leadsman::boat::{Boat, Origin, State};
use leadsman::config::{Config, DataDir};
use leadsman::gate::Gate;
use leadsman::measure::{Position, signed};
use leadsman::speech::{Style, plain};
use leadsman::store::{History, Recent, Rollup};
use leadsman::tools::words::Subject;
use leadsman::tools::{Arguments, TOOLS};
use leadsman::vessel::{Limits, Quantity};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config as Settings, RngSeed, TestRunner};
use serde_json::{Value as Json, json};
use std::sync::Arc;

fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let settings = Settings { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Settings::default() };
    let holds = |input| {
        test(input);
        Ok(())
    };
    TestRunner::new(settings).run(&inputs, holds).unwrap();
}

fn replayed(home: &Home, recording: &str) -> Gate {
    let origin = Origin::Replay(home.write("boat.log", recording).into());
    Gate::new(Boat::open(origin, Config::default(), DataDir(home.path("data"))).unwrap()).unwrap()
}

fn paths() -> Vec<String> {
    Quantity::ALL
        .iter()
        .flat_map(|quantity| quantity.row().paths)
        .map(|path| path.replacen("tanks.*", "tanks.fuel", 1).replace('*', "1"))
        .collect()
}

fn values() -> impl Strategy<Value = Json> {
    let place = (-95.0..95.0, -185.0..185.0)
        .prop_map(|(north, east): (f64, f64)| json!({ "latitude": north, "longitude": east }));
    let odd = select(vec![
        json!(null),
        json!(0),
        json!(1e300),
        json!(true),
        json!([]),
        json!({ "a": null }),
        json!("<b>NaN</b>"),
    ]);
    prop_oneof![3 => (-1.0..3.0).prop_map(|number: f64| json!(number)), 1 => (0.0..2e5).prop_map(|number: f64| json!(number)), 1 => place, 1 => odd]
}

#[track_caller]
fn assert_speakable(text: &str) {
    let is_odd = |word: &str| ["NaN", "inf", "null"].contains(&word.trim_matches([',', '.']));
    assert!(!text.is_empty() && !text.contains(['<', '{', '%', '°', '_']) && !text.split(' ').any(is_odd), "{text}");
}

#[test]
fn every_tool_says_something_speakable_of_any_boat() {
    let home = Home::new();
    check(150, prop::collection::vec((select(paths()), values(), 0..40i64), 1..300), |readings| {
        let mut at = NOON;
        let line = |(path, value, step): (String, Json, i64)| {
            at += step * step * 3;
            format!(
                "{at};I;{}\n",
                json!({ "updates": [update(["a", "b"][step as usize % 2], at, &json!({ path: value }))] })
            )
        };
        let gate = replayed(&home, &readings.into_iter().map(line).collect::<String>());
        for tool in TOOLS.iter().filter(|tool| !["read_sensor", "list_paths"].contains(&tool.name)) {
            assert_speakable(&gate.call("test", tool, &Arguments::new(), true).unwrap().text(Style::Spoken));
        }
        for subject in Subject::all().iter().filter(|subject| subject.tool().is_some()) {
            let queries =
                subject.meanings().map(|meaning| subject.meaning(meaning)).filter(|query| !query.topics.is_empty());
            queries.for_each(|query| assert_speakable(&gate.run("test", &query).unwrap().text(Style::Spoken)));
        }
    });
}

#[test]
fn any_question_gets_a_speakable_answer() {
    let home = Home::new();
    let boat = leadsman::sim::demo::messages(NOON, NOON)
        .iter()
        .map(|message| format!("{NOON};I;{message}\n"))
        .collect::<String>();
    let assistant = Assistant::new(Arc::new(replayed(&home, &boat))).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let words = "and , ? the depth wind battery tank engine port other ship cape ortegal at since last 0 7 25 1430 99999999999999999999 \
        past to hours years ago between midnight max trend in feet miles an hour sunset tomorrow how what's within half é 海 a m";
    let word = prop_oneof![8 => select(words.split_whitespace().collect::<Vec<_>>()).prop_map(str::to_owned), 1 => "\\PC{0,6}"];
    check(400, prop::collection::vec(prop::collection::vec(word, 0..9), 3), |questions| {
        let mut conversation = Conversation::default();
        for question in questions {
            assert_speakable(
                &runtime
                    .block_on(assistant.reply("test", By::Router, &mut conversation, &question.join(" ")))
                    .unwrap()
                    .answer,
            );
        }
    });
}

#[test]
fn every_pattern_of_the_lexicon_compiles() {
    for subject in Subject::all() {
        assert!(!subject.words().is_match("") && subject.without_cue("").is_none(), "{}", subject.name);
    }
}

#[test]
fn a_damaged_message_loses_no_later_one() {
    let good = json!({ "updates": [update("a", NOON, &json!({ "environment.depth.belowKeel": 2.5, "navigation.attitude": { "roll": 0.1 } }))] }).to_string();
    check(2000, (0..good.len(), 0..12usize, "[ -~]{0,3}"), |(at, cut, junk)| {
        let mut state = State::new(Limits::default());
        state.replay(NOON, &format!("{}{junk}{}", &good[..at], &good[(at + cut).min(good.len())..]));
        state.replay(NOON + 30_000, &good);
        assert_eq!(state.vessel.at(state.now()).live(Quantity::DepthBelowKeel), Some(2.5));
    });
}

#[test]
fn outside_text_is_always_plain_and_short() {
    check(2000, ".{0,400}", |text: String| {
        let words = plain(&text);
        assert!(
            words.len() < 400 && words.chars().all(|letter| letter.is_alphanumeric() || " .,:'-/".contains(letter)),
            "{words:?}"
        );
    });
}

#[test]
fn a_roll_up_keeps_the_extremes_and_the_direction() {
    check(
        300,
        (0.0..6.3, prop::collection::vec((-0.5..0.5, 0..90_000i64), 1..200)),
        |(middle, samples): (f64, Vec<(f64, i64)>)| {
            let (mut recent, mut at) = (Recent::default(), NOON);
            for (offset, step) in &samples {
                at += step;
                recent.record("angle", Rollup::Angle, at, (middle + offset).rem_euclid(std::f64::consts::TAU));
            }
            let buckets = History { recent: &recent, archive: None }.buckets("angle", NOON, at).unwrap();
            let whole = leadsman::store::Bucket::merge(&buckets, Rollup::Angle).unwrap();
            let greatest = samples.iter().map(|sample| sample.0).fold(f64::MIN, f64::max);
            assert!(
                signed(f64::from(whole.mean) - middle).abs() <= 0.501
                    && signed(f64::from(whole.greatest) - middle - greatest).abs() < 1e-4
            );
        },
    );
}

#[test]
fn going_somewhere_and_measuring_the_way_agree() {
    check(
        500,
        (-85.0..85.0, -180.0..180.0, 0.0..6.2, 1.0..1e6),
        |(latitude, longitude, bearing, metres): (f64, f64, f64, f64)| {
            let from = Position { latitude, longitude };
            let (range, way) = from.range_and_bearing(from.moved(bearing, metres));
            assert!((range - metres).abs() < 1e-3 && signed(way - bearing).abs() < 1e-6);
        },
    );
}
