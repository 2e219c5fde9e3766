//! Questions that lean on the one before: "and starboard?", "in feet?", "an hour ago?", "and its temperature?".

use super::Asked;
use crate::boat::View;
use crate::tools::instances::{self, TANK_KINDS, canonical_words};
use crate::tools::words::{Period, Slots, Subject, is_filler, is_noun, patterns, which};
use crate::tools::{Query, Tool, Topic};
use crate::vessel::{Group, Quantity};

patterns! {
    OPENS = "^and|^(what|how) about|^same|^now (for|the)";
    POINTS = "it|its|it's|they|them|their|that|she|her";
}

pub fn names_a_subject(text: &str) -> bool {
    Subject::all().iter().any(|subject| subject.reply.is_none() && subject.words().is_match(text))
}

/// The earlier query with whatever `text` changes in it, where `text` says nothing else. With `is_joined` the two
/// were asked in one breath.
pub fn amend(view: View, earlier: &Asked, text: &str, is_joined: bool) -> Option<Asked> {
    let (subject, before) = (earlier.subject, &earlier.query);
    let slots = Slots::read(text);
    let opens = is_joined || OPENS.is_match(text);
    // One that has a subject of its own must show that it leans.
    let is_own = names_a_subject(&slots.rest);
    // In "what time is it", "it" points at nothing.
    let points = POINTS.is_match(text) && !Subject::known("time").words().is_match(&slots.rest);
    let turns_to_us = subject.name == "traffic" && !is_joined && text.ends_with(" us");
    if is_own && !opens && !points || turns_to_us {
        return None;
    }
    let is_temperature = matches!(
        before.topics[..],
        [Topic::Temperatures | Topic::Reading(Quantity::AirTemperature | Quantity::SeaTemperature)]
    );
    let group = before.topics.first().and_then(Topic::group).or(is_temperature.then_some(Group::Space));
    let names = group.map_or(Vec::new(), |group| which(view, group, &slots.rest, true));
    let is_name = |word: &str, group: Group| {
        // After the batteries, "and the engine?" is not about the engine's battery.
        let is_elsewhere =
            |other: &Subject| other.reply.is_none() && other.tool() != subject.tool() && other.words().is_match(word);
        let is_named =
            canonical_words(group, word.trim_end_matches("'s")).first().is_some_and(|word| names.contains(word));
        let has_noun = slots.rest.split(' ').any(|word| is_noun(group, word));
        is_named && (has_noun || subject.words().is_match(&slots.rest) || !Subject::all().iter().any(is_elsewhere))
            || is_noun(group, word) && (!names.is_empty() || text.contains("other"))
            || ["number", "hand"].contains(&word)
    };
    let left_over = |rest: &str| {
        rest.split_whitespace()
            .filter(|word| !is_filler(word) && !group.is_some_and(|group| is_name(word, group)))
            .count()
    };
    // A few idle words don't stop "how long will it last" from leaning, where it names no other subject.
    let spare = match () {
        () if is_joined || !points || names_a_subject(&subject.words().replace_all(&slots.rest, "")) => 0,
        () if slots.unit.is_some() => 3,
        () => 2,
    };

    let may_change_topic = opens || points || text.split(' ').count() <= 2;
    let has_cue = may_change_topic && subject.without_cue(&slots.rest).is_some_and(|rest| left_over(&rest) <= spare);
    let has_slot = slots.unit.is_some() || slots.is_period_past || slots.aggregate.is_some();
    if !has_cue && left_over(&slots.rest) > if has_slot { spare } else { 0 } {
        return None;
    }
    let mut query = before.clone();
    if has_cue {
        change_topic(&mut query, subject.query(view, text, &slots), opens || slots.is_past_tense);
    }
    if let Some(group) = group.filter(|_| query.which == before.which && (!has_cue || !is_temperature)) {
        change_instance(view, &mut query, group, names, text.contains("other"));
    }
    query.unit = slots.unit.or(query.unit);
    let is_moment = |period: Option<Period>| matches!(period, Some(Period::At(_)));
    let says_now = text.split(' ').any(|word| ["now", "currently"].contains(&word));
    if slots.period.is_some() || slots.aggregate.is_some() {
        query.aggregate = slots.aggregate.or(query.aggregate.filter(|_| !is_moment(slots.period)));
        query.period = slots.period.or(query
            .period
            .filter(|_| !is_moment(query.period) || slots.aggregate == Some(crate::tools::Aggregate::Trend)));
    } else if says_now {
        (query.period, query.aggregate) = (None, None);
    }
    query.tool = if query.is_about_the_past() { Tool::known("get_history") } else { subject.tool()? };
    let is_meant = query != *before || opens || says_now || slots.unit.is_some();
    (is_meant && !query.topics.is_empty()).then_some(Asked { subject, query })
}

/// After "the wind at nine", "and the pressure?" is about nine too. One with a verb of its own is not.
pub fn carry_period(earlier: &Query, text: &str, query: &mut Query) {
    let has_verb =
        text.split(' ').any(|word| word.contains('\'') || ["is", "are", "now", "do", "have"].contains(&word));
    let has_past = query.topics.iter().all(|topic| !topic.quantities().is_empty());
    if OPENS.is_match(text) && !has_verb && has_past && earlier.period.is_some() && query.period.is_none() {
        (query.period, query.tool) = (earlier.period, Tool::known("get_history"));
    }
}

fn change_topic(query: &mut Query, fresh: Query, keeps_time: bool) {
    let group = |query: &Query| query.topics.first().and_then(Topic::group);
    if group(&fresh) != group(query) || fresh.which.iter().any(|word| !query.which.contains(word)) {
        query.which = fresh.which.clone();
    }
    if fresh.aggregate.is_some() || !keeps_time {
        query.period = query.period.filter(|_| keeps_time).or(fresh.period);
        query.aggregate = fresh.aggregate;
    }
    query.topics = fresh.topics;
    if query.topics.iter().any(|topic| topic.quantities().is_empty()) {
        (query.period, query.aggregate) = (None, None);
    }
}

fn change_instance(view: View, query: &mut Query, group: Group, names: Vec<String>, is_the_other: bool) {
    let is_kind = |word: &String| TANK_KINDS.contains(&word.as_str()) || word == "water";
    let kinds: Vec<String> =
        query.which.iter().filter(|word| is_kind(word) && !names.iter().any(is_kind)).cloned().collect();
    if !names.is_empty() {
        let of_kind = [kinds, names.clone()].concat();
        // "And the day tank?" may be of another kind.
        let fits = |words: &[String]| !instances::pick(view, group, words).0.is_empty();
        let is_side = names.iter().all(|name| instances::is_usual_name(group, name) || name.parse::<u16>().is_ok());
        query.which = if !fits(&of_kind) && fits(&names) && !is_side { names } else { of_kind };
        if group == Group::Space && query.topics.first().and_then(Topic::group).is_none() {
            query.topics = vec![Topic::Reading(Quantity::SpaceTemperature)];
        }
    } else if is_the_other {
        let (_, mut others) = instances::pick(view, group, &query.which);
        others.retain(|other| !other.has("generator"));
        query.which = if let [other] = &others[..] { vec![other.path.to_owned()] } else { kinds };
    }
}
