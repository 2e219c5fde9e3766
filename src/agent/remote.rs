//! A model behind Anthropic's API, or one compatible with OpenAI's.

use super::{Failure, Request, Usage};
use crate::config::{Api, Cloud};
use anyhow::{Context, Result, ensure};
use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, MessageContent, ReasoningEffort, Tool, ToolChoice,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{Error, ModelIden, ServiceTarget, webc};
use serde_json::{Value as Json, json};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;
use tokio::time::sleep;

/// Enough for a satellite link. It is all that a skipper waits for one that is down.
const CONNECT: Duration = Duration::from_secs(3);
const RETRIES: i32 = 2;
const LONGEST_RETRY_AFTER: f64 = 60.0;

pub struct Remote {
    client: genai::Client,
    http: reqwest::Client,
    api: Api,
    url: String,
    is_vendors: bool,
    model: String,
    key: String,
}

impl Remote {
    pub fn new(settings: &Cloud) -> Result<Self> {
        let model = settings.model.clone().context("no cloud model is set up: see cloud.model in the settings")?;
        let (vendors, variable) = match settings.api {
            Api::Anthropic => ("https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY"),
            Api::OpenAi => ("https://api.openai.com/v1/", "OPENAI_API_KEY"),
        };
        let url = match &settings.url {
            Some(url) if url.path() == "/" => format!("{url}v1/"),
            Some(url) => format!("{}/", url.as_str().trim_end_matches('/')),
            None => vendors.to_owned(),
        };
        let is_vendors = url == vendors;
        let set = |name| std::env::var(name).ok().filter(|key| !key.trim().is_empty());
        let key = match &settings.key_file {
            Some(file) => Some(read_key(file).with_context(|| format!("can't use the key in {}", file.display()))?),
            // A vendor's key goes only to that vendor.
            None => set("LEADSMAN_CLOUD_KEY").or_else(|| set(variable).filter(|_| is_vendors)),
        };
        ensure!(key.is_some() || !is_vendors, "there is no key: set {variable}, or cloud.key_file");
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT)
            // A connection kept for long would hide that the link has gone.
            .pool_idle_timeout(Duration::from_secs(5))
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        Ok(Self {
            client: genai::Client::builder().with_reqwest(http.clone()).build()?,
            http,
            api: settings.api,
            url,
            is_vendors,
            model,
            key: key.map_or("unkeyed".into(), |key| key.trim_start_matches('\u{feff}').trim().to_owned()),
        })
    }

    /// Whether anything answers there. It sends no key and costs nothing.
    pub async fn is_in_reach(&self) -> bool {
        self.http.head(&self.url).timeout(2 * CONNECT).send().await.is_ok()
    }

    pub(super) async fn step(&self, request: &Request<'_>) -> Result<(MessageContent, Usage), Failure> {
        let (chat, options) = (self.chat(request), self.options(request));
        let kind = if self.api == Api::Anthropic { AdapterKind::Anthropic } else { AdapterKind::OpenAI };
        let mut retries = 0;
        let reply = loop {
            let target = ServiceTarget {
                endpoint: Endpoint::from_owned(self.url.clone()),
                auth: AuthData::from_single(self.key.clone()),
                model: ModelIden::new(kind, self.model.clone()),
            };
            match self.client.exec_chat(target, chat.clone(), Some(&options)).await {
                Ok(reply) => break reply,
                Err(error) => match pause_before_retry(&error, retries).filter(|_| retries < RETRIES) {
                    Some(pause) => sleep(pause).await,
                    None => return Err(self.failure(&error)),
                },
            }
            retries += 1;
        };
        // A server that counts nothing must not slip past the budget.
        let guess = |json: Json| (json.to_string().len() / 3) as u64;
        if reply.usage.prompt_tokens.is_none() {
            let usage = Usage { input: guess(json!(chat)), output: guess(json!(reply.content)), ..Usage::default() };
            return Ok((reply.content, usage));
        }
        let count = |tokens: Option<i32>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
        let details = reply.usage.prompt_tokens_details.unwrap_or_default();
        let usage = Usage {
            input: count(reply.usage.prompt_tokens),
            cache_read: count(details.cached_tokens),
            cache_write: count(details.cache_creation_tokens),
            output: count(reply.usage.completion_tokens),
        };
        Ok((reply.content, usage))
    }

    /// Tools and persona never change, so they come first. Anthropic caches only up to a mark.
    fn chat(&self, request: &Request) -> ChatRequest {
        let mut messages = [&[ChatMessage::system(request.persona)], request.history].concat();
        if self.api == Api::Anthropic {
            for marked in [0, request.history.len()] {
                messages[marked].options = Some(CacheControl::Ephemeral.into());
            }
        }
        let tools = request.tools.iter().map(|tool| {
            Tool::new(tool.name.clone()).with_description(&tool.description).with_schema(tool.parameters.clone())
        });
        ChatRequest { tools: (!request.tools.is_empty()).then(|| tools.collect()), ..ChatRequest::new(messages) }
    }

    fn options(&self, request: &Request) -> ChatOptions {
        let manner = request.manner;
        let mut options = ChatOptions::default()
            .with_max_tokens(manner.most_tokens + manner.thinking.unwrap_or(0))
            .with_normalize_reasoning_content(true);
        if !request.may_call && !request.tools.is_empty() {
            options = options.with_tool_choice(ToolChoice::None);
        }
        if let Some(sampling) = manner.sampling {
            options = options.with_temperature(sampling.temperature.into()).with_seed(sampling.seed);
        }
        match (manner.thinking, self.api) {
            (None, _) | (Some(0), Api::Anthropic) => options,
            (Some(budget), Api::Anthropic) => options.with_reasoning_effort(ReasoningEffort::Budget(budget)),
            (Some(budget), Api::OpenAi) => {
                let mut body = json!({ "reasoning_effort": if budget > 0 { "medium" } else { "none" } });
                if !self.is_vendors {
                    // llama.cpp and vLLM leave it to the chat template.
                    body["chat_template_kwargs"] = json!({ "enable_thinking": budget > 0 });
                }
                options.with_extra_body(body)
            }
        }
    }

    fn failure(&self, error: &Error) -> Failure {
        let why = match web(error) {
            Some(webc::Error::Reqwest(_)) => return Failure::Unreachable,
            Some(webc::Error::ResponseFailedStatus { status, body, .. }) => {
                let body: Json = serde_json::from_str(body).unwrap_or_default();
                let message = body["error"]["message"].as_str().unwrap_or_default();
                let lengths = ["prompt is too long", "context length", "context size", "context window"];
                if lengths.iter().any(|words| message.contains(words)) {
                    return Failure::TooLong(body["error"]["n_prompt_tokens"].as_u64());
                }
                // Servers quote a part of a key that they refuse.
                format!(
                    "the model's server answered {status}: {}",
                    if *status == 401 { "check the key" } else { message }
                )
            }
            // The library's own message would hold the whole prompt.
            _ => "the model's server gave a reply that can't be read".into(),
        };
        Failure::Other(why.replace(&self.key, "[key]"))
    }
}

fn read_key(file: &Path) -> Result<String> {
    ensure!(file.metadata()?.permissions().mode() & 0o077 == 0, "others can read it: run `chmod 600` on it");
    std::fs::read_to_string(file).context("it must belong to the user that leadsman runs as")
}

fn web(error: &Error) -> Option<&webc::Error> {
    match error {
        Error::WebModelCall { webc_error, .. } => Some(webc_error),
        _ => None,
    }
}

/// As the vendors' own clients do it, but for a failure to connect: at sea that is no passing fault.
fn pause_before_retry(error: &Error, retries: i32) -> Option<Duration> {
    let backed_off = 0.5 * 2f64.powi(retries) * (1.0 - 0.25 * fastrand::f64());
    let seconds = match web(error)? {
        webc::Error::Reqwest(error) => (!error.is_connect()).then_some(backed_off)?,
        webc::Error::ResponseFailedStatus { status, body, headers } => {
            let header = |name: &str| headers.get(name)?.to_str().ok();
            let is_passing = matches!(status.as_u16(), 408 | 409 | 429 | 500..) && !body.contains("insufficient_quota");
            header("x-should-retry").and_then(|should| should.parse().ok()).unwrap_or(is_passing).then_some(())?;
            let number = |name| header(name)?.parse::<f64>().ok();
            let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok();
            let asked = number("retry-after-ms").map(|millis| millis / 1000.0).or(number("retry-after"));
            let asked = asked.or_else(|| Some(date()?.duration_since(jiff::Timestamp::now()).as_secs_f64()));
            asked.filter(|seconds| (0.0..=LONGEST_RETRY_AFTER).contains(seconds)).unwrap_or(backed_off)
        }
        _ => return None,
    };
    Some(Duration::from_secs_f64(seconds))
}
