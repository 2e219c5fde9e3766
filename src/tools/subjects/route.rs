//! The next waypoint, the arrival there, and which side of the track we are on.

use crate::measure::{Dimension, millis};
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::Brief;
use crate::vessel::Quantity::{self, *};
use crate::vessel::{Link, Now};
use serde_json::json;

fn text(now: Now, quantity: Quantity) -> Option<String> {
    Some(now.get(quantity)?.known()?.text()?.to_owned())
}

/// Such as "the next waypoint, Gull Rock,". Says why where there is none.
fn waypoint(brief: &mut Brief) -> Option<Term> {
    let has_place = brief.now.get(Waypoint).is_some_and(|waypoint| waypoint.known().is_some());
    match brief.now.get(WaypointDistance) {
        // With no waypoint, some plotters go on sending a distance of 0.
        Some(distance) if distance.number().is_some_and(|metres| metres > 0.0 || has_place) => {
            let name = text(brief.now, WaypointName).map(|name| phrase!(", {},", Term::Outside(name)));
            return Some(phrase!("the next waypoint{}", name));
        }
        Some(distance) if distance.known().is_some() && !distance.is_live() => brief.tell(&[WaypointDistance], None),
        _ if has_place && brief.now.position().is_none() => {
            brief.regret("a waypoint is set, but I have no position to measure from")
        }
        _ if text(brief.now, RouteLink).is_some() => {
            brief.regret("a route is active, but I have no reading of its next waypoint")
        }
        _ => {
            brief.regret(if brief.now.vessel.link() == Link::Up {
                "no route or waypoint is active"
            } else {
                "I know of no route or waypoint"
            });
            brief.report.has_failed = true;
        }
    }
    None
}

fn eta(brief: &Brief, seconds: f64) -> Term {
    phrase!("in {}, at {}", Term::Span(millis(seconds)), Term::Clock(brief.now.time + millis(seconds)))
}

pub fn next_waypoint(brief: &mut Brief) {
    let Some(waypoint) = waypoint(brief) else { return };
    let bearing = brief.live(WaypointBearing).or_else(|| brief.live(WaypointBearingMagnetic));
    let distance = brief.live(WaypointDistance);
    brief.say(phrase!("{} is {} away{}", waypoint, distance, bearing.map(|bearing| phrase!(", bearing {}", bearing))));
    if let Some(seconds) = brief.number(WaypointTime) {
        brief.say(phrase!("we should be there {}", eta(brief, seconds)));
    }
    if brief.query.is_called && brief.now.live(CrossTrack).is_some() {
        off_track(brief);
    }
    if brief.query.is_called && brief.now.live(RouteDistance).is_some() {
        end(brief);
    }
}

pub fn arrival(brief: &mut Brief) {
    let Some(waypoint) = waypoint(brief) else { return };
    let distance = brief.live(WaypointDistance);
    match brief.number(WaypointTime) {
        Some(seconds) => {
            brief.say(phrase!("we should reach {} {}, with {} to go", waypoint, eta(brief, seconds), distance))
        }
        None if brief.now.live(WaypointSpeed).is_some() => {
            brief.say(phrase!(
                "{} is {} away, but we are not closing on it, so there is no arrival time",
                waypoint,
                distance
            ));
        }
        None => brief.regret(phrase!("{} is {} away, but I have no speed to tell the arrival by", waypoint, distance)),
    }
}

pub fn off_track(brief: &mut Brief) {
    // A plotter with no waypoint can go on sending an error of 0.
    if brief.now.live(CrossTrack).is_none_or(|error| error == 0.0) && waypoint(brief).is_none() {
        return;
    }
    let Some(error) = brief.number(CrossTrack) else { return brief.tell(&[CrossTrack], None) };
    let (off, side) =
        (Term::Change(error, Dimension::Distance), if error < 0.0 { ("port", "left") } else { ("starboard", "right") });
    brief.say(if error.abs() < 5.0 {
        phrase!("we are on the track, within {}", Term::Change(error.abs().max(1.0), Dimension::Length))
    } else {
        phrase!("we are {} to {} of the track, on its {}", off, side.0, side.1)
    });
}

pub fn end(brief: &mut Brief) {
    let left = brief.now.live(RoutePoints).zip(brief.now.live(RoutePoint)).map(|(all, next)| (all - next) as usize);
    let Some(distance) = brief.number(RouteDistance) else {
        next_waypoint(brief);
        if left.is_some_and(|left| left > 1) {
            brief.regret(phrase!("{} waypoints are left, and I have no distance to the last", left.unwrap_or(0)));
        }
        return;
    };
    let by_speed = || Some(distance / brief.now.live(WaypointSpeed).filter(|&speed| speed > 0.25)?);
    let when = brief
        .now
        .live(RouteTime)
        .or_else(by_speed)
        .map(|seconds| phrase!(", and we should be there {}", eta(brief, seconds)));
    let name = text(brief.now, RouteName).map(|name| phrase!(" {}", Term::Outside(name)));
    brief.say(phrase!("the end of the route{} is {} away{}", name, Term::Amount(distance, Dimension::Distance), when));
    if let Some(left) = left {
        brief.say(phrase!("{} {} left", left, if left == 1 { "waypoint is" } else { "waypoints are" }));
    }
}

pub fn fields(brief: &mut Brief) {
    let now = brief.now;
    let route = brief.view.route.filter(|route| Some(&route.href) == text(now, RouteLink).as_ref());
    // Just after connecting, its waypoints may still be on their way.
    brief.report.has_gaps |= route.is_none() && text(now, RouteLink).is_some();
    let next = now.get(Waypoint).and_then(|waypoint| waypoint.known()?.place());
    let name = route.and_then(|route| route.name.clone()).or(text(now, RouteName)).or(text(now, WaypointName));
    brief.field("name", name.unwrap_or("(unnamed)".into()));
    brief.field("waypoints", route.map_or(json!(next.as_slice()), |route| json!(route.waypoints)));
    brief.field("start_time", text(now, RouteStart));
}
