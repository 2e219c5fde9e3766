//! From turns to figures: a table, a comparison of two runs, and a page.

mod page;
mod plots;
mod share;

pub use page::write;
pub use share::Share;

use super::{Arm, Kind, Outcome, Part, Run, Turn};
use crate::agent::Usage;
use serde::Serialize;
use std::collections::BTreeMap;

/// A conversation's bill: the mean over its repeats.
#[derive(Default, Serialize)]
pub struct Bill {
    pub input: f64,
    pub cache_read: f64,
    pub output: f64,
    pub cost: Option<f64>,
    pub seconds: f64,
    pub calls: f64,
    pub right: f64,
}

/// One arm on one model.
#[derive(Serialize)]
pub struct Row<'a> {
    pub model: &'a str,
    pub arm: Arm,
    pub retrieval: Share,
    pub interpretation: Share,
    pub wrong: usize,
    pub declined: usize,
    pub failed: usize,
    pub too_long: usize,
    pub median_ms: f64,
    /// The input tokens of a turn that needs no tool.
    pub standing: Option<Usage>,
    pub conversation: Option<Bill>,
    /// How often each tool was called. It has no part in the grading.
    pub calls: BTreeMap<&'a str, usize>,
    #[serde(skip)]
    turns: Vec<&'a Turn>,
}

impl<'a> Row<'a> {
    fn new(turns: Vec<&'a Turn>) -> Self {
        let scored = scored(&turns);
        let count = |outcome| scored.iter().filter(|turn| turn.outcome == outcome).count();
        let share = |kind| Share::of(scored.iter().copied().filter(|turn| turn.kind == Some(kind)));
        let mut times: Vec<f64> = scored.iter().filter(|turn| turn.truth.is_some()).map(|turn| turn.ms).collect();
        times.sort_by(f64::total_cmp);
        let mut calls = BTreeMap::new();
        scored.iter().flat_map(|turn| &turn.calls).for_each(|call| *calls.entry(call.as_str()).or_default() += 1);
        let probe = turns.iter().find(|turn| turn.part == Part::Probe && turn.outcome == Outcome::Ungraded);
        Self {
            model: &turns[0].model,
            arm: turns[0].arm,
            retrieval: share(Kind::Retrieval),
            interpretation: share(Kind::Interpretation),
            wrong: count(Outcome::Wrong),
            declined: count(Outcome::Declined),
            failed: turns.iter().filter(|turn| turn.outcome == Outcome::Failed).count(),
            too_long: turns.iter().filter(|turn| turn.outcome == Outcome::TooLong).count(),
            median_ms: times.get(times.len() / 2).copied().unwrap_or(0.0),
            standing: probe.map(|probe| probe.usage),
            conversation: bill(
                &turns.iter().copied().filter(|turn| turn.part == Part::Conversation).collect::<Vec<_>>(),
            ),
            calls,
            turns,
        }
    }

    pub fn name(&self) -> String {
        if self.arm == Arm::Router { self.arm.to_string() } else { format!("{} {}", self.model, self.arm) }
    }

    pub fn overall(&self) -> Share {
        Share::of(scored(&self.turns).into_iter())
    }
}

/// The questions asked alone; where a run has none, those of the conversation.
fn scored<'a>(turns: &[&'a Turn]) -> Vec<&'a Turn> {
    let part = if turns.iter().any(|turn| turn.part == Part::Questions) { Part::Questions } else { Part::Conversation };
    turns.iter().copied().filter(|turn| turn.part == part).collect()
}

fn bill(turns: &[&Turn]) -> Option<Bill> {
    let repeats = f64::from(turns.iter().map(|turn| turn.repeat).max()? + 1);
    let mean = |of: fn(&Turn) -> f64| turns.iter().map(|turn| of(turn)).sum::<f64>() / repeats;
    Some(Bill {
        input: mean(|turn| turn.usage.input as f64),
        cache_read: mean(|turn| turn.usage.cache_read as f64),
        output: mean(|turn| turn.usage.output as f64),
        cost: turns.iter().any(|turn| turn.cost.is_some()).then(|| mean(|turn| turn.cost.unwrap_or(0.0))),
        seconds: mean(|turn| turn.ms / 1000.0),
        calls: mean(|turn| turn.calls.len() as f64),
        right: mean(|turn| f64::from(turn.outcome == Outcome::Right)),
    })
}

pub fn rows(run: &Run) -> Vec<Row<'_>> {
    let mut groups: Vec<Vec<&Turn>> = Vec::new();
    for turn in &run.turns {
        match groups.iter_mut().find(|group| (&group[0].model, group[0].arm) == (&turn.model, turn.arm)) {
            Some(group) => group.push(turn),
            None => groups.push(vec![turn]),
        }
    }
    groups.into_iter().map(Row::new).collect()
}

/// With its heading first.
pub fn table(rows: &[Row]) -> Vec<Vec<String>> {
    let head = "model|arm|retrieval %|interpretation %|wrong|declined|failed|too long|s a turn|standing|conversation input|cached %|output|calls|cost";
    let line = |row: &Row| {
        let billed = |of: fn(&Bill) -> Option<String>| row.conversation.as_ref().and_then(of).unwrap_or("-".into());
        let mut cells =
            vec![row.model.to_owned(), row.arm.to_string(), row.retrieval.to_string(), row.interpretation.to_string()];
        cells.extend([row.wrong, row.declined, row.failed, row.too_long].map(|count| count.to_string()));
        cells.extend([
            format!("{:.3}", row.median_ms / 1000.0),
            row.standing.map_or("-".into(), |usage| usage.input.to_string()),
            billed(|bill| Some(format!("{:.0}", bill.input))),
            billed(|bill| (bill.input > 0.0).then(|| format!("{:.0}", 100.0 * bill.cache_read / bill.input))),
            billed(|bill| Some(format!("{:.0}", bill.output))),
            billed(|bill| Some(format!("{:.0}", bill.calls))),
            billed(|bill| Some(format!("{:.4}", bill.cost?))),
        ]);
        cells
    };
    [head.split('|').map(str::to_owned).collect()].into_iter().chain(rows.iter().map(line)).collect()
}

#[derive(Serialize)]
pub struct Difference {
    pub first: String,
    pub second: String,
    pub kind: Kind,
    pub questions: usize,
    /// In percentage points, the second less the first, as is the half width of its 95% interval.
    pub points: f64,
    pub margin: f64,
    /// The second's conversation input over the first's.
    pub input_ratio: Option<f64>,
}

/// Pairs rows of the same model and arm; failing that, of the same arm; failing that, each with each.
pub fn compare(first: &[Row], second: &[Row]) -> Vec<Difference> {
    let all: Vec<(&Row, &Row)> = first.iter().flat_map(|one| second.iter().map(move |other| (one, other))).collect();
    let likeness = |(one, other): &(&Row, &Row)| (one.arm == other.arm, one.model == other.model);
    let closest = all.iter().map(likeness).max();
    let pairs = all.iter().filter(|pair| Some(likeness(pair)) == closest);
    let difference = |&(one, other): &(&Row, &Row), kind| {
        let of_kind =
            |row: &Row| share::by_question(scored(&row.turns).into_iter().filter(|turn| turn.kind == Some(kind)));
        let (before, after) = (of_kind(one), of_kind(other));
        let gains: Vec<f64> =
            before.iter().filter_map(|(question, share)| Some(100.0 * (after.get(question)? - share))).collect();
        let count = gains.len() as f64;
        let points = gains.iter().sum::<f64>() / count;
        let variance = gains.iter().map(|gain| (gain - points).powi(2)).sum::<f64>() / (count - 1.0);
        let bills = one.conversation.as_ref().filter(|bill| bill.input > 0.0).zip(other.conversation.as_ref());
        (gains.len() > 1).then(|| Difference {
            first: one.name(),
            second: other.name(),
            kind,
            questions: gains.len(),
            points,
            margin: share::Z * (variance / count).sqrt(),
            input_ratio: bills.map(|(one, other)| other.input / one.input),
        })
    };
    pairs
        .flat_map(|pair| [Kind::Retrieval, Kind::Interpretation].map(|kind| difference(pair, kind)))
        .flatten()
        .collect()
}
