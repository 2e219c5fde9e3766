//! A Wyoming `handle` service, which a Home Assistant voice pipeline can use as its conversation agent.

use super::Desk;
use super::desk::Thread;
use super::door::Door;
use super::guard::{Caller, Doorkeeper};
use super::protocol::LARGEST_REQUEST;
use super::socket::read_line;
use crate::assistant::By;
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncBufRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tracing::warn;

const IDLE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    data: Option<Map<String, Json>>,
    data_length: Option<usize>,
    payload_length: Option<usize>,
}

/// An event's type and data; None at the end of the stream. No event that is served has a use for a payload.
async fn read_event(from: &mut (impl AsyncBufRead + Unpin)) -> Result<Option<(String, Json)>> {
    let line = read_line(from, LARGEST_REQUEST).await?;
    if line.is_empty() {
        return Ok(None);
    }
    let event: Event = serde_json::from_slice(&line)?;
    let (length, payload) = (event.data_length.unwrap_or(0), event.payload_length.unwrap_or(0));
    ensure!(length.max(payload) <= LARGEST_REQUEST, "an event's parts can have at most {LARGEST_REQUEST} bytes each");
    let mut rest = vec![0; length + payload];
    from.read_exact(&mut rest).await?;
    let mut data = event.data.unwrap_or_default();
    if length > 0 {
        data.extend(serde_json::from_slice::<Map<_, _>>(&rest[..length])?);
    }
    Ok(Some((event.kind, Json::Object(data))))
}

fn info() -> Json {
    let about = json!({
        "name": "leadsman", "installed": true, "version": env!("CARGO_PKG_VERSION"),
        "description": "Answers questions about the boat", "attribution": { "name": "leadsman", "url": "" },
    });
    let (mut program, mut model) = (about.clone(), about);
    model["languages"] = json!(["en"]);
    program["models"] = json!([model]);
    json!({ "handle": [program] })
}

async fn send(stream: &mut BufReader<TcpStream>, kind: &str, data: &Json) -> Result<()> {
    let data = data.to_string();
    let head = json!({ "type": kind, "data_length": data.len() });
    Ok(stream.write_all(format!("{head}\n{data}").as_bytes()).await?)
}

async fn talk(stream: &mut BufReader<TcpStream>, caller: Caller, keeper: &Doorkeeper, desk: &Arc<Desk>) -> Result<()> {
    while let Some((kind, data)) = tokio::time::timeout(IDLE, read_event(stream)).await?? {
        ensure!(!keeper.is_too_fast(caller.0), "too many events a second");
        match kind.as_str() {
            "describe" => send(stream, "info", &info()).await?,
            "ping" => send(stream, "pong", &json!({ "text": data["text"] })).await?,
            "transcript" => {
                // With no id, the next sentence from the same address still follows this one.
                let id = data["context"]["conversation_id"].as_str().unwrap_or_default().to_owned();
                let question = data["text"].as_str().unwrap_or_default().to_owned();
                // A refusal is an answer too: `not-handled` would be shown as an error.
                let (kind, text) =
                    match desk.ask(&caller.by("wyoming"), By::Auto, Thread::named(Some(id)), question).await {
                        Ok(answer) => ("handled", answer.answer),
                        Err(error) => ("not-handled", error.to_string()),
                    };
                send(stream, kind, &json!({ "text": text, "context": data["context"] })).await?;
            }
            _ => {}
        }
    }
    Ok(())
}

pub async fn serve(listener: TcpListener, keeper: Doorkeeper, desk: Arc<Desk>) {
    let keeper = Arc::new(keeper);
    Door::keep(listener, |stream, client| {
        let (keeper, desk) = (keeper.clone(), desk.clone());
        async move {
            let mut stream = BufReader::new(stream);
            if !keeper.trusts(client) {
                if !keeper.is_too_fast(client) {
                    warn!("refused Wyoming from {client}: to let it in, add it to serve.allow");
                }
            } else if let Err(error) = talk(&mut stream, Caller(client), &keeper, &desk).await {
                _ = send(&mut stream, "error", &json!({ "text": error.to_string() })).await;
            }
        }
    })
    .await;
}
