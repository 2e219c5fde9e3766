//! The file bridge, for agents whose sandbox allows no socket: `NAME.request` in, `NAME.reply` out.
//!
//! The folder is the agent's to write, so nothing in it is trusted. Every name is opened from the folder's own
//! descriptor, and no link is followed.

use super::door::Door;
use super::protocol::LARGEST_REQUEST;
use super::{Desk, Reply, Request};
use anyhow::{Context, Result, bail, ensure};
use notify::{EventKind, RecursiveMode, Watcher};
use rustix::fs::{AtFlags, Dir, Mode, OFlags, openat, renameat, statat, unlinkat};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::Notify;
use tracing::warn;
use uuid::Uuid;

/// A shared mount may send no notice of a new file.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// In seconds: a reply that nobody took is removed.
const REPLY_LIFE: i64 = 120;
const MOST_ENTRIES: usize = 1024;
/// A request that is not taken in this time has no daemon.
const PICKUP: Duration = Duration::from_secs(5);

pub fn open(path: &Path, desk: Arc<Desk>) -> Result<impl Future<Output = ()> + use<>> {
    fs::create_dir_all(path).with_context(|| format!("can't create {}", path.display()))?;
    let (folder, news) = (Arc::new(File::open(path)?), Arc::new(Notify::new()));
    let bell = news.clone();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_request = |path: &std::path::PathBuf| path.extension().is_some_and(|ending| ending == "request");
        if event.is_ok_and(|event| {
            matches!(event.kind, EventKind::Create(_) | EventKind::Modify(_)) && event.paths.iter().any(is_request)
        }) {
            bell.notify_one();
        }
    })?;
    watcher.watch(path, RecursiveMode::NonRecursive)?;
    Ok(async move {
        let (_watcher, mut door) = (watcher, Door::default());
        loop {
            if let Err(error) = take_all(&folder, &desk, &mut door).await {
                warn!("can't read the bridge's folder: {error:#}");
            }
            _ = tokio::time::timeout(LOOK_EVERY, news.notified()).await;
        }
    })
}

async fn answer(folder: Arc<File>, name: String, request: Result<Request>, desk: Arc<Desk>) {
    let reply = match request {
        Ok(Request::Watch(_) | Request::Trail) => Reply::failure("the bridge only reads the boat"),
        Ok(request) => desk.handle("bridge", request).await,
        Err(error) => Reply::failure(error),
    };
    let written = write(&folder, &name, serde_json::json!(reply).to_string().as_bytes());
    written.unwrap_or_else(|error| warn!("can't reply on the bridge: {error}"));
}

async fn take_all(folder: &Arc<File>, desk: &Arc<Desk>, door: &mut Door) -> Result<()> {
    let entries = Dir::read_from(folder)?.take(MOST_ENTRIES).flatten();
    let names: Vec<String> = entries.filter_map(|entry| Some(entry.file_name().to_str().ok()?.to_owned())).collect();
    for name in names {
        if let Some(stem) = name.strip_suffix(".request") {
            let request = read(folder, &name);
            // What can't be removed would be answered for ever.
            if unlinkat(folder, &name, AtFlags::empty()).is_err() {
                continue;
            }
            // Each has its own task, as one may wait for a model or another server.
            door.admit(None, answer(folder.clone(), format!("{stem}.reply"), request, desk.clone()));
            tokio::task::yield_now().await;
        } else if name.ends_with(".reply")
            && statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW)
                .is_ok_and(|file| jiff::Timestamp::now().as_second() - file.st_mtime > REPLY_LIFE)
        {
            _ = unlinkat(folder, &name, AtFlags::empty());
        }
    }
    Ok(())
}

fn read_plain(folder: &File, name: &str, most: usize) -> Result<Vec<u8>> {
    let file = File::from(openat(
        folder,
        name,
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?);
    let kind = file.metadata()?;
    ensure!(kind.is_file() && kind.nlink() == 1, "it is not a plain file");
    let mut bytes = Vec::new();
    file.take(most as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= most, "it has more than {most} bytes");
    Ok(bytes)
}

fn read(folder: &File, name: &str) -> Result<Request> {
    let parse = || anyhow::Ok(serde_json::from_slice(&read_plain(folder, name, LARGEST_REQUEST)?)?);
    parse().context("can't read the request")
}

/// The name appears only once the file is whole.
fn write(folder: &File, name: &str, bytes: &[u8]) -> Result<()> {
    let draft = format!(".{}.draft", Uuid::new_v4());
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let written = File::from(openat(folder, &draft, flags, Mode::from_raw_mode(0o644))?).write_all(bytes);
    let named = written.and_then(|()| Ok(renameat(folder, &draft, folder, name)?));
    Ok(named.inspect_err(|_| _ = unlinkat(folder, &draft, AtFlags::empty()))?)
}

pub async fn exchange(path: &Path, request: &Request) -> Result<Reply> {
    let folder = File::open(path).with_context(|| format!("can't open the bridge {}", path.display()))?;
    let id = Uuid::new_v4();
    let (asked, replied, started) = (format!("{id}.request"), format!("{id}.reply"), Instant::now());
    write(&folder, &asked, &serde_json::to_vec(request)?)?;
    while !path.join(&replied).exists() {
        if started.elapsed() > PICKUP && unlinkat(&folder, &asked, AtFlags::empty()).is_ok() {
            bail!("no daemon took the request: run `leadsman serve --bridge {}`", path.display());
        }
        tokio::time::sleep((started.elapsed() / 8).min(Duration::from_millis(50))).await;
    }
    let reply = read_plain(&folder, &replied, 1 << 30)?;
    unlinkat(&folder, &replied, AtFlags::empty())?;
    Ok(serde_json::from_slice(&reply)?)
}
