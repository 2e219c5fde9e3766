//! Other MCP servers: started on first use, kept warm, and called only through the gate.

pub mod audit;
mod link;

pub use link::{Entry, Link};

use super::Spec;
use crate::config::Mcp;
use crate::gate::{Gate, OF_SERVER};
use crate::tools::Arguments;
use anyhow::{Context, Result, anyhow};
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;
use tracing::warn;

/// A server that failed to start, or hung, is not waited for again within this long.
const REST: Duration = Duration::from_secs(60);
/// OpenAI's limit.
const LONGEST_NAME: usize = 64;

enum State {
    Cold,
    Warm(Arc<Link>),
    Dead(Instant, String),
}

#[derive(Default)]
pub struct Servers {
    all: BTreeMap<String, (Entry, Mutex<State>)>,
    allowed: Vec<String>,
}

/// A name as every API takes it.
fn tame(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-' && letter != '_', "_")
}

fn full_name(server: &str, tool: &Json) -> String {
    format!("{server}{OF_SERVER}{}", tame(tool["name"].as_str().unwrap_or_default()))
        .chars()
        .take(LONGEST_NAME)
        .collect()
}

impl Spec {
    /// From a tool as MCP lists it.
    pub fn listed(name: String, tool: &Json) -> Self {
        Self {
            name,
            description: tool["description"].as_str().unwrap_or_default().into(),
            parameters: tool["inputSchema"].clone(),
        }
    }
}

impl Servers {
    pub fn new(settings: &Mcp) -> Result<Self> {
        let entries = settings.servers.as_deref().map(Entry::read_all).transpose()?.unwrap_or_default();
        let cold = |(name, entry): (String, _)| (tame(&name).replace(OF_SERVER, "-"), (entry, Mutex::new(State::Cold)));
        Ok(Self { all: entries.into_iter().map(cold).collect(), allowed: settings.allow.clone() })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.keys().map(String::as_str)
    }

    async fn link(&self, server: &str) -> Result<Arc<Link>> {
        let (entry, state) = self.all.get(server).with_context(|| format!("there is nothing named {server:?}"))?;
        let mut state = state.lock().await;
        match &*state {
            State::Warm(link) if !link.is_closed() => return Ok(link.clone()),
            State::Dead(since, why) if since.elapsed() < REST => return Err(anyhow!("{why}")),
            _ => {}
        }
        match Link::open(entry).await.map(Arc::new) {
            Ok(link) => {
                *state = State::Warm(link.clone());
                Ok(link)
            }
            Err(error) => {
                let why = format!("the server {server} is not working: {error}");
                warn!("{why}");
                *state = State::Dead(Instant::now(), why.clone());
                Err(anyhow!(why))
            }
        }
    }

    fn may_call(&self, gate: &Gate, name: &str, tool: &Json) -> bool {
        gate.allows(name) && (tool["annotations"]["readOnlyHint"] == true || self.allowed.iter().any(|one| one == name))
    }

    /// Those that may be called. One whose schema a model's API would refuse is left out, as it would fail them all.
    pub async fn tools(&self, gate: &Gate, server: &str) -> Result<Vec<Spec>> {
        let link = self.link(server).await?;
        let named = link.tools.iter().map(|tool| (full_name(server, tool), tool));
        let usable = named.filter(|(name, tool)| self.may_call(gate, name, tool) && audit::is_callable(tool));
        Ok(usable.map(|(name, tool)| Spec::listed(name, tool)).collect())
    }

    /// `name` is `server__tool`.
    pub async fn call(&self, gate: &Gate, caller: &str, name: &str, arguments: Arguments) -> Result<String> {
        let server = name.split_once(OF_SERVER).with_context(|| format!("{name:?} is not server{OF_SERVER}tool"))?.0;
        let link = self.link(server).await?;
        let tool = link.tools.iter().find(|tool| full_name(server, tool) == name);
        let tool = tool.with_context(|| format!("there is no tool {name:?}"))?;
        if !self.may_call(gate, name, tool) {
            return Ok(gate.refuse(caller, name)?);
        }
        let call = async {
            let result = link.call(tool["name"].as_str().unwrap_or_default(), arguments).await;
            if result.as_ref().is_err_and(anyhow::Error::is::<tokio::time::error::Elapsed>) {
                *self.all[server].1.lock().await =
                    State::Dead(Instant::now(), format!("the server {server} has stopped answering"));
            }
            Ok((result?, true))
        };
        Ok(gate.admit_slow(caller, name, call).await?)
    }
}
