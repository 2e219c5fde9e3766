//! The OpenAI-compatible API, by which Home Assistant and Open WebUI use the boat as a model.

use super::Desk;
use super::desk::Thread;
use super::guard::{Caller, refuse};
use crate::assistant::By;
use crate::gate::Refusal;
use crate::inference::hex;
use crate::measure::{SECOND, wall_clock};
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::sync::Arc;

const MODEL: &str = "leadsman";
/// How many earlier questions are gone through again where the conversation is not remembered.
const RECALLED: usize = 6;
/// Open WebUI asks the model for titles, tags and follow-ups in prompts that open with this.
const CHORE: &str = "### Task:";
const CHORE_DONE: &str = r#"{"title":"Leadsman","tags":[],"follow_ups":[],"queries":[]}"#;

#[derive(Deserialize)]
struct Chat {
    messages: Vec<Message>,
    stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
}

impl Message {
    fn text(&self) -> String {
        let parts = self.content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
        self.content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join(" ")
    }
}

pub async fn models() -> Json<Value> {
    Json(json!({ "object": "list", "data": [{ "id": MODEL, "object": "model", "created": 0, "owned_by": MODEL }] }))
}

pub async fn complete(State(desk): State<Arc<Desk>>, Extension(caller): Extension<Caller>, body: Bytes) -> Response {
    let chat: Chat = match serde_json::from_slice(&body) {
        Ok(chat) => chat,
        Err(error) => return refuse(StatusCode::BAD_REQUEST, &format!("can't read the request: {error}")),
    };
    let mut questions: Vec<String> =
        chat.messages.iter().filter(|message| message.role == "user").map(Message::text).collect();
    // A conversation is known by its questions so far.
    let id = |questions: &[String]| Some(hex(&Sha256::digest(questions.join("\0"))));
    let next_id = id(&questions);
    let Some(question) = questions.pop() else {
        return refuse(StatusCode::BAD_REQUEST, "there is no message from the user");
    };
    if question.trim_start().starts_with(CHORE) {
        return completion(&chat, CHORE_DONE);
    }
    let thread =
        Thread { id: id(&questions), next_id, earlier: questions.split_off(questions.len().saturating_sub(RECALLED)) };
    match desk.ask(&caller.by("chat"), By::Auto, thread, question).await {
        Ok(answer) => completion(&chat, &answer.answer),
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::NotAllowed(_))) => {
            refuse(StatusCode::FORBIDDEN, &error.to_string())
        }
        Err(error) => refuse(StatusCode::BAD_REQUEST, &format!("{error:#}")),
    }
}

fn completion(chat: &Chat, text: &str) -> Response {
    let (id, created) = (format!("chatcmpl-{}", uuid::Uuid::new_v4().simple()), wall_clock() / SECOND);
    let object = |kind: &str, choices: Value| json!({ "id": id, "object": kind, "created": created, "model": MODEL, "choices": choices });
    let counted = |mut object: Value| {
        object["usage"] = json!({ "prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0 });
        object
    };
    let message = json!({ "role": "assistant", "content": text });
    if chat.stream != Some(true) {
        return Json(counted(object(
            "chat.completion",
            json!([{ "index": 0, "message": message, "finish_reason": "stop" }]),
        )))
        .into_response();
    }
    let chunk = |choices| object("chat.completion.chunk", choices);
    let chunks = [
        Some(chunk(json!([{ "index": 0, "delta": message, "finish_reason": null }]))),
        Some(chunk(json!([{ "index": 0, "delta": {}, "finish_reason": "stop" }]))),
        (chat.stream_options["include_usage"] == true).then(|| counted(chunk(json!([])))),
    ];
    let events: String = chunks.iter().flatten().map(|chunk| format!("data: {chunk}\n\n")).collect();
    ([(header::CONTENT_TYPE, "text/event-stream")], events + "data: [DONE]\n\n").into_response()
}
