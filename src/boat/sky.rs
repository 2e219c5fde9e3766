//! The time zone and the sun at a place.

use crate::measure::{DAY, Millis, Position};
use jiff::tz::{self, Offset, TimeZone};
use solar_positioning::time::JulianDate;
use solar_positioning::{Horizon, Location, SolarEvents, SolarPositions};
use std::sync::LazyLock;
use tzf_rs::EmbeddedFinder;

static ZONES: LazyLock<EmbeddedFinder> = LazyLock::new(EmbeddedFinder::new);

/// The Julian date of 1 January 1970.
const EPOCH: f64 = 2_440_587.5;
/// Terrestrial time less universal time, in seconds. It changes by about one in a decade.
const DELTA_T: f64 = 69.0;

/// The civil zone, or at sea the nautical one.
pub fn zone_at(place: Position) -> TimeZone {
    let nautical = || Offset::from_hours((place.longitude / 15.0).round() as i8).map_or(TimeZone::UTC, TimeZone::fixed);
    tz::db().get(ZONES.get_tz_name(place.longitude, place.latitude)).unwrap_or_else(|_| nautical())
}

#[derive(Clone, Copy)]
pub struct Sun(pub Position);

impl Sun {
    fn location(self) -> Location {
        Location { latitude: self.0.latitude, longitude: self.0.longitude }
    }

    /// The first rising, or setting, in the day and a bit from `after`. In polar summer and winter there is none.
    pub fn next(self, rises: bool, after: Millis) -> Option<Millis> {
        let (events, start) = (SolarEvents::grena3(), julian(after));
        let search = if rises { SolarEvents::next_rise_from_julian } else { SolarEvents::next_set_from_julian };
        let found = search(&events, start, start + 1.1, self.location(), DELTA_T, Horizon::SunriseSunset).ok()??;
        Some(((found - EPOCH) * DAY as f64) as Millis)
    }

    /// None where the date is beyond what the model covers.
    pub fn is_up(self, at: Millis) -> Option<bool> {
        let time = JulianDate::new(julian(at), DELTA_T).ok()?;
        Some(SolarPositions::grena3().at_from_julian(time, self.location(), 0.0, None).ok()?.elevation_angle() > -0.833)
    }
}

fn julian(at: Millis) -> f64 {
    EPOCH + at as f64 / DAY as f64
}
