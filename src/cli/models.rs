//! `leadsman models`.

use super::arguments::ModelsAction;
use super::context::Context;
use super::output::{print_json, print_rows};
use crate::assistant::{Local, Router};
use crate::config;
use crate::inference::{Cache, Encoder, MANIFEST, Model};
use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use std::path::PathBuf;

pub async fn run(context: &Context, action: Option<ModelsAction>) -> Result<()> {
    let cache = Cache { is_thorough: true, ..Cache::open()? };
    if let Some(ModelsAction::Fetch { name, from, bits }) = action {
        let name = name.as_deref().unwrap_or(Encoder::MODEL);
        let model = MANIFEST
            .model(name)
            .with_context(|| format!("there is no model {name:?}: `leadsman models` lists them"))?;
        ensure!(bits.is_none() || model.language.is_some(), "only a language model has bits to choose");
        let (cache, phrasings) = (cache.clone(), context.config.router.phrasings.clone());
        tokio::task::spawn_blocking(move || fetch(&cache, model, from, bits, phrasings)).await??;
        if model.language.is_some() {
            // It proves that the model runs, and leaves the cache of its lesson on disk.
            let settings =
                config::Local { model: Some(model.name.clone()), folder: None, ..context.config.local.clone() };
            Local::new(settings)?.score("how deep is it".into()).await?;
        }
    }
    list(context, &cache)
}

fn fetch(
    cache: &Cache,
    model: &Model,
    from: Option<PathBuf>,
    bits: Option<usize>,
    phrasings: Option<PathBuf>,
) -> Result<()> {
    cache.runtime()?;
    match &model.language {
        Some(_) if cache.has(model) && bits.is_none() => {}
        Some(language) => _ = cache.make_decoder(model, from.as_deref(), bits.unwrap_or(language.bits))?,
        None => _ = cache.model(model, from.as_deref())?,
    }
    Router::load(cache, phrasings.as_deref()).map(drop)
}

fn list(context: &Context, cache: &Cache) -> Result<()> {
    let recommended = MANIFEST.recommended().map(|model| model.name.as_str());
    let runtime = ("onnxruntime", MANIFEST.runtime.version.as_str(), cache.has_runtime());
    let models = MANIFEST.models.iter().map(|model| (model.name.as_str(), model.repository.as_str(), cache.has(model)));
    let all = [runtime].into_iter().chain(models);
    Ok(if context.options.json {
        let entry = |(name, source, is_here)| json!({ "name": name, "source": source, "here": is_here, "recommended": Some(name) == recommended });
        print_json(&all.map(entry).collect())
    } else {
        let row = |(name, source, is_here): (&str, &str, bool)| {
            let advice = if Some(name) == recommended { "recommended for this machine's memory" } else { "" };
            [name, source, if is_here { "here" } else { "not fetched" }, advice].map(str::to_owned).to_vec()
        };
        print_rows(&all.map(row).collect::<Vec<_>>())
    }?)
}
