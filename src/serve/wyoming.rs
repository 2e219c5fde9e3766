//! A Wyoming `handle` service, which a Home Assistant voice pipeline can use as its conversation agent.

use super::Desk;
use super::desk::Thread;
use super::door::Door;
use super::guard::{Caller, Doorkeeper};
use super::protocol::LARGEST_REQUEST;
use crate::assistant::By;
use crate::voice::wyoming::{self, Event};
use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use std::sync::Arc;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tracing::warn;

const IDLE: Duration = Duration::from_secs(60);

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
    wyoming::send(stream, kind, data, &[]).await
}

async fn talk(stream: &mut BufReader<TcpStream>, caller: Caller, keeper: &Doorkeeper, desk: &Arc<Desk>) -> Result<()> {
    while let Some(Event { kind, data, .. }) =
        tokio::time::timeout(IDLE, wyoming::read(stream, LARGEST_REQUEST)).await??
    {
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
