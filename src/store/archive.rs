//! The database file: [`Archive`] reads it, and the daemon's one [`Writer`] writes it.

use super::blocks::{self, DAYS, HOURS};
use super::recent::{MOST_EVENTS, Run};
use super::{Batch, Bucket, Event, Recent, Rollup, schema};
use crate::measure::Millis;
use crate::vessel::Snapshot;
use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use foldhash::HashMap;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

const ROLLUPS: [Rollup; 3] = [Rollup::Mean, Rollup::Angle, Rollup::Sum];

/// A line of the audit trail. It holds no arguments and no results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub at: Millis,
    pub caller: String,
    pub tool: String,
    pub micros: u32,
    pub outcome: String,
}

impl Call {
    pub const MOST_KEPT: usize = 10_000;
}

pub trait Damage {
    /// Whether this says that the file's contents are broken, and not that the disk is full or the like.
    fn is_damage(&self) -> bool;
}

impl Damage for anyhow::Error {
    fn is_damage(&self) -> bool {
        let code = self.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
        matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
            || self.is::<postcard::Error>()
            || self.is::<serde_json::Error>()
    }
}

pub struct Archive {
    database: Connection,
}

impl Archive {
    /// None where nothing has been stored yet.
    pub fn open(file: &Path) -> Result<Option<Self>> {
        if !file.exists() {
            return Ok(None);
        }
        let database =
            Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        match schema::version(&database)? {
            0 => Ok(None),
            version if schema::is_current(version) => Ok(Some(Self { database })),
            _ => bail!("it is from an older leadsman: run `leadsman serve` once to bring it up to date"),
        }
    }

    /// Reads every page, which takes a while on a large file.
    pub fn check(&self) -> Result<()> {
        let verdict: String = self.database.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            bail!("it is damaged: {verdict}");
        }
        Ok(())
    }

    fn kept(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.database.query_row("SELECT value FROM kept WHERE name = ?1", [name], |row| row.get(0)).optional()?)
    }

    /// The address of the server that this history is from.
    pub fn server(&self) -> Result<Option<String>> {
        Ok(self.kept("server")?.map(String::from_utf8).transpose()?)
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let Some(packed) = self.kept("state")? else { return Ok(Snapshot::default()) };
        Ok(serde_json::from_reader(std::io::BufReader::new(ZlibDecoder::new(&packed[..])))?)
    }

    fn series(&self) -> Result<HashMap<u32, (Arc<str>, Rollup)>> {
        let mut select = self.database.prepare("SELECT id, path, rollup FROM series")?;
        let rows = select.query_map([], |row| {
            let rollup = ROLLUPS[usize::from(row.get::<_, u8>(2)?) % ROLLUPS.len()];
            Ok((row.get(0)?, (row.get(1)?, rollup)))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The history that was not yet packed. A later entry for a minute replaces an earlier one.
    fn journal(&self) -> Result<Vec<Run>> {
        let mut minutes: HashMap<u32, BTreeMap<u32, Bucket>> = HashMap::default();
        let mut select = self.database.prepare("SELECT buckets FROM journal ORDER BY id")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            for (series, buckets) in postcard::from_bytes::<Vec<(u32, Vec<Bucket>)>>(row.get_ref(0)?.as_blob()?)? {
                minutes.entry(series).or_default().extend(buckets.into_iter().map(|bucket| (bucket.minute, bucket)));
            }
        }
        let series = self.series()?.into_iter();
        Ok(series
            .filter_map(|(id, (path, rollup))| Some((path, rollup, minutes.remove(&id)?.into_values().collect())))
            .collect())
    }

    pub fn recent(&self) -> Result<Recent> {
        let mut recent = Recent::default();
        recent.restore(self.journal()?);
        Ok(recent)
    }

    pub(super) fn buckets(&self, path: &str, from: u32, to: u32) -> Result<Vec<Bucket>> {
        // One transaction, so that thinning can't move a day from one table to the other between the two reads.
        let view = self.database.unchecked_transaction()?;
        let id = view.prepare_cached("SELECT id FROM series WHERE path = ?1")?.query_row([path], |row| row.get(0));
        let mut buckets = Vec::new();
        if let Some(series) = id.optional()? {
            DAYS.read(&view, series, from, to, &mut buckets)?;
            HOURS.read(&view, series, from, to, &mut buckets)?;
        }
        buckets.sort_by_key(|bucket| bucket.minute);
        Ok(buckets)
    }

    pub(super) fn events(&self, from: Millis, to: Millis) -> Result<Vec<Event>> {
        let mut select =
            self.database.prepare_cached("SELECT at, key, severity, about FROM events WHERE at BETWEEN ?1 AND ?2")?;
        let rows = select.query_map([from, to], |row| {
            let severity = row.get::<_, Option<String>>(2)?.and_then(|name| name.parse().ok());
            Ok(Event { at: row.get(0)?, key: row.get(1)?, severity, about: row.get(3)? })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn calls(&self) -> Result<Vec<Call>> {
        let mut select = self.database.prepare("SELECT at, caller, tool, micros, outcome FROM calls ORDER BY id")?;
        let rows = select.query_map([], |row| {
            Ok(Call {
                at: row.get(0)?,
                caller: row.get(1)?,
                tool: row.get(2)?,
                micros: row.get(3)?,
                outcome: row.get(4)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

pub struct Writer {
    archive: Archive,
    ids: HashMap<Arc<str>, u32>,
    most_bytes: u64,
}

impl Writer {
    /// Creates or migrates the database, marks it as `server`'s, and packs what the last run left in the journal.
    pub fn open(file: &Path, server: &str, most_bytes: u64) -> Result<Self> {
        let mut database = Connection::open(file)?;
        schema::migrate(&mut database)?;
        database.execute("REPLACE INTO kept VALUES ('server', ?1)", [server.as_bytes()])?;
        let mut writer = Self { archive: Archive { database }, ids: HashMap::default(), most_bytes };
        let left = Batch { to_pack: writer.archive.journal()?, is_whole: true, ..Batch::default() };
        writer.write(&left, None, &[])?;
        Ok(writer)
    }

    /// All of it or none, and on the card before this returns.
    pub fn write(&mut self, batch: &Batch, state: Option<&Snapshot>, calls: &[Call]) -> Result<()> {
        // Ids given out in a transaction that failed are void.
        let mut ids = std::mem::take(&mut self.ids);
        let change = self.archive.database.unchecked_transaction()?;
        let mut id_of = |(path, rollup, _): &Run| -> Result<u32> {
            if let Some(&id) = ids.get(path) {
                return Ok(id);
            }
            let code = ROLLUPS.iter().position(|known| known == rollup).context("a rollup has no code")? as u8;
            change
                .prepare_cached("INSERT OR IGNORE INTO series (path, rollup) VALUES (?1, ?2)")?
                .execute((path, code))?;
            let id =
                change.prepare_cached("SELECT id FROM series WHERE path = ?1")?.query_row([path], |row| row.get(0))?;
            ids.insert(path.clone(), id);
            Ok(id)
        };
        let journal: Vec<_> = batch.journal.iter().map(|run| Ok((id_of(run)?, &run.2))).collect::<Result<_>>()?;
        let to_pack: Vec<_> =
            batch.to_pack.iter().map(|run| Ok((id_of(run)?, run.1, &run.2[..]))).collect::<Result<_>>()?;

        if batch.is_whole {
            change.execute("DELETE FROM journal", [])?;
            HOURS.add(&change, &to_pack)?;
            let series = self.archive.series()?;
            blocks::thin(&change, |id| series.get(&id).map_or(Rollup::Mean, |series| series.1))?;
            while self.bytes_used()? > self.most_bytes && (DAYS.drop_oldest(&change)? || HOURS.drop_oldest(&change)?) {}
        }
        if !journal.is_empty() {
            change.execute("INSERT INTO journal (buckets) VALUES (?1)", [postcard::to_stdvec(&journal)?])?;
        }
        if let Some(state) = state {
            let mut packed = Vec::new();
            ZlibEncoder::new(&serde_json::to_vec(state)?[..], Compression::default()).read_to_end(&mut packed)?;
            change.execute("INSERT INTO kept VALUES ('state', ?1) ON CONFLICT DO UPDATE SET value = ?1", [packed])?;
        }
        for event in &batch.events {
            let row = (event.at, &event.key, event.severity.map(<&str>::from), &event.about);
            change
                .prepare_cached("INSERT INTO events (at, key, severity, about) VALUES (?1, ?2, ?3, ?4)")?
                .execute(row)?;
        }
        for call in calls {
            let sql = "INSERT INTO calls (at, caller, tool, micros, outcome) VALUES (?1, ?2, ?3, ?4, ?5)";
            change.prepare_cached(sql)?.execute((call.at, &call.caller, &call.tool, call.micros, &call.outcome))?;
        }
        for (table, most) in [("events", MOST_EVENTS), ("calls", Call::MOST_KEPT)] {
            change.execute(&format!("DELETE FROM {table} WHERE id <= (SELECT max(id) FROM {table}) - {most}"), [])?;
        }
        change.commit()?;
        self.ids = ids;

        // Freed pages are used again, so the file is this far over only after the limit was lowered.
        if batch.is_whole
            && self.pragma("page_count")? * self.pragma("page_size")? > self.most_bytes + self.most_bytes / 4
        {
            let shrunk = self.archive.database.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
            shrunk.unwrap_or_else(|error| tracing::warn!("can't shrink the database to its limit: {error}"));
        }
        Ok(())
    }

    fn pragma(&self, name: &str) -> Result<u64> {
        Ok(self.archive.database.pragma_query_value(None, name, |row| row.get::<_, u32>(0))?.into())
    }

    fn bytes_used(&self) -> Result<u64> {
        Ok((self.pragma("page_count")? - self.pragma("freelist_count")?) * self.pragma("page_size")?)
    }
}

impl Drop for Writer {
    /// After an orderly stop the one file holds everything, as whoever copies it expects.
    fn drop(&mut self) {
        _ = self.archive.database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    }
}
