//! From a question to tool calls to an answer, up the ladder: router, local model, cloud agent.

mod clauses;
mod cloud;
mod decide;
mod follow_up;
pub mod ledger;
pub mod lesson;
mod local;
mod names;
mod opinion;
mod plan;
mod router;
mod rules;
mod understand;

pub use local::Local;
pub use router::Router;

use crate::agent::Kit;
use crate::agent::servers::Servers;
use crate::gate::Gate;
use crate::inference::{Cache, return_freed_memory};
use crate::measure::{MINUTE, Millis};
use crate::speech::{Style, Voice};
use crate::tools::Argument;
use anyhow::{Context, Result, ensure};
use cloud::Cloud;
use opinion::Opinions;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use plan::{Asked, Plan};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::task::spawn_blocking;
use understand::Listener;

pub const ASK_DESCRIPTION: &str = "Ask anything about this boat, now or past, in plain words";
pub const QUESTION: Argument = Argument { name: "question", is_required: true, example: "" };
/// In bytes. A spoken question is a tenth of this.
pub const LONGEST_QUESTION: usize = 1000;
/// After this long, "and starboard?" no longer follows anything.
const MEMORY: Millis = 15 * MINUTE;
/// How many earlier turns the cloud agent is shown.
const RECALLED: usize = 3;

/// What is asked to work a question out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum By {
    /// The lowest rung that can
    #[default]
    Auto,
    Router,
    Local,
    Cloud,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rung {
    Router,
    Local,
    Cloud,
    /// No tool answered: not understood, out of scope, or asked back.
    None,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub answer: String,
    pub by: Rung,
    pub calls: Vec<String>,
}

impl Answer {
    /// A sentence is said once, however many tools give it.
    fn new(by: Rung, calls: Vec<String>, sentences: impl IntoIterator<Item = String>) -> Self {
        let join = |said: String, more: String| if said.contains(&more) { said } else { said + " " + &more };
        Self { answer: sentences.into_iter().fold(String::new(), join).trim_start().to_owned(), by, calls }
    }
}

#[derive(Clone, Default)]
pub struct Conversation {
    last: Plan,
    /// The last thing that was answered, which a refusal in between doesn't displace.
    topic: Vec<Asked>,
    /// The MMSI of the vessel last spoken of.
    focus: Option<String>,
    /// The last questions, with their answers.
    said: Vec<(String, String)>,
    pub at: Millis,
}

/// One attempt at a question, on the two lower rungs.
struct Attempt {
    answer: Answer,
    conversation: Conversation,
    opinions: Opinions,
    has_gaps: bool,
}

pub struct Assistant {
    pub gate: Arc<Gate>,
    pub servers: Arc<Servers>,
    router: Mutex<Option<Router>>,
    is_loading: AtomicBool,
    local: Local,
    cloud: Arc<Cloud>,
}

impl Assistant {
    pub fn new(gate: Arc<Gate>) -> Result<Arc<Self>> {
        let config = &gate.boat.config;
        let servers =
            Servers::new(&config.mcp).inspect_err(|error| gate.boat.report("servers", Some(format!("{error:#}"))));
        Ok(Arc::new(Self {
            servers: Arc::new(servers.unwrap_or_default()),
            router: Mutex::default(),
            is_loading: false.into(),
            local: Local::new(config.local.clone())?,
            cloud: Arc::new(Cloud::new(config.cloud.clone(), gate.boat.data.clone())),
            gate,
        }))
    }

    /// Loads it on first use, which may fetch and fit.
    pub fn router(&self) -> Result<MappedMutexGuard<'_, Router>> {
        let mut slot = self.router.lock();
        if slot.is_none() {
            self.is_loading.store(true, Ordering::Relaxed);
            let loaded =
                Cache::open().and_then(|cache| Router::load(&cache, self.gate.boat.config.router.phrasings.as_deref()));
            // That takes milliseconds, which the first question need not wait for.
            std::thread::spawn(|| {
                std::thread::sleep(Duration::from_secs(1));
                return_freed_memory();
            });
            self.is_loading.store(false, Ordering::Relaxed);
            *slot = Some(loaded.context(
                "I can't understand questions without my model. With internet, run `leadsman models fetch`",
            )?);
        }
        MutexGuard::try_map(slot, Option::as_mut).ok().context("the router is not loaded")
    }

    /// Whether a question would get its turn. Fitting may rightly take minutes.
    pub fn is_responsive(&self, patience: Duration) -> bool {
        self.is_loading.load(Ordering::Relaxed) || self.router.try_lock_for(patience).is_some()
    }

    /// The conversation that these questions would have left.
    pub async fn recall(self: &Arc<Self>, earlier: Vec<String>) -> Result<Conversation> {
        if earlier.is_empty() {
            return Ok(Conversation::default());
        }
        let assistant = self.clone();
        let follow = move |mut conversation, question: &String| {
            _ = assistant.understand(&mut conversation, question, &mut Opinions::default());
            conversation
        };
        Ok(spawn_blocking(move || earlier.iter().fold(Conversation::default(), follow)).await?)
    }

    pub async fn reply(
        self: &Arc<Self>,
        caller: &str,
        by: By,
        conversation: &mut Conversation,
        question: &str,
    ) -> Result<Answer> {
        ensure!(question.len() <= LONGEST_QUESTION, "a question can have at most {LONGEST_QUESTION} bytes");
        self.gate.boat.synced().await;
        if (self.gate.boat.now() - conversation.at).abs() > MEMORY {
            *conversation = Conversation::default();
        }
        let mut ashore = None;
        if by == By::Cloud && !rules::stays_aboard(question) {
            self.cloud.check()?;
            ashore = Some(self.ask_cloud(caller, conversation, question).await);
        }
        let answer = if let Some(Ok(answer)) = ashore {
            answer
        } else {
            let aboard = self.ask_aboard(caller, by, conversation, question).await?;
            if by == By::Auto && conversation.last.passes_on() && self.cloud.is_set_up() {
                ashore = Some(self.ask_cloud(caller, conversation, question).await);
            }
            match ashore {
                Some(Ok(answer)) => answer,
                Some(Err(why)) => Answer::new(aboard.by, aboard.calls, [aboard.answer, why.to_owned()]),
                None => aboard,
            }
        };
        if self.cloud.is_set_up() {
            conversation.said.drain(..conversation.said.len().saturating_sub(RECALLED - 1));
            conversation.said.push((question.to_owned(), answer.answer.clone()));
        }
        Ok(answer)
    }

    async fn ask_cloud(
        &self,
        caller: &str,
        conversation: &mut Conversation,
        question: &str,
    ) -> Result<Answer, &'static str> {
        let kit = Kit::new(self.gate.clone(), self.servers.clone(), format!("cloud:{caller}"));
        let answer = self.cloud.ask(kit, conversation.said.clone(), question.to_owned()).await?;
        // What follows is about this answer, of which the router knows nothing.
        let said = std::mem::take(&mut conversation.said);
        *conversation = Conversation { said, at: self.gate.boat.now(), ..Conversation::default() };
        Ok(answer)
    }

    /// The router, and the local model where that is in doubt. The router is free for others while the model thinks.
    async fn ask_aboard(
        self: &Arc<Self>,
        caller: &str,
        by: By,
        conversation: &mut Conversation,
        question: &str,
    ) -> Result<Answer> {
        let mut opinions = self.local.opinions(by)?;
        let deadline = self.local.deadline(by);
        loop {
            let (assistant, asking) = (self.clone(), (caller.to_owned(), conversation.clone(), question.to_owned()));
            let attempt = spawn_blocking(move || assistant.attempt(&asking.0, asking.1, &asking.2, opinions)).await??;
            opinions = attempt.opinions;
            if opinions.is_in_doubt() {
                self.local.consult(&mut opinions, deadline).await?;
            } else if !(attempt.has_gaps && self.gate.boat.is_settling().await) {
                *conversation = attempt.conversation;
                return Ok(attempt.answer);
            }
        }
    }

    fn understand(&self, conversation: &mut Conversation, question: &str, opinions: &mut Opinions) -> Result<Plan> {
        ensure!(question.len() <= LONGEST_QUESTION, "it is too long");
        // An emergency waits for no model, and needs none.
        let plan = match rules::emergency(question) {
            Some(plan) => plan,
            None => Listener { router: &mut *self.router()?, boat: &self.gate.boat, conversation, opinions }
                .hear(question)?,
        };
        if !plan.asked.is_empty() {
            conversation.topic = plan.asked.clone();
        }
        (conversation.last, conversation.at) = (plan.clone(), self.gate.boat.now());
        Ok(plan)
    }

    /// No tool is called while the local model is still to be heard.
    fn attempt(
        &self,
        caller: &str,
        mut conversation: Conversation,
        question: &str,
        mut opinions: Opinions,
    ) -> Result<Attempt> {
        let plan = self.understand(&mut conversation, question, &mut opinions)?;
        let (mut sentences, mut calls, mut has_gaps) = (Vec::new(), Vec::new(), false);
        for Asked { subject, query } in plan.asked.iter().filter(|_| !opinions.is_in_doubt()) {
            match self.gate.run(caller, query) {
                Ok(report) => {
                    let voice = Voice { style: Style::Spoken, ..report.voice };
                    sentences.extend(report.facts.iter().map(|fact| voice.sentence(fact)));
                    conversation.focus = report.focus.or(conversation.focus.take());
                    calls.push(query.tool.name.to_owned());
                    has_gaps |= report.has_gaps;
                }
                Err(refusal) => {
                    sentences.push(subject.reply.clone().unwrap_or_else(|| format!("I can't answer that: {refusal}.")))
                }
            }
        }
        let by = match () {
            () if calls.is_empty() => Rung::None,
            () if opinions.has_any() => Rung::Local,
            () => Rung::Router,
        };
        let answer = Answer::new(by, calls, sentences.into_iter().chain(plan.remark));
        Ok(Attempt { answer, conversation, opinions, has_gaps })
    }
}
