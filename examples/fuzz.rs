//! libFuzzer on the parsers that are written here. `.ci/release` runs it; `PARSER` picks one.

#![no_main]

use leadsman::assistant::{Assistant, By, Conversation};
use leadsman::boat::{Boat, Origin, State, View};
use leadsman::config::{Config, DataDir};
use leadsman::gate::Gate;
use leadsman::speech::Style;
use leadsman::store::History;
use leadsman::tools::{self, Arguments, TOOLS, Tool};
use leadsman::vessel::Limits;
use leadsman::voice::{sailorly, wyoming};
use std::sync::{Arc, LazyLock};
use tokio::runtime::Runtime;

const NOON: i64 = 1_781_092_800_000;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("PARSER names one"));
static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a folder"));
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime"));
static ASSISTANT: LazyLock<Arc<Assistant>> = LazyLock::new(|| {
    let _inside = RUNTIME.enter();
    let boat =
        Boat::open(Origin::Demo(leadsman::sim::demo::messages), Config::default(), DataDir(FOLDER.path().into()));
    boat.and_then(Gate::new).and_then(|gate| Assistant::new(Arc::new(gate))).expect("the demo opens")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let mut state = State::new(Limits::default());
    match PARSER.as_str() {
        "deltas" => {
            text.lines().zip(0..).for_each(|(line, second)| state.replay(NOON + 1000 * second, line));
            call_every_tool(state);
        }
        "recordings" => {
            let file = FOLDER.path().join("boat.log");
            std::fs::write(&file, bytes).expect("it is written");
            _ = leadsman::signalk::recording::read(&file, |arrival, line| state.replay(arrival, line));
            call_every_tool(state);
        }
        "wyoming" => {
            let mut stream = bytes;
            while let Ok(Some(_)) = RUNTIME.block_on(wyoming::read(&mut stream, 1 << 16)) {}
        }
        _ => ask(&text),
    }
});

fn call_every_tool(mut state: State) {
    state.end_replay();
    let (now, history) = (state.vessel.at(state.now()), History { recent: &state.recent, archive: None });
    let view = View { now, history, config: &Config::default(), route: None, troubles: &Default::default() };
    for query in TOOLS.iter().filter_map(|tool| tool.query(view, &Arguments::new()).ok()) {
        let report = tools::answer(view, &query, true);
        assert!(!sailorly(&report.text(Style::Spoken)).contains(char::is_control), "{}", report.json());
    }
}

fn ask(lines: &str) {
    let mut conversation = Conversation::default();
    for line in lines.lines().take(3) {
        let answer = RUNTIME.block_on(ASSISTANT.reply("fuzz", By::Router, &mut conversation, line));
        assert!(line.len() > leadsman::assistant::LONGEST_QUESTION || !answer.expect("it answers").answer.is_empty());
        let arguments = Arguments::from_iter([("what".into(), line.into()), ("period".into(), line.into())]);
        _ = ASSISTANT.gate.call("fuzz", Tool::known("get_history"), &arguments, true);
    }
    sailorly(lines);
}
