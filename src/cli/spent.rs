//! `leadsman spent`: what the cloud agent has been billed.

use super::context::Context;
use super::output::{print_json, print_rows};
use crate::assistant::ledger::{self, Entry};
use crate::measure::timestamp;
use anyhow::Result;

pub fn run(context: &Context, last: usize) -> Result<()> {
    let entries = ledger::all(&context.data)?;
    let entries = &entries[entries.len().saturating_sub(last)..];
    let row = |Entry { at, model, usage, cost, outcome, .. }: &Entry| {
        let tokens = [usage.input, usage.cache_read, usage.output].map(|count| count.to_string());
        let cost = cost.map_or("-".into(), |cost| format!("{cost:.5}"));
        [&[format!("{:.0}", timestamp(*at)), model.clone()], &tokens[..], &[cost, outcome.clone()]].concat()
    };
    Ok(if context.options.json {
        print_json(&serde_json::json!(entries))
    } else {
        print_rows(&entries.iter().map(row).collect::<Vec<_>>())
    }?)
}
