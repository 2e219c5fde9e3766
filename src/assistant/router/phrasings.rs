//! What the router is fitted to: the built-in phrasings, and the owner's.

use crate::inference::hex;
use crate::tools::words::{LEXICON, Subject};
use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::fs;
use std::path::Path;

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/phrasings.rs"));
/// Raise it when a change to the features, the fitting or the encoder outdates the heads that are cached.
const RECIPE: &str = "1";

const MOST_VARIANTS: usize = 100;

/// Each file's subject, by its place in the lexicon, and its text.
pub struct Phrasings(Vec<(usize, Cow<'static, str>)>);

fn subject(name: &str) -> Result<usize> {
    let names: Vec<&str> = Subject::all().iter().map(|subject| subject.name.as_str()).collect();
    let found = names.iter().position(|known| known.eq_ignore_ascii_case(name));
    found.with_context(|| format!("{name:?} is no subject: name the file after one of {}", names.join(", ")))
}

impl Phrasings {
    pub fn read(own: Option<&Path>) -> Result<Self> {
        let mut files: Vec<_> =
            BUILT_IN.iter().map(|&(name, text)| Ok((subject(name)?, text.into()))).collect::<Result<_>>()?;
        if let Some(folder) = own {
            let entries =
                fs::read_dir(folder).with_context(|| format!("can't read the phrasings in {}", folder.display()))?;
            for entry in entries {
                let path = entry?.path();
                if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("txt")) {
                    let read = || {
                        anyhow::Ok((
                            subject(&path.file_stem().unwrap_or_default().to_string_lossy())?,
                            fs::read_to_string(&path)?.into(),
                        ))
                    };
                    files.push(read().with_context(|| format!("can't use {}", path.display()))?);
                }
            }
        }
        files.sort();
        Ok(Self(files))
    }

    pub fn examples(&self) -> impl Iterator<Item = (usize, String)> {
        let lines = self.0.iter().flat_map(|(subject, text)| {
            text.lines().map(|line| (*subject, line.trim_start_matches('\u{feff}').trim()))
        });
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        lines.flat_map(|(subject, line)| variants(line).into_iter().map(move |variant| (subject, variant)))
    }

    pub fn hash(&self) -> String {
        let mut hash = Sha256::new_with_prefix(RECIPE);
        hash.update(LEXICON);
        for (subject, text) in &self.0 {
            hash.update(format!("{subject}\n"));
            hash.update(text.as_bytes());
        }
        hex(&hash.finalize()[..8])
    }
}

/// `(a|b)` stands for either.
fn variants(line: &str) -> Vec<String> {
    let mut variants = vec![String::new()];
    for (index, part) in line.split(['(', ')']).enumerate() {
        let choices: Vec<&str> = if index % 2 == 1 { part.split('|').collect() } else { vec![part] };
        let longer = variants.iter().flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}")));
        variants = longer.take(MOST_VARIANTS).collect();
    }
    variants
}
