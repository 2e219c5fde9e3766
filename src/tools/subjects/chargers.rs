//! What charges the batteries, and the inverter.

use crate::measure::Dimension;
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::Brief;
use crate::tools::instances;
use crate::vessel::Group;
use crate::vessel::Quantity::{self, *};

fn readings(group: Group) -> &'static [Quantity] {
    match group {
        Group::Solar => &[SolarPower, SolarCurrent, SolarMode],
        Group::Alternator => &[AlternatorCurrent, AlternatorPower, AlternatorVoltage],
        Group::Charger => &[ChargerCurrent, ChargerPower, ChargerVoltage, ChargerMode],
        _ => &[InverterPower, InverterCurrent, InverterVoltage, InverterMode],
    }
}

pub fn devices(brief: &mut Brief, group: Group) {
    let quantities = readings(group);
    brief.each(group, quantities, |brief, device| {
        let values: Vec<Term> =
            quantities.iter().filter_map(|&quantity| brief.live_of(quantity, device.path)).collect();
        if values.is_empty() {
            brief.tell(quantities, Some(device));
        } else {
            brief.say(phrase!("{} shows {}", device.with_article(), Term::Series(values)));
        }
    });
}

pub fn solar(brief: &mut Brief) {
    let arrays = instances::all(brief.view, Group::Solar);
    let Some(total) = brief.query.which.is_empty().then(|| brief.live(SolarTotal)).flatten() else {
        return match brief.now.get(SolarTotal) {
            Some(_) if arrays.is_empty() => brief.tell(&[SolarTotal], None),
            _ => devices(brief, Group::Solar),
        };
    };
    let amps = arrays.first().filter(|_| arrays.len() == 1).and_then(|array| brief.live_of(SolarCurrent, array.path));
    brief.say(phrase!("the solar panels are putting out {}{}", total, amps.map(|amps| phrase!(", {}", amps))));
}

/// Whether every controller counts it.
pub fn yield_today(brief: &mut Brief) -> bool {
    let (arrays, _) = instances::pick(brief.view, Group::Solar, &brief.query.which);
    let total: Option<f64> = arrays.iter().map(|array| brief.number_of(SolarYield, array.path)).sum();
    let Some(total) = total.filter(|_| !arrays.is_empty()) else { return false };
    let whose = if brief.query.which.is_empty() {
        "the solar panels have".into()
    } else {
        phrase!("{} has", arrays[0].with_article())
    };
    brief.say(phrase!("{} made {} today", whose, Term::Amount(total, Dimension::Energy)));
    true
}

/// Most boats know their alternator only by the voltage that the engine reports.
pub fn alternators(brief: &mut Brief) {
    let engines = brief.now.instances(Group::Engine);
    let is_on_engine = engines.iter().any(|engine| brief.now.get_of(EngineVoltage, engine).is_some());
    if brief.now.instances(Group::Alternator).is_empty() && is_on_engine {
        super::readings::quantity(brief, EngineVoltage);
    } else {
        devices(brief, Group::Alternator);
    }
}

/// The specification has no path for shore power, so it is known by the names that makers give it.
pub fn shore(brief: &mut Brief) {
    let is_inlet = |path: &str| {
        let is_ac =
            path.starts_with("electrical.") && !path.starts_with("electrical.chargers.") || path.contains(".acin.");
        is_ac && ["shore", "grid", ".acin."].iter().any(|name| path.to_lowercase().contains(name))
    };
    let readings: Vec<_> = brief
        .now
        .channels()
        .filter(|channel| is_inlet(&channel.path))
        .filter_map(|channel| brief.now.read(channel))
        .collect();
    let of = |dimension| {
        readings
            .iter()
            .filter(|reading| reading.dimension == dimension && !reading.path.contains("imit"))
            .min_by_key(|reading| reading.status)
    };
    let Some(main) = of(Dimension::Voltage).or(of(Dimension::Power)).or(of(Dimension::Current)) else {
        brief.regret("I have no reading of shore power");
        if !brief.now.instances(Group::Charger).is_empty() {
            devices(brief, Group::Charger);
        }
        return;
    };
    let Some(value) = main.number() else { return brief.tell_reading("shore power".into(), Some(main)) };
    let verdict = match main.dimension {
        Dimension::Voltage if value < 70.0 => "shore power is off, at {}",
        _ if value == 0.0 => "no shore power is being drawn: {}",
        _ => "shore power is on, at {}",
    };
    let parts =
        [Dimension::Voltage, Dimension::Current, Dimension::Power, Dimension::Frequency].into_iter().filter_map(of);
    let parts = parts.filter(|reading| reading.is_live()).map(|reading| brief.value(reading)).collect();
    brief.say(phrase!(verdict, Term::Series(parts)));
}

pub fn all(brief: &mut Brief) {
    let before = brief.report.facts.len();
    if brief.now.get(SolarTotal).is_some() || !brief.now.instances(Group::Solar).is_empty() {
        solar(brief);
    }
    for group in [Group::Charger, Group::Alternator] {
        if !brief.now.instances(group).is_empty() {
            devices(brief, group);
        }
    }
    if brief.report.facts.len() == before {
        brief.regret("I have no reading of any solar array, charger or alternator");
    }
}
