//! A stand-in for Anthropic's Messages API, written from its documentation. It refuses what the real one would.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};
use std::sync::Arc;

pub const KEY: &str = "sk-ant-stand-in-0123456789";

pub enum Reply {
    Say(String),
    Call(Vec<(String, Json)>),
    /// A status, and headers.
    Fail(u16, &'static [(&'static str, &'static str)]),
    Hang,
}

pub fn call(tool: &str, input: Json) -> Reply {
    Reply::Call(vec![(tool.into(), input)])
}

pub fn say(text: &str) -> Reply {
    Reply::Say(text.into())
}

type Script = Box<dyn FnMut(&Json) -> Reply + Send>;

struct Inner {
    script: Mutex<Script>,
    requests: Mutex<Vec<Json>>,
}

pub struct StandIn {
    pub url: String,
    inner: Arc<Inner>,
    _runtime: tokio::runtime::Runtime,
}

impl StandIn {
    pub fn new(script: impl FnMut(&Json) -> Reply + Send + 'static) -> Self {
        let inner = Arc::new(Inner { script: Mutex::new(Box::new(script)), requests: Mutex::default() });
        let routes = axum::Router::new().route("/v1/messages", axum::routing::post(messages)).with_state(inner.clone());
        let (url, _runtime) = crate::support::host(routes);
        Self { url, inner, _runtime }
    }

    pub fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut replies = Vec::from_iter(replies).into_iter();
        Self::new(move |_| replies.next().unwrap_or(Reply::Fail(400, &[])))
    }

    pub fn requests(&self) -> Vec<Json> {
        self.inner.requests.lock().clone()
    }
}

fn blocks<'a>(message: &'a Json, kind: &'a str) -> impl Iterator<Item = &'a Json> {
    message["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

/// The results in a request's last message.
pub fn results(request: &Json) -> Vec<String> {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    blocks(last, "tool_result").map(|block| block["content"].as_str().unwrap().to_owned()).collect()
}

fn is_valid(request: &Json) -> bool {
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let is_answered = |pair: &[Json]| {
        blocks(&pair[0], "tool_use")
            .map(|block| &block["id"])
            .eq(blocks(&pair[1], "tool_result").map(|block| &block["tool_use_id"]))
    };
    let is_tool = |tool: &Json| {
        regex::Regex::new(r"^[a-zA-Z0-9_-]{1,64}$").unwrap().is_match(tool["name"].as_str().unwrap_or_default())
            && tool["input_schema"]["type"] == "object"
            && tool["input_schema"].get("oneOf").is_none()
    };
    request["model"].is_string()
        && request["max_tokens"].is_u64()
        && request.get("temperature").is_none()
        && request.to_string().matches("cache_control").count() <= 4
        && messages.first().is_some_and(|first| first["role"] == "user")
        && messages.windows(2).all(is_answered)
        && request["tools"].as_array().into_iter().flatten().all(is_tool)
}

fn error(status: u16, message: &str) -> Response {
    let body = json!({ "type": "error", "error": { "type": "api_error", "message": message } });
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

async fn messages(
    State(inner): State<Arc<Inner>>,
    headers: HeaderMap,
    axum::Json(request): axum::Json<Json>,
) -> Response {
    inner.requests.lock().push(request.clone());
    let key = headers.get("x-api-key").and_then(|key| key.to_str().ok()).unwrap_or_default();
    if key != KEY {
        return error(401, &format!("invalid x-api-key {key}"));
    }
    if headers.get("anthropic-version").is_none_or(|version| version != "2023-06-01") || !is_valid(&request) {
        return error(400, "the request is not valid");
    }
    if request.to_string().len() > 30_000 {
        return error(400, "prompt is too long: 200001 tokens > 200000 maximum");
    }
    let reply = (inner.script.lock())(&request);
    let (content, stop) = match reply {
        Reply::Say(text) => (json!([{ "type": "text", "text": text }]), "end_turn"),
        Reply::Call(calls) => {
            let block = |(name, input)| json!({ "type": "tool_use", "id": format!("toolu_{}", fastrand::u32(..)), "name": name, "input": input });
            (calls.into_iter().map(block).collect(), "tool_use")
        }
        Reply::Fail(status, headers) => {
            let mut response = error(status, &format!("trouble for {key}"));
            response.headers_mut().extend(
                headers
                    .iter()
                    .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                    .collect::<HeaderMap>(),
            );
            return response;
        }
        Reply::Hang => std::future::pending().await,
    };
    let usage = json!({ "input_tokens": 100, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 700, "output_tokens": 50 });
    let message = json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": request["model"],
        "content": content, "stop_reason": stop, "stop_sequence": null, "usage": usage,
    });
    axum::Json(message).into_response()
}
