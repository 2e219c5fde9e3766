//! The past: a value then, the least, the greatest, the mean, a trend, a total. A gap is said to be a gap.

use super::trend::{Trend, is_noisy, usual_spans};
use super::{alarms, chargers, readings, sky};
use crate::boat::{DISTANCE_RUN, LATITUDE, LONGITUDE, View, rollup};
use crate::measure::{DAY, Dimension, HOUR, MINUTE, Millis, Position, timestamp};
use crate::phrase;
use crate::speech::{Term, compass_point};
use crate::store::Bucket;
use crate::tools::brief::{Brief, name};
use crate::tools::instances::Instance;
use crate::tools::words::{Period, Stretch};
use crate::tools::{Aggregate, Topic};
use crate::vessel::{Kind, Quantity, Reading};
use anyhow::{Result, bail};
use jiff::tz::TimeZone;
use serde_json::json;

/// One path's record.
struct Series {
    path: String,
    name: Term,
    dimension: Dimension,
    kind: Kind,
    present: Option<f64>,
    /// Of the last good reading.
    age: Option<Millis>,
    /// For a tank: its capacity, to give what was used as a volume.
    capacity: Option<f64>,
}

impl Series {
    fn new(brief: &Brief, quantity: Quantity, instance: Option<&Instance>) -> Self {
        let at = instance.map_or("", |instance| instance.path);
        let (reading, row) = (brief.now.get_of(quantity, at), quantity.row());
        Self {
            path: reading.as_ref().map_or_else(|| quantity.path(at), |reading| reading.path.to_string()),
            name: name(quantity, instance),
            dimension: row.dimension,
            kind: row.kind,
            present: reading.as_ref().and_then(Reading::number),
            age: reading.as_ref().and_then(|reading| reading.age),
            capacity: brief.now.live_of(Quantity::TankCapacity, at).filter(|_| quantity == Quantity::Level),
        }
    }

    /// Readings this far apart, or nearer, leave no gap.
    fn reach(&self) -> Millis {
        if let Kind::Gauge(life) = self.kind { life.clamp(5 * MINUTE, HOUR) } else { 5 * MINUTE }
    }

    fn amount(&self, value: impl Into<f64>) -> Term {
        let value = value.into();
        match self.dimension {
            Dimension::TrueBearing | Dimension::MagneticBearing => {
                phrase!("{}, {}", Term::Amount(value, self.dimension), compass_point(value))
            }
            _ => Term::Amount(value, self.dimension),
        }
    }
}

fn buckets(brief: &mut Brief, path: &str, from: Millis, to: Millis) -> Vec<Bucket> {
    brief.view.history.buckets(path, from, to).unwrap_or_else(|error| {
        tracing::warn!("can't read the history of {path:?}: {error:#}");
        brief.regret("I can't read the stored history");
        Vec::new()
    })
}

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
    let is_lost = brief.best(topic.quantities(), "").is_some_and(|reading| !reading.is_live());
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
        // Which way it is going can't be told of a reading that has stopped.
        _ if asked.is_none() && brief.query.aggregate == Some(Aggregate::Trend) && is_lost => {
            super::tell_present(brief, topic)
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
            let quantities = if is_one_array { &[Quantity::SolarPower] } else { topic.quantities() };
            let candidates = |brief: &Brief, instance: Option<&Instance>| {
                quantities.iter().map(|&quantity| Series::new(brief, quantity, instance)).collect()
            };
            match quantities[0].row().group {
                Some(group) => brief
                    .each(group, &quantities[..1], |brief, one| tell_best(brief, candidates(brief, Some(one)), asked)),
                None => tell_best(brief, candidates(brief, None), asked),
            }
            if *topic == Topic::AnchorWatch && brief.query.aggregate != Some(Aggregate::Trend) {
                super::anchor::watch(brief);
            }
        }
    }
}

/// Tells of the first of these that has a record, unless a later one has a far fuller one.
fn tell_best(brief: &mut Brief, candidates: Vec<Series>, asked: Option<&Stretch>) {
    let now = brief.now.time;
    let aggregate = brief.query.aggregate.unwrap_or(Aggregate::Summary);
    let mut best: Option<(&Series, Stretch, Vec<Bucket>)> = None;
    for series in &candidates {
        let (stretch, found) = match asked {
            // Against a moment, a trend is from then to now.
            Some(moment) if moment.is_moment() && matches!(aggregate, Aggregate::Trend | Aggregate::Total) => {
                (Stretch::last(now - moment.from, now), buckets(brief, &series.path, moment.from, now))
            }
            Some(stretch) => {
                let slack = if stretch.is_moment() { series.reach() } else { 0 };
                let found = buckets(brief, &series.path, stretch.from - slack, stretch.to + slack);
                (Stretch { from: stretch.from, to: stretch.to, label: stretch.label.clone() }, found)
            }
            None => usual(brief, series, aggregate),
        };
        let is_whole = found.first().is_some_and(|first| first.start() <= stretch.from + series.reach());
        if best.as_ref().is_none_or(|best| found.len() > 2 * best.2.len()) {
            best = Some((series, stretch, found));
        }
        if is_whole {
            break;
        }
    }
    let Some((series, stretch, found)) = best else { return };
    let sent = candidates.iter().find(|series| series.age.is_some());
    let series = sent.filter(|_| found.is_empty()).unwrap_or(series);
    let Some(whole) = Bucket::merge(&found, rollup(series.dimension)) else {
        return brief.regret(phrase!("I have no record of the {} {}", &series.name, stretch.label));
    };
    if brief.wants_fields {
        points(brief, series, &found);
    }
    let (name, when) = (&series.name, &stretch.label);
    if stretch.is_moment() {
        let then = value_at(&found, stretch.from, series.dimension).unwrap_or(whole.mean.into());
        let volume = series.capacity.map(|capacity| phrase!(", {}", Term::Amount(capacity * then, Dimension::Volume)));
        return brief.say(phrase!("{}, the {} was {}{}", when, name, series.amount(then), volume));
    }
    let is_bearing = matches!(series.dimension, Dimension::TrueBearing | Dimension::MagneticBearing);
    match aggregate {
        _ if series.kind == Kind::Counter => return counted(brief, series, &stretch, &found),
        Aggregate::Least | Aggregate::Greatest if !is_bearing => {
            extreme(brief, series, when, &found, aggregate == Aggregate::Greatest)
        }
        Aggregate::Mean => brief.say(phrase!("{}, the average {} was {}", when, name, series.amount(whole.mean))),
        Aggregate::Total
            if matches!(
                series.dimension,
                Dimension::Power | Dimension::Current | Dimension::Flow | Dimension::Revolutions
            ) =>
        {
            integral(brief, series, when, &found);
        }
        Aggregate::Trend | Aggregate::Total => trend(brief, series, &stretch, &found),
        _ => {
            let [least, greatest] =
                [whole.least, whole.greatest].map(|value| Term::Amount(value.into(), series.dimension));
            if brief.report.voice.words(&least) == brief.report.voice.words(&greatest) {
                brief.say(phrase!("{}, the {} was steady at {}", when, name, least));
                return gaps(brief, &stretch, &found, series.reach(), series.age);
            }
            brief.say(phrase!(
                "{}, the {} ranged from {} to {}, and averaged {}",
                when,
                name,
                least,
                greatest,
                series.amount(whole.mean)
            ));
        }
    }
    gaps(brief, &stretch, &found, series.reach(), series.age);
}

/// The nearest minute's mean for what is noisy, else the line between the readings that end two minutes.
fn value_at(found: &[Bucket], at: Millis, dimension: Dimension) -> Option<f64> {
    let nearest = found.iter().min_by_key(|bucket| (bucket.start() - at).max(at - bucket.end() + 1).max(0))?;
    let before =
        found.iter().find(|bucket| bucket.end() == nearest.start() && nearest.minutes == 1 && !is_noisy(dimension));
    let share = ((at - nearest.start()) as f64 / MINUTE as f64).clamp(0.0, 1.0);
    Some(
        before.map_or(nearest.mean.into(), |before| {
            f64::from(before.last) + f64::from(nearest.last - before.last) * share
        }),
    )
}

/// With no period asked: a day for extremes, and for a trend the shortest span that shows one.
fn usual(brief: &mut Brief, series: &Series, aggregate: Aggregate) -> (Stretch, Vec<Bucket>) {
    let now = brief.now.time;
    let spans = match aggregate {
        Aggregate::Trend if series.capacity.is_none() => usual_spans(series.dimension),
        Aggregate::Mean if series.dimension == Dimension::WindSpeed || series.dimension.is_circular() => &[HOUR],
        _ => &[DAY],
    };
    let mut found = Vec::new();
    for &span in spans {
        found = buckets(brief, &series.path, now - span, now);
        if Trend::of(&found, series.dimension, series.present).is_some_and(|trend| !trend.is_steady) {
            break;
        }
    }
    let covered =
        found.first().map_or(spans[spans.len() - 1], |first| ((now - first.start()) / MINUTE).max(1) * MINUTE);
    (Stretch::last(covered, now), found)
}

fn extreme(brief: &mut Brief, series: &Series, when: &Term, found: &[Bucket], is_greatest: bool) {
    let either_side =
        |bucket: &Bucket| if bucket.least.abs() > bucket.greatest.abs() { bucket.least } else { bucket.greatest };
    let value = |bucket: &Bucket| match (series.dimension, is_greatest) {
        (Dimension::Side, true) => either_side(bucket),
        (_, true) => bucket.greatest,
        (_, false) => bucket.least,
    };
    let size = |bucket: &Bucket| if series.dimension == Dimension::Side { value(bucket).abs() } else { value(bucket) };
    let order = |a: &&Bucket, b: &&Bucket| size(a).total_cmp(&size(b));
    let Some(bucket) = (if is_greatest { found.iter().max_by(order) } else { found.iter().min_by(order) }) else {
        return;
    };
    let word = match (series.dimension, is_greatest) {
        (Dimension::Depth | Dimension::Length, true) => "greatest",
        (Dimension::Depth | Dimension::Length, false) => "least",
        (_, true) => "highest",
        (_, false) => "lowest",
    };
    let about = if bucket.minutes > 1 { "about " } else { "" };
    brief.say(phrase!(
        "{}, the {} {} was {}, at {}{}",
        when,
        word,
        &series.name,
        series.amount(value(bucket)),
        about,
        Term::Clock(bucket.start())
    ));
}

fn trend(brief: &mut Brief, series: &Series, stretch: &Stretch, found: &[Bucket]) {
    let present = series.present.filter(|_| stretch.to == brief.now.time);
    let (name, when, dimension) = (&series.name, &stretch.label, series.dimension);
    let Some(trend) = Trend::of(found, dimension, present) else {
        brief.regret(phrase!("I have too little history of the {} for a trend", name));
        return brief.report.facts.extend(present.map(|value| phrase!("it is {} now", series.amount(value))));
    };
    let (from, to) = (Term::Amount(trend.from, dimension), Term::Amount(trend.to, dimension));
    let change = Term::Change(trend.change, dimension);
    let is_bearing = matches!(dimension, Dimension::TrueBearing | Dimension::MagneticBearing);
    brief.say(match dimension {
        _ if trend.is_steady => {
            phrase!("the {} {} steady {}, at {}", name, if present.is_some() { "has been" } else { "was" }, when, to)
        }
        _ if is_bearing && series.path.contains("wind") => {
            let way = if trend.change > 0.0 { "veered" } else { "backed" };
            phrase!("the wind has {} {} {}, from {} to {}", way, change, when, from, to)
        }
        _ if dimension.is_circular() => {
            let way = if trend.change > 0.0 { "starboard" } else { "port" };
            phrase!("the {} has moved {} to {} {}, from {} to {}", name, change, way, when, from, to)
        }
        _ => {
            let volume = series
                .capacity
                .map(|capacity| phrase!(", or {},", Term::Change(capacity * trend.change, Dimension::Volume)));
            let going = phrase!("{}{}", present.map(|_| "is ".into()), trend.word(dimension, present.is_none()));
            phrase!("the {} {}: {} {}{} {}, from {} to {}", name, going, trend.way(), change, volume, when, from, to)
        }
    });
}

/// What a rate came to: energy, charge, fuel, or the time that an engine turned.
fn integral(brief: &mut Brief, series: &Series, when: &Term, found: &[Bucket]) {
    let sum = |part: fn(f64) -> f64| {
        found.iter().map(|bucket| part(bucket.mean.into()) * f64::from(bucket.minutes) * 60.0).sum::<f64>()
    };
    let (gained, lost) = (sum(|rate| rate.max(0.0)), sum(|rate| -rate.min(0.0)));
    let dimension = match series.dimension {
        Dimension::Power => Dimension::Energy,
        Dimension::Current => Dimension::Charge,
        Dimension::Flow => Dimension::Volume,
        _ => {
            let turning = Term::Amount(sum(|revs| f64::from(revs != 0.0)), Dimension::Duration);
            return brief.say(phrase!("going by the {}, it ran for {} {}", &series.name, turning, when));
        }
    };
    let out = (lost > 0.0).then(|| phrase!(" in and {} out", Term::Amount(lost, dimension)));
    brief.say(phrase!("{}, the {} came to {}{}", when, &series.name, Term::Amount(gained, dimension), out));
}

/// A counter counts on through a gap. One that was reset counts on from nothing.
fn counted(brief: &mut Brief, series: &Series, stretch: &Stretch, found: &[Bucket]) {
    let within = found.first().map_or(0.0, |first| (first.last - first.least).max(0.0));
    let steps = found.windows(2).map(|pair| f64::from((pair[1].last - pair[0].last).max(0.0)));
    let total = Term::Change(f64::from(within) + steps.sum::<f64>(), series.dimension);
    brief.say(phrase!("the {} went up by {} {}", &series.name, total, &stretch.label));
}

fn gaps(brief: &mut Brief, stretch: &Stretch, found: &[Bucket], reach: Millis, age: Option<Millis>) {
    let starts = found.iter().map(Bucket::start).chain([stretch.to]);
    let ends = [stretch.from].into_iter().chain(found.iter().map(Bucket::end));
    let gaps: Vec<(Millis, Millis)> = ends.zip(starts).filter(|(end, start)| start - end > reach).collect();
    match gaps[..] {
        [] => {}
        [(from, to)] if from == stretch.from => brief.say(phrase!("my record only starts at {}", Term::Clock(to))),
        [(from, to)] if to == brief.now.time => {
            brief.say(phrase!("there is a gap: the readings stopped {} ago", Term::Span(age.unwrap_or(to - from))))
        }
        _ => brief.say(phrase!(
            "there is a gap of {} with no readings",
            Term::Span(gaps.iter().map(|gap| gap.1 - gap.0).sum())
        )),
    }
}

/// With `is_vague` no period was asked, so that the one that the record covers can be given.
pub fn distance_run(brief: &mut Brief, stretch: &Stretch, is_vague: bool) {
    let found = buckets(brief, DISTANCE_RUN, stretch.from, stretch.to);
    let Some(first) = found.first() else {
        let logs = [Quantity::Log, Quantity::Trip].map(|log| Series::new(brief, log, None));
        let counts = logs
            .iter()
            .map(|log| (log, buckets(brief, &log.path, stretch.from, stretch.to)))
            .find(|log| !log.1.is_empty());
        return match counts {
            Some((log, found)) => {
                counted(brief, log, stretch, &found);
                gaps(brief, stretch, &found, 5 * MINUTE, None);
            }
            None => brief.regret(phrase!("I have no record of the distance run {}", &stretch.label)),
        };
    };
    let covered = Stretch::last((brief.now.time - first.start()) / MINUTE * MINUTE, brief.now.time);
    let stretch = if is_vague { &covered } else { stretch };
    let metres: f64 = found.iter().map(|bucket| f64::from(bucket.mean) * f64::from(bucket.minutes)).sum();
    brief.field("distance_m", metres);
    brief.say(phrase!("we ran {} over the ground {}", Term::Amount(metres, Dimension::Distance), &stretch.label));
    gaps(brief, stretch, &found, 5 * MINUTE, None);
}

/// Where we were at the end of each minute.
pub fn track(view: View, from: Millis, to: Millis) -> Result<Vec<(Millis, Position)>> {
    let (latitudes, longitudes) =
        (view.history.buckets(LATITUDE, from, to)?, view.history.buckets(LONGITUDE, from, to)?);
    if latitudes.len() != longitudes.len() {
        bail!("the track's latitudes and longitudes don't pair up");
    }
    let fix = |(north, east): (&Bucket, &Bucket)| {
        (north.end().min(view.now.time), Position { latitude: north.last.into(), longitude: east.last.into() })
    };
    Ok(latitudes.iter().zip(&longitudes).map(fix).collect())
}

fn position(brief: &mut Brief, stretch: &Stretch) {
    let to = if stretch.is_moment() { stretch.from + 10 * MINUTE } else { stretch.to };
    let fixes = track(brief.view, stretch.from - 10 * MINUTE, to).unwrap_or_default();
    if brief.wants_fields {
        let rows = fixes.iter().map(|(at, place)| json!([timestamp(*at).to_string(), place.latitude, place.longitude]));
        brief.field("series", json!([{ "path": "navigation.position", "columns": ["time", "latitude", "longitude"], "points": rows.collect::<Vec<_>>() }]));
    }
    let Some(&(at, place)) = fixes.iter().min_by_key(|fix| (fix.0 - stretch.from).abs()) else {
        return brief.regret(phrase!("I have no record of our position {}", &stretch.label));
    };
    let when = if stretch.is_moment() { stretch.label.clone() } else { phrase!("at {}", Term::Clock(at)) };
    let from_here = brief.now.position().map(|here| here.range_and_bearing(place));
    let from_here = from_here.map(|(metres, bearing)| {
        phrase!(", {} {} of here", Term::Amount(metres, Dimension::Distance), compass_point(bearing))
    });
    brief.say(phrase!("our position {} was {}{}", when, Term::Place(place), from_here));
}

/// For plots and exports, in the owner's units.
fn points(brief: &mut Brief, series: &Series, found: &[Bucket]) {
    let voice = &brief.report.voice;
    let unit = voice.unit(series.dimension);
    let point = |bucket: &Bucket| {
        // Angles are stored unwrapped round their mean.
        let turns = match series.dimension {
            Dimension::Side => crate::measure::signed(bucket.mean.into()) - f64::from(bucket.mean),
            dimension if dimension.is_circular() => {
                crate::measure::unsigned(bucket.mean.into()) - f64::from(bucket.mean)
            }
            _ => 0.0,
        };
        let shown = |value: f32| {
            (unit.map_or(value.into(), |unit| unit.convert(f64::from(value) + turns)) * 1000.0).round() / 1000.0
        };
        json!([timestamp(bucket.start()).to_string(), shown(bucket.least), shown(bucket.mean), shown(bucket.greatest)])
    };
    let entry = json!({
        "path": series.path,
        "name": voice.words(&series.name),
        "unit": unit.map(|unit| unit.definition().many),
        "columns": ["time", "least", "mean", "greatest"],
        "points": found.iter().map(point).collect::<Vec<_>>(),
    });
    if let Some(list) = brief.report.fields.entry("series").or_insert(json!([])).as_array_mut() {
        list.push(entry);
    }
}

pub fn fields(brief: &mut Brief) {
    brief.report.fields.entry("series").or_insert(json!([]));
}
