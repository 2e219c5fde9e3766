//! The subjects, and the words that pick a topic within each: `models/lexicon.toml`.

use super::{Moment, Period, Slots, is_filler, pattern, which};
use crate::boat::View;
use crate::measure::MINUTE;
use crate::tools::instances::{self, is_usual_name};
use crate::tools::{Aggregate, Query, Tool, Topic};
use crate::vessel::Group;
use regex::Regex;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

pub const LEXICON: &str = include_str!("../../../models/lexicon.toml");

#[derive(Deserialize)]
struct File {
    slips: BTreeMap<String, String>,
    slurs: BTreeMap<String, String>,
    subject: Vec<Subject>,
}

static FILE: LazyLock<File> = LazyLock::new(|| toml::from_str(LEXICON).expect("the lexicon is valid"));

/// With each known slip put right.
pub(super) fn mended(text: &str) -> String {
    static SLURS: LazyLock<Vec<(Regex, &str)>> =
        LazyLock::new(|| FILE.slurs.iter().map(|(words, slur)| (pattern(slur), words.as_str())).collect());
    static SLIPS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
        FILE.slips.iter().flat_map(|(word, slips)| slips.split(' ').map(|slip| (slip, word.as_str()))).collect()
    });
    let words: Vec<&str> = text.split_whitespace().map(|word| *SLIPS.get(word).unwrap_or(&word)).collect();
    SLURS.iter().fold(words.join(" "), |text, (slur, words)| slur.replace_all(&text, *words).into_owned())
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Past {
    #[default]
    Kept,
    /// Its present answer tells the trend.
    TrendTold,
    /// Only a stated period makes a question one about the past.
    ByPeriod,
    NotKept,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub name: String,
    /// How it is named when asking back.
    #[serde(default)]
    pub spoken: String,
    /// What is said in place of an answer, where no tool has one.
    pub reply: Option<String>,
    tool: Option<String>,
    /// Whether it is a matter of place and weather, which can also be asked of tomorrow or of somewhere else.
    #[serde(default)]
    pub is_outside: bool,
    #[serde(default)]
    past: Past,
    words: String,
    #[serde(default)]
    default: String,
    whole: Option<String>,
    #[serde(default)]
    cues: Vec<(String, String)>,
    #[serde(skip)]
    compiled_words: OnceLock<Regex>,
    #[serde(skip)]
    compiled_cues: OnceLock<Vec<Regex>>,
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Subject {
    pub fn all() -> &'static [Self] {
        &FILE.subject
    }

    /// One of the lexicon's own names.
    pub fn known(name: &str) -> &'static Self {
        Self::all().iter().find(|subject| subject.name == name).expect("the name is in the lexicon")
    }

    pub fn tool(&self) -> Option<&'static Tool> {
        self.tool.as_deref().map(Tool::known)
    }

    pub fn words(&self) -> &Regex {
        self.compiled_words.get_or_init(|| pattern(&self.words))
    }

    /// The subject that a few plain words name: the one with the most of them to its own words and cues.
    pub fn best_named_in(text: &str) -> Option<&'static Self> {
        let named = Self::all().iter().filter(|subject| subject.reply.is_none() && subject.words().is_match(text));
        named.min_by_key(|subject| {
            subject.words().replace_all(&subject.without_cue(text).unwrap_or(text.to_owned()), "").len()
        })
    }

    fn cue(&self, text: &str) -> Option<(&Regex, &str)> {
        let patterns = self.compiled_cues.get_or_init(|| self.cues.iter().map(|cue| pattern(&cue.0)).collect());
        patterns
            .iter()
            .zip(&self.cues)
            .find(|(words, _)| words.is_match(text))
            .map(|(words, cue)| (words, cue.1.as_str()))
    }

    /// The text less its cue, where it has one.
    pub fn without_cue(&self, text: &str) -> Option<String> {
        self.cue(text).map(|(words, _)| words.replace_all(text, "").into_owned())
    }

    pub fn query(&self, view: View, text: &str, slots: &Slots) -> Query {
        // In "how long since sunset" the period is the topic.
        let cue = self.cue(if self.name == "time" { text } else { &slots.timeless }).map(|cue| cue.1);
        let mut query = self.meaning(cue.unwrap_or(&self.default));
        query.unit = slots.unit;
        let group = query.topics.first().and_then(Topic::group);
        let is_space = cue.is_none() && query.topics == [Topic::Temperatures] || query.topics == [Topic::Humidities];
        if let Some(group) = group.or(is_space.then_some(Group::Space)) {
            let mut names = which(view, group, &slots.rest, false);
            if self.name == "waste" {
                // It has more nicknames than any list could hold.
                let tanks = instances::all(view, group);
                names.retain(|name| {
                    is_usual_name(group, name) || name.parse::<u16>().is_ok() || tanks.iter().any(|tank| tank.has(name))
                });
            }
            // In America the fuel is gas, on a boat that has no other.
            if self.name == "fuel" && text.split(' ').any(|word| word == "gas") {
                names.retain(|name| name != "gas");
                if instances::all(view, group).iter().any(|tank| tank.has("gas")) {
                    query.which = vec!["gas".into()];
                }
            }
            // "The aft tank" says nothing of what is in it.
            let says_kind = self.words().is_match(text) || text.contains("water");
            if group == Group::Tank && !names.is_empty() && !says_kind && self.name != "tanks" {
                query.which.clear();
            }
            query.which.extend(names);
        }
        if is_space && !query.which.is_empty() {
            let name = if query.topics == [Topic::Temperatures] { "SpaceTemperature" } else { "SpaceHumidity" };
            query.topics = Topic::named(name).into_iter().collect();
        }
        self.set_time(&mut query, text, slots, cue.is_some_and(|cue| cue.contains("now")));
        let is_open = cue.is_none() && query.which.is_empty() && !query.is_about_the_past();
        if let Some(whole) = self.whole.as_ref().filter(|_| is_open && self.is_roundabout(&slots.rest)) {
            query.topics = self.meaning(whole).topics;
        }
        query
    }

    /// With none of the subject's own words, or with several others.
    fn is_roundabout(&self, text: &str) -> bool {
        let others = self.words().replace_all(text, "").split_whitespace().filter(|word| !is_filler(word)).count();
        others >= if self.words().is_match(text) { 2 } else { 1 }
    }

    /// Topics by name, and after them `=word` for an instance, `+aggregate`, `~minutes` for a period, or `now`.
    pub fn meaning(&self, meaning: &str) -> Query {
        let mut query = Query::new(self.tool().unwrap_or(Tool::known("systems_check")), []);
        for part in meaning.split_whitespace() {
            match part.split_at(1) {
                ("=", word) => query.which.push(word.to_owned()),
                ("+", name) => query.aggregate = Some(name.parse().expect("an aggregate's name")),
                ("~", minutes) => {
                    query.period = Some(Period::Since(Moment::Ago(minutes.parse::<i64>().expect("minutes") * MINUTE)))
                }
                _ if part == "now" => {}
                _ => query.topics.push(Topic::named(part).expect("a topic's name")),
            }
        }
        query
    }

    pub fn meanings(&self) -> impl Iterator<Item = &str> {
        self.cues.iter().map(|cue| cue.1.as_str()).chain([self.default.as_str()]).chain(self.whole.as_deref())
    }

    fn set_time(&self, query: &mut Query, text: &str, slots: &Slots, is_present: bool) {
        if matches!(query.topics[..], [Topic::Sunrise | Topic::Sunset, ..]) {
            let tomorrow =
                text.contains("tomorrow").then_some(Period::Day { back: -1, hours: (0, 24), label: "tomorrow" });
            query.period = tomorrow.or(slots.period.filter(|period| matches!(period, Period::Day { .. })));
            query.aggregate = (slots.is_past_tense || text.contains("since")).then_some(Aggregate::Summary);
            return;
        }
        let is_total = query.aggregate == Some(Aggregate::Total) || query.topics == [Topic::DistanceRun];
        let period = slots.period.filter(|_| slots.is_period_past || is_total || query.aggregate.is_some());
        let aggregate = match (query.aggregate, slots.aggregate) {
            (Some(Aggregate::Total), _) => query.aggregate,
            (cued, asked) => asked.or(cued),
        };
        let is_kept = |topic: &Topic| {
            !topic.quantities().is_empty() || matches!(topic, Topic::Alarms | Topic::Status | Topic::DistanceRun)
        };
        let (period, aggregate) = match self.past {
            Past::NotKept => (period.filter(|_| slots.is_past_tense), None),
            // "Today's yield" is a present reading.
            _ if is_present
                && period
                    .is_none_or(|period| matches!(period, Period::Day { back: 0, .. }) && !slots.is_past_tense) =>
            {
                (None, None)
            }
            _ if period.is_some() => (period, aggregate),
            Past::ByPeriod => (None, query.aggregate),
            Past::TrendTold if aggregate == Some(Aggregate::Trend) => (None, None),
            _ if !query.topics.iter().all(is_kept) => (None, None),
            // A cue's own short period is for the present: "how gusty is it", not "what was the biggest gust".
            _ => (query.period.filter(|_| slots.aggregate.is_none() && !slots.is_past_tense), aggregate),
        };
        (query.period, query.aggregate) = (period, aggregate);
        if query.is_about_the_past() && self.past != Past::NotKept {
            query.tool = Tool::known("get_history");
        }
    }
}
