//! One path's record: its buckets, its gaps, and its points for a plot.

use crate::measure::{Dimension, HOUR, MINUTE, Millis, signed, timestamp, unsigned};
use crate::phrase;
use crate::speech::{Term, compass_point};
use crate::store::Bucket;
use crate::tools::brief::{Brief, name};
use crate::tools::instances::Instance;
use crate::tools::words::Stretch;
use crate::vessel::{Kind, Quantity, Reading};
use serde_json::json;

/// One path's record.
pub struct Series {
    pub path: String,
    pub name: Term,
    pub dimension: Dimension,
    pub kind: Kind,
    pub present: Option<f64>,
    /// Of the last good reading.
    pub age: Option<Millis>,
    /// For a tank: its capacity, to give what was used as a volume.
    pub capacity: Option<f64>,
}

impl Series {
    pub fn new(brief: &Brief, quantity: Quantity, instance: Option<&Instance>) -> Self {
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
    pub fn reach(&self) -> Millis {
        if let Kind::Gauge(life) = self.kind { life.clamp(5 * MINUTE, HOUR) } else { 5 * MINUTE }
    }

    pub fn amount(&self, value: impl Into<f64>) -> Term {
        let value = value.into();
        match self.dimension {
            Dimension::TrueBearing | Dimension::MagneticBearing => {
                phrase!("{}, {}", Term::Amount(value, self.dimension), compass_point(value))
            }
            _ => Term::Amount(value, self.dimension),
        }
    }
}

pub fn buckets(brief: &mut Brief, path: &str, from: Millis, to: Millis) -> Vec<Bucket> {
    brief.view.history.buckets(path, from, to).unwrap_or_else(|error| {
        tracing::warn!("can't read the history of {path:?}: {error:#}");
        brief.regret("I can't read the stored history");
        Vec::new()
    })
}

pub fn gaps(brief: &mut Brief, stretch: &Stretch, found: &[Bucket], reach: Millis, age: Option<Millis>) {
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

/// For plots and exports, in the owner's units.
pub fn points(brief: &mut Brief, series: &Series, found: &[Bucket]) {
    let voice = &brief.report.voice;
    let unit = voice.unit(series.dimension);
    let point = |bucket: &Bucket| {
        // Angles are stored unwrapped round their mean.
        let turns = match series.dimension {
            Dimension::Side => signed(bucket.mean.into()) - f64::from(bucket.mean),
            dimension if dimension.is_circular() => unsigned(bucket.mean.into()) - f64::from(bucket.mean),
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
