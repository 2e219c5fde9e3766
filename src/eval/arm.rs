//! The arms: each is one way from a model to the boat's data.

use super::sandbox::{self, Sandbox};
use super::stage::Stage;
use crate::agent::servers::{Entry, Link, audit};
use crate::agent::{Kit, Spec, Toolbox};
use crate::assistant::{ASK_DESCRIPTION, By, Conversation, QUESTION};
use crate::gate::ASK;
use crate::tools::{Argument, Arguments};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock};

const SHELL: &str = "shell";
const RAW: &str = "signalk_get";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Arm {
    /// The shaped tools
    Mcp,
    /// A shell and the server's URL
    CurlCold,
    /// A shell, and a prompt with paths and unit conversions
    CurlWarm,
    /// A shell and the leadsman command
    Cli,
    /// One tool that returns a path's Signal K JSON
    Raw,
    /// The one-tool catalogue
    Ask,
    /// Tool names, with schemas loaded on demand
    Deferred,
    /// The MCP server that --external starts
    External,
    /// No language model
    Router,
    /// No tools: the relevant Signal K JSON comes with the question
    GivenRaw,
    /// No tools: the relevant tool's result comes with the question
    GivenShaped,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Prompts {
    persona: String,
    pub probe: String,
    curl_cold: String,
    curl_warm: String,
    cli: String,
    things: Vec<String>,
    actions: Vec<String>,
}

pub static PROMPTS: LazyLock<Prompts> =
    LazyLock::new(|| toml::from_str(include_str!("../../models/eval/prompts.toml")).expect("the prompts are valid"));

const fn required(name: &'static str) -> Argument {
    Argument { name, is_required: true, example: "" }
}

fn fillers() -> impl Iterator<Item = Spec> {
    let pairs = PROMPTS.actions.iter().flat_map(|action| PROMPTS.things.iter().map(move |thing| (action, thing)));
    pairs.map(|(action, thing)| {
        let description =
            format!("Use it to {action} the owner's {} records that match a query", thing.replace('_', " "));
        Spec::new(
            &format!("{action}_{thing}"),
            description,
            &[required("query"), Argument { is_required: false, ..required("limit") }],
        )
    })
}

/// An arm that is ready to run.
pub struct Rig<'a> {
    pub arm: Arm,
    stage: &'a Stage,
    /// How many tools the catalogue is padded to.
    pad: usize,
    sandbox: Option<Sandbox>,
    external: Option<Link>,
}

impl<'a> Rig<'a> {
    pub async fn new(arm: Arm, stage: &'a Stage, pad: usize, external: Option<&str>) -> Result<Self> {
        let mut rig = Self { arm, stage, pad, sandbox: None, external: None };
        match arm {
            Arm::CurlCold | Arm::CurlWarm | Arm::Cli => {
                rig.sandbox =
                    Some(Sandbox::open(stage.server.clone(), (arm == Arm::Cli).then(|| stage.desk.clone())).await?)
            }
            Arm::External => {
                let command = external.context("the external arm needs --external COMMAND")?;
                let entry = Entry {
                    command: Some("sh".into()),
                    args: vec!["-c".into(), format!("exec {command}")],
                    env: [("SIGNALK_URL".into(), stage.server.address.to_string())].into(),
                    ..Entry::default()
                };
                rig.external = Some(Link::open(&entry).await.context("the external server is not working")?);
            }
            _ => {}
        }
        Ok(rig)
    }

    pub fn persona(&self) -> String {
        let more = match self.arm {
            Arm::CurlCold => &PROMPTS.curl_cold,
            Arm::CurlWarm => &PROMPTS.curl_warm,
            Arm::Cli => &PROMPTS.cli,
            _ => return PROMPTS.persona.clone(),
        };
        format!("{}\n{}", PROMPTS.persona, more.replace("URL", &format!("http://{}", sandbox::ADDRESS)))
    }

    /// For one conversation.
    pub fn tools(&self) -> Tools<'_> {
        let mut kit = Kit::new(self.stage.desk.gate.clone(), Arc::default(), "eval".into());
        let listed = |tool: &serde_json::Value| Spec::listed(tool["name"].as_str().unwrap_or_default().into(), tool);
        let mut specs = match self.arm {
            Arm::Mcp | Arm::Deferred => std::mem::take(&mut kit.offered),
            Arm::CurlCold | Arm::CurlWarm | Arm::Cli => {
                vec![Spec::new(SHELL, "Run a shell command", &[required("command")])]
            }
            Arm::Raw => {
                vec![Spec::new(RAW, "The Signal K JSON at a path, such as navigation.position", &[required("path")])]
            }
            Arm::Ask => vec![Spec::new(ASK, ASK_DESCRIPTION, &[QUESTION])],
            Arm::External => self
                .external
                .iter()
                .flat_map(|link| &link.tools)
                .filter(|tool| audit::is_callable(tool))
                .map(listed)
                .collect(),
            Arm::Router | Arm::GivenRaw | Arm::GivenShaped => Vec::new(),
        };
        // A shell reaches any number of commands at no cost in the prompt.
        if self.sandbox.is_none() && !specs.is_empty() {
            specs.extend(fillers().take(self.pad.saturating_sub(specs.len())));
        }
        (kit.offered, kit.deferred) = if self.arm == Arm::Deferred { (Vec::new(), specs) } else { (specs, Vec::new()) };
        Tools { rig: self, kit, conversation: Conversation::default(), blanks: Vec::new() }
    }
}

pub struct Tools<'a> {
    rig: &'a Rig<'a>,
    pub kit: Kit,
    conversation: Conversation,
    /// The tools that have returned nothing at all.
    pub blanks: Vec<String>,
}

impl Tools<'_> {
    pub async fn ask(&mut self, question: &str) -> Result<crate::assistant::Answer> {
        self.rig.stage.desk.assistant.reply("eval", By::Router, &mut self.conversation, question).await
    }
}

impl Toolbox for Tools<'_> {
    fn specs(&self) -> Vec<Spec> {
        self.kit.specs()
    }

    async fn call(&mut self, name: &str, arguments: Arguments) -> Result<String> {
        anyhow::ensure!(self.specs().iter().any(|spec| spec.name == name), "there is no tool {name:?} to call");
        let text =
            |key: &str| arguments.get(key).and_then(|text| text.as_str()).with_context(|| format!("{key} is required"));
        let result = match (self.rig.arm, &self.rig.sandbox, &self.rig.external) {
            (_, Some(sandbox), _) => return sandbox.run(text("command")?).await,
            _ if fillers().any(|filler| filler.name == name) => "No records match.".into(),
            (_, _, Some(external)) => external.call(name, arguments).await?,
            (Arm::Ask, ..) => self.ask(text(QUESTION.name)?).await?.answer,
            (Arm::Raw, ..) => {
                let (tree, path) = (self.rig.stage.read().await?, text("path")?.replace('/', "."));
                tree.find(path.trim_matches('.').trim_start_matches("vessels.self."))
                    .context("404 Not Found")?
                    .1
                    .to_string()
            }
            _ => self.kit.call(name, arguments).await?,
        };
        self.blanks.extend(result.trim().is_empty().then(|| name.to_owned()));
        Ok(result)
    }
}
