//! Where we were, and how far we ran.

use super::series::{Series, buckets, gaps};
use super::summary::counted;
use crate::boat::{DISTANCE_RUN, LATITUDE, LONGITUDE, View};
use crate::measure::{Dimension, MINUTE, Millis, Position, timestamp};
use crate::phrase;
use crate::speech::{Term, compass_point};
use crate::store::Bucket;
use crate::tools::brief::Brief;
use crate::tools::words::Stretch;
use crate::vessel::Quantity;
use anyhow::{Result, bail};
use serde_json::json;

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

pub fn position(brief: &mut Brief, stretch: &Stretch) {
    let to = if stretch.is_moment() { stretch.from + 10 * MINUTE } else { stretch.to };
    let fixes = track(brief.view, stretch.from - 10 * MINUTE, to).unwrap_or_default();
    if brief.wants_fields {
        let mut within: Vec<_> = fixes.iter().filter(|fix| stretch.is_moment() || fix.0 >= stretch.from).collect();
        within.dedup_by_key(|fix| fix.0);
        let rows =
            within.iter().map(|(at, place)| json!([timestamp(*at).to_string(), place.latitude, place.longitude]));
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
