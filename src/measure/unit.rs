//! Dimensions, which say what an SI value is, and the units that it can be given in.

use super::{KNOT, NAUTICAL_MILE};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use std::f64::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// Short lengths that matter to a tenth of a metre.
    Depth,
    /// Short lengths that matter to a metre.
    Length,
    Distance,
    Speed,
    WindSpeed,
    TrueBearing,
    MagneticBearing,
    /// From the bow or the upright, negative to port.
    Side,
    /// Negative to the west.
    Variation,
    Angle,
    TurnRate,
    Temperature,
    AirPressure,
    Pressure,
    Voltage,
    Current,
    Power,
    Energy,
    Charge,
    Ratio,
    Volume,
    Flow,
    Revolutions,
    Frequency,
    RunningTime,
    Duration,
    Number,
    Text,
    Moment,
    Place,
}

impl Dimension {
    /// The dimension of a path that only its metadata describes.
    pub fn from_si(units: &str) -> Option<Self> {
        use Dimension::*;
        Some(match units {
            "m" => Depth,
            "m/s" => Speed,
            "rad" => Angle,
            "rad/s" => TurnRate,
            "K" => Temperature,
            "Pa" => Pressure,
            "V" => Voltage,
            "A" => Current,
            "W" => Power,
            "J" => Energy,
            "C" => Charge,
            "ratio" => Ratio,
            "m3" => Volume,
            "m3/s" => Flow,
            "Hz" => Frequency,
            "s" => Duration,
            _ => return None,
        })
    }

    /// The unit on the wire, as Signal K spells it.
    pub fn si(self) -> Option<&'static str> {
        Some(Units::default().of(self)?.definition().si)
    }

    /// Whether values wrap round, so that they must be averaged as vectors.
    pub fn is_circular(self) -> bool {
        matches!(self, Self::TrueBearing | Self::MagneticBearing | Self::Side)
    }
}

pub struct Definition {
    pub si: &'static str,
    /// SI units in one of these.
    pub size: f64,
    pub decimals: usize,
    pub one: &'static str,
    pub many: &'static str,
    pub symbol: &'static str,
    /// A pattern for how people ask for it; empty where there is no choice of unit.
    pub asked_as: &'static str,
}

macro_rules! units {
    ($($unit:ident $si:literal $size:expr, $decimals:literal $one:literal $many:literal $symbol:literal $asked:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        #[serde(remote = "Self", rename_all = "kebab-case")]
        pub enum Unit { $($unit),* }

        impl Unit {
            /// Longer names stand before the names that they contain.
            pub const ALL: &[Unit] = &[$(Unit::$unit),*];

            pub fn definition(self) -> &'static Definition {
                match self {
                    $(Unit::$unit => &Definition {
                        si: $si, size: $size, decimals: $decimals, one: $one, many: $many, symbol: $symbol, asked_as: $asked,
                    }),*
                }
            }
        }
    };
}

const US_GALLON: f64 = 0.003_785_411_784;
const IMPERIAL_GALLON: f64 = 0.004_546_09;

units! {
    MetresPerSecond "m/s" 1.0, 1 "metre per second" "metres per second" "m/s" "met(re|er)s? (a|per) second|m s|mps|ms";
    KilometresPerHour "m/s" 1.0 / 3.6, 1 "kilometre per hour" "kilometres per hour" "km/h" "(kilomet(re|er)s?|kms?|k's|clicks) (an|per) hour|km h|kmh|kph|kmph";
    MilesPerHour "m/s" 0.447_04, 1 "mile per hour" "miles per hour" "mph" "miles (an|per) hour|mph";
    Knots "m/s" KNOT, 1 "knot" "knots" "kn" "knots";
    Metres "m" 1.0, 1 "metre" "metres" "m" "met(re|er)s";
    Feet "m" 0.3048, 1 "foot" "feet" "ft" "feet|foot|ft";
    Yards "m" 0.9144, 0 "yard" "yards" "yd" "yards";
    Fathoms "m" 1.8288, 1 "fathom" "fathoms" "fathoms" "fathoms?";
    Kilometres "m" 1000.0, 1 "kilometre" "kilometres" "km" "kilomet(re|er)s?|kms?";
    StatuteMiles "m" 1609.344, 1 "statute mile" "statute miles" "mi" "(statute|land) miles";
    NauticalMiles "m" NAUTICAL_MILE, 1 "nautical mile" "nautical miles" "nmi" "(nautical |sea )?miles";
    Celsius "K" 1.0, 1 "degree Celsius" "degrees Celsius" "C" "(degrees )?(celsius|centigrade)|degrees c";
    Fahrenheit "K" 5.0 / 9.0, 1 "degree Fahrenheit" "degrees Fahrenheit" "F" "(degrees )?fah?renheit|degrees f|in f";
    Hectopascals "Pa" 100.0, 1 "hectopascal" "hectopascals" "hPa" "hecto ?pascals?|hpa";
    Millibars "Pa" 100.0, 1 "millibar" "millibars" "mbar" "milli ?bars?|mbar|mb";
    Kilopascals "Pa" 1000.0, 1 "kilopascal" "kilopascals" "kPa" "kilo ?pascals?|kpa";
    MillimetresOfMercury "Pa" 133.322_4, 0 "millimetre of mercury" "millimetres of mercury" "mmHg" "millimet(re|er)s( of mercury)?|mmhg";
    Psi "Pa" 6_894.757, 0 "pound per square inch" "pounds per square inch" "psi" "psi|p s i|pounds( per square inch)?";
    InchesOfMercury "Pa" 3_386.389, 2 "inch of mercury" "inches of mercury" "inHg" "inches( of mercury)?|inhg";
    Bar "Pa" 100_000.0, 1 "bar" "bar" "bar" "in bars?";
    Litres "m3" 0.001, 1 "litre" "litres" "L" "lit(re|er)s?";
    ImperialGallons "m3" IMPERIAL_GALLON, 1 "imperial gallon" "imperial gallons" "imp gal" "(imperial|uk|british) gallons?";
    Gallons "m3" US_GALLON, 1 "US gallon" "US gallons" "US gal" "(us |american )?gallons?|gph";
    LitresPerHour "m3/s" 0.001 / 3600.0, 1 "litre per hour" "litres per hour" "L/h" "";
    ImperialGallonsPerHour "m3/s" IMPERIAL_GALLON / 3600.0, 1 "imperial gallon per hour" "imperial gallons per hour" "imp gal/h" "";
    GallonsPerHour "m3/s" US_GALLON / 3600.0, 1 "US gallon per hour" "US gallons per hour" "US gal/h" "";
    Degrees "rad" PI / 180.0, 0 "degree" "degrees" "deg" "";
    DegreesPerMinute "rad/s" PI / 180.0 / 60.0, 0 "degree per minute" "degrees per minute" "deg/min" "";
    Volts "V" 1.0, 2 "volt" "volts" "V" "";
    Amps "A" 1.0, 1 "amp" "amps" "A" "";
    Watts "W" 1.0, 0 "watt" "watts" "W" "";
    WattHours "J" 3600.0, 0 "watt hour" "watt hours" "Wh" "";
    KilowattHours "J" 3.6e6, 2 "kilowatt hour" "kilowatt hours" "kWh" "kilowatt hours|kwh";
    Kilowatts "W" 1000.0, 2 "kilowatt" "kilowatts" "kW" "kilowatts?|kw";
    AmpHours "C" 3600.0, 1 "amp hour" "amp hours" "Ah" "";
    Percent "ratio" 0.01, 0 "percent" "percent" "%" "";
    Rpm "Hz" 1.0 / 60.0, 0 "rpm" "rpm" "rpm" "";
    Hertz "Hz" 1.0, 1 "hertz" "hertz" "Hz" "";
    Hours "s" 3600.0, 1 "hour" "hours" "h" "";
}

/// In any letter case, and in either spelling.
impl<'de> Deserialize<'de> for Unit {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?.trim().to_lowercase().replace([' ', '_'], "-");
        Self::deserialize(name.replace("meter", "metre").replace("liter", "litre").into_deserializer())
    }
}

impl Unit {
    pub fn convert(self, si: f64) -> f64 {
        match self {
            Self::Celsius => si - 273.15,
            Self::Fahrenheit => si * 1.8 - 459.67,
            _ => self.convert_change(si),
        }
    }

    /// Converts a difference, which has no zero point to move.
    pub fn convert_change(self, si: f64) -> f64 {
        si / self.definition().size
    }
}

/// The owner's choice of unit for each dimension that has a choice.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Units {
    pub depth: Unit,
    pub distance: Unit,
    pub speed: Unit,
    pub wind: Unit,
    pub temperature: Unit,
    pub barometer: Unit,
    pub pressure: Unit,
    pub volume: Unit,
    pub power: Unit,
    pub energy: Unit,
}

impl Default for Units {
    fn default() -> Self {
        Self {
            depth: Unit::Metres,
            distance: Unit::NauticalMiles,
            speed: Unit::Knots,
            wind: Unit::Knots,
            temperature: Unit::Celsius,
            barometer: Unit::Hectopascals,
            pressure: Unit::Bar,
            volume: Unit::Litres,
            power: Unit::Watts,
            energy: Unit::WattHours,
        }
    }
}

impl Units {
    fn choices(&mut self) -> [(&'static str, &mut Unit); 10] {
        [
            ("depth", &mut self.depth),
            ("distance", &mut self.distance),
            ("speed", &mut self.speed),
            ("wind", &mut self.wind),
            ("temperature", &mut self.temperature),
            ("barometer", &mut self.barometer),
            ("pressure", &mut self.pressure),
            ("volume", &mut self.volume),
            ("power", &mut self.power),
            ("energy", &mut self.energy),
        ]
    }

    /// The key of a choice that measures something else, such as a depth in knots.
    pub fn misfit(mut self) -> Option<&'static str> {
        let mut defaults = Self::default();
        let mut pairs = self.choices().into_iter().zip(defaults.choices());
        pairs.find(|((_, chosen), (_, default))| chosen.definition().si != default.definition().si).map(|pair| pair.0.0)
    }

    /// These units, with `asked` wherever it fits.
    pub fn with(mut self, asked: Unit) -> Self {
        let too_long_for_depth = asked.definition().size > 100.0;
        for (key, chosen) in self.choices() {
            if chosen.definition().si == asked.definition().si && !(key == "depth" && too_long_for_depth) {
                *chosen = asked;
            }
        }
        self
    }

    pub fn of(&self, dimension: Dimension) -> Option<Unit> {
        use Dimension::*;
        Some(match dimension {
            Depth | Length => self.depth,
            Distance => self.distance,
            Speed => self.speed,
            WindSpeed => self.wind,
            TrueBearing | MagneticBearing | Side | Variation | Angle => Unit::Degrees,
            TurnRate => Unit::DegreesPerMinute,
            Temperature => self.temperature,
            AirPressure => self.barometer,
            Pressure => self.pressure,
            Voltage => Unit::Volts,
            Current => Unit::Amps,
            Power => self.power,
            Energy => self.energy,
            Charge => Unit::AmpHours,
            Ratio => Unit::Percent,
            Volume => self.volume,
            Flow => match self.volume {
                Unit::Gallons => Unit::GallonsPerHour,
                Unit::ImperialGallons => Unit::ImperialGallonsPerHour,
                _ => Unit::LitresPerHour,
            },
            Revolutions => Unit::Rpm,
            Frequency => Unit::Hertz,
            RunningTime | Duration => Unit::Hours,
            Number | Text | Moment | Place => return None,
        })
    }
}
