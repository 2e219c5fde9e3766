//! The daemon's side of the database: the lock, and writing behind. A failing disk never stops the answers.

use super::{Boat, Joined, Origin, STORAGE};
use crate::measure::{SECOND, wall_clock};
use crate::signalk::Address;
use crate::store::{Archive, Call, Damage, Writer};
use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use std::fs::{self, File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

pub struct Keeper {
    boat: Arc<Boat>,
    writer: Option<Writer>,
    /// That stays worth telling, though writing works again.
    has_set_aside: bool,
    _lock: Option<File>,
}

impl Keeper {
    /// A power cut may lose a minute, which leaves a quarter of one for a slow card.
    pub const EVERY: Duration = Duration::from_secs(45);

    /// Takes the data folder, and gives the boat what was remembered.
    pub fn open(boat: Arc<Boat>) -> Result<Self> {
        let folder = boat.data.0.display().to_string();
        // The folder itself is locked, which works on a read-only disk too.
        let lock = boat.data.create().and_then(|()| Ok(File::open(&boat.data.0)?)).ok();
        match lock.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => bail!("another `leadsman serve` is using {folder}"),
            Some(Err(error)) => return Err(error).with_context(|| format!("can't lock {folder}")),
            _ => {}
        }
        let mut keeper = Self { boat, writer: None, has_set_aside: false, _lock: lock };
        if let Origin::Server(server) = &keeper.boat.origin {
            keeper.check_ownership(&server.address)?;
            let opened = keeper.connect();
            if let Err(error) = opened.and(keeper.boat.recall()) {
                keeper.fail(&error);
            }
        }
        Ok(keeper)
    }

    fn check_ownership(&self, address: &Address) -> Result<()> {
        let file = self.boat.data.database();
        let owner = match Archive::open(&file).and_then(|archive| archive.map_or(Ok(None), |archive| archive.server()))
        {
            // SQLite's own errors are the disk's, and are reported once writing fails too.
            Err(error) if error.is::<rusqlite::Error>() => None,
            owner => owner.with_context(|| format!("can't use {}", file.display()))?,
        };
        let joined = self.boat.data.read::<Joined>(Joined::FILE)?;
        match owner.and_then(|owner| owner.parse::<Address>().ok()) {
            Some(owner) if owner != *address && joined.is_none_or(|joined| joined.url != *address) => bail!(
                "{} holds the history of the boat at {owner}. For another boat, give another --data folder. \
                 If this is the same boat at a new address, run `leadsman setup --signalk {address}`",
                file.display()
            ),
            _ => Ok(()),
        }
    }

    fn connect(&mut self) -> Result<()> {
        let Origin::Server(server) = &self.boat.origin else { return Ok(()) };
        let (file, megabytes) = (self.boat.data.database(), u64::from(self.boat.config.history.max_megabytes));
        self.writer = Some(Writer::open(&file, &server.address.to_string(), megabytes * 1_000_000)?);
        Ok(())
    }

    /// Writes what is new. Whether the calls are dealt with.
    pub fn save(&mut self, calls: &[Call]) -> bool {
        if !matches!(self.boat.origin, Origin::Server(_)) {
            return false;
        }
        let written = self.write(calls);
        match &written {
            Ok(()) if !self.has_set_aside => self.boat.report(STORAGE, None),
            Ok(()) => {}
            Err(error) => self.fail(error),
        }
        written.is_ok()
    }

    fn write(&mut self, calls: &[Call]) -> Result<()> {
        if self.writer.is_none() {
            self.connect()?;
        }
        if self.boat.archive.read().is_none() {
            *self.boat.archive.write() = Archive::open(&self.boat.data.database())?.map(Mutex::new);
        }
        let (batch, snapshot) = {
            let mut state = self.boat.state.write();
            let now = state.now();
            (state.recent.batch(now), state.vessel.snapshot(now))
        };
        let written = self.writer.as_mut().context("the database is closed")?.write(&batch, Some(&snapshot), calls);
        self.boat.state.write().recent.settle(&batch, written.is_ok());
        written
    }

    fn fail(&mut self, error: &anyhow::Error) {
        let trouble = match error.is_damage().then(|| self.set_aside()) {
            Some(Ok(name)) => format!("the database was damaged, and is set aside as {name}"),
            _ => format!("history is not being saved: {}", error.root_cause()),
        };
        self.boat.report(STORAGE, Some(trouble));
    }

    fn set_aside(&mut self) -> Result<String> {
        self.writer = None;
        *self.boat.archive.write() = None;
        let name = format!("damaged-{}.db", wall_clock() / SECOND);
        let (from, to) = (self.boat.data.database(), self.boat.data.0.join(&name));
        for side in ["db-wal", "db-shm"].into_iter().filter(|side| from.with_extension(side).exists()) {
            fs::rename(from.with_extension(side), to.with_extension(side))?;
        }
        fs::rename(from, to)?;
        self.has_set_aside = true;
        Ok(name)
    }
}
