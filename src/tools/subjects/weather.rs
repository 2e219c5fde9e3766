//! Barometer, temperatures, humidity and tide.

use super::trend::Trend;
use super::wind;
use crate::measure::{Dimension, HOUR, MINUTE, Millis, parse_time};
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::{Brief, name};
use crate::tools::instances;
use crate::vessel::Quantity::{self, *};
use crate::vessel::{Group, Reading};

/// In pascals over three hours: the shipping forecast's "quickly".
pub const QUICKLY: f64 = 360.0;

pub fn pressure_trend(brief: &Brief) -> Option<Trend> {
    Trend::lately(brief, &brief.now.get(Barometer)?, 3 * HOUR, 20 * MINUTE)
}

pub fn barometer(brief: &mut Brief) {
    let Some(pressure) = brief.live(Barometer) else { return brief.tell(&[Barometer], None) };
    let Some(trend) = pressure_trend(brief) else {
        return brief.say(phrase!("the barometer is {}, with too little history for a trend", pressure));
    };
    let (word, span) = (trend.word(Dimension::AirPressure, false), Term::Span(trend.span));
    brief.field("pressure_trend", if trend.is_steady { "steady" } else { word });
    if trend.is_steady {
        return brief.say(phrase!("the barometer is {}, and steady over {}", pressure, span));
    }
    let pace = if trend.change.abs() >= QUICKLY { " quickly" } else { "" };
    let change = Term::Change(trend.change, Dimension::AirPressure);
    brief.say(phrase!("the barometer is {}, and {}{}: {} {} in {}", pressure, word, pace, trend.way(), change, span));
}

/// Tells each of these that the boat has, and the inside of the boat. Whether there was any.
fn those_sent(brief: &mut Brief, outside: &[Quantity], inside: Quantity, every_space: bool) -> bool {
    let mut readings: Vec<(Term, Reading)> = Vec::new();
    readings.extend(outside.iter().filter_map(|&quantity| Some((name(quantity, None), brief.now.get(quantity)?))));
    let spaces = instances::all(brief.view, Group::Space);
    let spaces = spaces.iter().filter(|space| every_space || space.has("cabin"));
    readings
        .extend(spaces.filter_map(|space| Some((name(inside, Some(space)), brief.now.get_of(inside, space.path)?))));
    let is_any_live = readings.iter().any(|(_, reading)| reading.is_live());
    readings.retain(|(_, reading)| !is_any_live || reading.last.is_some());
    for (name, reading) in readings.iter().take(if every_space { 12 } else { 3 }) {
        brief.tell_reading(name.clone(), Some(reading));
    }
    !readings.is_empty()
}

pub fn temperatures(brief: &mut Brief, with_spaces: bool) {
    if brief.now.get(AirTemperature).is_none() {
        brief.tell(&[AirTemperature], None);
    }
    those_sent(brief, &[AirTemperature, SeaTemperature], SpaceTemperature, with_spaces);
}

pub fn humidities(brief: &mut Brief) {
    if !those_sent(brief, &[Humidity], SpaceHumidity, true) {
        brief.tell_reading("humidity".into(), None);
    }
}

pub fn conditions(brief: &mut Brief) {
    let (before, is_full) = (brief.report.facts.len(), brief.query.is_called);
    if !is_full {
        match wind::blowing(brief) {
            Some(blowing) => brief.say(blowing),
            None if brief.now.get(ApparentWindSpeed).is_some() => wind::apparent(brief),
            None => {}
        }
    }
    if brief.now.get(Barometer).is_some() {
        barometer(brief);
    }
    if is_full {
        those_sent(brief, &[AirTemperature, SeaTemperature], SpaceTemperature, true);
        those_sent(brief, &[Humidity], SpaceHumidity, true);
        if brief.best(&[TideHeight, TideState, HighWater, LowWater], "").is_some() {
            tide(brief);
        }
    } else if let Some(air) = brief.live(AirTemperature) {
        brief.say(phrase!("the air is {}", air));
    }
    if brief.report.facts.len() == before {
        brief.regret("I have no reading of the weather");
    }
}

pub fn time_of(brief: &Brief, water: Quantity) -> Option<Millis> {
    parse_time(brief.now.get(water)?.live()?.text()?)
}

fn is_rising(brief: &Brief) -> Option<bool> {
    let by_state = || match brief.now.get(TideState)?.live()?.text()?.to_lowercase() {
        state if state.starts_with("ris") || state.starts_with("flood") => Some(true),
        state if state.starts_with("fall") || state.starts_with("ebb") => Some(false),
        _ => None,
    };
    let by_times = || {
        let ahead = |water| time_of(brief, water).filter(|&at| at > brief.now.time);
        match (ahead(HighWater), ahead(LowWater)) {
            (Some(high), Some(low)) => Some(high < low),
            (high, low) => {
                Some(high.is_some()).filter(|_| high.or(low).is_some_and(|at| at - brief.now.time < 6 * HOUR))
            }
        }
    };
    let by_height = || {
        let trend = Trend::lately(brief, &brief.now.get(TideHeight)?, 20 * MINUTE, 5 * MINUTE)?;
        (trend.change.abs() > 0.01).then_some(trend.change > 0.0)
    };
    by_state().or_else(by_times).or_else(by_height)
}

pub fn tide(brief: &mut Brief) {
    let (rising, height) = (is_rising(brief), brief.live(TideHeight));
    match rising {
        Some(rising) => {
            let way = if rising { "rising, on the flood" } else { "falling, on the ebb" };
            brief.say(phrase!("the tide is {}{}", way, height.map(|height| phrase!(", and stands at {}", height))));
            if time_of(brief, if rising { HighWater } else { LowWater }).is_some_and(|at| at > brief.now.time) {
                next_water(brief, rising);
            }
        }
        None => brief.tell(&[TideHeight, TideState], None),
    }
}

pub fn next_water(brief: &mut Brief, high: bool) {
    let (time, height, name) =
        if high { (HighWater, HighWaterHeight, "high") } else { (LowWater, LowWaterHeight, "low") };
    match time_of(brief, time) {
        Some(at) if at >= brief.now.time => {
            let height = brief.live(height).map(|height| phrase!(", at {}", height));
            brief.say(phrase!(
                "{} water is at {}, in {}{}",
                name,
                Term::Clock(at),
                Term::Span(at - brief.now.time),
                height
            ));
        }
        Some(at) => brief.regret(phrase!(
            "I don't know the next {} water: the last was {} ago",
            name,
            Term::Span(brief.now.time - at)
        )),
        None => brief.regret(phrase!("I have no time for {} water", name)),
    }
}
