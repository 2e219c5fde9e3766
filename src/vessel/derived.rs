//! What a boat doesn't send, worked out from what it does, and only from live inputs.

use super::Quantity::{self, *};
use super::{Group, Now, Reading, Status, Value};
use crate::measure::{Dimension, KNOT, Velocity, signed, unsigned};

/// The derived quantities that history keeps beside the sent ones.
pub const DERIVED: &[Quantity] = &[
    DepthBelowKeel,
    DepthBelowSurface,
    TrueWindSpeed,
    TrueWindAngle,
    GroundWindSpeed,
    WindDirection,
    WindDirectionMagnetic,
    Heading,
    AnchorDistance,
    SolarTotal,
    Drift,
];

/// Below this a GPS's course is noise.
const STEERAGE: f64 = 0.5 * KNOT;

impl Now<'_> {
    pub(super) fn derive(self, quantity: Quantity, instance: &str) -> Option<Reading> {
        let dimension = quantity.row().dimension;
        let number = self.work_out(quantity, instance)?;
        let number = match dimension {
            Dimension::Side => signed(number),
            Dimension::TrueBearing | Dimension::MagneticBearing => unsigned(number),
            _ => number,
        };
        Some(Reading {
            path: quantity.path(instance).into(),
            quantity: Some(quantity),
            dimension,
            status: Status::Live,
            last: Some(Value::Number(number)),
            age: Some(0),
            rival: None,
            switched: None,
        })
    }

    /// An anchor plugin's distance freezes when it loses the fix, so our own comes first.
    pub(super) fn overrides(self, quantity: Quantity) -> bool {
        quantity == AnchorDistance
    }

    /// Pairs that derive from each other read only what is sent, so that they can't go round in circles.
    fn work_out(self, quantity: Quantity, instance: &str) -> Option<f64> {
        let sent = |quantity| self.sent(quantity, instance)?.number();
        let live = |quantity| self.live_of(quantity, instance);
        let to_true = |magnetic| Some(sent(magnetic)? + sent(Variation)?);
        let to_magnetic = |bearing| Some(sent(bearing)? - sent(Variation)?);
        match quantity {
            DepthBelowKeel => {
                // The offset's sign differs between NMEA 0183 and NMEA 2000.
                let by_offset = || Some(sent(DepthBelowTransducer)? - sent(KeelOffset)?.abs());
                by_offset().or_else(|| Some(self.depth_from_surface()? - sent(Draft)?))
            }
            DepthBelowSurface => self.depth_from_surface().or_else(|| Some(live(DepthBelowKeel)? + sent(Draft)?)),
            Heading => to_true(HeadingMagnetic),
            HeadingMagnetic => to_magnetic(Heading),
            Course => to_true(CourseMagnetic),
            CourseMagnetic => to_magnetic(Course),
            TrueWindSpeed => Some(self.wind_less(Velocity::new(sent(SpeedThroughWater)?, 0.0))?.size()),
            TrueWindAngle => {
                let by_speed = || Some(self.wind_less(Velocity::new(sent(SpeedThroughWater)?, 0.0))?.direction());
                let by_heading =
                    || Some(sent(WindDirection).or_else(|| to_true(WindDirectionMagnetic))? - live(Heading)?);
                by_speed().or_else(by_heading)
            }
            GroundWindSpeed => Some(self.ground_wind()?.size()),
            GroundWindAngle => Some(self.ground_wind()?.direction()),
            WindDirection => to_true(WindDirectionMagnetic).or_else(|| Some(live(Heading)? + self.wind_angle()?)),
            WindDirectionMagnetic => {
                to_magnetic(WindDirection).or_else(|| Some(live(HeadingMagnetic)? + self.wind_angle()?))
            }
            Drift => Some(self.stream()?.size()),
            Set => to_true(SetMagnetic).or_else(|| Some(self.stream()?.direction())),
            WindwardSpeed => Some(sent(SpeedThroughWater)? * live(TrueWindAngle)?.cos()),
            WaypointDistance => Some(self.to_waypoint()?.0),
            WaypointBearing => to_true(WaypointBearingMagnetic).or_else(|| Some(self.to_waypoint()?.1)),
            WaypointSpeed => {
                let by_true = || Some(self.velocity()?.dot(Velocity::new(1.0, live(WaypointBearing)?)));
                let off =
                    || Some(live(CourseMagnetic).or_else(|| live(HeadingMagnetic))? - sent(WaypointBearingMagnetic)?);
                by_true().or_else(|| Some(sent(SpeedOverGround)? * off()?.cos()))
            }
            WaypointTime => Some(live(WaypointDistance)? / live(WaypointSpeed).filter(|&speed| speed > STEERAGE)?),
            AnchorDistance => Some(self.anchorage()?.swing?.distance),
            BatteryPower => Some(sent(BatteryVoltage)? * sent(BatteryCurrent)?),
            BatteryCurrent => Some(sent(BatteryPower)? / sent(BatteryVoltage).filter(|&volts| volts > 1.0)?),
            BatteryEnergy => Some(sent(BatteryCapacity)? * sent(Charge)?),
            SolarPower => Some(sent(SolarOutputVoltage)? * sent(SolarCurrent)?),
            SolarTotal => {
                let arrays = self.instances(Group::Solar);
                let total: Option<f64> = arrays.iter().map(|array| self.live_of(SolarPower, array)).sum();
                total.filter(|_| !arrays.is_empty())
            }
            Level => Some(sent(TankVolume)? / sent(TankCapacity)?).filter(|level| Level.row().possible.contains(level)),
            TankVolume => Some(sent(Level)? * sent(TankCapacity)?),
            _ => None,
        }
    }

    fn input(self, quantity: Quantity) -> Option<f64> {
        self.sent(quantity, "")?.number()
    }

    fn depth_from_surface(self) -> Option<f64> {
        let by_offset = || Some(self.input(DepthBelowTransducer)? + self.input(SurfaceOffset)?.abs());
        self.input(DepthBelowSurface).or_else(by_offset)
    }

    /// The wind, from the bow, with the boat's own `motion` taken out.
    fn wind_less(self, motion: Velocity) -> Option<Velocity> {
        Some(Velocity::new(self.input(ApparentWindSpeed)?, self.input(ApparentWindAngle)?) - motion)
    }

    fn ground_wind(self) -> Option<Velocity> {
        let speed = self.input(SpeedOverGround)?;
        let crab = self.live(Course).zip(self.live(Heading)).map_or(0.0, |(course, heading)| course - heading);
        self.wind_less(Velocity::new(if speed < STEERAGE { 0.0 } else { speed }, crab))
    }

    fn wind_angle(self) -> Option<f64> {
        self.live(TrueWindAngle).or_else(|| self.live(GroundWindAngle))
    }

    /// Our motion over the ground.
    pub fn velocity(self) -> Option<Velocity> {
        let speed = self.input(SpeedOverGround)?;
        if speed < STEERAGE { Some(Velocity::default()) } else { Some(Velocity::new(speed, self.live(Course)?)) }
    }

    pub fn is_under_way(self) -> Option<bool> {
        self.input(SpeedOverGround).map(|speed| speed >= STEERAGE)
    }

    fn stream(self) -> Option<Velocity> {
        let through_water = self.input(SpeedThroughWater)?;
        // A fouled paddle wheel reads 0, which would make all of the boat's speed into current.
        if through_water < 0.1 * KNOT && self.input(SpeedOverGround)? > 2.0 * KNOT {
            return None;
        }
        let direction = self.live(Heading)? + self.input(Leeway).unwrap_or(0.0);
        Some(self.velocity()? - Velocity::new(through_water, direction))
    }

    fn to_waypoint(self) -> Option<(f64, f64)> {
        let waypoint = self.sent(Waypoint, "")?;
        // A plotter that stops navigating just stops sending: its last waypoint is then no destination.
        let distance = self.sent(WaypointDistance, "").filter(|distance| !distance.is_live());
        if distance.is_some_and(|distance| distance.age.is_some() && waypoint.age >= distance.age) {
            return None;
        }
        Some(self.position()?.range_and_bearing(waypoint.known()?.place()?))
    }
}
