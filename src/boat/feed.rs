//! Brings readings in from the boat's origin.

use super::origin::Script;
use super::state::uptime;
use super::{Boat, Origin, Route, State};
use crate::measure::{DAY, HOUR, MINUTE, Millis, Position, SECOND};
use crate::signalk::stream::{self, Event};
use crate::signalk::{Server, recording};
use crate::vessel::{Link, OWN_SENSOR, Quantity};
use anyhow::Result;
use futures_util::future::OptionFuture;
use parking_lot::RwLockWriteGuard;
use serde_json::{Value as Json, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};

/// Minutes of a real boat's messages. A query of the database can hold the lock for some milliseconds, and the
/// socket is read on meanwhile.
const BACKLOG: usize = 16_384;
/// How many messages are applied before questions get their turn.
const AT_A_TIME: usize = 16;
/// How much history memory holds where none is written.
const HELD: Millis = 2 * DAY;

/// An event with the uptime of its arrival, or else a tick.
type Stamped = Option<(Millis, Event)>;

impl Boat {
    /// Loads a recording, or starts to follow a server or the demo.
    pub fn start(self: &Arc<Self>) -> Result<()> {
        match &self.origin {
            Origin::Replay(file) => {
                let mut state = self.state.write();
                recording::read(file, |arrival, text| state.replay(arrival, text))?;
                state.end_replay();
            }
            Origin::Demo(script) => self.play(*script),
            Origin::Server(server) => self.follow(server.clone())?,
        }
        Ok(())
    }

    fn play(self: &Arc<Self>, script: Script) {
        let start = self.now();
        let act = move |boat: &Self, time: Millis| {
            let mut state = boat.state.write();
            script(start, time).iter().for_each(|message| state.receive(message, time));
        };
        self.state.write().vessel.set_link(Link::Up);
        let past = (MINUTE..=DAY + HOUR).rev().step_by(MINUTE as usize).chain([2 * SECOND, SECOND, 0]);
        past.for_each(|ago| act(self, start - ago));
        let boat = self.clone();
        tokio::spawn(every_second(move || {
            act(&boat, boat.now());
            boat.tidy();
            std::future::ready(())
        }));
    }

    fn follow(self: &Arc<Self>, server: Server) -> Result<()> {
        let (events, mut backlog) = mpsc::channel(BACKLOG);
        let (boat, queued) = (self.clone(), Arc::new(AtomicUsize::new(0)));
        let unapplied = queued.clone();
        std::thread::Builder::new().name("ingest".into()).spawn(move || {
            let mut some = Vec::new();
            while let count @ 1.. = backlog.blocking_recv_many(&mut some, AT_A_TIME) {
                boat.apply(boat.state.write(), some.drain(..));
                unapplied.fetch_sub(count, Ordering::Release);
            }
        })?;

        let boat = self.clone();
        tokio::spawn(async move {
            let last = AtomicI64::new(0);
            // At a boat's usual pace, waking the other thread costs more than the work.
            let sink = |event: Stamped| {
                let now = event.as_ref().map_or_else(uptime, |event| event.0);
                let is_calm = last.swap(now, Ordering::Relaxed) < now && queued.load(Ordering::Acquire) == 0;
                let sent = match is_calm.then(|| boat.state.try_write()).flatten() {
                    Some(state) => {
                        boat.apply(state, [event]);
                        None
                    }
                    None => {
                        queued.fetch_add(1, Ordering::Relaxed);
                        Some(events.send(event))
                    }
                };
                async move { _ = OptionFuture::from(sent).await }
            };
            let stream = stream::follow(&server, |event| sink(Some((uptime(), event))));
            tokio::join!(stream, every_second(|| sink(None)), boat.fetch_routes(&server));
        });
        Ok(())
    }

    fn apply(&self, mut state: RwLockWriteGuard<State>, events: impl IntoIterator<Item = Stamped>) {
        let mut is_tick = false;
        for event in events {
            let Some((uptime, event)) = event else {
                is_tick = true;
                continue;
            };
            let link = match event {
                Event::Frame(text) => {
                    let now = state.time_at(uptime);
                    state.receive(&text, now);
                    continue;
                }
                Event::Synced => Link::Up,
                Event::Unreachable => Link::Down,
                Event::NeedsAccess => Link::NeedsAccess,
            };
            state.vessel.set_link(link);
            self.first_contact.send_if_modified(|first| first.is_none() && first.replace(Instant::now()).is_none());
        }
        let is_renamed = std::mem::take(&mut state.is_renamed);
        drop(state);
        if is_renamed {
            self.report(
                "id",
                Some("the server has changed this boat's id, and its history carries on as before".into()),
            );
        }
        if is_tick {
            self.tidy();
        }
    }

    /// Takes in what leadsman has measured itself, but for what the boat's own instruments send.
    pub fn sense(&self, readings: &[(&str, Option<f64>)]) {
        let mut state = self.state.write();
        let (time, link) = (state.now(), state.vessel.link());
        let now = state.vessel.at(time);
        // One reading must not make it seem that a boat which was never heard has been.
        if link == Link::Connecting || link != Link::Up && now.channels().next().is_none() {
            return;
        }
        let lacking =
            readings.iter().filter(|(path, _)| !now.channel(path).is_some_and(|channel| now.is_on_the_bus(channel)));
        let values: Vec<_> =
            lacking.filter_map(|(path, value)| Some(json!({ "path": path, "value": (*value)? }))).collect();
        state.receive(&json!({ "updates": [{ "$source": OWN_SENSOR, "values": values }] }).to_string(), time);
    }

    /// The values of `voice.command` from now on. A flood of them is dropped.
    pub fn voice_commands(&self) -> mpsc::Receiver<Json> {
        let (sender, commands) = mpsc::channel(8);
        self.state.write().commands = Some(sender);
        commands
    }

    fn tidy(&self) {
        self.ticked.store(uptime(), Ordering::Relaxed);
        let mut state = self.state.write();
        state.check_clock();
        let now = state.now();
        state.advance(now);
        if now / SECOND % 600 == 0 {
            state.recent.forget_before(now - HELD);
        }
    }

    /// Keeps the active route's waypoints, which are not on the stream.
    async fn fetch_routes(&self, server: &Server) {
        self.synced().await;
        loop {
            let wanted = self.look(|view| {
                let link = view.now.get(Quantity::RouteLink)?;
                let href = link
                    .known()?
                    .text()
                    .filter(|href| href.starts_with("/resources/routes/") && !href.contains(".."))?;
                view.route.is_none_or(|route| route.href != href).then(|| href.to_owned())
            });
            if let Some(href) = wanted
                && let Ok(route) = server.resource(&href).await
            {
                let points = route["feature"]["geometry"]["coordinates"].as_array().into_iter().flatten();
                let waypoints =
                    points.filter_map(|point| Position::new(point[1].as_f64()?, point[0].as_f64()?)).collect();
                self.state.write().route =
                    Some(Route { href, name: route["name"].as_str().map(str::to_owned), waypoints });
            }
            tokio::time::sleep(Duration::from_secs(5)).await;
        }
    }
}

async fn every_second<F: Future<Output = ()>>(mut act: impl FnMut() -> F) {
    let mut ticks = interval(Duration::from_secs(1));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        ticks.tick().await;
        act().await;
    }
}
