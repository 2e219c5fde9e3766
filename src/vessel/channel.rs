//! One path: what each of its sources last sent, and which of them to believe.

use super::quantity::{ANY, SLOW, dimension_by_name};
use super::source::{Arrival, Dating, SourceId, Sources};
use super::{Kind, Quantity, Reading, Status, Value};
use crate::measure::{Dimension, MINUTE, Millis, Position, millis, signed, unsigned};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::sync::Arc;

/// NMEA 2000 addresses change, so sources come and go; the one heard longest ago makes room.
const MOST_SOURCES: usize = 8;
/// How long a state outlives the last word from its source.
const SOURCE_LIFE: Millis = 10 * MINUTE;
/// How the paths of counters outside the table end.
const COUNTERS: [&str; 6] = ["Count", ".cycles", ".runTime", ".runtime", ".counter", "Counter"];
const LONGEST_TEXT: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub units: Option<String>,
    pub display_name: Option<String>,
    pub description: Option<String>,
    pub timeout: Option<Millis>,
    /// Whether the server raises alarms from this path.
    pub has_zones: bool,
}

impl Meta {
    pub(super) fn merge(&mut self, json: &Json) {
        let texts = [
            ("units", &mut self.units),
            ("displayName", &mut self.display_name),
            ("description", &mut self.description),
        ];
        for (key, field) in texts {
            if let Some(text) = json[key].as_str().filter(|text| !text.trim().is_empty()) {
                *field = Some(text.chars().take(LONGEST_TEXT).collect());
            }
        }
        if let Some(timeout) = json.get("timeout") {
            self.timeout = timeout.as_f64().filter(|&seconds| seconds > 0.0).map(millis);
        }
        if let Some(zones) = json.get("zones") {
            self.has_zones = zones.as_array().is_some_and(|zones| !zones.is_empty());
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub source: SourceId,
    /// Of the latest value; never stale, which depends on when it is read.
    pub status: Status,
    pub heard: Arrival,
    pub good: Option<(Value, Arrival)>,
}

pub struct Channel {
    pub path: Arc<str>,
    pub quantity: Option<Quantity>,
    pub meta: Meta,
    /// Whether this is a member of an object, and not a path that the server knows.
    pub is_member: bool,
    pub(super) members: Vec<usize>,
    pub(super) samples: Vec<Sample>,
    chosen: usize,
    /// When the believed source last changed.
    pub(super) switched: Option<Millis>,
}

impl Channel {
    pub(super) fn new(path: Arc<str>, quantity: Option<Quantity>, is_member: bool) -> Self {
        Self {
            path,
            quantity,
            meta: Meta::default(),
            is_member,
            members: Vec::new(),
            samples: Vec::new(),
            chosen: 0,
            switched: None,
        }
    }

    pub fn dimension(&self) -> Dimension {
        if let Some(quantity) = self.quantity {
            return quantity.row().dimension;
        }
        let named = dimension_by_name(&self.path);
        match self.meta.units.as_deref() {
            Some(units) if named.and_then(Dimension::si) != Some(units) => Dimension::from_si(units),
            _ => named,
        }
        .unwrap_or(Dimension::Number)
    }

    pub fn kind(&self) -> Kind {
        let is_number = self.samples.iter().any(|sample| matches!(sample.good, Some((Value::Number(_), _))));
        let kind = match self.quantity {
            Some(quantity) => quantity.row().kind,
            None if self.path.starts_with("design.") || self.path.ends_with(".name") => Kind::Setting,
            None if !self.path.contains('.') => Kind::Setting,
            None if is_number && COUNTERS.iter().any(|ending| self.path.ends_with(ending)) => Kind::Counter,
            None if is_number || !self.members.is_empty() => SLOW,
            None => Kind::State,
        };
        match (kind, self.meta.timeout) {
            (Kind::Gauge(_), Some(timeout)) => Kind::Gauge(timeout),
            _ => kind,
        }
    }

    /// The value that `json` holds for this path, or why it holds none.
    fn judge(&self, json: Json) -> Result<Value, Status> {
        let row = self.quantity.map(Quantity::row);
        let dimension = row.map(|row| row.dimension);
        let is_wordy = matches!(dimension, None | Some(Dimension::Text | Dimension::Moment));
        match json {
            Json::Null => Err(Status::Null),
            _ if dimension == Some(Dimension::Place) => {
                Position::from_json(&json).map(Value::Place).ok_or(Status::Null)
            }
            Json::Number(number) if dimension == Some(Dimension::Text) => Ok(Value::Text(number.to_string().into())),
            Json::Number(number) => {
                let possible = row.map_or(&ANY, |row| &row.possible);
                let number = number.as_f64().filter(|number| possible.contains(number)).ok_or(Status::Impossible)?;
                Ok(Value::Number(match dimension {
                    Some(Dimension::Side) => signed(number),
                    Some(Dimension::TrueBearing | Dimension::MagneticBearing) => unsigned(number),
                    _ => number,
                }))
            }
            Json::String(text) if is_wordy && text.trim().is_empty() => Err(Status::Null),
            Json::String(text) if is_wordy && text.len() <= LONGEST_TEXT => Ok(Value::Text(text.into())),
            Json::Bool(flag) if is_wordy => Ok(Value::Flag(flag)),
            Json::Object(_) | Json::Array(_) if row.is_none() => Ok(match Position::from_json(&json) {
                Some(place) => Value::Place(place),
                None => Value::Other(Arc::new(json)),
            }),
            _ => Err(Status::Impossible),
        }
    }

    pub(super) fn has_heard(&self, source: SourceId, connection: u32) -> bool {
        self.samples.iter().any(|sample| sample.source == source && sample.heard.connection == connection)
    }

    /// Takes a value. Gives it back where it is good and from the source that is believed.
    pub(super) fn receive(
        &mut self,
        json: Json,
        source: SourceId,
        arrival: Arrival,
        sources: &Sources,
    ) -> Option<&Value> {
        let judged = self.judge(json);
        let index = self.samples.iter().position(|sample| sample.source == source).unwrap_or_else(|| {
            if self.samples.len() == MOST_SOURCES {
                let oldest = (0..MOST_SOURCES).min_by_key(|&index| self.samples[index].heard.at).unwrap_or(0);
                self.samples.remove(oldest);
                self.chosen = self.chosen.saturating_sub(usize::from(oldest <= self.chosen));
            }
            self.samples.push(Sample { source, status: Status::Null, heard: arrival, good: None });
            self.samples.len() - 1
        });
        let kind = self.kind();
        let sample = &mut self.samples[index];
        sample.heard = arrival;
        match judged {
            Ok(value) => (sample.status, sample.good) = (Status::Live, Some((value, arrival))),
            Err(_) if kind == Kind::Counter && sample.good.is_some() => return None,
            Err(status) => sample.status = status,
        }
        if self.samples.len() > 1 {
            let best = self.best(arrival.received, sources);
            if std::mem::replace(&mut self.chosen, best) != best {
                self.switched = Some(arrival.received);
            }
        }
        let sample = &self.samples[index];
        sample.good.as_ref().map(|good| &good.0).filter(|_| index == self.chosen && sample.status == Status::Live)
    }

    fn status(&self, sample: &Sample, now: Millis, sources: &Sources) -> Status {
        let is_current = match self.kind() {
            Kind::Counter | Kind::Setting => true,
            Kind::Gauge(life) => {
                sources.is_connected && sample.heard.dating == Dating::Known && now - sample.heard.at <= life
            }
            Kind::State => {
                sample.status == Status::Null
                    || sources.is_current(sample.heard.connection)
                        && now - sources.last_heard(sample.source) <= SOURCE_LIFE
            }
        };
        if is_current { sample.status } else { Status::Stale }
    }

    /// Whether the boat's own instruments send it now, leadsman's sensor aside.
    pub(super) fn is_on_the_bus(&self, now: Millis, sources: &Sources) -> bool {
        let theirs = self.samples.iter().filter(|sample| sources.name(sample.source) != super::OWN_SENSOR);
        matches!(self.kind(), Kind::Gauge(_))
            && theirs.into_iter().any(|sample| self.status(sample, now, sources) == Status::Live)
    }

    fn best(&self, now: Millis, sources: &Sources) -> usize {
        let rank = |&index: &usize| {
            let sample = &self.samples[index];
            let status = self.status(sample, now, sources);
            match self.kind() {
                // Two devices that disagree must not take turns, so the chosen one stays while it is live.
                Kind::Gauge(_) | Kind::Counter if status == Status::Live => {
                    let is_talking = now - sample.heard.at <= SOURCE_LIFE;
                    (
                        status,
                        i64::from(!is_talking),
                        if is_talking { i64::from(index != self.chosen) } else { -sample.heard.at },
                    )
                }
                // What is sent on change is as it was last set or cleared, by whichever source.
                Kind::State if sample.good.is_some() => (Status::Live, 0, -sample.heard.at),
                _ => (status, 0, sample.good.as_ref().map_or(0, |good| -good.1.at)),
            }
        };
        (0..self.samples.len()).min_by_key(rank).unwrap_or(0)
    }

    pub(super) fn believed(&self) -> Option<&Sample> {
        self.samples.get(self.chosen)
    }

    pub(super) fn read(&self, now: Millis, sources: &Sources) -> Option<Reading> {
        let sample = self.samples.get(self.best(now, sources))?;
        let dimension = self.dimension();
        let live = |sample: &Sample| {
            sample.good.clone().filter(|_| self.status(sample, now, sources) == Status::Live).map(|good| good.0)
        };
        let others = self.samples.iter().filter(|other| other.source != sample.source).filter_map(live);
        let rival =
            others.into_iter().find(|theirs| live(sample).is_some_and(|ours| disagree(dimension, &ours, theirs)));
        let status = self.status(sample, now, sources);
        // A state that was cleared has no last known value.
        let good = sample.good.as_ref().filter(|_| sample.status == Status::Live || self.kind() != Kind::State);
        Some(Reading {
            path: self.path.clone(),
            quantity: self.quantity,
            dimension,
            status,
            last: good.map(|good| good.0.clone()),
            age: good.filter(|good| good.1.dating != Dating::Unknown).map(|good| (now - good.1.at).max(0)),
            rival,
            switched: self.switched,
        })
    }
}

/// Whether two sources differ by more than two sound instruments would.
fn disagree(dimension: Dimension, ours: &Value, theirs: &Value) -> bool {
    let Some((ours, theirs)) = ours.number().zip(theirs.number()) else {
        return ours.place().zip(theirs.place()).is_some_and(|(ours, theirs)| ours.distance(theirs) > 100.0);
    };
    let apart = (ours - theirs).abs();
    match dimension {
        Dimension::Voltage => apart > 1.0,
        Dimension::Ratio => apart > 0.15,
        Dimension::Depth => apart > 1.0 && apart > 0.25 * ours.abs(),
        Dimension::TrueBearing | Dimension::MagneticBearing => signed(ours - theirs).abs() > 20f64.to_radians(),
        _ => false,
    }
}
