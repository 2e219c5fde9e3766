//! The readings that belong on an instrument panel, for each tool.

use super::brief::{Brief, value_term};
use super::subjects::depth;
use super::{Query, Tool, Topic, instances};
use crate::boat::View;
use crate::phrase;
use crate::speech::Term;
use crate::vessel::Quantity::{self, *};
use crate::vessel::{Group, Reading};

pub struct Dial {
    pub name: Term,
    pub reading: Reading,
    pub value: Option<Term>,
}

/// The tools that have dials, in the order in which they are shown. Of each list, the best is shown.
pub const PANEL: &[(&str, &[&[Quantity]])] = &[
    ("depth_state", &[&[DepthBelowKeel, DepthBelowTransducer, DepthBelowSurface]]),
    (
        "wind_state",
        &[
            &[TrueWindSpeed, GroundWindSpeed],
            &[WindDirection, WindDirectionMagnetic],
            &[ApparentWindSpeed],
            &[ApparentWindAngle],
        ],
    ),
    ("navigation_state", &[&[SpeedOverGround, SpeedThroughWater], &[Heading, HeadingMagnetic, Course]]),
    ("get_route", &[&[WaypointDistance]]),
    ("battery_state", &[&[Charge, BatteryVoltage], &[BatteryCurrent], &[SolarTotal]]),
    ("tank_state", &[&[Level, TankVolume]]),
    ("engine_state", &[&[Revs]]),
    ("weather_state", &[&[Barometer], &[AirTemperature], &[SeaTemperature]]),
];

const MOST_INSTANCES: usize = 8;

pub fn dials(view: View, tool: &'static Tool, wanted: &[&[Quantity]]) -> Vec<Dial> {
    let query = Query::new(tool, []);
    let mut brief = Brief::new(view, &query, false);
    let mut dials = Vec::new();
    for &quantities in wanted {
        let group: Option<Group> = quantities[0].row().group;
        let owners = group.map_or(Vec::new(), |group| instances::all(view, group));
        let places = owners.iter().take(MOST_INSTANCES).map(Some).chain(group.is_none().then_some(None));
        for owner in places {
            let sounding = (quantities == Topic::Depth.quantities()).then(|| depth::sounding(&mut brief)).flatten();
            let reading = sounding
                .map(|sounding| sounding.0)
                .or_else(|| brief.best(quantities, owner.map_or("", |owner| owner.path)));
            let Some(reading) = reading else { continue };
            let own = reading.quantity.map_or("", |quantity| quantity.row().name);
            let name = match owner {
                Some(owner) if reading.quantity == Some(BatteryCurrent) => phrase!("{} {}", &owner.name, own),
                Some(owner) => owner.name.clone(),
                None => own.into(),
            };
            dials.push(Dial { name, value: value_term(&reading), reading });
        }
    }
    dials
}
