//! `leadsman ask`: one question, or a conversation on standard input.

use super::context::Context;
use super::output::{checked, print, print_json};
use crate::assistant::{By, LONGEST_QUESTION};
use crate::serve::{Client, Reply, Request, Via};
use crate::speech::printable;
use anyhow::Result;
use serde_json::json;
use std::io::{IsTerminal, stdin};
use std::process::ExitCode;
use tokio::io::{AsyncBufReadExt, BufReader};
use uuid::Uuid;

pub async fn run(context: &Context, question: Vec<String>, by: By) -> Result<ExitCode> {
    let client = context.client().await?;
    let show =
        |reply: Reply| if context.options.json { print_json(&reply.json) } else { print(printable(&reply.text)) };
    if !question.is_empty() {
        show(checked(
            client.request(Via::Cli, Request::Ask { question: question.join(" "), conversation: None, by }).await,
        )?)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Client::Local(desk) = &client {
        // A failure is told when a question needs the router; an emergency doesn't.
        let desk = desk.clone();
        tokio::task::spawn_blocking(move || _ = desk.assistant.router()).await?;
    }
    let (mut lines, mut conversation) = (BufReader::new(tokio::io::stdin()).split(b'\n'), Uuid::new_v4());
    loop {
        if stdin().is_terminal() {
            eprint!("> ");
        }
        let Some(line) = lines.next_segment().await? else { return Ok(ExitCode::SUCCESS) };
        let question = String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim().to_owned();
        if question.is_empty() {
            conversation = Uuid::new_v4();
        } else if question.len() > LONGEST_QUESTION {
            // Each question gets its line, or a script's answers would be out of step.
            let text = format!("I can't take a question of more than {LONGEST_QUESTION} bytes.");
            show(Reply {
                json: json!({ "answer": text, "by": "none", "calls": [], "ms": 0.0 }),
                text,
                ..Reply::default()
            })?;
        } else {
            show(checked(
                client
                    .request(Via::Cli, Request::Ask { question, conversation: Some(conversation.to_string()), by })
                    .await,
            )?)?;
        }
    }
}
