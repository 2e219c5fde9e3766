//! Answers the questions that the signalk-wyoming plugin puts on `voice.command`, through that plugin.

use crate::assistant::By;
use crate::serve::{Desk, Request};
use crate::signalk::Server;
use crate::voice::sailorly;
use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value as Json, json};
use std::collections::VecDeque;
use std::sync::Arc;
use tracing::warn;

/// The plugin's limit, in characters.
const LONGEST: usize = 500;
const REMEMBERED: usize = 64;

pub async fn run(server: Server, desk: Arc<Desk>) {
    let (mut commands, mut answered) = (desk.boat.voice_commands(), VecDeque::new());
    while let Some(command) = commands.recv().await {
        let Some(question) = command["text"].as_str().filter(|_| !answered.contains(&command["id"])) else { continue };
        answered.truncate(REMEMBERED);
        command.get("id").into_iter().for_each(|id| answered.push_front(id.clone()));
        let satellite = command["satellite"].as_str();
        let request = Request::Ask {
            question: question.into(),
            conversation: Some(satellite.unwrap_or_default().into()),
            by: By::Auto,
        };
        let reply = desk.handle("voice:signalk", request).await;
        say(&server, &sailorly(&reply.text), satellite)
            .await
            .unwrap_or_else(|error| warn!("can't answer on Signal K: {error:#}"));
    }
}

async fn say(server: &Server, text: &str, satellite: Option<&str>) -> Result<()> {
    let mut parts: Vec<String> = Vec::new();
    let pieces = text
        .split_inclusive(". ")
        .flat_map(|sentence| sentence.split_inclusive(move |sign| sign == ' ' && sentence.len() > LONGEST));
    for piece in pieces {
        match parts.last_mut().filter(|part| part.len() + piece.len() <= LONGEST) {
            Some(part) => *part += piece,
            None => parts.push(piece.into()),
        }
    }
    for part in parts {
        let mut body: Json = json!({ "text": part.trim() });
        satellite.inspect(|satellite| body["targets"] = json!([satellite]));
        let status = server.request(Method::POST, "plugins/signalk-wyoming/api/say").json(&body).send().await?.status();
        ensure!(![401, 403].contains(&status.as_u16()), "that needs write access: run `leadsman setup`");
        ensure!(status.is_success(), "the signalk-wyoming plugin answered {status}");
    }
    Ok(())
}
