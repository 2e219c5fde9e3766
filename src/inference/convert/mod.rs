//! Makes a quantized ONNX decoder from a Llama model's safetensors, laid out as `onnxruntime-genai` lays its own.

mod onnx;
mod weights;

use super::progress;
use anyhow::Result;
use onnx::{Attribute, FLOAT, INT32, INT64, UINT8, float, integer, port};
use prost::Message;
use serde::Deserialize;
use serde_json::json;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use weights::{BLOCK, Weights, quantize};

const DATA: &str = "model.onnx.data";
const MICROSOFT: &str = "com.microsoft";
/// The embedding is also the last layer, where four bits cost the most.
const EMBEDDING_BITS: usize = 8;

#[derive(Deserialize)]
struct Llama {
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    rope_theta: f32,
}

/// Quantized weights in the data file.
struct Matrix {
    rows: usize,
    columns: usize,
    bits: usize,
    levels: u64,
    scales: u64,
}

struct Builder {
    llama: Llama,
    weights: Weights,
    data: File,
    graph: onnx::Graph,
}

pub fn convert(source: &Path, bits: usize, into: &Path) -> Result<()> {
    let mut builder = Builder {
        llama: serde_json::from_slice(&fs::read(source.join("config.json"))?)?,
        weights: Weights::open(&source.join("model.safetensors"))?,
        data: File::create(into.join(DATA))?,
        graph: onnx::Graph { name: "decoder".into(), ..Default::default() },
    };
    builder.decoder(bits)?;
    let Builder { llama, graph, .. } = builder;
    let sets = [("", 22), (MICROSOFT, 1)].map(|(domain, version)| onnx::OperatorSet { domain: domain.into(), version });
    fs::write(
        into.join("model.onnx"),
        onnx::Model { ir_version: 10, graph, operator_sets: sets.into() }.encode_to_vec(),
    )?;
    let decoder = json!({
        "head_size": llama.hidden_size / llama.num_attention_heads,
        "num_hidden_layers": llama.num_hidden_layers,
        "num_key_value_heads": llama.num_key_value_heads,
    });
    let layout = json!({ "model": { "context_length": llama.max_position_embeddings, "decoder": decoder } });
    fs::write(into.join("genai_config.json"), layout.to_string())?;
    for name in ["tokenizer.json", "tokenizer_config.json"] {
        fs::write(into.join(name), fs::read(source.join(name))?)?;
    }
    Ok(())
}

impl Builder {
    fn decoder(&mut self, bits: usize) -> Result<()> {
        self.graph.inputs.extend([port("input_ids", INT64), port("attention_mask", INT64)]);
        self.graph.outputs.push(port("logits", FLOAT));
        let shared = self.lengths_and_rotations()?;

        let table = self.matrix(&["model.embed_tokens.weight".into()], EMBEDDING_BITS)?;
        let levels = self.external(UINT8, &[table.rows, table.columns], table.levels);
        let scales = self.external(FLOAT, &[table.rows, table.columns / BLOCK], table.scales);
        let layout = vec![integer("bits", table.bits), integer("block_size", BLOCK), integer("quantize_axis", 1)];
        let [mut residual] = self.node("GatherBlockQuantized", &[&levels, "input_ids", &scales], layout);
        let weight = self.vector("model.layers.0.input_layernorm.weight")?;
        let [mut state] = self.node("SimplifiedLayerNormalization", &[&residual, &weight], self.epsilon());

        let layers = self.llama.num_hidden_layers;
        let bar = progress("Quantizing", layers as u64);
        for layer in bar.wrap_iter(0..layers) {
            let attended = self.attention(layer, &state, &shared, bits)?;
            state = self.add_and_norm(&mut residual, &attended, &format!("layers.{layer}.post_attention_layernorm"))?;
            let fed = self.feed_forward(layer, &state, bits)?;
            let norm = if layer + 1 < layers { &format!("layers.{}.input_layernorm", layer + 1) } else { "norm" };
            state = self.add_and_norm(&mut residual, &fed, norm)?;
            // Two thirds of the way up, a model holds what words mean. Above that it turns to what comes next.
            if layer + 1 == layers * 2 / 3 {
                self.node::<1>("Identity", &[&residual], vec![]);
                self.rename(0, "hidden");
                self.graph.outputs.push(port("hidden", FLOAT));
            }
        }
        bar.finish_and_clear();

        let last = self.constant(INT64, &[1], &(-1i64).to_le_bytes());
        let [last] = self.node("Gather", &[&state, &last], vec![integer("axis", 1)]);
        self.multiply(&last, &table);
        self.rename(0, "logits");
        Ok(())
    }

    /// The last four inputs of every attention layer.
    fn lengths_and_rotations(&mut self) -> Result<[String; 4]> {
        let [count] = self.node("Size", &["attention_mask"], vec![]);
        let [total] = self.node("Cast", &[&count], vec![integer("to", INT32 as usize)]);
        let one = self.constant(INT32, &[1], &1i32.to_le_bytes());
        let [last] = self.node("Sub", &[&total, &one], vec![]);

        let Llama { max_position_embeddings: positions, rope_theta, .. } = self.llama;
        let pairs = self.llama.hidden_size / self.llama.num_attention_heads / 2;
        let angle = |at: usize| (at / pairs) as f32 * rope_theta.powf(-((at % pairs) as f32) / pairs as f32);
        let mut table = |of: fn(f32) -> f32| {
            let offset = self.append(&(0..positions * pairs).map(angle).map(of).collect::<Vec<_>>())?;
            anyhow::Ok(self.external(FLOAT, &[positions, pairs], offset))
        };
        Ok([last, total, table(f32::cos)?, table(f32::sin)?])
    }

    fn attention(&mut self, layer: usize, state: &str, shared: &[String; 4], bits: usize) -> Result<String> {
        let part = |name| format!("model.layers.{layer}.self_attn.{name}_proj.weight");
        let joined = self.matrix(&["q", "k", "v"].map(part), bits)?;
        let joined = self.multiply(state, &joined);
        let past = ["key", "value"].map(|half| format!("past_key_values.{layer}.{half}"));
        let inputs: Vec<&str> =
            [&joined, "", ""].into_iter().chain(past.iter().chain(shared).map(|name| &**name)).collect();
        let heads = vec![
            integer("num_heads", self.llama.num_attention_heads),
            integer("kv_num_heads", self.llama.num_key_value_heads),
            integer("do_rotary", 1),
        ];
        let [attended, _, _] = self.node("GroupQueryAttention", &inputs, heads);
        for (index, half) in ["key", "value"].into_iter().enumerate() {
            let present = format!("present.{layer}.{half}");
            self.rename(index + 1, &present);
            self.graph.inputs.push(port(&past[index], FLOAT));
            self.graph.outputs.push(port(&present, FLOAT));
        }
        let out = self.matrix(&[part("o")], bits)?;
        Ok(self.multiply(&attended, &out))
    }

    fn feed_forward(&mut self, layer: usize, state: &str, bits: usize) -> Result<String> {
        let mut part = |name| self.matrix(&[format!("model.layers.{layer}.mlp.{name}_proj.weight")], bits);
        let (gate, up, down) = (part("gate")?, part("up")?, part("down")?);
        let (gate, up) = (self.multiply(state, &gate), self.multiply(state, &up));
        let [gate] = self.node("QuickGelu", &[&gate], vec![float("alpha", 1.0)]);
        let [gated] = self.node("Mul", &[&gate, &up], vec![]);
        Ok(self.multiply(&gated, &down))
    }

    fn add_and_norm(&mut self, residual: &mut String, branch: &str, norm: &str) -> Result<String> {
        let weight = self.vector(&format!("model.{norm}.weight"))?;
        let [normed, _, _, sum] =
            self.node("SkipSimplifiedLayerNormalization", &[residual, branch, &weight], self.epsilon());
        (1..3).for_each(|unused| self.rename(unused, ""));
        *residual = sum;
        Ok(normed)
    }

    fn epsilon(&self) -> Vec<Attribute> {
        vec![float("epsilon", self.llama.rms_norm_eps)]
    }

    fn multiply(&mut self, state: &str, &Matrix { rows, columns, bits, levels, scales }: &Matrix) -> String {
        let levels = self.external(UINT8, &[rows, columns / BLOCK, BLOCK * bits / 8], levels);
        let scales = self.external(FLOAT, &[rows, columns / BLOCK], scales);
        // Accuracy level 4 multiplies in eight-bit integers.
        let layout = [("K", columns), ("N", rows), ("bits", bits), ("block_size", BLOCK), ("accuracy_level", 4)];
        let [product] =
            self.node("MatMulNBits", &[state, &levels, &scales], layout.map(|(name, size)| integer(name, size)).into());
        product
    }

    fn node<const OUTPUTS: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: Vec<Attribute>,
    ) -> [String; OUTPUTS] {
        let is_standard =
            ["Cast", "Gather", "Identity", "Mul", "SimplifiedLayerNormalization", "Size", "Sub"].contains(&operator);
        let outputs = std::array::from_fn(|index| format!("node.{}.{index}", self.graph.nodes.len()));
        self.graph.nodes.push(onnx::Node {
            inputs: inputs.iter().map(|&name| name.into()).collect(),
            outputs: outputs.to_vec(),
            operator: operator.into(),
            attributes,
            domain: if is_standard { "" } else { MICROSOFT }.into(),
        });
        outputs
    }

    /// An output of the last node.
    fn rename(&mut self, output: usize, name: &str) {
        if let Some(node) = self.graph.nodes.last_mut() {
            node.outputs[output] = name.into();
        }
    }

    /// The rows of several tensors, joined.
    fn matrix(&mut self, names: &[String], bits: usize) -> Result<Matrix> {
        let (levels, mut scales, mut rows, mut columns) = (self.append(&[])?, Vec::new(), 0, 0);
        for name in names {
            let shape = self.weights.read(name, |values| {
                let mut packed = Vec::new();
                scales.extend(values.as_chunks().0.iter().map(|block| quantize(block, bits, &mut packed)));
                Ok(self.data.write_all(&packed)?)
            })?;
            (rows, columns) = (rows + shape[0], shape[1]);
        }
        Ok(Matrix { rows, columns, bits, levels, scales: self.append(&scales)? })
    }

    fn vector(&mut self, name: &str) -> Result<String> {
        let mut bytes = Vec::new();
        let length = self.weights.read(name, |values| Ok(bytes.write_all(bytemuck::cast_slice(values))?))?[0];
        Ok(self.constant(FLOAT, &[length], &bytes))
    }

    /// At the start of a page, where the runtime can map it.
    fn append(&mut self, values: &[f32]) -> Result<u64> {
        let offset = self.data.stream_position()?.next_multiple_of(1 << 14);
        self.data.seek(SeekFrom::Start(offset))?;
        self.data.write_all(bytemuck::cast_slice(values))?;
        Ok(offset)
    }

    fn constant(&mut self, element: i32, shape: &[usize], bytes: &[u8]) -> String {
        self.declare(shape, onnx::Tensor { element, bytes: bytes.into(), ..Default::default() })
    }

    fn external(&mut self, element: i32, shape: &[usize], offset: u64) -> String {
        let length = shape.iter().product::<usize>() * if element == FLOAT { 4 } else { 1 };
        let place = [("location", DATA.into()), ("offset", offset.to_string()), ("length", length.to_string())];
        let place = place.map(|(key, value)| (key.to_owned(), value)).into();
        self.declare(shape, onnx::Tensor { element, place, is_external: true, ..Default::default() })
    }

    fn declare(&mut self, shape: &[usize], tensor: onnx::Tensor) -> String {
        let name = format!("constant.{}", self.graph.constants.len());
        let shape = shape.iter().map(|&size| size as i64).collect();
        self.graph.constants.push(onnx::Tensor { name: name.clone(), shape, ..tensor });
        name
    }
}
