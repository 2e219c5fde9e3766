//! Works out what an utterance asks, in the light of the conversation and of this boat's own names.

use super::router::Ranking;
use super::{Asked, Conversation, Plan, Router, clauses, follow_up, names, rules};
use crate::boat::{Boat, View};
use crate::tools::words::{Slots, Subject, is_filler, normalize};
use crate::tools::{Query, Tool, Topic, search};
use crate::vessel::Group;
use anyhow::Result;
use tracing::debug;

/// A subject this likely is taken.
const SURE: f32 = 0.55;
/// And one this likely, where the question has its own words.
const LIKELY: f32 = 0.3;
/// A second subject this likely is asked about.
const RIVAL: f32 = 0.2;
const MOST_CLAUSES: usize = 6;
const NOT_UNDERSTOOD: &str = "I can't tell what you are asking. Try it in other words.";

pub struct Listener<'a> {
    pub router: &'a mut Router,
    pub boat: &'a Boat,
    pub conversation: &'a Conversation,
}

impl Listener<'_> {
    pub fn hear(&mut self, utterance: &str) -> Result<Plan> {
        let text = normalize(utterance);
        let last = &self.conversation.last;
        if text.is_empty() {
            return Ok(Plan::saying(NOT_UNDERSTOOD));
        }
        // It is asked afresh: a repeated answer would give an old reading as new.
        if rules::is_repeat(&text) && (last.remark.is_some() || !last.asked.is_empty()) {
            return Ok(last.clone());
        }
        if let Some((question, choices)) = &last.torn
            && let Some(subject) = self.choice(&text, *choices)?
        {
            return Ok(self.boat.look(|view| self.plan(view, subject, &format!("{question} {text}"))));
        }
        let amend = |view: View| {
            self.conversation.topic.iter().filter_map(|earlier| follow_up::amend(view, earlier, &text, false)).collect()
        };
        let asked: Vec<Asked> = self.boat.look(amend);
        if !asked.is_empty() {
            return Ok(Plan { asked, ..Plan::default() });
        }
        match self.compound(utterance)? {
            Some(plan) => Ok(plan),
            None => self.single(&text),
        }
    }

    /// The subject that a reply to "do you mean" picks.
    fn choice(&mut self, reply: &str, choices: [&'static Subject; 2]) -> Result<Option<&'static Subject>> {
        let words: Vec<&str> = reply.split(' ').collect();
        let said = |any: &[&str]| words.len() <= 4 && words.iter().any(|word| any.contains(word));
        if said(&["first", "former"]) || said(&["second", "latter", "last"]) {
            return Ok(Some(choices[usize::from(!said(&["first", "former"]))]));
        }
        let ranking = self.router.rank(reply)?;
        let [first, second] =
            choices.map(|choice| ranking.iter().find(|ranked| ranked.0 == choice).map_or(0.0, |ranked| ranked.1));
        let is_tank = |subject: &Subject| said(&["tank", "tanks"]) && subject.tool() == Tool::named("tank_state");
        let by_tank = choices
            .into_iter()
            .find(|choice| is_tank(choice))
            .filter(|_| !choices.iter().all(|choice| is_tank(choice)));
        Ok(by_tank.or((words.len() <= 5 && first.max(second) > LIKELY).then(|| choices[usize::from(second > first)])))
    }

    /// None where the utterance is better taken whole.
    fn compound(&mut self, utterance: &str) -> Result<Option<Plan>> {
        let clauses = clauses::split(utterance);
        if !(2..=MOST_CLAUSES).contains(&clauses.len()) {
            return Ok(None);
        }
        let mut plan = Plan::default();
        // Those with no subject of their own, such as "port" in "port and starboard engine hours".
        let mut waiting: Vec<&str> = Vec::new();
        for clause in &clauses {
            let amend =
                |earlier: &Asked, text: &str| self.boat.look(|view| follow_up::amend(view, earlier, text, true));
            if let Some(asked) = plan.asked.last().and_then(|earlier| amend(earlier, clause)) {
                plan.asked.push(asked);
            } else if let Some(subject) = rules::declined_as(clause) {
                plan.remark = Plan::declining(subject).remark;
            } else if !follow_up::names_a_subject(clause)
                && clause.split(' ').filter(|word| !is_filler(word)).count() <= 1
            {
                waiting.push(clause);
            } else if clauses::is_question(clause) {
                let part = self.single(clause)?;
                let amend =
                    |earlier: &Asked, text: &str| self.boat.look(|view| follow_up::amend(view, earlier, text, true));
                plan.asked.extend(waiting.drain(..).filter_map(|early| amend(part.asked.first()?, early)));
                plan.asked.extend(part.asked);
                plan.remark = part
                    .remark
                    .filter(|remark| Some(remark) == Subject::known("forecast").reply.as_ref())
                    .or(plan.remark);
            }
        }
        // "The strongest wind and the least depth overnight".
        if let Some(period) = plan.asked.last().and_then(|last| last.query.period) {
            let open =
                plan.asked.iter_mut().filter(|asked| asked.query.aggregate.is_some() && asked.query.period.is_none());
            open.for_each(|asked| asked.query.period = Some(period));
        }
        plan.asked.dedup_by(|a, b| a.query == b.query);
        if plan.asked.len() > 1 {
            plan.asked.iter_mut().for_each(shorten);
        }
        Ok((plan.asked.len() + usize::from(plan.remark.is_some()) > 1).then_some(plan))
    }

    fn single(&mut self, text: &str) -> Result<Plan> {
        if let Some(subject) = rules::declined_as(text) {
            return Ok(Plan::declining(subject));
        }
        let ranking = self.router.rank(text)?;
        debug!("{text:?}: {:?}", ranking.iter().take(3).map(|ranked| (&ranked.0.name, ranked.1)).collect::<Vec<_>>());
        Ok(self.boat.look(|view| self.decide(view, text, &ranking)))
    }

    fn decide(&self, view: View, text: &str, ranking: &Ranking) -> Plan {
        let [(first, likelihood), (second, next)] = [ranking[0], ranking[1]];
        let is_order = first.name == "order" && likelihood > SURE;
        if !is_order && let Some(plan) = self.by_name(view, text, first, likelihood) {
            return plan;
        }
        let is_named = |subject: &Subject| subject.words().is_match(text);
        let is_answered = |subject: &Subject| subject.reply.is_none();
        if first.name == "emergency" {
            let unsure = || Plan::saying(format!("{NOT_UNDERSTOOD} In an emergency, call mayday on channel 16."));
            if likelihood > SURE { rules::mayday() } else { unsure() }
        } else if !is_answered(first) {
            // Its own words speak for a subject that is nearly as likely as a refusal.
            let is_close = is_answered(second) && is_named(second) && next > 0.6 * likelihood && !is_named(first);
            if is_close { self.plan(view, second, text) } else { Plan::declining(&first.name) }
        } else if likelihood > SURE
            || is_named(first)
                && likelihood > LIKELY
                && !(is_answered(second) && is_named(second) && next > 0.75 * likelihood)
        {
            self.plan(view, first, text)
        } else if is_answered(second) && next > RIVAL {
            let (one, other) = (self.plan(view, first, text), self.plan(view, second, text));
            let topics = |plan: &Plan| plan.asked.first().map(|asked| asked.query.topics.clone());
            match () {
                () if topics(&one) == topics(&other) => one,
                () if is_named(second) && !is_named(first) => other,
                () => Plan {
                    torn: Some((text.to_owned(), [first, second])),
                    ..Plan::saying(format!("Do you mean {} or {}?", first.spoken, second.spoken))
                },
            }
        } else if likelihood > LIKELY + 0.1 && likelihood > 3.0 * next {
            self.plan(view, first, text)
        } else {
            Plan::saying(NOT_UNDERSTOOD)
        }
    }

    /// Where the question names something that only this boat knows: a ship, its waypoint, a sensor, an instance.
    fn by_name(&self, view: View, text: &str, likely: &'static Subject, likelihood: f32) -> Option<Plan> {
        let is_of_ship =
            ["traffic", "speed", "heading", "position", "route", "vessel", "other"].contains(&likely.name.as_str());
        let was_traffic = self.conversation.topic.iter().any(|asked| asked.subject.name == "traffic");
        let is_ours = text.split(' ').any(|word| ["we", "our", "i", "my"].contains(&word)) && likely.name != "traffic";
        let in_focus = || {
            self.conversation
                .focus
                .clone()
                .filter(|_| was_traffic && is_of_ship && !is_ours && names::has_pronoun(text))
        };
        let of_kind = || names::ship_of_kind(view, text).filter(|_| likely.name == "traffic");
        if let Some(mmsi) = names::ship(view, self.router, text, likely).or_else(of_kind).or_else(in_focus) {
            return Some(ship(mmsi, text));
        }
        if names::names_the_goal(view, self.router, text) && !likely.is_outside && likely.name != "forecast" {
            return Some(self.plan(view, Subject::known("route"), text));
        }
        let words: Vec<&str> = text.split(' ').collect();
        let is_equipment = likely.name == "equipment";
        let found = search(view, &words, !is_equipment);
        let is_foreign = |word: &String| !self.router.has_heard(word, likely) && !likely.words().is_match(word);
        let is_open = likely.reply.is_none() || likelihood < SURE;
        if is_equipment && likely.without_cue(text).is_none() || is_open && found.telling.iter().any(is_foreign) {
            return self.equipment(text, found.paths).filter(|_| likelihood > LIKELY || !found.telling.is_empty());
        }
        // "How's the day tank" and "how is Bertha" may name an instance and nothing else.
        let slots = Slots::read(text);
        let groups = [
            (Group::Battery, "battery"),
            (Group::Tank, "tanks"),
            (Group::Engine, "engine"),
            (Group::Space, "temperature"),
        ];
        let rare: Vec<&str> = words
            .into_iter()
            .filter(|word| !is_filler(word) && !self.router.has_heard(word, likely) && !self.router.is_everyday(word))
            .collect();
        let is_named = |group| {
            crate::tools::instances::all(view, group)
                .iter()
                .any(|one| rare.iter().any(|word| one.has(word) && word.len() > 2))
        };
        let subject = groups
            .into_iter()
            .find(|(group, _)| likelihood < SURE && is_named(*group))
            .map(|found| Subject::known(found.1))?;
        Some(Plan::asking(subject, subject.query(view, text, &slots)))
    }

    fn equipment(&self, text: &str, paths: Vec<String>) -> Option<Plan> {
        let slots = Slots::read(text);
        let mut topics: Vec<Topic> = paths.into_iter().map(Topic::Path).collect();
        if topics.is_empty() {
            topics.push(Topic::Unreported(
                slots.rest.split_whitespace().filter(|word| !is_filler(word)).collect::<Vec<_>>().join(" "),
            ));
        }
        let period = slots.period.filter(|_| slots.is_period_past);
        let tool = if period.is_some() || slots.aggregate.is_some() { "get_history" } else { "read_sensor" };
        let query =
            Query { unit: slots.unit, period, aggregate: slots.aggregate, ..Query::new(Tool::known(tool), topics) };
        Some(Plan::asking(Subject::known("equipment"), query))
    }

    fn plan(&self, view: View, subject: &'static Subject, text: &str) -> Plan {
        let slots = Slots::read(text);
        let mut query = subject.query(view, text, &slots);
        let is_predictable = matches!(query.topics[..], [Topic::DepthAtLowWater | Topic::Sunrise | Topic::Sunset, ..]);
        let is_tide_table = subject.name == "tide" && !text.contains("tomorrow");
        if subject.is_outside
            && !is_predictable
            && !is_tide_table
            && subject.name != "depth"
            && rules::is_about_the_future(text)
        {
            return Plan::declining("forecast");
        }
        if names::is_elsewhere(view, self.router, &slots.rest, subject) {
            return Plan::saying(
                "I can't tell you about other places: I only know the readings here, and the active route.",
            );
        }
        if subject.name == "traffic" {
            if let Some(name) = names::stranger(self.router, text) {
                return ship(name, text);
            }
            query.within = names::within(text);
            if query.within.is_some() {
                query.topics = vec![Topic::Traffic];
            }
        }
        if query.topics.is_empty() {
            return Plan::saying(NOT_UNDERSTOOD);
        }
        Plan::asking(subject, query)
    }
}

fn ship(name: String, text: &str) -> Plan {
    let topic = if names::asks_details(text) { Topic::ShipDetails } else { Topic::Ship };
    let query =
        Query { which: vec![name], unit: Slots::read(text).unit, ..Query::new(Tool::known("get_traffic"), [topic]) };
    Plan::asking(Subject::known("traffic"), query)
}

/// Beside another question, each gets only its main answer.
fn shorten(asked: &mut Asked) {
    asked.query.topics.truncate(if asked.subject.name == "equipment" { 2 } else { 1 });
}
