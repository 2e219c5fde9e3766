//! The model in a process of its own, so that its memory can't take the daemon down: a line of JSON each way.

use super::{LanguageModel, Prompt, Scores, Scoring, Written};
use crate::inference::{Cache, return_freed_memory};
use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use std::io::{Write, stdin, stdout};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::sync::Mutex;

/// The hidden command that runs [`work`].
const WORKER_VERB: &str = "model-worker";

#[derive(Clone, Serialize, Deserialize)]
struct Setup {
    folder: PathBuf,
    threads: usize,
    idle: Duration,
}

#[derive(Serialize, Deserialize)]
enum Job {
    Score(Scoring),
    Reply(Prompt),
}

/// A later line cancels an earlier one, and one with no job does nothing else.
#[derive(Serialize, Deserialize)]
struct Order {
    number: u64,
    job: Option<Job>,
}

/// Serves standard input, until that ends or stays idle.
pub fn work() -> Result<()> {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    // Short of memory, the kernel should end this and not the software that navigates.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    _ = rustix::process::nice(5);
    let setup: Setup = serde_json::from_str(&stdin().lines().next().context("no set-up was sent")??)?;
    let (sender, orders) = mpsc::channel();
    std::thread::spawn(move || {
        for order in stdin().lines().map_while(|line| serde_json::from_str::<Order>(&line.ok()?).ok()) {
            LATEST.store(order.number, Ordering::Relaxed);
            _ = sender.send(order);
        }
        LATEST.store(u64::MAX, Ordering::Relaxed);
    });
    let mut model = LanguageModel::load(&Cache::open()?, &setup.folder, setup.threads);
    return_freed_memory();
    while let Ok(Order { number, job }) = orders.recv_timeout(setup.idle) {
        let go_on = || {
            ensure!(LATEST.load(Ordering::Relaxed) == number, "cancelled");
            Ok(())
        };
        let done = match (&mut model, job) {
            (_, None) => continue,
            (Err(error), _) => Err(anyhow!("{error:#}")),
            (Ok(model), Some(Job::Score(scoring))) => model.score(&scoring, &go_on).map(|scores| json!(scores)),
            (Ok(model), Some(Job::Reply(prompt))) => model.reply(&prompt, &go_on).map(|written| json!(written)),
        };
        writeln!(stdout(), "{}", json!((number, done.map_err(|error| format!("{error:#}")))))?;
    }
    Ok(())
}

/// The other end. It starts the process on demand. Dropping a call, as a deadline does, cancels its work.
pub struct Worker {
    setup: Setup,
    /// Where a service manager starts the process, with limits of its own.
    socket: Option<PathBuf>,
    line: Mutex<Option<Line>>,
}

struct Line {
    replies: Lines<BufReader<UnixStream>>,
    number: u64,
}

/// A job that has been sent.
struct Pending<'a>(&'a mut Line);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.0.number += 1;
        let cancel = format!("{}\n", json!(Order { number: self.0.number, job: None }));
        _ = self.0.replies.get_ref().get_ref().try_write(cancel.as_bytes());
    }
}

impl Worker {
    pub fn new(folder: PathBuf, threads: usize, idle: Duration) -> Self {
        let socket = std::env::var_os("LEADSMAN_MODEL_SOCKET").map(PathBuf::from);
        Self { setup: Setup { folder, threads, idle }, socket, line: Mutex::default() }
    }

    pub async fn score(&self, scoring: Scoring) -> Result<Scores> {
        self.order(Job::Score(scoring)).await
    }

    pub async fn reply(&self, prompt: Prompt) -> Result<Written> {
        self.order(Job::Reply(prompt)).await
    }

    async fn order<T: DeserializeOwned>(&self, job: Job) -> Result<T> {
        let (mut line, mut order) = (self.line.lock().await, Order { number: 0, job: Some(job) });
        loop {
            let is_fresh = line.is_none();
            let open = match &mut *line {
                Some(open) => open,
                empty => empty.insert(self.start().await.context("can't start the language model")?),
            };
            match Pending(open).exchange(&mut order).await {
                Ok(done) => return Ok(serde_json::from_value(done.map_err(|error| anyhow!(error))?)?),
                Err(error) => {
                    *line = None;
                    // One that was kept may have ended for being idle.
                    ensure!(!is_fresh, "the language model's process ended: {error}");
                }
            }
        }
    }

    async fn start(&self) -> Result<Line> {
        let mut stream = match &self.socket {
            Some(socket) => UnixStream::connect(socket).await?,
            None => {
                let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
                let mut command = Command::new(std::env::current_exe()?);
                command.arg(WORKER_VERB).stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
                // Tokio reaps it. It has no standard error, which a caller's pipe would wait on.
                tokio::process::Command::from(command).stderr(std::process::Stdio::null()).spawn()?;
                ours.set_nonblocking(true)?;
                UnixStream::from_std(ours)?
            }
        };
        stream.write_all(format!("{}\n", json!(self.setup)).as_bytes()).await?;
        Ok(Line { replies: BufReader::new(stream).lines(), number: 0 })
    }
}

impl Pending<'_> {
    async fn exchange(self, order: &mut Order) -> Result<Result<Json, String>> {
        self.0.number += 1;
        order.number = self.0.number;
        self.0.replies.get_mut().write_all(format!("{}\n", json!(order)).as_bytes()).await?;
        loop {
            let reply = self.0.replies.next_line().await?.context("it may be short of memory")?;
            let (number, done) = serde_json::from_str::<(u64, _)>(&reply)?;
            if number == order.number {
                return Ok(done);
            }
        }
    }
}
