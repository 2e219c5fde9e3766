//! A sentence as numbers: its embedding, the subjects whose words it has, and TF-IDF of word and letter n-grams.

use crate::tools::words::Subject;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Index and value.
pub type Features = Vec<(u32, f32)>;

const LEXICON_WEIGHT: f32 = 0.35;
const WORDS_WEIGHT: f32 = 0.6;
const LETTERS_WEIGHT: f32 = 0.5;

#[derive(Serialize, Deserialize)]
pub struct Vocabulary {
    /// Hashes in order, with their inverse document frequencies.
    grams: Vec<(u32, f32)>,
    /// Hashes of words in order, with a bit for each subject that uses them.
    usage: Vec<(u32, u64)>,
}

/// FNV-1a, which is the same on every machine, as a cached head needs.
fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let bytes = parts.into_iter().flat_map(|part| part.iter().chain(&[0]));
    bytes.fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Words with word pairs, and letter 3- to 5-grams.
fn grams(text: &str) -> [Vec<u32>; 2] {
    let words: Vec<&[u8]> = ["^"].into_iter().chain(text.split(' ')).chain(["$"]).map(str::as_bytes).collect();
    let singles = words[1..words.len() - 1].iter().map(|&word| hash([word]));
    let pairs = words.windows(2).map(|pair| hash(pair.iter().copied()));
    let padded = format!(" {text} ");
    let letters = (3..=5).flat_map(|length| padded.as_bytes().windows(length)).map(|gram| hash([&b"#"[..], gram]));
    [singles.chain(pairs).collect(), letters.collect()].map(|mut grams: Vec<u32>| {
        grams.sort_unstable();
        grams.dedup();
        grams
    })
}

impl Vocabulary {
    pub fn of(examples: &[(usize, String)]) -> Self {
        let (mut counts, mut usage) = (BTreeMap::new(), BTreeMap::new());
        for (subject, text) in examples {
            grams(text).into_iter().flatten().for_each(|gram| *counts.entry(gram).or_insert(0.0f32) += 1.0);
            text.split(' ').for_each(|word| *usage.entry(hash([word.as_bytes()])).or_insert(0) |= 1 << subject);
        }
        let common = counts.into_iter().filter(|&(_, count)| count >= 2.0);
        let grams = common.map(|(gram, count)| (gram, (examples.len() as f32 / count).ln() + 1.0)).collect();
        Self { grams, usage: usage.into_iter().collect() }
    }

    pub fn subjects_using(&self, word: &str) -> u64 {
        self.usage
            .binary_search_by_key(&hash([word.as_bytes()]), |entry| entry.0)
            .map_or(0, |index| self.usage[index].1)
    }

    pub fn features(&self, text: &str, embedding: &[f32]) -> Features {
        let named = Subject::all().iter().map(|subject| f32::from(subject.words().is_match(text)) * LEXICON_WEIGHT);
        let mut features: Features = (0..).zip(embedding.iter().copied().chain([0.3]).chain(named)).collect();
        let offset = features.len() as u32;
        features.retain(|feature| feature.1 != 0.0);
        for (grams, weight) in grams(text).into_iter().zip([WORDS_WEIGHT, LETTERS_WEIGHT]) {
            let known = grams.iter().filter_map(|gram| self.grams.binary_search_by_key(gram, |entry| entry.0).ok());
            let block: Features = known.map(|index| (offset + index as u32, self.grams[index].1)).collect();
            let length = block.iter().map(|feature| feature.1 * feature.1).sum::<f32>().sqrt();
            features.extend(block.into_iter().map(|(index, value)| (index, value * weight / length)));
        }
        features
    }
}
