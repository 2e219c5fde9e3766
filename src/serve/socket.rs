//! The Unix socket by which the CLI and `leadsman mcp` reach the daemon: a line of JSON each way.

use super::door::Door;
use super::protocol::LARGEST_REQUEST;
use super::{Desk, Reply, Request};
use crate::lines::read_line;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Via {
    Cli,
    Mcp,
    Voice,
}

/// The daemon holds the data folder's lock, so a socket that is there is a dead one's.
pub fn bind(path: &Path) -> Result<UnixListener> {
    _ = fs::remove_file(path);
    let listener = UnixListener::bind(path).with_context(|| format!("can't listen on {}", path.display()))?;
    // Its folder decides who may reach it.
    fs::set_permissions(path, PermissionsExt::from_mode(0o666))?;
    Ok(listener)
}

pub async fn serve(listener: UnixListener, desk: Arc<Desk>) {
    let mut door = Door::default();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let desk = desk.clone();
                door.admit(None, async move { _ = talk(stream, desk).await });
            }
            Err(error) => Door::pause(error).await,
        }
    }
}

async fn talk(stream: UnixStream, desk: Arc<Desk>) -> Result<()> {
    let user = stream.peer_cred()?.uid();
    let mut stream = BufReader::new(stream);
    loop {
        let line = read_line(&mut stream, LARGEST_REQUEST).await;
        let reply = match line.as_deref().map(serde_json::from_slice::<(Via, Request)>) {
            _ if line.as_ref().is_ok_and(Vec::is_empty) => return Ok(()),
            Ok(Ok((via, request))) => desk.handle(&format!("{}:uid{user}", <&str>::from(via)), request).await,
            Ok(Err(error)) => Reply::failure(format!("can't read the request: {error}")),
            Err(error) => Reply::failure(error),
        };
        send(&mut stream, &reply).await?;
        line?;
    }
}

async fn send(stream: &mut BufReader<UnixStream>, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(stream.write_all(&line).await?)
}

pub async fn exchange(stream: &mut BufReader<UnixStream>, via: Via, request: &Request) -> Result<Reply> {
    send(stream, &(via, request)).await?;
    let line = read_line(stream, 1 << 30).await?;
    ensure!(!line.is_empty(), "the daemon closed the connection");
    Ok(serde_json::from_slice(&line)?)
}
