//! Settings of the ladder's upper rungs.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use url::Url;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Local {
    /// A name from the manifest, or "off".
    pub model: Option<String>,
    /// A decoder made by `onnxruntime-genai`, in place of one from the manifest.
    pub folder: Option<PathBuf>,
    pub threads: usize,
    /// How long a question waits for it.
    pub seconds: u32,
    pub idle_seconds: u32,
}

impl Default for Local {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
        Self { model: None, folder: None, threads, seconds: 5, idle_seconds: 900 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Api {
    #[default]
    Anthropic,
    /// And whatever is compatible with it.
    OpenAi,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cloud {
    /// With none, the rung is off.
    pub model: Option<String>,
    pub api: Api,
    pub url: Option<Url>,
    pub key_file: Option<PathBuf>,
    /// For a whole turn.
    pub seconds: u32,
    pub most_steps: usize,
    pub daily_tokens: u64,
    pub daily_cost: Option<f64>,
    pub prices: Option<Prices>,
}

impl Default for Cloud {
    fn default() -> Self {
        Self {
            model: None,
            api: Api::default(),
            url: None,
            key_file: None,
            seconds: 20,
            most_steps: 6,
            daily_tokens: 300_000,
            daily_cost: None,
            prices: None,
        }
    }
}

impl Cloud {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.daily_cost.is_none() || self.prices.is_some(), "cloud.daily_cost needs cloud.prices");
        ensure!(self.seconds > 0 && self.most_steps > 0, "cloud.seconds and cloud.most_steps must be above 0");
        Ok(())
    }
}

/// For a million tokens.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    /// As `input` where it is absent, as is the next.
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    /// A standard `mcpServers` file.
    pub servers: Option<PathBuf>,
    /// Tools that may be called though they are not marked read-only, as `server__tool`.
    pub allow: Vec<String>,
}
