//! What the local model is shown before a question, and the head that reads a subject from its inner state.

use super::router::{Features, Head, Phrasings};
use crate::inference::language::{LanguageModel, Said, Scoring};
use crate::inference::{hex, progress, unit_length};
use crate::tools::words::{Subject, normalize};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The model that has a head. Any other is judged by the label that it would write, which is far less often right.
pub const TAUGHT: &str = "smollm2-1.7b";
const EXAMPLES_A_SUBJECT: usize = 170;

#[derive(Deserialize)]
struct Lesson {
    task: String,
    /// Questions and their labels, as turns of a chat.
    turns: Vec<(String, String)>,
    /// By subject: its label, and what it covers.
    subjects: BTreeMap<String, (String, String)>,
}

static LESSON: LazyLock<Lesson> =
    LazyLock::new(|| toml::from_str(include_str!("../../models/lesson.toml")).expect("the lesson is valid"));

pub fn scoring(question: String) -> Scoring {
    let entries: Vec<_> = Subject::all().iter().map(|subject| &LESSON.subjects[&subject.name]).collect();
    let list: String = entries.iter().map(|(label, covers)| format!("\n{label}: {covers}")).collect();
    let turns =
        LESSON.turns.iter().flat_map(|(asked, label)| [Said::new("user", asked), Said::new("assistant", label)]);
    let lesson = [Said::new("system", LESSON.task.clone() + &list)].into_iter().chain(turns).collect();
    Scoring { lesson, question, labels: entries.iter().map(|entry| entry.0.clone()).collect() }
}

fn lesson_hash() -> Result<String> {
    Ok(hex(&Sha256::digest(serde_json::to_vec(&scoring(String::new()))?)))
}

/// Fitting it would take a Pi hours, so `examples/teach.rs` does that ahead, into `models/head.bin`.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    lesson: String,
    /// What all questions' states share.
    centre: Vec<f32>,
    head: Head,
}

/// Each half of a state counts alike.
fn features(state: &[f32], centre: &[f32]) -> Features {
    let apart: Vec<f32> = state.iter().zip(centre).map(|(value, centre)| value - centre).collect();
    (0..).zip(apart.chunks(centre.len() / 2).flat_map(|half| unit_length(half.into())).chain([0.3])).collect()
}

impl Reading {
    pub fn taught() -> Result<Self> {
        let reading: Self = postcard::from_bytes(include_bytes!("../../models/head.bin"))?;
        ensure!(reading.lesson == lesson_hash()?, "the lesson has changed: run `cargo run --example teach`");
        Ok(reading)
    }

    pub fn teach(model: &mut LanguageModel) -> Result<Self> {
        let mut examples: Vec<_> = Phrasings::read(None)?.examples().collect();
        fastrand::Rng::with_seed(1).shuffle(&mut examples);
        let mut counts = vec![0; Subject::all().len()];
        examples.retain(|&(subject, _)| {
            counts[subject] += 1;
            counts[subject] <= EXAMPLES_A_SUBJECT
        });
        let read = |(subject, line): (usize, String)| {
            Ok((subject, model.score(&scoring(normalize(&line)), &|| Ok(()))?.state))
        };
        let bar = progress("Reading the phrasings", examples.len() as u64);
        let states: Vec<(usize, Vec<f32>)> = bar.wrap_iter(examples.into_iter()).map(read).collect::<Result<_>>()?;
        let mean = |at: usize| states.iter().map(|state| state.1[at]).sum::<f32>() / states.len() as f32;
        let centre: Vec<f32> = (0..states[0].1.len()).map(mean).collect();
        let samples: Vec<_> = states.iter().map(|(subject, state)| (*subject, features(state, &centre))).collect();
        Ok(Self { lesson: lesson_hash()?, head: Head::fit(&samples, Subject::all().len()), centre })
    }

    pub fn scores(&self, state: &[f32]) -> Vec<f32> {
        self.head
            .probabilities(&features(state, &self.centre))
            .into_iter()
            .map(|likely| likely.max(1e-9).ln())
            .collect()
    }
}
