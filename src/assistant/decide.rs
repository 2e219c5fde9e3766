//! From one question and its likely subjects to a plan, in the light of this boat's own names.

use super::follow_up::names_a_subject;
use super::plan::IN_AN_EMERGENCY;
use super::router::Ranking;
use super::understand::Listener;
use super::{Plan, names, rules};
use crate::boat::View;
use crate::tools::instances::{self, canonical_words};
use crate::tools::words::{Slots, Subject, is_filler};
use crate::tools::{Query, Tool, Topic, search};
use crate::vessel::{Group, Quantity};

/// A subject this likely is taken, however strange the words.
const CERTAIN: f32 = 0.85;
/// A subject this likely is taken.
const SURE: f32 = 0.55;
/// And one this likely, where the question has its own words.
pub const LIKELY: f32 = 0.3;
/// A second subject this likely is asked about.
const RIVAL: f32 = 0.2;
/// And one this likely, where the question has a word that the first never uses.
const OUTSIDER: f32 = 0.15;
pub const NOT_UNDERSTOOD: &str = "I can't tell what you are asking. Try it in other words.";

impl Listener<'_> {
    pub(super) fn decide(&self, view: View, text: &str, ranking: &Ranking) -> Plan {
        let [(first, likelihood), (second, next)] = [ranking[0], ranking[1]];
        let slots = &Slots::read(text);
        let is_order = first.name == "order" && likelihood > SURE;
        if !is_order && let Some(plan) = self.by_name(view, text, slots, first, likelihood) {
            return plan;
        }
        let is_named = |subject: &Subject| subject.reply.is_none() && subject.words().is_match(text);
        if first.name == "emergency" {
            return if likelihood > SURE {
                rules::mayday()
            } else {
                Plan::saying(format!("{NOT_UNDERSTOOD} {IN_AN_EMERGENCY}"))
            };
        }
        if first.reply.is_some() {
            // Its own words speak for a subject that is nearly as likely as a refusal.
            let asks_to_hear = first.name == "order" && rules::asks_to_hear(text);
            let is_past = first.name == "forecast"
                && (slots.is_past_tense || slots.aggregate.is_some() && slots.is_period_past)
                && !rules::is_about_the_future(text);
            let is_close = is_named(second)
                && (asks_to_hear || is_past || next > 0.6 * likelihood && !first.words().is_match(text));
            return if is_close { self.plan(view, second, text, slots) } else { Plan::declining(&first.name) };
        }
        // "The wing tank" is surely a tank, though of no sure kind.
        let is_tank = |subject: &Subject| subject.tool() == Tool::named("tank_state");
        if likelihood < SURE
            && ranking.iter().filter(|ranked| is_tank(ranked.0)).map(|ranked| ranked.1).sum::<f32>() > SURE
        {
            return self.plan(
                view,
                if is_tank(first) && is_named(first) { first } else { Subject::known("tanks") },
                text,
                slots,
            );
        }
        // Where the local model has been heard, its word counts for more than a tally of strange ones.
        let (heard, unheard) = if self.opinions.has_any() { (0, 0) } else { self.familiarity(slots, first) };
        let has_cue = first.without_cue(text).is_some();
        if likelihood < CERTAIN && unheard >= 2 && unheard > heard && !has_cue {
            return Plan::saying(NOT_UNDERSTOOD);
        }
        let is_shaky = likelihood < CERTAIN && unheard > 0 && next > OUTSIDER && !(is_named(first) && has_cue);
        if self.opinions.is_disputed || is_shaky {
            let is_open = second.reply.is_none();
            return if is_open {
                self.ask_which(view, text, slots, [first, second])
            } else {
                Plan::saying(NOT_UNDERSTOOD)
            };
        }
        if likelihood > SURE
            || is_named(first) && likelihood > LIKELY && !(is_named(second) && next > 0.75 * likelihood)
        {
            return self.plan(view, first, text, slots);
        }
        if second.reply.is_none() && next > RIVAL {
            return self.either(view, text, slots, [first, second]);
        }
        let stands_out =
            likelihood > LIKELY + 0.1 && likelihood > 3.0 * next || is_named(first) && likelihood > 2.0 * next;
        if stands_out { self.plan(view, first, text, slots) } else { Plan::saying(NOT_UNDERSTOOD) }
    }

    /// How many of its words the subject uses, and how many it never does, as in "what time does the chandler shut".
    fn familiarity(&self, slots: &Slots, subject: &Subject) -> (usize, usize) {
        let words = slots.rest.split_whitespace().filter(|word| !is_filler(word));
        let is_known = |word: &&str| subject.name == "equipment" || self.router.has_heard(word, subject);
        (words.clone().filter(is_known).count(), words.filter(|word| !is_known(word)).count())
    }

    /// Between two subjects: the one that the words speak for, else a question back.
    fn either(&self, view: View, text: &str, slots: &Slots, subjects: [&'static Subject; 2]) -> Plan {
        let backing = |subject: &Subject| subject.words().is_match(text).then(|| subject.without_cue(text).is_some());
        match backing(subjects[0]).cmp(&backing(subjects[1])) {
            std::cmp::Ordering::Greater => self.plan(view, subjects[0], text, slots),
            std::cmp::Ordering::Less => self.plan(view, subjects[1], text, slots),
            std::cmp::Ordering::Equal => self.ask_which(view, text, slots, subjects),
        }
    }

    /// Unless both come to the same.
    fn ask_which(&self, view: View, text: &str, slots: &Slots, subjects: [&'static Subject; 2]) -> Plan {
        let [one, other] = subjects.map(|subject| self.plan(view, subject, text, slots));
        let topics = |plan: &Plan| plan.asked.first().map(|asked| asked.query.topics.clone());
        if topics(&one) == topics(&other) {
            return one;
        }
        let question = format!("Do you mean {} or {}?", subjects[0].spoken, subjects[1].spoken);
        Plan { torn: Some((text.to_owned(), subjects)), ..Plan::saying(question) }
    }

    /// Where the question names something that only this boat knows: a ship, its waypoint, a sensor, an instance.
    fn by_name(
        &self,
        view: View,
        text: &str,
        slots: &Slots,
        likely: &'static Subject,
        likelihood: f32,
    ) -> Option<Plan> {
        if let Some(mmsi) = names::ship(view, self.router, text, likely).or_else(|| self.ship_meant(view, text, likely))
        {
            return Some(ship(mmsi, text, slots));
        }
        let is_of_the_way = ["route", "time", "log", "heading", "position", "traffic", "other", "speed"]
            .contains(&likely.name.as_str());
        if is_of_the_way && !rules::is_about_the_sun(text) && names::names_the_goal(view, self.router, text) {
            return Some(self.plan(view, Subject::known("route"), text, slots));
        }
        // A sensor outside the table is meant where its whole name is said, or a word that the subject never uses.
        let found = search(view, &slots.timeless, true);
        let is_foreign = |word: &String| !self.router.has_heard(word, likely) && !likely.words().is_match(word);
        let is_meant = found.is_whole || found.telling.iter().any(is_foreign) && likely.without_cue(text).is_none();
        if is_meant && (likely.reply.is_none() || likelihood < SURE) {
            return Some(sensors(slots, found.paths));
        }
        // "And the domestics?" names an instance and nothing else.
        let words: Vec<&str> = slots.rest.split_whitespace().filter(|word| !is_filler(word)).collect();
        let groups = [
            (Group::Battery, "battery"),
            (Group::Tank, "tanks"),
            (Group::Engine, "engine"),
            (Group::Space, "temperature"),
        ];
        let is_named = |(group, _): &(Group, &str)| {
            let names = canonical_words(*group, &words.join(" "));
            !names.is_empty()
                && names.len() == words.len()
                && instances::all(view, *group).iter().any(|one| names.iter().all(|name| one.has(name)))
        };
        let named: Vec<_> = groups.into_iter().filter(|group| likelihood < SURE && is_named(group)).collect();
        let [(group, subject)] = named[..] else { return None };
        let subject = Subject::known(subject);
        let mut query = Query { which: canonical_words(group, &words.join(" ")), ..subject.query(view, text, slots) };
        if group == Group::Space {
            query.topics = vec![Topic::Reading(Quantity::SpaceTemperature)];
        }
        Some(Plan::asking(subject, query))
    }

    /// The ship that is meant by its kind, or by "she" where one was just spoken of.
    fn ship_meant(&self, view: View, text: &str, likely: &Subject) -> Option<String> {
        let is_traffic = likely.name == "traffic" || Subject::known("traffic").words().is_match(text);
        let of_kind = names::ship_of_kind(view, text).filter(|_| is_traffic || likely.name == "alarms");
        let is_of_ship = is_traffic
            || !names_a_subject(text) && names::asks_details(text)
            || ["speed", "heading", "position", "route", "vessel", "other"].contains(&likely.name.as_str());
        let was_traffic = self.conversation.topic.iter().any(|asked| asked.subject.name == "traffic");
        let is_ours = (!is_traffic || text.split(' ').count() <= 3)
            && text.split(' ').any(|word| ["we", "us", "our", "i", "my"].contains(&word));
        let leans = names::has_pronoun(text) || text.starts_with("and ");
        of_kind.or_else(|| self.conversation.focus.clone().filter(|_| was_traffic && is_of_ship && !is_ours && leans))
    }

    pub(super) fn plan(&self, view: View, subject: &'static Subject, text: &str, slots: &Slots) -> Plan {
        let mut query = subject.query(view, text, slots);
        let is_predictable = matches!(query.topics[..], [Topic::DepthAtLowWater | Topic::Sunrise | Topic::Sunset, ..])
            || ["tide", "depth"].contains(&subject.name.as_str()) && !text.contains("tomorrow");
        let is_ahead = !slots.is_period_past
            && rules::is_hours_ahead(text)
            && !matches!(query.topics[..], [Topic::DepthAtLowWater]);
        if subject.is_outside && (is_ahead || !is_predictable && rules::is_about_the_future(text)) {
            return Plan::declining("forecast");
        }
        if names::is_elsewhere(view, self.router, &slots.rest, subject) {
            return Plan::saying(
                "I can't tell you about other places: I only know the readings here, and the active route.",
            );
        }
        if subject.name == "traffic" {
            if let Some(name) = names::stranger(self.router, text) {
                return ship(name, text, slots);
            }
            query.within = names::within(text);
            if query.within.is_some() {
                query.topics = vec![Topic::Traffic];
            }
        }
        // What has no topic of its own is looked for among the boat's paths.
        if query.topics.is_empty() {
            sensors(slots, search(view, &slots.timeless, subject.name != "equipment").paths)
        } else {
            Plan::asking(subject, query)
        }
    }
}

fn ship(name: String, text: &str, slots: &Slots) -> Plan {
    let topic = if names::asks_details(text) { Topic::ShipDetails } else { Topic::Ship };
    let query = Query { which: vec![name], unit: slots.unit, ..Query::new(Tool::known("get_traffic"), [topic]) };
    Plan::asking(Subject::known("traffic"), query)
}

fn sensors(slots: &Slots, paths: Vec<String>) -> Plan {
    let mut topics: Vec<Topic> = paths.into_iter().map(Topic::Path).collect();
    if topics.is_empty() {
        let words = slots.rest.split_whitespace().filter(|word| !is_filler(word) && *word != "we");
        topics.push(Topic::Unreported(words.collect::<Vec<_>>().join(" ")));
    }
    let period = slots.period.filter(|_| slots.is_period_past);
    let tool = if period.is_some() || slots.aggregate.is_some() { "get_history" } else { "read_sensor" };
    let query = Query { unit: slots.unit, period, aggregate: slots.aggregate, ..Query::new(Tool::known(tool), topics) };
    Plan::asking(Subject::known("equipment"), query)
}
