//! Takes the stream's messages into the vessel.

use super::source::{Arrival, Dating, SourceId};
use super::{Carrier, Channel, Kind, Link, Quantity, Value, Vessel};
use crate::measure::{Dimension, MINUTE, Millis};
use crate::signalk::message::{Delta, Entry, Hello, Update};
use serde_json::Value as Json;
use std::sync::Arc;
use tracing::{debug, warn};

/// Five times the largest boat that is planned for.
const MOST_PATHS: usize = 10_000;
const LONGEST_PATH: usize = 256;
/// How far into an object its members become readings.
const DEEPEST_MEMBER: usize = 3;

/// A good, dated value from the source that is believed: what history is made of.
pub struct Heard<'a> {
    pub path: &'a Arc<str>,
    pub dimension: Dimension,
    pub value: &'a Value,
    pub at: Millis,
}

impl Vessel {
    pub fn greet(&mut self, hello: Hello, now: Millis) {
        let id = hello.self_id.map(|id| id.strip_prefix("vessels.").unwrap_or(&id).to_owned());
        self.self_id = id.or(self.self_id.take());
        self.sources.greet(now, hello.timestamp);
        self.set_link(Link::Connecting);
    }

    pub fn set_link(&mut self, link: Link) {
        self.link = link;
        self.sources.is_syncing = link == Link::Connecting;
        self.sources.is_connected = matches!(link, Link::Connecting | Link::Up);
        if link == Link::Up {
            // A restarted server sends nothing to clear the alarms that it has forgotten.
            self.notices.retain(|_, notice| notice.connection == self.sources.connection);
        }
    }

    pub fn apply(&mut self, delta: &Delta, now: Millis, heard: &mut impl FnMut(Heard)) {
        let context = delta.context.as_deref().filter(|context| !self.is_self(context));
        for update in &delta.updates {
            if context.is_none() {
                for entry in &update.meta {
                    if let Some((json, index)) = entry.value().zip(self.channel_index(&entry.path, false)) {
                        self.channels[index].meta.merge(&json);
                    }
                }
            }
            // The server's own statistics say nothing about the boat.
            for entry in update.values.iter().filter(|entry| !entry.path.starts_with("providers.")) {
                self.take(context, update, entry, now, heard);
            }
        }
    }

    pub fn is_self(&self, context: &str) -> bool {
        let id = context.strip_prefix("vessels.").unwrap_or(context);
        match &self.self_id {
            _ if id == "self" || id.is_empty() => true,
            Some(own) => id == own,
            // With no hello to go by, as in a server's log: other vessels are known by MMSI.
            None => id.starts_with("urn:mrn:signalk:uuid:"),
        }
    }

    fn take(
        &mut self,
        context: Option<&str>,
        update: &Update,
        entry: &Entry,
        now: Millis,
        heard: &mut impl FnMut(Heard),
    ) {
        let source = self.sources.id(&update.source);
        let path: &str = &entry.path;
        let Some(json) = entry.value() else { return };
        if let Some(path) = path.strip_prefix("notifications.") {
            let arrival = self.arrival(update, source, now, false);
            return self.notify(context, path, source, &json, arrival);
        }
        if let Some(context) = context {
            let is_repeat = path == "navigation.position" && self.has_fix_of(context, source);
            let arrival = self.arrival(update, source, now, is_repeat);
            return self.sight(context, path, &json, source, arrival, update.is_own_transponder());
        }
        if path.is_empty() {
            let arrival = self.arrival(update, source, now, false);
            let members = json.as_object().into_iter().flatten();
            return members.for_each(|(key, json)| self.merge(key, json, source, arrival, 0, heard));
        }
        let Some(index) = self.channel_index(path, false) else { return };
        let is_repeat = self.channels[index].has_heard(source, self.sources.connection);
        match entry.timed_out() {
            // The server's time-out is no news from the source, and would wipe sizes and hours.
            Some(_) if is_repeat => {}
            Some((last, stamp)) => {
                let arrival = self.sources.cached(source, now, stamp.unwrap_or(0));
                self.receive(index, last, source, arrival, 0, heard);
            }
            None => {
                let arrival = self.arrival(update, source, now, is_repeat);
                let is_void = self.channels[index].quantity == Some(Quantity::Position) && self.has_no_fix(source, now);
                self.receive(index, if is_void { Json::Null } else { json }, source, arrival, 0, heard);
            }
        }
    }

    /// A receiver that has lost its fix can go on repeating its last position.
    fn has_no_fix(&self, source: SourceId, now: Millis) -> bool {
        let qualities = self.carriers[Quantity::FixQuality as usize]
            .iter()
            .flat_map(|carrier| &self.channels[carrier.channel].samples);
        let mut said = qualities.filter(|sample| sample.source == source && now - sample.heard.at < 10 * MINUTE);
        said.any(|sample| {
            sample
                .good
                .as_ref()
                .and_then(|good| good.0.text())
                .is_some_and(|quality| quality.to_lowercase().starts_with("no "))
        })
    }

    /// The cache holds one value for each path and source, so a repeat is live.
    fn arrival(&mut self, update: &Update, source: SourceId, now: Millis, is_repeat: bool) -> Arrival {
        if !is_repeat && self.sources.may_be_cache(now) {
            if let Some(stamp) = update.timestamp() {
                return self.sources.cached(source, now, stamp);
            }
        } else if self.sources.lacks_lag(source)
            && let Some(stamp) = update.timestamp()
        {
            let lag = now - stamp;
            self.sources.learn_lag(source, lag);
            if lag.abs() > MINUTE / 6 {
                self.for_each_arrival(|sender, arrival| {
                    if sender == source {
                        arrival.redate(lag);
                    }
                });
            }
        }
        self.sources.live(source, now)
    }

    /// Identity comes in pieces, each of which leaves the others as they are.
    fn merge(
        &mut self,
        path: &str,
        json: &Json,
        source: SourceId,
        arrival: Arrival,
        depth: usize,
        heard: &mut impl FnMut(Heard),
    ) {
        match json {
            Json::Object(members) if depth < DEEPEST_MEMBER => {
                for (key, json) in members {
                    self.merge(&format!("{path}.{key}"), json, source, arrival, depth + 1, heard);
                }
            }
            _ => {
                if let Some(index) = self.channel_index(path, false) {
                    self.receive(index, json.clone(), source, arrival, DEEPEST_MEMBER, heard);
                }
            }
        }
    }

    fn receive(
        &mut self,
        index: usize,
        json: Json,
        source: SourceId,
        arrival: Arrival,
        depth: usize,
        heard: &mut impl FnMut(Heard),
    ) {
        let is_place = self.channels[index].dimension() == Dimension::Place || json.get("latitude").is_some();
        if !is_place && depth < DEEPEST_MEMBER && (json.is_object() || !self.channels[index].members.is_empty()) {
            self.receive_members(index, &json, source, arrival, depth, heard);
        }
        let channel = &mut self.channels[index];
        let Some(value) = channel.receive(json, source, arrival, &self.sources).cloned() else { return };
        if arrival.dating != Dating::Known || channel.kind() == Kind::Setting {
            return;
        }
        let is_ours = channel.quantity == Some(Quantity::Position);
        if is_ours || value.number().is_some() {
            heard(Heard { path: &channel.path, dimension: channel.dimension(), value: &value, at: arrival.at });
        }
        if let Some(place) = value.place().filter(|_| is_ours) {
            self.note_fix(arrival.at, place);
        }
    }

    /// A member that an object no longer has is null.
    fn receive_members(
        &mut self,
        index: usize,
        json: &Json,
        source: SourceId,
        arrival: Arrival,
        depth: usize,
        heard: &mut impl FnMut(Heard),
    ) {
        let path = self.channels[index].path.clone();
        for key in json.as_object().into_iter().flat_map(|members| members.keys()) {
            if let Some(member) = self.channel_index(&format!("{path}.{key}"), true)
                && !self.channels[index].members.contains(&member)
            {
                self.channels[index].members.push(member);
            }
        }
        for member in self.channels[index].members.clone() {
            let value = json.get(&self.channels[member].path[path.len() + 1..]).cloned().unwrap_or_default();
            self.receive(member, value, source, arrival, depth + 1, heard);
        }
    }

    pub(super) fn channel_index(&mut self, path: &str, is_member: bool) -> Option<usize> {
        if let Some(&index) = self.by_path.get(path) {
            return Some(index);
        }
        if path.is_empty() || path.len() > LONGEST_PATH || self.channels.len() >= MOST_PATHS {
            debug!("skipped a path: it is empty, too long, or one too many");
            return None;
        }
        let channel = self.channels.len();
        if channel + 1 == MOST_PATHS {
            warn!("the boat has {MOST_PATHS} paths: further ones are ignored");
        }
        let mut first = None;
        for (quantity, rank, instance) in Quantity::of_path(path) {
            first = first.or(Some(quantity));
            self.carriers[quantity as usize].push(Carrier { instance: instance.into(), rank, channel });
        }
        if path.starts_with("propulsion.") {
            self.join_exhausts();
        }
        let path: Arc<str> = path.into();
        self.by_path.insert(path.clone(), channel);
        self.channels.push(Channel::new(path, first, is_member));
        Some(channel)
    }

    /// NMEA 2000 names the first two engines, but numbers their exhausts.
    fn join_exhausts(&mut self) {
        for (numbered, named) in [("propulsion.0", "propulsion.port"), ("propulsion.1", "propulsion.starboard")] {
            if self.carriers[Quantity::Revs as usize].iter().any(|carrier| *carrier.instance == *named) {
                let exhausts = self.carriers[Quantity::ExhaustTemperature as usize].iter_mut();
                exhausts
                    .filter(|carrier| *carrier.instance == *numbered)
                    .for_each(|carrier| carrier.instance = named.into());
            }
        }
    }
}
