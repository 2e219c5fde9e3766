//! What a record comes to: a value then, an extreme, a mean, a trend or a total.

use super::series::{Series, buckets, gaps, points};
use crate::boat::rollup;
use crate::measure::{DAY, Dimension, HOUR, MINUTE, Millis};
use crate::phrase;
use crate::speech::Term;
use crate::store::Bucket;
use crate::tools::Aggregate;
use crate::tools::brief::Brief;
use crate::tools::subjects::trend::{Trend, is_noisy, usual_spans};
use crate::tools::words::Stretch;
use crate::vessel::Kind;

/// Tells of the first of these that has a record, unless a later one has a far fuller one.
pub fn tell_best(brief: &mut Brief, candidates: Vec<Series>, asked: Option<&Stretch>) {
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
                (stretch.clone(), found)
            }
            None => usual(brief, series, aggregate),
        };
        // A stuck hour meter must not speak against the revs.
        let is_stuck = series.kind == Kind::Counter
            && found.first().map(|first| first.least) == found.last().map(|last| last.last);
        if is_stuck
            && candidates.last().is_some_and(|last| last.path != series.path && last.age.is_some())
            && !stretch.is_moment()
        {
            continue;
        }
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
        Aggregate::Total if series.path.starts_with("tanks.") => used(brief, series, &stretch, &found),
        Aggregate::Trend | Aggregate::Total => trend(brief, series, &stretch, &found),
        _ => {
            let [least, greatest] =
                [whole.least, whole.greatest].map(|value| Term::Amount(value.into(), series.dimension));
            if brief.report.voice.words(&least) == brief.report.voice.words(&greatest) {
                brief.say(phrase!("{}, the {} was steady at {}", when, name, least));
                return gaps(brief, &stretch, &found, series.reach(), series.age);
            }
            // Where it mostly went one way, that is the story.
            let is_story =
                |trend: &Trend| !trend.is_steady && trend.change.abs() > 0.5 * f64::from(whole.greatest - whole.least);
            let overall = Trend::of(&found, series.dimension, None).filter(is_story).map(|trend| {
                let way = match () {
                    () if is_bearing && series.path.contains("wind") => {
                        if trend.change > 0.0 {
                            "veering"
                        } else {
                            "backing"
                        }
                    }
                    () if series.dimension.is_circular() => "swinging",
                    () => trend.word(series.dimension, false),
                };
                let sense = (!series.dimension.is_circular()).then(|| phrase!(" {}", trend.way()));
                phrase!(", {}:{} {} overall", way, sense, Term::Change(trend.change, series.dimension))
            });
            let mean = series.amount(whole.mean);
            brief.say(phrase!(
                "{}, the {} ranged from {} to {}, and averaged {}{}",
                when,
                name,
                least,
                greatest,
                mean,
                overall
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

/// What went out of a tank. Filling it takes nothing off that.
fn used(brief: &mut Brief, series: &Series, stretch: &Stretch, found: &[Bucket]) {
    let levels: Vec<f64> = found.iter().map(|bucket| bucket.mean.into()).collect();
    // A smaller rise is the tank sloshing.
    let fill =
        0.05 * if series.dimension == Dimension::Ratio { 1.0 } else { levels.iter().copied().fold(0.0, f64::max) };
    let (mut used, mut fills, mut start, mut lowest) = (0.0, 0, levels[0], levels[0]);
    for &level in &levels {
        if level > lowest + fill || fills > 0 && start == lowest && level > start {
            (used, fills, start, lowest) = (used + start - lowest, fills + 1, level, level);
        }
        lowest = lowest.min(level);
    }
    if fills == 0 {
        return trend(brief, series, stretch, found);
    }
    let used = used + (start - levels[levels.len() - 1]).max(0.0);
    let volume = series.capacity.map(|capacity| phrase!(", or {}", Term::Change(capacity * used, Dimension::Volume)));
    let used = Term::Change(used, series.dimension);
    brief.say(phrase!(
        "{}, the {} went down by {}{}, leaving out where it was filled",
        &stretch.label,
        &series.name,
        used,
        volume
    ));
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
            let last =
                found.iter().rfind(|bucket| bucket.mean != 0.0).filter(|last| brief.now.time - last.end() > 2 * MINUTE);
            let until = last.map(|last| phrase!(", until {}", Term::Clock(last.end())));
            return brief.say(phrase!("going by the {}, it ran for {} {}{}", &series.name, turning, when, until));
        }
    };
    let out = (lost > 0.0).then(|| phrase!(" in and {} out", Term::Amount(lost, dimension)));
    brief.say(phrase!("{}, the {} came to {}{}", when, &series.name, Term::Amount(gained, dimension), out));
}

/// A counter counts on through a gap. A step back, as at a reset, counts as none.
pub fn counted(brief: &mut Brief, series: &Series, stretch: &Stretch, found: &[Bucket]) {
    let within = found.first().map_or(0.0, |first| (first.last - first.least).max(0.0));
    let steps = found.windows(2).map(|pair| f64::from((pair[1].last - pair[0].last).max(0.0)));
    let total = Term::Change(f64::from(within) + steps.sum::<f64>(), series.dimension);
    brief.say(phrase!("the {} went up by {} {}", &series.name, total, &stretch.label));
}
