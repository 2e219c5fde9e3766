//! What is known of one path at one moment.

use super::Quantity;
use crate::measure::{Dimension, Millis, Position};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Number(f64),
    Text(Arc<str>),
    Flag(bool),
    Place(Position),
    /// An object or a list. An object's members are readings of their own.
    Other(Arc<Json>),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn place(&self) -> Option<Position> {
        if let Self::Place(place) = self { Some(*place) } else { None }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Text(text) => text.as_ref().into(),
            Self::Flag(flag) => (*flag).into(),
            Self::Place(place) => serde_json::json!(place),
            Self::Other(json) => Json::clone(json),
        }
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Live,
    /// The source is there, and says that it has no value.
    Null,
    /// The source is there, and sends what can't be true.
    Impossible,
    Stale,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub path: Arc<str>,
    pub quantity: Option<Quantity>,
    pub dimension: Dimension,
    pub status: Status,
    /// The last good value: the present one only where the status is live.
    pub last: Option<Value>,
    /// Of the last good value, where it can be told.
    pub age: Option<Millis>,
    /// What another source says now, where the two disagree.
    pub rival: Option<Value>,
    /// When another source took over. A step at that time is no change in what is measured.
    pub switched: Option<Millis>,
}

impl Reading {
    pub fn is_live(&self) -> bool {
        self.status == Status::Live
    }

    pub fn live(&self) -> Option<&Value> {
        self.last.as_ref().filter(|_| self.is_live())
    }

    pub fn number(&self) -> Option<f64> {
        self.live()?.number()
    }

    /// The value of a state, live or last known, unless it has been cleared.
    pub fn known(&self) -> Option<&Value> {
        self.last.as_ref().filter(|_| matches!(self.status, Status::Live | Status::Stale))
    }
}
