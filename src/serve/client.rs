//! One way for a command to make requests, wherever they are answered.

pub use super::socket::Via;
use super::{About, Desk, Reply, Request, bridge, socket};
use crate::boat::zone_at;
use crate::gate::OF_SERVER;
use crate::measure::Position;
use anyhow::{Context, Result, ensure};
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::net::UnixStream;
use tokio::task::{JoinHandle, spawn_blocking};

/// A daemon's first question can wait for the router to be fetched and fitted, and another server for its start.
const LONG_PATIENCE: Duration = Duration::from_secs(600);
const PATIENCE: Duration = Duration::from_secs(15);

pub enum Client {
    /// With no daemon, the command keeps a desk of its own.
    Local(Arc<Desk>),
    Socket {
        path: PathBuf,
        idle: Mutex<Option<BufReader<UnixStream>>>,
    },
    Bridge(PathBuf),
}

impl Client {
    /// None where no daemon is running.
    pub async fn of_daemon(path: PathBuf) -> Result<Option<Self>> {
        match UnixStream::connect(&path).await {
            Ok(stream) => Ok(Some(Self::Socket { path, idle: Mutex::new(Some(BufReader::new(stream))) })),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                Err(error).with_context(|| format!("this user may not reach the daemon at {}", path.display()))
            }
            Err(_) => Ok(None),
        }
    }

    pub async fn request(&self, via: Via, request: Request) -> Reply {
        let patience = match &request {
            Request::Ask { .. } | Request::Servers(_) => LONG_PATIENCE,
            Request::Call { tool, .. } if tool.contains(OF_SERVER) => LONG_PATIENCE,
            _ => PATIENCE,
        };
        let reply = async {
            match self {
                Self::Local(desk) => Ok(desk.handle(via.into(), request).await),
                Self::Bridge(folder) => bridge::exchange(folder, &request).await,
                Self::Socket { path, idle } => {
                    let mut kept = idle.lock().take();
                    // A connection that was kept may be to a daemon that has restarted since.
                    loop {
                        let is_fresh = kept.is_none();
                        let mut stream = match kept.take() {
                            Some(stream) => stream,
                            None => BufReader::new(
                                UnixStream::connect(path).await.context("the leadsman daemon is not running")?,
                            ),
                        };
                        let reply = socket::exchange(&mut stream, via, &request).await;
                        if reply.is_ok() || is_fresh {
                            *idle.lock() = reply.is_ok().then_some(stream);
                            return reply;
                        }
                    }
                }
            }
        };
        let reply = tokio::time::timeout(patience, reply).await.context("the daemon gave no answer in time");
        reply.flatten().unwrap_or_else(Reply::failure)
    }

    /// Starts to load what a first question needs. A failure is told when a question needs it; an emergency doesn't.
    pub fn warm_up(&self) -> OptionFuture<JoinHandle<()>> {
        let Self::Local(desk) = self else { return None.into() };
        let assistant = desk.assistant.clone();
        spawn_blocking(|| zone_at(Position { latitude: 0.0, longitude: 0.0 }));
        Some(spawn_blocking(move || _ = assistant.router())).into()
    }

    pub async fn about(&self) -> Result<About> {
        let reply = self.request(Via::Cli, Request::About).await;
        ensure!(!reply.failed, "{}", reply.text);
        Ok(serde_json::from_value(reply.json)?)
    }
}
