//! Standard output and standard error.

use crate::serve::Reply;
use crate::speech::printable;
use anyhow::{Result, ensure};
use serde_json::json;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write, stderr, stdout};
use std::process::ExitCode;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn start_logging(level: LevelFilter, with_colour: bool) {
    // Libraries log tokens and questions at their chattier levels.
    let filter = Targets::new().with_target("leadsman", level).with_default(level.min(LevelFilter::ERROR));
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_ansi(with_colour).with_target(false);
    tracing_subscriber::registry().with(lines).with(filter).init();
}

/// Unlike `println!`, it doesn't panic when the reader has gone.
pub fn print(line: impl Display) -> io::Result<()> {
    writeln!(stdout(), "{line}")
}

/// JSON leaves some controls as they are, and a terminal would obey them.
pub fn print_json(json: &serde_json::Value) -> io::Result<()> {
    print(printable(&json.to_string()))
}

pub fn failure(error: &anyhow::Error, as_json: bool) -> ExitCode {
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let message = format!("{error:#}").lines().map(printable).collect::<Vec<_>>().join("\n");
    _ = if as_json {
        writeln!(stderr(), "{}", json!({ "error": message }))
    } else {
        writeln!(stderr(), "leadsman: {message}")
    };
    ExitCode::FAILURE
}

pub fn checked(reply: Reply) -> Result<Reply> {
    ensure!(!reply.failed, "{}", reply.text);
    Ok(reply)
}

/// Parted by tabs, and on a terminal aligned too.
pub fn print_rows(rows: &[Vec<String>]) -> io::Result<()> {
    let is_aligned = stdout().is_terminal();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let columns = rows.first().map_or(0, Vec::len);
    let widths: Vec<usize> =
        (0..columns).map(|column| if is_aligned && column + 1 < columns { width(column) } else { 0 }).collect();
    let mut out = io::BufWriter::new(stdout().lock());
    for row in rows {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}", printable(cell))).collect();
        writeln!(out, "{}", cells.join("\t"))?;
    }
    out.flush()
}
