//! Proper names in a question: ships that AIS knows, ships that it doesn't, and other places.

use super::Router;
use super::follow_up::names_a_subject;
use crate::boat::View;
use crate::measure::NAUTICAL_MILE;
use crate::tools::instances;
use crate::tools::words::{Subject, is_filler, is_noun, normalize, patterns};
use crate::vessel::{Group, Quantity};

patterns! {
    SHIP_AFTER = r"(?:called|named|where(?:'s| is)|how (?:far(?: away| off)?|fast|close|big) (?:is|will)|find|see|(?:cpa|range|bearing|distance) (?:of|to|with|on|for)) (?:the )?(?<name>.+)";
    PLACE_AFTER = r"(?:in|at|off|near|around) (?:the )?(?<name>[a-z]+)";
    GOAL_AFTER = r"(?:to|reach|at|in|for|until|till|far is) (?:the )?(?<name>[a-z]+)";
    SHIP_KINDS = "ferry|tanker|cargo|freighter|container|trawler|fishing|tug|sailboat|yacht|pilot";
    BEACON = "(the|that) (distress )?(beacon|sart|epirb|casualty)";
    DETAILS = r"mmsi|m m s i|call ?sign|(kind|type|sort) of|how (big|large)|how long is|length|destination|bound|details|where.* (going|headed|heading)";
    PRONOUN = "she|her|he|him|his|she's|he's|they|their|it|its|that (ship|boat|vessel|1)";
    WITHIN = r"(?:within|inside|closer than|less than|nearer than) (?<count>[\d.]+|half an?|an?) ?(?<unit>\w+)";
}

/// Words of questions about traffic and routes, which are never a name.
const NAMELESS: &str = "nearest closest next ship ships boat boats vessel vessels target targets contact contacts traffic ais anyone \
    anybody anything everyone everybody nearby waypoint waypoints mark destination route end finish go run arrive arrival steer sail \
    track line rhumb final last way point port harbour harbor marina anchorage turn get reach dark leg buoy 1 guy pass passing \
    cross crossing approach away off bound around going doing heading headed eta travel cover make land landfall shore home there";

fn is_name(router: &Router, word: &str) -> bool {
    word.len() > 2
        && word.chars().all(char::is_alphabetic)
        && !router.is_everyday(word)
        && !is_filler(word)
        && !instances::is_in(NAMELESS, word)
}

fn has_words(text: &str, words: &str) -> bool {
    format!(" {text} ").contains(&format!(" {words} "))
}

/// The MMSI of a ship that `text` names. A ship may be called anything, so a name made of everyday words counts only
/// where it doesn't take a question away from the `likely` subject.
pub fn ship(view: View, router: &Router, text: &str, likely: &Subject) -> Option<String> {
    let is_sought = SHIP_AFTER.is_match(text);
    let text = text.replace("'s", "");
    let is_traffic = likely.name == "traffic";
    let rare: Vec<&str> = text
        .split(' ')
        .filter(|word| is_name(router, word) && (is_traffic || !router.has_heard(word, likely)))
        .collect();
    let squeezed = text.replace(' ', "");
    let fit = |mmsi: &str, name: Option<&str>| {
        if mmsi.len() == 9 && squeezed.contains(mmsi) {
            return Some(100);
        }
        // Most names share no word with the question, and are not worth normalizing.
        let name = name?.to_lowercase();
        let mut words = name.split(|letter: char| !letter.is_alphanumeric());
        if !words.any(|word| word.len() > 1 && text.contains(word)) {
            return None;
        }
        let name = normalize(&name).replace("'s", "");
        let words = name.split(' ').count();
        let shared = name.split(' ').filter(|word| rare.contains(word)).count();
        let is_whole = has_words(&text, &name) && !name.split(' ').all(is_filler);
        let is_plain =
            !likely.words().is_match(&name) && words > 1 && name.split(' ').any(|word| !router.has_heard(word, likely));
        (is_whole && (is_traffic || is_plain || words > 1 && is_sought) || shared > 0)
            .then_some(10 * usize::from(is_whole) + shared + words)
    };
    let fits =
        view.now.contacts().filter_map(|contact| Some((fit(&contact.mmsi, contact.name.as_deref())?, &contact.mmsi)));
    fits.max().map(|fit| fit.1.clone())
}

/// An instance that is asked about by a name of the owner's own, such as "Bertha": the question as the router knows
/// such things, and with the noun added.
pub fn pet_name(view: View, router: &Router, text: &str) -> Option<(String, String)> {
    let groups =
        [(Group::Battery, "battery"), (Group::Engine, "engine"), (Group::Tank, "tank"), (Group::Solar, "solar panel")];
    let padded = format!(" {} ", text.replace("'s", " 's"));
    let named = groups
        .into_iter()
        .flat_map(|(group, noun)| instances::all(view, group).into_iter().map(move |one| (group, noun, one)));
    let mut named = named.filter_map(|(group, noun, one)| {
        let own: Vec<&str> =
            one.label.split(' ').filter(|word| !instances::canonical_words(group, word).is_empty()).collect();
        let is_pet = |word: &&&str| {
            !instances::is_usual_name(group, word)
                && **word != "water"
                && word.len() > 2
                && !is_filler(word)
                && !names_a_subject(word)
        };
        let rare = own.iter().filter(is_pet).find(|word| !router.is_everyday(word)).map(|word| (*word).to_owned());
        let whole =
            Some(own.join(" ")).filter(|_| own.iter().any(|word| is_pet(&word)) && (own.len() > 1 || rare.is_some()));
        let name = whole.into_iter().chain(rare).find(|name| has_words(padded.trim(), name))?;
        let kind =
            [("fuel", "fuel"), ("fresh", "fresh water"), ("waste", "holding")].into_iter().find(|kind| one.has(kind.0));
        Some((
            name,
            group,
            format!("{} {}", kind.map_or("", |kind| kind.1), if one.has("generator") { "generator" } else { noun }),
        ))
    });
    let (name, group, noun) = named.next()?;
    let has_noun = text.split(' ').any(|word| is_noun(group, word));
    let noun = if has_noun { "" } else { noun.trim() };
    let with = |words: String| {
        padded
            .replacen(&format!(" {name} "), &format!(" {words} "), 1)
            .replace(" 's", "'s")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    Some((with(format!("the {noun}")).replace("the the", "the"), with(format!("{name} {noun}"))))
        .filter(|_| !has_noun || group != Group::Tank)
}

/// What a question about traffic calls a ship that AIS doesn't know by that name: a name, or a kind.
pub fn stranger(router: &Router, text: &str) -> Option<String> {
    let after = SHIP_AFTER.captures(text)?;
    let name: Vec<&str> = after["name"]
        .split(' ')
        .skip_while(|word| ["ship", "vessel", "boat", "that", "called", "named"].contains(word))
        .collect();
    let is_named = name.iter().take(2).any(|word| is_name(router, word)) && !SHIP_KINDS.is_match(&after["name"]);
    let is_part = |word: &&&str| (**word == "of" || !is_filler(word)) && !instances::is_in(NAMELESS, word);
    is_named
        .then(|| name.iter().take_while(is_part).copied().collect::<Vec<_>>().join(" "))
        .filter(|name| !name.is_empty())
}

/// The MMSI of the nearest ship of a kind that is named, as in "the tanker".
pub fn ship_of_kind(view: View, text: &str) -> Option<String> {
    if BEACON.is_match(text) {
        return view
            .now
            .traffic()
            .iter()
            .find(|seen| seen.contact.beacon().is_some())
            .map(|seen| seen.contact.mmsi.clone());
    }
    let kind = match SHIP_KINDS.find(text)?.as_str() {
        "ferry" => "passenger",
        "freighter" | "container" => "cargo",
        "trawler" => "fishing",
        "sailboat" | "yacht" => "sailing",
        kind => kind,
    };
    let is_of_kind = |ship_type: &String| ship_type.to_lowercase().contains(kind);
    let traffic = view.now.traffic();
    traffic
        .iter()
        .find(|seen| !seen.is_lost && seen.contact.ship_type.as_ref().is_some_and(is_of_kind))
        .map(|seen| seen.contact.mmsi.clone())
}

pub fn asks_details(text: &str) -> bool {
    DETAILS.is_match(text)
}

/// Whether it speaks of a ship already mentioned, and not of us.
pub fn has_pronoun(text: &str) -> bool {
    PRONOUN.is_match(text)
}

/// In metres.
pub fn within(text: &str) -> Option<f64> {
    let found = WITHIN.captures(text)?;
    let count = found["count"].parse().unwrap_or(if found["count"].starts_with("half") { 0.5 } else { 1.0 });
    let sizes = [
        ("met", 1.0),
        ("k", 1000.0),
        ("yard", 0.9144),
        ("cable", NAUTICAL_MILE / 10.0),
        ("mile", NAUTICAL_MILE),
        ("n", NAUTICAL_MILE),
    ];
    sizes.iter().find(|size| found["unit"].starts_with(size.0)).map(|size| count * size.1)
}

/// Whether it asks about a place that is not here, or the way to one that is not on the route.
pub fn is_elsewhere(view: View, router: &Router, text: &str, subject: &Subject) -> bool {
    let is_route = subject.name == "route";
    let texts = [Quantity::WaypointName, Quantity::RouteName]
        .map(|name| view.now.get(name).and_then(|name| Some(normalize(name.known()?.text()?))));
    let is_ours = |word: &str| is_route && texts.iter().flatten().any(|name| has_words(name, word));
    let is_plain = |word: &str| router.has_heard(word, subject) && !is_route || is_ours(word);
    let after = if is_route { &GOAL_AFTER } else { &PLACE_AFTER };
    (subject.is_outside || is_route)
        && !text.split(' ').any(|word| is_name(router, word) && is_ours(word))
        && after.captures_iter(text).any(|found| is_name(router, &found["name"]) && !is_plain(&found["name"]))
}

/// Whether it names the waypoint or the route.
pub fn names_the_goal(view: View, router: &Router, text: &str) -> bool {
    let names = [Quantity::WaypointName, Quantity::RouteName].into_iter();
    let mut names = names.filter_map(|name| Some(normalize(view.now.get(name)?.known()?.text()?)));
    names.any(|name| name.split(' ').any(|word| is_name(router, word) && has_words(text, word)))
}
