//! The owner's settings, and where things are kept.

mod appliance;
mod data;
mod models;

pub use appliance::{Board, Voice};
pub use data::DataDir;
pub use models::{Api, Cloud, Local, Mcp, Prices};

use crate::measure::Units;
use crate::signalk::Address;
use crate::vessel::Limits;
use anyhow::{Context, Result, bail, ensure};
use ipnet::IpNet;
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub signalk: SignalK,
    pub units: Units,
    /// The owner's names for instances, by the start of their paths.
    pub names: BTreeMap<String, String>,
    pub history: History,
    pub traffic: Limits,
    pub router: Router,
    pub local: Local,
    pub cloud: Cloud,
    pub mcp: Mcp,
    pub serve: Serve,
    pub board: Board,
    pub voice: Voice,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SignalK {
    pub url: Option<Address>,
    pub token: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct History {
    pub max_megabytes: u32,
}

impl Default for History {
    fn default() -> Self {
        Self { max_megabytes: 1500 }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Router {
    /// A folder of further phrasings, named as those in `models/phrasings`.
    pub phrasings: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Serve {
    pub listen: Option<SocketAddr>,
    pub wyoming: Option<SocketAddr>,
    pub bridge: Option<PathBuf>,
    /// Clients that need no token.
    #[serde(deserialize_with = "networks")]
    pub allow: Vec<IpNet>,
    /// Further names by which browsers reach this machine.
    pub hosts: Vec<String>,
    /// The only tools that may be called; all of them where it is absent.
    pub tools: Option<Vec<String>>,
}

fn networks<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<IpNet>, D::Error> {
    let parse = |text: String| {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map_err(|_| serde::de::Error::custom(format!("{text:?} is neither an address nor a network")))
    };
    Vec::<String>::deserialize(from)?.into_iter().map(parse).collect()
}

impl Config {
    /// Reads the named file, else the user's, else the machine's, else gives the defaults.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let mut config = Self::read(named)?;
        config.local.model = std::env::var("LEADSMAN_LOCAL_MODEL").ok().or(config.local.model);
        Ok(config)
    }

    fn read(named: Option<&Path>) -> Result<Self> {
        let usual =
            [dirs::config_dir().map(|dir| dir.join("leadsman/config.toml")), Some("/etc/leadsman/config.toml".into())];
        let Some(file) = named.map(Path::to_owned).or_else(|| usual.into_iter().flatten().find(|file| file.exists()))
        else {
            return Ok(Self::default());
        };
        let read = || Self::parse(&fs::read_to_string(&file)?);
        let mut config = read().with_context(|| format!("can't use the settings in {}", file.display()))?;
        let Self { router, local, cloud, mcp, serve, .. } = &mut config;
        let paths =
            [&mut router.phrasings, &mut local.folder, &mut cloud.key_file, &mut mcp.servers, &mut serve.bridge];
        for path in paths.into_iter().flatten() {
            *path = file.parent().unwrap_or(Path::new("")).join(&path);
        }
        Ok(config)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        if let Some(key) = config.units.misfit() {
            bail!("units.{key} is set to a unit of something else");
        }
        ensure!(config.history.max_megabytes > 0, "history.max_megabytes must be above 0");
        ensure!(config.traffic.closest_miles > 0.0, "traffic.closest_miles must be above 0");
        ensure!(config.traffic.within_minutes > 0.0, "traffic.within_minutes must be above 0");
        config.cloud.check()?;
        config.board.check()?;
        if let Some(key) = config.names.keys().find(|key| !key.contains('.')) {
            bail!("names.{key} must be the start of a path, in quotes, such as \"electrical.batteries.0\"");
        }
        Ok(config)
    }
}
