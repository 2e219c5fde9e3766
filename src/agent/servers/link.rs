//! An entry of an `mcpServers` file, and a connection to its server. No error here tells its command or address.

use crate::lines::read_line;
use crate::speech::printable;
use crate::tools::Arguments;
use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{CallToolRequestParams, ClientRequest, ListToolsRequest, PaginatedRequestParams};
use rmcp::service::RunningService;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceError, ServiceExt};
use serde::Deserialize;
use serde_json::Value as Json;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;
use tracing::warn;

/// For starting, and again for each call.
const PATIENCE: Duration = Duration::from_secs(15);
const MOST_PAGES: usize = 100;
/// All that a server inherits: the rest may hold keys.
const INHERITED: [&str; 8] = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"];

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub disabled: bool,
    /// That of its file, so that relative paths mean the same wherever leadsman was started.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
}

impl Entry {
    pub fn read_all(file: &Path) -> Result<BTreeMap<String, Self>> {
        #[derive(Deserialize)]
        struct File {
            #[serde(rename = "mcpServers")]
            servers: BTreeMap<String, Entry>,
        }
        let read = || {
            let text = std::fs::read_to_string(file)?;
            anyhow::Ok(serde_json::from_str::<File>(text.trim_start_matches('\u{feff}'))?.servers)
        };
        let mut entries = read().with_context(|| format!("can't read the servers in {}", file.display()))?;
        entries.retain(|_, entry| !entry.disabled);
        let folder = std::path::absolute(file)?.parent().map(Path::to_owned);
        entries.values_mut().for_each(|entry| entry.folder = folder.clone());
        Ok(entries)
    }
}

/// Fills in `${NAME}` and `${NAME:-default}`, as other clients of these files do.
fn expand(text: &str) -> String {
    let variable = regex::Regex::new(r"\$\{(\w+)(?::-([^}]*))?\}").expect("a valid pattern");
    let value = |found: &regex::Captures| {
        std::env::var(&found[1]).unwrap_or_else(|_| found.get(2).map_or(&found[0], |usual| usual.as_str()).to_owned())
    };
    variable.replace_all(text, value).into_owned()
}

pub struct Link {
    service: RunningService<RoleClient, ()>,
    /// As the server sent them, however odd.
    pub tools: Vec<Json>,
    _process: Option<Child>,
}

impl Link {
    pub async fn open(entry: &Entry) -> Result<Self> {
        timeout(PATIENCE, Self::connect(entry)).await.context("it did not answer")?
    }

    async fn connect(entry: &Entry) -> Result<Self> {
        let (service, process) = match (&entry.command, &entry.url) {
            (Some(command), _) => {
                let mut process = Command::new(expand(command))
                    .args(entry.args.iter().map(|argument| expand(argument)))
                    .current_dir(entry.folder.as_deref().unwrap_or(".".as_ref()))
                    .env_clear()
                    .envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
                    .envs(entry.env.iter().map(|(name, value)| (name, expand(value))))
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::piped())
                    .kill_on_drop(true)
                    .spawn()
                    .map_err(|error| anyhow!("its command can't be run: {}", error.kind()))?;
                tokio::spawn(log_last_words(process.stderr.take().context("it has no pipes")?));
                let pipes = process.stdout.take().zip(process.stdin.take()).context("it has no pipes")?;
                (().serve(pipes).await, Some(process))
            }
            (None, Some(url)) => {
                let header =
                    |(name, value): (&String, &String)| Some((name.parse().ok()?, expand(value).parse().ok()?));
                let headers: Option<HashMap<_, _>> = entry.headers.iter().map(header).collect();
                let config = StreamableHttpClientTransportConfig::with_uri(expand(url))
                    .custom_headers(headers.context("one of its headers is not valid")?);
                (().serve(StreamableHttpClientTransport::from_config(config)).await, None)
            }
            (None, None) => bail!("it has neither a command nor a url"),
        };
        let service = service.map_err(|_| anyhow!("it ended, or does not speak MCP"))?;
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MOST_PAGES {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let page = service.send_request(ClientRequest::ListToolsRequest(request)).await.map_err(discreet)?;
            let page = serde_json::to_value(page)?;
            tools.extend(page["tools"].as_array().context("its list of tools is no list")?.iter().cloned());
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            if cursor.is_none() {
                return Ok(Self { service, tools, _process: process });
            }
        }
        bail!("its list of tools never ends")
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    pub async fn call(&self, tool: &str, arguments: Arguments) -> Result<String> {
        let call = self.service.call_tool(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments));
        let result = timeout(PATIENCE, call).await.context("it did not answer")?.map_err(discreet)?;
        let mut texts: Vec<String> =
            result.content.iter().filter_map(|part| Some(part.as_text()?.text.clone())).collect();
        texts.extend(result.structured_content.filter(|_| texts.is_empty()).map(|json| json.to_string()));
        ensure!(result.is_error != Some(true), "{}", texts.join("\n"));
        Ok(texts.join("\n"))
    }
}

/// They go to the owner's log, and never to a model.
async fn log_last_words(errors: ChildStderr) {
    let (mut errors, mut last) = (BufReader::new(errors), Vec::new());
    loop {
        match read_line(&mut errors, 4096).await {
            Ok(line) if line.is_empty() => break,
            Ok(line) => last = line,
            // Only a line that is too long leaves more to read.
            Err(error) if error.is::<std::io::Error>() => break,
            Err(_) => {}
        }
    }
    if !last.is_empty() {
        warn!("an MCP server ended, saying: {}", printable(String::from_utf8_lossy(&last).trim()));
    }
}

fn discreet(error: ServiceError) -> anyhow::Error {
    match error {
        ServiceError::McpError(error) => anyhow!("{}", error.message),
        _ => anyhow!("the connection to it was lost"),
    }
}
