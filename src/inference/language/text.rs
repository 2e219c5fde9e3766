//! A model's tokenizer and its own chat template.

use anyhow::{Context, Result, anyhow};
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::fs;
use std::path::Path;
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Said {
    pub role: String,
    pub content: String,
}

impl Said {
    pub fn new(role: &str, content: impl Into<String>) -> Self {
        Self { role: role.into(), content: content.into() }
    }
}

pub struct Text {
    tokenizer: Tokenizer,
    template: String,
    settings: Json,
    /// The token that ends a turn.
    pub end: u32,
}

impl Text {
    pub fn load(folder: &Path) -> Result<Self> {
        let tokenizer = tokenizers::from_file(folder.join("tokenizer.json")).map_err(|error| anyhow!("{error}"))?;
        let settings: Json = serde_json::from_slice(&fs::read(folder.join("tokenizer_config.json"))?)?;
        let template = match settings["chat_template"].as_str() {
            Some(template) => template.to_owned(),
            None => fs::read_to_string(folder.join("chat_template.jinja")).context("it has no chat template")?,
        };
        let end = settings["eos_token"].as_str().and_then(|end| tokenizer.token_to_id(end));
        Ok(Self { end: end.context("it has no token that ends a turn")?, tokenizer, template, settings })
    }

    /// With `is_open`, it ends where the model's reply begins.
    pub fn chat(&self, messages: &[Said], is_open: bool) -> Result<String> {
        // A message can't spell a control token, and so end its own turn.
        let defused = |said: &Said| Said::new(&said.role, said.content.replace("<|", "< |"));
        let context = json!({
            "messages": messages.iter().map(defused).collect::<Vec<_>>(),
            "add_generation_prompt": is_open,
            "bos_token": self.settings["bos_token"],
            "eos_token": self.settings["eos_token"],
        });
        Ok(minijinja::Environment::new().render_str(&self.template, Serde(context))?)
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let encoded = self.tokenizer.encode(text, &EncodeOptions::no_specials()).wait();
        Ok(encoded.map_err(|error| anyhow!("{error}"))?[0].ids().to_vec())
    }

    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        self.tokenizer.decode(tokens, &DecodeOptions::default()).map_err(|error| anyhow!("{error}"))
    }
}
