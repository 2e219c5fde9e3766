//! Reads safetensors a piece at a time, and quantizes them in blocks.

use anyhow::{Context, Result, ensure};
use half::bf16;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// How many weights share a scale.
pub const BLOCK: usize = 32;
/// In bytes: all of a model that is in memory at once.
const PIECE: usize = 4 << 20;

pub struct Weights {
    file: File,
    index: Metadata,
    start: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact_at(&mut length, 0)?;
        let mut header = vec![0; usize::try_from(u64::from_le_bytes(length))?];
        file.read_exact_at(&mut header, 8)?;
        Ok(Self { file, index: serde_json::from_slice(&header)?, start: 8 + header.len() as u64 })
    }

    /// Hands over a tensor's values in order, and gives its shape.
    pub fn read(&self, name: &str, mut take: impl FnMut(&[f32]) -> Result<()>) -> Result<&[usize]> {
        let tensor = self.index.info(name).with_context(|| format!("the model has no {name}"))?;
        ensure!(tensor.dtype == Dtype::BF16, "{name} is not in bfloat16");
        let (from, to) = tensor.data_offsets;
        for at in (from..to).step_by(PIECE) {
            let mut bytes = vec![0; PIECE.min(to - at)];
            self.file.read_exact_at(&mut bytes, self.start + at as u64)?;
            take(&bytes.as_chunks().0.iter().map(|&pair| bf16::from_le_bytes(pair).to_f32()).collect::<Vec<_>>())?;
        }
        Ok(&tensor.shape)
    }
}

/// Appends a block's levels, the low nibble first, and gives its scale. The middle level stands for zero.
pub fn quantize(block: &[f32; BLOCK], bits: usize, packed: &mut Vec<u8>) -> f32 {
    let middle = f32::from(1u8 << (bits - 1));
    let extreme =
        block.iter().fold(0.0f32, |extreme, &value| if value.abs() > extreme.abs() { value } else { extreme });
    let inverse = if extreme == 0.0 { 0.0 } else { -middle / extreme };
    let levels = block.map(|value| (value * inverse + middle + 0.5).min(2.0 * middle - 1.0) as u8);
    match bits {
        4 => packed.extend(levels.as_chunks().0.iter().map(|[low, high]| low | high << 4)),
        _ => packed.extend(levels),
    }
    // The scale that fits these levels best, by least squares.
    let (along, square) = levels.iter().zip(block).fold((0.0, 0.0), |(along, square), (&level, value)| {
        let level = f32::from(level) - middle;
        (along + level * value, square + level * level)
    });
    if square == 0.0 { 0.0 } else { along / square }
}
