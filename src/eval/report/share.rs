//! A share of right answers, with its confidence interval.

use crate::eval::{Outcome, Turn};
use serde::Serialize;
use std::collections::BTreeMap;

/// For 95%.
pub const Z: f64 = 1.96;

/// In percent.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Share {
    pub questions: usize,
    pub right: f64,
    pub low: f64,
    pub high: f64,
}

/// Each question's share of right answers over its repeats. A failed or unsent request is no answer.
pub fn by_question<'a>(turns: impl Iterator<Item = &'a Turn>) -> BTreeMap<String, f64> {
    let mut tallies: BTreeMap<String, (f64, f64)> = BTreeMap::new();
    for turn in turns.filter(|turn| matches!(turn.outcome, Outcome::Right | Outcome::Wrong | Outcome::Declined)) {
        let tally = tallies.entry(turn.question.clone()).or_default();
        *tally = (tally.0 + f64::from(turn.outcome == Outcome::Right), tally.1 + 1.0);
    }
    tallies.into_iter().map(|(question, (right, all))| (question, right / all)).collect()
}

impl Share {
    pub(super) fn of<'a>(turns: impl Iterator<Item = &'a Turn>) -> Self {
        let shares = by_question(turns);
        Self::wilson(shares.values().sum(), shares.len())
    }

    /// Over questions and not turns, because repeats of one question are not independent.
    pub fn wilson(right: f64, questions: usize) -> Self {
        if questions == 0 {
            return Self::default();
        }
        let count = questions as f64;
        let centre = (right + Z * Z / 2.0) / (count + Z * Z);
        let half = Z * (right * (count - right) / count + Z * Z / 4.0).sqrt() / (count + Z * Z);
        Self {
            questions,
            right: 100.0 * right / count,
            low: 100.0 * (centre - half).max(0.0),
            high: 100.0 * (centre + half),
        }
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.questions == 0 {
            f.write_str("-")
        } else {
            write!(f, "{:.0} ({:.0}-{:.0})", self.right, self.low, self.high)
        }
    }
}
