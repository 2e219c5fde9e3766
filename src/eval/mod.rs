//! The experiment: the same questions to the same boat, with only the way to the data changed.

mod arm;
mod questions;
pub mod report;
mod run;
pub mod sandbox;
mod stage;
mod trial;
mod truth;

pub use arm::Arm;
pub use questions::{Kind, Questions};
pub use run::{Outcome, Part, Pinned, Run, Turn};
pub use truth::{Tree, Truth};

use crate::agent::Model;
use crate::inference::progress;
use anyhow::Result;
use arm::Rig;
pub use stage::Stage;
use trial::Trial;

pub struct Experiment<'a> {
    pub stage: &'a Stage,
    pub questions: &'a Questions,
    pub arms: &'a [Arm],
    pub parts: &'a [Part],
    pub repeats: u32,
    pub external: Option<&'a str>,
}

/// A hash of all that a model is asked and told.
pub fn fingerprint(questions: &Questions) -> Result<String> {
    use sha2::{Digest, Sha256};
    let hash = Sha256::new_with_prefix(serde_json::to_vec(questions)?)
        .chain_update(include_str!("../../models/eval/prompts.toml"));
    Ok(crate::inference::hex(&hash.finalize()[..8]))
}

impl Experiment<'_> {
    /// Takes the turns that the run lacks. Each model is dropped before the next one loads.
    pub async fn run(&self, run: &mut Run, models: Vec<(String, Model)>) -> Result<()> {
        let mut rigs = Vec::new();
        for &arm in self.arms {
            rigs.push(Rig::new(arm, self.stage, run.pinned.pad, self.external).await?);
        }
        let (alone, modelled): (Vec<_>, Vec<_>) = rigs.iter().partition(|rig| rig.arm == Arm::Router);
        for rig in alone {
            self.run_arm(run, rig, "none", None).await?;
        }
        for (name, model) in models {
            for rig in &modelled {
                self.run_arm(run, rig, &name, Some(&model)).await?;
            }
        }
        Ok(())
    }

    async fn run_arm(&self, run: &mut Run, rig: &Rig<'_>, name: &str, model: Option<&Model>) -> Result<()> {
        let standard: Vec<_> = self.questions.all.iter().filter(|question| question.is_standard).enumerate().collect();
        let conversations: Vec<(Part, Vec<_>)> = (self.parts.iter())
            .flat_map(|&part| match part {
                Part::Probe => model.iter().map(|_| (part, Vec::new())).collect(),
                Part::Conversation => (!standard.is_empty()).then(|| (part, standard.clone())).into_iter().collect(),
                Part::Questions => {
                    self.questions.all.iter().enumerate().map(|one| (part, vec![one])).collect::<Vec<_>>()
                }
            })
            .collect();
        let turns = conversations.iter().map(|(_, questions)| questions.len().max(1) as u64).sum::<u64>();
        let bar = progress(&format!("{name} {}", rig.arm), turns * u64::from(self.repeats));
        tracing::info!("running {} on {name}", rig.arm);
        for repeat in 0..self.repeats {
            for (part, questions) in &conversations {
                let is_ours = |turn: &Turn| {
                    (turn.model.as_str(), turn.arm, turn.repeat, turn.part) == (name, rig.arm, repeat, *part)
                        && (*part != Part::Questions || turn.index == questions[0].0)
                };
                let done = run.turns.iter().filter(|turn| is_ours(turn) && turn.outcome != Outcome::Failed).count();
                if done == questions.len().max(1) {
                    bar.inc(done as u64);
                    continue;
                }
                // A conversation is taken whole, as each turn's cost depends on those before it.
                run.forget(is_ours)?;
                let mut trial = Trial::new(self, rig, &run.pinned, (name, model), repeat, *part);
                if *part == Part::Probe {
                    run.add(trial.probe().await)?;
                }
                for &(index, question) in questions {
                    run.add(trial.ask(index, question).await?)?;
                    bar.inc(1);
                }
            }
        }
        bar.finish_and_clear();
        Ok(())
    }
}
