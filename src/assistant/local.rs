//! The second rung: a small language model that scores the subjects. It words nothing.

use super::opinion::{Opinions, Say};
use super::{By, lesson};
use crate::config;
use crate::inference::language::Worker;
use crate::inference::{Cache, MANIFEST, Model};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use tracing::{debug, warn};

const OFF: &str = "off";
/// Asked for by name, it is waited for.
const PATIENCE_ALONE: Duration = Duration::from_secs(300);

pub struct Local {
    settings: config::Local,
    worker: OnceLock<Worker>,
}

impl Local {
    pub fn new(settings: config::Local) -> Result<Self> {
        let is_known =
            |name: &String| name == OFF || MANIFEST.model(name).is_some_and(|model| model.language.is_some());
        ensure!(
            settings.model.as_ref().is_none_or(is_known),
            "there is no language model {:?}: see `leadsman models`",
            settings.model.unwrap_or_default()
        );
        Ok(Self { settings, worker: OnceLock::new() })
    }

    /// The owner's choice, else the largest that is here: of those fit to be on by default, unless `is_asked_for`.
    pub fn folder(&self, is_asked_for: bool) -> Option<PathBuf> {
        let cache = Cache::open().ok()?;
        let is_fit = |model: &&Model| model.language.as_ref().is_some_and(|it| is_asked_for || it.is_used_by_default);
        match (&self.settings.folder, &self.settings.model) {
            (_, Some(name)) if name == OFF => None,
            (Some(folder), _) => Some(folder.clone()),
            (None, Some(name)) => cache.decoder(MANIFEST.model(name)?),
            (None, None) => MANIFEST.models.iter().rev().filter(is_fit).find_map(|model| cache.decoder(model)),
        }
    }

    pub fn worker(&self) -> Result<Worker> {
        ensure!(
            self.settings.model.as_deref() != Some(OFF),
            "the local model is switched off, by local.model or LEADSMAN_LOCAL_MODEL"
        );
        let folder = self.folder(true).context("there is no local model: `leadsman models` lists those to fetch")?;
        Ok(Worker::new(
            std::path::absolute(folder)?,
            self.settings.threads,
            Duration::from_secs(self.settings.idle_seconds.into()),
        ))
    }

    /// How much say the model has in a question, before it has said anything.
    pub(super) fn opinions(&self, by: By) -> Result<Opinions> {
        let say = match by {
            By::Local => self.worker().map(|_| Say::Alone)?,
            By::Auto | By::Cloud if self.folder(false).is_some() => Say::InDoubt,
            _ => Say::None,
        };
        Ok(Opinions { say, ..Opinions::default() })
    }

    pub(super) fn deadline(&self, by: By) -> Instant {
        Instant::now()
            + if by == By::Local { PATIENCE_ALONE } else { Duration::from_secs(self.settings.seconds.into()) }
    }

    /// Gets the opinions that are wanted. If it fails or is late, the router goes on without it.
    pub(super) async fn consult(&self, opinions: &mut Opinions, deadline: Instant) -> Result<()> {
        let asking = async {
            for text in std::mem::take(&mut opinions.wanted) {
                opinions.given.push((text.clone(), self.score(text).await?));
            }
            anyhow::Ok(())
        };
        match timeout_at(deadline, asking).await {
            Ok(Ok(())) => return Ok(()),
            failed if opinions.say == Say::Alone => return failed.context("the local model took too long")?,
            Ok(Err(error)) => warn!("going on without the local model: {error:#}"),
            Err(_) => debug!("the local model is late"),
        }
        *opinions = Opinions::default();
        Ok(())
    }

    /// A log probability for each subject of the lexicon.
    pub async fn score(&self, question: String) -> Result<Vec<f32>> {
        let worker = match self.worker.get() {
            Some(worker) => worker,
            None => self.worker().map(|worker| self.worker.get_or_init(|| worker))?,
        };
        let scores = worker.score(lesson::scoring(question)).await?;
        let is_taught =
            MANIFEST.model(lesson::TAUGHT).and_then(|model| Cache::open().ok()?.decoder(model)) == self.folder(true);
        Ok(if is_taught { lesson::Reading::taught()?.scores(&scores.state) } else { scores.labels })
    }
}
