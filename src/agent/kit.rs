//! The tools as a model is offered them: some at once, and others by name until it loads them.

use super::Toolbox;
use super::servers::Servers;
use crate::gate::{Gate, OF_SERVER};
use crate::speech::Style;
use crate::tools::{Argument, Arguments, TOOLS, Tool};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value as Json;
use std::sync::Arc;

pub(super) const LOAD: &str = "load_tool";
/// A server with no more tools than this is loaded whole, which saves a step.
const FEW: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Spec {
    pub name: String,
    pub description: String,
    pub parameters: Json,
}

impl Spec {
    pub fn new(name: &str, description: impl Into<String>, arguments: &[Argument]) -> Self {
        Self { name: name.into(), description: description.into(), parameters: Argument::schema(arguments).into() }
    }

    /// The tool that stands for all those that are deferred.
    pub fn loader<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let names = names.into_iter().collect::<Vec<_>>().join(", ");
        let name = Argument { name: "name", is_required: true, example: "" };
        (!names.is_empty()).then(|| Self::new(LOAD, format!("Load one of these before you call it: {names}"), &[name]))
    }
}

pub struct Kit {
    gate: Arc<Gate>,
    caller: String,
    servers: Arc<Servers>,
    pub offered: Vec<Spec>,
    pub deferred: Vec<Spec>,
    loaded: Vec<Spec>,
    /// What the boat's own tools have said, for the ear.
    pub facts: Vec<String>,
}

impl Kit {
    /// With the shaped tools that the owner allows.
    pub fn new(gate: Arc<Gate>, servers: Arc<Servers>, caller: String) -> Self {
        let allowed = TOOLS.iter().filter(|tool| gate.allows(tool.name));
        let offered = allowed.map(|tool| Spec::new(tool.name, tool.description, tool.arguments)).collect();
        Self { gate, caller, servers, offered, deferred: Vec::new(), loaded: Vec::new(), facts: Vec::new() }
    }

    async fn load(&mut self, name: &str) -> Result<String> {
        let mut tools: Vec<Spec> = self.deferred.iter().filter(|tool| tool.name == name).cloned().collect();
        if tools.is_empty() {
            let server = name.split_once(OF_SERVER).map_or(name, |parts| parts.0);
            tools = self.servers.tools(&self.gate, server).await?;
            tools.retain(|tool| name == server || tool.name == name);
            ensure!(!tools.is_empty(), "{name} has nothing that may be called");
        }
        let names = tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ");
        if tools.len() > FEW {
            return Ok(format!("Load one of these: {names}"));
        }
        tools.retain(|tool| self.loaded.iter().all(|loaded| loaded.name != tool.name));
        self.loaded.extend(tools);
        Ok(format!("Now call: {names}"))
    }
}

impl Toolbox for Kit {
    /// What is loaded comes last, so that the start of the prompt stays as it was.
    fn specs(&self) -> Vec<Spec> {
        let loader = Spec::loader(self.deferred.iter().map(|tool| tool.name.as_str()).chain(self.servers.names()));
        self.offered.iter().cloned().chain(loader).chain(self.loaded.clone()).collect()
    }

    async fn call(&mut self, name: &str, arguments: Arguments) -> Result<String> {
        if name == LOAD {
            return self.load(arguments.get("name").and_then(Json::as_str).context("name is required")?.trim()).await;
        }
        if name.contains(OF_SERVER) {
            return self.servers.call(&self.gate, &self.caller, name, arguments).await;
        }
        let tool = Tool::named(name).with_context(|| format!("there is no tool {name:?}"))?;
        let report = self.gate.call_settled(&self.caller, tool, &arguments, false).await?;
        let voice = crate::speech::Voice { style: Style::Spoken, ..report.voice.clone() };
        // A list of paths is the model's means, and no answer.
        self.facts.extend(report.facts.iter().filter(|_| name != "list_paths").map(|fact| voice.sentence(fact)));
        Ok(report.text(Style::Compact))
    }
}
