//! Questions that lean on the one before: "and starboard?", "in feet?", "an hour ago?", "and its temperature?".

use super::Asked;
use crate::boat::View;
use crate::tools::instances::{self, TANK_KINDS, canonical_words};
use crate::tools::words::{Period, Slots, Subject, is_filler, pattern, which};
use crate::tools::{Tool, Topic};
use crate::vessel::{Group, Quantity};
use regex::Regex;
use std::sync::LazyLock;

static LEANS: LazyLock<Regex> =
    LazyLock::new(|| pattern("^and|^(what|how) about|it|its|it's|they|them|their|that|she|her"));

/// The earlier query with whatever `text` changes in it, where `text` says nothing else. With `is_joined` the two
/// were asked in one breath.
pub fn amend(view: View, earlier: &Asked, text: &str, is_joined: bool) -> Option<Asked> {
    let (subject, before) = (earlier.subject, &earlier.query);
    let slots = Slots::read(text);
    let is_space = matches!(
        before.topics[..],
        [Topic::Temperatures | Topic::Reading(Quantity::AirTemperature | Quantity::SeaTemperature)]
    );
    let group = before.topics.first().and_then(Topic::group);
    let names =
        group.or(is_space.then_some(Group::Space)).map_or(Vec::new(), |group| which(view, group, &slots.rest, true));
    let is_spent = |rest: &str| {
        let is_name = |word: &str| {
            let words = canonical_words(group.unwrap_or(Group::Space), word);
            words.iter().all(|word| names.contains(word)) && (!names.is_empty() || text.contains("other"))
                || word == "number"
        };
        rest.split_whitespace().all(|word| is_filler(word) || is_name(word))
    };

    let may_change_topic = is_joined
        || LEANS.is_match(text)
        || text.split(' ').count() <= 2 && slots.rest.split(' ').all(|word| !names_a_subject(word));
    let has_cue = may_change_topic && subject.without_cue(&slots.rest).is_some_and(|rest| is_spent(&rest));
    if !has_cue && !is_spent(&slots.rest) {
        return None;
    }
    let mut query = before.clone();
    if has_cue {
        let fresh = subject.query(view, text, &slots);
        if fresh.topics.first().and_then(Topic::group) != group || !fresh.which.is_empty() {
            query.which = fresh.which;
        }
        query.topics = fresh.topics;
        if fresh.aggregate.is_some() || !is_joined && !slots.is_past_tense && !text.starts_with("and") {
            (query.period, query.aggregate) =
                (fresh.period.or(query.period.filter(|_| fresh.aggregate.is_some())), fresh.aggregate);
        }
    }
    if let Some(group) = group.filter(|_| !has_cue || query.which == before.which) {
        let changes_kind = names.iter().any(|name| TANK_KINDS.contains(&name.as_str()) || name == "water");
        let kinds = before.which.iter().filter(|word| TANK_KINDS.contains(&word.as_str()) && !changes_kind).cloned();
        if !names.is_empty() {
            query.which = kinds.chain(names.iter().cloned()).collect();
        } else if text.contains("other") {
            let (_, others) = instances::pick(view, group, &before.which);
            let mut others = others.iter().filter(|other| !other.has("generator"));
            query.which = others
                .next()
                .filter(|_| others.next().is_none())
                .map_or(kinds.collect(), |other| vec![other.path.to_owned()]);
        }
    } else if is_space && !has_cue && !names.is_empty() {
        (query.topics, query.which) = (vec![Topic::Reading(Quantity::SpaceTemperature)], names);
    }
    query.unit = slots.unit.or(query.unit);
    if slots.period.is_some() || slots.aggregate.is_some() {
        query.period = slots.period.or(query.period.filter(|period| !matches!(period, Period::At(_))));
        query.aggregate = slots.aggregate.or(query.aggregate.filter(|_| !matches!(slots.period, Some(Period::At(_)))));
    } else if text.split(' ').any(|word| ["now", "currently"].contains(&word)) {
        (query.period, query.aggregate) = (None, None);
    }
    query.tool = if query.is_about_the_past() { Tool::known("get_history") } else { subject.tool()? };
    (query != *before || is_joined || text.contains("now") || slots.unit.is_some()).then_some(Asked { subject, query })
}

pub fn names_a_subject(text: &str) -> bool {
    Subject::all().iter().any(|subject| subject.reply.is_none() && subject.words().is_match(text))
}
