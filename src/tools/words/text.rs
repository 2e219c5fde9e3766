//! One spelling for what was typed or heard.

use super::lexicon::mended;
use crate::tools::instances::is_in;
use regex::Regex;
use std::sync::LazyLock;
use text2num::{Language, replace_numbers_in_text};

/// Matches whole words of normalized text.
pub fn pattern(words: &str) -> Regex {
    Regex::new(&format!(r"(?-u:\b)(?:{words})(?-u:\b)").replace(r"\w", "[a-z0-9']").replace(r"\d", "[0-9]"))
        .expect("a valid pattern")
}

/// Named patterns, each compiled when it is first used.
macro_rules! patterns {
    ($($(#[$note:meta])* $name:ident = $words:expr;)*) => {
        $($(#[$note])* static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| $crate::tools::words::pattern($words));)*
    };
}
pub(crate) use patterns;

patterns! {
    NOISE = "u+m+|u+h+m?|e+r+m?|ah+|hmm+|please|pls|you know|i mean|(hey |hi |ok |okay )?(leadsman|leads man)";
    SYSTEM = "(12|24|48) (?:volt|v)";
    NUMBERED = "(one|two|three|four|five|six|[0-9])'s";
    OPENING = "^((so|ok|okay|well|hey|oi|hi|hello|yo|oh|yeah|like|right|alright|boat|computer) )+(what|how|where|when|is|are|any|do|can|could|give|tell|and)";
}

/// A recogniser writes "SOG" as "s o g".
static SPELLED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^| )(?:[a-z] ){2,}[a-z](?-u:\b)|(?: [ap] m)(?-u:\b)").expect("a valid pattern"));

/// Stands for the dash in "8-11am" until it can be spelled out.
const RANGE: char = '\0';

/// Lower case, with numbers as digits and no punctuation or fillers.
pub fn normalize(text: &str) -> String {
    let letters: Vec<char> = text.to_lowercase().replace(['\u{2019}', '\u{2018}'], "'").chars().collect();
    let is_between = |index: usize, test: fn(&char) -> bool| {
        index > 0 && test(&letters[index - 1]) && letters.get(index + 1).is_some_and(test)
    };
    let kept = letters.iter().enumerate().map(|(index, &letter)| match letter {
        '.' | ':' if is_between(index, char::is_ascii_digit) => letter,
        '\'' if is_between(index, |near| near.is_alphabetic()) => letter,
        '-' | '\u{2013}' if is_between(index, char::is_ascii_digit) => RANGE,
        _ if letter.is_alphanumeric() => letter,
        _ => ' ',
    });
    let text = NOISE
        .replace_all(&kept.collect::<String>().replace(RANGE, " until "), " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let text = SPELLED.replace_all(&text, |letters: &regex::Captures| format!(" {}", letters[0].replace(' ', "")));
    let text = NUMBERED.replace_all(&text, "$1");
    let text = replace_numbers_in_text(&text, &Language::english(), 0.0);
    let text = mended(&text);
    let text = SYSTEM.replace_all(&text, "${1}v");
    OPENING.replace(&text, "$3").into_owned()
}

const FILLERS: &str = "a an the this that these those it it's its they them their she her she's he one ones 1 is are was were be \
    been am do does did doing has have had got what what's how how's about and or but also too then so ok okay now right \
    just again there here in on at of for to from with as by me us tell give show say read get can could would you i my same \
    other another side like much many currently moment present today please thanks thank which reading well up instead make \
    convert put that's any some exactly roughly is there's";

/// Whether a word says nothing of what is asked about.
pub fn is_filler(word: &str) -> bool {
    is_in(FILLERS, word)
}
