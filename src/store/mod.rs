//! What is remembered: last state, history, alarm events and the audit trail.
//!
//! History is a bucket for each path and minute. The last hour or two are in memory ([`Recent`]), and are appended
//! to a journal so that a power cut loses little. Older hours are packed into one block for each path, and after
//! five weeks thinned to ten-minute buckets ([`Archive`]).

mod archive;
mod blocks;
mod bucket;
mod recent;
mod schema;

pub use archive::{Archive, Call, Damage, Writer};
pub use bucket::{Bucket, Rollup};
pub use recent::{Batch, Event, Recent};

use crate::measure::Millis;
use bucket::minute_of;
use parking_lot::Mutex;

/// Memory and disk, read as one.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub recent: &'a Recent,
    pub archive: Option<&'a Mutex<Archive>>,
}

impl History<'_> {
    /// The buckets of a path that overlap a period, in order.
    pub fn buckets(self, path: &str, from: Millis, to: Millis) -> anyhow::Result<Vec<Bucket>> {
        let (from, to) = (minute_of(from), minute_of(to));
        let (mut recent, first_held) = self.recent.buckets(path, from, to);
        let mut buckets = match self.archive {
            Some(archive) if from <= first_held => archive.lock().buckets(path, from, to.min(first_held))?,
            _ => Vec::new(),
        };
        // A restart splits a minute between the two.
        if let Some(first) = recent.first_mut()
            && let Some(last) = buckets.pop_if(|last| last.minute == first.minute)
        {
            first.absorb(last, self.recent.rollup(path));
        }
        buckets.extend(recent);
        Ok(buckets)
    }

    pub fn calls(self) -> anyhow::Result<Vec<Call>> {
        self.archive.map_or(Ok(Vec::new()), |archive| archive.lock().calls())
    }

    pub fn events(self, from: Millis, to: Millis) -> anyhow::Result<Vec<Event>> {
        let mut events = self.archive.map_or(Ok(Vec::new()), |archive| archive.lock().events(from, to))?;
        events.extend(self.recent.events().filter(|event| (from..=to).contains(&event.at)).cloned());
        events.sort_by(|a, b| (a.at, &a.key).cmp(&(b.at, &b.key)));
        events.dedup();
        Ok(events)
    }
}
