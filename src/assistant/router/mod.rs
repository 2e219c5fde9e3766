//! Picks a question's subject: a logistic head over a sentence encoder, n-grams and the lexicon's words.

mod features;
mod head;
mod phrasings;

pub(super) use features::Features;
pub(super) use head::Head;
pub(super) use phrasings::Phrasings;

use crate::inference::{Cache, Encoder, progress};
use crate::tools::words::{Slots, Subject, normalize};
use anyhow::Result;
use features::Vocabulary;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::Path;
use tracing::{info, warn};

const NAMED: f32 = 2.0;
/// Several settings may share one cache, each with its own phrasings.
const KEPT_HEADS: usize = 4;

#[derive(Serialize, Deserialize)]
struct Fitted {
    vocabulary: Vocabulary,
    head: Head,
}

pub struct Router {
    encoder: Encoder,
    fitted: Fitted,
}

/// Subjects with their probabilities, the likeliest first.
pub type Ranking = Vec<(&'static Subject, f32)>;

impl Router {
    /// Fetches and fits whatever is not in the cache yet. `own` is a folder of the owner's phrasings.
    pub fn load(cache: &Cache, own: Option<&Path>) -> Result<Self> {
        let phrasings = Phrasings::read(own)?;
        let name = format!("head-{}.bin", phrasings.hash());
        let cached =
            || cache.places(&name).iter().find_map(|file| postcard::from_bytes(&std::fs::read(file).ok()?).ok());
        let (encoder, fitted) = std::thread::scope(|scope| {
            // The patterns are compiled while the encoder loads.
            let fitted = scope.spawn(|| {
                Subject::all().iter().for_each(|subject| _ = subject.words());
                Slots::read(&normalize("the greatest depth in feet since 9"));
                cached()
            });
            (Encoder::load(cache), fitted.join().ok().flatten())
        });
        let mut encoder = encoder?;
        if let Some(fitted) = fitted {
            return Ok(Self { encoder, fitted });
        }
        let _lock = cache.lock();
        if let Some(fitted) = cached() {
            return Ok(Self { encoder, fitted });
        }
        let fitted = fit(&mut encoder, &phrasings)?;
        cache.prune("head-", KEPT_HEADS - 1);
        if let Err(error) = cache.store(&name, |file| Ok(file.write_all(&postcard::to_stdvec(&fitted)?)?)) {
            warn!("can't keep the fitted router, so it will be fitted again: {error:#}");
        }
        Ok(Self { encoder, fitted })
    }

    /// `text` is normalized.
    pub fn rank(&mut self, text: &str) -> Result<Ranking> {
        let features = self.fitted.vocabulary.features(text, &self.encoder.embed(text)?);
        let mut ranking: Ranking = Subject::all().iter().zip(self.fitted.head.probabilities(&features)).collect();
        // Among the subjects that are answered, one whose own words were said is the likelier.
        let answered = |ranking: &Ranking| {
            ranking.iter().filter(|ranked| ranked.0.reply.is_none()).map(|ranked| ranked.1).sum::<f32>()
        };
        let before = answered(&ranking);
        ranking
            .iter_mut()
            .filter(|ranked| ranked.0.reply.is_none() && ranked.0.words().is_match(text))
            .for_each(|ranked| ranked.1 *= NAMED);
        let scale = before / answered(&ranking).max(f32::MIN_POSITIVE);
        ranking.iter_mut().filter(|ranked| ranked.0.reply.is_none()).for_each(|ranked| ranked.1 *= scale);
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranking)
    }

    /// Whether the subject's phrasings use this word.
    pub fn has_heard(&self, word: &str, subject: &Subject) -> bool {
        let index = Subject::all().iter().position(|known| known == subject).unwrap_or(0);
        self.fitted.vocabulary.subjects_using(word) & 1 << index != 0
    }

    /// Whether it is an everyday word of questions about the boat, and so no name of a ship or a place.
    pub fn is_everyday(&self, word: &str) -> bool {
        let answered = Subject::all().iter().enumerate().filter(|(_, subject)| subject.reply.is_none());
        let named = ["traffic", "route"];
        let mask = answered
            .filter(|(_, subject)| !named.contains(&subject.name.as_str()))
            .fold(0, |mask, (index, _)| mask | 1 << index);
        self.fitted.vocabulary.subjects_using(word) & mask != 0
    }
}

fn fit(encoder: &mut Encoder, phrasings: &Phrasings) -> Result<Fitted> {
    let examples: Vec<(usize, String)> =
        phrasings.examples().map(|(subject, line)| (subject, normalize(&line))).collect();
    info!("fitting the router to {} phrasings, once", examples.len());
    let vocabulary = Vocabulary::of(&examples);
    let bar = progress("Fitting the router, once", examples.len() as u64);
    let encode = |(subject, text): &(usize, String)| Ok((*subject, vocabulary.features(text, &encoder.embed(text)?)));
    let samples: Vec<_> = bar.wrap_iter(examples.iter()).map(encode).collect::<Result<_>>()?;
    let head = Head::fit(&samples, Subject::all().len());
    bar.finish_and_clear();
    Ok(Fitted { vocabulary, head })
}
