//! Numbers, units, times and lists in words.
//!
//! A [`Phrase`] is a template whose gaps hold typed terms. A [`Voice`] words it, for the ear or compactly.

mod amount;
mod outside;
mod time;

pub use amount::compass_point;
pub use outside::{plain, plain_up_to, printable, words_of_path};

use crate::measure::{Dimension, Millis, Position, Unit, Units};
use jiff::tz::TimeZone;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// Leadsman's own words.
    Words(Cow<'static, str>),
    /// A name or a message from outside.
    Outside(String),
    /// In SI units.
    Amount(f64, Dimension),
    /// The size of a difference.
    Change(f64, Dimension),
    Span(Millis),
    /// A time of day, with its day where that isn't today.
    Clock(Millis),
    Place(Position),
    Phrase(Phrase),
    /// Joined with commas.
    Series(Vec<Term>),
    /// Joined with commas and a last "and".
    List(Vec<Term>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    /// Each `{}` takes the next term.
    pub template: &'static str,
    pub terms: Vec<Term>,
}

#[macro_export]
macro_rules! phrase {
    ($template:expr $(, $term:expr)* $(,)?) => {
        $crate::speech::Term::Phrase($crate::speech::Phrase {
            template: $template,
            terms: vec![$($crate::speech::Term::from($term)),*],
        })
    };
}

impl From<&'static str> for Term {
    fn from(words: &'static str) -> Self {
        Self::Words(words.into())
    }
}

impl From<usize> for Term {
    fn from(count: usize) -> Self {
        Self::Words(count.to_string().into())
    }
}

impl From<&Term> for Term {
    fn from(term: &Term) -> Self {
        term.clone()
    }
}

/// A part that may be left out.
impl From<Option<Term>> for Term {
    fn from(term: Option<Term>) -> Self {
        term.unwrap_or("".into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// For the ear: units in full, and no symbols.
    Spoken,
    /// For a model: unit symbols, and outside text in quotes.
    Compact,
}

#[derive(Clone, Debug)]
pub struct Voice {
    pub units: Units,
    /// A unit that the question asked for.
    pub asked: Option<Unit>,
    pub style: Style,
    pub now: Millis,
    /// Where it isn't known, clock times are UTC and say so.
    pub zone: Option<TimeZone>,
}

impl Voice {
    pub fn sentences<'a>(&self, facts: impl IntoIterator<Item = &'a Term>) -> String {
        facts.into_iter().map(|fact| self.sentence(fact)).collect::<Vec<_>>().join(" ")
    }

    pub fn sentence(&self, fact: &Term) -> String {
        let words = self.words(fact);
        let mut letters = words.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).chain((!words.ends_with(['.', '?'])).then_some('.')).collect()
    }

    pub fn words(&self, term: &Term) -> String {
        match term {
            Term::Words(words) => words.to_string(),
            Term::Outside(text) => match (plain(text), self.style) {
                (text, Style::Compact) if text.contains(' ') => format!("\"{text}\""),
                (text, _) => text,
            },
            Term::Amount(si, dimension) => self.amount(*si, *dimension),
            Term::Change(si, dimension) => self.change(*si, *dimension),
            Term::Span(span) => self.span(*span),
            Term::Clock(at) => self.clock(*at),
            Term::Place(place) => self.place(*place),
            Term::Phrase(Phrase { template, terms }) => {
                let mut parts = template.split("{}");
                let mut text = parts.next().unwrap_or_default().to_owned();
                for (term, part) in terms.iter().zip(parts) {
                    text += &self.words(term);
                    text += part;
                }
                text
            }
            Term::Series(terms) => terms.iter().map(|term| self.words(term)).collect::<Vec<_>>().join(", "),
            Term::List(terms) => match &terms[..] {
                [] => String::new(),
                [only] => self.words(only),
                [most @ .., last] => format!("{} and {}", self.words(&Term::Series(most.to_vec())), self.words(last)),
            },
        }
    }
}
