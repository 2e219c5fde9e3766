//! From a question to tool calls to an answer. A model only works out what was asked.

mod clauses;
mod decide;
mod follow_up;
mod names;
mod router;
mod rules;
mod understand;

pub use router::Router;

use crate::gate::Gate;
use crate::inference::{Cache, return_freed_memory};
use crate::measure::{MINUTE, Millis};
use crate::speech::Style;
use crate::tools::Query;
use crate::tools::words::Subject;
use anyhow::{Context, Result, ensure};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use understand::Listener;

/// In bytes. A spoken question is a tenth of this.
pub const LONGEST_QUESTION: usize = 1000;
/// After this long, "and starboard?" no longer follows anything.
const MEMORY: Millis = 15 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rung {
    Router,
    /// No tool answered: not understood, out of scope, or asked back.
    None,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub answer: String,
    pub by: Rung,
    pub calls: Vec<String>,
    #[serde(skip)]
    pub has_gaps: bool,
}

/// One thing that was asked.
#[derive(Clone)]
struct Asked {
    subject: &'static Subject,
    query: Query,
}

/// What a question comes to.
#[derive(Clone, Default)]
pub struct Plan {
    asked: Vec<Asked>,
    /// Said after the answers, or in place of them.
    remark: Option<String>,
    /// The question, and the subjects that it was torn between.
    torn: Option<(String, [&'static Subject; 2])>,
}

#[derive(Clone, Default)]
pub struct Conversation {
    last: Plan,
    /// The last thing that was answered, which a refusal in between doesn't displace.
    topic: Vec<Asked>,
    /// The MMSI of the vessel last spoken of.
    focus: Option<String>,
    pub at: Millis,
}

pub struct Assistant {
    pub gate: Arc<Gate>,
    router: Mutex<Option<Router>>,
}

impl Assistant {
    pub fn new(gate: Arc<Gate>) -> Self {
        Self { gate, router: Mutex::default() }
    }

    /// Loads it on first use, which may fetch and fit.
    pub fn router(&self) -> Result<MappedMutexGuard<'_, Router>> {
        let mut slot = self.router.lock();
        if slot.is_none() {
            let loaded =
                Cache::open().and_then(|cache| Router::load(&cache, self.gate.boat.config.router.phrasings.as_deref()));
            return_freed_memory();
            *slot = Some(loaded.context(
                "I can't understand questions without my model. With internet, run `leadsman models fetch`",
            )?);
        }
        MutexGuard::try_map(slot, Option::as_mut).ok().context("the router is not loaded")
    }

    pub fn understand(&self, conversation: &mut Conversation, question: &str) -> Result<Plan> {
        ensure!(question.len() <= LONGEST_QUESTION, "a question can have at most {LONGEST_QUESTION} bytes");
        let now = self.gate.boat.now();
        if (now - conversation.at).abs() > MEMORY {
            *conversation = Conversation::default();
        }
        // An emergency waits for no model, and needs none.
        let plan = match rules::emergency(question) {
            Some(plan) => plan,
            None => Listener { router: &mut *self.router()?, boat: &self.gate.boat, conversation }.hear(question)?,
        };
        if !plan.asked.is_empty() {
            conversation.topic = plan.asked.clone();
        }
        (conversation.last, conversation.at) = (plan.clone(), now);
        Ok(plan)
    }

    pub fn reply(&self, caller: &str, conversation: &mut Conversation, question: &str) -> Result<Answer> {
        let before = conversation.clone();
        loop {
            let plan = self.understand(conversation, question)?;
            let answer = self.answer(caller, conversation, &plan);
            // Just after connecting, what looks old or missing is worth a short wait.
            if !(answer.has_gaps && self.gate.boat.is_settling()) {
                return Ok(answer);
            }
            *conversation = before.clone();
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn answer(&self, caller: &str, conversation: &mut Conversation, plan: &Plan) -> Answer {
        let mut answer = Answer { answer: String::new(), by: Rung::None, calls: Vec::new(), has_gaps: false };
        let mut sentences: Vec<String> = Vec::new();
        for Asked { subject, query } in &plan.asked {
            match self.gate.run(caller, query) {
                Ok(report) => {
                    let voice = crate::speech::Voice { style: Style::Spoken, ..report.voice };
                    sentences.extend(report.facts.iter().map(|fact| voice.sentence(fact)));
                    conversation.focus = report.focus.or(conversation.focus.take());
                    answer.calls.push(query.tool.name.to_owned());
                    (answer.by, answer.has_gaps) = (Rung::Router, answer.has_gaps || report.has_gaps);
                }
                Err(refusal) => {
                    sentences.push(subject.reply.clone().unwrap_or_else(|| format!("I can't answer that: {refusal}.")))
                }
            }
        }
        for sentence in sentences.into_iter().chain(plan.remark.clone()) {
            if !answer.answer.contains(&sentence) {
                answer.answer = format!("{} {sentence}", answer.answer).trim_start().to_owned();
            }
        }
        answer
    }
}

impl Plan {
    fn asking(subject: &'static Subject, query: Query) -> Self {
        Self { asked: vec![Asked { subject, query }], ..Self::default() }
    }

    fn saying(remark: impl Into<String>) -> Self {
        Self { remark: Some(remark.into()), ..Self::default() }
    }

    fn declining(subject: &str) -> Self {
        Self { remark: Subject::known(subject).reply.clone(), ..Self::default() }
    }
}
