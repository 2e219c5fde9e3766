//! Amounts and places.

use super::{Style, Voice};
use crate::measure::{Dimension, NAUTICAL_MILE, Position, Unit, millis, signed, unsigned};

/// Nearer than this, distances are given in the unit for short lengths.
const NEAR: f64 = 0.25 * NAUTICAL_MILE;

pub fn compass_point(bearing: f64) -> &'static str {
    const POINTS: [&str; 8] =
        ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];
    POINTS[(unsigned(bearing).to_degrees() / 45.0).round() as usize % 8]
}

impl Voice {
    /// The unit in which a value of this dimension is given, where it has one.
    pub fn unit(&self, dimension: Dimension) -> Option<Unit> {
        self.asked.map_or(self.units, |asked| self.units.with(asked)).of(dimension)
    }

    pub(super) fn amount(&self, si: f64, dimension: Dimension) -> String {
        let degrees = |angle: f64| self.in_unit(angle.to_degrees(), Unit::Degrees, 0);
        let bearing = || self.in_unit(unsigned(si).to_degrees().round() % 360.0, Unit::Degrees, 0);
        let sided = |left: &str, right: &str| match signed(si) {
            angle if angle.to_degrees().abs().round() % 180.0 == 0.0 => degrees(angle.abs()),
            angle => format!("{} {}", degrees(angle.abs()), if angle < 0.0 { left } else { right }),
        };
        match dimension {
            Dimension::TrueBearing => format!("{} true", bearing()),
            Dimension::MagneticBearing => format!("{} magnetic", bearing()),
            Dimension::Side => sided("to port", "to starboard"),
            Dimension::Variation => sided("west", "east"),
            Dimension::Duration => self.span(millis(si)),
            _ => self.scaled(si, dimension, Unit::convert),
        }
    }

    pub(super) fn change(&self, si: f64, dimension: Dimension) -> String {
        match dimension {
            Dimension::Duration | Dimension::RunningTime => self.span(millis(si.abs())),
            _ => self.scaled(si.abs(), dimension, Unit::convert_change),
        }
    }

    fn scaled(&self, si: f64, dimension: Dimension, convert: fn(Unit, f64) -> f64) -> String {
        let is_asked = self.asked.is_some() && self.asked == self.unit(dimension);
        let dimension = if dimension == Dimension::Distance && si.abs() < NEAR && !is_asked {
            Dimension::Length
        } else {
            dimension
        };
        let Some(unit) = self.unit(dimension) else { return self.number(si, if si.abs() < 1.0 { 3 } else { 2 }) };
        let value = convert(unit, si);
        let decimals = match dimension {
            Dimension::Length => 0,
            Dimension::Distance if value.abs() < 1.0 => 2,
            Dimension::Depth | Dimension::Distance | Dimension::Current if value.abs() < 1000.0 => {
                unit.definition().decimals
            }
            Dimension::Temperature | Dimension::AirPressure if value.abs() < 100.0 => unit.definition().decimals,
            _ if value.abs() >= 100.0 => 0,
            _ => unit.definition().decimals,
        };
        self.in_unit(value, unit, decimals)
    }

    fn in_unit(&self, value: f64, unit: Unit, decimals: usize) -> String {
        let (number, unit) = (self.number(value, decimals), unit.definition());
        match self.style {
            Style::Spoken => format!("{number} {}", if number == "1" { unit.one } else { unit.many }),
            Style::Compact if unit.symbol == "%" => format!("{number}%"),
            Style::Compact => format!("{number} {}", unit.symbol),
        }
    }

    fn number(&self, value: f64, decimals: usize) -> String {
        let scale = 10f64.powi(decimals as i32);
        let size = (value.abs() * scale).round() / scale;
        let minus = if self.style == Style::Spoken { "minus " } else { "-" };
        format!("{}{size}", if value < 0.0 && size > 0.0 { minus } else { "" })
    }

    pub(super) fn place(&self, place: Position) -> String {
        if self.style == Style::Compact {
            return format!("lat {:.5}, lon {:.5}", place.latitude, place.longitude);
        }
        let part = |degrees: f64, negative: &str, positive: &str| {
            let hundredths = (degrees.abs() * 6000.0).round();
            let minutes = format!("{:.2}", hundredths % 6000.0 / 100.0);
            let whole = self.in_unit((hundredths / 6000.0).floor(), Unit::Degrees, 0);
            let side = if degrees < 0.0 { negative } else { positive };
            format!("{whole} {} minutes {side}", minutes.strip_suffix('0').unwrap_or(&minutes))
        };
        format!("{}, {}", part(place.latitude, "south", "north"), part(place.longitude, "west", "east"))
    }
}
