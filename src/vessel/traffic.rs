//! Other vessels, as AIS reports them, and how close they will come.

use super::source::{Arrival, Dating, SourceId};
use super::{Now, Quantity, Vessel};
use crate::measure::{HOUR, KNOT, MINUTE, Millis, NAUTICAL_MILE, Position, Velocity, millis, seconds};
use serde::Deserialize;
use serde_json::Value as Json;

const MOST_CONTACTS: usize = 10_000;
/// The server drops a silent contact after this long, and says nothing.
const FORGOTTEN: Millis = HOUR;
/// A slow vessel reports every three minutes, and a report or two can be missed.
const LOST_AT_REST: Millis = 10 * MINUTE;
const LOST_MOVING: Millis = 6 * MINUTE;
const LOST_AT_RISK: Millis = 12 * MINUTE;
/// Where one of the two is at rest, as in any harbour, or they sail in company, only a pass this close in metres is a risk.
const CLOSE_AT_REST: f64 = 100.0;

/// What counts as a risk of collision.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub closest_miles: f64,
    pub within_minutes: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { closest_miles: 0.5, within_minutes: 30.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Beacon {
    Sart,
    ManOverboard,
    Epirb,
}

pub struct Contact {
    pub mmsi: String,
    pub name: Option<String>,
    pub call_sign: Option<String>,
    pub ship_type: Option<String>,
    pub state: Option<String>,
    pub destination: Option<String>,
    pub length: Option<f64>,
    pub speed: Option<f64>,
    pub course: Option<f64>,
    /// False for aids to navigation, base stations and aircraft.
    is_vessel: bool,
    is_own_transponder: bool,
    /// Whether it has been seen well away from us, and so can't be our own transponder.
    was_apart: bool,
    pub(super) source: SourceId,
    pub(super) heard: Arrival,
    pub(super) fix: Option<(Position, Arrival)>,
}

impl Contact {
    pub fn beacon(&self) -> Option<Beacon> {
        match self.mmsi.get(..3).filter(|_| self.mmsi.len() == 9) {
            Some("970") => Some(Beacon::Sart),
            Some("972") => Some(Beacon::ManOverboard),
            Some("974") => Some(Beacon::Epirb),
            _ => (self.state.as_deref() == Some("ais-sart")).then_some(Beacon::Sart),
        }
    }

    fn velocity(&self) -> Option<Velocity> {
        let speed = self.speed?;
        if speed < 0.5 * KNOT { Some(Velocity::default()) } else { Some(Velocity::new(speed, self.course?)) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Approach {
    pub distance: f64,
    pub time: Millis,
}

/// A contact as seen from our boat now.
pub struct Sighting<'a> {
    pub contact: &'a Contact,
    /// Of its last position.
    pub age: Option<Millis>,
    /// Whether that position is too old to tell where it is.
    pub is_lost: bool,
    /// Metres and bearing, where both positions are known.
    pub range: Option<(f64, f64)>,
    /// Whether both motions are known.
    pub is_tracked: bool,
    /// None where it is not closing.
    pub approach: Option<Approach>,
    /// Whether it will come too close, however late.
    pub is_close: bool,
    pub is_risk: bool,
}

impl Vessel {
    pub(super) fn has_fix_of(&self, context: &str, source: SourceId) -> bool {
        let contact = self.contacts.get(context).filter(|contact| contact.source == source);
        contact.and_then(|contact| contact.fix).is_some_and(|fix| fix.1.connection == self.sources.connection)
    }

    pub(super) fn sight(
        &mut self,
        context: &str,
        path: &str,
        json: &Json,
        source: SourceId,
        arrival: Arrival,
        is_own: bool,
    ) {
        if !self.contacts.contains_key(context) {
            if self.contacts.len() >= MOST_CONTACTS || context.len() > 256 {
                return;
            }
            self.contacts.insert(context.into(), new_contact(context, source, arrival));
        }
        let Some(contact) = self.contacts.get_mut(context) else { return };
        contact.is_own_transponder |= is_own;
        contact.heard = arrival;
        // AIS pads its texts with @.
        let text = |json: &Json| {
            let text: String = json.as_str()?.split('@').next()?.trim().chars().take(64).collect();
            (!text.is_empty()).then_some(text)
        };
        match path {
            "" => {
                contact.name = text(&json["name"]).or(contact.name.take());
                contact.call_sign = text(&json["communication"]["callsignVhf"]).or(contact.call_sign.take());
            }
            "name" => contact.name = text(json).or(contact.name.take()),
            "communication.callsignVhf" => contact.call_sign = text(json),
            "design.aisShipType" => contact.ship_type = text(&json["name"]),
            "design.length" => contact.length = json["overall"].as_f64().filter(|&metres| metres > 0.0),
            "navigation.state" => contact.state = text(json),
            "navigation.destination.commonName" => contact.destination = text(json),
            // 102.3 knots and 360 degrees mean "not available".
            "navigation.speedOverGround" => contact.speed = json.as_f64().filter(|speed| (0.0..52.0).contains(speed)),
            "navigation.courseOverGroundTrue" => contact.course = json.as_f64().filter(|course| course.abs() < 7.0),
            "navigation.position" => {
                let Some(place) = Position::from_json(json) else { return };
                // The cache has a position from each receiver, in no order.
                if arrival.cached.is_none() || contact.fix.is_none_or(|fix| fix.1.at <= arrival.at) {
                    (contact.fix, contact.source) = (Some((place, arrival)), source);
                }
                let ours = self
                    .fixes
                    .back()
                    .filter(|ours| arrival.dating == Dating::Known && (arrival.at - ours.0).abs() < 5000);
                contact.was_apart = contact.was_apart || ours.is_some_and(|ours| ours.1.distance(place) > 300.0);
            }
            _ => {}
        }
    }

    pub fn forget_lost_contacts(&mut self, now: Millis) {
        self.contacts.retain(|_, contact| now - contact.heard.received < FORGOTTEN);
    }
}

fn new_contact(context: &str, source: SourceId, heard: Arrival) -> Contact {
    let mmsi = context.rsplit_once("mmsi:").map_or("", |cut| cut.1);
    let is_station = mmsi.len() == 9 && ["99", "00", "111"].iter().any(|prefix| mmsi.starts_with(prefix));
    Contact {
        mmsi: mmsi.to_owned(),
        name: None,
        call_sign: None,
        ship_type: None,
        state: None,
        destination: None,
        length: None,
        speed: None,
        course: None,
        is_vessel: context.starts_with("vessels.") && context != "vessels.unknown" && !is_station,
        is_own_transponder: false,
        was_apart: false,
        source,
        heard,
        fix: None,
    }
}

/// Our side of every encounter.
pub(super) struct Lookout<'a> {
    now: Now<'a>,
    position: Option<Position>,
    velocity: Option<Velocity>,
    mmsi: Option<String>,
}

impl<'a> Now<'a> {
    /// Whether anything at all has come from an AIS receiver.
    pub fn hears_ais(self) -> bool {
        !self.vessel.contacts.is_empty()
    }

    pub fn contacts(self) -> impl Iterator<Item = &'a Contact> {
        self.vessel.contacts.values().filter(|contact| contact.is_vessel && !contact.is_own_transponder)
    }

    pub fn own_mmsi(self) -> Option<String> {
        let sent = self.sent(Quantity::Mmsi, "").and_then(|reading| Some(reading.live()?.text()?.to_owned()));
        let in_id = || Some(self.vessel.id()?.rsplit_once("mmsi:")?.1.to_owned());
        let transponder = || self.vessel.contacts.values().find(|contact| contact.is_own_transponder);
        sent.or_else(in_id).or_else(|| Some(transponder()?.mmsi.clone()))
    }

    pub(super) fn lookout(self) -> Lookout<'a> {
        let velocity = self.velocity();
        // Contacts are carried forward from their last report, so we must be too.
        let since_fix = self.get(Quantity::Position).and_then(|fix| fix.age).map_or(0.0, seconds);
        let carried =
            |place: Position| velocity.map_or(place, |way| place.moved(way.direction(), way.size() * since_fix));
        Lookout { now: self, position: self.position().map(carried), velocity, mmsi: self.own_mmsi() }
    }

    /// Every other vessel, the nearest first.
    pub fn traffic(self) -> Vec<Sighting<'a>> {
        let lookout = self.lookout();
        let mut sightings: Vec<_> =
            self.contacts().map(|contact| lookout.sight(contact)).filter(|seen| !lookout.is_us(seen)).collect();
        let range = |seen: &Sighting| seen.range.map_or(f64::INFINITY, |range| range.0);
        sightings
            .sort_unstable_by(|a, b| range(a).total_cmp(&range(b)).then_with(|| a.contact.mmsi.cmp(&b.contact.mmsi)));
        sightings
    }
}

impl<'a> Lookout<'a> {
    pub fn sight(&self, contact: &'a Contact) -> Sighting<'a> {
        let dated = contact.fix.filter(|fix| fix.1.dating == Dating::Known);
        let age = dated.map(|fix| (self.now.time - fix.1.at).max(0));
        let motion = contact.velocity();
        let life = if contact.speed.is_some_and(|speed| speed > 3.0 * KNOT) { LOST_MOVING } else { LOST_AT_REST };
        let reported = self.position.zip(contact.fix).map(|(ours, theirs)| {
            let (metres, bearing) = ours.range_and_bearing(theirs.0);
            Velocity::new(metres, bearing)
        });
        let reckoned = reported.map(|offset| offset.advanced(motion.unwrap_or_default(), age.map_or(0.0, seconds)));
        let encounter = reckoned.zip(motion.zip(self.velocity)).filter(|_| age.is_some_and(|age| age <= LOST_AT_RISK));
        let approach = encounter.and_then(|(offset, (theirs, ours))| closest(offset, theirs - ours));
        let is_close = approach.zip(encounter).is_some_and(|(approach, (_, (theirs, ours)))| {
            let is_crossing = theirs.size() > 0.0 && ours.size() > 0.0 && (theirs - ours).size() > 0.5 * KNOT;
            approach.distance
                < if is_crossing { self.now.vessel.limits.closest_miles * NAUTICAL_MILE } else { CLOSE_AT_REST }
        });
        let is_soon =
            approach.is_some_and(|approach| seconds(approach.time) <= self.now.vessel.limits.within_minutes * 60.0);
        // A ship that was coming at us is no less a danger for having gone quiet.
        let is_lost = age.is_none_or(|age| age > life) && !(is_close && is_soon && life == LOST_MOVING);
        Sighting {
            contact,
            age,
            is_lost,
            range: if is_lost { reported } else { reckoned }.map(|offset| (offset.size(), offset.direction())),
            is_tracked: encounter.is_some() && !is_lost,
            approach: approach.filter(|_| !is_lost),
            is_close: is_close && !is_lost,
            is_risk: is_close && is_soon && !is_lost,
        }
    }

    /// NMEA 2000 doesn't mark our own reports: they are a contact that has always been where we are, moving as we do.
    fn is_us(&self, seen: &Sighting) -> bool {
        let contact = seen.contact;
        if let Some(mmsi) = &self.mmsi {
            return *mmsi == contact.mmsi;
        }
        let Some((ours, theirs)) = self.velocity.zip(contact.velocity()) else { return false };
        let slack = 12.0 + ours.size() * (5.0 + seen.age.map_or(0.0, seconds) / 4.0);
        let moves_with_us = (theirs - ours).size() < 1.0 * KNOT + ours.size() / 4.0;
        let is_here = !seen.is_lost && seen.range.is_some_and(|range| range.0 < slack);
        is_here && moves_with_us && !contact.was_apart && contact.beacon().is_none()
    }
}

fn closest(offset: Velocity, relative: Velocity) -> Option<Approach> {
    let time = -offset.dot(relative) / relative.dot(relative);
    // Two boats that keep station have no closest point, only noise.
    (relative.size() > 0.1 * KNOT && time > 0.0)
        .then(|| Approach { distance: offset.advanced(relative, time).size(), time: millis(time) })
}
