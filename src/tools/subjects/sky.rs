//! The time at the boat, and the sun.

use crate::boat::{Sun, View, zone_at};
use crate::measure::{DAY, EARLIEST_CLOCK, Position, Unit, timestamp};
use crate::phrase;
use crate::speech::{Style, Term, Voice};
use crate::tools::brief::Brief;
use crate::tools::words::Period;
use crate::vessel::Quantity;
use jiff::tz::TimeZone;

/// However old: a boat leaves its time zone slowly.
fn place(view: View) -> Option<Position> {
    view.now.sent(Quantity::Position, "")?.last?.place()
}

pub fn voice(view: View, asked: Option<Unit>) -> Voice {
    Voice { units: view.config.units, asked, style: Style::Spoken, now: view.now.time, zone: place(view).map(zone_at) }
}

fn written(brief: &Brief, zone: Option<TimeZone>, format: &str) -> String {
    timestamp(brief.now.time).to_zoned_datetime(zone.unwrap_or(TimeZone::UTC)).strftime(format).to_string()
}

fn is_clock_set(brief: &mut Brief) -> bool {
    if brief.now.time < EARLIEST_CLOCK {
        brief.regret("I can't tell: this computer's clock has not been set");
    }
    brief.now.time >= EARLIEST_CLOCK
}

pub fn time(brief: &mut Brief) {
    if !is_clock_set(brief) {
        return;
    }
    let clock = Term::Clock(brief.now.time);
    match brief.report.voice.zone {
        Some(_) => brief.say(phrase!("it is {} local time", clock)),
        None => brief.say(phrase!("it is {}: I have no position to tell the local time by", clock)),
    }
}

pub fn date(brief: &mut Brief) {
    if is_clock_set(brief) {
        let zone = brief.report.voice.zone.clone();
        let by = zone.is_none().then(|| " by UTC".into());
        brief.say(phrase!("it is {}{}", Term::Words(written(brief, zone, "%A %-d %B %Y").into()), by));
    }
}

pub fn utc(brief: &mut Brief) {
    if !is_clock_set(brief) {
        return;
    }
    let local = brief.report.voice.zone.as_ref().map(|zone| {
        match i64::from(zone.to_offset(timestamp(brief.now.time)).seconds()) * 1000 {
            0 => ", which is local time too".into(),
            ahead @ 1.. => phrase!(", and local time is {} ahead", Term::Span(ahead)),
            behind => phrase!(", and local time is {} behind", Term::Span(-behind)),
        }
    });
    brief.say(phrase!("it is {} UTC{}", Term::Words(written(brief, None, "%H:%M").into()), local));
}

pub fn sun(brief: &mut Brief, rises: bool) {
    let name = if rises { "sunrise" } else { "sunset" };
    let Some(place) = place(brief.view) else {
        return brief.regret(phrase!("I have no position to work out {} from", name));
    };
    if !is_clock_set(brief) {
        return;
    }
    let now = brief.now.time;
    let is_past = brief.query.is_about_the_past();
    let after = match brief.query.period {
        Some(Period::Day { back, .. }) => {
            let day =
                timestamp(now - back * DAY).to_zoned_datetime(brief.report.voice.zone.clone().unwrap_or(TimeZone::UTC));
            day.start_of_day().map_or(now, |start| start.timestamp().as_millisecond())
        }
        _ if is_past => now - DAY,
        _ => now,
    };
    let found = Sun(place).next(rises, after);
    brief.field(name, found.map(|at| timestamp(at).to_string()));
    match (found, Sun(place).is_up(now)) {
        (Some(at), _) if at < now => {
            brief.say(phrase!("{} was at {}, {} ago", name, Term::Clock(at + 30_000), Term::Span(now - at)))
        }
        (Some(at), _) if brief.query.is_called => brief.say(phrase!("{} {}", name, Term::Clock(at + 30_000))),
        (Some(at), _) => brief.say(phrase!("{} is at {}, in {}", name, Term::Clock(at + 30_000), Term::Span(at - now))),
        (None, Some(true)) => brief.say("the sun stays up all day and night here, and does not set"),
        (None, Some(false)) => brief.say("the sun stays down all day here, and does not rise"),
        (None, None) => brief.regret(phrase!("I can't work out {} for this date", name)),
    }
}

pub fn fields(brief: &mut Brief) {
    let zone = brief.report.voice.zone.clone();
    brief.field("iana_timezone", zone.as_ref().and_then(TimeZone::iana_name).unwrap_or("UTC"));
    brief.field("display", written(brief, zone, "%H:%M"));
}
