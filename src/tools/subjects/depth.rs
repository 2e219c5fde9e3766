//! Depth: the clearance under the keel first, else what there is, by its own name.

use super::trend::{Trend, recent_buckets};
use crate::measure::{Dimension, MINUTE};
use crate::phrase;
use crate::speech::Term;
use crate::tools::Topic;
use crate::tools::brief::Brief;
use crate::vessel::Quantity::{self, *};
use crate::vessel::Reading;

fn reference(quantity: Option<Quantity>) -> &'static str {
    match quantity {
        Some(DepthBelowKeel) => "under the keel",
        Some(DepthBelowSurface) => "from the surface",
        _ => "below the transducer",
    }
}

/// With no offset set, some senders pass the transducer's reading off as the keel's.
pub fn lacks_offset(brief: &Brief) -> bool {
    let depths = brief.now.live(DepthBelowKeel).zip(brief.now.live(DepthBelowTransducer));
    depths.is_some_and(|(keel, transducer)| (keel - transducer).abs() < 0.01)
}

/// Where it is live, such as "4.2 metres under the keel".
pub fn sounding(brief: &mut Brief) -> Option<(Reading, Term)> {
    let depths = Topic::Depth.quantities();
    let reading = brief.best(&depths[usize::from(lacks_offset(brief))..], "").filter(Reading::is_live)?;
    let term = phrase!("{} {}", brief.value(&reading), reference(reading.quantity));
    Some((reading, term))
}

/// A bottom that is coming up fast matters more than what it did minutes ago.
pub fn going(brief: &Brief, reading: &Reading) -> Option<Trend> {
    let (now, to) = (brief.now.time, reading.number()?);
    let last = recent_buckets(brief, reading, MINUTE)?;
    let sudden = last.iter().max_by(|a, b| a.greatest.total_cmp(&b.greatest)).map(|deepest| {
        let from = f64::from(deepest.greatest);
        Trend { from, to, change: to - from, span: (now - deepest.start()).max(MINUTE), is_steady: false }
    });
    let slow = Trend::lately(brief, reading, 5 * MINUTE, 2 * MINUTE).filter(|trend| !trend.is_steady);
    sudden
        .filter(|sudden| {
            -sudden.change > (0.25 * sudden.from).max(0.5) && slow.is_none_or(|slow| slow.change > sudden.change)
        })
        .or(slow)
}

pub fn depth(brief: &mut Brief) {
    let Some((reading, sounding)) = sounding(brief) else {
        match brief.best(Topic::Depth.quantities(), "") {
            Some(_) => brief.tell(Topic::Depth.quantities(), None),
            None => brief.tell_reading("depth".into(), None),
        }
        return;
    };
    let trend = going(brief, &reading);
    let going = trend.map(|trend| {
        let change = Term::Change(trend.change, Dimension::Depth);
        phrase!(
            ", and {}: {} {} in {}",
            trend.word(Dimension::Depth, false),
            trend.way(),
            change,
            Term::Span(trend.span)
        )
    });
    brief.field("trend", trend.map(|trend| trend.word(Dimension::Depth, false)));
    brief.say(phrase!("the depth is {}{}", sounding, going));
    brief.tell_rival(&reading);
    if lacks_offset(brief) {
        brief.say("no keel offset is set");
    } else if reading.quantity == Some(DepthBelowKeel) && reading.number().is_some_and(|metres| metres <= 0.0) {
        brief.say("we may be aground");
    }
}

/// Asked for the keel by name, it must be plain where that is not what is given.
pub fn depths(brief: &mut Brief) {
    let is_other = brief.now.live(DepthBelowKeel).is_none() && sounding(brief).is_some();
    depth(brief);
    if is_other {
        brief.say("I don't know the keel's offset, so there is less than that under the keel");
    }
}

pub fn at_low_water(brief: &mut Brief) {
    let fall = brief.number(TideHeight).zip(brief.number(LowWaterHeight)).map(|(now, low)| now - low);
    let is_ahead = super::weather::time_of(brief, LowWater).is_some_and(|at| at > brief.now.time);
    match (sounding(brief), fall.filter(|_| is_ahead)) {
        (Some((reading, _)), Some(fall)) => {
            let then = Term::Amount(reading.number().unwrap_or_default() - fall, Dimension::Depth);
            let fall = Term::Change(fall, Dimension::Depth);
            brief.say(phrase!(
                "at low water there should be {} {} here, {} less than now",
                then,
                reference(reading.quantity),
                fall
            ));
        }
        _ => {
            brief.regret("I can't tell the depth at low water without a sounding and the tide's heights");
            depth(brief);
        }
    }
}

pub fn fields(brief: &mut Brief) {
    for (key, quantity) in [
        ("below_keel_m", DepthBelowKeel),
        ("below_surface_m", DepthBelowSurface),
        ("below_transducer_m", DepthBelowTransducer),
    ] {
        let reading = brief.now.get(quantity);
        let is_outdone = brief.now.live(quantity).is_none() && sounding(brief).is_some();
        brief.field(key, reading.and_then(|reading| reading.known()?.number()).filter(|_| !is_outdone));
    }
    brief.age_fields(brief.best(Topic::Depth.quantities(), "").as_ref());
}
