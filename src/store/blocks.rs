//! Packed history: a row for each path and hour, and once thinned for each path and day.
//!
//! Rows are keyed by time first, so that writing only ever appends. Reading one path skips from period to period.

use super::bucket::{Bucket, Rollup};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};
use std::collections::BTreeMap;

const SERIES_BITS: u32 = 24;
/// Counted in hours that hold readings, not by the clock: a clock that jumps ahead must thin nothing.
const FINE_HOURS: usize = 35 * 24;
const THINNED_MINUTES: u32 = 10;

#[derive(Clone, Copy)]
pub(super) struct Tier {
    table: &'static str,
    minutes: u32,
}

pub(super) const HOURS: Tier = Tier { table: "hours", minutes: 60 };
pub(super) const DAYS: Tier = Tier { table: "days", minutes: 24 * 60 };

fn key(period: u32, series: u32) -> i64 {
    i64::from(period) << SERIES_BITS | i64::from(series)
}

fn split(key: i64) -> (u32, u32) {
    ((key >> SERIES_BITS) as u32, (key & ((1 << SERIES_BITS) - 1)) as u32)
}

impl Tier {
    /// The first period from `period` on that holds anything.
    fn next_period(self, database: &Connection, period: u32) -> Result<Option<u32>> {
        let mut first = database.prepare_cached(&format!("SELECT min(key) FROM {} WHERE key >= ?1", self.table))?;
        Ok(first.query_row([key(period, 0)], |row| row.get::<_, Option<i64>>(0))?.map(|key| split(key).0))
    }

    pub fn read(self, database: &Connection, series: u32, from: u32, to: u32, into: &mut Vec<Bucket>) -> Result<()> {
        let sql = format!("SELECT key, buckets FROM {} WHERE key >= ?1 ORDER BY key LIMIT 1", self.table);
        let mut seek = database.prepare_cached(&sql)?;
        let mut period = from / self.minutes;
        while period <= to / self.minutes {
            let mut rows = seek.query([key(period, series)])?;
            let Some(row) = rows.next()? else { break };
            let (found, owner) = split(row.get(0)?);
            if owner == series {
                let block: Vec<Bucket> = postcard::from_bytes(row.get_ref(1)?.as_blob()?)?;
                into.extend(
                    block.into_iter().filter(|bucket| bucket.minute + bucket.minutes > from && bucket.minute <= to),
                );
            }
            period = found + u32::from(owner >= series);
        }
        Ok(())
    }

    /// Adds buckets, which are in order. What is stored stays: a clock that was set back overwrites nothing.
    pub fn add(self, database: &Connection, runs: &[(u32, Rollup, &[Bucket])]) -> Result<()> {
        let mut blocks = BTreeMap::new();
        for &(series, rollup, buckets) in runs {
            for block in buckets.chunk_by(|a, b| a.minute / self.minutes == b.minute / self.minutes) {
                blocks.insert(key(block[0].minute / self.minutes, series), (rollup, block));
            }
        }
        let mut get = database.prepare_cached(&format!("SELECT buckets FROM {} WHERE key = ?1", self.table))?;
        let mut put = database.prepare_cached(&format!("REPLACE INTO {} VALUES (?1, ?2)", self.table))?;
        for (key, (rollup, new)) in blocks {
            let stored: Option<Vec<u8>> = get.query_row([key], |row| row.get(0)).optional()?;
            let mut block: Vec<Bucket> = stored.map_or(Ok(Vec::new()), |bytes| postcard::from_bytes(&bytes))?;
            // A restart splits a minute in two.
            if let Some(last) = block.last_mut().filter(|last| last.minute == new[0].minute) {
                let earlier = std::mem::replace(last, new[0]);
                last.absorb(earlier, rollup);
            }
            block.extend(new);
            block.sort_by_key(|bucket| bucket.minute);
            block.dedup_by_key(|bucket| bucket.minute);
            put.execute((key, postcard::to_stdvec(&block)?))?;
        }
        Ok(())
    }

    /// Whether there was a period to drop.
    pub fn drop_oldest(self, database: &Connection) -> Result<bool> {
        let Some(oldest) = self.next_period(database, 0)? else { return Ok(false) };
        database.execute(&format!("DELETE FROM {} WHERE key < ?1", self.table), [key(oldest + 1, 0)])?;
        Ok(true)
    }
}

/// Thins the oldest days, while more than five weeks of minutes would be left.
pub(super) fn thin(database: &Connection, rollup_of: impl Fn(u32) -> Rollup) -> Result<()> {
    let mut hours: Vec<u32> = Vec::new();
    while let Some(hour) = HOURS.next_period(database, hours.last().map_or(0, |last| last + 1))? {
        hours.push(hour);
    }
    let mut left = hours.len();
    for day in hours.chunk_by(|a, b| a / 24 == b / 24) {
        left -= day.len();
        if left < FINE_HOURS {
            break;
        }
        let end = key(day[day.len() - 1] + 1, 0);
        let mut thinned: BTreeMap<u32, Vec<Bucket>> = BTreeMap::new();
        let mut select = database.prepare_cached("SELECT key, buckets FROM hours WHERE key < ?1 ORDER BY key")?;
        let mut rows = select.query([end])?;
        while let Some(row) = rows.next()? {
            let series = split(row.get(0)?).1;
            let block: Vec<Bucket> = postcard::from_bytes(row.get_ref(1)?.as_blob()?)?;
            let groups = block.chunk_by(|a, b| a.minute / THINNED_MINUTES == b.minute / THINNED_MINUTES);
            thinned
                .entry(series)
                .or_default()
                .extend(groups.filter_map(|group| Bucket::merge(group, rollup_of(series))));
        }
        let runs: Vec<_> = thinned.iter().map(|(&series, buckets)| (series, rollup_of(series), &buckets[..])).collect();
        DAYS.add(database, &runs)?;
        database.execute("DELETE FROM hours WHERE key < ?1", [end])?;
    }
    Ok(())
}
