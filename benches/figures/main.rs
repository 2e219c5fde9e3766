//! The figures in `docs/figures.md`. `cargo bench -- router replay` runs some of them.

mod clients;
mod feeder;
mod history;
mod language;
mod load;
mod peer;
mod replay;
mod router;
mod season;
mod spoken;
mod surfaces;

use anyhow::Result;
use std::time::Instant;

const LEADSMAN: &str = env!("CARGO_BIN_EXE_leadsman");

/// Milliseconds, in order.
struct Times(Vec<f64>);

impl Times {
    fn of<T>(runs: usize, mut run: impl FnMut(usize) -> Result<T>) -> Result<Self> {
        let time = |index| {
            let started = Instant::now();
            std::hint::black_box(run(index)?);
            Ok(started.elapsed().as_secs_f64() * 1000.0)
        };
        (0..runs).map(time).collect::<Result<_>>().map(Self::sorted)
    }

    fn sorted(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        Self(times)
    }

    fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    fn p99(&self) -> f64 {
        self.0[self.0.len() * 99 / 100]
    }
}

/// A number from one of a process's files in `/proc`.
fn proc_number(process: impl std::fmt::Display, file: &str, key: &str) -> Result<f64> {
    let text = std::fs::read_to_string(format!("/proc/{process}/{file}"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
    Ok(value.unwrap_or_default().parse()?)
}

fn main() -> Result<()> {
    if std::env::var_os(router::BARE).is_some() {
        return router::load_bare();
    }
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all = [
        // First, as it measures this process's own memory.
        ("season", season::run as fn() -> Result<()>),
        ("router", router::run),
        ("replay", replay::run),
        ("history", history::run),
        ("peer", peer::run),
        ("surfaces", surfaces::run),
        ("load", load::run),
        ("spoken", spoken::run),
        ("language", language::run),
    ];
    for (name, run) in all.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name)) {
        println!("\n{name}");
        run()?;
    }
    Ok(())
}
