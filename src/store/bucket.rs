//! A stretch of one path's readings, rolled up so that its extremes survive.

use crate::measure::{MINUTE, Millis, Velocity, signed};
use serde::{Deserialize, Serialize};

pub(super) fn minute_of(at: Millis) -> u32 {
    (at / MINUTE).clamp(0, u32::MAX.into()) as u32
}

/// How a path's values combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rollup {
    Mean,
    /// As vectors. The least and greatest are unwrapped round the mean.
    Angle,
    /// Each value is an amount, and the mean is the amount a minute.
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bucket {
    /// Its first minute with readings, counted from 1970.
    pub minute: u32,
    /// How many of its minutes had readings.
    pub minutes: u32,
    pub least: f32,
    pub greatest: f32,
    pub mean: f32,
    pub last: f32,
}

impl Bucket {
    pub fn start(&self) -> Millis {
        Millis::from(self.minute) * MINUTE
    }

    pub fn end(&self) -> Millis {
        self.start() + Millis::from(self.minutes) * MINUTE
    }

    /// Takes in an earlier part of the same minute.
    pub(super) fn absorb(&mut self, earlier: Self, rollup: Rollup) {
        if let Some(whole) = Self::merge(&[earlier, *self], rollup) {
            *self = Self { minutes: self.minutes, ..whole };
        }
    }

    /// Buckets in order, as one. Each minute weighs the same, however fast its sensor sent.
    pub fn merge(buckets: &[Self], rollup: Rollup) -> Option<Self> {
        let (first, last) = (buckets.first()?, buckets.last()?);
        let minutes: u32 = buckets.iter().map(|bucket| bucket.minutes).sum();
        let weighted = buckets.iter().map(|bucket| (f64::from(bucket.minutes), f64::from(bucket.mean)));
        let mean = match rollup {
            Rollup::Angle => {
                let add = |sum: Velocity, (weight, angle)| sum.advanced(Velocity::new(1.0, angle), weight);
                weighted.fold(Velocity::default(), add).direction()
            }
            _ => weighted.map(|(weight, mean)| weight * mean).sum::<f64>() / f64::from(minutes),
        };
        let (mut least, mut greatest) = (f32::INFINITY, f32::NEG_INFINITY);
        for bucket in buckets {
            let turns =
                if rollup == Rollup::Angle { unwrapped(bucket.mean.into(), mean) as f32 - bucket.mean } else { 0.0 };
            (least, greatest) = (least.min(bucket.least + turns), greatest.max(bucket.greatest + turns));
        }
        Some(Self { minute: first.minute, minutes, least, greatest, mean: mean as f32, last: last.last })
    }
}

fn unwrapped(angle: f64, near: f64) -> f64 {
    near + signed(angle - near)
}

/// The minute that is being filled.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub minute: u32,
    count: u32,
    sum: f64,
    least: f64,
    greatest: f64,
    last: f64,
    direction: Velocity,
}

impl Tally {
    pub fn new(minute: u32) -> Self {
        let (least, greatest) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { minute, count: 0, sum: 0.0, least, greatest, last: 0.0, direction: Velocity::default() }
    }

    pub fn add(&mut self, mut value: f64, rollup: Rollup) {
        if rollup == Rollup::Angle {
            self.direction = self.direction.advanced(Velocity::new(1.0, value), 1.0);
            if self.count > 0 {
                value = unwrapped(value, self.sum / f64::from(self.count));
            }
        }
        self.count += 1;
        self.sum += value;
        (self.least, self.greatest, self.last) = (self.least.min(value), self.greatest.max(value), value);
    }

    pub fn bucket(&self, rollup: Rollup) -> Bucket {
        let mean = match rollup {
            Rollup::Mean => self.sum / f64::from(self.count),
            Rollup::Angle => unwrapped(self.direction.direction(), self.sum / f64::from(self.count)),
            Rollup::Sum => self.sum,
        };
        let [least, greatest, mean, last] = [self.least, self.greatest, mean, self.last].map(|value| value as f32);
        Bucket { minute: self.minute, minutes: 1, least, greatest, mean, last }
    }
}
