//! Where a boat's files are kept.

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

/// The folder of one boat's data.
#[derive(Clone, Debug)]
pub struct DataDir(pub PathBuf);

impl DataDir {
    pub fn new(named: Option<PathBuf>) -> Result<Self> {
        let usual = || Some(dirs::data_dir()?.join("leadsman"));
        Ok(Self(named.or_else(usual).context("there is no home folder: give one for the data with --data")?))
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("leadsman.db")
    }

    pub fn socket(&self) -> PathBuf {
        std::env::var_os("LEADSMAN_SOCKET").map_or_else(|| self.0.join("leadsman.sock"), PathBuf::from)
    }

    /// For its owner alone: it holds tokens and the boat's track.
    pub fn create(&self) -> Result<()> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        created.with_context(|| format!("can't create {}", self.0.display()))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let file = self.0.join(name);
        let read = || match fs::read(&file) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            bytes => anyhow::Ok(serde_json::from_slice(&bytes?)?),
        };
        read().with_context(|| format!("can't read {}", file.display()))
    }

    /// Replaces a small private file, whole or not at all, even through a power cut.
    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.create()?;
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(&serde_json::to_vec_pretty(value)?)?;
            file.as_file().sync_all()?;
            file.persist(self.0.join(name))?;
            anyhow::Ok(fs::File::open(&self.0)?.sync_all()?)
        };
        write().with_context(|| format!("can't write {}", self.0.join(name).display()))
    }
}
