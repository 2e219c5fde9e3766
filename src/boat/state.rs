//! The vessel and its recent history, moving forward on one clock.

use super::logbook::Logbook;
use crate::measure::{DAY, EARLIEST_CLOCK, MINUTE, Millis, Position, SECOND, wall_clock};
use crate::signalk::message::{Delta, Message};
use crate::store::Recent;
use crate::vessel::{Limits, Link, Snapshot, Vessel};
use rustix::time::{ClockId, clock_gettime};
use serde_json::Value as Json;
use tokio::sync::mpsc;
use tracing::{debug, warn};

/// The wall clock may drift by this much before it counts as having jumped.
const JUMP: Millis = 2 * SECOND;

/// The active route, which the stream names and the REST API holds.
pub struct Route {
    pub href: String,
    pub name: Option<String>,
    pub waypoints: Vec<Position>,
}

/// A clock that never jumps, and that runs on while the machine sleeps.
pub fn uptime() -> Millis {
    let time = clock_gettime(ClockId::Boottime);
    time.tv_sec * SECOND + time.tv_nsec / 1_000_000
}

pub struct State {
    pub vessel: Vessel,
    pub recent: Recent,
    pub route: Option<Route>,
    /// Where spoken questions from the server go, if anything answers them.
    pub(super) commands: Option<mpsc::Sender<Json>>,
    /// Set when the server calls the boat by another id than before.
    pub(super) is_renamed: bool,
    logbook: Logbook,
    /// The wall clock less the uptime.
    boot: Millis,
    /// Where a recording has got to.
    stopped: Option<Millis>,
    greeted: Millis,
    bad_messages: u64,
}

impl State {
    pub fn new(limits: Limits) -> Self {
        Self {
            vessel: Vessel::new(limits),
            recent: Recent::default(),
            route: None,
            commands: None,
            is_renamed: false,
            logbook: Logbook::default(),
            boot: wall_clock() - uptime(),
            stopped: None,
            greeted: 0,
            bad_messages: 0,
        }
    }

    pub fn now(&self) -> Millis {
        self.stopped.unwrap_or_else(|| self.time_at(uptime()))
    }

    pub(super) fn time_at(&self, uptime: Millis) -> Millis {
        self.boot + uptime
    }

    pub(super) fn restore(&mut self, snapshot: Snapshot, recent: Recent) {
        let now = self.now();
        self.vessel.restore(snapshot, now);
        self.recent = recent;
        self.logbook.resume(self.vessel.at(now));
    }

    pub fn receive(&mut self, text: &str, now: Millis) {
        self.advance(now);
        match Message::parse(text) {
            Ok(Message::Hello(hello)) => {
                self.greeted = now;
                let known = self.vessel.id().map(str::to_owned);
                self.vessel.greet(hello, now);
                self.is_renamed |= known.is_some_and(|known| Some(known.as_str()) != self.vessel.id());
            }
            Ok(Message::Delta(delta)) => {
                self.pass_on_commands(&delta);
                self.vessel.apply(&delta, now, &mut |heard| self.logbook.hear(heard, now, &mut self.recent));
            }
            Ok(Message::Other) => debug!("skipped a message that is no delta"),
            Err(error) => {
                self.bad_messages += 1;
                // A broken sender must not fill the card with log lines.
                if self.bad_messages.is_power_of_two() {
                    warn!("skipped a message that can't be read ({} so far): {error}", self.bad_messages);
                }
            }
        }
    }

    /// The last command is in the server's cache too, and must not be answered again after a reconnect.
    fn pass_on_commands(&self, delta: &Delta) -> Option<()> {
        let commands = self.commands.as_ref().filter(|_| self.vessel.link() == Link::Up)?;
        delta.context.as_deref().is_none_or(|context| self.vessel.is_self(context)).then_some(())?;
        let entries =
            delta.updates.iter().flat_map(|update| &update.values).filter(|entry| &*entry.path == "voice.command");
        entries.filter_map(|entry| entry.value()).try_for_each(|command| commands.try_send(command).ok())
    }

    /// Writes up the time that has passed.
    pub fn advance(&mut self, now: Millis) {
        self.logbook.advance(&mut self.vessel, now, &mut self.recent);
    }

    /// Takes a line of a recording, and stops the clock there.
    pub fn replay(&mut self, arrival: Millis, text: &str) {
        match self.stopped {
            None => self.vessel.set_link(Link::Up),
            // A gap and a jump ahead look alike, unless the clock had never been set.
            Some(last) if arrival < last - MINUTE || (last < 365 * DAY && arrival > EARLIEST_CLOCK) => {
                self.shift(arrival - last);
                self.stopped = None;
            }
            Some(_) => {}
        }
        let now = self.stopped.map_or(arrival, |last| last.max(arrival));
        self.stopped = Some(now);
        // A recording doesn't show where the cache ended.
        if self.vessel.link() == Link::Connecting && now - self.greeted > 5 * SECOND {
            self.vessel.set_link(Link::Up);
        }
        self.receive(text, now);
    }

    pub fn end_replay(&mut self) {
        self.vessel.set_link(Link::Up);
        let now = self.now();
        self.logbook.write_up(&mut self.vessel, now, &mut self.recent, true);
    }

    /// Follows the wall clock where it has jumped, as a Pi's does when it first learns the time.
    pub(super) fn check_clock(&mut self) {
        let jump = wall_clock() - uptime() - self.boot;
        if jump.abs() > JUMP {
            warn!("the clock jumped by {} seconds", jump / SECOND);
            self.boot += jump;
            self.shift(jump);
        }
    }

    fn shift(&mut self, by: Millis) {
        self.greeted += by;
        self.vessel.shift(by);
        self.recent.shift(by);
        self.logbook.shift(by);
    }
}
