//! Tanks: level and volume.

use crate::measure::Dimension;
use crate::phrase;
use crate::speech::Term;
use crate::tools::brief::Brief;
use crate::tools::instances::Instance;
use crate::vessel::Group;
use crate::vessel::Quantity::*;

pub fn kind<'a>(tank: &Instance<'a>) -> &'a str {
    tank.path.split('.').nth(1).unwrap_or_default()
}

pub fn levels(brief: &mut Brief) {
    let mut tanks = brief.instances(Group::Tank);
    tanks.sort_by_key(|tank| ["fuel", "freshWater"].iter().position(|first| *first == kind(tank)).unwrap_or(2));
    let is_one_kind = tanks.iter().all(|tank| kind(tank) == kind(&tanks[0]));
    // A long list leaves the volumes out, to stay short enough to listen to.
    let with_volumes = tanks.len() <= 4 || brief.query.unit.is_some() || brief.wants_fields;
    for group in tanks.chunk_by(|a, b| kind(a) == kind(b)) {
        let volumes: Option<Vec<f64>> = group.iter().map(|tank| brief.now.live_of(TankVolume, tank.path)).collect();
        if let Some(volumes) = volumes.filter(|_| group.len() > 1 && is_one_kind) {
            let what = [("fuel", " of fuel"), ("freshWater", " of fresh water")]
                .into_iter()
                .find(|what| what.0 == kind(&group[0]));
            let total = Term::Amount(volumes.iter().sum(), Dimension::Volume);
            brief.say(phrase!("there are {}{} in all", total, what.map(|what| what.1.into())));
        }
        for tank in group {
            let level = brief.live_of(Level, tank.path);
            let volume = (with_volumes || level.is_none()).then(|| brief.live_of(TankVolume, tank.path)).flatten();
            let lacks_size = volume.is_none() && level.is_some() && brief.query.unit.is_some();
            match level.into_iter().chain(volume).collect::<Vec<_>>() {
                parts if parts.is_empty() => brief.tell(&[Level, TankVolume], Some(tank)),
                parts => brief.say(phrase!("{} is at {}", tank.with_article(), Term::Series(parts))),
            }
            if lacks_size {
                brief.regret("I don't know its capacity");
            }
        }
    }
}
