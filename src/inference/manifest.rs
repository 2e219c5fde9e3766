//! What can be fetched: `models/manifest.toml`.

use serde::Deserialize;
use std::sync::LazyLock;

pub static MANIFEST: LazyLock<Manifest> =
    LazyLock::new(|| toml::from_str(include_str!("../../models/manifest.toml")).expect("the manifest is valid"));

#[derive(Deserialize)]
pub struct Manifest {
    pub runtime: Runtime,
    #[serde(rename = "model")]
    pub models: Vec<Model>,
}

#[derive(Deserialize)]
pub struct Runtime {
    pub version: String,
    pub name: String,
    pub x86_64: Pin,
    pub aarch64: Pin,
}

#[derive(Deserialize)]
pub struct Model {
    pub name: String,
    pub repository: String,
    pub files: Vec<ModelFile>,
    pub language: Option<Language>,
}

#[derive(Deserialize)]
pub struct Language {
    pub bits: usize,
    /// In megabytes. One with none is never recommended.
    from_memory: Option<u64>,
    /// Whether grading shows that it adds right answers and no wrong ones.
    #[serde(default)]
    pub is_used_by_default: bool,
}

#[derive(Deserialize)]
pub struct ModelFile {
    pub path: String,
    #[serde(flatten)]
    pub pin: Pin,
}

#[derive(Deserialize)]
pub struct Pin {
    pub bytes: u64,
    pub sha256: String,
}

impl Manifest {
    pub fn model(&self, name: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.name.eq_ignore_ascii_case(name))
    }

    /// The largest language model that this machine has the memory for.
    pub fn recommended(&self) -> Option<&Model> {
        let machine = rustix::system::sysinfo();
        let megabytes = machine.totalram * u64::from(machine.mem_unit) / 1_000_000;
        let needs = |model: &Model| model.language.as_ref()?.from_memory;
        self.models.iter().rfind(|model| needs(model).is_some_and(|needed| needed <= megabytes))
    }
}
