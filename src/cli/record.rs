//! `leadsman record`.

use crate::boat::Origin;
use crate::measure::{DAY, MINUTE, wall_clock};
use crate::serve::stop_signal;
use crate::signalk::recording::write_line;
use crate::signalk::stream::{self, Event};
use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;
use tokio::sync::mpsc;
use tracing::info;

pub async fn run(origin: Origin, path: &Path, seconds: Option<u32>) -> Result<()> {
    let mut file = BufWriter::new(File::create_new(path).with_context(|| format!("can't create {}", path.display()))?);
    let count = if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")) {
        let mut packed = GzEncoder::new(&mut file, Compression::default());
        let count = record(origin, &mut packed, seconds).await?;
        packed.finish()?;
        count
    } else {
        record(origin, &mut file, seconds).await?
    };
    file.flush()?;
    if count == 0 {
        fs::remove_file(path)?;
    }
    ensure!(count > 0, "nothing came from the server, so there is no recording");
    info!("wrote {count} messages to {}", path.display());
    Ok(())
}

async fn record(origin: Origin, file: &mut impl Write, seconds: Option<u32>) -> Result<u64> {
    let mut count = 0;
    let server = match origin {
        Origin::Server(server) => server,
        Origin::Replay(_) => return Ok(0),
        Origin::Demo(script) => {
            let now = wall_clock();
            for time in (now - DAY..=now).step_by(MINUTE as usize) {
                for message in script(now, time) {
                    write_line(file, time, &message)?;
                    count += 1;
                }
            }
            return Ok(count);
        }
    };
    let (sender, mut events) = mpsc::channel(1024);
    tokio::spawn(async move {
        stream::follow(&server, |event| {
            let sent = sender.send((wall_clock(), event));
            async move { _ = sent.await }
        })
        .await;
    });
    let mut stop = Box::pin(stop_signal()?);
    let mut limit = Box::pin(tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(u32::MAX).into())));
    let mut flushes = tokio::time::interval(Duration::from_secs(1));
    loop {
        tokio::select! {
            Some((arrival, event)) = events.recv() => if let Event::Frame(text) = event {
                write_line(file, arrival, &text)?;
                count += 1;
            },
            _ = flushes.tick() => file.flush()?,
            () = &mut stop => return Ok(count),
            () = &mut limit => return Ok(count),
        }
    }
}
