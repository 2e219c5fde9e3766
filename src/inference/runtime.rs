//! ONNX Runtime, which is loaded at run time.

use super::manifest::Pin;
use super::{Cache, MANIFEST};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ort::environment::Environment;
use ort::session::Session;
use ort::session::builder::SessionBuilder;
use parking_lot::Mutex;
use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};

static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);

fn pin() -> Result<&'static Pin> {
    match (OS, ARCH) {
        ("linux", "x86_64") => Ok(&MANIFEST.runtime.x86_64),
        ("linux", "aarch64") => Ok(&MANIFEST.runtime.aarch64),
        _ => bail!("no ONNX Runtime is pinned for {OS} on {ARCH}: set ORT_DYLIB_PATH to one"),
    }
}

fn named() -> Option<PathBuf> {
    std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Cache {
    pub fn has_runtime(&self) -> bool {
        named().map_or_else(
            || pin().is_ok_and(|pin| self.find(&MANIFEST.runtime.name, pin).is_some()),
            |path| path.exists(),
        )
    }

    pub fn runtime(&self) -> Result<PathBuf> {
        named().map_or_else(|| self.obtain(&MANIFEST.runtime.name, pin()?, library_from_wheel), Ok)
    }

    pub(super) fn session(&self, threads: usize) -> Result<SessionBuilder> {
        let mut environment = ENVIRONMENT.lock();
        let environment = match &mut *environment {
            Some(environment) => environment,
            empty => {
                let library = self.runtime()?;
                let loaded = ort::init_from(&library).with_context(|| format!("can't load {}", library.display()))?;
                empty.insert(loaded.with_telemetry(false).build()?)
            }
        };
        Session::builder(environment)?.with_intra_threads(threads).map_err(|error| anyhow!("{error}"))
    }
}

/// Through the machine's own pip, which knows its mirrors and proxies.
fn library_from_wheel() -> Result<impl Read> {
    let (runtime, folder) = (&MANIFEST.runtime, tempfile::tempdir()?);
    let wheel = format!(
        "--only-binary :all: --python-version 3.11 --platform manylinux_2_28_{ARCH} onnxruntime=={}",
        runtime.version
    );
    let mut pip = Command::new("python3");
    pip.args("-m pip download --quiet --no-deps --retries 1".split(' '))
        .args(wheel.split(' '))
        .arg("--dest")
        .arg(folder.path());
    let ran = pip
        .current_dir(folder.path())
        .stdin(Stdio::null())
        .output()
        .context("python3 with pip is needed to fetch it")?;
    ensure!(
        ran.status.success(),
        "pip failed: {}",
        String::from_utf8_lossy(&ran.stderr).lines().last().unwrap_or_default()
    );

    let wheel = fs::read_dir(folder.path())?.next().context("pip fetched nothing")??;
    let mut library = tempfile::tempfile()?;
    let mut archive = zip::ZipArchive::new(File::open(wheel.path())?)?;
    std::io::copy(&mut archive.by_name(&format!("onnxruntime/capi/{}", runtime.name))?, &mut library)?;
    library.rewind()?;
    Ok(library)
}
