//! Alarms, active and past.

use super::{anchor, status, traffic};
use crate::boat::View;
use crate::measure::{Dimension, timestamp};
use crate::phrase;
use crate::speech::{Term, plain, printable, words_of_path};
use crate::tools::brief::{Brief, MOST_SPOKEN, name_of_path};
use crate::tools::words::Stretch;
use crate::vessel::{Alarm, Beacon, Cause, Link, Now, Severity};
use serde::{Deserialize, Serialize};
use serde_json::json;

fn level(severity: Severity) -> &'static str {
    if severity == Severity::Warn { "warning" } else { severity.into() }
}

/// The message, with what it is about where it doesn't say so itself.
fn notice(path: &str, message: &str) -> Term {
    let subject = match path.split('.').next() {
        Some("mob") => "man overboard".to_owned(),
        _ => words_of_path(path.trim_start_matches("environment.").trim_start_matches("electrical.")),
    };
    let words = plain(message);
    match words.split(' ').count() {
        _ if words.is_empty() || message.contains("< value") => Term::Outside(subject),
        1 => phrase!("{}, {}", Term::Outside(subject), Term::Outside(words)),
        _ if subject == "man overboard" && !words.to_lowercase().contains("overboard") => {
            phrase!("man overboard, {}", Term::Outside(words))
        }
        _ => Term::Outside(words),
    }
}

pub fn is_distress(alarm: &Alarm) -> bool {
    matches!(alarm.cause, Cause::Beacon(..) | Cause::Call { .. }) && alarm.severity == Severity::Emergency
}

pub fn is_overboard(alarm: &Alarm) -> bool {
    match alarm.cause {
        Cause::Notice { path, .. } => path.split('.').next() == Some("mob"),
        Cause::Beacon(beacon, _) => beacon == Beacon::ManOverboard,
        _ => false,
    }
}

pub fn wording(alarm: &Alarm, now: Now) -> Term {
    let away = |from| traffic::whereabouts(from).map(|place| phrase!(", {}", place));
    match &alarm.cause {
        Cause::Notice { path, message, is_silenced, place } => {
            let spot = now.position().zip(place.filter(|_| is_overboard(alarm))).map(|(ours, theirs)| {
                let (metres, bearing) = ours.range_and_bearing(theirs);
                phrase!(
                    ", marked {} away, bearing {}",
                    Term::Amount(metres, Dimension::Distance),
                    Term::Amount(bearing, Dimension::TrueBearing)
                )
            });
            phrase!(
                "{}{}: {}{}",
                level(alarm.severity),
                is_silenced.then(|| ", silenced".into()),
                notice(path, message),
                spot
            )
        }
        Cause::Call { path, message, from } => {
            let kind = if is_distress(alarm) { "distress call" } else { level(alarm.severity) };
            phrase!(
                "{} from another vessel, {}{}: {}",
                kind,
                traffic::name(from.contact),
                away(from),
                notice(path, message)
            )
        }
        Cause::Beacon(beacon, from) => {
            let kind = match beacon {
                Beacon::Sart => "a search and rescue transmitter, or SART",
                Beacon::ManOverboard => "a man overboard beacon",
                Beacon::Epirb => "an EPIRB",
            };
            let heard = from.age.filter(|_| from.is_lost).map(|age| phrase!(", last heard {} ago", Term::Span(age)));
            phrase!("distress signal from {}{}{}", kind, away(from), heard)
        }
        Cause::Dragging { distance, radius } => anchor::dragging(*distance, *radius),
        Cause::AnchorBlind if now.vessel.link() == Link::Up => {
            "the anchor watch has no position fix, and can't tell whether we are dragging".into()
        }
        Cause::AnchorBlind => {
            "the anchor watch has lost its link to the instruments, and can't tell whether we are dragging".into()
        }
        Cause::Collision(with) => traffic::risk(with),
    }
}

/// An active alarm, for what announces it or sounds for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Raised {
    pub key: String,
    pub severity: Severity,
    /// Someone has silenced it on another display.
    pub is_silenced: bool,
    pub sentence: String,
}

/// Worst first.
pub fn raised(view: View) -> Vec<Raised> {
    let describe = |alarm: &Alarm| Raised {
        key: alarm.key(),
        severity: alarm.severity,
        is_silenced: matches!(alarm.cause, Cause::Notice { is_silenced: true, .. }),
        sentence: super::voice(view, None).sentence(&wording(alarm, view.now)),
    };
    view.now.alarms().iter().map(describe).collect()
}

/// Whether there was any.
pub fn tell_active(brief: &mut Brief, most: usize) -> bool {
    let alarms = brief.now.alarms();
    alarms.iter().take(most).for_each(|alarm| brief.say(wording(alarm, brief.now)));
    if alarms.len() > most {
        brief.say(phrase!("there are {} more alarms, none worse", alarms.len() - most));
    }
    !alarms.is_empty()
}

pub fn active(brief: &mut Brief) {
    let is_up = brief.now.vessel.link() == Link::Up;
    if !is_up && !brief.now.alarms().is_empty() {
        brief.regret("these are the last known");
    }
    if tell_active(brief, MOST_SPOKEN) {
        return;
    }
    if !is_up {
        return brief.regret("I can't tell whether there are alarms");
    }
    // The server clears the alarm of a sensor that has died.
    let zoned =
        brief.now.channels().filter(|channel| channel.meta.has_zones && !channel.path.starts_with("propulsion."));
    let blind = zoned.filter_map(|channel| brief.now.read(channel)).filter(|reading| !reading.is_live());
    let mut blind: Vec<Term> = blind.take(3).map(|reading| name_of_path(brief.now, &reading.path)).collect();
    if blind.is_empty() {
        blind = status::silent_instruments(brief).into_iter().take(3).map(|(name, _)| name.into()).collect();
    }
    match blind {
        _ if !brief.now.is_hearing() => {
            brief.regret("no alarms are raised, but no instrument is reporting, so that is no all-clear")
        }
        blind if blind.is_empty() => brief.say("no alarms are active"),
        blind => brief.say(phrase!("no alarms are active, but I have no current reading of the {}", Term::List(blind))),
    }
}

pub fn past(brief: &mut Brief, stretch: &Stretch) {
    let Ok(events) = brief.view.history.events(stretch.from, brief.now.time) else {
        return brief.regret("I can't read the record of alarms");
    };
    let raised: Vec<_> = events
        .iter()
        .filter(|event| event.at <= stretch.to)
        .filter_map(|event| Some((event.severity?, event)))
        .collect();
    if raised.is_empty() {
        brief.say(phrase!("I recorded no new alarms {}", &stretch.label));
        if !brief.now.alarms().is_empty() {
            active(brief);
        }
        return;
    }
    brief.say(phrase!(
        "there {} {}",
        if raised.len() == 1 { "was 1 alarm".into() } else { phrase!("were {} alarms", raised.len()) },
        &stretch.label
    ));
    // A busy channel brings many close passes, which must not crowd out the rest.
    let (passes, mut others): (Vec<_>, Vec<_>) =
        raised.into_iter().rev().partition(|(_, event)| event.key.starts_with("leadsman.collision."));
    if passes.len() > 1 {
        brief.say(phrase!("{} were risks of collision", passes.len()));
    } else {
        others.extend(passes);
    }
    others.sort_by_key(|(severity, _)| std::cmp::Reverse(*severity));
    for (severity, event) in others.iter().take(MOST_SPOKEN) {
        let about = Term::Outside(event.about.clone());
        let what = match event.key.strip_prefix("leadsman.").map(|own| own.split('.').collect::<Vec<_>>()).as_deref() {
            Some(["anchor", "dragging"]) => "dragging anchor".into(),
            Some(["anchor", _]) => "no fix at anchor".into(),
            Some(["collision", ..]) => phrase!("risk of collision with {}", about),
            Some(_) => phrase!("distress signal from {}", about),
            None => phrase!("{}: {}", level(*severity), notice(&event.key, &event.about)),
        };
        let cleared =
            events.iter().find(|later| later.key == event.key && later.at >= event.at && later.severity.is_none());
        let end = cleared
            .map_or("still active".into(), |cleared| phrase!("cleared after {}", Term::Span(cleared.at - event.at)));
        brief.say(phrase!("at {}, {}, {}", Term::Clock(event.at), what, end));
    }
}

/// The watch may have been moved or cleared since, so only the record of alarms can tell.
pub fn dragged(brief: &mut Brief, stretch: &Stretch) {
    let events = brief.view.history.events(stretch.from, stretch.to).unwrap_or_default();
    if let Some(first) = events.iter().find(|event| event.key == "leadsman.anchor.dragging" && event.severity.is_some())
    {
        brief.say(phrase!("I raised the dragging alarm at {}", Term::Clock(first.at)));
    }
}

pub fn fields(brief: &mut Brief) {
    let mut listed = Vec::new();
    for alarm in brief.now.alarms() {
        let message = match &alarm.cause {
            Cause::Notice { message, .. } => (*message).to_owned(),
            _ => brief.report.voice.sentence(&wording(&alarm, brief.now)),
        };
        let since = timestamp(alarm.since.unwrap_or(brief.now.time)).to_string();
        brief.report.rows.push(vec![
            <&str>::from(alarm.severity).to_owned(),
            printable(&alarm.key()),
            printable(&message),
        ]);
        listed.push(json!({ "path": alarm.key(), "state": alarm.severity, "message": message, "timestamp": since }));
    }
    brief.field("alarms", listed);
}
