//! The table of quantities. Conversion, wording, staleness, history and routing all read it.

use crate::measure::{DAY, Dimension, HOUR, MINUTE, Millis, SECOND};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// True only while it keeps coming: stale after this long.
    Gauge(Millis),
    /// Stays true when its source falls silent or sends null.
    Counter,
    /// Sent on change: live while its source is.
    State,
    /// Sizes and names, which stay true.
    Setting,
}

/// Things that a boat can have several of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Battery,
    Solar,
    Alternator,
    Charger,
    Inverter,
    Engine,
    Tank,
    Space,
}

pub struct Row {
    pub group: Option<Group>,
    /// In order of preference. `*` stands for one segment; the path up to the last `*` names the instance.
    pub paths: &'static [&'static str],
    pub kind: Kind,
    pub dimension: Dimension,
    pub name: &'static str,
    /// In SI units. Anything else is an error code or a broken sensor.
    pub possible: RangeInclusive<f64>,
}

macro_rules! quantities {
    ($($id:ident $(of $group:ident)?: $name:literal, $kind:expr, $dimension:ident, $possible:expr, $($path:literal)|+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
        pub enum Quantity { $($id),* }

        impl Quantity {
            pub const ALL: &[Quantity] = &[$(Quantity::$id),*];
        }

        static TABLE: &[Row] = &[$(Row {
            group: quantities!(@group $($group)?),
            paths: &[$($path),+],
            kind: $kind,
            dimension: Dimension::$dimension,
            name: $name,
            possible: $possible,
        }),*];
    };
    (@group) => { None };
    (@group $group:ident) => { Some(Group::$group) };
}

use Kind::{Counter, Setting, State};
const FAST: Kind = Kind::Gauge(20 * SECOND);
const BRISK: Kind = Kind::Gauge(MINUTE);
const STEADY: Kind = Kind::Gauge(5 * MINUTE);
pub(super) const SLOW: Kind = Kind::Gauge(15 * MINUTE);

pub(super) const ANY: RangeInclusive<f64> = -1e15..=1e15;
const POSITIVE: RangeInclusive<f64> = 0.0..=1e12;
/// Senders add variation without wrapping, so a little over a full turn is real.
const TURN: RangeInclusive<f64> = -7.5..=7.5;
const WIND: RangeInclusive<f64> = 0.0..=100.0;
const SPEED: RangeInclusive<f64> = -5.0..=50.0;
const AMBIENT: RangeInclusive<f64> = 213.0..=373.0;
const HOT: RangeInclusive<f64> = 223.0..=450.0;
const SHARE: RangeInclusive<f64> = 0.0..=1.05;
const VOLTS: RangeInclusive<f64> = 0.0..=1000.0;
const AMPS: RangeInclusive<f64> = -3000.0..=3000.0;
const WATTS: RangeInclusive<f64> = -1e6..=1e6;
const VOYAGE: RangeInclusive<f64> = 0.0..=2.1e7;
const SIZE: RangeInclusive<f64> = 0.01..=500.0;
const TIDE: RangeInclusive<f64> = -5.0..=20.0;
const TANK: RangeInclusive<f64> = 0.0..=100.0;

quantities! {
    DepthBelowKeel: "depth under the keel", FAST, Depth, -20.0..=11e3, "environment.depth.belowKeel";
    // Old parsers send 0 for an empty field.
    DepthBelowTransducer: "depth below the transducer", FAST, Depth, 0.001..=11e3, "environment.depth.belowTransducer";
    DepthBelowSurface: "depth from the surface", FAST, Depth, 0.001..=11e3, "environment.depth.belowSurface";
    KeelOffset: "keel offset", Setting, Depth, -20.0..=20.0, "environment.depth.transducerToKeel";
    SurfaceOffset: "depth of the transducer", Setting, Depth, -20.0..=20.0, "environment.depth.surfaceToTransducer";

    TrueWindSpeed: "true wind speed", BRISK, WindSpeed, WIND, "environment.wind.speedTrue";
    GroundWindSpeed: "true wind speed over the ground", BRISK, WindSpeed, WIND, "environment.wind.speedOverGround";
    ApparentWindSpeed: "apparent wind speed", BRISK, WindSpeed, WIND, "environment.wind.speedApparent";
    TrueWindAngle: "true wind angle", BRISK, Side, TURN, "environment.wind.angleTrueWater";
    GroundWindAngle: "true wind angle over the ground", BRISK, Side, TURN, "environment.wind.angleTrueGround";
    ApparentWindAngle: "apparent wind angle", BRISK, Side, TURN, "environment.wind.angleApparent";
    WindDirection: "wind direction", BRISK, TrueBearing, TURN, "environment.wind.directionTrue";
    WindDirectionMagnetic: "magnetic wind direction", BRISK, MagneticBearing, TURN, "environment.wind.directionMagnetic";

    Position: "position", Kind::Gauge(30 * SECOND), Place, ANY, "navigation.position";
    FixQuality: "GPS fix", State, Text, ANY, "navigation.gnss.methodQuality";
    Satellites: "number of satellites in use", BRISK, Number, 0.0..=200.0, "navigation.gnss.satellites";
    Dilution: "horizontal dilution of the fix", BRISK, Number, 0.0..=100.0, "navigation.gnss.horizontalDilution";
    SpeedOverGround: "speed over the ground", FAST, Speed, SPEED, "navigation.speedOverGround";
    SpeedThroughWater: "speed through the water", FAST, Speed, SPEED, "navigation.speedThroughWater";
    WindwardSpeed: "speed made good to windward", FAST, Speed, -50.0..=50.0, "performance.velocityMadeGood";
    Course: "course over the ground", FAST, TrueBearing, TURN, "navigation.courseOverGroundTrue";
    CourseMagnetic: "course over the ground", FAST, MagneticBearing, TURN, "navigation.courseOverGroundMagnetic";
    Heading: "true heading", FAST, TrueBearing, TURN, "navigation.headingTrue";
    HeadingMagnetic: "magnetic heading", FAST, MagneticBearing, TURN, "navigation.headingMagnetic" | "navigation.headingCompass";
    Variation: "magnetic variation", Kind::Gauge(DAY), Variation, -3.2..=3.2, "navigation.magneticVariation";
    RateOfTurn: "rate of turn", FAST, TurnRate, -3.0..=3.0, "navigation.rateOfTurn";
    Leeway: "leeway", FAST, Side, TURN, "navigation.leewayAngle" | "performance.leeway";
    Heel: "heel", FAST, Side, TURN, "navigation.attitude.roll";
    Pitch: "pitch", FAST, Angle, -1.6..=1.6, "navigation.attitude.pitch";
    Log: "total log", Counter, Distance, 0.0..=4e9, "navigation.log";
    Trip: "trip log", Counter, Distance, 0.0..=4e9, "navigation.trip.log" | "navigation.logTrip";
    Activity: "boat's state", State, Text, ANY, "navigation.state";
    Drift: "current's drift", BRISK, Speed, 0.0..=10.0, "environment.current.drift";
    Set: "current's set", BRISK, TrueBearing, TURN, "environment.current.setTrue";
    SetMagnetic: "current's magnetic set", BRISK, MagneticBearing, TURN, "environment.current.setMagnetic";

    PilotState: "autopilot's state", State, Text, ANY, "steering.autopilot.state";
    PilotEngaged: "autopilot's engagement", State, Text, ANY, "steering.autopilot.engaged";
    PilotMode: "autopilot's mode", State, Text, ANY, "steering.autopilot.mode";
    PilotHeading: "autopilot's target", State, TrueBearing, TURN, "steering.autopilot.target.headingTrue";
    PilotHeadingMagnetic: "autopilot's target", State, MagneticBearing, TURN, "steering.autopilot.target.headingMagnetic";
    PilotWindAngle: "autopilot's wind angle", State, Side, TURN, "steering.autopilot.target.windAngleApparent" | "steering.autopilot.target.windAngleTrue";
    Rudder: "rudder angle", FAST, Side, -1.6..=1.6, "steering.rudderAngle";

    Waypoint: "waypoint's position", State, Place, ANY, "navigation.course.nextPoint.position" | "navigation.courseGreatCircle.nextPoint.position" | "navigation.courseRhumbline.nextPoint.position";
    WaypointName: "waypoint's name", State, Text, ANY, "navigation.course.nextPoint.name" | "navigation.courseGreatCircle.nextPoint.name" | "navigation.courseRhumbline.nextPoint.name" | "navigation.courseGreatCircle.nextPoint.ID" | "navigation.courseRhumbline.nextPoint.ID";
    WaypointDistance: "distance to the waypoint", BRISK, Distance, VOYAGE, "navigation.course.calcValues.distance" | "navigation.courseGreatCircle.nextPoint.distance" | "navigation.courseRhumbline.nextPoint.distance";
    WaypointBearing: "bearing to the waypoint", BRISK, TrueBearing, TURN, "navigation.course.calcValues.bearingTrue" | "navigation.courseGreatCircle.nextPoint.bearingTrue" | "navigation.courseRhumbline.nextPoint.bearingTrue";
    WaypointBearingMagnetic: "magnetic bearing to the waypoint", BRISK, MagneticBearing, TURN, "navigation.course.calcValues.bearingMagnetic" | "navigation.courseGreatCircle.nextPoint.bearingMagnetic" | "navigation.courseRhumbline.nextPoint.bearingMagnetic";
    WaypointSpeed: "speed made good to the waypoint", BRISK, Speed, -50.0..=50.0, "navigation.course.calcValues.velocityMadeGood" | "navigation.courseGreatCircle.nextPoint.velocityMadeGood" | "navigation.courseRhumbline.nextPoint.velocityMadeGood";
    WaypointTime: "time to the waypoint", BRISK, Duration, 0.0..=4e6, "navigation.course.calcValues.timeToGo" | "navigation.courseGreatCircle.nextPoint.timeToGo" | "navigation.courseRhumbline.nextPoint.timeToGo";
    CrossTrack: "cross-track error", BRISK, Distance, -2e7..=2e7, "navigation.course.calcValues.crossTrackError" | "navigation.courseGreatCircle.crossTrackError" | "navigation.courseRhumbline.crossTrackError";
    RouteName: "route's name", State, Text, ANY, "navigation.course.activeRoute.name" | "navigation.courseGreatCircle.activeRoute.name" | "navigation.courseRhumbline.activeRoute.name";
    RouteLink: "route's address", State, Text, ANY, "navigation.course.activeRoute.href" | "navigation.courseGreatCircle.activeRoute.href" | "navigation.courseRhumbline.activeRoute.href";
    RouteStart: "route's start", State, Moment, ANY, "navigation.course.startTime" | "navigation.courseGreatCircle.activeRoute.startTime" | "navigation.courseRhumbline.activeRoute.startTime";
    RoutePoint: "waypoint's index", State, Number, POSITIVE, "navigation.course.activeRoute.pointIndex";
    RoutePoints: "number of waypoints", State, Number, POSITIVE, "navigation.course.activeRoute.pointTotal";
    RouteDistance: "distance to the end of the route", BRISK, Distance, POSITIVE, "navigation.course.calcValues.route.distance";
    RouteTime: "time to the end of the route", BRISK, Duration, 0.0..=4e7, "navigation.course.calcValues.route.timeToGo";

    Anchor: "anchor's position", State, Place, ANY, "navigation.anchor.position";
    AnchorRadius: "anchor watch radius", State, Length, 0.1..=1e4, "navigation.anchor.maxRadius";
    AnchorDistance: "distance from the anchor", BRISK, Length, VOYAGE, "navigation.anchor.currentRadius";
    Rode: "length of rode out", State, Length, 0.0..=1e3, "navigation.anchor.rodeLength";

    Charge of Battery: "state of charge", STEADY, Ratio, SHARE, "electrical.batteries.*.capacity.stateOfCharge" | "electrical.batteries.*.stateOfCharge";
    BatteryVoltage of Battery: "voltage", STEADY, Voltage, VOLTS, "electrical.batteries.*.voltage";
    BatteryCurrent of Battery: "current", STEADY, Current, AMPS, "electrical.batteries.*.current";
    BatteryPower of Battery: "power", STEADY, Power, WATTS, "electrical.batteries.*.power";
    BatteryTemperature of Battery: "temperature", SLOW, Temperature, HOT, "electrical.batteries.*.temperature";
    BatteryTime of Battery: "time remaining", STEADY, Duration, 0.0..=3.9e6, "electrical.batteries.*.capacity.timeRemaining";
    BatteryCapacity of Battery: "capacity", Setting, Energy, 1.0..=3.6e9, "electrical.batteries.*.capacity.actual" | "electrical.batteries.*.capacity.nominal";
    BatteryEnergy of Battery: "remaining energy", STEADY, Energy, 0.0..=3.6e9, "electrical.batteries.*.capacity.remaining";
    BatteryUsed of Battery: "charge used", STEADY, Charge, -1e8..=1e8, "electrical.batteries.*.capacity.consumedCharge" | "electrical.batteries.*.capacity.dischargeSinceFull";
    BatteryHealth of Battery: "state of health", Counter, Ratio, SHARE, "electrical.batteries.*.capacity.stateOfHealth";

    SolarPower of Solar: "output", STEADY, Power, WATTS, "electrical.solar.*.panelPower" | "electrical.solar.*.power";
    SolarCurrent of Solar: "charging current", STEADY, Current, AMPS, "electrical.solar.*.current";
    SolarVoltage of Solar: "panel voltage", STEADY, Voltage, VOLTS, "electrical.solar.*.panelVoltage";
    SolarOutputVoltage of Solar: "charging voltage", STEADY, Voltage, VOLTS, "electrical.solar.*.voltage";
    SolarYield of Solar: "yield today", Kind::Gauge(HOUR), Energy, POSITIVE, "electrical.solar.*.yieldToday";
    SolarMode of Solar: "mode", State, Text, ANY, "electrical.solar.*.chargingMode" | "electrical.solar.*.controllerMode";
    SolarTotal: "solar output", STEADY, Power, WATTS, "electrical.venus.totalPanelPower";
    AlternatorCurrent of Alternator: "current", BRISK, Current, AMPS, "electrical.alternators.*.current" | "electrical.alternator.*.current";
    AlternatorPower of Alternator: "output", BRISK, Power, WATTS, "electrical.alternators.*.power" | "electrical.alternator.*.power";
    AlternatorVoltage of Alternator: "voltage", BRISK, Voltage, VOLTS, "electrical.alternators.*.voltage" | "electrical.alternator.*.voltage";
    ChargerCurrent of Charger: "current", STEADY, Current, AMPS, "electrical.chargers.*.current";
    ChargerPower of Charger: "output", STEADY, Power, WATTS, "electrical.chargers.*.power";
    ChargerVoltage of Charger: "voltage", STEADY, Voltage, VOLTS, "electrical.chargers.*.voltage";
    ChargerMode of Charger: "mode", State, Text, ANY, "electrical.chargers.*.chargingMode" | "electrical.chargers.*.operatingState";
    InverterPower of Inverter: "load", STEADY, Power, WATTS, "electrical.inverters.*.ac.realPower" | "electrical.inverters.*.acout.power" | "electrical.inverters.*.ac.power" | "electrical.inverters.*.power";
    InverterCurrent of Inverter: "battery current", STEADY, Current, AMPS, "electrical.inverters.*.dc.current";
    InverterVoltage of Inverter: "output voltage", STEADY, Voltage, VOLTS, "electrical.inverters.*.ac.lineNeutralVoltage" | "electrical.inverters.*.acout.voltage" | "electrical.inverters.*.ac.voltage";
    InverterMode of Inverter: "mode", State, Text, ANY, "electrical.inverters.*.inverterMode" | "electrical.inverters.*.mode";

    Level of Tank: "level", SLOW, Ratio, SHARE, "tanks.*.*.currentLevel";
    TankVolume of Tank: "contents", SLOW, Volume, TANK, "tanks.*.*.currentVolume" | "tanks.*.*.remaining";
    TankCapacity of Tank: "capacity", Setting, Volume, 1e-4..=100.0, "tanks.*.*.capacity";

    Revs of Engine: "speed", BRISK, Revolutions, -250.0..=250.0, "propulsion.*.revolutions" | "electrical.generators.*.revolutions";
    EngineState of Engine: "state", State, Text, ANY, "propulsion.*.state" | "electrical.generators.*.state";
    EngineHours of Engine: "running time", Counter, RunningTime, 0.0..=1e9, "propulsion.*.runTime" | "electrical.generators.*.runTime";
    EngineTemperature of Engine: "temperature", BRISK, Temperature, HOT, "propulsion.*.temperature" | "propulsion.*.coolantTemperature" | "electrical.generators.*.temperature";
    CoolantTemperature of Engine: "coolant temperature", BRISK, Temperature, HOT, "propulsion.*.coolantTemperature" | "propulsion.*.temperature" | "electrical.generators.*.temperature";
    OilPressure of Engine: "oil pressure", BRISK, Pressure, 0.0..=3e6, "propulsion.*.oilPressure" | "electrical.generators.*.oilPressure";
    OilTemperature of Engine: "oil temperature", BRISK, Temperature, HOT, "propulsion.*.oilTemperature";
    ExhaustTemperature of Engine: "exhaust temperature", BRISK, Temperature, 223.0..=1300.0, "propulsion.*.exhaustTemperature";
    Boost of Engine: "boost pressure", BRISK, Pressure, -1e5..=1e6, "propulsion.*.boostPressure";
    EngineLoad of Engine: "load", BRISK, Ratio, 0.0..=1.25, "propulsion.*.engineLoad";
    EngineVoltage of Engine: "alternator voltage", BRISK, Voltage, VOLTS, "propulsion.*.alternatorVoltage";
    FuelRate of Engine: "fuel burn", BRISK, Flow, 0.0..=8e-4, "propulsion.*.fuel.rate" | "electrical.generators.*.fuel.rate";
    FuelUsed of Engine: "fuel used", Counter, Volume, POSITIVE, "propulsion.*.fuel.used" | "propulsion.*.trip.fuelUsed";
    FuelPressure of Engine: "fuel pressure", BRISK, Pressure, 0.0..=3e8, "propulsion.*.fuel.pressure";
    Gear of Engine: "gear", State, Text, ANY, "propulsion.*.transmission.gear";
    GearboxTemperature of Engine: "gearbox oil temperature", BRISK, Temperature, HOT, "propulsion.*.transmission.oilTemperature";
    GearboxPressure of Engine: "gearbox oil pressure", BRISK, Pressure, 0.0..=6e6, "propulsion.*.transmission.oilPressure";

    Barometer: "barometer", Kind::Gauge(30 * MINUTE), AirPressure, 85e3..=110e3, "environment.outside.pressure";
    AirTemperature: "outside air temperature", SLOW, Temperature, AMBIENT, "environment.outside.temperature";
    Humidity: "outside humidity", SLOW, Ratio, SHARE, "environment.outside.relativeHumidity" | "environment.outside.humidity";
    DewPoint: "dew point", SLOW, Temperature, AMBIENT, "environment.outside.dewPointTemperature";
    WindChill: "wind chill", SLOW, Temperature, 193.0..=340.0, "environment.outside.apparentWindChillTemperature" | "environment.outside.theoreticalWindChillTemperature";
    SeaTemperature: "sea temperature", SLOW, Temperature, 268.0..=318.0, "environment.water.temperature";
    SpaceTemperature of Space: "temperature", SLOW, Temperature, AMBIENT, "environment.inside.*.temperature" | "environment.inside.temperature" | "environment.venus.*.temperature";
    SpaceHumidity of Space: "humidity", SLOW, Ratio, SHARE, "environment.inside.*.relativeHumidity" | "environment.inside.*.humidity" | "environment.inside.relativeHumidity" | "environment.inside.humidity" | "environment.venus.*.humidity";
    TideHeight: "height of tide", Kind::Gauge(30 * MINUTE), Depth, TIDE, "environment.tide.heightNow";
    TideState: "state of the tide", Kind::Gauge(HOUR), Text, ANY, "environment.tide.state";
    HighWater: "time of high water", Setting, Moment, ANY, "environment.tide.timeHigh";
    LowWater: "time of low water", Setting, Moment, ANY, "environment.tide.timeLow";
    HighWaterHeight: "height of high water", Setting, Depth, TIDE, "environment.tide.heightHigh";
    LowWaterHeight: "height of low water", Setting, Depth, TIDE, "environment.tide.heightLow";

    Name: "boat's name", Setting, Text, ANY, "name";
    Mmsi: "MMSI", Setting, Text, ANY, "mmsi";
    CallSign: "call sign", Setting, Text, ANY, "communication.callsignVhf";
    Draft: "draft", Setting, Depth, 0.01..=30.0, "design.draft.current" | "design.draft.maximum" | "design.draft";
    Length: "length overall", Setting, Depth, SIZE, "design.length.overall" | "design.length.hull" | "design.length";
    Beam: "beam", Setting, Depth, SIZE, "design.beam";
    AirHeight: "height above the water", Setting, Depth, SIZE, "design.airHeight";
}

impl Quantity {
    pub fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    /// Every quantity that `path` carries, with the rank of the pattern that it fits and its instance.
    pub fn of_path(path: &str) -> impl Iterator<Item = (Quantity, usize, &str)> {
        Self::ALL.iter().filter_map(move |&quantity| {
            let row = quantity.row();
            let (rank, instance) = row.paths.iter().enumerate().find_map(|(rank, p)| Some((rank, fit(p, path)?)))?;
            // A group's path with no `*` is an instance too: the inside of the boat, with no zone named.
            let parent = path.rsplit_once('.').map_or("", |cut| cut.0);
            Some((quantity, rank, if instance.is_empty() && row.group.is_some() { parent } else { instance }))
        })
    }

    /// The path at which this would be sent.
    pub fn path(self, instance: &str) -> String {
        let pattern = self.row().paths[0];
        pattern.rsplit_once('*').map_or(pattern.to_owned(), |(_, tail)| format!("{instance}{tail}"))
    }
}

/// The instance, or "", where `path` fits `pattern`.
fn fit<'a>(pattern: &str, path: &'a str) -> Option<&'a str> {
    let Some((head, tail)) = pattern.split_once('*').zip(pattern.rsplit_once('*')).map(|(a, b)| (a.0, b.1)) else {
        return (pattern == path).then_some("");
    };
    let instance = path.strip_suffix(tail)?;
    (instance.strip_prefix(head)?.split('.').count() == pattern.matches('*').count()).then_some(instance)
}

/// What the last word of a path outside the table says of its unit, by the specification's conventions.
pub(super) fn dimension_by_name(path: &str) -> Option<Dimension> {
    use Dimension::*;
    let leaf = path.rsplit('.').next()?.to_ascii_lowercase();
    let endings = [
        ("temperature", Temperature),
        ("voltage", Voltage),
        ("current", Current),
        ("power", Power),
        ("pressure", Pressure),
        ("humidity", Ratio),
        ("frequency", Frequency),
        ("revolutions", Revolutions),
        ("runtime", RunningTime),
        ("yaw", Angle),
        ("deviation", Variation),
    ];
    endings.into_iter().find(|(ending, _)| leaf.ends_with(ending)).map(|(_, dimension)| dimension)
}
