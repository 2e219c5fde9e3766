//! What each turn of the cloud agent was billed: a line of JSON a turn, a file a day. Any command may add to it.

use crate::agent::Usage;
use crate::config::DataDir;
use crate::measure::{Millis, timestamp, wall_clock};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub at: Millis,
    pub model: String,
    #[serde(flatten)]
    pub usage: Usage,
    pub cost: Option<f64>,
    pub ms: u64,
    pub outcome: String,
}

fn folder(data: &DataDir) -> PathBuf {
    data.0.join("cloud")
}

/// A line that a power cut tore is passed over.
fn entries(text: &[u8]) -> impl Iterator<Item = Entry> {
    text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// The oldest first.
pub fn all(data: &DataDir) -> Result<Vec<Entry>> {
    let days = fs::read_dir(folder(data)).into_iter().flatten().flatten().map(|day| day.path());
    let texts = days.filter(|day| day.extension() == Some(Path::new("jsonl").as_os_str())).map(fs::read);
    let mut all: Vec<Entry> = texts.collect::<Result<Vec<_>, _>>()?.iter().flat_map(|text| entries(text)).collect();
    all.sort_by_key(|entry| entry.at);
    Ok(all)
}

/// Today's file, by UTC. It is locked, so that turns taken together can't each spend what is left.
pub(super) struct Today {
    file: File,
    pub tokens: u64,
    pub cost: f64,
}

impl Today {
    pub fn open(data: &DataDir) -> Result<Self> {
        data.create()?;
        fs::create_dir_all(folder(data))?;
        let name = format!("{}.jsonl", timestamp(wall_clock()).strftime("%F"));
        let mut file = File::options().read(true).append(true).create(true).open(folder(data).join(name))?;
        file.lock()?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        // It also proves that the disk has room, before anything is spent.
        file.write_all(b"\n")?;
        let add = |(tokens, cost), entry: Entry| (tokens + entry.usage.tokens(), cost + entry.cost.unwrap_or(0.0));
        let (tokens, cost) = entries(&text).fold((0, 0.0), add);
        Ok(Self { file, tokens, cost })
    }

    pub fn add(mut self, entry: &Entry) -> Result<()> {
        self.file.write_all(&serde_json::to_vec(entry)?)?;
        Ok(self.file.sync_data()?)
    }
}
