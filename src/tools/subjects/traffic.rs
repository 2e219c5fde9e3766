//! Other vessels: who will come how close, and when.

use crate::measure::{Dimension, HOUR, KNOT, MINUTE, NAUTICAL_MILE, seconds};
use crate::phrase;
use crate::speech::{Style, Term, Voice, compass_point, plain, words_of_path};
use crate::tools::brief::{Brief, MOST_SPOKEN};
use crate::vessel::{Contact, Now, Sighting};
use serde_json::json;

pub fn name(contact: &Contact) -> Term {
    match contact.name.as_deref().map(plain).filter(|name| !name.is_empty()) {
        // AIS has only capitals, which a synthesiser would spell out.
        Some(name) => Term::Outside(name.split(' ').map(title_case).collect::<Vec<_>>().join(" ")),
        None if contact.beacon().is_some() => phrase!("distress beacon {}", Term::Outside(contact.mmsi.clone())),
        None if contact.mmsi.is_empty() => "an unnamed vessel".into(),
        None => phrase!("vessel {}", Term::Outside(contact.mmsi.clone())),
    }
}

fn title_case(word: &str) -> String {
    if word.contains('/') || ["II", "III", "IV", "MV", "SV", "SY", "FV"].contains(&word) {
        return word.to_owned();
    }
    word.chars().take(1).chain(word.chars().skip(1).flat_map(char::to_lowercase)).collect()
}

/// Such as "2.2 nautical miles to the north-east".
pub fn whereabouts(seen: &Sighting) -> Option<Term> {
    let is_moving = seen.contact.speed.is_some_and(|speed| speed > 2.0 * KNOT);
    let reckoned = seen.age.filter(|&age| is_moving && age > 2 * MINUTE && !seen.is_lost);
    let (metres, bearing) = seen.range?;
    let doubt = reckoned.map(|age| phrase!(" by its last report, {} ago", Term::Span(age)));
    Some(phrase!("{} to the {}{}", Term::Amount(metres, Dimension::Distance), compass_point(bearing), doubt))
}

fn passing(seen: &Sighting) -> Option<Term> {
    let approach = seen.approach?;
    // The time is a forecast from two noisy courses: seconds would be false precision.
    let time = if approach.time > 90_000 { (approach.time + MINUTE / 2) / MINUTE * MINUTE } else { approach.time };
    Some(phrase!("closest approach {} in {}", Term::Amount(approach.distance, Dimension::Distance), Term::Span(time)))
}

pub fn risk(seen: &Sighting) -> Term {
    phrase!("risk of collision with {}, {}: {}", name(seen.contact), whereabouts(seen), passing(seen))
}

/// The vessels that are being heard, the nearest first. Says why where nothing can be told of them.
fn current<'a>(brief: &mut Brief<'a>) -> Option<Vec<Sighting<'a>>> {
    let mut traffic = brief.now.traffic();
    let was_any = !traffic.is_empty();
    traffic.retain(|seen| !seen.is_lost);
    if brief.wants_fields {
        list(brief, &traffic);
    }
    if traffic.is_empty() {
        let lately = if was_any { " lately" } else { "" };
        brief.regret(phrase!(
            "no other vessel has been heard on AIS{}, so I can't tell what is out there. Keep a lookout",
            lately
        ));
    } else if brief.now.position().is_none() {
        brief.regret(phrase!(
            "I hear {} on AIS, but can't tell how near with no position of our own",
            count(traffic.len())
        ));
    } else {
        return Some(traffic);
    }
    None
}

fn count(vessels: usize) -> Term {
    phrase!("{} {}", vessels, if vessels == 1 { "vessel" } else { "vessels" })
}

/// Whether there was any.
fn tell_risks(brief: &mut Brief, traffic: &[Sighting], most: usize) -> bool {
    let mut risks: Vec<_> = traffic.iter().filter(|seen| seen.is_risk).collect();
    risks.sort_by_key(|seen| seen.approach.map(|approach| approach.time));
    risks.iter().take(most).for_each(|seen| brief.say(risk(seen)));
    if risks.len() > most {
        brief.say(phrase!("{} more at risk", risks.len() - most));
    }
    if let Some(first) = risks.first() {
        brief.report.focus = Some(first.contact.mmsi.clone());
    }
    !risks.is_empty()
}

fn tell_beacons(brief: &mut Brief) {
    for alarm in brief.now.alarms().iter().filter(|alarm| super::alarms::is_distress(alarm)).take(2) {
        brief.say(super::alarms::wording(alarm, brief.now));
    }
}

/// Why finding no risk of collision is no all-clear, where it isn't.
pub fn doubt(now: Now, traffic: &[Sighting]) -> Option<Term> {
    let heard = || traffic.iter().filter(|seen| !seen.is_lost);
    let is_unsure =
        |seen: &&Sighting| !seen.is_tracked && seen.range.is_some_and(|range| range.0 < 3.0 * NAUTICAL_MILE);
    if heard().next().is_some() && (now.velocity().is_none() || now.position().is_none()) {
        return Some("I can't tell the risk of collision without our own position, course and speed".into());
    }
    if let Some(seen) = heard()
        .filter(|seen| seen.is_close && !seen.is_risk)
        .min_by_key(|seen| seen.approach.map(|approach| approach.time))
    {
        let is_near_enough = seen.approach.is_some_and(|approach| approach.time <= HOUR);
        if is_near_enough {
            return Some(phrase!(
                "there is no collision risk yet, but {} is heading close: {}",
                name(seen.contact),
                passing(seen)
            ));
        }
    }
    let unsure = heard().filter(is_unsure).count();
    (unsure > 0).then(|| phrase!("I see no collision risk on AIS, but have no course for {} nearby", count(unsure)))
}

/// With no risk found. Whether that is a clear answer.
fn tell_clear(brief: &mut Brief, traffic: &[Sighting]) -> bool {
    let doubt = doubt(brief.now, traffic);
    brief.say(doubt.clone().unwrap_or("no vessel on AIS is a collision risk".into()));
    doubt.is_none()
}

pub fn collision(brief: &mut Brief) {
    tell_beacons(brief);
    let Some(traffic) = current(brief) else { return };
    if tell_risks(brief, &traffic, 2) {
        return;
    }
    if !tell_clear(brief, &traffic) {
        return tell_nearest(brief, &traffic[0]);
    }
    let closing =
        traffic.iter().filter_map(|seen| Some((seen.approach.filter(|approach| approach.time < 2 * HOUR)?, seen)));
    match closing.min_by(|a, b| a.0.distance.total_cmp(&b.0.distance)) {
        Some((_, seen)) => {
            brief.report.focus = Some(seen.contact.mmsi.clone());
            brief.say(phrase!("{} will pass nearest: {}", name(seen.contact), passing(seen)));
        }
        None => tell_nearest(brief, &traffic[0]),
    }
}

fn tell_nearest(brief: &mut Brief, seen: &Sighting) {
    brief.report.focus.get_or_insert(seen.contact.mmsi.clone());
    brief.say(phrase!("the nearest is {}, {}", name(seen.contact), whereabouts(seen)));
}

pub fn nearest(brief: &mut Brief) {
    let Some(traffic) = current(brief) else { return };
    brief.report.focus = Some(traffic[0].contact.mmsi.clone());
    brief.say(phrase!("the nearest on AIS is {}, {}", name(traffic[0].contact), describe(&traffic[0])));
    if !traffic[0].is_risk {
        let focus = brief.report.focus.take();
        tell_risks(brief, &traffic, 1);
        brief.report.focus = focus;
    }
}

pub fn overview(brief: &mut Brief) {
    tell_beacons(brief);
    let Some(traffic) = current(brief) else { return };
    let has_risk = tell_risks(brief, &traffic, if brief.query.is_called { MOST_SPOKEN } else { 1 });
    let near = traffic
        .iter()
        .take_while(|seen| seen.range.is_some_and(|range| range.0 <= brief.query.within.unwrap_or(f64::INFINITY)));
    let (near, within) = (
        near.count(),
        brief.query.within.map(|metres| phrase!(" within {}", Term::Amount(metres, Dimension::Distance))),
    );
    brief.say(if near == 0 {
        phrase!("AIS shows no vessel{}", within)
    } else {
        phrase!("AIS shows {}{}", count(near), within)
    });
    if !traffic[0].is_risk {
        tell_nearest(brief, &traffic[0]);
    }
    let others: Vec<Term> =
        traffic[1..near.max(1)].iter().filter(|seen| !seen.is_risk).map(|seen| name(seen.contact)).collect();
    if (1..=3).contains(&others.len()) && !has_risk {
        brief.add(phrase!("further off {} {}", if others.len() == 1 { "is" } else { "are" }, Term::List(others)));
    }
    if !has_risk {
        tell_clear(brief, &traffic);
    }
}

fn describe(seen: &Sighting) -> Term {
    let contact = seen.contact;
    let bearing = seen.range.map(|range| phrase!("bearing {}", Term::Amount(range.1, Dimension::TrueBearing)));
    let motion = contact.speed.map(|speed| match contact.course {
        _ if speed < 0.5 * KNOT => "not moving".into(),
        Some(course) => phrase!(
            "making {} on {}",
            Term::Amount(speed, Dimension::Speed),
            Term::Amount(course, Dimension::TrueBearing)
        ),
        None => phrase!("making {}", Term::Amount(speed, Dimension::Speed)),
    });
    let outlook = match passing(seen) {
        Some(passing) if seen.is_risk => Some(phrase!("a collision risk: {}", passing)),
        Some(passing) => Some(passing),
        None => seen.is_tracked.then(|| "not closing".into()),
    };
    Term::Series(
        [whereabouts(seen).or(Some("at a range that I can't tell".into())), bearing, motion, outlook]
            .into_iter()
            .flatten()
            .collect(),
    )
}

/// By MMSI, name, call sign or kind.
fn is_called(contact: &Contact, wanted: &str) -> bool {
    let texts = [&contact.name, &contact.call_sign, &contact.ship_type].into_iter().flatten();
    let has_words = |text: &String| {
        let own = words_of_path(&text.to_lowercase());
        own.replace(' ', "") == wanted.replace(' ', "")
            || wanted.split(' ').all(|word| own.split(' ').any(|own| own == word))
    };
    contact.mmsi == wanted || texts.into_iter().any(has_words)
}

pub fn ship(brief: &mut Brief, details: bool) {
    let wanted = words_of_path(&brief.query.which.join(" ").to_lowercase());
    let mut traffic = brief.now.traffic();
    traffic.retain(|seen| is_called(seen.contact, &wanted));
    let is_exact =
        |seen: &Sighting| seen.contact.name.as_ref().is_some_and(|name| words_of_path(&name.to_lowercase()) == wanted);
    traffic.sort_by_key(|seen| (!is_exact(seen), seen.is_lost));
    if brief.wants_fields {
        list(brief, &traffic);
    }
    let Some(seen) = traffic.first() else {
        return brief.regret(phrase!("I have no AIS contact that matches {}", Term::Outside(wanted)));
    };
    let contact = seen.contact;
    brief.report.focus = Some(contact.mmsi.clone());
    if details {
        let said = |template, text: &Option<String>| text.clone().map(|text| phrase!(template, Term::Outside(text)));
        let parts = [
            Some(phrase!("MMSI {}", Term::Outside(contact.mmsi.clone()))),
            said("call sign {}", &contact.call_sign),
            said("type {}", &contact.ship_type),
            contact.length.map(|metres| phrase!("length {}", Term::Amount(metres, Dimension::Length))),
            said("destination {}", &contact.destination),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        let rest = (parts.len() < 5).then(|| ", and has sent no other details".into());
        return brief.say(phrase!("{} has {}{}", name(contact), Term::Series(parts), rest));
    }
    match seen.age {
        _ if !seen.is_lost => brief.say(phrase!("{} is {}", name(contact), describe(seen))),
        Some(age) => {
            let then = whereabouts(seen).map(|place| phrase!(", at a spot {} of us", place));
            brief.regret(phrase!(
                "I have no current position for {}: it was last heard {} ago{}",
                name(contact),
                Term::Span(age),
                then
            ));
        }
        None => brief.regret(phrase!("I have no current position for {}", name(contact))),
    }
    if traffic.len() > 1 && !is_exact(seen) {
        brief.say(phrase!("that is the nearest of {} that match", traffic.len()));
    }
}

/// Those at risk first, then by distance.
fn list(brief: &mut Brief, traffic: &[Sighting]) {
    let mut traffic: Vec<_> = traffic.iter().collect();
    traffic.sort_by_key(|seen| seen.approach.filter(|_| seen.is_risk).map_or(i64::MAX, |approach| approach.time));
    let voice = Voice { style: Style::Compact, ..brief.report.voice.clone() };
    let miles = |metres: f64| format!("{:.2}", metres / NAUTICAL_MILE);
    let row = |seen: &&Sighting| {
        let cells = [
            Some(seen.contact.mmsi.clone()),
            Some(voice.words(&name(seen.contact)).replace('"', "")),
            seen.range.map(|range| miles(range.0)),
            seen.range.map(|range| format!("{:.0}", range.1.to_degrees())),
            seen.approach.map(|approach| miles(approach.distance)),
            seen.approach.map(|approach| (approach.time / MINUTE).to_string()),
            seen.is_risk.then(|| "risk".to_owned()),
        ];
        cells.map(|cell| cell.unwrap_or("-".into())).to_vec()
    };
    brief.report.rows = traffic.iter().map(row).collect();
    let entry = |seen: &&Sighting| {
        json!({
            "mmsi": seen.contact.mmsi, "name": seen.contact.name, "risk": seen.is_risk,
            "range_m": seen.range.map(|range| range.0), "bearing_rad": seen.range.map(|range| range.1),
            "cpa_m": seen.approach.map(|approach| approach.distance), "tcpa_s": seen.approach.map(|approach| seconds(approach.time)),
            "age_s": seen.age.map(seconds),
        })
    };
    brief.field("vessels", traffic.iter().map(entry).collect::<Vec<_>>());
}
