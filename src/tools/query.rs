//! What is asked. A tool's arguments and the router both come down to this.

use super::Tool;
use super::words::Period;
use crate::measure::Unit;
use crate::vessel::{Group, Quantity};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub tool: &'static Tool,
    pub topics: Vec<Topic>,
    /// Words that pick out an instance or a ship; all of them where there are none.
    pub which: Vec<String>,
    pub unit: Option<Unit>,
    pub period: Option<Period>,
    pub aggregate: Option<Aggregate>,
    /// In metres: only traffic this near.
    pub within: Option<f64>,
    /// A tool that is called by name gives its whole report. A question gets only what it asks.
    pub is_called: bool,
    /// Beside another question, each gets only its main answer.
    pub is_one_of_several: bool,
}

impl Query {
    pub fn new(tool: &'static Tool, topics: impl Into<Vec<Topic>>) -> Self {
        Self {
            tool,
            topics: topics.into(),
            which: Vec::new(),
            unit: None,
            period: None,
            aggregate: None,
            within: None,
            is_called: false,
            is_one_of_several: false,
        }
    }

    pub fn is_about_the_past(&self) -> bool {
        self.period.is_some() || self.aggregate.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Aggregate {
    Least,
    Greatest,
    Mean,
    Trend,
    /// How much was used, made or run.
    Total,
    /// The least, the greatest and the mean.
    Summary,
}

/// One thing to be told: a reading, or a judgement made from several.
#[derive(Clone, Debug, PartialEq, strum::EnumString)]
pub enum Topic {
    #[strum(disabled)]
    Reading(Quantity),
    #[strum(disabled)]
    Path(String),
    #[strum(disabled)]
    Paths(String),
    /// Something that the boat doesn't report, in the asker's words.
    #[strum(disabled)]
    Unreported(String),
    Depth,
    Depths,
    DepthAtLowWater,
    Wind,
    WindSpeed,
    WindFrom,
    WindAngle,
    TrueWind,
    TrueSpeed,
    TrueAngle,
    ApparentWind,
    Tack,
    Beaufort,
    Battery,
    ChargeLeft,
    Charging,
    TimeToEmpty,
    TimeToFull,
    Chargers,
    Solar,
    Alternators,
    ShoreChargers,
    ShorePower,
    Inverters,
    Tanks,
    Range,
    Engine,
    Running,
    RunningFor,
    Glass,
    Temperatures,
    EveryTemperature,
    Humidities,
    Tide,
    NextHighWater,
    NextLowWater,
    Weather,
    Where,
    Fix,
    Speed,
    BoatSpeed,
    Head,
    Track,
    Stream,
    Heeling,
    DistanceRun,
    Autopilot,
    Navigation,
    Route,
    Arrival,
    OffTrack,
    RouteEnd,
    Time,
    Date,
    Utc,
    Sunrise,
    Sunset,
    Alarms,
    AnchorWatch,
    AnchoredFor,
    Traffic,
    Collision,
    Nearest,
    Ship,
    ShipDetails,
    Status,
    Identity,
    Mayday,
    Instruments,
}

impl Topic {
    /// By the name of a judgement or of a quantity.
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name).or_else(|_| name.parse().map(Self::Reading)).ok()
    }

    /// The quantities that this is about, the best first. Its history is that of the first one that has any.
    pub fn quantities(&self) -> &[Quantity] {
        use Quantity::*;
        match self {
            Self::Reading(quantity) => std::slice::from_ref(quantity),
            Self::Depth | Self::Depths => &[DepthBelowKeel, DepthBelowTransducer, DepthBelowSurface],
            Self::Wind | Self::WindSpeed | Self::Beaufort => &[TrueWindSpeed, GroundWindSpeed, ApparentWindSpeed],
            Self::TrueWind | Self::TrueSpeed => &[TrueWindSpeed, GroundWindSpeed],
            Self::WindFrom => &[WindDirection, WindDirectionMagnetic, TrueWindAngle, ApparentWindAngle],
            Self::TrueAngle => &[TrueWindAngle, GroundWindAngle],
            Self::WindAngle | Self::Tack => &[ApparentWindAngle, TrueWindAngle],
            Self::ApparentWind => &[ApparentWindSpeed],
            Self::Battery | Self::ChargeLeft | Self::TimeToEmpty | Self::TimeToFull => &[Charge, BatteryVoltage],
            Self::Charging => &[BatteryCurrent, BatteryPower],
            Self::Solar | Self::Chargers => &[SolarTotal],
            Self::Alternators => &[AlternatorCurrent, AlternatorPower],
            Self::ShoreChargers => &[ChargerCurrent, ChargerPower],
            Self::Inverters => &[InverterPower, InverterCurrent],
            Self::Tanks | Self::Range => &[Level, TankVolume],
            Self::Engine | Self::Running => &[Revs],
            Self::RunningFor => &[EngineHours, Revs],
            Self::Glass => &[Barometer],
            Self::Weather => &[TrueWindSpeed, GroundWindSpeed, ApparentWindSpeed, Barometer],
            Self::Temperatures => &[AirTemperature],
            Self::Humidities => &[Humidity],
            Self::Tide => &[TideHeight],
            Self::Where => &[Position],
            Self::Fix => &[Satellites],
            Self::Speed | Self::Navigation => &[SpeedOverGround, SpeedThroughWater],
            Self::BoatSpeed => &[SpeedThroughWater, SpeedOverGround],
            Self::Head => &[Heading, HeadingMagnetic, Course],
            Self::Track => &[Course, CourseMagnetic],
            Self::Stream => &[Drift],
            Self::Heeling => &[Heel],
            Self::AnchorWatch => &[AnchorDistance],
            Self::Route => &[WaypointDistance],
            Self::OffTrack => &[CrossTrack],
            _ => &[],
        }
    }

    pub fn group(&self) -> Option<Group> {
        match self {
            Self::Solar => Some(Group::Solar),
            _ => self.quantities().first()?.row().group,
        }
    }
}
