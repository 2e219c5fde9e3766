//! One conversation of an experiment: each turn is taken, timed and graded.

use super::arm::{Arm, PROMPTS, Rig, Tools};
use super::questions::{Kind, Question, declines};
use super::{Experiment, Outcome, Part, Pinned, Tree, Truth, Turn};
use crate::agent::{self, Agent, Failure, Manner, Message, Model, Toolbox, Usage};
use crate::config::Prices;
use crate::inference::language::Sampling;
use anyhow::{Context, Result};
use std::time::{Duration, Instant};

const MOST_STEPS: usize = 6;
/// A local model pays for each token in time, and one that rambles has had its chance by then.
const MOST_TOKENS: (u32, u32) = (64, 512);
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Trial<'a> {
    experiment: &'a Experiment<'a>,
    model: Option<&'a Model>,
    persona: String,
    manner: Manner,
    prices: Option<Prices>,
    tools: Tools<'a>,
    history: Vec<Message>,
    /// What all its turns share.
    blank: Turn,
}

impl<'a> Trial<'a> {
    pub fn new(
        experiment: &'a Experiment,
        rig: &'a Rig,
        pinned: &Pinned,
        (name, model): (&str, Option<&'a Model>),
        repeat: u32,
        part: Part,
    ) -> Self {
        let seed = pinned.seed + u64::from(repeat);
        let manner = Manner {
            most_tokens: if matches!(model, Some(Model::Local(_))) { MOST_TOKENS.0 } else { MOST_TOKENS.1 },
            sampling: pinned.temperature.map(|temperature| Sampling { temperature, seed }),
            thinking: pinned.thinking,
        };
        let blank = Turn {
            model: name.into(),
            arm: rig.arm,
            repeat,
            part,
            index: 0,
            question: PROMPTS.probe.clone(),
            kind: None,
            truth: None,
            answer: String::new(),
            outcome: Outcome::Ungraded,
            calls: Vec::new(),
            usage: Usage::default(),
            cost: None,
            ms: 0.0,
            broken: Vec::new(),
        };
        Self {
            experiment,
            model,
            persona: rig.persona(),
            manner,
            prices: pinned.prices,
            tools: rig.tools(),
            history: Vec::new(),
            blank,
        }
    }

    fn agent(model: &'a Model, persona: &'a str, manner: Manner) -> Agent<'a> {
        Agent { model, persona, manner, most_steps: MOST_STEPS, patience: PATIENCE, can_afford: &|_| true }
    }

    /// The second of two like requests, so that what can be cached is.
    pub async fn probe(&mut self) -> Turn {
        let (mut taken, mut started) = (agent::Turn::default(), Instant::now());
        for model in [self.model; 2].into_iter().flatten() {
            let (agent, asked) =
                (Trial::agent(model, &self.persona, self.manner), [Message::user(PROMPTS.probe.as_str())]);
            started = Instant::now();
            taken = match tokio::time::timeout(PATIENCE, agent.step(&asked, &self.tools.specs(), true)).await {
                Ok(Ok((_, usage))) => agent::Turn { usage, ..agent::Turn::default() },
                failed => agent::Turn {
                    failure: Some(failed.ok().and_then(Result::err).unwrap_or(Failure::TooSlow)),
                    ..agent::Turn::default()
                },
            };
        }
        self.record(taken, started)
    }

    pub async fn ask(&mut self, index: usize, question: &Question) -> Result<Turn> {
        let before = self.experiment.stage.read().await?;
        let mut turn = self.blank.clone();
        if let Some(truth) = before.truth(&question.truth) {
            let shaped = self.shaped(question, &before).await;
            let started = Instant::now();
            let taken = self.take(question, &before, shaped.as_deref()).await;
            turn = self.record(taken, started);
            // A real boat moves while the model thinks.
            let after = self.experiment.stage.read().await?.truth(&question.truth);
            let is_right = |answer: &str| {
                let holds = |truth: &Truth| self.experiment.questions.is_right(question, truth, answer);
                anyhow::Ok(holds(&truth)? || after.as_ref().map_or(Ok(false), holds)?)
            };
            if turn.outcome == Outcome::Ungraded {
                turn.outcome = match is_right(&turn.answer)? {
                    true => Outcome::Right,
                    false if turn.answer.is_empty() || declines(&turn.answer) => Outcome::Declined,
                    false => Outcome::Wrong,
                };
            }
            turn.broken = std::mem::take(&mut self.tools.blanks);
            // Whatever the model made of it, the tool itself must give a reading as the server has it.
            if let Some(shaped) = shaped.filter(|_| question.kind == Kind::Retrieval)
                && !is_right(&shaped)?
            {
                turn.broken.extend(question.tool.clone());
            }
            turn.truth = Some(truth);
        }
        Ok(Turn { index, question: question.ask.clone(), kind: Some(question.kind), ..turn })
    }

    /// What the question's own tool says, in the arms that rest on the shaped tools.
    async fn shaped(&mut self, question: &Question, tree: &Tree) -> Option<String> {
        let rests_on_it =
            [Arm::Mcp, Arm::Cli, Arm::Ask, Arm::Deferred, Arm::Router, Arm::GivenShaped].contains(&self.blank.arm);
        let tool = question.tool.as_ref().filter(|_| rests_on_it)?;
        let mut arguments = question.arguments.clone();
        if let Some((path, _)) = arguments.get("path").and_then(|path| tree.find(path.as_str()?)) {
            arguments["path"] = path.into();
        }
        Some(self.tools.kit.call(tool, arguments).await.unwrap_or_else(|error| format!("Error: {error}")))
    }

    async fn take(&mut self, question: &Question, tree: &Tree, shaped: Option<&str>) -> agent::Turn {
        let failed = |error: anyhow::Error| agent::Turn {
            failure: Some(Failure::Other(format!("{error:#}"))),
            ..Default::default()
        };
        let Some(model) = self.model else {
            let answered = self.tools.ask(&question.ask).await;
            return answered.map_or_else(failed, |answer| agent::Turn {
                words: answer.answer,
                calls: answer.calls,
                ..Default::default()
            });
        };
        let given = |data: &str| format!("Instruments: {data}\n\n{}", question.ask);
        let text = match self.blank.arm {
            Arm::GivenRaw => Ok(given(&tree.raw(&question.truth).to_string())),
            Arm::GivenShaped => shaped.map(given).context("the question names no tool"),
            _ => Ok(question.ask.clone()),
        };
        match text {
            Ok(text) => {
                Trial::agent(model, &self.persona, self.manner).turn(&mut self.history, &text, &mut self.tools).await
            }
            Err(error) => failed(error),
        }
    }

    fn record(&self, taken: agent::Turn, started: Instant) -> Turn {
        let outcome = match taken.failure {
            None => Outcome::Ungraded,
            Some(Failure::TooLong(_)) => Outcome::TooLong,
            // It had every chance, and gave no answer.
            Some(Failure::OutOfSteps) => Outcome::Declined,
            Some(_) => Outcome::Failed,
        };
        let answer = match taken.failure {
            Some(failure @ Failure::TooLong(Some(tokens))) => format!("{failure}: {tokens} tokens"),
            Some(failure) => failure.to_string(),
            None => taken.words,
        };
        let (cost, ms) =
            (self.prices.map(|prices| taken.usage.cost(prices)), started.elapsed().as_micros() as f64 / 1000.0);
        Turn { answer, outcome, calls: taken.calls, usage: taken.usage, cost, ms, ..self.blank.clone() }
    }
}
