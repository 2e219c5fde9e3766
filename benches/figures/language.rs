//! The local model beside llama.cpp. It runs only where `MODEL` names one that has been fetched.
//!
//! `LLAMA_BENCH` is a `llama-bench` command with its `-m`, and `LLAMA_URL` a `llama-server` on the same model.

use super::{LEADSMAN, Times};
use anyhow::{Context, Result};
use leadsman::config::Local;
use leadsman::inference::language::Decoder;
use leadsman::inference::{Cache, MANIFEST};
use serde_json::Value as Json;
use std::io::{Seek, Write};
use std::process::Command;

const PREFILL: u32 = 256;
const DECODE: u32 = 64;
const QUESTIONS: &str = "How deep is it?\n\nWhat is the wind speed?\n\nHow full is the fuel tank?\n\nWhat is the battery at?\n\n\
    Are there any alarms?\n\nHow many hours are on the engine?\n\nHow far is the next waypoint?\n\nWhat time is it?\n\n\
    Is the anchor holding?\n\nWhat is our speed?\n\nIs any ship near us?\n";

pub fn run() -> Result<()> {
    let Ok(name) = std::env::var("MODEL") else { return Ok(()) };
    let threads = Local::default().threads;
    let ours = tokens_a_second(&name, threads)?;
    println!("  {name} on {threads} threads: prefill {:.0}, decode {:.1} tokens a second", ours[0], ours[1]);
    if let Ok(line) = std::env::var("LLAMA_BENCH") {
        let line = format!("{line} -p {PREFILL} -n {DECODE} -r 3 -t {threads} -o json");
        let runs: Json = serde_json::from_slice(&Command::new("sh").args(["-c", &line]).output()?.stdout)?;
        for (index, kind) in ["prefill", "decode"].into_iter().enumerate() {
            let theirs = runs[index]["avg_ts"].as_f64().context("llama-bench gave no figure")?;
            println!("  llama.cpp {kind} {theirs:.1}: we are {:.2} times as fast", ours[index] / theirs);
        }
    }
    let ours = question_to_answer("local", &format!("[local]\nmodel = '{name}'"))?;
    println!("  question to answer {ours:.0} ms");
    if let Ok(url) = std::env::var("LLAMA_URL") {
        let theirs = question_to_answer(
            "cloud",
            &format!("[cloud]\napi = 'openai'\nmodel = '{name}'\nurl = '{url}'\nseconds = 300\nmost_steps = 2"),
        )?;
        println!("  llama-server, a call and a reply {theirs:.0} ms: we are {:.1} times as fast", theirs / ours);
    }
    Ok(())
}

fn tokens_a_second(name: &str, threads: usize) -> Result<[f64; 2]> {
    let cache = Cache::open()?;
    let folder = MANIFEST.model(name).and_then(|model| cache.decoder(model)).context("it has not been fetched")?;
    let mut decoder = Decoder::load(&cache, &folder, threads)?;
    let tokens = |run: usize| (0..PREFILL).map(|at| 1000 + 7 * at + run as u32).collect::<Vec<_>>();
    decoder.logits(&tokens(9), &|| Ok(()))?;
    let prefill = Times::of(3, |run| decoder.logits(&tokens(run), &|| Ok(())))?;
    let decode = Times::of(3, |run| {
        (1..=DECODE as usize).try_for_each(|count| decoder.logits(&tokens(run + 3)[..count], &|| Ok(())).map(drop))
    })?;
    Ok([f64::from(PREFILL) / prefill.median() * 1000.0, f64::from(DECODE) / decode.median() * 1000.0])
}

/// The median, in milliseconds, of the warm questions for which a tool was called.
fn question_to_answer(rung: &str, settings: &str) -> Result<f64> {
    let (data, mut questions) = (tempfile::tempdir()?, tempfile::tempfile()?);
    std::fs::write(data.path().join("config.toml"), settings)?;
    questions.write_all(QUESTIONS.as_bytes())?;
    questions.rewind()?;
    let mut ask = Command::new(LEADSMAN);
    ask.args(["ask", "--demo", "--json", "--by", rung, "--data", ".", "--config", "config.toml"])
        .current_dir(data.path());
    let replies = String::from_utf8(ask.stdin(questions).output()?.stdout)?;
    let replies = replies.lines().skip(1).filter_map(|line| serde_json::from_str::<Json>(line).ok());
    let times: Vec<f64> = replies
        .filter(|reply| reply["by"] == rung && reply["calls"][0].is_string())
        .filter_map(|reply| reply["ms"].as_f64())
        .collect();
    anyhow::ensure!(!times.is_empty(), "no tool was called by {rung}");
    Ok(Times::sorted(times).median())
}
