//! Works out what an utterance asks, in the light of the conversation.

use super::decide::{LIKELY, NOT_UNDERSTOOD};
use super::follow_up::{self, names_a_subject};
use super::opinion::Opinions;
use super::router::Ranking;
use super::{Asked, Conversation, Plan, Router, clauses, names, rules};
use crate::boat::Boat;
use crate::tools::Tool;
use crate::tools::words::{Slots, Subject, is_filler, normalize};
use anyhow::Result;
use tracing::debug;

const MOST_CLAUSES: usize = 6;

pub struct Listener<'a> {
    pub router: &'a mut Router,
    pub boat: &'a Boat,
    pub conversation: &'a Conversation,
    pub opinions: &'a mut Opinions,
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
            let both = format!("{question} {text}");
            return Ok(self.boat.look(|view| self.plan(view, subject, &both, &Slots::read(&both))));
        }
        let amended = rules::without_correction(&text);
        let asked: Vec<Asked> =
            self.conversation.topic.iter().filter_map(|earlier| self.amend(earlier, &amended, false)).collect();
        if !asked.is_empty() && rules::declined_as(&text).is_none() {
            return Ok(Plan { asked, ..Plan::default() });
        }
        let mut plan = match self.by_clauses(utterance)? {
            Some(plan) => plan,
            None => self.whole(&text)?,
        };
        if let ([earlier], [asked]) = (&self.conversation.topic[..], &mut plan.asked[..]) {
            follow_up::carry_period(&earlier.query, &text, &mut asked.query);
        }
        Ok(plan)
    }

    fn rank(&mut self, text: &str) -> Result<Ranking> {
        Ok(self.opinions.weigh(text, self.router.rank(text)?))
    }

    fn amend(&self, earlier: &Asked, text: &str, is_joined: bool) -> Option<Asked> {
        self.boat.look(|view| follow_up::amend(view, earlier, text, is_joined))
    }

    /// The subject that a reply to "do you mean" picks.
    fn choice(&mut self, reply: &str, choices: [&'static Subject; 2]) -> Result<Option<&'static Subject>> {
        let words: Vec<&str> = reply.split(' ').collect();
        let said = |any: &[&str]| words.len() <= 4 && words.iter().any(|word| any.contains(word));
        if said(&["first", "former"]) || said(&["second", "latter", "last"]) {
            return Ok(Some(choices[usize::from(!said(&["first", "former"]))]));
        }
        let is_tank = choices.map(|choice| choice.tool() == Tool::named("tank_state"));
        if said(&["tank", "tanks"]) && is_tank[0] != is_tank[1] {
            return Ok(Some(choices[usize::from(is_tank[1])]));
        }
        let ranking = self.rank(reply)?;
        let [first, second] =
            choices.map(|choice| ranking.iter().find(|ranked| ranked.0 == choice).map_or(0.0, |ranked| ranked.1));
        Ok((words.len() <= 5 && first.max(second) > LIKELY).then(|| choices[usize::from(second > first)]))
    }

    /// Several questions, or one with remarks round it. None where the utterance is better taken whole.
    fn by_clauses(&mut self, utterance: &str) -> Result<Option<Plan>> {
        let clauses = clauses::split(utterance);
        if !(2..=MOST_CLAUSES).contains(&clauses.len()) {
            return Ok(None);
        }
        let mut plan = Plan::default();
        // Those with no subject of their own, such as "port" in "port and starboard engine hours".
        let mut waiting: Vec<&str> = Vec::new();
        let is_timed = clauses.iter().any(|clause| Slots::read(clause).period.is_some());
        let (mut has_remark, mut stands_alone) = (false, true);
        for clause in &clauses {
            if let Some(asked) = plan.asked.last().and_then(|earlier| self.amend(earlier, clause, true)) {
                // "How deep is it, in feet" is one question.
                let refines = |last: &mut Asked| {
                    let (before, now) = (&last.query, &asked.query);
                    let adds_period = before.period.is_none() && now.period.is_some() && before.aggregate.is_some();
                    before.topics == now.topics
                        && before.which == now.which
                        && (adds_period || before.unit.is_none() && now.unit.is_some())
                };
                plan.asked.pop_if(refines);
                plan.asked.push(asked);
            } else if let Some(subject) = rules::declined_as(clause) {
                plan.remark = Plan::declining(subject).remark;
            } else if !names_a_subject(clause) && clause.split(' ').filter(|word| !is_filler(word)).count() <= 1 {
                waiting.push(clause);
            } else if !clauses::is_question(clause) {
                has_remark = true;
            } else {
                let part = self.whole(clause)?;
                // A real emergency was caught before this; "coffee emergency" is none.
                let asked: Vec<_> = part.asked.into_iter().filter(|asked| asked.subject.name != "emergency").collect();
                // The remark may hold its time: "I heard a buzzer at noon, what was that?"
                let lacks_time = is_timed
                    && Slots::read(clause).is_past_tense
                    && asked.iter().all(|asked| asked.query.period.is_none());
                stands_alone &= !asked.is_empty()
                    && !lacks_time
                    && (names_a_subject(clause) || !names::has_pronoun(clause))
                    && !clause.ends_with(" is that");
                plan.asked.extend(waiting.drain(..).filter_map(|early| self.amend(asked.first()?, early, true)));
                plan.asked.extend(asked);
                plan.remark = part
                    .remark
                    .filter(|remark| Some(remark) == Subject::known("forecast").reply.as_ref())
                    .or(plan.remark);
            }
        }
        // "The strongest wind and the least depth overnight", and "what was the wind and depth at nine".
        if let Some(period) = plan.asked.iter().find_map(|asked| asked.query.period) {
            let is_all_past = Slots::read(&clauses[0]).is_past_tense
                && !clauses.iter().any(|clause| clause.contains("now") || clause.contains("'s"));
            let open = plan.asked.iter_mut().map(|asked| &mut asked.query).filter(|query| query.period.is_none());
            for query in open.filter(|query| query.aggregate.is_some() || is_all_past) {
                (query.period, query.tool) = (Some(period), Tool::known("get_history"));
            }
        }
        plan.asked.dedup_by(|a, b| a.query == b.query);
        Ok(match plan.asked.len() + usize::from(plan.remark.is_some()) {
            0 => None,
            1 => (has_remark && stands_alone && plan.remark.is_none()).then_some(plan),
            // "Who gives way, port or starboard tack?" only looks like two questions.
            _ if matches!(self.rank(&normalize(utterance))?[0], (subject, 0.7..) if subject.name == "other") => None,
            _ => {
                plan.asked.iter_mut().for_each(|asked| asked.query.is_one_of_several = true);
                Some(plan)
            }
        })
    }

    fn whole(&mut self, text: &str) -> Result<Plan> {
        if let Some(subject) = rules::declined_as(text) {
            return Ok(Plan::declining(subject));
        }
        if rules::needs_a_chart(text) {
            return Ok(Plan::saying("I can't tell: I have no chart."));
        }
        let renamed = self.boat.look(|view| names::pet_name(view, self.router, text));
        let (usual, text) = renamed.as_ref().map_or((text, text), |(usual, named)| (usual, named));
        let ranking = self.rank(usual)?;
        debug!("{text:?}: {:?}", ranking.iter().take(3).map(|ranked| (&ranked.0.name, ranked.1)).collect::<Vec<_>>());
        Ok(self.boat.look(|view| self.decide(view, text, &ranking)))
    }
}
