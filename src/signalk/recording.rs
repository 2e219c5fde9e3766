//! Recordings: one `<arrival, ms since 1970>;I;<message>` a line, as in the server's own logs, plain or gzipped.

use super::stream::LARGEST_MESSAGE;
use crate::measure::Millis;
use anyhow::{Context, Result, bail};
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use tracing::warn;

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The year 9000: anything later is not a time in milliseconds.
const LATEST: Millis = 221_845_392_000_000;

pub fn write_line(to: &mut impl Write, arrival: Millis, message: &str) -> io::Result<()> {
    // Line breaks in JSON can only be white space.
    writeln!(to, "{arrival};I;{}", message.replace(['\n', '\r'], " "))
}

/// Hands each message to `each` with its arrival time. Lines that are not messages are counted and skipped.
pub fn read(path: &Path, mut each: impl FnMut(Millis, &str)) -> Result<()> {
    let unreadable = || format!("can't read the recording {}", path.display());
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).with_context(unreadable)?);
    let mut lines: Box<dyn BufRead> = if file.fill_buf().with_context(unreadable)?.starts_with(&GZIP) {
        Box::new(BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    };
    let (mut messages, mut raw, mut junk) = (0u64, 0u64, 0u64);
    let mut bytes = Vec::new();
    loop {
        bytes.clear();
        match lines.by_ref().take(LARGEST_MESSAGE as u64).read_until(b'\n', &mut bytes) {
            Ok(0) => break,
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                warn!("{} is cut short", path.display());
                break;
            }
            Err(error) => return Err(error).with_context(unreadable),
        }
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').split('\r').map(str::trim) {
            match fields(line) {
                Some((arrival, "I" | "i", message)) if message.ends_with(['}', '"']) => {
                    messages += 1;
                    each(arrival, message);
                }
                Some((_, "N" | "A", _)) => raw += 1,
                None if line.starts_with(['$', '!']) => raw += 1,
                None if line.is_empty() => {}
                _ => junk += 1,
            }
        }
    }
    let name = path.display();
    match (messages, raw + junk) {
        (0, _) if raw > 0 => bail!(
            "{name} holds only raw NMEA. Play it through a Signal K server, as a file connection, \
             and take that server's stream with `leadsman record`"
        ),
        (0, _) => bail!("{name} is not a recording: no line is UTF-8 of the form `<ms since 1970>;I;<message>`"),
        (_, 0) => {}
        _ => warn!("{name}: skipped {raw} lines of raw NMEA and {junk} that could not be read"),
    }
    Ok(())
}

fn fields(line: &str) -> Option<(Millis, &str, &str)> {
    let (arrival, rest) = line.split_once(';')?;
    let (kind, message) = rest.split_once(';')?;
    let arrival = arrival.trim().parse().ok().filter(|arrival| (0..LATEST).contains(arrival))?;
    Some((arrival, kind.trim(), message))
}
