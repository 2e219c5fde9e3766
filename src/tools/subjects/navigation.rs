//! Position, speeds, course, heading, current, heel, log and autopilot.

use super::history;
use crate::measure::{DAY, Dimension, KNOT, signed};
use crate::phrase;
use crate::speech::{Term, compass_point};
use crate::tools::Topic;
use crate::tools::brief::Brief;
use crate::tools::words::Stretch;
use crate::vessel::Quantity::{self, *};
use crate::vessel::{Reading, Value};

pub fn position(brief: &mut Brief) {
    let fix = brief.now.get(Position);
    match fix.as_ref().and_then(|fix| Some((fix, fix.age?))) {
        Some((fix, _)) if fix.is_live() => {
            let place = brief.value(fix);
            brief.say(phrase!("our position is {}", place));
            brief.tell_rival(fix);
        }
        Some((fix, age)) => {
            let place = brief.value(fix);
            brief.regret(phrase!(
                "I have no current position: the last GPS fix, {} ago, was {}",
                Term::Span(age),
                place
            ));
        }
        None => brief.tell(&[Position], None),
    }
}

pub fn fix(brief: &mut Brief) {
    if brief.now.position().is_none() {
        return position(brief);
    }
    let details = [(FixQuality, "{}"), (Satellites, "{} satellites"), (Dilution, "horizontal dilution {}")];
    let told: Vec<_> =
        details.into_iter().filter_map(|(quantity, template)| Some(phrase!(template, brief.live(quantity)?))).collect();
    if told.is_empty() {
        return brief.regret("the GPS is giving a position, but no satellite count or fix quality");
    }
    brief.say(phrase!("the GPS is giving a position: {}", Term::Series(told)));
}

pub fn speed(brief: &mut Brief) {
    let ground = brief.live(SpeedOverGround).map(|speed| phrase!("{} over the ground", speed));
    let water = brief.live(SpeedThroughWater).map(|speed| phrase!("{} through the water", speed));
    match ground.into_iter().chain(water).collect::<Vec<_>>() {
        speeds if speeds.is_empty() => brief.tell(Topic::Speed.quantities(), None),
        speeds => brief.say(phrase!("our speed is {}", Term::List(speeds))),
    }
}

/// Whether either of a true and a magnetic bearing was live.
fn both_norths(brief: &mut Brief, template: &'static str, pair: [Quantity; 2]) -> bool {
    let readings: Vec<Reading> =
        pair.into_iter().filter_map(|quantity| brief.now.get(quantity)).filter(Reading::is_live).collect();
    if !readings.is_empty() {
        let bearings = readings.iter().map(|reading| brief.value(reading)).collect();
        brief.say(phrase!(template, Term::Series(bearings)));
    }
    readings.iter().for_each(|reading| brief.tell_rival(reading));
    !readings.is_empty()
}

pub fn heading(brief: &mut Brief) {
    if both_norths(brief, "our heading is {}", [Heading, HeadingMagnetic]) {
        return;
    }
    match brief.best(&[Heading, HeadingMagnetic], "") {
        Some(_) => brief.tell(&[Heading, HeadingMagnetic], None),
        None => brief.tell_reading("heading".into(), None),
    }
    if brief.now.is_under_way() == Some(true) && brief.now.live(Course).is_some() {
        course(brief);
    }
}

pub fn course(brief: &mut Brief) {
    if brief.now.is_under_way() == Some(false) {
        brief.say("we are not moving, so there is no course over the ground");
    } else {
        brief.tell(Topic::Track.quantities(), None);
        if brief.is_live(Topic::Track.quantities()) {
            return;
        }
    }
    both_norths(brief, "our heading is {}", [Heading, HeadingMagnetic]);
}

pub fn current(brief: &mut Brief) {
    let is_sent = brief.now.sent(Drift, "").is_some_and(|drift| drift.is_live());
    let along =
        brief.now.live(SpeedOverGround).zip(brief.now.live(SpeedThroughWater)).map(|(ground, water)| ground - water);
    let verdict = |along: f64| match Term::Change(along, Dimension::Speed) {
        size if along >= 0.15 * KNOT => phrase!("fair, {} with us", size),
        size if along <= -0.15 * KNOT => phrase!("foul, {} against us", size),
        _ => "across our course".into(),
    };
    // A sender's empty fields can arrive as no current at all, setting north.
    let is_blank = is_sent && brief.now.live(Drift) == Some(0.0) && brief.now.live(Set) == Some(0.0);
    let set = brief.best(&[Set, SetMagnetic], "").filter(|set| set.is_live() && !is_blank);
    let is_under_way = brief.now.is_under_way() == Some(true);
    match (brief.number(Drift).filter(|_| !is_blank), set) {
        (Some(drift), _) if drift < 0.15 * KNOT => {
            brief.say(phrase!("there is next to no current: {}", Term::Amount(drift, Dimension::Speed)));
        }
        (Some(drift), Some(set)) => {
            let towards = set.number().unwrap_or_default();
            let ahead = brief.now.live(Course).or(brief.now.live(Heading)).filter(|_| is_under_way);
            let help = ahead.map(|ahead| phrase!(": it is {}", verdict(drift * signed(towards - ahead).cos())));
            let (drift, set) = (Term::Amount(drift, Dimension::Speed), brief.value(&set));
            brief.say(phrase!("the current is {}, setting {}, {}{}", drift, compass_point(towards), set, help));
        }
        (Some(_), None) => brief.tell(&[Drift], None),
        (None, _) => match along.filter(|_| is_under_way && brief.now.live(SpeedThroughWater) > Some(0.1)) {
            Some(along) if along.abs() < 0.15 * KNOT => {
                brief.say("going by our two speeds, there is next to no current along our course")
            }
            Some(along) => brief.say(phrase!("going by our two speeds, the current is {}", verdict(along))),
            None if is_blank || brief.now.get(Drift).is_none() => {
                brief.regret("I have no reading of the current, and too little to work it out from")
            }
            None => brief.tell(&[Drift], None),
        },
    }
}

pub fn heel(brief: &mut Brief) {
    match brief.number(Heel) {
        Some(angle) if angle.abs().to_degrees() < 0.5 => brief.say("we are upright, with 0 degrees of heel"),
        Some(angle) => brief.say(phrase!("we are heeling {}", Term::Amount(angle, Dimension::Side))),
        None => brief.tell(&[Heel], None),
    }
}

fn logs(brief: &mut Brief) -> bool {
    let logs: Vec<_> = [Trip, Log]
        .into_iter()
        .filter_map(|log| Some(phrase!("the {} reads {}", log.row().name, brief.live(log)?)))
        .collect();
    if !logs.is_empty() {
        brief.say(Term::List(logs.clone()));
    }
    !logs.is_empty()
}

pub fn log(brief: &mut Brief) {
    let has_trip = brief.now.live(Trip).is_some();
    if !(logs(brief) && (has_trip || brief.now.get(Position).is_none())) {
        history::distance_run(brief, &Stretch::last(DAY, brief.now.time), true);
    }
}

pub fn autopilot(brief: &mut Brief) {
    let Some(state) = brief.best(&[PilotState, PilotEngaged, PilotMode], "").filter(Reading::is_live) else {
        return brief.tell(&[PilotState, PilotEngaged, PilotMode], None);
    };
    let word = |reading: &Reading| reading.live().and_then(Value::text).map(str::to_lowercase);
    let engaged = brief.now.get(PilotEngaged).and_then(|engaged| engaged.live().cloned());
    let is_on = match word(&state).as_deref() {
        _ if engaged.is_some() => engaged == Some(Value::Flag(true)),
        Some("standby" | "off" | "disabled" | "manual" | "off-line" | "offline") => false,
        Some("auto" | "wind" | "route" | "track" | "nav" | "enabled" | "on" | "engaged" | "nodrift") => true,
        _ => return brief.tell(&[PilotState, PilotMode], None),
    };
    brief.cite(&state);
    brief.field("autopilot_engaged", is_on);
    if !is_on {
        return brief.say("the autopilot is on standby, and not steering");
    }
    let mode = brief
        .now
        .get(PilotMode)
        .as_ref()
        .and_then(word)
        .or(word(&state))
        .filter(|mode| !["enabled", "on", "engaged"].contains(&&**mode));
    let targets: &[Quantity] = match mode.as_deref() {
        Some(mode) if mode.contains("wind") => &[PilotWindAngle],
        _ => &[PilotHeading, PilotHeadingMagnetic],
    };
    let target =
        targets.iter().find_map(|&target| brief.live(target)).map(|target| phrase!(", steering to {}", target));
    brief.say(phrase!(
        "the autopilot is engaged{}{}",
        mode.map(|mode| phrase!(" in {} mode", Term::Outside(mode))),
        target
    ));
}

pub fn all(brief: &mut Brief) {
    position(brief);
    type Tell = fn(&mut Brief);
    let parts: [(&[Quantity], Tell); 7] = [
        (Topic::Speed.quantities(), speed),
        (Topic::Track.quantities(), course),
        (&[Heading, HeadingMagnetic], heading),
        (&[Drift], current),
        (&[Heel], heel),
        (&[Trip, Log], |brief| _ = logs(brief)),
        (&[PilotState, PilotEngaged], autopilot),
    ];
    for (quantities, tell) in parts {
        if brief.best(quantities, "").is_some_and(|reading| reading.last.is_some()) {
            tell(brief);
        }
    }
}
