//! Splits an utterance where it may hold more than one question.

use super::follow_up::names_a_subject;
use crate::tools::words::{normalize, patterns};
use regex::Regex;
use std::sync::LazyLock;

static STOPS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[,;?!&]|\.\s").expect("a valid pattern"));
patterns! {
    JOINTS = "and also|and then|and|plus|as well as|along with|also|versus|vs";
    /// An "and" that joins no two questions.
    IDIOMS = r"and a half|between .+ and|hours? and \d+|high(est|s)? and low(est|s)?|low(est|s)? and high(est|s)?|m(ax|in)(imum)? and m(ax|in)(imum)?|set and drift|there and back|range and bearing|lat\w* and long?\w*|in and out|up and|nice and|go ahead and|safe and|search and";
    SECOND_START = "what's|how's|how much|how far|how deep|how fast|where's";
    QUESTION = r"^(what\w*|how\w*|where\w*|when\w*|which|who\w*|is|are|am|was|were|do|does|did|has|have|can|could|will|any\w*|give|tell|read|show|check|get|i need|i want|i'd like|remind|whether|if)";
}

/// Each is normalized.
pub fn split(utterance: &str) -> Vec<String> {
    let mut clauses = Vec::new();
    for sentence in STOPS.split(utterance).map(normalize) {
        let idioms: Vec<_> = IDIOMS.find_iter(&sentence).map(|idiom| idiom.range()).collect();
        let joints =
            JOINTS.find_iter(&sentence).filter(|joint| !idioms.iter().any(|idiom| idiom.contains(&joint.start())));
        // A recogniser gives no question marks.
        let starts = SECOND_START.find_iter(&sentence).skip(1).map(|start| start.start()..start.start());
        let mut cuts: Vec<_> = joints.map(|joint| joint.range()).chain(starts).collect();
        cuts.sort_by_key(|cut| cut.start);
        let mut from = 0;
        for cut in cuts.into_iter().chain(std::iter::once(sentence.len()..sentence.len())) {
            clauses.push(sentence.get(from..cut.start).unwrap_or_default().trim().to_owned());
            from = cut.end;
        }
    }
    clauses.retain(|clause| !clause.is_empty());
    clauses
}

/// As against a remark such as "the wind's getting up".
pub fn is_question(clause: &str) -> bool {
    let words: Vec<&str> = clause.split(' ').collect();
    let is_verb = |word: &&str| {
        word.contains('\'') || ["is", "are", "was", "were", "we", "i", "feels", "looks", "seems"].contains(word)
    };
    let is_terse =
        words.len() <= 4 && (names_a_subject(clause) || words.len() <= 2) || ["the", "our"].contains(&words[0]);
    QUESTION.is_match(clause) || is_terse && !words.iter().any(is_verb)
}
