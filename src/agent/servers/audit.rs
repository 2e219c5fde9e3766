//! What each server's tools cost a model, and which of them clients would drop.

use super::{Entry, Link, full_name};
use crate::agent::Spec;
use anyhow::Result;
use futures_util::future::join_all;
use serde::Serialize;
use serde_json::{Value as Json, json};
use std::path::Path;

#[derive(Clone, Copy, Serialize)]
pub struct Size {
    pub bytes: usize,
    pub tokens: usize,
}

impl Size {
    pub fn of(text: &str) -> Self {
        Self { bytes: text.len(), tokens: tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len() }
    }

    fn of_all(specs: impl IntoIterator<Item = Spec>) -> Self {
        let texts: Vec<String> = specs.into_iter().map(|spec| json!(spec).to_string()).collect();
        Self::of(&texts.join(","))
    }
}

#[derive(Serialize)]
pub struct Priced {
    pub tool: String,
    pub name: Size,
    pub description: Size,
    pub schema: Size,
    /// Why clients would drop it.
    pub faults: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Server {
    pub server: String,
    pub dead: Option<String>,
    pub tools: Vec<Priced>,
    /// Every tool in every prompt.
    pub eager: Size,
    /// Only the tools' names, and a tool that loads them.
    pub deferred: Size,
}

impl Server {
    pub fn is_sound(&self) -> bool {
        self.dead.is_none() && self.tools.iter().all(|tool| tool.faults.is_empty())
    }
}

pub async fn audit(file: &Path) -> Result<Vec<Server>> {
    let entries = Entry::read_all(file)?;
    let links = join_all(entries.values().map(Link::open)).await;
    Ok(entries.into_keys().zip(links).map(|(server, link)| priced(server, link.map(|link| link.tools))).collect())
}

fn priced(server: String, listed: Result<Vec<Json>>) -> Server {
    let (dead, listed) = listed.map_or_else(|error| (Some(error.to_string()), Vec::new()), |tools| (None, tools));
    let specs: Vec<Spec> = listed.iter().map(|tool| Spec::listed(full_name(&server, tool), tool)).collect();
    let price = |(tool, spec): (&Json, &Spec)| {
        let name = tool["name"].as_str().unwrap_or_default();
        Priced {
            tool: name.into(),
            name: Size::of(name),
            description: Size::of(&spec.description),
            schema: Size::of(&spec.parameters.to_string()),
            faults: faults(&server, tool),
        }
    };
    Server {
        tools: listed.iter().zip(&specs).map(price).collect(),
        deferred: Size::of_all(Spec::loader(specs.iter().map(|spec| spec.name.as_str()))),
        eager: Size::of_all(specs),
        server,
        dead,
    }
}

fn has_top_level_choice(schema: &Json) -> bool {
    ["oneOf", "anyOf", "allOf"].iter().any(|key| schema.get(key).is_some())
}

/// Whether the two APIs that the agent speaks would take it.
pub fn is_callable(tool: &Json) -> bool {
    tool["inputSchema"]["type"] == "object" && !has_top_level_choice(&tool["inputSchema"])
}

fn faults(server: &str, tool: &Json) -> Vec<&'static str> {
    let (name, input) = (tool["name"].as_str().unwrap_or_default(), &tool["inputSchema"]);
    let is_tame = !name.is_empty() && super::tame(name) == name;
    let checks = [
        (!is_tame, "OpenAI and Anthropic take only letters, digits, _ and - in a name"),
        (
            server.len() + name.len() + "mcp____".len() > super::LONGEST_NAME,
            "with a client's prefix its name is over 64 long",
        ),
        (input["type"] != "object", "its input schema is not of type object"),
        (has_top_level_choice(input), "Anthropic refuses a top-level oneOf, anyOf or allOf"),
        (
            tool.get("outputSchema").is_some_and(|output| output["type"] != "object"),
            "its output schema is not of type object, so the TypeScript SDK rejects all the server's tools",
        ),
        (anywhere(input, &|schema| schema["type"].is_array()), "Gemini refuses a list of types"),
        (
            anywhere(input, &|schema| schema["$ref"].is_string() || schema["$defs"].is_object()),
            "Gemini refuses $ref and $defs",
        ),
    ];
    checks.into_iter().filter_map(|(is_faulty, why)| is_faulty.then_some(why)).collect()
}

/// In a schema or one within it. Defaults and examples are data, and are passed over.
fn anywhere(schema: &Json, holds: &dyn Fn(&Json) -> bool) -> bool {
    let named = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    let listed =
        ["oneOf", "anyOf", "allOf", "prefixItems"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let single = ["items", "additionalProperties", "not"].into_iter().filter_map(|key| schema.get(key));
    holds(schema) || named.chain(listed).chain(single).any(|inner| anywhere(inner, holds))
}
