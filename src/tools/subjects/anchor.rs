//! Holding or dragging.

use super::alarms;
use crate::measure::Dimension;
use crate::phrase;
use crate::speech::{Term, compass_point};
use crate::tools::brief::{Brief, rival};
use crate::vessel::Quantity::*;
use crate::vessel::{Alarm, Cause, Hold, Now, Swing};
use serde_json::json;

pub fn dragging(distance: f64, radius: f64) -> Term {
    let [distance, radius] = [distance, radius].map(|metres| Term::Amount(metres, Dimension::Length));
    phrase!("we may be dragging: we are {} from the anchor, outside the limit of {}", distance, radius)
}

/// Why the fixes behind a verdict are not to be fully trusted.
pub fn doubt(now: Now, swing: Swing) -> Option<Term> {
    match swing.stray.map(|metres| Term::Amount(metres, Dimension::Length)) {
        Some(stray) => {
            Some(phrase!("one fix just now put us {} off the anchor, which looks like a GPS error: ask again", stray))
        }
        None if swing.hold == Hold::Crossing => Some("only the latest fix is outside the anchor's limit".into()),
        None => rival(&now.get(Position)?),
    }
}

pub fn since(brief: &mut Brief) {
    match brief.now.anchored_at() {
        Some(at) => brief.say(phrase!(
            "the anchor watch was set at {}, {} ago",
            Term::Clock(at),
            Term::Span(brief.now.time - at)
        )),
        None => brief.regret("I can't tell when we anchored"),
    }
}

pub fn watch(brief: &mut Brief) {
    brief.field("status", "unknown");
    let Some(anchorage) = brief.now.anchorage() else {
        brief.field("status", "no_watch");
        brief.regret("no anchor watch is set, so I can't tell if the anchor has moved");
        if let Some(speed) = brief.live(SpeedOverGround) {
            brief.say(phrase!("our speed over the ground is {}", speed));
        }
        return;
    };
    brief.field("anchor", json!(anchorage.anchor));
    brief.field("radius_m", anchorage.radius);
    let Some(swing) = anchorage.swing else {
        let age = brief
            .now
            .get(Position)
            .and_then(|fix| fix.age)
            .map(|age| phrase!(": the last fix was {} ago", Term::Span(age)));
        brief.regret(phrase!(
            "I can't tell if the anchor has moved, because I have no current position{}. Check on deck",
            age
        ));
        let radius =
            anchorage.radius.map(|radius| phrase!("the watch is set to {}", Term::Amount(radius, Dimension::Length)));
        return radius.into_iter().for_each(|radius| brief.add(radius));
    };
    brief.live(Position);
    brief.field("distance_m", swing.distance);
    let distance = Term::Amount(swing.distance, Dimension::Length);
    let lies = phrase!(
        "it lies to the {}, bearing {}",
        compass_point(swing.bearing),
        Term::Amount(swing.bearing, Dimension::TrueBearing)
    );
    let Some(radius) = anchorage.radius else {
        brief.regret(phrase!("we are {} from the anchor, but no radius is set, so I can't judge that", distance));
        return brief.say(lies);
    };
    let limit = Term::Amount(radius, Dimension::Length);
    let (status, verdict) = match swing.hold {
        Hold::Holding => {
            ("holding", phrase!("the anchor is holding: we are {} from it, within the limit of {}", &distance, &limit))
        }
        Hold::Crossing => ("crossing", dragging(swing.distance, radius)),
        Hold::Dragging => ("dragging", dragging(swing.distance, radius)),
    };
    brief.field("status", status);
    // The server's plugin may know better, or watch another circle.
    let is_of_anchor =
        |alarm: &&Alarm| matches!(alarm.cause, Cause::Notice { path, .. } if path.starts_with("navigation.anchor"));
    if let Some(alarm) = brief.now.alarms().iter().find(is_of_anchor).filter(|_| swing.hold == Hold::Holding) {
        brief.say(phrase!("the server's anchor watch is raised, {}", alarms::wording(alarm, brief.now)));
        return brief.say(phrase!(
            "by my own reckoning we are {} from the anchor, within the limit of {}",
            distance,
            limit
        ));
    }
    brief.say(verdict);
    match doubt(brief.now, swing) {
        Some(doubt) => brief.say(doubt),
        None => brief.add(lies),
    }
    if !anchorage.is_confirmed {
        brief.say("the anchor's position is the last known");
    }
}
