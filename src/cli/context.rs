//! What every command starts from: the settings, the data folder, and the way to the boat.

use super::arguments::Options;
use super::packaged;
use crate::boat::{Boat, Origin};
use crate::config::{Config, DataDir};
use crate::serve::{Client, Desk};
use crate::sim::demo;
use anyhow::Result;
use std::path::Path;

pub struct Context {
    pub options: Options,
    pub config: Config,
    pub data: DataDir,
}

impl Context {
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self {
            config: Config::load(options.config.as_deref())?,
            data: DataDir::new(options.data.clone())?,
            options,
        })
    }

    pub fn origin(&self) -> Result<Origin> {
        Ok(match &self.options.replay {
            Some(file) => Origin::Replay(file.clone()),
            None if self.options.demo => Origin::Demo(demo::messages),
            None => Origin::Server(Origin::server(self.options.signalk.clone(), &self.config, &self.data)?),
        })
    }

    /// The running daemon, unless another boat than its own is named.
    pub async fn daemon(&self) -> Result<Option<Client>> {
        if self.options.replay.is_some() || self.options.demo {
            return Ok(None);
        }
        if let Some(folder) = &self.options.bridge {
            return Ok(Some(Client::Bridge(folder.clone())));
        }
        let mut daemon = Client::of_daemon(self.data.socket()).await?;
        if daemon.is_none() && self.options.data.as_ref().is_none_or(|data| *data == Path::new(packaged::DATA)) {
            daemon = Client::of_daemon(packaged::SOCKET.into()).await?;
        }
        let Some(daemon) = daemon else { return Ok(None) };
        Ok(match &self.options.signalk {
            Some(named) => (daemon.about().await?.origin.parse().as_ref() == Ok(named)).then_some(daemon),
            None => Some(daemon),
        })
    }

    pub async fn client(&self) -> Result<Client> {
        Ok(match self.daemon().await? {
            Some(daemon) => daemon,
            None => Client::Local(Desk::new(Boat::open(self.origin()?, self.config.clone(), self.data.clone())?)?),
        })
    }
}
