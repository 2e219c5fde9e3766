//! Any single reading, by quantity, by path or by the words of its name.

use crate::measure::Dimension;
use crate::phrase;
use crate::speech::{Style, Term, Voice, printable};
use crate::tools::Topic;
use crate::tools::brief::{Brief, MOST_SPOKEN, name, name_of_path, value_term};
use crate::tools::instances;
use crate::vessel::{Channel, Group, Quantity, Reading, Value};
use serde_json::{Value as Json, json};

/// What may be given, under its own name, where the quantity asked for is not live.
fn relatives(quantity: Quantity) -> &'static [Quantity] {
    use Quantity::*;
    match quantity {
        DepthBelowKeel | DepthBelowTransducer | DepthBelowSurface => Topic::Depth.quantities(),
        TrueWindSpeed | GroundWindSpeed | ApparentWindSpeed => Topic::WindSpeed.quantities(),
        TrueWindAngle | GroundWindAngle | ApparentWindAngle => Topic::WindAngle.quantities(),
        WindDirection | WindDirectionMagnetic => &[WindDirection, WindDirectionMagnetic],
        Heading | HeadingMagnetic => &[Heading, HeadingMagnetic],
        Course | CourseMagnetic => &[Course, CourseMagnetic],
        WaypointBearing | WaypointBearingMagnetic => &[WaypointBearing, WaypointBearingMagnetic],
        _ => &[],
    }
}

pub fn quantity(brief: &mut Brief, quantity: Quantity) {
    match quantity.row().group {
        Some(group) => brief.each(group, &[quantity], |brief, instance| brief.tell(&[quantity], Some(instance))),
        None => best(brief, &[quantity]),
    }
}

pub fn best(brief: &mut Brief, quantities: &[Quantity]) {
    let is_sent = brief.best(quantities, "").is_some();
    brief.tell(quantities, None);
    if !brief.is_live(quantities) {
        let relatives = relatives(quantities[0]);
        if brief.best(relatives, "").is_some_and(|relative| relative.is_live() || !is_sent) {
            brief.tell(relatives, None);
        }
    }
}

/// What a path is called, with its instance's name where it has one.
pub fn path_name(brief: &Brief, path: &str) -> Term {
    let named = Quantity::of_path(path).next().and_then(|(quantity, _, instance)| {
        let instances = instances::all(brief.view, quantity.row().group?);
        Some(name(quantity, Some(instances.iter().find(|one| one.path == instance)?)))
    });
    named.unwrap_or_else(|| name_of_path(brief.now, path))
}

/// The path as sent, else as derived.
fn read(brief: &Brief, path: &str) -> Option<Reading> {
    let path = [".latitude", ".longitude"].iter().find_map(|part| path.strip_suffix(part)).unwrap_or(path);
    let sent = brief.now.path(path);
    let derived =
        || Quantity::of_path(path).next().and_then(|(quantity, _, instance)| brief.now.get_of(quantity, instance));
    sent.or_else(|| derived().filter(|reading| &*reading.path == path))
}

pub fn below<'a>(brief: &Brief<'a>, path: &str) -> Vec<&'a Channel> {
    let is_below = |channel: &&Channel| channel.path.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
    brief.now.channels().filter(is_below).collect()
}

pub fn path(brief: &mut Brief, path: &str) {
    if path.split('.').next() == Some("notifications") {
        return super::alarms::active(brief);
    }
    let reading = read(brief, path);
    let is_whole = reading.as_ref().is_some_and(|reading| value_term(reading).is_some());
    let parts = if is_whole { Vec::new() } else { below(brief, path) };
    let parts: Vec<_> =
        parts.iter().filter_map(|part| brief.now.read(part)).filter(|part| value_term(part).is_some()).collect();
    match &reading {
        _ if !parts.is_empty() => {
            for part in parts.iter().take(2 * MOST_SPOKEN) {
                brief.tell_reading(path_name(brief, &part.path), Some(part));
            }
            if parts.len() > 2 * MOST_SPOKEN {
                brief.say(phrase!("there are {} more", parts.len() - 2 * MOST_SPOKEN));
            }
        }
        Some(Reading { last: Some(Value::Other(json)), .. }) => {
            let count = json.as_array().map_or(0, Vec::len);
            brief.say(phrase!("the {} is a list of {}, with no value to read out", path_name(brief, path), count));
        }
        Some(reading) => {
            brief.tell_reading(path_name(brief, path), Some(reading));
            let declared = brief.now.channel(path).and_then(|channel| channel.meta.units.clone());
            if let Some(units) =
                declared.filter(|_| reading.dimension == Dimension::Number && reading.quantity.is_none())
            {
                brief.say(phrase!("its unit is {}", Term::Outside(units)));
            }
        }
        None => {
            brief.tell_reading(name_of_path(brief.now, path), None);
            // A wrong guess at a path must not pass for the boat's lacking the thing.
            let guessed = Quantity::of_path(path).next().map(|found| found.0);
            let is_like = |channel: &&Channel| match guessed {
                Some(_) => channel.quantity == guessed,
                None => !path.contains('.') && channel.path.to_lowercase().contains(&path.to_lowercase()),
            };
            let others = brief.now.channels().filter(is_like).take(MOST_SPOKEN);
            let others: Vec<_> = others.map(|other| Term::Outside(other.path.to_string())).collect();
            if !others.is_empty() {
                brief.say(phrase!("the boat does report {}", Term::List(others)));
            }
        }
    }
}

pub fn fields(brief: &mut Brief) {
    let Some(Topic::Path(path)) = brief.query.topics.first() else { return };
    let reading = read(brief, path);
    let is_available = reading.is_some() || !brief.report.readings.is_empty();
    let value = reading.as_ref().and_then(Reading::known).map(Value::to_json);
    let voice = brief.report.voice.clone();
    let shown =
        reading.as_ref().filter(|reading| reading.is_live()).and_then(value_term).map(|term| voice.words(&term));
    let unit = reading.as_ref().and_then(|reading| voice.unit(reading.dimension));
    brief.field("path", path.as_str());
    brief.field("available", is_available);
    brief.field("value", value);
    if shown.is_some() || !is_available {
        brief.field("display", shown);
    }
    brief.field("unit", unit.map(|unit| unit.definition().many));
    brief.age_fields(reading.as_ref());
    brief.field("note", brief.report.has_gaps.then(|| voice.sentences(&brief.report.facts)));
}

pub fn paths(brief: &mut Brief, prefix: &str) {
    let is_listed = |channel: &&Channel| !channel.is_member && channel.path.starts_with(prefix);
    let mut channels: Vec<_> = brief.now.channels().filter(is_listed).collect();
    channels.sort_unstable_by_key(|channel| &channel.path);
    if channels.is_empty() {
        brief.regret("the boat reports no such paths");
    } else {
        // For a model, which needs the paths as they are. Each stem stands once.
        let stem = |channel: &Channel| channel.path.rfind('.').map_or(0, |dot| dot + 1);
        let groups = channels.chunk_by(|a, b| a.path[..stem(a)] == b.path[..stem(b)]).map(|group| {
            let leaves: Vec<_> = group.iter().map(|channel| &channel.path[stem(channel)..]).collect();
            let head = &group[0].path[..stem(group[0])];
            let text = if leaves.len() == 1 {
                format!("{head}{}", leaves[0])
            } else {
                format!("{head}{{{}}}", leaves.join(","))
            };
            text.replace(|letter: char| !letter.is_alphanumeric() && !"._-{},".contains(letter), "")
        });
        brief.say(phrase!("{} paths: {}", channels.len(), Term::Words(groups.collect::<Vec<_>>().join(" ").into())));
    }
    if !brief.wants_fields {
        return;
    }
    let voice = Voice { style: Style::Compact, ..brief.report.voice.clone() };
    let mut listed = Vec::new();
    for channel in channels {
        let Some(reading) = brief.now.read(channel) else { continue };
        let value = value_term(&reading).map_or("-".to_owned(), |term| voice.words(&term));
        let status = json!(reading.status).as_str().unwrap_or_default().to_owned();
        brief.report.rows.push(vec![printable(&channel.path), value, status]);
        let description = channel.meta.description.as_deref().or(channel.quantity.map(|quantity| quantity.row().name));
        let units = channel.meta.units.as_deref().or(channel.dimension().si());
        listed.push(json!({ "path": &*channel.path, "units": units, "description": description }));
    }
    let count = listed.len();
    brief.field("paths", Json::Array(listed));
    brief.field("count", count);
    brief.field("display", format!("{count} paths."));
}

pub fn unreported(brief: &mut Brief, words: &str) {
    brief.regret(phrase!("I have no reading that matches {}", Term::Outside(words.to_owned())));
}

pub fn instruments(brief: &mut Brief) {
    use Quantity::*;
    let singles: [(&[Quantity], _); 9] = [
        (Topic::Depth.quantities(), "depth"),
        (Topic::Wind.quantities(), "wind"),
        (&[Position], "position"),
        (Topic::Speed.quantities(), "speed"),
        (&[Heading, HeadingMagnetic], "heading"),
        (&[Barometer], "barometer"),
        (&[AirTemperature, SeaTemperature], "temperatures"),
        (&[PilotState], "autopilot"),
        (&[TideHeight], "tide"),
    ];
    let groups =
        [(Group::Battery, "batteries"), (Group::Solar, "solar"), (Group::Tank, "tanks"), (Group::Engine, "engine")];
    let singles = singles.into_iter().filter(|(quantities, _)| brief.best(quantities, "").is_some()).map(|pair| pair.1);
    let groups = groups.into_iter().filter(|(group, _)| !brief.now.instances(*group).is_empty()).map(|pair| pair.1);
    let names: Vec<Term> =
        singles.chain(groups).chain(brief.now.hears_ais().then_some("AIS")).map(Term::from).collect();
    if names.is_empty() {
        return brief.regret("I have heard none of the usual instruments");
    }
    brief.say(phrase!("the boat has reported {}", Term::List(names)));
}
