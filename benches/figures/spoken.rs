//! The whole round trip, from sound files: the questions of `leadsman eval`, spoken by Piper, through `leadsman talk`.
//!
//! It runs only where `VOICES` names some of Piper's, with both Wyoming services at their usual addresses.

use super::clients::{Process, leadsman};
use anyhow::{Context, Result};
use leadsman::config::Voice;
use leadsman::eval::{Questions, Tree};
use leadsman::voice::devices::RATE;
use leadsman::voice::{Sound, services};
use serde_json::Value as Json;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

/// How far the speech stands above the engine, in decibels.
const ABOVE_NOISE: f64 = 5.0;

pub fn run() -> Result<()> {
    let Ok(voices) = std::env::var("VOICES") else { return Ok(()) };
    let (data, questions) = (tempfile::tempdir()?, Questions::read(None)?);
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let _sim = Process(leadsman(data.path(), &["sim", "--hold", "--listen", &address]).spawn()?);
    std::thread::sleep(std::time::Duration::from_secs(1));
    let tree = Tree(reqwest::blocking::get(format!("http://{address}/signalk/v1/api/vessels/self"))?.json()?);
    let is_right = |index: usize, answer: &str| {
        let question = &questions.all[index];
        questions.is_right(question, &tree.truth(&question.truth).context("no truth")?, answer)
    };
    // Only those that it gets right when typed, so that what is measured is the hearing.
    let mut known = Vec::new();
    for (index, question) in questions.all.iter().enumerate() {
        let typed = leadsman(data.path(), &["ask", "--signalk", &address, &question.ask]).output()?.stdout;
        known.extend(is_right(index, &String::from_utf8(typed)?)?.then_some(index));
    }

    std::fs::write(
        data.path().join("config.toml"),
        "[voice]\nmicrophone = ['cat', 'question.raw']\nspeaker = ['cat']",
    )?;
    let mut talk = leadsman(data.path(), &["talk", "--json", "--config", "config.toml", "--signalk", &address]);
    let mut talk = Process(talk.current_dir(data.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    let mut replies = BufReader::new(talk.0.stdout.take().context("no output")?).lines();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for voice in voices.split(',') {
        let speak = |&index: &usize| {
            runtime.block_on(services::synthesize(
                &Voice::default().synthesiser,
                &questions.all[index].ask,
                Some(voice),
            ))
        };
        let sounds: Vec<Sound> = known.iter().map(speak).collect::<Result<_>>()?;
        for is_noisy in [false, true] {
            let (mut right, mut wrong, started) = (0, 0, std::time::Instant::now());
            for (&index, sound) in known.iter().zip(&sounds) {
                std::fs::write(data.path().join("question.raw"), as_heard(sound, is_noisy))?;
                talk.0.stdin.as_mut().context("no input")?.write_all(b"\n")?;
                let reply: Json = serde_json::from_str(&replies.next().context("talk ended")??)?;
                if is_right(index, reply["answer"].as_str().unwrap_or_default())? {
                    right += 1;
                } else {
                    wrong += usize::from(reply["by"] != "none");
                    println!("    {} / {} / {}", questions.all[index].ask, reply["heard"], reply["answer"]);
                }
            }
            let (kind, each) =
                (if is_noisy { "noisy" } else { "clean" }, started.elapsed().as_secs_f64() / known.len() as f64);
            println!("  {voice}, {kind}: {right} right and {wrong} wrong of {}; {each:.2} s each", known.len());
        }
    }
    Ok(())
}

/// At the microphone's rate, with a pause at each end. The engine is a firing note with its harmonics, and a rumble.
fn as_heard(sound: &Sound, is_noisy: bool) -> Vec<u8> {
    let samples: Vec<f64> = sound.samples().map(|sample| f64::from(sample) / 2.0).collect();
    let step = f64::from(sound.rate) / f64::from(RATE);
    let between = |at: f64| samples[at as usize] * (1.0 - at.fract()) + samples[at as usize + 1] * at.fract();
    let speech: Vec<f64> =
        (0..((samples.len() - 1) as f64 / step) as usize).map(|index| between(index as f64 * step)).collect();
    let padded = [&[0.0; 4000][..], &speech, &[0.0; 4000]].concat();
    let (mut random, mut rumble) = (fastrand::Rng::with_seed(speech.len() as u64), 0.0);
    let engine = |index: usize| {
        let phase = std::f64::consts::TAU * 45.0 * index as f64 / f64::from(RATE);
        rumble = 0.9 * rumble + random.f64() - 0.5;
        rumble + (1..=24).map(|harmonic| (phase * f64::from(harmonic)).sin() / f64::from(harmonic)).sum::<f64>()
    };
    let noise: Vec<f64> = (0..padded.len()).map(engine).collect();
    let level = |wave: &[f64]| (wave.iter().map(|value| value * value).sum::<f64>() / wave.len() as f64).sqrt();
    let gain = f64::from(is_noisy) * level(&speech) / level(&noise) / 10f64.powf(ABOVE_NOISE / 20.0);
    padded.iter().zip(noise).flat_map(|(speech, noise)| ((speech + gain * noise) as i16).to_le_bytes()).collect()
}
