//! Alarms: the server's notifications, and what leadsman finds itself.

use super::source::{Arrival, Dating, SourceId};
use super::{Beacon, Hold, Link, Now, Sighting, Vessel};
use crate::measure::{Millis, Position};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

const MOST_NOTICES: usize = 1000;
const LONGEST_MESSAGE: usize = 500;
/// What the server says of itself, not of the boat.
const HOUSEKEEPING: [&str; 2] = ["server.", "security."];

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumString, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Severity {
    Alert,
    Warn,
    Alarm,
    Emergency,
}

/// The other vessel's context, if any; the path without `notifications.`; the source.
pub(super) type NoticeKey = (Option<String>, String, SourceId);

pub(super) struct Notice {
    pub severity: Severity,
    pub message: String,
    pub is_silenced: bool,
    pub place: Option<Position>,
    pub source: SourceId,
    pub raised: Arrival,
    /// The last connection that told of it.
    pub connection: u32,
}

pub enum Cause<'a> {
    Notice {
        path: &'a str,
        message: &'a str,
        is_silenced: bool,
        place: Option<Position>,
    },
    /// A call from another vessel.
    Call {
        path: &'a str,
        message: &'a str,
        from: Sighting<'a>,
    },
    Beacon(Beacon, Sighting<'a>),
    Dragging {
        distance: f64,
        radius: f64,
    },
    /// At anchor with no fix, or no link to bring one.
    AnchorBlind,
    Collision(Sighting<'a>),
}

pub struct Alarm<'a> {
    pub severity: Severity,
    pub cause: Cause<'a>,
    pub since: Option<Millis>,
}

impl Alarm<'_> {
    /// What tells this alarm from any other for as long as it lasts.
    pub fn key(&self) -> String {
        match &self.cause {
            Cause::Notice { path, .. } => (*path).to_owned(),
            Cause::Call { path, from, .. } => format!("leadsman.call.{}.{path}", from.contact.mmsi),
            Cause::Beacon(_, from) => format!("leadsman.beacon.{}", from.contact.mmsi),
            Cause::Dragging { .. } => "leadsman.anchor.dragging".to_owned(),
            Cause::AnchorBlind => "leadsman.anchor.noFix".to_owned(),
            Cause::Collision(with) => format!("leadsman.collision.{}", with.contact.mmsi),
        }
    }
}

impl Vessel {
    pub(super) fn notify(
        &mut self,
        context: Option<&str>,
        path: &str,
        source: SourceId,
        json: &Json,
        arrival: Arrival,
    ) {
        if HOUSEKEEPING.iter().any(|prefix| path.starts_with(prefix)) {
            return;
        }
        let message = json["message"].as_str().unwrap_or_default();
        let severity = match json["state"].as_str().map(str::trim) {
            Some(state) if ["normal", "nominal"].iter().any(|calm| state.eq_ignore_ascii_case(calm)) => None,
            // A state that is neither calm nor known is not to be waved through.
            Some(state) => Some(state.parse().unwrap_or(Severity::Warn)),
            None if message.is_empty() => None,
            // A DSC distress call has only a message, and so may a man overboard.
            None if context.is_some() || path.split('.').next() == Some("mob") => Some(Severity::Emergency),
            None => Some(Severity::Alert),
        };
        let key = (context.map(str::to_owned), path.to_owned(), source);
        let Some(severity) = severity else {
            self.has_new_notice |= self.notices.remove(&key).is_some();
            return;
        };
        if let Some(context) = context {
            self.sight(context, path, json, source, arrival, false);
        }
        let earlier = self.notices.remove(&key).filter(|earlier| earlier.severity == severity);
        self.has_new_notice |= earlier.is_none();
        if self.notices.len() >= MOST_NOTICES {
            // The least severe makes room, so that a flood of alerts can't hide an emergency.
            let least = self.notices.iter().min_by_key(|(_, notice)| notice.severity).map(|(key, _)| key.clone());
            least.and_then(|least| self.notices.remove(&least));
        }
        let notice = Notice {
            severity,
            message: message.chars().take(LONGEST_MESSAGE).collect(),
            is_silenced: json["status"]["silenced"] == true || json["status"]["acknowledged"] == true,
            place: Position::from_json(&json["position"]),
            source,
            raised: earlier.map_or(arrival, |earlier| earlier.raised),
            connection: arrival.connection,
        };
        self.notices.insert(key, notice);
    }
}

impl<'a> Now<'a> {
    /// Worst first.
    pub fn alarms(self) -> Vec<Alarm<'a>> {
        let own = |severity, cause| Alarm { severity, cause, since: None };
        let mut alarms = Vec::new();
        if let Some((anchorage, radius)) = self.anchorage().and_then(|anchorage| Some((anchorage, anchorage.radius?))) {
            match anchorage.swing {
                Some(swing) if swing.hold == Hold::Dragging => {
                    alarms.push(own(Severity::Alarm, Cause::Dragging { distance: swing.distance, radius }));
                }
                None if self.vessel.link != Link::Connecting => alarms.push(own(Severity::Alarm, Cause::AnchorBlind)),
                _ => {}
            }
        }
        let mut traffic = self.traffic();
        traffic.retain(|seen| seen.is_risk || seen.contact.beacon().is_some());
        traffic.sort_by_key(|seen| seen.approach.map(|approach| approach.time));
        alarms.extend(traffic.into_iter().map(|seen| match seen.contact.beacon() {
            Some(beacon) => own(Severity::Emergency, Cause::Beacon(beacon, seen)),
            None => own(Severity::Alarm, Cause::Collision(seen)),
        }));

        let mut notices: Vec<_> = self.vessel.notices.iter().collect();
        // Several sources can raise one path: the worst speaks for all.
        notices.sort_by_key(|((context, path, _), notice)| {
            (context, path, std::cmp::Reverse(notice.severity), notice.is_silenced)
        });
        notices.dedup_by_key(|((context, path, _), _)| (context, path));
        for ((context, path, _), notice) in notices {
            let message = &notice.message;
            let cause = match context.as_deref().map(|context| self.vessel.contacts.get(context)) {
                None => Cause::Notice { path, message, is_silenced: notice.is_silenced, place: notice.place },
                Some(Some(contact)) => Cause::Call { path, message, from: self.lookout().sight(contact) },
                Some(None) => continue,
            };
            let since = (notice.raised.dating != Dating::Unknown).then_some(notice.raised.at);
            alarms.push(Alarm { severity: notice.severity, cause, since });
        }
        alarms.sort_by_key(|alarm| std::cmp::Reverse(alarm.severity));
        alarms
    }
}
