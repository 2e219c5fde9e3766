//! Batteries: charge, charging or discharging, and for how long.

use super::trend::Trend;
use crate::measure::{DAY, Dimension, HOUR, MINUTE, Millis, millis};
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::{Brief, name};
use crate::tools::instances::{self, Instance};
use crate::vessel::Quantity::{self, *};
use crate::vessel::{Group, Reading};

/// In amps: less than a shunt can tell from nothing.
const IDLE: f64 = 0.05;
const VITALS: [Quantity; 3] = [Charge, BatteryVoltage, BatteryCurrent];

fn flow(amps: f64) -> Term {
    let size = Term::Change(amps, Dimension::Current);
    match amps {
        IDLE.. => phrase!("charging at {}", size),
        _ if amps <= -IDLE => phrase!("discharging at {}", size),
        _ => phrase!("idle at {}", size),
    }
}

/// To empty where it is discharging, to full where it is charging.
pub fn time_to_go(brief: &Brief, bank: &str) -> Option<Millis> {
    let live = |quantity| brief.now.live_of(quantity, bank);
    let amps = live(BatteryCurrent).filter(|amps| amps.abs() >= IDLE)?;
    let by_monitor = live(BatteryTime).filter(|&seconds| amps < 0.0 && seconds > 0.0);
    let by_energy = || {
        let stored = live(BatteryEnergy)?;
        Some(if amps < 0.0 { stored } else { live(BatteryCapacity)? - stored } / live(BatteryPower)?.abs())
    };
    let by_slope = || {
        let trend = Trend::lately(brief, &brief.now.get_of(Charge, bank)?, HOUR, 15 * MINUTE)?;
        let rest = if amps < 0.0 { trend.to } else { 1.0 - trend.to };
        (!trend.is_steady && trend.change * amps > 0.0).then(|| rest / trend.change.abs() * trend.span as f64 / 1000.0)
    };
    by_monitor.or_else(by_energy).or_else(by_slope).map(millis).filter(|time| (1..100 * DAY).contains(time))
}

fn outlook(brief: &Brief, bank: &str, amps: f64) -> Option<Term> {
    let time = Term::Span(time_to_go(brief, bank)?);
    Some(if amps < 0.0 { phrase!(", with about {} left", time) } else { phrase!(", full in about {}", time) })
}

/// Such as "the house bank is at 66 percent, 12.4 volts", where any of it is live.
pub fn summary(brief: &mut Brief, bank: &Instance, with_outlook: bool) -> Option<Term> {
    let levels: Vec<Term> =
        [Charge, BatteryVoltage].into_iter().filter_map(|vital| brief.live_of(vital, bank.path)).collect();
    let amps = brief.number_of(BatteryCurrent, bank.path);
    let outlook = amps.filter(|_| with_outlook).and_then(|amps| outlook(brief, bank.path, amps));
    let levels = (!levels.is_empty()).then(|| phrase!("at {}", Term::Series(levels)));
    let parts: Vec<Term> = levels.into_iter().chain(amps.map(flow)).collect();
    (!parts.is_empty()).then(|| phrase!("{} is {}{}", bank.with_article(), Term::Series(parts), outlook))
}

pub fn state(brief: &mut Brief) {
    let is_short =
        instances::pick(brief.view, Group::Battery, &brief.query.which).0.len() <= 2 && !brief.query.is_one_of_several;
    brief.each(Group::Battery, &VITALS, |brief, bank| {
        let Some(summary) = summary(brief, bank, is_short) else { return brief.tell(&VITALS, Some(bank)) };
        brief.say(summary);
        match (brief.now.get_of(Charge, bank.path), brief.now.get_of(BatteryVoltage, bank.path)) {
            (Some(charge), _) if !charge.is_live() && charge.last.is_some() => brief.tell(&[Charge], Some(bank)),
            (_, Some(volts)) => brief.tell_rival(&volts),
            _ => {}
        }
    });
}

pub fn charge(brief: &mut Brief) {
    brief.each(Group::Battery, &[Charge], |brief, bank| match brief.live_of(Charge, bank.path) {
        Some(charge) => {
            let flow = brief.number_of(BatteryCurrent, bank.path).map(|amps| phrase!(", {}", flow(amps)));
            brief.say(phrase!("{} is at {}{}", bank.with_article(), charge, flow));
        }
        None => without(brief, bank, Charge),
    });
}

/// Says that a reading is lacking, and gives the voltage as what there is.
fn without(brief: &mut Brief, bank: &Instance, quantity: Quantity) {
    brief.tell_reading(name(quantity, Some(bank)), brief.now.get_of(quantity, bank.path).as_ref());
    if let Some(volts) = brief.live_of(BatteryVoltage, bank.path) {
        brief.say(phrase!("its voltage is {}", volts));
    }
}

pub fn charging(brief: &mut Brief) {
    brief.each(Group::Battery, &[BatteryCurrent], |brief, bank| match brief.number_of(BatteryCurrent, bank.path) {
        Some(amps) => {
            let power = brief
                .now
                .live_of(BatteryPower, bank.path)
                .map(|watts| phrase!(", {}", Term::Change(watts, Dimension::Power)));
            let charge = brief.live_of(Charge, bank.path).map(|charge| phrase!(", and is at {}", charge));
            brief.say(phrase!("{} is {}{}{}", bank.with_article(), flow(amps), power, charge));
        }
        None => {
            brief.regret("I can't tell what is going in or out");
            without(brief, bank, BatteryCurrent);
        }
    });
}

pub fn time_left(brief: &mut Brief, to_full: bool) {
    brief.each(Group::Battery, &[BatteryCurrent, BatteryTime], |brief, bank| {
        let amps = brief.number_of(BatteryCurrent, bank.path);
        let charge = brief.live_of(Charge, bank.path).map(|charge| phrase!(" at {} and", charge));
        match (amps, brief.live_of(BatteryTime, bank.path)) {
            (Some(amps), _) => {
                let outlook = outlook(brief, bank.path, amps);
                let is_as_asked = amps.abs() >= IDLE && (amps > 0.0) == to_full;
                brief.say(phrase!("{} is{} {}{}", bank.with_article(), charge, flow(amps), outlook.clone()));
                match (is_as_asked, outlook) {
                    (true, None) => brief.regret("I can't tell for how long without its capacity or more history"),
                    (false, _) if to_full => brief.say("it is not filling"),
                    _ => {}
                }
            }
            (None, Some(time)) if !to_full => brief.say(phrase!("{} has about {} left", bank.with_article(), time)),
            (None, _) => {
                brief.regret("I can't tell how long");
                without(brief, bank, BatteryCurrent);
            }
        }
    });
}

/// The fields describe one bank: the named one, else `0`, else the only one, else the house bank.
pub fn fields(brief: &mut Brief) {
    let (banks, others) = instances::pick(brief.view, Group::Battery, &brief.query.which);
    let only = banks.first().filter(|_| banks.len() == 1);
    let bank =
        banks.iter().find(|bank| bank.id() == "0").or(only).or_else(|| banks.iter().find(|bank| bank.has("house")));
    let vitals = VITALS.map(|vital| bank.and_then(|bank| brief.now.get_of(vital, bank.path)));
    let newest = vitals.iter().flatten().min_by_key(|reading| (!reading.is_live(), reading.age)).cloned();
    let is_stale = newest.as_ref().is_some_and(|reading| !reading.is_live());
    brief.field("bank", bank.map(Instance::id).or(brief.query.which.first().map(String::as_str)));
    for (key, reading) in ["soc_fraction", "voltage", "current"].into_iter().zip(vitals) {
        let number = |reading: Reading| if is_stale { reading.known()?.number() } else { reading.number() };
        brief.field(key, reading.and_then(number));
    }
    brief.age_fields(newest.as_ref());
    if bank.is_none() {
        brief.field("available_banks", banks.iter().chain(&others).map(Instance::id).collect::<Vec<_>>());
    }
}
