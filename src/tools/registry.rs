//! The registry of tools. MCP, the CLI's verbs and HTTP are all made from it.

use super::brief::Brief;
use super::instances::is_in;
use super::subjects::{self, alarms, battery, depth, history, readings, route, sky};
use super::words::{self, Period};
use super::{Query, Topic};
use crate::boat::View;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value as Json, json};
use std::fmt;

pub type Arguments = Map<String, Json>;

const LONGEST_ARGUMENT: usize = 256;

/// Every argument is text.
pub struct Argument {
    pub name: &'static str,
    pub is_required: bool,
    /// For `--help`.
    pub example: &'static str,
}

pub struct Tool {
    pub name: &'static str,
    pub verb: &'static str,
    /// Short, because a model pays for it on every turn.
    pub description: &'static str,
    pub arguments: &'static [Argument],
    topics: &'static [Topic],
    /// Adds the fields that scripts read.
    pub(super) fields: fn(&mut Brief),
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

const fn optional(name: &'static str, example: &'static str) -> Argument {
    Argument { name, is_required: false, example }
}

const fn tool(name: &'static str, verb: &'static str, description: &'static str, topics: &'static [Topic]) -> Tool {
    Tool { name, verb, description, arguments: &[], topics, fields: |_| {} }
}

pub static TOOLS: &[Tool] = &[
    Tool {
        arguments: &[Argument { name: "path", is_required: true, example: "environment.wind.speedTrue" }],
        fields: readings::fields,
        ..tool("read_sensor", "read", "One Signal K path, converted", &[])
    },
    Tool {
        arguments: &[optional("prefix", "electrical")],
        ..tool("list_paths", "paths", "Paths this boat reports", &[])
    },
    Tool { fields: depth::fields, ..tool("depth_state", "depth", "Depth, keel clearance, shoaling", &[Topic::Depth]) },
    Tool {
        arguments: &[optional("bank", "house")],
        fields: battery::fields,
        ..tool("battery_state", "battery", "Charge, volts, amps, time left, solar", &[Topic::Battery])
    },
    Tool { fields: route::fields, ..tool("get_route", "route", "Next waypoint, ETA, cross-track", &[Topic::Route]) },
    Tool { fields: sky::fields, ..tool("get_local_time", "time", "Local time, sunrise, sunset", &[Topic::Time]) },
    Tool {
        fields: alarms::fields,
        ..tool("get_active_alarms", "alarms", "Active alarms, worst first", &[Topic::Alarms])
    },
    tool("wind_state", "wind", "True and apparent wind, tack", &[Topic::Wind, Topic::Tack]),
    tool(
        "navigation_state",
        "navigation",
        "Position, speed, course, heading, current, log, autopilot",
        &[Topic::Navigation],
    ),
    Tool {
        arguments: &[optional("tank", "\"aft water\"")],
        ..tool("tank_state", "tanks", "Fuel, water and waste levels", &[Topic::Tanks])
    },
    Tool {
        arguments: &[optional("engine", "port")],
        ..tool("engine_state", "engine", "Revs, hours, temperature, oil, burn, range", &[Topic::Engine])
    },
    tool("weather_state", "weather", "Barometer trend, temperatures, tide", &[Topic::Weather]),
    tool("anchor_state", "anchor", "Holding or dragging", &[Topic::AnchorWatch]),
    Tool {
        arguments: &[optional("name", "\"island ferry\"")],
        ..tool("get_traffic", "traffic", "AIS vessels, collision risk", &[Topic::Traffic])
    },
    Tool {
        arguments: &[optional("what", "\"max wind\""), optional("period", "\"since midnight\"")],
        fields: history::fields,
        ..tool("get_history", "history", "Past values, e.g. what: max wind, period: last 6 hours", &[])
    },
    tool("systems_check", "check", "What is wrong, then the essentials", &[Topic::Status]),
];

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| tool.name == name)
    }

    /// One of the registry's own names.
    pub fn known(name: &str) -> &'static Self {
        Self::named(name).expect("the name is in the registry")
    }

    pub fn query(&'static self, view: View, arguments: &Arguments) -> Result<Query> {
        if let Some(stray) = arguments.keys().find(|key| self.arguments.iter().all(|known| known.name != *key)) {
            let known: Vec<_> = self.arguments.iter().map(|argument| argument.name).collect();
            bail!("{} has no argument {stray:?}: it takes {known:?}", self.name);
        }
        let texts: Vec<_> = self.arguments.iter().map(|argument| argument.read(arguments)).collect::<Result<_>>()?;
        let first = texts.first().cloned().flatten();
        let mut query = Query::new(self, self.topics);
        match self.name {
            "read_sensor" => query.topics.push(Topic::Path(path(&first.unwrap_or_default())?)),
            "list_paths" => query.topics.push(Topic::Paths(path(&first.unwrap_or_default())?)),
            "get_history" => {
                query = words::history_query(view, first.as_deref().unwrap_or("wind"))?;
                if let Some(text) = &texts[1] {
                    let hint = "try \"last 6 hours\", \"since midnight\", \"overnight\" or \"2 hours ago\"";
                    query.period =
                        Some(Period::parse(text).with_context(|| format!("can't read the period {text:?}: {hint}"))?);
                }
            }
            "get_traffic" if first.as_deref().is_some_and(|name| is_in("nearest closest", &name.to_lowercase())) => {
                query.topics = vec![Topic::Nearest]
            }
            _ => query.which.extend(first.filter(|name| !is_in("all both any *", &name.to_lowercase()))),
        }
        query.is_called = true;
        subjects::round_out(view, &mut query);
        Ok(query)
    }
}

impl Argument {
    /// Flat, with one type a property, so that no client drops it.
    pub fn schema(arguments: &[Self]) -> Arguments {
        let properties = arguments.iter().map(|argument| (argument.name.to_owned(), json!({ "type": "string" })));
        let required: Vec<_> = arguments.iter().filter(|one| one.is_required).map(|one| one.name).collect();
        let parts = [("type", json!("object")), ("properties", properties.collect()), ("required", json!(required))];
        parts.into_iter().filter(|part| part.1 != json!([])).map(|(key, part)| (key.to_owned(), part)).collect()
    }

    fn read(&self, arguments: &Arguments) -> Result<Option<String>> {
        let text = match arguments.get(self.name) {
            None | Some(Json::Null) => String::new(),
            Some(Json::String(text)) => text.trim().to_owned(),
            // Models often send a bank's number as a number.
            Some(Json::Number(number)) => number.to_string(),
            Some(_) => bail!("{} must be text", self.name),
        };
        ensure!(!text.is_empty() || !self.is_required, "{} is required, such as {}", self.name, self.example);
        ensure!(text.len() <= LONGEST_ARGUMENT, "{} is longer than {LONGEST_ARGUMENT} bytes", self.name);
        let is_odd = |letter: char| letter.is_control() || "/\\<>;|".contains(letter);
        ensure!(self.name != "bank" || !text.contains(is_odd), "{text:?} is not the name of a bank");
        Ok((!text.is_empty()).then_some(text))
    }
}

fn path(text: &str) -> Result<String> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    ensure!(text.chars().all(is_plain), "{text:?} is not a path: use letters, digits, dots, hyphens and underscores");
    Ok(text.trim_start_matches("vessels.self.").to_owned())
}
