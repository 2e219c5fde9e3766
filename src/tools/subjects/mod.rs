//! One file a subject.

pub mod alarms;
mod anchor;
pub mod battery;
mod chargers;
pub mod depth;
mod engine;
pub mod history;
mod navigation;
pub mod readings;
pub mod route;
mod search;
pub mod sky;
mod status;
mod tanks;
mod traffic;
mod trend;
mod weather;
mod wind;

pub use history::track;
pub use search::search;
pub use sky::voice;

use super::brief::Brief;
use super::{Query, Topic};
use crate::boat::View;
use crate::vessel::{Group, Quantity};

pub fn tell(brief: &mut Brief, topic: &Topic) {
    if brief.query.is_about_the_past() {
        history::tell(brief, topic);
    } else {
        tell_present(brief, topic);
    }
}

fn tell_present(brief: &mut Brief, topic: &Topic) {
    use Topic::*;
    match topic {
        Reading(Quantity::EngineHours) => engine::hours(brief),
        Reading(Quantity::FuelRate) => engine::fuel_burn(brief),
        Reading(quantity) => readings::quantity(brief, *quantity),
        Path(path) => readings::path(brief, path),
        Paths(prefix) => readings::paths(brief, prefix),
        Unreported(words) => readings::unreported(brief, words),
        Instruments => readings::instruments(brief),
        Depth => depth::depth(brief),
        Depths => depth::depths(brief),
        DepthAtLowWater => depth::at_low_water(brief),
        Wind => wind::wind(brief),
        WindSpeed => wind::speeds(brief),
        WindFrom => wind::direction(brief),
        WindAngle => wind::angles(brief),
        TrueWind => wind::true_wind(brief),
        TrueSpeed | TrueAngle => readings::best(brief, topic.quantities()),
        ApparentWind => wind::apparent(brief),
        Tack => wind::tack(brief),
        Beaufort => wind::beaufort(brief),
        Battery => battery::state(brief),
        ChargeLeft => battery::charge(brief),
        Charging => battery::charging(brief),
        TimeToEmpty | TimeToFull => battery::time_left(brief, *topic == TimeToFull),
        Chargers => chargers::all(brief),
        Solar => chargers::solar(brief),
        Alternators => chargers::alternators(brief),
        ShoreChargers => chargers::devices(brief, Group::Charger),
        ShorePower => chargers::shore(brief),
        Inverters => chargers::devices(brief, Group::Inverter),
        Tanks => tanks::levels(brief),
        Range => engine::range(brief),
        Engine => engine::state(brief),
        Running => engine::running(brief),
        RunningFor => engine::spell(brief),
        Glass => weather::barometer(brief),
        Temperatures | EveryTemperature => weather::temperatures(brief, *topic == EveryTemperature),
        Humidities => weather::humidities(brief),
        Tide => weather::tide(brief),
        NextHighWater | NextLowWater => weather::next_water(brief, *topic == NextHighWater),
        Weather => weather::conditions(brief),
        Where => navigation::position(brief),
        Fix => navigation::fix(brief),
        Speed | BoatSpeed => navigation::speed(brief),
        Head => navigation::heading(brief),
        Track => navigation::course(brief),
        Stream => navigation::current(brief),
        Heeling => navigation::heel(brief),
        DistanceRun => navigation::log(brief),
        Autopilot => navigation::autopilot(brief),
        Navigation => navigation::all(brief),
        Route => route::next_waypoint(brief),
        Arrival => route::arrival(brief),
        OffTrack => route::off_track(brief),
        RouteEnd => route::end(brief),
        Time => sky::time(brief),
        Date => sky::date(brief),
        Utc => sky::utc(brief),
        Sunrise | Sunset => sky::sun(brief, *topic == Sunrise),
        Alarms => alarms::active(brief),
        AnchorWatch => anchor::watch(brief),
        AnchoredFor => anchor::since(brief),
        Traffic => traffic::overview(brief),
        Collision => traffic::collision(brief),
        Nearest => traffic::nearest(brief),
        Ship | ShipDetails => traffic::ship(brief, *topic == ShipDetails),
        Status => status::check(brief),
        Identity => status::identity(brief),
        Mayday => status::mayday(brief),
    }
}

/// A tool that is called by name also tells what this boat has beside the main thing.
pub fn round_out(view: View, query: &mut Query) {
    let has = |group| !view.now.instances(group).is_empty();
    let is_general = query.which.is_empty();
    let more: &[Topic] = match query.tool.name {
        "battery_state" if is_general && [Group::Solar, Group::Charger, Group::Alternator].into_iter().any(has) => {
            &[Topic::Chargers]
        }
        "engine_state" if is_general && engine::can_tell_range(view) => &[Topic::Range],
        "get_local_time" if view.now.get(Quantity::Position).is_some() => &[Topic::Sunrise, Topic::Sunset],
        "get_traffic" if !is_general => {
            query.topics.clear();
            &[Topic::Ship, Topic::ShipDetails]
        }
        _ => &[],
    };
    query.topics.extend_from_slice(more);
}
