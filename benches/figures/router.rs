//! A routed answer beside the bare encoder, on the questions of the graded boats.

use super::Times;
use super::clients::leadsman;
use super::feeder::Feeder;
use anyhow::Result;
use leadsman::assistant::{Assistant, By, Conversation};
use leadsman::boat::{Boat, Origin};
use leadsman::config::{Config, DataDir};
use leadsman::gate::Gate;
use leadsman::inference::{Cache, Encoder};
use serde_json::Value as Json;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

/// Set, it makes this program load the runtime and the encoder, and end.
pub const BARE: &str = "BARE_LOAD";

pub fn questions() -> Result<Vec<String>> {
    let mut questions = Vec::new();
    for file in std::fs::read_dir("tests/boats")?.flatten().map(|entry| entry.path()) {
        if file.extension().is_some_and(|ending| ending == "toml") {
            let boat: Json = toml::from_str(&std::fs::read_to_string(file)?)?;
            let asks = boat["ask"].as_array().into_iter().flatten();
            questions.extend(asks.filter_map(|ask| Some(ask["say"][0].as_str()?.to_owned())));
        }
    }
    Ok(questions)
}

pub fn load_bare() -> Result<()> {
    let mut encoder = Encoder::load(&Cache::open()?)?;
    encoder.embed("how deep is it")?;
    // As leadsman does, it skips the runtime's destructors.
    Ok(rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)?)
}

fn one_off(data: &Path, questions: &[String]) -> Result<()> {
    let feeder = Feeder::start(60, 3)?;
    let bare = Times::of(21, |_| Ok(Command::new(std::env::current_exe()?).env(BARE, "").output()?))?;
    let plain = ["how deep is it", "what is the wind", "battery", "where are we", "how much fuel is there"];
    let asked =
        Times::of(
            21,
            |run| Ok(leadsman(data, &["ask", "--signalk", &feeder.url, plain[run % plain.len()]]).output()?),
        )?;
    let demo = Times::of(21, |run| Ok(leadsman(data, &["ask", "--demo", &questions[run * 50]]).output()?))?;
    let (bare, asked, demo) = (bare.median(), asked.median(), demo.median());
    println!(
        "  bare load {bare:.0} ms; a one-off ask {asked:.0} ms, {:.2} times that; on the demo {:.2}",
        asked / bare,
        demo / bare
    );
    Ok(())
}

pub fn run() -> Result<()> {
    let (runtime, data, questions) =
        (tokio::runtime::Builder::new_current_thread().enable_all().build()?, tempfile::tempdir()?, questions()?);
    let _inside = runtime.enter();
    let boat = Boat::open(Origin::Demo(leadsman::sim::demo::messages), Config::default(), DataDir(data.path().into()))?;
    let assistant = Assistant::new(Arc::new(Gate::new(boat)?))?;
    drop(assistant.router()?);
    let mut encoder = Encoder::load(&Cache::open()?)?;
    let bare = Times::of(questions.len(), |index| encoder.embed(&questions[index]))?;
    let routed = Times::of(questions.len(), |index| {
        runtime.block_on(assistant.reply("bench", By::Router, &mut Conversation::default(), &questions[index]))
    })?;
    println!("  bare encoder   {:.2} ms, p99 {:.2}", bare.median(), bare.p99());
    println!(
        "  routed answer  {:.2} ms, p99 {:.2}: {:.2} times the encoder",
        routed.median(),
        routed.p99(),
        routed.median() / bare.median()
    );
    one_off(data.path(), &questions)
}
