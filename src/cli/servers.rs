//! `leadsman servers` and `leadsman audit`: other MCP servers.

use super::context::Context;
use super::output::{checked, print, print_json, print_rows};
use crate::agent::servers::audit::{self, Server, Size};
use crate::gate::OF_SERVER;
use crate::serve::{Form, Request, Via};
use crate::speech::printable;
use anyhow::{Context as _, Result, bail};
use clap::Subcommand;
use serde_json::{Value as Json, json};
use std::path::Path;
use std::process::ExitCode;

#[derive(Subcommand)]
pub enum Action {
    /// Show the tools that may be called
    List { server: Option<String> },
    /// Show a tool's description and schema
    Describe {
        /// As SERVER__TOOL
        tool: String,
    },
    /// Call a tool
    Call {
        /// As SERVER__TOOL
        tool: String,
        /// A JSON object
        #[arg(default_value = "{}")]
        arguments: String,
    },
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn text(json: &Json) -> String {
    json.as_str().unwrap_or_default().to_owned()
}

pub async fn run(context: &Context, action: Option<Action>) -> Result<()> {
    let client = match context.daemon().await? {
        Some(daemon) => daemon,
        None if context.config.mcp.servers.is_none() => {
            bail!("no other servers are set up: see mcp.servers in the settings")
        }
        None => context.client().await?,
    };
    let request = async |request| checked(client.request(Via::Cli, request).await);
    match action.unwrap_or(Action::List { server: None }) {
        Action::List { server } => {
            let servers = request(Request::Servers(server)).await?.json;
            let rows = items(&servers).flat_map(|server| {
                let dead = server.get("dead").map(|why| vec![text(&server["server"]), text(why)]);
                let first_line = |tool: &Json| text(&tool["description"]).lines().next().unwrap_or_default().to_owned();
                items(&server["tools"]).map(move |tool| vec![text(&tool["name"]), first_line(tool)]).chain(dead)
            });
            if context.options.json { print_json(&servers)? } else { print_rows(&rows.collect::<Vec<_>>())? }
        }
        Action::Describe { tool } => {
            let server = tool.split(OF_SERVER).next().map(str::to_owned);
            let server = &request(Request::Servers(server)).await?.json[0];
            match (items(&server["tools"]).find(|listed| listed["name"] == tool), server.get("dead")) {
                (Some(listed), _) => print_json(listed)?,
                (None, Some(why)) => bail!("{}", text(why)),
                (None, None) => bail!("there is no tool {tool:?} that may be called: see `leadsman servers`"),
            }
        }
        Action::Call { tool, arguments } => {
            let arguments = serde_json::from_str(&arguments).context("the arguments must be a JSON object")?;
            let reply = request(Request::Call { tool, arguments, form: Form::Compact }).await?;
            if context.options.json {
                print_json(&reply.json)?;
            } else {
                reply.text.lines().try_for_each(|line| print(printable(line)))?;
            }
        }
    }
    Ok(())
}

pub async fn audit(context: &Context, file: &Path) -> Result<ExitCode> {
    let servers = audit::audit(file).await?;
    if context.options.json {
        print_json(&json!(servers))?;
    } else {
        print("Sizes are bytes/tokens (o200k_base).")?;
        servers.iter().try_for_each(show)?;
        let sum = |of: fn(&Server) -> Size| servers.iter().map(|server| of(server).tokens).sum::<usize>();
        let (eager, deferred) = (sum(|server| server.eager), sum(|server| server.deferred));
        print(format!("\nIn all, on every turn: {eager} tokens eager, {deferred} deferred."))?;
    }
    Ok(if servers.iter().all(Server::is_sound) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn show(server: &Server) -> Result<()> {
    let (name, size) = (printable(&server.server), |size: Size| format!("{}/{}", size.bytes, size.tokens));
    if let Some(why) = &server.dead {
        return Ok(print(format!("\n{name}: DEAD: {}", printable(why)))?);
    }
    let (count, eager, deferred) = (server.tools.len(), size(server.eager), size(server.deferred));
    print(format!("\n{name}: {count} tools, {eager} eager, {deferred} deferred"))?;
    let rows = server.tools.iter().map(|tool| {
        let verdict =
            if tool.faults.is_empty() { String::new() } else { format!("DROPPED: {}", tool.faults.join("; ")) };
        vec![tool.tool.clone(), size(tool.name), size(tool.description), size(tool.schema), verdict]
    });
    let head = ["tool", "name", "description", "schema", ""].map(str::to_owned).to_vec();
    Ok(print_rows(&[head].into_iter().chain(rows).collect::<Vec<_>>())?)
}
