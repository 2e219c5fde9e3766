//! Engines, and how far they can take us.

use super::battery;
use crate::boat::View;
use crate::measure::{DAY, Dimension, KNOT, MINUTE, millis, seconds};
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::Brief;
use crate::tools::instances::{self, Instance};
use crate::vessel::Quantity::*;
use crate::vessel::{Group, Link, Status};

fn is_turning(view: View, engine: &str) -> bool {
    view.now.live_of(Revs, engine).is_some_and(|revs| revs != 0.0)
}

pub fn is_motoring(view: View) -> bool {
    instances::all(view, Group::Engine).iter().any(|engine| !engine.has("generator") && is_turning(view, engine.path))
}

/// Such as "the port engine is running at 1800 rpm". Where that can't be told, it says why instead.
fn motion(brief: &mut Brief, engine: &Instance) -> Option<Term> {
    let name = engine.with_article();
    let revs = brief.now.get_of(Revs, engine.path);
    match (&revs, brief.now.get_of(EngineState, engine.path)) {
        (Some(revs), _) if revs.number().is_some_and(|revs| revs != 0.0) => {
            return Some(phrase!("{} is running at {}", name, brief.value(revs)));
        }
        (Some(revs), _) if revs.is_live() => return Some(phrase!("{} is stopped, at {}", name, brief.value(revs))),
        // A state that is derived from the revs sticks when they stop coming, so it counts only by itself.
        (None, Some(state)) if state.is_live() => {
            let running = state.live().and_then(|state| state.text()) == Some("started");
            let word = brief.value(&state);
            return Some(phrase!("{} is {}", name, if running { "running".into() } else { word }));
        }
        (None, Some(_)) => brief.tell(&[EngineState], Some(engine)),
        _ => brief.tell(&[Revs], Some(engine)),
    }
    if revs.is_some_and(|revs| matches!(revs.status, Status::Stale | Status::Null))
        && brief.now.vessel.link() == Link::Up
    {
        brief.say(phrase!("{} is probably off", name));
    }
    None
}

pub fn running(brief: &mut Brief) {
    brief.each(Group::Engine, &[Revs, EngineState], |brief, engine| {
        if let Some(motion) = motion(brief, engine) {
            brief.say(motion);
        }
    });
}

/// How long it has been running, or stopped.
pub fn spell(brief: &mut Brief) {
    brief.each(Group::Engine, &[Revs], |brief, engine| {
        let Some(motion) = motion(brief, engine) else { return };
        let (now, is_running) = (brief.now.time, is_turning(brief.view, engine.path));
        let record = brief.view.history.buckets(&Revs.path(engine.path), now - 30 * DAY, now).unwrap_or_default();
        let since = if is_running {
            // A stopped engine may send nothing, so a gap ends a run too.
            let runs = record.chunk_by(|a, b| a.mean != 0.0 && b.start() - a.end() < 10 * MINUTE).next_back();
            runs.map(|run| {
                phrase!(
                    ", and has been for {}{}",
                    (run.len() == record.len()).then(|| "at least ".into()),
                    Term::Span(now - run[0].start())
                )
            })
        } else {
            let last = record.iter().rfind(|bucket| bucket.mean != 0.0);
            Some(last.map_or(", and I have no record of it running".into(), |last| {
                phrase!(", and last ran {} ago", Term::Span(now - last.end()))
            }))
        };
        brief.say(phrase!("{}{}", motion, since));
    });
}

pub fn hours(brief: &mut Brief) {
    brief.each(Group::Engine, &[EngineHours], |brief, engine| match brief.live_of(EngineHours, engine.path) {
        Some(hours) => brief.say(phrase!("{} has run {}", engine.with_article(), hours)),
        None => brief.tell(&[EngineHours], Some(engine)),
    });
}

/// Each engine's, and with several their sum.
pub fn fuel_burn(brief: &mut Brief) {
    let engines = instances::pick(brief.view, Group::Engine, &brief.query.which).0;
    let total: Option<f64> = engines.iter().map(|engine| brief.now.live_of(FuelRate, engine.path)).sum();
    if let Some(total) = total.filter(|_| engines.len() > 1) {
        brief.say(phrase!("we are burning {} in all", Term::Amount(total, Dimension::Flow)));
    }
    // A running engine that doesn't report its burn must not go unmentioned.
    brief.each(Group::Engine, &[FuelRate, Revs], |brief, engine| match brief.live_of(FuelRate, engine.path) {
        Some(rate) => brief.say(phrase!("{} is burning {}", engine.with_article(), rate)),
        None => brief.tell(&[FuelRate], Some(engine)),
    });
}

pub fn state(brief: &mut Brief) {
    let is_full = instances::pick(brief.view, Group::Engine, &brief.query.which).0.len() == 1 || brief.query.is_called;
    brief.each(Group::Engine, &[], |brief, engine| {
        let motion = motion(brief, engine);
        let details =
            [(EngineTemperature, "{}"), (OilPressure, "oil {}"), (FuelRate, "burning {}"), (EngineHours, "{} run")];
        let wanted =
            details.into_iter().filter(|detail| detail.0 == EngineHours || is_turning(brief.view, engine.path));
        let wanted: Vec<_> = wanted.take(if is_full { 4 } else { 2 }).collect();
        let told = wanted
            .into_iter()
            .filter_map(|(quantity, template)| Some(phrase!(template, brief.live_of(quantity, engine.path)?)));
        match (motion, told.collect::<Vec<_>>()) {
            (Some(motion), details) => brief.say(Term::Series([vec![motion], details].concat())),
            (None, details) if !details.is_empty() => {
                brief.say(phrase!("{} has {}", engine.with_article(), Term::Series(details)))
            }
            _ => {}
        }
    });
}

fn fuel_tanks(view: View<'_>) -> Vec<Instance<'_>> {
    instances::pick(view, Group::Tank, &["fuel".into()]).0
}

/// Of everything that is running, where each engine tells it. A generator burns little beside them.
fn burn(view: View) -> Option<f64> {
    let rates = instances::all(view, Group::Engine).into_iter().map(|engine| {
        let is_slight = engine.has("generator") || !is_turning(view, engine.path);
        view.now.live_of(FuelRate, engine.path).or(is_slight.then_some(0.0))
    });
    rates.sum::<Option<f64>>().filter(|&rate| rate > 0.0)
}

/// A boat that motors with no fuel tank and no burn.
fn is_electric(view: View) -> bool {
    fuel_tanks(view).is_empty() && burn(view).is_none() && is_motoring(view)
}

pub fn can_tell_range(view: View) -> bool {
    burn(view).is_some() && !fuel_tanks(view).is_empty() || is_electric(view) && drive_bank(view).is_some()
}

/// The bank that gives the most, where that is enough to be driving a boat.
fn drive_bank(view: View<'_>) -> Option<Instance<'_>> {
    let watts = |bank: &Instance| view.now.live_of(BatteryPower, bank.path).unwrap_or(0.0);
    let most = instances::all(view, Group::Battery).into_iter().min_by(|a, b| watts(a).total_cmp(&watts(b)));
    most.filter(|bank| watts(bank) < -300.0)
}

pub fn range(brief: &mut Brief) {
    let view = brief.view;
    if let Some(bank) = drive_bank(view).filter(|_| is_electric(view)) {
        return match battery::time_to_go(brief, bank.path) {
            Some(time) => tell_range(brief, seconds(time), phrase!("on the charge in {}", bank.with_article())),
            None => brief.regret(phrase!("I can't tell the range without the capacity of {}", bank.with_article())),
        };
    }
    let tanks = fuel_tanks(view);
    let volumes: Vec<f64> = tanks.iter().filter_map(|tank| brief.number_of(TankVolume, tank.path)).collect();
    let fuel = Term::Amount(volumes.iter().sum(), Dimension::Volume);
    match burn(view) {
        _ if tanks.is_empty() => brief.regret("I can't tell the range: I have no reading of any fuel tank"),
        _ if volumes.is_empty() => {
            brief.regret("I can't tell the range: I have no reading of the fuel's volume");
            for tank in &tanks {
                brief.tell(&[Level], Some(tank));
            }
        }
        None => brief.regret(phrase!("I can't tell the range with no fuel burn to go by. There are {} of fuel", fuel)),
        Some(rate) => {
            let basis = phrase!("on {} at {}", fuel, Term::Amount(rate, Dimension::Flow));
            tell_range(brief, volumes.iter().sum::<f64>() / rate, basis);
        }
    }
    if (1..tanks.len()).contains(&volumes.len()) {
        brief.regret("that leaves out a tank with no usable reading");
    }
}

fn tell_range(brief: &mut Brief, seconds: f64, basis: Term) {
    // Hours, however many: that is how fuel is reckoned.
    let time = if seconds < 12.0 * 3600.0 {
        Term::Span(millis(seconds))
    } else {
        Term::Amount(seconds, Dimension::RunningTime)
    };
    let speed = brief.number(SpeedOverGround).filter(|&speed| speed > KNOT);
    brief.field("endurance_s", seconds);
    brief.field("range_m", speed.map(|speed| speed * seconds));
    brief.say(match speed {
        Some(speed) => {
            let (range, speed) =
                (Term::Amount(speed * seconds, Dimension::Distance), Term::Amount(speed, Dimension::Speed));
            phrase!("the range is about {} at {}, or {}, {}, with no reserve", range, speed, time, basis)
        }
        None => phrase!("we can run for about {} {}, with no reserve", time, basis),
    });
}
