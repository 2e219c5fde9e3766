//! The database's tables, and the steps from each version to the next.

use anyhow::{Result, bail};
use rusqlite::Connection;

/// "LEAD", so that another program's database is never taken for ours.
const APPLICATION: i32 = 0x4c45_4144;

/// A database at version `n` has had the first `n` of these. Add to the end, and change none.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE kept (name TEXT PRIMARY KEY, value BLOB NOT NULL);
    CREATE TABLE series (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, rollup INTEGER NOT NULL);
    CREATE TABLE journal (id INTEGER PRIMARY KEY, buckets BLOB NOT NULL);
    CREATE TABLE hours (key INTEGER PRIMARY KEY, buckets BLOB NOT NULL);
    CREATE TABLE days (key INTEGER PRIMARY KEY, buckets BLOB NOT NULL);
    CREATE TABLE events (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, key TEXT NOT NULL, severity TEXT, about TEXT NOT NULL);
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, at INTEGER NOT NULL, caller TEXT NOT NULL, tool TEXT NOT NULL,
        micros INTEGER NOT NULL, outcome TEXT NOT NULL
    );
"];

/// The version of a database that this release can use. It writes nothing.
pub(super) fn version(database: &Connection) -> Result<usize> {
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let version = usize::try_from(pragma("user_version")?)?;
    if pragma("application_id")? != APPLICATION && pragma("schema_version")? != 0 {
        bail!("it is not a leadsman database");
    }
    if version > MIGRATIONS.len() {
        bail!(
            "it was written by a newer leadsman (format {version}; this one reads up to {}): upgrade",
            MIGRATIONS.len()
        );
    }
    Ok(version)
}

pub(super) fn is_current(version: usize) -> bool {
    version == MIGRATIONS.len()
}

pub(super) fn migrate(database: &mut Connection) -> Result<()> {
    let version = version(database)?;
    // Small pages, because every write rounds up to whole ones and an SD card wears by what is written.
    database.pragma_update(None, "page_size", 1024)?;
    database.pragma_update(None, "journal_mode", "WAL")?;
    database.pragma_update(None, "synchronous", "FULL")?;
    database.pragma_update(None, "journal_size_limit", 4 << 20)?;
    for (done, step) in MIGRATIONS.iter().enumerate().skip(version) {
        let change = database.transaction()?;
        change.execute_batch(step)?;
        change.pragma_update(None, "application_id", APPLICATION)?;
        change.pragma_update(None, "user_version", i32::try_from(done + 1)?)?;
        change.commit()?;
    }
    Ok(())
}
