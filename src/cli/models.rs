//! `leadsman models`.

use super::arguments::ModelsAction;
use super::context::Context;
use super::output::{print_json, print_rows};
use crate::assistant::Router;
use crate::inference::{Cache, Encoder, MANIFEST};
use anyhow::{Context as _, Result};
use serde_json::json;

pub fn run(context: &Context, action: Option<ModelsAction>) -> Result<()> {
    let cache = Cache { is_thorough: true, ..Cache::open()? };
    if let Some(ModelsAction::Fetch { name, from }) = action {
        let name = name.as_deref().unwrap_or(Encoder::MODEL);
        let model = MANIFEST
            .model(name)
            .with_context(|| format!("there is no model {name:?}: `leadsman models` lists them"))?;
        cache.runtime()?;
        cache.model(model, from.as_deref())?;
        Router::load(&cache, context.config.router.phrasings.as_deref())?;
    }
    let runtime = ("onnxruntime", MANIFEST.runtime.version.as_str(), cache.has_runtime());
    let models = MANIFEST.models.iter().map(|model| (model.name.as_str(), model.repository.as_str(), cache.has(model)));
    let all = [runtime].into_iter().chain(models);
    Ok(if context.options.json {
        print_json(
            &all.map(|(name, source, is_here)| json!({ "name": name, "source": source, "here": is_here })).collect(),
        )
    } else {
        let row = |(name, source, is_here): (&str, &str, bool)| {
            [name, source, if is_here { "here" } else { "not fetched" }].map(str::to_owned).to_vec()
        };
        print_rows(&all.map(row).collect::<Vec<_>>())
    }?)
}
