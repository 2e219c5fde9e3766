//! What a client can ask of the daemon. On the socket and the bridge these travel as JSON.

use crate::assistant::By;
use crate::measure::Position;
use crate::tools::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::net::SocketAddr;

/// In bytes, on every surface but HTTP.
pub const LARGEST_REQUEST: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    #[default]
    Spoken,
    Compact,
    /// Spoken, with the fields and the rows.
    Json,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Request {
    Call {
        tool: String,
        #[serde(default)]
        arguments: Arguments,
        #[serde(default)]
        form: Form,
    },
    Ask {
        question: String,
        /// Questions with the same one follow each other.
        #[serde(default)]
        conversation: Option<String>,
        #[serde(default)]
        by: By,
    },
    /// None clears the watch.
    Watch(Option<WatchOrder>),
    /// The tools of the other MCP servers, or of one.
    Servers(Option<String>),
    /// The active alarms, each as a sentence.
    Raised,
    Trail,
    About,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WatchOrder {
    pub radius: f64,
    /// Where the anchor is; by default where the boat is.
    pub at: Option<Position>,
    /// Or how many metres ahead of the boat.
    pub ahead: Option<f64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub json: Json,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Vec<String>>,
    pub failed: bool,
}

impl Reply {
    pub fn failure(why: impl std::fmt::Display) -> Self {
        Self { text: format!("{why:#}"), failed: true, ..Self::default() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct About {
    pub origin: String,
    pub tools: Vec<String>,
    pub listen: Option<SocketAddr>,
    /// Whether it speaks new alarms itself.
    #[serde(default)]
    pub is_announcing: bool,
    /// What is wrong with leadsman's own parts.
    #[serde(default)]
    pub troubles: Vec<String>,
}
