//! A sentence encoder: text to a vector of unit length.

use super::{Cache, MANIFEST, unit_length};
use anyhow::{Context, Result, anyhow};
use ort::session::Session;
use ort::value::Tensor;
use tokenizers::{EncodeOptions, Override, Tokenizer};

/// Far above any spoken question, and it bounds the time that one can take.
const MOST_TOKENS: usize = 96;

pub struct Encoder {
    tokenizer: Tokenizer,
    session: Session,
}

impl Encoder {
    pub const MODEL: &str = "minilm";

    /// Whether it can be loaded with nothing fetched.
    pub fn is_here(cache: &Cache) -> bool {
        cache.has_runtime() && MANIFEST.model(Self::MODEL).is_some_and(|model| cache.has(model))
    }

    /// Fetches the runtime and the model where they are not here yet.
    pub fn load(cache: &Cache) -> Result<Self> {
        let files = cache.model(MANIFEST.model(Self::MODEL).context("the manifest lacks the encoder")?, None)?;
        std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| tokenizers::from_file(&files[1]).map_err(|error| anyhow!("{error}")));
            let session = cache.session(1)?.commit_from_file(&files[0])?;
            Ok(Self { tokenizer: tokenizer.join().map_err(|_| anyhow!("the tokenizer failed to load"))??, session })
        })
    }

    /// One at a time: the model is quantized by the range of its input, so padding would move the vector.
    pub fn embed(&mut self, text: &str) -> Result<Vec<f32>> {
        let mut options = EncodeOptions::default();
        options.padding = Override::Off;
        let encoded = self.tokenizer.encode(text, &options).wait().map_err(|error| anyhow!("{error}"))?;
        let ids: Vec<i64> = encoded[0].ids().iter().take(MOST_TOKENS).map(|&id| id.into()).collect();
        let tokens = ids.len();
        let row = |values: Vec<i64>| Tensor::from_array(([1, tokens], values));
        let outputs = self.session.run(ort::inputs! {
            "input_ids" => row(ids)?,
            "attention_mask" => row(vec![1; tokens])?,
            "token_type_ids" => row(vec![0; tokens])?,
        })?;
        let (_, states) = outputs[0].try_extract_tensor::<f32>()?;
        let mut sum = vec![0.0; states.len() / tokens];
        for state in states.chunks(sum.len()) {
            sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        Ok(unit_length(sum))
    }
}
