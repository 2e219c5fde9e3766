//! What every other module counts in: time, places, dimensions and units.

mod geo;
mod unit;

pub use geo::{Position, Velocity, signed, unsigned};
pub use unit::{Dimension, Unit, Units};

/// A length of time, or a moment counted from 1970, in milliseconds.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// In metres.
pub const NAUTICAL_MILE: f64 = 1852.0;
/// In metres a second.
pub const KNOT: f64 = NAUTICAL_MILE / 3600.0;

/// No boat's clock is right before 2020: an earlier time is a clock that was never set.
pub const EARLIEST_CLOCK: Millis = 1_577_836_800 * SECOND;

pub fn seconds(span: Millis) -> f64 {
    span as f64 / 1000.0
}

pub fn millis(seconds: f64) -> Millis {
    (seconds * 1000.0) as Millis
}

pub fn timestamp(at: Millis) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default()
}

pub fn parse_time(text: &str) -> Option<Millis> {
    text.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond())
}

pub fn wall_clock() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}
