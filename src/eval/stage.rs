//! The boat of an experiment: a real server, or the simulator held still.

use super::truth::Tree;
use crate::boat::{Boat, Origin};
use crate::config::{Config, DataDir};
use crate::gate::ASK;
use crate::serve::Desk;
use crate::signalk::Server;
use crate::sim::{self, Programme};
use crate::tools::TOOLS;
use anyhow::{Context, Result};
use std::sync::Arc;
use tempfile::TempDir;
use tokio::net::TcpListener;

pub struct Stage {
    pub server: Server,
    /// It can only read: it has no anchor watch to set, no cloud and no other servers.
    pub desk: Arc<Desk>,
    _data: TempDir,
}

impl Stage {
    pub async fn new(origin: Origin, config: &Config) -> Result<Self> {
        let server = match origin {
            Origin::Server(server) => server,
            Origin::Demo(_) => play(Programme::Demo).await?,
            Origin::Replay(file) => play(Programme::read(&file)?).await?,
        };
        let tools = TOOLS.iter().map(|tool| tool.name).chain([ASK]).map(str::to_owned);
        let is_allowed = |tool: &String| config.serve.tools.as_ref().is_none_or(|allowed| allowed.contains(tool));
        // The units are pinned, as the persona names them.
        let mut settings = Config { names: config.names.clone(), router: config.router.clone(), ..Config::default() };
        settings.serve.tools = Some(tools.filter(is_allowed).collect());
        settings.local.model = Some("off".into());
        let data = tempfile::tempdir()?;
        let desk = Desk::new(Boat::open(Origin::Server(server.clone()), settings, DataDir(data.path().into()))?)?;
        desk.boat.synced().await;
        let stage = Self { server, desk, _data: data };
        stage.read().await?;
        while stage.desk.boat.is_settling().await {}
        Ok(stage)
    }

    pub async fn read(&self) -> Result<Tree> {
        let read =
            async { self.server.get("signalk/v1/api/vessels/self").send().await?.error_for_status()?.json().await };
        Ok(Tree(read.await.with_context(|| format!("can't read the truth from {}", self.server.address))?))
    }
}

async fn play(programme: Programme) -> Result<Server> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = format!("http://{}", listener.local_addr()?).parse().map_err(anyhow::Error::msg)?;
    tokio::spawn(sim::serve(listener, programme.held()));
    Server::new(address, None)
}
