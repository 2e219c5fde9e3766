//! The past: a value then, the least, the greatest, the mean, a trend, a total. A gap is said to be a gap.

mod series;
mod summary;
mod track;

pub use track::{distance_run, track};

use super::{alarms, chargers, depth, readings, sky};
use crate::measure::{DAY, Dimension, HOUR};
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::{Brief, MOST_SPOKEN};
use crate::tools::instances::Instance;
use crate::tools::words::{Period, Stretch};
use crate::tools::{Aggregate, Topic};
use crate::vessel::{Group, Kind, Quantity, Reading};
use jiff::tz::TimeZone;
use serde_json::json;
use series::Series;
use summary::tell_best;
use track::position;

pub fn tell(brief: &mut Brief, topic: &Topic) {
    let zone = brief.report.voice.zone.clone().unwrap_or(TimeZone::UTC);
    if matches!(topic, Topic::Sunrise | Topic::Sunset) {
        return sky::sun(brief, *topic == Topic::Sunrise);
    }
    let stretch = match brief.query.period.map(|period| period.resolve(brief.view, &zone)) {
        Some(None) => return brief.regret("I can't tell when that was, or it has not come yet"),
        resolved => resolved.flatten(),
    };
    let whole_day = Stretch::last(DAY, brief.now.time);
    let (asked, or_day) = (stretch.as_ref(), stretch.as_ref().unwrap_or(&whole_day));
    let is_today = matches!(brief.query.period, None | Some(Period::Day { back: 0, hours: (0, 24), .. }));
    let is_depth = matches!(topic, Topic::Depth | Topic::Depths);
    // Which way it is going can't be told of a reading that has stopped, and the depth tells that best itself.
    let is_told_now = |brief: &Brief| {
        brief
            .best(topic.quantities(), "")
            .is_some_and(|reading| !reading.is_live() || is_depth && depth::going(brief, &reading).is_some())
    };
    match topic {
        Topic::Alarms | Topic::Status if or_day.is_moment() => {
            alarms::past(
                brief,
                &Stretch {
                    from: or_day.from - HOUR / 2,
                    to: or_day.to + HOUR / 2,
                    label: phrase!("round about {}", Term::Clock(or_day.from)),
                },
            );
        }
        Topic::Alarms | Topic::Status => alarms::past(brief, or_day),
        Topic::DistanceRun if or_day.is_moment() => {
            distance_run(brief, &Stretch::last(brief.now.time - or_day.from, brief.now.time), false)
        }
        Topic::DistanceRun => distance_run(brief, or_day, asked.is_none()),
        Topic::Where => position(brief, or_day),
        Topic::Solar if is_today && brief.query.aggregate == Some(Aggregate::Total) && chargers::yield_today(brief) => {
        }
        _ if asked.is_none() && brief.query.aggregate == Some(Aggregate::Trend) && is_told_now(brief) => {
            super::tell_present(brief, topic)
        }
        Topic::Path(branch)
            if brief.now.path(branch).is_none_or(|reading| reading.number().is_none())
                && !readings::below(brief, branch).is_empty() =>
        {
            for part in readings::below(brief, branch).iter().take(MOST_SPOKEN) {
                tell(brief, &Topic::Path(part.path.to_string()));
            }
        }
        Topic::Path(path) => {
            let (channel, reading) = (brief.now.channel(path), brief.now.path(path));
            let series = match (Quantity::of_path(path).next(), channel) {
                (Some((quantity, _, "")), _) => Series::new(brief, quantity, None),
                _ => Series {
                    path: path.clone(),
                    name: readings::path_name(brief, path),
                    dimension: channel.map_or(Dimension::Number, |channel| channel.dimension()),
                    kind: channel.map_or(Kind::State, |channel| channel.kind()),
                    present: reading.as_ref().and_then(Reading::number),
                    age: reading.and_then(|reading| reading.age),
                    capacity: None,
                },
            };
            tell_best(brief, vec![series], asked);
        }
        Topic::Unreported(words) => readings::unreported(brief, words),
        _ if topic.quantities().is_empty() => brief.regret("I keep no history of that"),
        _ => {
            let is_one_array = *topic == Topic::Solar && !brief.query.which.is_empty();
            let quantities = match topic {
                _ if is_one_array => &[Quantity::SolarPower],
                _ if is_depth && depth::lacks_offset(brief) => &topic.quantities()[1..],
                _ => topic.quantities(),
            };
            let candidates = |brief: &Brief, instance: Option<&Instance>| {
                quantities.iter().map(|&quantity| Series::new(brief, quantity, instance)).collect()
            };
            match quantities[0].row().group {
                Some(group) => brief.each(
                    group,
                    if group == Group::Battery { &quantities[..1] } else { quantities },
                    |brief, one| tell_best(brief, candidates(brief, Some(one)), asked),
                ),
                None => tell_best(brief, candidates(brief, None), asked),
            }
            if *topic == Topic::AnchorWatch {
                alarms::dragged(brief, or_day);
            }
            if *topic == Topic::AnchorWatch && brief.query.aggregate != Some(Aggregate::Trend) {
                super::anchor::watch(brief);
            }
        }
    }
}

pub fn fields(brief: &mut Brief) {
    brief.report.fields.entry("series").or_insert(json!([]));
}
