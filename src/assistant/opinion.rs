//! The local model's opinions of a question's subject, and how they count beside the router's.

use super::router::Ranking;
use crate::tools::words::Subject;

/// The router is in doubt where its likeliest subject is less likely than this.
const DOUBT: f32 = 0.95;
/// Where the two disagree, a subject that together they find less likely than this is disputed.
const SETTLED: f32 = 0.75;
/// The weight of the model's log probabilities, where the router's is 1.
const WEIGHT: f32 = 0.7;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Say {
    #[default]
    None,
    InDoubt,
    Alone,
}

#[derive(Default)]
pub struct Opinions {
    pub say: Say,
    /// Texts, with a log probability for each subject of the lexicon.
    pub given: Vec<(String, Vec<f32>)>,
    /// Texts on which one is wanted.
    pub wanted: Vec<String>,
    /// Whether the last ranking is one to ask back about.
    pub is_disputed: bool,
}

impl Opinions {
    pub fn is_in_doubt(&self) -> bool {
        !self.wanted.is_empty()
    }

    pub fn has_any(&self) -> bool {
        !self.given.is_empty() || self.say == Say::Alone
    }

    /// The ranking with the model's opinion in it. Where that is wanted and not yet given, it is noted.
    pub fn weigh(&mut self, text: &str, mut ranking: Ranking) -> Ranking {
        self.is_disputed = false;
        if self.say == Say::None || self.say == Say::InDoubt && ranking[0].1 >= DOUBT {
            return ranking;
        }
        let Some((_, scores)) = self.given.iter().find(|given| given.0 == text) else {
            self.wanted.push(text.to_owned());
            return ranking;
        };
        let favourite = Subject::all().iter().zip(scores).max_by(|a, b| a.1.total_cmp(b.1));
        let disagree = self.say == Say::InDoubt && favourite.is_some_and(|favourite| favourite.0 != ranking[0].0);
        for (subject, likelihood) in &mut ranking {
            let score = Subject::all()
                .iter()
                .zip(scores)
                .find(|scored| scored.0 == *subject)
                .map_or(f32::MIN, |scored| *scored.1);
            *likelihood = if self.say == Say::Alone { score.exp() } else { *likelihood * (WEIGHT * score).exp() };
        }
        let total: f32 = ranking.iter().map(|ranked| ranked.1).sum();
        ranking.iter_mut().for_each(|ranked| ranked.1 /= total);
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.is_disputed = disagree && ranking[0].1 < SETTLED;
        ranking
    }
}
