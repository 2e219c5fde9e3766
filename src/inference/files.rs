//! Model files: pinned by hash, fetched once, and kept apart from any boat's data.

use super::convert::convert;
use super::manifest::{Model, ModelFile, Pin};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Where the Debian package puts them.
const PACKAGED: &str = "/usr/lib/leadsman";

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Drawn on standard error, and only where that is a terminal.
pub fn progress(what: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta}").expect("a valid template");
    ProgressBar::new(total).with_style(style).with_message(what.to_owned())
}

impl Pin {
    /// Copies, and fails unless what was copied is what is pinned.
    fn copy(&self, from: impl Read, to: &mut impl Write) -> Result<()> {
        let (mut from, mut hash, mut chunk) = (from.take(self.bytes + 1), Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = from.read(&mut chunk)? {
            hash.update(&chunk[..length]);
            to.write_all(&chunk[..length])?;
        }
        ensure!(hex(&hash.finalize()) == self.sha256, "its SHA-256 hash is not the pinned one");
        Ok(())
    }

    pub fn holds_for(&self, file: &Path) -> bool {
        File::open(file).is_ok_and(|file| self.copy(file, &mut io::sink()).is_ok())
    }
}

#[derive(Clone)]
pub struct Cache {
    pub folder: PathBuf,
    /// Whether a file that is there is hashed again, and not only measured.
    pub is_thorough: bool,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let named = std::env::var_os("LEADSMAN_MODELS").map(PathBuf::from);
        let folder = named.or_else(|| Some(dirs::cache_dir()?.join("leadsman")));
        Ok(Self {
            folder: folder.context("there is no home folder: set LEADSMAN_MODELS to one for models")?,
            is_thorough: false,
        })
    }

    /// Where a file of this name may be, the preferred place first.
    pub fn places(&self, name: &str) -> [PathBuf; 2] {
        [self.folder.join(name), Path::new(PACKAGED).join(name)]
    }

    pub(super) fn find(&self, name: &str, pin: &Pin) -> Option<PathBuf> {
        let is_whole = |file: &PathBuf| file.metadata().is_ok_and(|file| file.len() == pin.bytes);
        self.places(name).into_iter().find(|file| is_whole(file) && (!self.is_thorough || pin.holds_for(file)))
    }

    /// Held while fetching or fitting, so that commands started together do the work once.
    pub fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.folder).with_context(|| format!("can't create {}", self.folder.display()))?;
        let folder = File::open(&self.folder)?;
        folder.lock()?;
        Ok(folder)
    }

    /// The file gets its name only once it is whole.
    pub fn store(&self, name: &str, write: impl FnOnce(&mut File) -> Result<()>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        let folder = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o644)).tempfile_in(folder)?;
        write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(path)
    }

    pub(super) fn obtain<R: Read>(&self, name: &str, pin: &Pin, source: impl FnOnce() -> Result<R>) -> Result<PathBuf> {
        if let Some(file) = self.find(name, pin) {
            return Ok(file);
        }
        let _lock = self.lock()?;
        if let Some(file) = self.find(name, pin) {
            return Ok(file);
        }
        let bar = progress(&format!("Fetching {name}"), pin.bytes);
        bar.tick();
        let stored = source().and_then(|from| self.store(name, |file| pin.copy(bar.wrap_read(from), file)));
        bar.finish_and_clear();
        stored.with_context(|| format!("can't fetch {name}"))
    }

    /// Deletes all but the newest few of the files whose names start so.
    pub fn prune(&self, family: &str, keep: usize) {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = files.filter(|file| file.file_name().to_string_lossy().starts_with(family)).collect();
        files.sort_by_cached_key(|file| file.metadata().and_then(|file| file.modified()).ok());
        files.iter().rev().skip(keep).for_each(|file| _ = fs::remove_file(file.path()));
    }

    /// The folder of a language model's decoder, where it has been made.
    pub fn decoder(&self, model: &Model) -> Option<PathBuf> {
        self.places(&format!("{}/decoder", model.name)).into_iter().find(|folder| folder.exists())
    }

    /// Quantizes a language model, from Hugging Face or from `folder`. The download is not kept.
    pub fn make_decoder(&self, model: &Model, folder: Option<&Path>, bits: usize) -> Result<PathBuf> {
        let home = self.folder.join(&model.name);
        let mut fetched = Vec::new();
        match folder {
            None => fetched = self.model(model, None)?,
            Some(folder) => {
                for ModelFile { path, pin } in &model.files {
                    ensure!(pin.holds_for(&folder.join(path)), "{} lacks the pinned {path}", folder.display());
                }
            }
        }
        let _lock = self.lock()?;
        let (draft, decoder) = (home.join("draft"), home.join("decoder"));
        fs::create_dir_all(&draft)?;
        convert(folder.unwrap_or(&home), bits, &draft).with_context(|| format!("can't quantize {}", model.name))?;
        for file in fs::read_dir(&draft)? {
            File::open(file?.path())?.sync_all()?;
        }
        _ = fs::remove_dir_all(&decoder);
        fs::rename(draft, &decoder)?;
        fetched.iter().try_for_each(fs::remove_file)?;
        Ok(decoder)
    }

    pub fn has(&self, model: &Model) -> bool {
        if model.language.is_some() {
            return self.decoder(model).is_some();
        }
        model.files.iter().all(|file| self.find(&format!("{}/{}", model.name, file.path), &file.pin).is_some())
    }

    /// A model's files, fetched from Hugging Face, or copied from `folder`, where they are not here yet.
    pub fn model(&self, model: &Model, folder: Option<&Path>) -> Result<Vec<PathBuf>> {
        let obtain = |file: &ModelFile| {
            self.obtain(&format!("{}/{}", model.name, file.path), &file.pin, || -> Result<Box<dyn Read>> {
                if let Some(folder) = folder {
                    return Ok(Box::new(File::open(folder.join(&file.path))?));
                }
                let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
                let client = reqwest::blocking::Client::builder()
                    .connect_timeout(Duration::from_secs(10))
                    .timeout(Duration::from_secs(300));
                let url = format!("{}/{}/resolve/main/{}", hub.trim_end_matches('/'), model.repository, file.path);
                Ok(Box::new(client.build()?.get(url).send()?.error_for_status()?))
            })
        };
        model.files.iter().map(obtain).collect()
    }
}
