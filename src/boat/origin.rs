//! Where the boat's readings come from.

use crate::config::{Config, DataDir};
use crate::measure::Millis;
use crate::signalk::{Address, Server};
use crate::store::Archive;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

/// The messages of a made-up boat that started at the first time, for the second.
pub type Script = fn(Millis, Millis) -> Vec<String>;

#[derive(Clone)]
pub enum Origin {
    Server(Server),
    Replay(PathBuf),
    Demo(Script),
}

/// The server that the owner chose in `leadsman setup`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Joined {
    pub url: Address,
    pub client_id: String,
    pub token: Option<String>,
    /// Whether write access was asked for with it.
    #[serde(default)]
    pub may_write: bool,
}

impl Joined {
    pub const FILE: &str = "server.json";
}

impl Origin {
    /// The named server, else the owner's, else the one that the history is from, else this machine's.
    pub fn server(named: Option<Address>, config: &Config, data: &DataDir) -> Result<Server> {
        let joined: Option<Joined> = data.read(Joined::FILE)?;
        let of_history = || Archive::open(&data.database()).ok()??.server().ok()??.parse().ok();
        let chosen = config.signalk.url.clone().or(joined.as_ref().map(|joined| joined.url.clone()));
        let address = named.or(chosen).or_else(of_history).unwrap_or_default();

        // A token goes only to the server that it was set beside.
        let configured =
            config.signalk.token.clone().filter(|_| config.signalk.url.as_ref().is_none_or(|url| *url == address));
        let granted = joined.filter(|joined| joined.url == address).and_then(|joined| joined.token);
        let given = std::env::var("SIGNALK_TOKEN").ok().filter(|token| !token.is_empty());
        Server::new(address, given.or(configured).or(granted).map(|token| token.trim().to_owned()))
    }

    /// A made-up boat's watch is kept apart from the real one's.
    pub(super) fn watch_file(&self) -> &'static str {
        match self {
            Self::Server(_) => "anchor.json",
            Self::Replay(_) => "anchor-replay.json",
            Self::Demo(_) => "anchor-demo.json",
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Server(server) => write!(f, "{}", server.address),
            Self::Replay(file) => write!(f, "the recording {}", file.display()),
            Self::Demo(_) => f.write_str("the demo boat"),
        }
    }
}
