//! Decides what goes into history: readings, derived values, the track, the distance run and alarm events.

use crate::measure::{Dimension, MINUTE, Millis, Position, SECOND, seconds};
use crate::store::{Event, Recent, Rollup};
use crate::vessel::{Alarm, Cause, DERIVED, Heard, Link, Now, Quantity, Severity, Value, Vessel};
use std::collections::BTreeMap;

pub const LATITUDE: &str = "navigation.position.latitude";
pub const LONGITUDE: &str = "navigation.position.longitude";
pub const DISTANCE_RUN: &str = "leadsman.distanceRun";

/// Traffic is costly to work through, and changes slowly.
const ALARMS_EVERY: Millis = 5 * SECOND;
/// In metres. Shorter steps are the GPS wandering.
const STRIDE: f64 = 25.0;
/// In metres a second. A faster step is a bad fix.
const FASTEST: f64 = 40.0;

pub fn rollup(dimension: Dimension) -> Rollup {
    if dimension.is_circular() { Rollup::Angle } else { Rollup::Mean }
}

#[derive(Default)]
pub(super) struct Logbook {
    /// The time of the last message or tick.
    latest: Millis,
    alarms_checked: Millis,
    raised: BTreeMap<String, Severity>,
    /// The last fix from which distance was counted, and when it was last confirmed.
    milestone: Option<(Position, Millis)>,
}

impl Logbook {
    /// Alarms from before a restart have their events already.
    pub fn resume(&mut self, now: Now) {
        self.raised = now.alarms().iter().map(|alarm| (alarm.key(), alarm.severity)).collect();
    }

    pub fn hear(&self, heard: Heard, now: Millis, recent: &mut Recent) {
        // An old cached value is no reading of this minute, and its stamp is too unsure to file it by.
        if now - heard.at > MINUTE {
            return;
        }
        match heard.value {
            Value::Number(number) => recent.record(heard.path, rollup(heard.dimension), heard.at, *number),
            Value::Place(place) => {
                recent.record(LATITUDE, Rollup::Mean, heard.at, place.latitude);
                recent.record(LONGITUDE, Rollup::Mean, heard.at, place.longitude);
            }
            _ => {}
        }
    }

    /// Once a second is over, all of its messages are in, and what follows from them can be written up.
    pub fn advance(&mut self, vessel: &mut Vessel, now: Millis, recent: &mut Recent) {
        if now / SECOND > self.latest / SECOND && self.latest > 0 {
            let is_due = self.latest - self.alarms_checked >= ALARMS_EVERY;
            self.write_up(vessel, self.latest, recent, is_due);
        }
        self.latest = self.latest.max(now);
    }

    pub fn write_up(&mut self, vessel: &mut Vessel, time: Millis, recent: &mut Recent, with_alarms: bool) {
        if vessel.link() != Link::Connecting && (std::mem::take(&mut vessel.has_new_notice) || with_alarms) {
            self.alarms_checked = time;
            vessel.forget_lost_contacts(time);
            self.note_alarms(vessel.at(time), recent);
        }
        let now = vessel.at(time);
        for &quantity in DERIVED {
            if !now.sent(quantity, "").is_some_and(|sent| sent.is_live())
                && let Some(reading) = now.get(quantity)
                && let Some(number) = reading.number()
            {
                recent.record(&reading.path, rollup(reading.dimension), time, number);
            }
        }
        if let Some(metres) = self.stride(now) {
            recent.record(DISTANCE_RUN, Rollup::Sum, time, metres);
        }
    }

    fn stride(&mut self, now: Now) -> Option<f64> {
        let fix = now.get(Quantity::Position)?;
        let (here, at) = (fix.live()?.place()?, now.time - fix.age?);
        let Some((from, then)) = self.milestone.filter(|milestone| at - milestone.1 <= 5 * MINUTE) else {
            self.milestone = Some((here, at));
            return Some(0.0);
        };
        let metres = from.distance(here);
        if metres > STRIDE + FASTEST * seconds(at - then) {
            return None;
        }
        let is_swinging = now.is_under_way() == Some(false);
        self.milestone = Some((if metres < STRIDE && !is_swinging { from } else { here }, at));
        Some(if metres < STRIDE || is_swinging { 0.0 } else { metres })
    }

    fn note_alarms(&mut self, now: Now, recent: &mut Recent) {
        let mut cleared = std::mem::take(&mut self.raised);
        for alarm in now.alarms() {
            let key = alarm.key();
            if cleared.remove(&key) != Some(alarm.severity) {
                let at = alarm.since.unwrap_or(now.time);
                recent.note(Event { at, key: key.clone(), severity: Some(alarm.severity), about: about(&alarm) });
            }
            self.raised.insert(key, alarm.severity);
        }
        for key in cleared.into_keys() {
            recent.note(Event { at: now.time, key, severity: None, about: String::new() });
        }
    }

    pub fn shift(&mut self, by: Millis) {
        self.latest += by;
        self.alarms_checked += by;
        self.milestone = self.milestone.map(|(place, at)| (place, at + by));
    }
}

fn about(alarm: &Alarm) -> String {
    match &alarm.cause {
        Cause::Notice { message, .. } => (*message).to_owned(),
        Cause::Call { from: other, .. } | Cause::Beacon(_, other) | Cause::Collision(other) => {
            other.contact.name.as_ref().unwrap_or(&other.contact.mmsi).clone()
        }
        Cause::Dragging { .. } | Cause::AnchorBlind => String::new(),
    }
}
