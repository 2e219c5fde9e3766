//! One frame of the stream. Each part is read on its own, so that a bad one loses none of its neighbours.

use crate::measure::{Millis, parse_time};
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use std::borrow::Cow;
use tracing::debug;

pub enum Message<'a> {
    Hello(Hello),
    Delta(Delta<'a>),
    /// Complaints, replies and whatever else a server sends.
    Other,
}

#[derive(Default)]
pub struct Hello {
    pub self_id: Option<String>,
    pub timestamp: Option<Millis>,
}

pub struct Delta<'a> {
    pub context: Option<Cow<'a, str>>,
    pub updates: Vec<Update<'a>>,
}

pub struct Update<'a> {
    pub source: Cow<'a, str>,
    pub values: Vec<Entry<'a>>,
    pub meta: Vec<Entry<'a>>,
    origin: Option<&'a RawValue>,
    timestamp: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub path: Cow<'a, str>,
    value: &'a RawValue,
    state: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct RawFrame<'a> {
    #[serde(borrow)]
    context: Option<&'a RawValue>,
    updates: Option<Vec<&'a RawValue>>,
    #[serde(rename = "self")]
    self_id: Option<&'a RawValue>,
    roles: Option<&'a RawValue>,
    timestamp: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct RawUpdate<'a> {
    #[serde(borrow, rename = "$source")]
    source_id: Option<&'a RawValue>,
    source: Option<&'a RawValue>,
    timestamp: Option<&'a RawValue>,
    values: Option<&'a RawValue>,
    meta: Option<&'a RawValue>,
}

impl<'a> Message<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        let frame: RawFrame = serde_json::from_str(text)?;
        let context = frame.context.and_then(string);
        Ok(match frame.updates {
            // A context that can't be read must not be taken for our own boat.
            Some(_) if frame.context.is_some() && context.is_none() => Self::Other,
            Some(updates) => {
                Self::Delta(Delta { context, updates: updates.into_iter().filter_map(read).map(Update::new).collect() })
            }
            None if frame.self_id.is_some() || frame.roles.is_some() => Self::Hello(Hello {
                self_id: frame.self_id.and_then(string).map(Cow::into_owned),
                timestamp: frame.timestamp.and_then(time),
            }),
            None => Self::Other,
        })
    }
}

impl<'a> Update<'a> {
    fn new(raw: RawUpdate<'a>) -> Self {
        let built = || raw.source.and_then(read).and_then(|source| source_id(&source)).map(Cow::Owned);
        Self {
            source: raw.source_id.and_then(string).or_else(built).unwrap_or_default(),
            values: entries(raw.values),
            meta: entries(raw.meta),
            origin: raw.source,
            timestamp: raw.timestamp,
        }
    }

    pub fn timestamp(&self) -> Option<Millis> {
        self.timestamp.and_then(time)
    }

    /// Whether this came from the sentence in which an AIS transponder reports its own vessel.
    pub fn is_own_transponder(&self) -> bool {
        self.origin.is_some_and(|source| source.get().contains("\"VDO\""))
    }
}

impl Entry<'_> {
    pub fn value(&self) -> Option<Json> {
        read(self.value)
    }

    /// Where the server replaced a quiet path with null: the value that it last had, and when.
    pub fn timed_out(&self) -> Option<(Json, Option<Millis>)> {
        let mut state: Json = read(self.state?)?;
        if state["timedOut"] != true {
            return None;
        }
        let stamp = state["lastValue"]["timestamp"].as_str().and_then(parse_time);
        Some((state.pointer_mut("/lastValue/value").map(Json::take).unwrap_or_default(), stamp))
    }
}

fn source_id(source: &Json) -> Option<String> {
    let label = source.as_str().or(source["label"].as_str())?;
    Some(match ["canName", "src", "talker"].iter().map(|key| &source[key]).find(|part| !part.is_null()) {
        Some(Json::String(device)) => format!("{label}.{device}"),
        Some(device) => format!("{label}.{device}"),
        None => label.to_owned(),
    })
}

fn entries(list: Option<&RawValue>) -> Vec<Entry<'_>> {
    list.and_then(read::<Vec<&RawValue>>).into_iter().flatten().filter_map(read).collect()
}

fn read<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).inspect_err(|error| debug!("skipped part of a message: {error}")).ok()
}

fn string(raw: &RawValue) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
    read::<Text>(raw).map(|text| text.0)
}

fn time(raw: &RawValue) -> Option<Millis> {
    parse_time(&string(raw)?)
}
