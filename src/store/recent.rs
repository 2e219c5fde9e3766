//! The history that is in memory, and the batches in which it goes to disk.

use super::bucket::{Bucket, Rollup, Tally, minute_of};
use crate::measure::{MINUTE, Millis};
use crate::vessel::Severity;
use foldhash::HashMap;
use std::collections::VecDeque;
use std::sync::Arc;

pub(super) const MOST_EVENTS: usize = 10_000;

/// An alarm being raised or cleared.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub at: Millis,
    pub key: String,
    /// None where it cleared.
    pub severity: Option<Severity>,
    /// The alarm's message, or the vessel that it is about: outside text.
    pub about: String,
}

struct Series {
    rollup: Rollup,
    closed: Vec<Bucket>,
    open: Option<Tally>,
    /// The first minute that has changed since the last batch.
    unsaved: Option<u32>,
}

impl Series {
    fn since(&self, minute: u32) -> impl Iterator<Item = Bucket> {
        let closed = &self.closed[self.closed.partition_point(|bucket| bucket.minute < minute)..];
        closed
            .iter()
            .copied()
            .chain(self.open.filter(|open| open.minute >= minute).map(|open| open.bucket(self.rollup)))
    }
}

pub(super) type Run = (Arc<str>, Rollup, Vec<Bucket>);

/// One write's worth.
#[derive(Default)]
pub struct Batch {
    pub(super) journal: Vec<Run>,
    /// Whether `journal` holds all that is not packed, and so replaces the journal on disk.
    pub(super) is_whole: bool,
    pub(super) to_pack: Vec<Run>,
    pub(super) events: Vec<Event>,
}

#[derive(Default)]
pub struct Recent {
    series: HashMap<Arc<str>, Series>,
    events: VecDeque<Event>,
    /// The journal on disk no longer matches memory.
    needs_rewrite: bool,
}

impl Recent {
    pub fn record(&mut self, path: &str, rollup: Rollup, at: Millis, value: f64) {
        let series = match self.series.get_mut(path) {
            Some(series) => series,
            None => self.series.entry(path.into()).or_insert(Series {
                rollup,
                closed: Vec::new(),
                open: None,
                unsaved: None,
            }),
        };
        let minute = minute_of(at);
        if let Some(done) = series.open.take_if(|open| open.minute < minute) {
            series.closed.push(done.bucket(series.rollup));
        }
        let after_closed = series.closed.last().map_or(0, |last| last.minute + 1);
        if series.open.is_some() || minute >= after_closed {
            let open = series.open.get_or_insert(Tally::new(minute));
            open.add(value, series.rollup);
            series.unsaved = series.unsaved.or(Some(open.minute));
        }
    }

    pub fn note(&mut self, event: Event) {
        if self.events.len() == MOST_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub(super) fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter()
    }

    pub(super) fn rollup(&self, path: &str) -> Rollup {
        self.series.get(path).map_or(Rollup::Mean, |series| series.rollup)
    }

    /// The buckets in a period, and the first minute held.
    pub(super) fn buckets(&self, path: &str, from: u32, to: u32) -> (Vec<Bucket>, u32) {
        let Some(series) = self.series.get(path) else { return (Vec::new(), u32::MAX) };
        let first = series.since(0).next().map_or(u32::MAX, |first| first.minute);
        (series.since(from).take_while(|bucket| bucket.minute <= to).collect(), first)
    }

    /// Moves what is held along with a clock that jumped: it was all timed by the clock as it was.
    pub fn shift(&mut self, by: Millis) {
        let minutes = (by as f64 / MINUTE as f64).round() as i32;
        for series in self.series.values_mut() {
            let open = series.open.iter_mut().map(|open| &mut open.minute);
            for minute in series.closed.iter_mut().map(|bucket| &mut bucket.minute).chain(open) {
                *minute = minute.saturating_add_signed(minutes);
            }
        }
        for event in &mut self.events {
            event.at += by;
        }
        self.needs_rewrite = true;
    }

    /// Bounds memory where nothing is being written.
    pub fn forget_before(&mut self, time: Millis) {
        for series in self.series.values_mut() {
            series.closed.drain(..series.closed.partition_point(|bucket| bucket.minute < minute_of(time)));
        }
    }

    /// What has changed since the last batch. An hour is packed only once another has passed, which gives a clock
    /// that was wrong at boot time to be put right. Tell the outcome to [`Self::settle`].
    pub fn batch(&mut self, now: Millis) -> Batch {
        let packable = (minute_of(now) / 60).saturating_sub(1) * 60;
        let mut batch = Batch { events: self.events.iter().cloned().collect(), ..Batch::default() };
        for (path, series) in &mut self.series {
            series
                .closed
                .extend(series.open.take_if(|open| open.minute < packable).map(|open| open.bucket(series.rollup)));
            let old: Vec<_> = series.since(0).take_while(|bucket| bucket.minute < packable).collect();
            if !old.is_empty() {
                batch.to_pack.push((path.clone(), series.rollup, old));
            }
        }
        batch.is_whole = std::mem::take(&mut self.needs_rewrite) || !batch.to_pack.is_empty();
        for (path, series) in &mut self.series {
            let unsaved = series.unsaved.take();
            if let Some(from) = if batch.is_whole { Some(packable) } else { unsaved } {
                batch.journal.push((path.clone(), series.rollup, series.since(from).collect()));
            }
        }
        batch
    }

    /// Lets go of what was written, or keeps it all for the next batch.
    pub fn settle(&mut self, batch: &Batch, was_written: bool) {
        if !was_written {
            self.needs_rewrite = true;
            return;
        }
        self.events.drain(..batch.events.len().min(self.events.len()));
        for (path, _, packed) in &batch.to_pack {
            if let Some(series) = self.series.get_mut(path) {
                series.closed.drain(..packed.len().min(series.closed.len()));
            }
        }
    }

    pub(super) fn restore(&mut self, runs: Vec<Run>) {
        for (path, rollup, closed) in runs {
            self.series.insert(path, Series { rollup, closed, open: None, unsaved: None });
        }
    }
}
