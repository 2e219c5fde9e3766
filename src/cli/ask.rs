//! `leadsman ask`: one question, or a conversation on standard input.

use super::context::Context;
use super::output::{checked, print, print_json};
use crate::assistant::{By, LONGEST_QUESTION};
use crate::lines::read_line;
use crate::serve::{Reply, Request, Via};
use crate::speech::printable;
use anyhow::Result;
use serde_json::json;
use std::io::{IsTerminal, stdin};
use std::process::ExitCode;
use tokio::io::BufReader;
use uuid::Uuid;

/// In bytes. Past this it is no list of questions that is being read.
const LONGEST_LINE: usize = 16 << 20;

pub async fn run(context: &Context, question: Vec<String>, by: By) -> Result<ExitCode> {
    let client = context.client().await?;
    let warm = client.warm_up();
    let show =
        |reply: Reply| if context.options.json { print_json(&reply.json) } else { print(printable(&reply.text)) };
    if !question.is_empty() {
        show(checked(
            client.request(Via::Cli, Request::Ask { question: question.join(" "), conversation: None, by }).await,
        )?)?;
        return Ok(ExitCode::SUCCESS);
    }
    warm.await;
    let (mut lines, mut conversation) = (BufReader::new(tokio::io::stdin()), Uuid::new_v4());
    loop {
        if stdin().is_terminal() {
            eprint!("> ");
        }
        let line = read_line(&mut lines, LONGEST_LINE).await?;
        if line.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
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
