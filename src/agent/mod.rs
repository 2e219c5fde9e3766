//! The agent loop, over any model and any tools. The cloud rung and the experiments both run it.

mod kit;
mod local;
mod remote;
pub mod servers;
mod usage;

pub use genai::chat::ChatMessage as Message;
pub use kit::{Kit, Spec};
pub use remote::Remote;
pub use usage::Usage;

use crate::inference::language::{Sampling, Worker};
use crate::tools::Arguments;
use genai::chat::{MessageContent, ToolResponse};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

/// In bytes. More than this of a tool's result is cut off.
const LONGEST_RESULT: usize = 16_000;
const MOST_CALLS_A_STEP: usize = 8;

pub enum Model {
    Local(Worker),
    Remote(Remote),
}

pub trait Toolbox {
    fn specs(&self) -> Vec<Spec>;
    /// An error is for the model to read.
    fn call(&mut self, name: &str, arguments: Arguments) -> impl Future<Output = anyhow::Result<String>> + Send;
}

#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// For one reply.
    pub most_tokens: u32,
    /// None leaves it to the model's server: some refuse to be told.
    pub sampling: Option<Sampling>,
    /// A budget in tokens, where 0 is off. None leaves it to the model.
    pub thinking: Option<u32>,
}

#[derive(Debug, PartialEq, strum::Display)]
pub enum Failure {
    #[strum(to_string = "the model is out of reach")]
    Unreachable,
    #[strum(to_string = "the model took too long")]
    TooSlow,
    /// With the prompt's tokens, where they are known.
    #[strum(to_string = "the prompt is too long for the model")]
    TooLong(Option<u64>),
    #[strum(to_string = "the model reached its limit of steps")]
    OutOfSteps,
    #[strum(to_string = "the day's budget is spent")]
    OverBudget,
    #[strum(to_string = "{0}")]
    Other(String),
}

/// What a model is given for one step.
struct Request<'a> {
    persona: &'a str,
    history: &'a [Message],
    tools: &'a [Spec],
    may_call: bool,
    manner: Manner,
}

#[derive(Default)]
pub struct Turn {
    pub words: String,
    pub calls: Vec<String>,
    pub usage: Usage,
    pub failure: Option<Failure>,
}

pub struct Agent<'a> {
    pub model: &'a Model,
    pub persona: &'a str,
    pub manner: Manner,
    pub most_steps: usize,
    pub patience: Duration,
    /// Whether what a turn has used so far leaves room for another step.
    pub can_afford: &'a (dyn Fn(Usage) -> bool + Sync),
}

impl Agent<'_> {
    /// A turn that fails leaves the history as it was.
    pub async fn turn(&self, history: &mut Vec<Message>, question: &str, tools: &mut impl Toolbox) -> Turn {
        let (mut turn, before, deadline) = (Turn::default(), history.len(), Instant::now() + self.patience);
        history.push(Message::user(question));
        let steps = timeout_at(deadline, self.steps(history, tools, &mut turn)).await;
        turn.failure = steps.unwrap_or(Err(Failure::TooSlow)).err();
        if turn.failure.is_some() {
            history.truncate(before);
        }
        turn
    }

    async fn steps(
        &self,
        history: &mut Vec<Message>,
        tools: &mut impl Toolbox,
        turn: &mut Turn,
    ) -> Result<(), Failure> {
        let (mut answered, mut may_call) = (Vec::new(), true);
        for step in 1..=self.most_steps {
            if !(self.can_afford)(turn.usage) {
                return Err(Failure::OverBudget);
            }
            let (reply, usage) = self.step(history, &tools.specs(), may_call).await?;
            turn.usage += usage;
            let calls: Vec<_> = reply.tool_calls().into_iter().cloned().collect();
            if calls.is_empty() {
                turn.words = reply.into_joined_texts().unwrap_or_default().trim().to_owned();
                // Some servers refuse an empty message in a later turn.
                history.push(Message::assistant(if turn.words.is_empty() { "-" } else { &turn.words }));
                return Ok(());
            }
            history.push(Message::assistant(reply));
            let (mut results, known) = (Vec::new(), answered.len());
            for (index, call) in calls.iter().enumerate() {
                let asked = (call.fn_name.clone(), call.fn_arguments.clone());
                let result = match answered.iter().find(|(earlier, _)| *earlier == asked) {
                    Some((_, result)) => String::clone(result),
                    None if index >= MOST_CALLS_A_STEP => format!("Error: at most {MOST_CALLS_A_STEP} calls at a time"),
                    None => {
                        turn.calls.push(asked.0.clone());
                        let result = result_of(tools, &asked.0, &asked.1).await;
                        answered.push((asked, result.clone()));
                        result
                    }
                };
                results.push(ToolResponse::from_tool_call(call, result));
            }
            history.push(results.into());
            if answered.len() == known {
                history.truncate(history.len() - 2);
            }
            // A model that only repeats itself must now answer, as must one that has a single step left.
            may_call = answered.len() > known && step + 1 < self.most_steps;
        }
        Err(Failure::OutOfSteps)
    }

    /// One request, whose calls are not made.
    pub async fn step(
        &self,
        history: &[Message],
        tools: &[Spec],
        may_call: bool,
    ) -> Result<(MessageContent, Usage), Failure> {
        let request = Request { persona: self.persona, history, tools, may_call, manner: self.manner };
        match self.model {
            Model::Local(worker) => local::step(worker, &request).await,
            Model::Remote(remote) => remote.step(&request).await,
        }
    }
}

async fn result_of(tools: &mut impl Toolbox, name: &str, arguments: &serde_json::Value) -> String {
    let result = tools.call(name, arguments.as_object().cloned().unwrap_or_default()).await;
    let mut result = result.unwrap_or_else(|error| format!("Error: {error:#}"));
    if result.len() > LONGEST_RESULT {
        result.replace_range(result.floor_char_boundary(LONGEST_RESULT).., " [cut off]");
    }
    result
}
