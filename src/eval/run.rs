//! A run's folder: what was pinned, and a line of JSON for each turn, written as it is taken.

use super::arm::Arm;
use super::questions::Kind;
use super::truth::Truth;
use crate::agent::Usage;
use crate::config::Prices;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

const PINNED: &str = "run.json";
const TURNS: &str = "turns.jsonl";

/// What must be the same for turns to stand in one table.
#[derive(Serialize, Deserialize)]
pub struct Pinned {
    pub boat: String,
    /// A hash of the questions and the prompts.
    pub questions: String,
    pub thinking: Option<u32>,
    pub temperature: Option<f32>,
    pub seed: u64,
    pub pad: usize,
    pub prices: Option<Prices>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// One request that needs no tool
    Probe,
    /// The standard questions, as one conversation
    Conversation,
    /// Every question, each in a conversation of its own
    Questions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Right,
    Wrong,
    Declined,
    /// The request failed, which says nothing of the model's wits.
    Failed,
    TooLong,
    /// A probe, or a question on something that this boat doesn't report.
    Ungraded,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    pub model: String,
    pub arm: Arm,
    pub repeat: u32,
    pub part: Part,
    /// The question's place in its part.
    pub index: usize,
    pub question: String,
    pub kind: Option<Kind>,
    pub truth: Option<Truth>,
    pub answer: String,
    pub outcome: Outcome,
    pub calls: Vec<String>,
    #[serde(flatten)]
    pub usage: Usage,
    pub cost: Option<f64>,
    pub ms: f64,
    /// Tools that returned nothing, or not what the server holds. Any makes the run red.
    pub broken: Vec<String>,
}

pub struct Run {
    pub folder: PathBuf,
    pub pinned: Pinned,
    pub turns: Vec<Turn>,
}

impl Run {
    pub fn read(folder: &Path) -> Result<Self> {
        let read = || {
            let pinned = serde_json::from_slice(&fs::read(folder.join(PINNED))?)?;
            let text = fs::read(folder.join(TURNS))?;
            // The last line of an interrupted run may be torn.
            let lines = text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
            anyhow::Ok(Self { folder: folder.into(), pinned, turns: lines.collect() })
        };
        read().with_context(|| format!("can't read the run in {}", folder.display()))
    }

    /// Starts one, or takes up the one that is there.
    pub fn open(folder: &Path, pinned: Pinned) -> Result<Self> {
        let wanted = serde_json::to_string_pretty(&pinned)?;
        if !folder.join(PINNED).exists() {
            fs::create_dir_all(folder).with_context(|| format!("can't create {}", folder.display()))?;
            File::create_new(folder.join(TURNS)).with_context(|| format!("{} holds other turns", folder.display()))?;
            fs::write(folder.join(PINNED), &wanted)?;
        }
        let run = Self::read(folder)?;
        let is_same = serde_json::to_string_pretty(&run.pinned)? == wanted;
        ensure!(
            is_same,
            "{} holds a run with other settings: see its {PINNED}, or give another --out",
            folder.display()
        );
        run.rewrite()?;
        Ok(run)
    }

    fn rewrite(&self) -> Result<()> {
        let draft = self.folder.join("turns.draft");
        fs::write(&draft, self.turns.iter().map(|turn| format!("{}\n", serde_json::json!(turn))).collect::<String>())?;
        Ok(fs::rename(draft, self.folder.join(TURNS))?)
    }

    pub fn forget(&mut self, is_void: impl Fn(&Turn) -> bool) -> Result<()> {
        let before = self.turns.len();
        self.turns.retain(|turn| !is_void(turn));
        if self.turns.len() < before { self.rewrite() } else { Ok(()) }
    }

    pub fn add(&mut self, turn: Turn) -> Result<()> {
        let line = format!("{}\n", serde_json::json!(turn));
        File::options().append(true).open(self.folder.join(TURNS))?.write_all(line.as_bytes())?;
        self.turns.push(turn);
        Ok(())
    }
}
