//! The third rung: the agent loop on a model ashore, within a budget, and never waited for while the link is down.

use super::ledger::{Entry, Today};
use super::{Answer, Rung};
use crate::agent::{Agent, Failure, Kit, Manner, Message, Model, Remote, Turn, Usage};
use crate::config::{self, DataDir};
use crate::measure::{MINUTE, Millis, wall_clock};
use crate::speech::plain_up_to;
use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use tokio::task::spawn_blocking;
use tracing::{info, warn};

const PERSONA: &str = include_str!("../../models/persona.txt");
const ITS_OWN: &str = "From the cloud model, not the instruments:";
/// In bytes: about half a minute of speech.
const LONGEST_ADDITION: usize = 500;
const MOST_TOKENS: u32 = 400;
/// When the link was last found down. It is a file, so that commands with no daemon know it too.
const DOWN: &str = "cloud-down.json";
/// After this long with no probe, the link is tried again.
const DOWN_FOR: Millis = 5 * MINUTE;
const PROBE_EVERY: Duration = Duration::from_secs(20);

const OUT_OF_REACH: &str = "The cloud model is out of reach.";
const SPENT: &str = "Today's cloud budget is spent.";
const FAILED: &str = "The cloud model failed: see the log.";

pub struct Cloud {
    settings: config::Cloud,
    data: DataDir,
    model: OnceLock<Model>,
    probe: Mutex<Option<tokio::task::JoinHandle<()>>>,
    /// One turn at a time waits for the ledger, however many are asked.
    queue: tokio::sync::Mutex<()>,
}

impl Cloud {
    pub fn new(settings: config::Cloud, data: DataDir) -> Self {
        Self { settings, data, model: OnceLock::new(), probe: Mutex::default(), queue: Default::default() }
    }

    pub fn is_set_up(&self) -> bool {
        self.settings.model.is_some()
    }

    pub fn check(&self) -> Result<&Model> {
        match self.model.get() {
            Some(model) => Ok(model),
            None => Remote::new(&self.settings).map(|remote| self.model.get_or_init(|| Model::Remote(remote))),
        }
    }

    /// The error is a sentence for the skipper.
    pub async fn ask(
        self: &Arc<Self>,
        kit: Kit,
        said: Vec<(String, String)>,
        question: String,
    ) -> Result<Answer, &'static str> {
        let cloud = self.clone();
        // A task of its own, so that a client that hangs up leaves the ledger whole.
        let task = tokio::spawn(async move {
            let mut kit = kit;
            let turn = cloud.take_turn(&mut kit, said, &question).await;
            (kit.facts, turn)
        });
        let (facts, turn) = task.await.map_err(|_| FAILED)?;
        let turn = turn
            .unwrap_or_else(|error| Turn { failure: Some(Failure::Other(format!("{error:#}"))), ..Turn::default() });
        let addition = match &turn.failure {
            None => Ok(plain_up_to(LONGEST_ADDITION, &turn.words)),
            Some(Failure::Unreachable | Failure::TooSlow) => Err(OUT_OF_REACH),
            Some(Failure::OverBudget) => Err(SPENT),
            Some(failure) => {
                warn!("the cloud model failed: {failure}");
                Err(FAILED)
            }
        };
        let addition = match addition {
            Ok(words) if words.contains(char::is_alphanumeric) => Some(format!("{ITS_OWN} {words}.")),
            Ok(_) if facts.is_empty() => return Err("The cloud model had nothing to say."),
            Ok(_) => None,
            Err(why) if facts.is_empty() => return Err(why),
            Err(why) => Some(why.to_owned()),
        };
        Ok(Answer::new(Rung::Cloud, turn.calls, facts.into_iter().chain(addition)))
    }

    async fn take_turn(self: &Arc<Self>, kit: &mut Kit, said: Vec<(String, String)>, question: &str) -> Result<Turn> {
        let (model, settings, started) = (self.check()?, &self.settings, Instant::now());
        let patience = Duration::from_secs(settings.seconds.into());
        let _turn = tokio::time::timeout(patience, self.queue.lock()).await.map_err(|_| anyhow!("it is busy"))?;
        if self.is_down() {
            self.watch_link();
            return Ok(Turn { failure: Some(Failure::Unreachable), ..Turn::default() });
        }
        let data = self.data.clone();
        let today = spawn_blocking(move || Today::open(&data)).await??;
        let cost = |usage: Usage| settings.prices.map(|prices| usage.cost(prices));
        let can_afford = |usage: Usage| {
            today.tokens + usage.tokens() < settings.daily_tokens
                && settings.daily_cost.zip(cost(usage)).is_none_or(|(most, cost)| today.cost + cost < most)
        };
        let manner = Manner { most_tokens: MOST_TOKENS, ..Manner::default() };
        let agent = Agent {
            model,
            persona: PERSONA,
            manner,
            most_steps: settings.most_steps,
            patience,
            can_afford: &can_afford,
        };
        let mut history =
            said.into_iter().flat_map(|(asked, told)| [Message::user(asked), Message::assistant(told)]).collect();
        let turn = agent.turn(&mut history, question, kit).await;

        let is_silent = turn.failure == Some(Failure::TooSlow) && turn.usage == Usage::default();
        if is_silent || turn.failure == Some(Failure::Unreachable) {
            warn!("the cloud model is out of reach; questions won't wait for it until it is back");
            self.mark_down(true);
            self.watch_link();
        }
        let entry = Entry {
            at: wall_clock(),
            model: settings.model.clone().unwrap_or_default(),
            usage: turn.usage,
            cost: cost(turn.usage),
            ms: started.elapsed().as_millis() as u64,
            outcome: turn.failure.as_ref().map_or("ok".into(), Failure::to_string),
        };
        spawn_blocking(move || today.add(&entry))
            .await?
            .unwrap_or_else(|error| warn!("can't keep the cloud's bill: {error}"));
        Ok(turn)
    }

    fn is_down(&self) -> bool {
        self.data.read::<Millis>(DOWN).ok().flatten().is_some_and(|at| (wall_clock() - at).abs() < DOWN_FOR)
    }

    fn mark_down(&self, is_down: bool) {
        _ = self.data.write(DOWN, &is_down.then(wall_clock));
    }

    /// Probes in the background until the link is back.
    fn watch_link(self: &Arc<Self>) {
        let (mut probe, cloud) = (self.probe.lock(), self.clone());
        if probe.as_ref().is_some_and(|probe| !probe.is_finished()) {
            return;
        }
        *probe = Some(tokio::spawn(async move {
            let Ok(Model::Remote(remote)) = cloud.check() else { return };
            loop {
                tokio::time::sleep(PROBE_EVERY).await;
                let is_back = remote.is_in_reach().await;
                let marking = cloud.clone();
                _ = spawn_blocking(move || marking.mark_down(!is_back)).await;
                if is_back {
                    return info!("the cloud model is in reach again");
                }
            }
        }));
    }
}
