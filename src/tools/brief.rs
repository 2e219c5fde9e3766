//! A report in the making, and the ways of telling a reading that every subject shares.

use super::instances::{self, Instance};
use super::report::stamp;
use super::{Query, Report, subjects};
use crate::boat::View;
use crate::measure::{Dimension, parse_time};
use crate::phrase;
use crate::speech::{Term, words_of_path};
use crate::vessel::{Group, Link, Now, Quantity, Reading, Status, Value};
use serde_json::Value as Json;

/// More than this many of a list are counted, not read out.
pub const MOST_SPOKEN: usize = 6;

pub struct Brief<'a> {
    pub view: View<'a>,
    pub now: Now<'a>,
    pub query: &'a Query,
    pub wants_fields: bool,
    pub report: Report,
}

/// The last good value of a reading, however old.
pub fn value_term(reading: &Reading) -> Option<Term> {
    Some(match reading.last.as_ref()? {
        Value::Number(number) => Term::Amount(*number, reading.dimension),
        Value::Place(place) => Term::Place(*place),
        Value::Flag(flag) => if *flag { "on" } else { "off" }.into(),
        Value::Text(text) => match parse_time(text) {
            Some(at) => Term::Clock(at),
            None => Term::Outside(text.to_string()),
        },
        Value::Other(_) => return None,
    })
}

/// What another source says, where it disagrees.
pub fn rival(reading: &Reading) -> Option<Term> {
    Some(match (reading.rival.as_ref()?, reading.last.as_ref()?) {
        (Value::Place(theirs), Value::Place(ours)) => {
            phrase!("another GPS puts us {} from there", Term::Amount(ours.distance(*theirs), Dimension::Distance))
        }
        (theirs, _) => phrase!("another device reports {}", Term::Amount(theirs.number()?, reading.dimension)),
    })
}

/// Such as "depth under the keel" or "house bank voltage".
pub fn name(quantity: Quantity, instance: Option<&Instance>) -> Term {
    let name = quantity.row().name;
    instance.map_or(name.into(), |instance| phrase!("{} {}", &instance.name, name))
}

pub fn name_of_path(now: Now, path: &str) -> Term {
    if let Some((quantity, _, "")) = Quantity::of_path(path).next() {
        return name(quantity, None);
    }
    let label = now.channel(path).and_then(|channel| channel.meta.display_name.clone());
    let tail = ["environment.", "electrical.switches.", "electrical.", "navigation.", "sensors."]
        .iter()
        .find_map(|head| path.strip_prefix(head));
    let words = || words_of_path(tail.unwrap_or(path));
    // A label as bare as "Port" names nothing by itself.
    Term::Outside(label.filter(|label| label.contains(' ')).unwrap_or_else(words))
}

impl<'a> Brief<'a> {
    pub fn new(view: View<'a>, query: &'a Query, wants_fields: bool) -> Self {
        let report = Report {
            facts: Vec::new(),
            fields: Default::default(),
            readings: Vec::new(),
            rows: Vec::new(),
            has_gaps: false,
            has_failed: false,
            focus: None,
            voice: subjects::voice(view, query.unit),
        };
        Self { view, now: view.now, query, wants_fields, report }
    }

    pub fn finish(mut self) -> Report {
        let link = self.now.vessel.link();
        let lead = match link {
            Link::Up => None,
            Link::Connecting => Some("I am still connecting to the Signal K server"),
            Link::Down => Some("I have no connection to the Signal K server"),
            Link::NeedsAccess => Some("the Signal K server is locked, and leadsman needs access"),
        };
        if let Some(lead) = lead.filter(|_| !self.query.topics.contains(&super::Topic::Mayday)) {
            let knows_nothing =
                self.now.channels().next().is_none() && self.report.has_gaps && self.now.vessel.watch.is_none();
            if knows_nothing {
                // Nothing may be called absent from a boat that was never heard.
                self.report.facts = vec![phrase!("{}, so I can't tell", lead)];
                self.report.has_failed = true;
            } else {
                self.report.facts.insert(0, lead.into());
            }
            self.report.facts.extend((link == Link::NeedsAccess).then(|| "run leadsman setup".into()));
        }
        self.field("link", serde_json::json!(link));
        self.report
    }

    pub fn say(&mut self, fact: impl Into<Term>) {
        let fact = fact.into();
        if !self.report.facts.contains(&fact) {
            self.report.facts.push(fact);
        }
    }

    /// Says what is only of help beside the main answer, where there is time for it.
    pub fn add(&mut self, fact: impl Into<Term>) {
        if !self.query.is_one_of_several {
            self.say(fact);
        }
    }

    /// Says that something is old or missing.
    pub fn regret(&mut self, fact: impl Into<Term>) {
        self.report.has_gaps = true;
        self.say(fact);
    }

    pub fn field(&mut self, key: &str, value: impl Into<Json>) {
        if self.wants_fields {
            self.report.fields.insert(key.to_owned(), value.into());
        }
    }

    /// The fields by which scripts tell a reading's age.
    pub fn age_fields(&mut self, reading: Option<&Reading>) {
        self.field("timestamp", reading.map(|reading| stamp(reading, self.now.time)));
        self.field("stale", reading.is_some_and(|reading| reading.status == Status::Stale));
    }

    /// A reading's value, which the report is then known to tell of.
    pub fn value(&mut self, reading: &Reading) -> Term {
        self.cite(reading);
        value_term(reading).into()
    }

    pub fn cite(&mut self, reading: &Reading) {
        if self.wants_fields && self.report.readings.iter().all(|cited| cited.path != reading.path) {
            self.report.readings.push(reading.clone());
        }
    }

    /// The number, where it is live.
    pub fn number_of(&mut self, quantity: Quantity, instance: &str) -> Option<f64> {
        let reading = self.now.get_of(quantity, instance)?;
        reading.number().inspect(|_| self.cite(&reading))
    }

    pub fn number(&mut self, quantity: Quantity) -> Option<f64> {
        self.number_of(quantity, "")
    }

    /// The value, where it is live.
    pub fn live_of(&mut self, quantity: Quantity, instance: &str) -> Option<Term> {
        let reading = self.now.get_of(quantity, instance).filter(Reading::is_live)?;
        Some(self.value(&reading))
    }

    pub fn live(&mut self, quantity: Quantity) -> Option<Term> {
        self.live_of(quantity, "")
    }

    /// The first of these that is live, else the one last heard.
    pub fn best(&self, quantities: &[Quantity], instance: &str) -> Option<Reading> {
        let readings = quantities.iter().filter_map(|&quantity| self.now.get_of(quantity, instance));
        // Those that one sensor sends together count as equally old.
        readings
            .min_by_key(|reading| if reading.is_live() { -1 } else { reading.age.map_or(i64::MAX, |age| age / 60_000) })
    }

    /// Tells the best of these as it is: live, old, lost or never sent.
    pub fn tell(&mut self, quantities: &[Quantity], instance: Option<&Instance>) {
        let reading = self.best(quantities, instance.map_or("", |instance| instance.path));
        let quantity = reading.as_ref().and_then(|reading| reading.quantity).unwrap_or(quantities[0]);
        self.tell_reading(name(quantity, instance), reading.as_ref());
    }

    pub fn is_live(&self, quantities: &[Quantity]) -> bool {
        self.best(quantities, "").is_some_and(|reading| reading.is_live())
    }

    pub fn tell_reading(&mut self, name: Term, reading: Option<&Reading>) {
        let Some(reading) = reading else { return self.regret(phrase!("I have no reading of the {}", name)) };
        let value = self.value(reading);
        let age = match reading.age {
            Some(age) => phrase!("{} ago", Term::Span(age)),
            None => "of unknown age, so it may be stale".into(),
        };
        let last = reading.last.as_ref().map(|_| phrase!(": the last was {}, {}", &value, age));
        match reading.status {
            Status::Live => {
                self.say(phrase!("the {} is {}", name, value));
                self.tell_rival(reading);
            }
            Status::Stale if reading.last.is_some() => {
                self.regret(phrase!("no current reading of the {}{}", name, last))
            }
            Status::Impossible if reading.dimension != Dimension::Depth => {
                self.regret(phrase!("the reading of the {} is not believable{}", name, last));
            }
            _ => self.regret(phrase!("there is no reading of the {} now{}", name, last)),
        }
    }

    pub fn tell_rival(&mut self, reading: &Reading) {
        if let Some(rival) = rival(reading) {
            self.say(rival);
        }
    }

    /// The instances that the query picks. Where it picks none, that is said, and no other stands in.
    pub fn instances(&mut self, group: Group) -> Vec<Instance<'a>> {
        let which = &self.query.which;
        let (picked, others) = instances::pick(self.view, group, which);
        if picked.is_empty() {
            self.regret(phrase!("I have no reading of any {}", instances::described(group, which)));
            let names: Vec<Term> = others.iter().take(MOST_SPOKEN).map(Instance::with_article).collect();
            if !names.is_empty() {
                self.say(phrase!("the boat reports {}", Term::List(names)));
            }
        }
        picked
    }

    /// Tells of each instance that has any of `quantities`, or of each where none has.
    pub fn each(&mut self, group: Group, quantities: &[Quantity], mut tell: impl FnMut(&mut Self, &Instance<'a>)) {
        let mut instances = self.instances(group);
        let has = |instance: &Instance| self.best(quantities, instance.path).is_some();
        if instances.iter().any(has) {
            instances.retain(has);
        }
        let most = if self.wants_fields { usize::MAX } else { 2 * MOST_SPOKEN };
        instances.iter().take(most).for_each(|instance| tell(self, instance));
        if instances.len() > most {
            self.say(phrase!("there are {} more: ask by name", instances.len() - most));
        }
    }
}
