//! Fits `models/head.bin` to the phrasings. It needs the model fetched, and takes some ten minutes on two cores.

use anyhow::{Context, Result};
use leadsman::assistant::lesson::{Reading, TAUGHT};
use leadsman::config::Local;
use leadsman::inference::language::LanguageModel;
use leadsman::inference::{Cache, MANIFEST};

fn main() -> Result<()> {
    let cache = Cache::open()?;
    let folder = MANIFEST.model(TAUGHT).and_then(|model| cache.decoder(model));
    let folder = folder.with_context(|| format!("run `leadsman models fetch {TAUGHT}` first"))?;
    let reading = Reading::teach(&mut LanguageModel::load(&cache, &folder, Local::default().threads)?)?;
    Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/models/head.bin"), postcard::to_stdvec(&reading)?)?)
}
