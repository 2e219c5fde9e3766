//! The report: one page that needs no other file.

use super::{Row, plots, table};
use crate::eval::{Outcome, Part, Run};
use anyhow::Result;
use maud::{DOCTYPE, Markup, html};
use std::fs;

const STYLE: &str = "body{font:15px/1.4 sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem;color:#222}\
    svg{max-width:48rem;display:block;margin:1.5rem 0}table{border-collapse:collapse;display:block;overflow-x:auto}\
    td,th{border-bottom:1px solid #ddd;padding:.25rem .6rem;text-align:left;vertical-align:top}\
    .red{background:#fdd;border-left:4px solid #c00;padding:.5rem 1rem}";

pub fn write(run: &Run, rows: &[Row], faults: &[String]) -> Result<()> {
    fs::write(run.folder.join("summary.json"), serde_json::to_vec_pretty(rows)?)?;
    fs::write(run.folder.join("accuracy.svg"), plots::accuracy(rows).0)?;
    Ok(fs::write(run.folder.join("report.html"), page(run, rows, faults).0)?)
}

fn page(run: &Run, rows: &[Row], faults: &[String]) -> Markup {
    let (table, pinned) = (table(rows), &run.pinned);
    let or_default = |setting: Option<String>| setting.unwrap_or("the model's default".into());
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "leadsman eval" }
                style { (STYLE) }
            }
            body {
                h1 { "Retrieval against interpretation" }
                p {
                    "On " (pinned.boat) ". Temperature: " (or_default(pinned.temperature.map(|it| it.to_string())))
                    ". Thinking budget: " (or_default(pinned.thinking.map(|it| it.to_string()))) ". Seed: " (pinned.seed) "."
                    @if pinned.pad > 0 { " Catalogues are padded to " (pinned.pad) " tools." }
                }
                @for fault in faults { p.red { (fault) } }
                table {
                    tr { @for cell in &table[0] { th { (cell) } } }
                    @for line in &table[1..] { tr { @for cell in line { td { (cell) } } } }
                }
                (plots::accuracy(rows)) (plots::tokens(rows)) (plots::time(rows))
                h2 { "Answers that were not right" }
                @for row in rows { (misses(row)) }
            }
        }
    }
}

fn misses(row: &Row) -> Markup {
    let missed: Vec<_> =
        row.turns.iter().filter(|turn| !matches!(turn.outcome, Outcome::Right | Outcome::Ungraded)).collect();
    html! {
        details open[missed.len() <= 20] {
            summary { (row.name()) ": " (missed.len()) }
            p { "Tools called: " @for (tool, count) in &row.calls { (tool) " ×" (count) " " } }
            table {
                tr { @for cell in ["question", "answer", "truth", "outcome", "calls"] { th { (cell) } } }
                @for turn in missed {
                    tr {
                        td { (turn.question) @if turn.part == Part::Conversation { " (in the conversation)" } }
                        td { (turn.answer) }
                        td { @if let Some(truth) = &turn.truth { (truth) } }
                        td { (format!("{:?}", turn.outcome)) }
                        td { (turn.calls.join(", ")) }
                    }
                }
            }
        }
    }
}
