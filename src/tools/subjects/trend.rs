//! Which way a reading is going.

use crate::boat::rollup;
use crate::measure::{Dimension, HOUR, KNOT, MINUTE, Millis, signed};
use crate::store::Bucket;
use crate::tools::brief::Brief;
use crate::vessel::Reading;

#[derive(Clone, Copy)]
pub struct Trend {
    pub from: f64,
    pub to: f64,
    pub change: f64,
    /// From the first reading to the last.
    pub span: Millis,
    pub is_steady: bool,
}

/// Wind and waves make any one reading of these a poor witness.
pub fn is_noisy(dimension: Dimension) -> bool {
    dimension.is_circular() || matches!(dimension, Dimension::WindSpeed | Dimension::Speed)
}

/// A smaller change is noise.
fn least_change(dimension: Dimension, value: f64) -> f64 {
    use Dimension::*;
    match dimension {
        Depth => (0.05 * value.abs()).max(0.15),
        WindSpeed => 1.5 * KNOT,
        Speed => 0.3 * KNOT,
        TrueBearing | MagneticBearing | Side | Angle => 5f64.to_radians(),
        AirPressure => 50.0,
        Temperature => 0.5,
        Voltage => 0.05,
        Ratio => 0.008,
        Current => 0.5,
        Length => 5.0,
        _ => (0.03 * value.abs()).max(f64::MIN_POSITIVE),
    }
}

/// The spans over which a trend is looked for where none is asked, the shortest first.
pub fn usual_spans(dimension: Dimension) -> &'static [Millis] {
    match dimension {
        Dimension::Depth => &[5 * MINUTE, 30 * MINUTE, HOUR],
        Dimension::AirPressure => &[3 * HOUR],
        Dimension::Speed | Dimension::Length | Dimension::Revolutions => &[10 * MINUTE, HOUR],
        _ => &[HOUR, 3 * HOUR],
    }
}

/// Of the last `span`, and only since the present source took over.
pub fn recent_buckets(brief: &Brief, reading: &Reading, span: Millis) -> Option<Vec<Bucket>> {
    let from = reading.switched.map_or(0, |switched| switched + MINUTE).max(brief.now.time - span);
    brief.view.history.buckets(&reading.path, from, brief.now.time).ok()
}

impl Trend {
    /// `present` is the live value, where the period ends now.
    pub fn of(buckets: &[Bucket], dimension: Dimension, present: Option<f64>) -> Option<Self> {
        let (first, last) = (buckets.first()?, buckets.last()?);
        let span = last.start() - first.start();
        let is_noisy = is_noisy(dimension);
        let ends = if is_noisy { (buckets.len() / 60).clamp(1, 3) } else { 1 };
        let mean = |part: &[Bucket]| Bucket::merge(part, rollup(dimension)).map(|bucket| f64::from(bucket.mean));
        let from = mean(&buckets[..ends])?;
        let to = present.filter(|_| !is_noisy).or(mean(&buckets[buckets.len() - ends..]))?;
        let change = if dimension.is_circular() { signed(to - from) } else { to - from };
        (span > 0).then(|| Self { from, to, change, span, is_steady: change.abs() < least_change(dimension, to) })
    }

    /// Of a live reading over the last `span`, where history covers at least `least` of it.
    pub fn lately(brief: &Brief, reading: &Reading, span: Millis, least: Millis) -> Option<Self> {
        let buckets = recent_buckets(brief, reading, span)?;
        Self::of(&buckets, reading.dimension, Some(reading.number()?)).filter(|trend| trend.span >= least)
    }

    pub fn word(self, dimension: Dimension, is_over: bool) -> &'static str {
        let words = match dimension {
            Dimension::Depth => ["deepening", "shoaling", "deepened", "shoaled"],
            Dimension::WindSpeed => ["building", "easing", "built", "eased"],
            _ => ["rising", "falling", "rose", "fell"],
        };
        words[2 * usize::from(is_over) + usize::from(self.change < 0.0)]
    }

    pub fn way(self) -> &'static str {
        if self.change < 0.0 { "down" } else { "up" }
    }
}
