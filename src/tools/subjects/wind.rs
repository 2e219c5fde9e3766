//! Wind: true and apparent, side and tack, Beaufort.

use super::readings;
use crate::measure::{Dimension, KNOT};
use crate::phrase;
use crate::speech::{Term, compass_point};
use crate::tools::Topic;
use crate::tools::brief::Brief;
use crate::vessel::Quantity::*;
use crate::vessel::Reading;

/// Each force's name, and the whole knots at which the next begins.
const BEAUFORT: [(&str, f64); 13] = [
    ("calm", 1.0),
    ("light air", 4.0),
    ("a light breeze", 7.0),
    ("a gentle breeze", 11.0),
    ("a moderate breeze", 17.0),
    ("a fresh breeze", 22.0),
    ("a strong breeze", 28.0),
    ("a near gale", 34.0),
    ("a gale", 41.0),
    ("a severe gale", 48.0),
    ("a storm", 56.0),
    ("a violent storm", 64.0),
    ("a hurricane", f64::INFINITY),
];

fn force(speed: f64) -> usize {
    BEAUFORT.iter().position(|step| (speed / KNOT).round() < step.1).unwrap_or(12)
}

fn true_speed(brief: &Brief) -> Option<Reading> {
    brief.best(Topic::TrueSpeed.quantities(), "").filter(Reading::is_live)
}

fn true_name(speed: &Reading) -> &'static str {
    if speed.quantity == Some(GroundWindSpeed) { "true wind over the ground" } else { "true wind" }
}

/// Such as "from the north-west, 315 degrees true".
fn from(brief: &mut Brief) -> Option<Term> {
    let direction = brief.best(&[WindDirection, WindDirectionMagnetic], "")?;
    Some(phrase!("from the {}, {}", compass_point(direction.number()?), brief.value(&direction)))
}

/// Such as "12 knots from the west, 270 degrees true", where the true wind is live.
pub fn blowing(brief: &mut Brief) -> Option<Term> {
    let speed = true_speed(brief)?;
    let angle =
        |brief: &mut Brief| Some(phrase!(", {}", brief.live(TrueWindAngle).or_else(|| brief.live(GroundWindAngle))?));
    let whence = from(brief).map(|from| phrase!(" {}", from)).or_else(|| angle(brief));
    Some(phrase!("the {} is {}{}", true_name(&speed), brief.value(&speed), whence))
}

pub fn true_wind(brief: &mut Brief) {
    match blowing(brief) {
        Some(blowing) => brief.say(blowing),
        None => readings::best(brief, Topic::TrueSpeed.quantities()),
    }
}

pub fn apparent(brief: &mut Brief) {
    let Some(speed) = brief.live(ApparentWindSpeed) else { return readings::best(brief, &[ApparentWindSpeed]) };
    let angle = brief.live(ApparentWindAngle).map(|angle| phrase!(", {}", angle));
    brief.say(phrase!("the apparent wind is {}{}", speed, angle));
}

pub fn wind(brief: &mut Brief) {
    let (blowing, has_apparent) = (blowing(brief), brief.now.live(ApparentWindSpeed).is_some());
    brief.field("beaufort", true_speed(brief).and_then(|speed| speed.number()).map(force));
    match blowing {
        Some(blowing) if brief.query.is_one_of_several => return brief.say(blowing),
        Some(blowing) => brief.say(blowing),
        None if has_apparent => {}
        None => {
            lacking(brief);
            if let Some(from) = from(brief) {
                brief.say(phrase!("the wind is {}", from));
            }
        }
    }
    if has_apparent {
        apparent(brief);
    }
}

fn lacking(brief: &mut Brief) {
    match brief.best(Topic::Wind.quantities(), "") {
        Some(_) => brief.tell(Topic::Wind.quantities(), None),
        None => brief.tell_reading("wind speed".into(), None),
    }
}

pub fn speeds(brief: &mut Brief) {
    let real = true_speed(brief).map(|speed| phrase!("the {} is {}", true_name(&speed), brief.value(&speed)));
    let apparent = brief.live(ApparentWindSpeed).map(|speed| phrase!("the apparent wind is {}", speed));
    match real.into_iter().chain(apparent).collect::<Vec<_>>() {
        speeds if speeds.is_empty() => lacking(brief),
        speeds => brief.say(Term::List(speeds)),
    }
}

pub fn direction(brief: &mut Brief) {
    if let Some(from) = from(brief) {
        return brief.say(phrase!("the wind is {}", from));
    }
    if brief.is_live(Topic::WindAngle.quantities()) {
        angles(brief);
        brief.regret("I have no compass direction for it");
    } else if brief.best(Topic::WindFrom.quantities(), "").is_some() {
        brief.tell(Topic::WindFrom.quantities(), None);
    } else {
        brief.tell(&[WindDirection], None);
    }
}

pub fn angles(brief: &mut Brief) {
    let apparent = brief.live(ApparentWindAngle).map(|angle| phrase!("the apparent wind angle is {}", angle));
    let real = brief.live(TrueWindAngle).map(|angle| phrase!("the true wind angle is {}", angle));
    match apparent.into_iter().chain(real).collect::<Vec<_>>() {
        angles if angles.is_empty() => brief.tell(Topic::WindAngle.quantities(), None),
        angles => brief.say(Term::List(angles)),
    }
}

pub fn tack(brief: &mut Brief) {
    let is_aside = brief.query.topics.contains(&Topic::Wind);
    let reading = brief.best(Topic::Tack.quantities(), "");
    let Some((angle, reading)) = reading.and_then(|reading| Some((reading.number()?, reading))) else {
        if !is_aside {
            brief.regret("I can't tell which tack we are on");
            brief.tell(Topic::Tack.quantities(), None);
        }
        return;
    };
    let side = if angle < 0.0 { "port" } else { "starboard" };
    let point = brief.now.live(TrueWindAngle).map(|angle| match angle.abs().to_degrees() {
        ..55.0 => ", close-hauled",
        ..80.0 => ", on a close reach",
        ..110.0 => ", on a beam reach",
        ..155.0 => ", on a broad reach",
        _ => ", running",
    });
    let is_sailing = brief.now.is_under_way() != Some(false) && !super::engine::is_motoring(brief.view);
    let verdict = match angle.abs().to_degrees() {
        ..10.0 => "we are head to wind".into(),
        _ if is_sailing => phrase!("we are on {} tack{}", side, point.map(Term::from)),
        _ => phrase!("the wind is on the {} side, as on {} tack", side, side),
    };
    brief.field("side", side);
    if !is_aside {
        let (name, value) = (reading.quantity.map_or("", |quantity| quantity.row().name), brief.value(&reading));
        brief.say(phrase!("{}: the {} is {}", verdict, name, value));
    } else if is_sailing {
        brief.say(verdict);
    }
}

pub fn beaufort(brief: &mut Brief) {
    match true_speed(brief).and_then(|reading| Some((reading.number()?, reading))) {
        Some((speed, reading)) => {
            brief.cite(&reading);
            let (force, speed) = (force(speed), Term::Amount(speed, Dimension::WindSpeed));
            brief.say(phrase!(
                "it is force {}, {}: the {} is {}",
                force,
                BEAUFORT[force].0,
                true_name(&reading),
                speed
            ));
        }
        None => true_wind(brief),
    }
}
