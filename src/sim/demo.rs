//! The demo boat: a well-instrumented sloop, reaching south-west across Biscay on port tack.
//!
//! Her instruments agree with each other, because each reading is worked out from one wind, one current and one track.

use crate::measure::{KNOT, Millis, NAUTICAL_MILE, Position, Velocity, seconds, signed, timestamp};
use serde_json::{Value as Json, json};
use std::f64::consts::TAU;

pub const SELF: &str = "vessels.urn:mrn:signalk:uuid:7d1c1b0e-3f58-4c7a-9d42-6a5e0c9b2f11";

const START: Position = Position { latitude: 47.9, longitude: -6.2 };
const COURSE: f64 = 225.0 * TAU / 360.0;
const SPEED: f64 = 6.2 * KNOT;
const LEG: f64 = 40.0 * NAUTICAL_MILE;
const HOUR: f64 = 3600.0;
const CELSIUS: f64 = 273.15;
/// In joules: 400 amp hours at 12.8 volts.
const BANK: f64 = 400.0 * 3600.0 * 12.8;

fn wave(t: f64, period: f64) -> f64 {
    (t * TAU / period).sin()
}

fn place(t: f64) -> Position {
    // A week on, she starts again.
    START.moved(COURSE, SPEED * (t % (168.0 * HOUR)))
}

/// The stream's messages at `time`, for a demo that began at `start`.
pub fn messages(start: Millis, time: Millis) -> Vec<String> {
    let t = seconds(time - start);
    let delta = |context: &str, source: &str, values: Json| {
        let values = values.as_object().into_iter().flatten().map(|(path, value)| {
            let value = value.as_f64().map_or(value.clone(), |number| json!((number * 1e6).round() / 1e6));
            json!({ "path": path, "value": value })
        });
        let update = json!({ "$source": source, "timestamp": timestamp(time).to_string(), "values": values.collect::<Vec<_>>() });
        json!({ "context": context, "updates": [update] }).to_string()
    };
    let mut messages = vec![delta(SELF, "demo.nav", navigation(t)), delta(SELF, "demo.systems", systems(t, time))];
    if t > -600.0 {
        messages.push(delta(SELF, "defaults", particulars()));
        messages.extend(
            traffic(t).map(|(mmsi, values)| delta(&format!("vessels.urn:mrn:imo:mmsi:{mmsi}"), "demo.ais", values)),
        );
    }
    messages
}

fn navigation(t: f64) -> Json {
    let current = Velocity::new(0.7 * KNOT * (0.6 + 0.4 * wave(t + 2.0 * HOUR, 12.42 * HOUR)), 200f64.to_radians());
    let through_water = Velocity::new(SPEED, COURSE) - current;
    let heading = through_water.direction() + 0.02 * wave(t, 47.0);
    let gust = wave(t, 191.0) * wave(t, 677.0) * (2.0 + wave(t + 11.0 * HOUR, 31.0 * HOUR) * 2.0).abs();
    let wind = (14.0 + 3.0 * wave(t, 19.0 * HOUR) + gust) * KNOT;
    let from = (135.0 + 22.0 * wave(t, 27.0 * HOUR) + 2.0 * wave(t, 313.0)).to_radians();
    let angle = signed(from - heading);
    let apparent = Velocity::new(wind, angle) - Velocity::new(-through_water.size(), 0.0);
    let depth = 118.0 + 21.0 * wave(t, 17.0 * HOUR) + 0.4 * wave(t, 900.0);
    let to_go = LEG - (SPEED * t + 0.55 * LEG).rem_euclid(LEG);
    json!({
        "navigation.position": place(t),
        "navigation.speedOverGround": SPEED,
        "navigation.courseOverGroundTrue": COURSE,
        "navigation.speedThroughWater": through_water.size(),
        "navigation.headingTrue": heading,
        "navigation.headingMagnetic": heading + 0.021,
        "navigation.magneticVariation": -0.021,
        "navigation.attitude": { "roll": (wind / KNOT * 0.8).to_radians(), "pitch": 0.02 * wave(t, 7.0) },
        "navigation.log": 8412.0 * NAUTICAL_MILE + SPEED * t,
        "navigation.trip.log": 171.0 * NAUTICAL_MILE + SPEED * t,
        "navigation.state": "sailing",
        "navigation.gnss.satellites": 11,
        "navigation.gnss.methodQuality": "GNSS Fix",
        "navigation.courseGreatCircle.activeRoute.name": "Biscay crossing",
        "navigation.courseGreatCircle.nextPoint.name": "Shelf Edge",
        "navigation.courseGreatCircle.nextPoint.position": place(t + to_go / SPEED),
        "navigation.courseGreatCircle.nextPoint.distance": to_go,
        "navigation.courseGreatCircle.nextPoint.bearingTrue": COURSE,
        "navigation.courseGreatCircle.crossTrackError": 40.0 + 25.0 * wave(t, 1500.0),
        "steering.autopilot.state": "auto",
        "steering.autopilot.target.headingTrue": through_water.direction(),
        "steering.rudderAngle": 0.05 + 0.03 * wave(t, 23.0),
        "environment.depth.belowTransducer": depth,
        "environment.depth.belowKeel": depth - 1.4,
        "environment.depth.belowSurface": depth + 0.5,
        "environment.wind.speedTrue": wind,
        "environment.wind.directionTrue": from,
        "environment.wind.angleTrueWater": angle,
        "environment.wind.speedApparent": apparent.size(),
        "environment.wind.angleApparent": signed(apparent.direction()),
        "environment.current": { "drift": current.size(), "setTrue": current.direction() },
    })
}

fn systems(t: f64, time: Millis) -> Json {
    // The sun is highest at about 12:25 UTC there.
    let sun = wave(seconds(time) - 6.4 * HOUR, 24.0 * HOUR);
    let solar = 290.0 * sun.max(0.0);
    let amps = solar / 13.0 - 7.1 + 0.3 * wave(t, 600.0);
    let charge = 0.76 + 0.11 * wave(seconds(time) - 11.2 * HOUR, 24.0 * HOUR);
    let days = t / (24.0 * HOUR) % 7.0;
    json!({
        "environment.outside.pressure": 101_650.0 - 700.0 * wave(t + 3.0 * HOUR, 70.0 * HOUR),
        "environment.outside.temperature": CELSIUS + 15.0 + 2.5 * sun,
        "environment.outside.relativeHumidity": 0.76 - 0.08 * sun,
        "environment.water.temperature": CELSIUS + 14.2 + 0.3 * wave(t, 40.0 * HOUR),
        "environment.inside.mainCabin.temperature": CELSIUS + 19.0 + 1.5 * sun,
        "environment.inside.refrigerator.temperature": CELSIUS + 4.0 + 0.8 * wave(t, 2400.0),
        "environment.tide.heightNow": 3.1 + 1.9 * wave(t + HOUR, 12.42 * HOUR),
        "electrical.batteries.house.capacity.stateOfCharge": charge,
        "electrical.batteries.house.capacity.nominal": BANK,
        "electrical.batteries.house.voltage": 12.9 + 0.4 * charge + 0.012 * amps,
        "electrical.batteries.house.current": amps,
        "electrical.batteries.house.temperature": CELSIUS + 18.0,
        "electrical.batteries.starter.voltage": 12.7,
        "electrical.solar.arch.panelPower": solar,
        "tanks.fuel.0.currentLevel": 0.72,
        "tanks.fuel.0.capacity": 0.2,
        "tanks.freshWater.0.currentLevel": 0.64 - 0.06 * days,
        "tanks.freshWater.0.capacity": 0.36,
        "tanks.blackWater.0.currentLevel": 0.31 + 0.05 * days,
        "tanks.blackWater.0.capacity": 0.08,
        "propulsion.main.revolutions": 0.0,
        "propulsion.main.runTime": 1412.0 * HOUR,
        "propulsion.main.temperature": CELSIUS + 17.0,
        "propulsion.main.oilPressure": 0.0,
        "propulsion.main.fuel.rate": 0.0,
    })
}

fn particulars() -> Json {
    json!({
        "": { "name": "Sounding Line", "mmsi": "235000999", "communication": { "callsignVhf": "MZZZ9" } },
        "design.draft": { "maximum": 1.9 },
        "design.length": { "overall": 12.2 },
        "design.beam": 3.9,
        "design.airHeight": 18.4,
    })
}

/// Each hour the same three ships come by.
fn traffic(t: f64) -> impl Iterator<Item = (u32, Json)> {
    let ships = [
        (235_000_901, "CAPE ORTEGAL", "Cargo ship", 170.0, 5.0, 20.0, 14.0),
        (235_000_902, "MARIE GALANTE", "Fishing", 290.0, 2.4, 330.0, 3.5),
        (235_000_903, "SHEARWATER", "Sailing", 40.0, 3.1, 225.0, 5.4),
    ];
    let hour = ((t + 600.0) / HOUR).floor() * HOUR;
    ships.into_iter().map(move |(mmsi, name, kind, bearing, miles, course, knots): (_, _, _, f64, f64, f64, f64)| {
        let first = place(hour).moved(bearing.to_radians(), miles * NAUTICAL_MILE);
        let values = json!({
            "": { "mmsi": mmsi.to_string(), "name": name },
            "design.aisShipType": { "name": kind },
            "navigation.position": first.moved(course.to_radians(), knots * KNOT * (t - hour)),
            "navigation.courseOverGroundTrue": course.to_radians(),
            "navigation.speedOverGround": knots * KNOT,
        });
        (mmsi, values)
    })
}
