//! A model's shell: bubblewrap with no network and no user files. Its one way out is a socket that only reads the boat.

use crate::serve::{self, Desk};
use crate::signalk::Server;
use anyhow::{Context, Result, ensure};
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use rustix::process::{Resource, Rlimit, setrlimit};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, UnixListener, UnixStream};
use tokio::process::Command;
use tokio::task::JoinSet;

/// The hidden command that runs [`inside`].
const SHELL_VERB: &str = "sandbox-shell";
/// Where the server is, as seen from inside.
pub const ADDRESS: &str = "127.0.0.1:3000";
const PATIENCE: Duration = Duration::from_secs(10);
/// In bytes.
const MOST_OUTPUT: u64 = 8000;
const MOST_MEMORY: u64 = 1 << 30;
const MOST_PROCESSES: u64 = 128;

const WALLS: &str = "--unshare-all --die-with-parent --new-session --cap-drop ALL --clearenv --proc /proc --dev /dev \
    --ro-bind /usr /usr --tmpfs /usr/local --ro-bind-try /bin /bin --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 \
    --ro-bind-try /etc/alternatives /etc/alternatives --ro-bind-try /etc/hosts /etc/hosts --size 16000000 --tmpfs /tmp \
    --chdir /tmp --setenv HOME /tmp --setenv LEADSMAN_DATA /boat --setenv PATH /usr/bin:/bin:/boat/bin";

pub struct Sandbox {
    /// Seen inside as `/boat`.
    folder: TempDir,
    _doors: JoinSet<()>,
}

impl Sandbox {
    /// With a desk, the `leadsman` command is inside too.
    pub async fn open(server: Server, desk: Option<Arc<Desk>>) -> Result<Self> {
        let (folder, mut doors) = (tempfile::tempdir()?, JoinSet::new());
        let api = UnixListener::bind(folder.path().join("api.sock"))?;
        let routes = axum::Router::new().fallback(axum::routing::get(read)).with_state(server);
        doors.spawn(async { _ = axum::serve(api, routes).await });
        if let Some(desk) = desk {
            doors.spawn(serve::socket::serve(UnixListener::bind(folder.path().join("leadsman.sock"))?, desk));
            std::fs::create_dir(folder.path().join("bin"))?;
            std::os::unix::fs::symlink("/leadsman", folder.path().join("bin/leadsman"))?;
        }
        let sandbox = Self { folder, _doors: doors };
        let refusal = "this arm runs a model's commands only in a sandbox: install bubblewrap and curl";
        let said = sandbox.run("command -v curl").await.context(refusal)?;
        ensure!(said.trim_end().ends_with("/curl"), "{refusal} ({})", said.trim());
        Ok(sandbox)
    }

    /// What the command prints, errors included.
    pub async fn run(&self, command: &str) -> Result<String> {
        let (reader, writer) = std::io::pipe()?;
        let _process = Command::new("bwrap")
            .args(WALLS.split_whitespace())
            .args(["--ro-bind".as_ref(), self.folder.path(), "/boat".as_ref()])
            .args(["--ro-bind".as_ref(), std::env::current_exe()?.as_os_str(), "/leadsman".as_ref()])
            .args(["--remount-ro", "/usr/local", "--remount-ro", "/dev", "--remount-ro", "/"])
            .args(["/leadsman", SHELL_VERB, "--", command])
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .kill_on_drop(true)
            .spawn()?;
        let (mut reader, mut output) =
            (tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?.take(MOST_OUTPUT), Vec::new());
        let note = match tokio::time::timeout(PATIENCE, reader.read_to_end(&mut output)).await {
            Err(_) => " [stopped: it took too long]",
            Ok(_) if reader.limit() == 0 => " [cut off]",
            Ok(_) => "",
        };
        Ok(String::from_utf8_lossy(&output).into_owned() + note)
    }
}

/// Passes a read of the API on, with the token that the sandbox never sees.
async fn read(State(server): State<Server>, uri: Uri) -> Response {
    let path = uri.path().replace("%3A", ":");
    let is_plain =
        path.chars().all(|letter| letter.is_ascii_alphanumeric() || "/:._-".contains(letter)) && !path.contains("..");
    let is_api = path.trim_end_matches('/') == "/signalk" || format!("{path}/").starts_with("/signalk/v1/api/");
    if !(is_plain && is_api) {
        return (StatusCode::NOT_FOUND, "Not found").into_response();
    }
    let fetch = async {
        let reply = server.get(&path).send().await?;
        reqwest::Result::Ok((reply.status(), reply.text().await?))
    };
    match fetch.await {
        Ok((status, body)) => {
            let theirs = server.address.to_string();
            let body = body.replace(theirs.split("://").last().unwrap_or(&theirs), ADDRESS);
            (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
        }
        Err(_) => StatusCode::BAD_GATEWAY.into_response(),
    }
}

/// In the sandbox: gives the socket an address that curl expects, and runs the command.
pub async fn inside(command: &str) -> Result<()> {
    let listener = TcpListener::bind(ADDRESS).await?;
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut client, &mut UnixStream::connect("/boat/api.sock").await?).await
            });
        }
    });
    for (resource, most) in [(Resource::Data, MOST_MEMORY), (Resource::Nproc, MOST_PROCESSES)] {
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) })?;
    }
    Command::new("sh").args(["-c", command]).status().await?;
    Ok(())
}
