//! The boat as a whole: what is wrong, who we are, and what to do in an emergency.

use super::{alarms, anchor, battery, depth, readings, tanks, traffic, weather, wind};
use crate::measure::{Dimension, Millis};
use crate::phrase;
use crate::speech::Term;
use crate::tools::Topic;
use crate::tools::brief::{Brief, rival};
use crate::tools::instances::{self, Instance};
use crate::vessel::Quantity::{self, *};
use crate::vessel::{Group, Hold, Link, Reading, Status};

const LOW_BATTERY: f64 = 0.2;
/// In volts, for 12 and 24 volt banks.
const FLAT: [std::ops::Range<f64>; 2] = [6.0..11.6, 18.0..23.2];
/// 100 degrees Celsius.
const HOT_ENGINE: f64 = 373.15;
/// Half a bar, at over 900 rpm.
const LOW_OIL: f64 = 50e3;
const FAST_IDLE: f64 = 15.0;
const LOW_TANK: f64 = 0.1;
const FULL_TANK: f64 = 0.9;
/// In metres, of whichever depth there is.
const SHALLOW: f64 = 1.0;

/// Instruments that have been heard and no longer are, with the age of their last reading. An engine is not among
/// them: it falls silent whenever it is stopped.
pub fn silent_instruments(brief: &Brief) -> Vec<(&'static str, Option<Millis>)> {
    let instruments: [(&str, &[Quantity]); 6] = [
        ("depth sounder", Topic::Depth.quantities()),
        ("GPS", &[Position]),
        ("compass", &[Heading, HeadingMagnetic]),
        ("wind instrument", Topic::Wind.quantities()),
        ("speed log", &[SpeedThroughWater]),
        ("barometer", &[Barometer]),
    ];
    let readings = instruments.into_iter().filter_map(|(name, quantities)| Some((name, brief.best(quantities, "")?)));
    let banks = brief.now.instances(Group::Battery).into_iter();
    let bank = banks.filter_map(|bank| brief.best(&[Charge, BatteryVoltage], bank)).find(|reading| !reading.is_live());
    let readings = readings.chain(bank.map(|reading| ("battery monitor", reading)));
    readings.filter(|(_, reading)| !reading.is_live()).map(|(name, reading)| (name, reading.age)).collect()
}

/// Lesser sensors that have stopped, or that send what can't be true.
fn silent_sensors(brief: &Brief) -> Vec<Term> {
    let watched = [SeaTemperature, AirTemperature, SpaceTemperature, Level, Heel, Rudder];
    let channels =
        brief.now.channels().filter(|channel| channel.quantity.is_some_and(|quantity| watched.contains(&quantity)));
    let has_failed =
        |reading: &Reading| reading.status == Status::Impossible || !reading.is_live() && reading.last.is_some();
    let failed = channels.filter_map(|channel| brief.now.read(channel)).filter(has_failed);
    failed.take(3).map(|reading| readings::path_name(brief, &reading.path)).collect()
}

fn concerns(brief: &mut Brief) -> Vec<Term> {
    let mut concerns = Vec::new();
    let silent = silent_instruments(brief);
    match &silent[..] {
        [] => {}
        [(name, Some(age))] => {
            concerns.push(phrase!("the {} has stopped: its last reading was {} ago", *name, Term::Span(*age)))
        }
        _ => concerns.push(phrase!(
            "I have no current reading from the {}",
            Term::List(silent.iter().map(|one| one.0.into()).collect())
        )),
    }
    let others = silent_sensors(brief);
    if !others.is_empty() {
        concerns.push(phrase!("I have no good reading of the {}", Term::List(others)));
    }
    if let Some((_, sounding)) = depth::sounding(brief).filter(|(depth, _)| depth.number() < Some(SHALLOW)) {
        concerns.push(phrase!("there is only {}", sounding));
    }
    if let Some((sounding, rival)) =
        depth::sounding(brief).and_then(|(depth, sounding)| Some((sounding, rival(&depth)?)))
    {
        concerns.push(phrase!("one sounder reads {}, but {}", sounding, rival));
    }
    concerns.extend(brief.now.anchorage().and_then(|anchorage| anchor::doubt(brief.now, anchorage.swing?)));
    let traffic = brief.now.traffic();
    concerns.extend(traffic::doubt(brief.now, &traffic).filter(|_| !traffic.iter().any(|seen| seen.is_risk)));
    for engine in instances::all(brief.view, Group::Engine) {
        let live = |quantity| brief.now.live_of(quantity, engine.path);
        if let Some(kelvin) = live(EngineTemperature).filter(|&kelvin| kelvin > HOT_ENGINE) {
            concerns.push(phrase!(
                "{} is hot, at {}",
                engine.with_article(),
                Term::Amount(kelvin, Dimension::Temperature)
            ));
        }
        if let Some(pascals) = live(OilPressure).filter(|&pascals| pascals < LOW_OIL && live(Revs) > Some(FAST_IDLE)) {
            concerns.push(phrase!(
                "{} has only {} of oil pressure",
                engine.with_article(),
                Term::Amount(pascals, Dimension::Pressure)
            ));
        }
    }
    for bank in instances::all(brief.view, Group::Battery) {
        let is_flat = |volts: &f64| FLAT.iter().any(|flat| flat.contains(volts));
        if let Some(volts) = brief.now.live_of(BatteryVoltage, bank.path).filter(is_flat) {
            concerns.push(phrase!("{} is low, at {}", bank.with_article(), Term::Amount(volts, Dimension::Voltage)));
        }
        if let Some(charge) = brief.now.live_of(Charge, bank.path).filter(|&charge| charge < LOW_BATTERY) {
            concerns.push(phrase!("{} is low, at {}", bank.with_article(), Term::Amount(charge, Dimension::Ratio)));
        }
    }
    for tank in instances::all(brief.view, Group::Tank) {
        let Some(level) = brief.now.live_of(Level, tank.path) else { continue };
        let word = match tanks::kind(&tank) {
            "fuel" | "freshWater" if level <= LOW_TANK => "low",
            "blackWater" | "wasteWater" if level >= FULL_TANK => "nearly full",
            _ => continue,
        };
        concerns.push(phrase!("{} is {}, at {}", tank.with_article(), word, Term::Amount(level, Dimension::Ratio)));
    }
    if let Some(trend) = weather::pressure_trend(brief).filter(|trend| trend.change <= -weather::QUICKLY) {
        let (change, span) = (Term::Change(trend.change, Dimension::AirPressure), Term::Span(trend.span));
        concerns.push(phrase!("the barometer is falling quickly: down {} in {}", change, span));
    }
    concerns.extend(brief.view.troubles.values().map(|trouble| Term::Outside(trouble.to_owned())));
    concerns
}

pub fn check(brief: &mut Brief) {
    let has_alarms = alarms::tell_active(brief, 3);
    let is_heard = brief.now.vessel.link() == Link::Up && brief.now.is_hearing();
    if !is_heard {
        brief.field("ok", false);
        brief.regret("no instrument is reporting, so I can't tell whether all is well");
        brief.report.facts.extend(brief.view.troubles.values().map(|trouble| Term::Outside(trouble.to_owned())));
        return;
    }
    let concerns = concerns(brief);
    let problems = concerns.len();
    brief.field("ok", !has_alarms && problems == 0);
    concerns.into_iter().take(5).for_each(|concern| brief.say(concern));
    if !has_alarms {
        brief.say(if problems == 0 { "no alarms are active, and I see nothing wrong" } else { "no alarms are active" });
    }
    // The more that is wrong, the fewer of the essentials are worth the time.
    let room = if brief.query.is_called { 4 } else { 6usize.saturating_sub(brief.report.facts.len()) };
    let swing =
        brief.now.anchorage().filter(|anchorage| anchorage.radius.is_some()).and_then(|anchorage| anchorage.swing);
    let holding = swing.filter(|swing| swing.hold == Hold::Holding);
    let banks = instances::all(brief.view, Group::Battery);
    let watts = |bank: &Instance| brief.now.live_of(BatteryPower, bank.path).map_or(0, |watts| watts.abs() as i64);
    // The one that is working hardest, which on an electric boat is the drive's.
    let main = banks
        .iter()
        .max_by_key(|bank| (brief.now.live_of(Charge, bank.path).is_some(), watts(bank), bank.has("house")));
    let essentials = [
        holding.map(|swing| phrase!("the anchor is holding, {} off", Term::Amount(swing.distance, Dimension::Length))),
        depth::sounding(brief)
            .filter(|(depth, _)| depth.number() >= Some(SHALLOW))
            .map(|sounding| phrase!("the depth is {}", sounding.1)),
        main.and_then(|bank| battery::summary(brief, bank, false)),
        wind::blowing(brief),
    ];
    essentials.into_iter().flatten().take(room).for_each(|essential| brief.say(essential));
}

fn particulars(brief: &mut Brief) -> Vec<Term> {
    let name = brief.live(Name).map(|name| phrase!("we are {}", name));
    let mmsi = brief.now.own_mmsi().map(|mmsi| phrase!("MMSI {}", Term::Outside(mmsi)));
    let call_sign = brief.live(CallSign).map(|sign| phrase!("call sign {}", sign));
    [name, mmsi, call_sign].into_iter().flatten().collect()
}

pub fn identity(brief: &mut Brief) {
    let particulars = particulars(brief);
    if particulars.is_empty() {
        return brief.regret("I have no name, MMSI or call sign for this boat");
    }
    brief.say(Term::Series(particulars));
    if brief.now.own_mmsi().is_none() {
        brief.regret("I have no MMSI for us");
    }
}

pub fn mayday(brief: &mut Brief) {
    brief.say("I can't transmit. Call mayday on channel 16");
    match brief.now.get(Position).filter(|fix| fix.last.is_some()) {
        Some(fix) if fix.is_live() => {
            let place = brief.value(&fix);
            brief.say(phrase!("our position is {}", place));
        }
        Some(fix) => {
            let (age, place) = (fix.age.map(|age| phrase!(", {} ago,", Term::Span(age))), brief.value(&fix));
            brief.say(phrase!("our last known position{} was {}", age, place));
        }
        None => brief.say("I have no position"),
    }
    let particulars = particulars(brief);
    if !particulars.is_empty() {
        brief.say(Term::Series(particulars));
    }
    if let Some(alarm) = brief.now.alarms().iter().find(|alarm| alarms::is_overboard(alarm)) {
        brief.say(alarms::wording(alarm, brief.now));
    }
}
