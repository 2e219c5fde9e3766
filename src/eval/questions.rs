//! The questions, and how an answer to each is graded. Nothing here is shared with the tools.

use super::truth::{Truth, check};
use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::collections::BTreeMap;
use std::path::Path;

const NUMBER: &str = r"((?:minus |-)?\d[\d,]*(?:\.\d+)?)";
const DENIAL: &str = r"(\bnot|n't|\bno|\bnever|rather than|instead of)( \w+){0,2} $";
const DECLINING: &str = r"\b(can't|cannot|don't (know|have)|do not (know|have)|unable|no reading|do you mean)\b";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Retrieval,
    Interpretation,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub ask: String,
    pub kind: Kind,
    /// Whose result a model is handed in the `given-shaped` arm.
    pub tool: Option<String>,
    #[serde(default)]
    pub arguments: Map<String, Json>,
    pub truth: String,
    unit: Option<String>,
    #[serde(default)]
    within: f64,
    choices: Option<String>,
    #[serde(default)]
    pub is_standard: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Questions {
    #[serde(rename = "question")]
    pub all: Vec<Question>,
    units: BTreeMap<String, String>,
    choices: BTreeMap<String, BTreeMap<String, String>>,
}

fn pattern(text: &str) -> Result<Regex> {
    Ok(RegexBuilder::new(text).case_insensitive(true).build()?)
}

impl Questions {
    /// The user's own, else the built-in ones.
    pub fn read(file: Option<&Path>) -> Result<Self> {
        let mut questions: Self = toml::from_str(include_str!("../../models/eval/wording.toml"))?;
        let built_in = || Ok(include_str!("../../models/eval/questions.toml").to_owned());
        let mut read = || {
            let own: Self = toml::from_str(&file.map_or_else(built_in, std::fs::read_to_string)?)?;
            ensure!(!own.all.is_empty(), "it has no [[question]]");
            questions.units.extend(own.units);
            questions.choices.extend(own.choices);
            for question in &own.all {
                let truth = if question.choices.is_some() { Truth::Choice(String::new()) } else { Truth::Number(0.0) };
                let checked = check(&question.truth).and_then(|()| questions.is_right(question, &truth, ""));
                checked.with_context(|| format!("in {:?}", question.ask))?;
            }
            anyhow::Ok(own.all)
        };
        questions.all = read()
            .with_context(|| format!("can't use the questions in {}", file.unwrap_or("eval".as_ref()).display()))?;
        Ok(questions)
    }

    pub fn is_right(&self, question: &Question, truth: &Truth, answer: &str) -> Result<bool> {
        let answer = answer.replace(['*', '`'], "").replace('\u{2019}', "'").replace('\u{2212}', "-");
        match truth {
            Truth::Number(number) => {
                let unit = question
                    .unit
                    .as_ref()
                    .and_then(|unit| self.units.get(unit))
                    .with_context(|| format!("it needs a unit, one of {:?}", self.units.keys()))?;
                ensure!(question.within > 0.0, "it needs `within`, above 0: how far off a right number may be");
                // "2 hours 54 minutes" is 2.9 hours.
                let said =
                    pattern(&format!(r"(?:{})(?:,? (?:and )?(?<minutes>\d+) ?min)?", unit.replace('N', NUMBER)))?;
                let value = |found: regex::Captures| {
                    let digits = found
                        .iter()
                        .skip(1)
                        .flatten()
                        .map(|part| part.as_str().replace("minus ", "-").replace(',', ""));
                    let whole = digits.into_iter().find_map(|digits| digits.parse::<f64>().ok())?;
                    Some(
                        whole + found.name("minutes").and_then(|part| part.as_str().parse().ok()).unwrap_or(0.0) / 60.0,
                    )
                };
                // Where only the size is asked for, a sign does no harm.
                let is_size = question.truth.contains("abs");
                let is_near =
                    |value: f64| (if is_size { value.abs() } else { value } - number).abs() <= question.within;
                Ok(said.captures_iter(&answer).filter_map(value).any(is_near))
            }
            Truth::Choice(choice) => {
                let choices = question.choices.as_ref().and_then(|name| self.choices.get(name));
                Ok(stated(
                    choices.with_context(|| format!("its choices are none of {:?}", self.choices.keys()))?,
                    &answer,
                )? == [choice.as_str()])
            }
        }
    }
}

/// The choices that an answer states and does not deny. "South" inside "south-east" is no statement of its own.
fn stated<'a>(choices: &'a BTreeMap<String, String>, answer: &str) -> Result<Vec<&'a str>> {
    let mut mentions = Vec::new();
    for (choice, words) in choices {
        mentions.extend(
            pattern(&format!(r"\b(?:{words})(?:\b|$)"))?
                .find_iter(answer)
                .map(|found| (choice.as_str(), found.range())),
        );
    }
    let denial = pattern(DENIAL)?;
    let counts = |at: &std::ops::Range<usize>| {
        let is_inside = mentions.iter().any(|(_, other)| other != at && other.start <= at.start && at.end <= other.end);
        !is_inside && !denial.is_match(&answer[..at.start])
    };
    let mut stated: Vec<&str> = mentions.iter().filter(|mention| counts(&mention.1)).map(|mention| mention.0).collect();
    stated.dedup();
    Ok(stated)
}

pub fn declines(answer: &str) -> bool {
    pattern(DECLINING).is_ok_and(|declining| declining.is_match(answer))
}
