//! Banks, tanks, engines and the like: what each is called, and which of them some words mean.

use crate::boat::View;
use crate::phrase;
use crate::speech::{Term, words_of_path};
use crate::vessel::{Group, Quantity};

pub struct Instance<'a> {
    /// The start of its paths.
    pub path: &'a str,
    /// Such as "house bank" or "fuel tank 1".
    pub name: Term,
    /// The name that it was given, in lower case.
    pub label: String,
    /// Every word that can pick it.
    pub words: Vec<String>,
    pub is_numbered: bool,
}

impl Instance<'_> {
    pub fn id(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    pub fn with_article(&self) -> Term {
        if self.is_numbered { self.name.clone() } else { phrase!("the {}", &self.name) }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}

pub const TANK_KINDS: [&str; 10] =
    ["fuel", "fresh", "waste", "black", "grey", "gas", "lubrication", "live", "bait", "ballast"];

/// The first word of each is the one that the others stand for.
const SIDES: &[&str] = &[
    "port left",
    "starboard stbd stb right starbord",
    "forward fwd fore front bow",
    "aft rear stern back after",
    "centre center middle mid midships",
];

fn synonyms(group: Group) -> &'static [&'static str] {
    match group {
        Group::Battery => &[
            "house service services domestic domestics leisure hotel household",
            "start starter starting engine cranking crank",
            "thruster thrusters bowthruster",
            "drive propulsion traction motor",
            "generator genset gen",
            "windlass winch",
            "lithium lifepo lithiums",
            "auxiliary aux",
        ],
        Group::Tank => &[
            "fuel diesel petrol gasoline",
            "fresh freshwater drinking potable sweet",
            "black blackwater holding sewage toilet head heads poo septic loo",
            "grey gray greywater graywater shower sump wastewater",
            "gas lpg propane butane cooking",
            "lubrication lube oil",
            "live livewell",
            "bait baitwell",
        ],
        Group::Engine => &["generator generators genset gen genny gennie", "wing auxiliary", "main mains"],
        Group::Space => &[
            "fridge reefer refrigerator icebox coolbox cooler beer milk",
            "freezer freeze",
            "cabin saloon salon inside interior indoors below downstairs",
            "engine engineroom",
            "heating boiler calorifier heater",
        ],
        _ => &[],
    }
}

/// Words in a name that say what kind of thing it is, not which.
const GENERIC: &str = "battery batteries bank banks batt tank tanks level voltage temperature temp the room well \
    rpm soc revolutions solar panel panels array charger inverter alternator default";

pub fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn canonical(group: Group, word: &str) -> Option<String> {
    let is_generic = is_in(GENERIC, word) || group == Group::Engine && ["engine", "engines", "motor"].contains(&word);
    let known = synonyms(group).iter().chain(SIDES).find(|set| is_in(set, word));
    (!is_generic).then(|| known.and_then(|set| set.split(' ').next()).unwrap_or(word).to_owned())
}

/// Whether a word is one by which boats commonly tell instances apart.
pub fn is_usual_name(group: Group, word: &str) -> bool {
    synonyms(group).iter().chain(SIDES).any(|set| is_in(set, word))
}

pub fn canonical_words(group: Group, text: &str) -> Vec<String> {
    words_of_path(text).split(' ').filter(|word| !word.is_empty()).filter_map(|word| canonical(group, word)).collect()
}

/// What one of these is called, and the words that pick its kind.
fn noun(group: Group, path: &str) -> (&'static str, &'static str) {
    match group {
        Group::Battery => ("battery", ""),
        Group::Solar => ("solar array", ""),
        Group::Alternator => ("alternator", ""),
        Group::Charger => ("charger", ""),
        Group::Inverter => ("inverter", ""),
        Group::Engine if path.starts_with("electrical.") => ("generator", "generator"),
        Group::Engine => ("engine", ""),
        Group::Space => ("sensor", ""),
        Group::Tank => match path.split('.').nth(1).unwrap_or_default() {
            "fuel" => ("fuel tank", "fuel"),
            "freshWater" => ("water tank", "fresh water"),
            "blackWater" => ("holding tank", "black waste water"),
            "wasteWater" => ("grey water tank", "grey waste water"),
            "lubrication" => ("oil tank", "lubrication"),
            "liveWell" => ("live well", "live"),
            "baitWell" => ("bait well", "bait"),
            "gas" => ("gas tank", "gas"),
            "ballast" => ("ballast tank", "ballast"),
            _ => ("tank", ""),
        },
    }
}

/// A label such as "House SOC" names the reading as well as the bank.
fn label_of(name: &str) -> String {
    const MEASURES: &str = "level volume soc voltage volts current power rpm revolutions hours temperature temp";
    let words = words_of_path(name).replace("state of charge", "");
    words.split_whitespace().filter(|word| !is_in(MEASURES, word)).collect::<Vec<_>>().join(" ")
}

fn spoken_name(group: Group, (noun, kind): (&'static str, &str), label: &str, is_alone: bool) -> Term {
    let own = Term::Outside(label.to_owned());
    let is_number = label.starts_with(|first: char| first.is_ascii_digit()) && label.len() <= 4;
    let nouns = match group {
        Group::Battery => "bank battery batteries",
        Group::Tank => "tank well",
        Group::Engine => "engine motor generator genset outboard",
        Group::Solar => "array panel panels solar",
        _ => noun,
    };
    let names = canonical_words(group, label);
    match group {
        Group::Space if ["inside", "default"].contains(&label) => "inside".into(),
        Group::Space if label == "refrigerator" => "fridge".into(),
        Group::Space if !is_number => own,
        // NMEA 2000 calls a single engine `port`.
        Group::Engine if is_alone && ["port", "main", "engine 1"].contains(&label) => noun.into(),
        _ if is_number && is_alone && group != Group::Space => noun.into(),
        _ if is_number => phrase!("{} {}", noun, own),
        _ if label.split(' ').any(|word| is_in(nouns, word)) => own,
        Group::Battery if names.iter().any(|name| name == "house") => phrase!("{} bank", own),
        Group::Tank if names.iter().any(|name| is_in(kind, name)) => phrase!("{} tank", own),
        _ => phrase!("{} {}", own, noun),
    }
}

/// Such as "24v", by which a bank can be asked for.
fn system(view: View, bank: &str) -> Option<String> {
    let volts = view.now.sent(Quantity::BatteryVoltage, bank)?.last?.number()?;
    let systems = [(9.0..16.0, "12v"), (20.0..32.0, "24v"), (40.0..62.0, "48v")];
    systems.into_iter().find(|system| system.0.contains(&volts)).map(|system| system.1.to_owned())
}

pub fn all<'a>(view: View<'a>, group: Group) -> Vec<Instance<'a>> {
    let paths = view.now.instances(group);
    let describe = |&path: &&'a str| {
        let (noun, kind) = noun(group, path);
        let given = [view.config.names.get(path).map(String::as_str), view.now.name_of(path), path.rsplit('.').next()];
        let labels: Vec<String> = given.into_iter().flatten().map(label_of).filter(|label| !label.is_empty()).collect();
        let label = labels.first().cloned().unwrap_or("0".into());
        let is_alone = paths.iter().filter(|other| self::noun(group, other).0 == noun).count() == 1;
        let name = spoken_name(group, (noun, kind), &label, is_alone);

        let mut words = canonical_words(group, &format!("{} {kind}", labels.join(" ")));
        words.extend(system(view, path));
        words.extend((group == Group::Engine && is_alone && noun == "engine").then(|| "main".to_owned()));
        let is_numbered = name != noun.into() && label.ends_with(|last: char| last.is_ascii_digit());
        Instance { path, name, label, words, is_numbered }
    };
    paths.iter().map(describe).collect()
}

/// The instances that have all of these words, and the others of their kind.
pub fn pick<'a>(view: View<'a>, group: Group, which: &[String]) -> (Vec<Instance<'a>>, Vec<Instance<'a>>) {
    let mut instances = all(view, group);
    let text = which.join(" ");
    if let Some(index) = instances.iter().position(|instance| [instance.id(), instance.path].contains(&&*text))
        && group != Group::Tank
    {
        return (vec![instances.remove(index)], instances);
    }
    let wanted = canonical_words(group, text.trim_start_matches("tanks."));
    let fits = |instance: &Instance| wanted.iter().all(|word| instance.has(word));
    let (mut picked, mut others): (Vec<_>, Vec<_>) = instances.into_iter().partition(fits);
    // "The engines" are not the generator, and "the water" is not the holding tank.
    let unasked = match group {
        Group::Engine => "generator",
        Group::Tank if wanted.iter().any(|word| word == "water") => "waste",
        _ => "",
    };
    if !wanted.iter().any(|word| [unasked, "black", "grey"].contains(&word.as_str()))
        && picked.iter().any(|one| !one.has(unasked))
    {
        picked.retain(|one| !one.has(unasked));
    }
    if group == Group::Tank {
        others.retain(|other| wanted.iter().all(|word| !TANK_KINDS.contains(&word.as_str()) || other.has(word)));
    }
    (picked, others)
}

/// What was asked for, such as "thruster battery".
pub fn described(group: Group, which: &[String]) -> Term {
    let mut words = canonical_words(group, &which.join(" "));
    words.sort_by_key(|word| (word == "water", TANK_KINDS.contains(&word.as_str()), word.clone()));
    words.dedup();
    let has = |word: &str| words.iter().any(|own| own == word);
    let noun = match group {
        Group::Engine if has("generator") => "",
        Group::Tank if !has("water") && ["fresh", "waste", "black", "grey"].into_iter().any(has) => "water tank",
        Group::Space if words.is_empty() => "inside sensor",
        Group::Space if has("engine") => "room sensor",
        _ => noun(group, "").0,
    };
    let (numbers, names): (Vec<_>, Vec<_>) =
        words.iter().map(String::as_str).partition(|word| word.parse::<u32>().is_ok());
    Term::Outside(format!("{} {noun} {}", names.join(" "), numbers.join(" ")))
}
