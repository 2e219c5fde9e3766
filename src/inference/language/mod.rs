//! A small language model: it scores labels, or writes a reply.

mod decoder;
mod text;
mod worker;
mod writer;

pub use decoder::Decoder;
pub use text::{Said, Text};
pub use worker::{Worker, work};
pub use writer::{Sampling, Signature, call_text};

use super::{Cache, hex, unit_length};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use tracing::warn;
use writer::Writer;

/// Which label the reply to `question` begins with.
#[derive(Debug, Serialize, Deserialize)]
pub struct Scoring {
    /// The same for every question, so its cache is kept on disk.
    pub lesson: Vec<Said>,
    pub question: String,
    pub labels: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Scores {
    /// The log probability of each label, among the labels.
    pub labels: Vec<f32>,
    /// The model's inner state: its mean over the question, then at the end. Empty where the graph gives none.
    pub state: Vec<f32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Prompt {
    pub messages: Vec<Said>,
    pub tools: Vec<Signature>,
    pub must_call: bool,
    pub most_tokens: usize,
    pub sampling: Sampling,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Written {
    pub words: String,
    pub call: Option<(String, Map<String, Json>)>,
    /// In tokens, as are the next two.
    pub input: usize,
    pub cached: usize,
    pub output: usize,
    /// The prompt left no room for a reply, and was not run.
    pub is_too_long: bool,
}

pub struct LanguageModel {
    decoder: Decoder,
    text: Text,
    cache: Cache,
    folder: PathBuf,
}

impl LanguageModel {
    pub fn load(cache: &Cache, folder: &Path, threads: usize) -> Result<Self> {
        let load = || anyhow::Ok((Decoder::load(cache, folder, threads)?, Text::load(folder)?));
        let (decoder, text) = load().with_context(|| format!("can't load the model in {}", folder.display()))?;
        Ok(Self { decoder, text, cache: cache.clone(), folder: folder.into() })
    }

    pub fn score(&mut self, scoring: &Scoring, go_on: &dyn Fn() -> Result<()>) -> Result<Scores> {
        let prefix = self.text.encode(&self.text.chat(&scoring.lesson, false)?)?;
        self.learn(&prefix)?;
        self.decoder.keep_only(prefix.len());
        let asked = [&scoring.lesson[..], &[Said::new("user", &scoring.question)]].concat();
        let logits = self.decoder.logits(&self.text.encode(&self.text.chat(&asked, true)?)?, go_on)?;
        let firsts = scoring.labels.iter().map(|label| Ok(self.text.encode(label)?[0])).collect::<Result<Vec<_>>>()?;
        let is_shared = |at: usize| firsts[..at].contains(&firsts[at]);
        ensure!(!(0..firsts.len()).any(is_shared), "this model spells two labels with the same first token");
        let scores: Vec<f32> = firsts.iter().map(|&token| logits[token as usize]).collect();
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        let total = top + scores.iter().map(|score| (score - top).exp()).sum::<f32>().ln();
        let hidden: Vec<Vec<f32>> = self.decoder.hidden.drain(..).map(unit_length).collect();
        let last = hidden.last().cloned().unwrap_or_default();
        let mean = (0..last.len()).map(|at| hidden.iter().map(|state| state[at]).sum::<f32>() / hidden.len() as f32);
        Ok(Scores {
            labels: scores.into_iter().map(|score| score - total).collect(),
            state: mean.chain(last).collect(),
        })
    }

    /// Brings a fixed prefix into the cache: from disk, else by running it to its end however long that takes.
    fn learn(&mut self, prefix: &[u32]) -> Result<()> {
        if self.decoder.known(prefix) == prefix.len() {
            return Ok(());
        }
        let made = fs::metadata(self.folder.join("model.onnx"))?.modified()?;
        let digest = |bytes: &[u8]| hex(&Sha256::digest(bytes)[..8]);
        let family = format!("prefix-{}-", digest(self.folder.as_os_str().as_encoded_bytes()));
        let name = format!("{family}{}.bin", digest(format!("{made:?}{prefix:?}").as_bytes()));
        let saved = self.cache.places(&name).into_iter().find_map(|file| File::open(file).ok());
        if saved.is_some_and(|file| self.decoder.restore(prefix, &mut BufReader::new(file)).is_ok()) {
            return Ok(());
        }
        self.decoder.logits(prefix, &|| Ok(()))?;
        self.cache.prune(&family, 0);
        let stored = self.cache.store(&name, |file| {
            let mut file = BufWriter::new(file);
            self.decoder.save(&mut file)?;
            Ok(file.flush()?)
        });
        stored.map(drop).unwrap_or_else(|error| warn!("can't keep the prompt's cache: {error:#}"));
        Ok(())
    }

    pub fn reply(&mut self, prompt: &Prompt, go_on: &dyn Fn() -> Result<()>) -> Result<Written> {
        let tokens = self.text.encode(&self.text.chat(&prompt.messages, true)?)?;
        let input = tokens.len();
        if input + prompt.most_tokens > self.decoder.context() {
            return Ok(Written { input, is_too_long: true, ..Written::default() });
        }
        let cached = self.decoder.known(&tokens);
        let Sampling { temperature, seed } = prompt.sampling;
        let random = fastrand::Rng::with_seed(seed.wrapping_add(input as u64));
        let can_call = !prompt.tools.is_empty();
        let barred = self.text.encode(writer::CALL)?.first().copied().filter(|_| !can_call);
        let mut writer =
            Writer { decoder: &mut self.decoder, text: &self.text, go_on, temperature, random, barred, tokens };
        let (words, calls) =
            if prompt.must_call && can_call { (String::new(), true) } else { writer.words(prompt.most_tokens)? };
        let call = (calls && can_call).then(|| writer.call(&prompt.tools)).transpose()?;
        Ok(Written { words, call, input, cached, output: writer.tokens.len() - input, is_too_long: false })
    }
}
