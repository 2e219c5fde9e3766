//! Memory over thirty simulated days of the daemon's own state and store, with ships that come and go.

use super::proc_number;
use super::replay::START;
use anyhow::Result;
use leadsman::boat::{Keeper, State};
use leadsman::measure::{DAY, HOUR, Millis, SECOND};
use leadsman::sim::demo;
use leadsman::store::Writer;
use leadsman::vessel::Limits;

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (mut writer, mut state) =
        (Writer::open(&folder.path().join("db"), "bench", 1 << 30)?, State::new(Limits::default()));
    for since in (0..=30 * DAY).step_by(15 * SECOND as usize) {
        let (at, fleet) = (START + since, format!("235{:03}", since / HOUR));
        demo::messages(START, at)
            .iter()
            .for_each(|message| state.replay(at, &message.replace("mmsi:235000", &format!("mmsi:{fleet}"))));
        if since % Keeper::EVERY.as_millis() as Millis == 0 {
            let batch = state.recent.batch(at);
            writer.write(&batch, Some(&state.vessel.snapshot(at)), &[])?;
            state.recent.settle(&batch, true);
        }
        if [1, 10, 20, 30].map(|days| days * DAY).contains(&since) {
            println!("  day {}: {:.1} MiB of heap", since / DAY, proc_number("self", "status", "RssAnon:")? / 1024.0);
        }
    }
    Ok(())
}
