//! Finds the words in a question that pick out a bank, a tank, an engine or a space.

use super::is_filler;
use crate::boat::View;
use crate::tools::instances::{self, canonical_words, is_in, is_usual_name};
use crate::vessel::Group;

fn nouns(group: Group) -> &'static str {
    match group {
        Group::Battery => "battery batteries bank banks batt batts battery's bank's",
        Group::Tank => "tank tanks tank's well",
        Group::Engine => "engine engines motor motors engine's generator diesel",
        Group::Space => "temperature temp humidity",
        Group::Solar => "panel panels array solar controller",
        Group::Alternator => "alternator",
        Group::Charger => "charger",
        Group::Inverter => "inverter",
    }
}

/// Names that are ordinary words too: they count only just before the noun.
const ORDINARY: &str = "left right back after front bow stern fore middle mid center centre engine motor drive below head heads \
    shower toilet loo oil cooking drinking sweet live water main mains gen heating cooler freeze crank starting winch gas day \
    keel deck hot new old big small top second holding";
/// Words that stand before the noun and name nothing.
const NAMELESS: &str = "our your current total whole entire old poor bloody damn darn boat boat's ship's ships overall actual latest \
    present each every both all 2 two either remaining full empty diesel electric inboard outboard volvo yanmar volt v 12 24 48 \
    exact real ambient relative room high low lowest highest fullest emptiest average max min maximum minimum solar water fuel \
    charge mains shore air surface iron";

pub fn is_noun(group: Group, word: &str) -> bool {
    is_in(nouns(group), word)
}

/// With `is_bare` the words are a follow-up such as "and the left one", so any name counts wherever it stands.
pub fn which(view: View, group: Group, text: &str, is_bare: bool) -> Vec<String> {
    let words: Vec<&str> = text
        .split(' ')
        .map(|word| word.strip_suffix("'s").filter(|_| !is_in(NAMELESS, word)).unwrap_or(word))
        .collect();
    let instances = instances::all(view, group);
    let is_own =
        |word: &str| canonical_words(group, word).first().is_some_and(|word| instances.iter().any(|one| one.has(word)));
    let is_noun =
        |index: usize| words.get(index).is_some_and(|word| is_in(nouns(group), word) || ["1", "side"].contains(word));
    let mut found = Vec::new();
    for (index, &word) in words.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |before| words[before]);
        // The iron genny is the engine, and no generator.
        let is_name = (is_own(word) || is_usual_name(group, word)) && before != "iron";
        let names_noun = is_noun(index + 1) || is_noun(index + 2) && !is_filler(words[index + 1]) && is_name;
        let is_picked = if word.parse::<u16>().is_ok() {
            is_in(nouns(group), before)
                || before == "number" && words.iter().any(|word| is_in(nouns(group), word))
                || before == "number" && is_bare
                || is_bare && words.len() <= 3 && !is_filler(word) && is_own(word)
        } else if let Some(place) =
            ["first", "second", "third"].iter().position(|ordinal| *ordinal == word).filter(|_| !is_name)
        {
            found.extend(instances.get(place).filter(|_| names_noun).map(|one| one.id().to_owned()));
            false
        } else if group == Group::Battery && ["12v", "24v", "48v"].contains(&word) {
            true
        } else if word == "port" {
            !["to", "in", "into", "reach", "make", "next"].contains(&before) || names_noun
        } else if is_name && !is_filler(word) && !is_in(ORDINARY, word) {
            true
        } else if is_name {
            names_noun && !(word == "water" && group != Group::Tank)
                || is_bare && (!is_filler(word) || before == "the")
                || word == "engine" && words.get(index + 1) == Some(&"room")
        } else {
            // A name that the boat doesn't have must be kept, so that no other instance answers for it.
            let is_named = ["the", "our", "my"].contains(&before) || index == 0;
            let is_place = group == Group::Space && index >= 2 && words[index - 2] == "in" && before == "the";
            (is_named && is_in(nouns(group), words.get(index + 1).unwrap_or(&"")) || is_place)
                && !is_filler(word)
                && !is_in(NAMELESS, word)
        };
        if is_picked {
            found.extend(canonical_words(group, word));
        }
    }
    found.dedup();
    // A thruster is in the bow unless it is said to be elsewhere.
    if found == ["forward", "thruster"] && !is_own("forward") {
        found.remove(0);
    }
    // An only bank that is known by a number is the house bank, and an only engine is the main one.
    let is_usual = |word: &String| ["house", "main"].contains(&word.as_str()) && !is_own(word);
    if let [only] = &instances[..]
        && only.words.iter().all(|word| {
            word.starts_with(|first: char| first.is_ascii_digit()) || ["house", "main"].contains(&word.as_str())
        })
    {
        found.retain(|word| !is_usual(word) && word != "lithium");
    } else if let Some(main) = found.iter().position(|word| word == "main" && is_usual(word)) {
        found.remove(main);
        found.extend((group == Group::Battery && is_own("house")).then(|| "house".to_owned()));
    }
    found
}
