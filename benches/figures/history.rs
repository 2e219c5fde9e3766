//! A year of a 200-path boat: the file's size, a day's writing, and the time of queries.

use super::{Times, proc_number};
use anyhow::{Result, ensure};
use leadsman::boat::{Boat, DISTANCE_RUN, Keeper, Origin, State};
use leadsman::config::{Config, DataDir};
use leadsman::gate::Gate;
use leadsman::measure::{DAY, HOUR, MINUTE, Millis, SECOND, wall_clock};
use leadsman::signalk::Server;
use leadsman::speech::Style;
use leadsman::store::{Rollup, Writer};
use leadsman::tools::{Arguments, Tool};
use leadsman::vessel::Limits;
use serde_json::json;

const NAMED: [(&str, Rollup); 4] = [
    ("environment.wind.speedTrue", Rollup::Mean),
    ("environment.wind.directionTrue", Rollup::Angle),
    ("environment.depth.belowKeel", Rollup::Mean),
    (DISTANCE_RUN, Rollup::Sum),
];

/// Writes a year, and gives the bytes that its last day took to write.
pub fn write_year(data: &DataDir, server: &str) -> Result<f64> {
    let mut writer = Writer::open(&data.database(), server, 1_500_000_000)?;
    let others = (NAMED.len()..200).map(|index| (format!("sensors.device{}.reading{index}", index / 8), Rollup::Mean));
    let paths: Vec<_> = NAMED.iter().map(|(path, rollup)| (path.to_string(), *rollup)).chain(others).collect();
    let (mut state, mut random, now) =
        (State::new(Limits::default()), fastrand::Rng::with_seed(1), wall_clock() / MINUTE * MINUTE);
    let mut save = |state: &mut State, at: Millis| {
        let batch = state.recent.batch(at);
        writer.write(&batch, Some(&state.vessel.snapshot(at)), &[]).map(|()| state.recent.settle(&batch, true))
    };

    for at in (now - 365 * DAY..now - DAY).step_by(MINUTE as usize) {
        paths.iter().for_each(|(path, rollup)| state.recent.record(path, *rollup, at, 2.0 + 3.0 * random.f64()));
        if at % (6 * HOUR) == 0 {
            save(&mut state, at)?;
        }
    }
    save(&mut state, now - DAY)?;
    // The last day as the daemon lives it: messages, and its writes of state and history.
    let before = proc_number("self", "io", "write_bytes:")?;
    for at in (now - DAY..now).step_by(15 * SECOND as usize) {
        let values: Vec<_> = paths
            .iter()
            .map(|(path, _)| json!({ "path": path, "value": 2.0 + f64::from(random.u16(..30_000)) / 1e4 }))
            .collect();
        state.replay(at, &json!({ "updates": [{ "$source": "can0.35", "values": values }] }).to_string());
        if (at - now) % Keeper::EVERY.as_millis() as Millis == 0 {
            save(&mut state, at)?;
        }
    }
    Ok(proc_number("self", "io", "write_bytes:")? - before)
}

pub fn run() -> Result<()> {
    // Not in the temporary folder, which may be memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let data = DataDir(folder.path().into());
    let closed = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let server = Server::new(closed.to_string().parse().map_err(anyhow::Error::msg)?, None)?;
    println!("  written in a day  {:.0} MB", write_year(&data, &server.address.to_string())? / 1e6);
    println!("  file after a year {:.0} MB", data.database().metadata()?.len() as f64 / 1e6);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _inside = runtime.enter();
    let gate = Gate::new(Boat::open(Origin::Server(server), Config::default(), data)?)?;
    for (what, period) in [
        ("max wind", "last hour"),
        ("depth", "200 days ago"),
        ("min depth", "last 24 hours"),
        ("max wind", "last month"),
        ("max wind", "last year"),
        ("average wind direction", "last year"),
        ("distance run", "last year"),
    ] {
        let arguments = Arguments::from_iter([("what".into(), what.into()), ("period".into(), period.into())]);
        let times = Times::of(21, |_| {
            let text = gate.call("bench", Tool::known("get_history"), &arguments, false)?.text(Style::Spoken);
            ensure!(!text.contains("no record") && !text.contains("gap"), "{text}");
            Ok(())
        })?;
        println!("  {what}, {period}: {:.2} ms, slowest {:.2}", times.median(), times.p99());
    }
    Ok(())
}
