//! Places on the WGS84 ellipsoid, and motion over it. Angles are radians, clockwise from north.

use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic};
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};
use std::ops::Sub;
use std::sync::LazyLock;

static EARTH: LazyLock<Geodesic> = LazyLock::new(Geodesic::wgs84);

/// The same angle between -π and π.
pub fn signed(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}

/// The same angle between 0 and 2π.
pub fn unsigned(angle: f64) -> f64 {
    angle.rem_euclid(TAU)
}

/// In degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub latitude: f64,
    pub longitude: f64,
}

impl Position {
    /// A receiver with no fix sends 0, 0, and AIS sends 91, 181.
    pub fn new(latitude: f64, longitude: f64) -> Option<Self> {
        let real = latitude.abs() <= 90.0 && longitude.abs() <= 180.0 && (latitude, longitude) != (0.0, 0.0);
        real.then_some(Self { latitude, longitude })
    }

    pub fn from_json(value: &serde_json::Value) -> Option<Self> {
        Self::new(value["latitude"].as_f64()?, value["longitude"].as_f64()?)
    }

    /// Metres and bearing to `other`.
    pub fn range_and_bearing(self, other: Self) -> (f64, f64) {
        let (metres, bearing, _, _): (f64, f64, f64, f64) =
            EARTH.inverse(self.latitude, self.longitude, other.latitude, other.longitude);
        (metres, unsigned(bearing.to_radians()))
    }

    pub fn distance(self, other: Self) -> f64 {
        EARTH.inverse(self.latitude, self.longitude, other.latitude, other.longitude)
    }

    pub fn moved(self, bearing: f64, metres: f64) -> Self {
        let (latitude, longitude) = EARTH.direct(self.latitude, self.longitude, bearing.to_degrees(), metres);
        Self { latitude, longitude }
    }
}

/// A vector on the local plane. Times a duration it is an offset in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity {
    pub north: f64,
    pub east: f64,
}

impl Velocity {
    pub fn new(speed: f64, direction: f64) -> Self {
        Self { north: speed * direction.cos(), east: speed * direction.sin() }
    }

    pub fn size(self) -> f64 {
        self.north.hypot(self.east)
    }

    pub fn direction(self) -> f64 {
        unsigned(self.east.atan2(self.north))
    }

    pub fn dot(self, other: Self) -> f64 {
        self.north * other.north + self.east * other.east
    }

    /// Where something at this offset is after `seconds` at `velocity`.
    pub fn advanced(self, velocity: Self, seconds: f64) -> Self {
        Self { north: self.north + velocity.north * seconds, east: self.east + velocity.east * seconds }
    }
}

impl Sub for Velocity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.advanced(other, -1.0)
    }
}
