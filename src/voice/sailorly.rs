//! Bearings, positions, times and call signs as sailors say them, for a synthesiser that would say them as landsmen do.

use regex::{Captures, Regex};
use std::sync::LazyLock;

const DIGITS: [&str; 10] = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
const LETTERS: &str = "Alfa Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliet Kilo Lima Mike November Oscar Papa \
    Quebec Romeo Sierra Tango Uniform Victor Whiskey X-ray Yankee Zulu";

type Rule = (&'static str, fn(&Captures) -> String);

const RULES: [Rule; 6] = [
    (r"\b(\d+) degrees? ([\d.]+) minutes (north|south|east|west)\b", |found| {
        let width = if ["east", "west"].contains(&&found[3]) { 3 } else { 2 };
        format!("{} degrees, {} minutes {}", spelled(&found[1], width), spelled(&found[2], 4), &found[3])
    }),
    (r"\b(\d{1,3}) degrees? (true|magnetic)\b", |found| format!("{} degrees {}", spelled(&found[1], 3), &found[2])),
    (r"\b([012]\d):([0-5]\d)\b", |found| {
        let pair = |two: &str| if two.starts_with('0') { spelled(two, 2) } else { two.to_owned() };
        format!("{} {}", pair(&found[1]), if &found[2] == "00" { "hundred".into() } else { pair(&found[2]) })
    }),
    (r"\b(channel |call sign (?:is )?)([A-Z\d]{2,9})\b", |found| format!("{}{}", &found[1], spelled(&found[2], 0))),
    (r"\b\d{9}\b", |found| spelled(&found[0], 0)),
    (r"\b(AIS|GPS|MMSI|UTC|VHF|VMG|ETA|rpm|psi)\b", |found| {
        found[0].to_uppercase().chars().map(String::from).collect::<Vec<_>>().join("-")
    }),
];

/// A sign at a time, with zeros in front up to `width`.
fn spelled(signs: &str, width: usize) -> String {
    let word = |sign: char| match sign.to_digit(36) {
        Some(digit @ 0..10) => DIGITS[digit as usize],
        Some(letter) => LETTERS.split(' ').nth(letter as usize - 10).unwrap_or_default(),
        None => "decimal",
    };
    // The width of a position's minutes counts one decimal.
    let whole = signs.split_once('.').map_or(signs.len(), |(whole, _)| whole.len() + 2);
    ("0".repeat(width.saturating_sub(whole)) + signs).chars().map(word).collect::<Vec<_>>().join(" ")
}

pub fn sailorly(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 6]> =
        LazyLock::new(|| RULES.map(|rule| Regex::new(rule.0).expect("a valid pattern")));
    PATTERNS
        .iter()
        .zip(RULES)
        .fold(text.to_owned(), |text, (pattern, rule)| pattern.replace_all(&text, rule.1).into_owned())
}
