//! Which alarms the crew has had word of, so that only what is new or worse disturbs them again.

use crate::measure::{Millis, SECOND};
use crate::tools::Raised;
use crate::vessel::Severity;
use foldhash::HashMap;

/// An alarm that comes back sooner than this is the same one, flickering.
const GONE: Millis = 30 * SECOND;

#[derive(Default)]
pub struct Attention {
    /// How bad each was when it was known, and when it was last that bad.
    known: HashMap<String, (Severity, Millis)>,
}

impl Attention {
    /// The worst of the alarms that are news. `active` comes worst first, and `now` from a clock that never jumps.
    pub fn news<'a>(&mut self, active: &'a [Raised], now: Millis) -> Option<&'a Raised> {
        for alarm in active {
            match self.known.get_mut(&alarm.key) {
                Some(known) if alarm.severity >= known.0 => known.1 = now,
                // It has eased for good, so a relapse will be news.
                Some(known) if now - known.1 >= GONE => *known = (alarm.severity, now),
                _ => {}
            }
        }
        self.known.retain(|_, known| now - known.1 < GONE);
        active
            .iter()
            .find(|alarm| !alarm.is_silenced && self.known.get(&alarm.key).is_none_or(|known| alarm.severity > known.0))
    }

    pub fn note(&mut self, alarm: &Raised, now: Millis) {
        let worst = self.known.get(&alarm.key).map_or(alarm.severity, |known| known.0.max(alarm.severity));
        self.known.insert(alarm.key.clone(), (worst, now));
    }
}
