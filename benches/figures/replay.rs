//! `--replay` of one-value deltas, history included, through the binary on one thread.

use super::Times;
use anyhow::{Result, ensure};
use leadsman::measure::timestamp;
use leadsman::signalk::recording::write_line;
use leadsman::sim::demo;
use serde_json::{Value as Json, json};
use std::io::{BufWriter, Write};
use std::process::Command;

const DELTAS: i64 = 500_000;
pub const START: i64 = 1_780_000_000_000;

/// The demo boat's values, each in a delta of its own as from NMEA 2000.
pub fn one_value_deltas(at: i64) -> Result<Vec<String>> {
    let mut deltas = Vec::new();
    for message in demo::messages(START, at) {
        let message: Json = serde_json::from_str(&message)?;
        for value in message["updates"][0]["values"].as_array().into_iter().flatten() {
            let source = json!({ "label": "n2k", "type": "NMEA2000", "pgn": 130306, "src": "115" });
            let update = json!({ "source": source, "$source": "n2k.115", "timestamp": timestamp(at).to_string(), "values": [value] });
            deltas.push(json!({ "context": message["context"], "updates": [update] }).to_string());
        }
    }
    Ok(deltas)
}

pub fn run() -> Result<()> {
    for a_second in [40, 22_000] {
        let mut file = BufWriter::new(tempfile::NamedTempFile::new()?);
        let mut due = Vec::new();
        for at in (0..DELTAS).map(|index| START + index * 1000 / a_second) {
            if due.is_empty() {
                due = one_value_deltas(at)?;
            }
            write_line(&mut file, at, &due.pop().unwrap_or_default())?;
        }
        file.flush()?;
        let times = Times::of(5, |_| {
            let ran = Command::new(env!("CARGO_BIN_EXE_leadsman"))
                .args(["depth", "--replay"])
                .arg(file.get_ref().path())
                .output()?;
            ensure!(ran.stdout.starts_with(b"The depth is"), "{ran:?}");
            Ok(())
        })?;
        println!(
            "  recorded at {a_second:>5} a second: {:.0} deltas a second",
            DELTAS as f64 / times.median() * 1000.0
        );
    }
    Ok(())
}
