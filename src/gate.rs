//! The one way to call a tool: the caller's rights, and the audit trail.

use crate::boat::{Boat, View};
use crate::measure::{MINUTE, Millis};
use crate::store::Call;
use crate::tools::{self, Arguments, Query, Report, Tool};
use anyhow::{Result, bail};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

/// The tool that stands above the registry.
pub const ASK: &str = "ask";
/// Not a tool for models: the right to set and clear the anchor watch.
pub const KEEP_WATCH: &str = "anchor_watch";
/// Stands between another server's name and its tool's.
pub const OF_SERVER: &str = "__";

#[derive(Debug)]
pub enum Refusal {
    NotAllowed(String),
    BadArguments(anyhow::Error),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::NotAllowed(tool) => write!(f, "the owner has not allowed {tool}"),
            Self::BadArguments(error) => write!(f, "{error:#}"),
        }
    }
}

impl std::error::Error for Refusal {}

pub struct Gate {
    pub boat: Arc<Boat>,
    /// Calls that are not yet on disk.
    trail: Mutex<VecDeque<Call>>,
    glances: Mutex<Vec<(Millis, String, &'static str)>>,
}

impl Gate {
    pub fn new(boat: Arc<Boat>) -> Result<Self> {
        let is_known = |name: &&String| {
            Tool::named(name).is_some() || [ASK, KEEP_WATCH].contains(&name.as_str()) || name.contains(OF_SERVER)
        };
        if let Some(stray) = boat.config.serve.tools.iter().flatten().find(|name| !is_known(name)) {
            bail!("serve.tools names {stray:?}, which is no tool");
        }
        Ok(Self { boat, trail: Mutex::default(), glances: Mutex::default() })
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.boat.config.serve.tools.as_ref().is_none_or(|allowed| allowed.iter().any(|name| name == tool))
    }

    /// Does `work` where the tool is allowed, and notes the call either way.
    pub fn admit<T>(&self, caller: &str, tool: &str, work: impl FnOnce() -> Result<(T, bool)>) -> Result<T, Refusal> {
        let started = Instant::now();
        self.note(caller, tool, started, self.allows(tool).then(work))
    }

    /// As `admit`, for work that waits.
    pub async fn admit_slow<T>(
        &self,
        caller: &str,
        tool: &str,
        work: impl Future<Output = Result<(T, bool)>>,
    ) -> Result<T, Refusal> {
        let started = Instant::now();
        self.note(caller, tool, started, if self.allows(tool) { Some(work.await) } else { None })
    }

    /// Notes a call that is not allowed.
    pub fn refuse<T>(&self, caller: &str, tool: &str) -> Result<T, Refusal> {
        self.note(caller, tool, Instant::now(), None)
    }

    fn note<T>(
        &self,
        caller: &str,
        tool: &str,
        started: Instant,
        done: Option<Result<(T, bool)>>,
    ) -> Result<T, Refusal> {
        let done =
            done.map_or_else(|| Err(Refusal::NotAllowed(tool.into())), |done| done.map_err(Refusal::BadArguments));
        let outcome = match done {
            Ok((_, true)) => "ok",
            Err(Refusal::NotAllowed(_)) => "refused",
            _ => "failed",
        };
        let micros = started.elapsed().as_micros().try_into().unwrap_or(u32::MAX);
        let call = Call {
            at: self.boat.now(),
            caller: caller.to_owned(),
            tool: tool.to_owned(),
            micros,
            outcome: outcome.to_owned(),
        };
        let mut trail = self.trail.lock();
        if trail.len() == Call::MOST_KEPT {
            trail.pop_front();
        }
        trail.push_back(call);
        done.map(|done| done.0)
    }

    pub fn call(
        &self,
        caller: &str,
        tool: &'static Tool,
        arguments: &Arguments,
        fields: bool,
    ) -> Result<Report, Refusal> {
        self.admit(caller, tool.name, || {
            self.boat.look(|view| Ok(worked(tools::answer(view, &tool.query(view, arguments)?, fields))))
        })
    }

    /// As `call`, once the boat's state is in. Just after connecting, what looks old or missing is worth a short wait.
    pub async fn call_settled(
        self: &Arc<Self>,
        caller: &str,
        tool: &'static Tool,
        arguments: &Arguments,
        fields: bool,
    ) -> Result<Report> {
        self.boat.synced().await;
        loop {
            let report = if tool.name == "get_history" {
                let (gate, caller, arguments) = (self.clone(), caller.to_owned(), arguments.clone());
                tokio::task::spawn_blocking(move || gate.call(&caller, tool, &arguments, fields)).await??
            } else {
                self.call(caller, tool, arguments, fields)?
            };
            if !(report.has_gaps && self.boat.is_settling().await) {
                return Ok(report);
            }
        }
    }

    pub fn run(&self, caller: &str, query: &Query) -> Result<Report, Refusal> {
        self.admit(caller, query.tool.name, || Ok(worked(self.boat.look(|view| tools::answer(view, query, false)))))
    }

    /// For a display that looks every second or two, and would flood the trail: noted once a minute for each caller.
    pub fn glance<T>(&self, caller: &str, tool: &'static str, at: impl FnOnce(View) -> T) -> Option<T> {
        let minute = self.boat.now() / MINUTE;
        let mut glances = self.glances.lock();
        glances.retain(|glance| glance.0 == minute);
        let glance = (minute, caller.to_owned(), tool);
        let is_noted = glances.contains(&glance);
        glances.extend((!is_noted).then_some(glance));
        drop(glances);
        if is_noted {
            return self.allows(tool).then(|| self.boat.look(at));
        }
        self.admit(caller, tool, || Ok((self.boat.look(at), true))).ok()
    }

    /// The oldest first.
    pub fn trail(&self) -> Result<Vec<Call>> {
        let mut calls = self.boat.look(|view| view.history.calls())?;
        let unsaved = self.unsaved_calls();
        // A write may have ended between the two reads.
        let overlap = unsaved.iter().rposition(|call| Some(call) == calls.last());
        calls.extend_from_slice(&unsaved[overlap.map_or(0, |last| last + 1)..]);
        Ok(calls.split_off(calls.len().saturating_sub(Call::MOST_KEPT)))
    }

    pub fn unsaved_calls(&self) -> Vec<Call> {
        self.trail.lock().iter().cloned().collect()
    }

    /// Lets go of the calls that are now on disk.
    pub fn forget(&self, saved: &[Call]) {
        let mut trail = self.trail.lock();
        let done = saved.last().and_then(|last| trail.iter().take(saved.len()).rposition(|call| call == last));
        trail.drain(..done.map_or(0, |last| last + 1));
    }
}

fn worked(report: Report) -> (Report, bool) {
    let has_worked = !report.has_failed;
    (report, has_worked)
}
