//! Who sent a value, and when it was true.
//!
//! A live value is as old as its arrival, whatever its stamp says. But a connection opens with the server's cache,
//! in which only the stamps tell age, and those come from clocks that can be years out.

use crate::measure::{DAY, MINUTE, Millis, SECOND};
use foldhash::HashMap;
use std::sync::Arc;

pub(super) type SourceId = usize;

const MOST_SOURCES: usize = 4096;
/// The cache comes within this long of the hello, unless it is still coming.
const CACHE_WINDOW: Millis = 5 * SECOND;
/// A stamp further ahead of the server's clock than this is from another clock.
const CLOCK_SLACK: Millis = 5 * SECOND;
const GPS_ROLLOVER: Millis = 1024 * 7 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dating {
    Known,
    /// Cached, and stamped in the future.
    Unknown,
    /// From before a restart. The clock may have stood still since, so it is never live.
    Remembered,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    /// When the value was true.
    pub at: Millis,
    pub received: Millis,
    pub dating: Dating,
    /// Its stamp, where it came from the cache.
    pub cached: Option<Millis>,
    pub connection: u32,
}

impl Arrival {
    pub fn remembered(at: Millis, dating: Dating) -> Self {
        Self { at, received: at, dating, cached: None, connection: 0 }
    }

    pub fn shift(&mut self, by: Millis) {
        // What was remembered has its time from another run's clock, which this jump says nothing about.
        if self.dating != Dating::Remembered {
            self.at += by;
            self.received += by;
        }
    }

    /// Dates a cached value again, now that its source's clock is known to be `lag` behind ours.
    pub fn redate(&mut self, lag: Millis) {
        let Some(stamp) = self.cached else { return };
        let at = stamp + lag;
        if at <= self.received + CLOCK_SLACK && (at > self.at || self.dating == Dating::Unknown) {
            (self.at, self.dating) = (at.min(self.received), Dating::Known);
        }
    }
}

struct Source {
    name: Arc<str>,
    heard: Millis,
    /// How far its clock is behind ours, once a live value has shown it.
    lag: Option<Millis>,
}

pub(super) struct Sources {
    list: Vec<Source>,
    ids: HashMap<Arc<str>, SourceId>,
    pub connection: u32,
    pub is_connected: bool,
    pub is_syncing: bool,
    /// When the hello came, and how far the server's clock was behind ours.
    hello: Option<(Millis, Millis)>,
}

impl Default for Sources {
    fn default() -> Self {
        let (list, ids) = Default::default();
        Self { list, ids, connection: 1, is_connected: false, is_syncing: false, hello: None }
    }
}

impl Sources {
    pub fn id(&mut self, name: &str) -> SourceId {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        // Past the limit, newcomers share the last place.
        if self.list.len() < MOST_SOURCES {
            let name: Arc<str> = name.into();
            self.ids.insert(name.clone(), self.list.len());
            self.list.push(Source { name, heard: 0, lag: None });
        }
        self.list.len() - 1
    }

    pub fn name(&self, id: SourceId) -> &str {
        &self.list[id].name
    }

    pub fn last_heard(&self, id: SourceId) -> Millis {
        self.list[id].heard
    }

    pub fn is_current(&self, connection: u32) -> bool {
        self.is_connected && connection == self.connection
    }

    pub fn greet(&mut self, now: Millis, server_time: Option<Millis>) {
        self.connection += 1;
        self.hello = Some((now, server_time.map_or(0, |time| now - time)));
        for source in &mut self.list {
            source.lag = None;
        }
    }

    pub fn may_be_cache(&self, now: Millis) -> bool {
        self.hello.is_some_and(|(greeted, _)| self.is_syncing || now - greeted <= CACHE_WINDOW)
    }

    pub fn live(&mut self, id: SourceId, now: Millis) -> Arrival {
        self.list[id].heard = now;
        Arrival { at: now, received: now, dating: Dating::Known, cached: None, connection: self.connection }
    }

    pub fn cached(&mut self, id: SourceId, now: Millis, stamp: Millis) -> Arrival {
        let source = &mut self.list[id];
        let mut at = stamp + self.hello.map_or(0, |hello| hello.1);
        if (0..DAY).contains(&(now + MINUTE - at - GPS_ROLLOVER)) {
            at = (at + GPS_ROLLOVER).min(now);
        }
        let dating = if at > now + CLOCK_SLACK { Dating::Unknown } else { Dating::Known };
        let mut arrival =
            Arrival { at: at.min(now), received: now, dating, cached: Some(stamp), connection: self.connection };
        if let Some(lag) = source.lag {
            arrival.redate(lag);
        }
        if arrival.dating == Dating::Known {
            source.heard = source.heard.max(arrival.at);
        }
        arrival
    }

    pub fn lacks_lag(&self, id: SourceId) -> bool {
        self.list[id].lag.is_none()
    }

    pub fn learn_lag(&mut self, id: SourceId, lag: Millis) {
        self.list[id].lag = Some(lag);
    }

    pub fn shift(&mut self, by: Millis) {
        for source in &mut self.list {
            source.heard += by;
            source.lag = source.lag.map(|lag| lag + by);
        }
        self.hello = self.hello.map(|(greeted, lag)| (greeted + by, lag + by));
    }
}
