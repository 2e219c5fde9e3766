//! An ONNX decoder: tokens to the next token's logits, over a key-value cache that is updated in place.

use crate::inference::Cache;
use anyhow::{Context, Result, ensure};
use half::f16;
use half::slice::HalfFloatSliceExt;
use ort::memory::Allocator;
use ort::session::Session;
use ort::value::Tensor;
use serde::Deserialize;
use std::io::{Read, Write};
use std::path::Path;

/// How many tokens are run at once, and so between two chances to stop.
const STRIDE: usize = 128;
/// The cache grows by this many tokens at a time.
const ROOM: usize = 256;

#[derive(Deserialize)]
struct Layout {
    context_length: usize,
    decoder: Sizes,
}

#[derive(Deserialize)]
struct Sizes {
    head_size: usize,
    num_hidden_layers: usize,
    num_key_value_heads: usize,
}

pub struct Decoder {
    session: Session,
    layout: Layout,
    /// Keys then values for each layer, each as heads by `capacity` by the head's size.
    memory: Vec<Tensor<f32>>,
    capacity: usize,
    /// The tokens that `memory` holds.
    held: Vec<u32>,
    /// The inner state at each token of the last stride, where the graph gives it.
    pub hidden: Vec<Vec<f32>>,
}

impl Decoder {
    pub fn load(cache: &Cache, folder: &Path, threads: usize) -> Result<Self> {
        let file = folder.join("genai_config.json");
        let text = std::fs::read(&file).with_context(|| format!("can't read {}", file.display()))?;
        let layout = Layout::deserialize(&serde_json::from_slice::<serde_json::Value>(&text)?["model"])?;
        let session = cache.session(threads)?.commit_from_file(folder.join("model.onnx"))?;
        Ok(Self { session, layout, memory: Vec::new(), capacity: 0, held: Vec::new(), hidden: Vec::new() })
    }

    pub fn context(&self) -> usize {
        self.layout.context_length
    }

    /// How many of these tokens need not be run again.
    pub fn known(&self, tokens: &[u32]) -> usize {
        self.held.iter().zip(tokens).take_while(|(held, token)| held == token).count()
    }

    pub fn keep_only(&mut self, tokens: usize) {
        self.held.truncate(tokens);
    }

    /// `go_on` is asked before each stride, and its error ends the run.
    pub fn logits(&mut self, tokens: &[u32], go_on: &dyn Fn() -> Result<()>) -> Result<Vec<f32>> {
        ensure!((1..=self.context()).contains(&tokens.len()), "the model takes 1 to {} tokens", self.context());
        self.held.truncate(self.known(tokens).min(tokens.len() - 1));
        self.make_room(tokens.len())?;
        let mut logits = Vec::new();
        for stride in tokens[self.held.len()..].chunks(STRIDE) {
            go_on()?;
            logits = self.run(stride)?;
            self.held.extend(stride);
        }
        Ok(logits)
    }

    fn run(&mut self, tokens: &[u32]) -> Result<Vec<f32>> {
        let row = |values: Vec<i64>| Tensor::from_array(([1, values.len()], values));
        let mut binding = self.session.create_binding()?;
        binding.bind_input("input_ids", &row(tokens.iter().map(|&token| token.into()).collect())?)?;
        binding.bind_input("attention_mask", &row(vec![1; self.held.len() + tokens.len()])?)?;
        for output in self.session.outputs().iter().filter(|output| ["logits", "hidden"].contains(&output.name())) {
            binding.bind_output_to_device(output.name(), self.session.allocator().memory_info())?;
        }
        for (index, tensor) in self.memory.iter_mut().enumerate() {
            let name = format!("{}.{}", index / 2, ["key", "value"][index % 2]);
            binding.bind_input(format!("past_key_values.{name}"), tensor)?;
            binding.bind_output(format!("present.{name}"), tensor)?;
        }
        let outputs = self.session.run_binding(&binding)?;
        if let Some(hidden) = outputs.get("hidden") {
            let states = hidden.try_extract_tensor::<f32>()?.1;
            self.hidden = states.chunks(states.len() / tokens.len()).map(Vec::from).collect();
        }
        let (shape, logits) = outputs["logits"].try_extract_tensor::<f32>()?;
        // Some decoders give every position's.
        Ok(logits[logits.len() - shape[2] as usize..].to_vec())
    }

    fn make_room(&mut self, tokens: usize) -> Result<()> {
        if tokens <= self.capacity {
            return Ok(());
        }
        let Sizes { head_size, num_hidden_layers, num_key_value_heads } = self.layout.decoder;
        let (capacity, used) = (tokens.next_multiple_of(ROOM).min(self.context()), self.held.len() * head_size);
        // One at a time, so that the cache is never in memory twice. A failure leaves it empty.
        let (held, before) = (std::mem::take(&mut self.held), std::mem::take(&mut self.capacity));
        let mut smaller = std::mem::take(&mut self.memory).into_iter().filter(|_| used > 0);
        for _ in 0..2 * num_hidden_layers {
            let mut larger = Tensor::new(&Allocator::default(), [1, num_key_value_heads, capacity, head_size])?;
            if let Some(smaller) = smaller.next() {
                let heads = larger.extract_tensor_mut().1.chunks_mut(capacity * head_size);
                for (to, from) in heads.zip(smaller.extract_tensor().1.chunks(before * head_size)) {
                    to[..used].copy_from_slice(&from[..used]);
                }
            }
            self.memory.push(larger);
        }
        (self.held, self.capacity) = (held, capacity);
        Ok(())
    }

    /// Each head's part of the cache for the first `tokens`.
    fn heads(&mut self, tokens: usize) -> impl Iterator<Item = &mut [f32]> {
        let (size, capacity) = (self.layout.decoder.head_size, self.capacity);
        let heads =
            self.memory.iter_mut().flat_map(move |tensor| tensor.extract_tensor_mut().1.chunks_mut(capacity * size));
        heads.map(move |head| &mut head[..tokens * size])
    }

    /// Writes the cache at half precision.
    pub fn save(&mut self, to: &mut impl Write) -> Result<()> {
        for head in self.heads(self.held.len()) {
            let mut halves = vec![f16::ZERO; head.len()];
            halves.convert_from_f32_slice(head);
            to.write_all(bytemuck::cast_slice(halves.reinterpret_cast()))?;
        }
        Ok(())
    }

    /// Takes up what was saved after running `tokens`.
    pub fn restore(&mut self, tokens: &[u32], from: &mut impl Read) -> Result<()> {
        self.held.clear();
        self.make_room(tokens.len())?;
        for head in self.heads(tokens.len()) {
            let mut halves = vec![f16::ZERO; head.len()];
            from.read_exact(bytemuck::cast_slice_mut(halves.reinterpret_cast_mut()))?;
            halves.convert_to_f32_slice(head);
        }
        self.held = tokens.to_vec();
        Ok(())
    }
}
