//! The anchor watch: the server's plugin's or leadsman's own.

use super::{Now, Quantity, Vessel};
use crate::measure::{MINUTE, Millis, NAUTICAL_MILE, Position, SECOND, seconds};
use serde::{Deserialize, Serialize};

/// Fixes this recent can confirm or contradict the latest.
const WITNESS: Millis = 35 * SECOND;
/// In metres a second: no dragging boat moves faster.
const FASTEST_DRAG: f64 = 3.0;
/// In metres: what a sound GPS wanders by.
const WANDER: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub anchor: Position,
    pub radius: f64,
    pub set_at: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Holding,
    /// Only the latest fix is outside, and it may be right.
    Crossing,
    Dragging,
}

#[derive(Clone, Copy, Debug)]
pub struct Swing {
    pub distance: f64,
    /// From the boat to the anchor.
    pub bearing: f64,
    pub hold: Hold,
    /// The distance by a latest fix that no boat could have reached, and that was set aside.
    pub stray: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Anchorage {
    pub anchor: Position,
    pub radius: Option<f64>,
    /// False where the plugin that set it has not been heard lately.
    pub is_confirmed: bool,
    /// None with no live fix.
    pub swing: Option<Swing>,
}

impl Vessel {
    pub(super) fn note_fix(&mut self, at: Millis, place: Position) {
        // A fast GPS repeats one bad fix several times, so one a second is kept.
        if self.fixes.back().is_some_and(|last| last.0 / SECOND >= at / SECOND) {
            self.fixes.pop_back();
        }
        self.fixes.push_back((at, place));
        while self.fixes.front().is_some_and(|first| at - first.0 > MINUTE) {
            self.fixes.pop_front();
        }
    }
}

impl Now<'_> {
    /// Leadsman's own watch, where one is set, else the server's.
    pub fn anchorage(self) -> Option<Anchorage> {
        let (anchor, radius, is_confirmed) = match self.vessel.watch {
            Some(watch) => (watch.anchor, Some(watch.radius), true),
            None => {
                let anchor = self.sent(Quantity::Anchor, "")?;
                let radius = self.sent(Quantity::AnchorRadius, "").and_then(|radius| radius.known()?.number());
                (anchor.known()?.place()?, radius, anchor.is_live())
            }
        };
        let swing = self.swing(anchor, radius.unwrap_or(f64::INFINITY));
        // An anchor that the server no longer tells of, and that is miles away, was weighed while we weren't listening.
        let is_left_behind = !is_confirmed && swing.is_some_and(|swing| swing.distance > 2.0 * NAUTICAL_MILE);
        (!is_left_behind).then_some(Anchorage { anchor, radius, is_confirmed, swing })
    }

    /// A plugin that repeats the anchor's position hides when it was set.
    pub fn anchored_at(self) -> Option<Millis> {
        let plugin = || {
            self.sent(Quantity::Anchor, "")
                .filter(|anchor| anchor.known().is_some())?
                .age
                .filter(|&age| age > 2 * MINUTE)
        };
        self.vessel.watch.map(|watch| watch.set_at).or_else(|| Some(self.time - plugin()?))
    }

    fn swing(self, anchor: Position, radius: f64) -> Option<Swing> {
        let here = self.position()?;
        let (distance, bearing) = here.range_and_bearing(anchor);
        let is_out = distance > radius;
        let mut swing =
            Swing { distance, bearing, hold: if is_out { Hold::Dragging } else { Hold::Holding }, stray: None };

        let mut fixes = self.vessel.fixes.iter().rev();
        let Some(latest) = fixes.next() else { return Some(swing) };
        let earlier: Vec<_> = fixes.take(2).filter(|fix| latest.0 - fix.0 <= WITNESS).collect();
        if earlier.is_empty() || earlier.iter().any(|fix| (fix.1.distance(anchor) > radius) == is_out) {
            return Some(swing);
        }
        let (then, before) = *earlier[0];
        if before.distance(here) > WANDER + FASTEST_DRAG * seconds(latest.0 - then) {
            (swing.distance, swing.bearing) = before.range_and_bearing(anchor);
            swing.stray = Some(distance);
            swing.hold = if is_out { Hold::Holding } else { Hold::Dragging };
        } else if is_out {
            swing.hold = Hold::Crossing;
        }
        Some(swing)
    }
}
