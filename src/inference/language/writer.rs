//! Decoding: free text, or a call that can only come out valid.

use super::{Decoder, Text};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

pub const CALL: &str = "<tool_call>";
const LONGEST_VALUE: usize = 96;

/// What may be called. Every argument is written as text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub required: Vec<String>,
    pub optional: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sampling {
    /// At 0 the likeliest token is taken.
    pub temperature: f32,
    pub seed: u64,
}

/// A call as the model writes one, for the turns that it is shown again.
pub fn call_text(name: &str, arguments: &Json) -> String {
    let pairs = arguments.as_object().into_iter().flatten().map(|(key, value)| format!("{}: {value}", json!(key)));
    let arguments = pairs.collect::<Vec<_>>().join(", ");
    format!("{CALL}[{{\"name\": {}, \"arguments\": {{{arguments}}}}}]</tool_call>", json!(name))
}

pub struct Writer<'a> {
    pub decoder: &'a mut Decoder,
    pub text: &'a Text,
    pub go_on: &'a dyn Fn() -> Result<()>,
    pub temperature: f32,
    pub random: fastrand::Rng,
    /// Never picked.
    pub barred: Option<u32>,
    /// The prompt, then what is written.
    pub tokens: Vec<u32>,
}

impl Writer<'_> {
    /// The next token: any, or one of `allowed`.
    fn pick(&mut self, allowed: Option<&[u32]>) -> Result<u32> {
        let mut logits = self.decoder.logits(&self.tokens, self.go_on)?;
        self.barred.iter().for_each(|&token| logits[token as usize] = f32::MIN);
        if self.temperature > 0.0 {
            // The greatest logit after Gumbel noise is a sample.
            logits.iter_mut().for_each(|logit| *logit -= self.temperature * (-self.random.f32().ln()).ln());
        }
        let likelier = |a: &u32, b: &u32| logits[*a as usize].total_cmp(&logits[*b as usize]);
        let best = match allowed {
            Some(allowed) => allowed.iter().copied().max_by(likelier),
            None => (0..logits.len() as u32).max_by(likelier),
        };
        best.context("there is nothing to choose from")
    }

    fn put(&mut self, text: &str) -> Result<()> {
        self.tokens.extend(self.text.encode(text)?);
        Ok(())
    }

    /// Writes one of `options`, none of which begins another. The model is run only where they part.
    fn choose(&mut self, options: &[String]) -> Result<usize> {
        let spelled = options.iter().map(|option| self.text.encode(option)).collect::<Result<Vec<_>>>()?;
        let mut open: Vec<usize> = (0..options.len()).collect();
        for at in 0.. {
            let mut next: Vec<u32> = open.iter().filter_map(|&option| spelled[option].get(at).copied()).collect();
            next.sort_unstable();
            next.dedup();
            let token = match next[..] {
                [] => break,
                [only] => only,
                _ => self.pick(Some(&next))?,
            };
            self.tokens.push(token);
            open.retain(|&option| spelled[option].get(at) == Some(&token));
        }
        open.first().copied().context("there is nothing to choose from")
    }

    /// Free text, up to the end of the turn or to where `end` finds an end in it.
    fn write(&mut self, most: usize, end: impl Fn(&str) -> Option<usize>) -> Result<String> {
        let (start, mut written) = (self.tokens.len(), String::new());
        while self.tokens.len() < self.decoder.context().min(start + most) {
            let token = self.pick(None)?;
            if token == self.text.end {
                break;
            }
            self.tokens.push(token);
            written = self.text.decode(&self.tokens[start..])?;
            if let Some(end) = end(&written) {
                written.truncate(end);
                self.tokens.truncate(start);
                self.put(&written)?;
                break;
            }
        }
        Ok(written)
    }

    /// Words, and whether the model went on to open a call.
    pub fn words(&mut self, most: usize) -> Result<(String, bool)> {
        let opens = std::cell::Cell::new(false);
        let words = self.write(most, |text| text.find(CALL).inspect(|_| opens.set(true)))?;
        Ok((words.trim().to_owned(), opens.get()))
    }

    pub fn call(&mut self, tools: &[Signature]) -> Result<(String, Map<String, Json>)> {
        self.put(&format!("{CALL}[{{\"name\": \""))?;
        let tool = &tools[self.choose(&tools.iter().map(|tool| format!("{}\",", tool.name)).collect::<Vec<_>>())?];
        self.put(" \"arguments\":")?;
        let mut arguments = Map::new();
        loop {
            let unsaid =
                |names: &[String]| names.iter().filter(|name| !arguments.contains_key(*name)).cloned().collect();
            let required: Vec<String> = unsaid(&tool.required);
            let names = if required.is_empty() { unsaid(&tool.optional) } else { required.clone() };
            let (next, close) = if arguments.is_empty() { (" {\"", " {}}]") } else { ("\", \"", "\"}}]") };
            let mut options: Vec<String> = names.iter().map(|name| format!("{next}{name}\": \"")).collect();
            options.extend(required.is_empty().then(|| close.to_owned()));
            let Some(name) = names.get(self.choose(&options)?) else { return Ok((tool.name.clone(), arguments)) };
            let value = self.write(LONGEST_VALUE, closing_quote)?;
            arguments.insert(name.clone(), serde_json::from_str(&format!("\"{value}\"")).unwrap_or(value.into()));
        }
    }
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|letter| {
        let closes = letter == '\n' || letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        closes
    })
}
