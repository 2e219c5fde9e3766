//! What a tool found: typed facts, worded for the ear, for a model or for a script.

use crate::measure::{Millis, seconds, timestamp};
use crate::speech::{Style, Term, Voice};
use crate::vessel::Reading;
use serde_json::{Map, Value as Json, json};

pub struct Report {
    /// A sentence each.
    pub facts: Vec<Term>,
    pub fields: Map<String, Json>,
    /// The readings that the facts tell of.
    pub readings: Vec<Reading>,
    /// The whole of a list, as columns.
    pub rows: Vec<Vec<String>>,
    /// Whether something asked for was old or missing.
    pub has_gaps: bool,
    /// Whether there was nothing to answer with: no route, or no word from the boat at all.
    pub has_failed: bool,
    /// The MMSI of the vessel that it is about, for a question that follows.
    pub focus: Option<String>,
    pub voice: Voice,
}

impl Report {
    pub fn text(&self, style: Style) -> String {
        Voice { style, ..self.voice.clone() }.sentences(&self.facts)
    }

    pub fn json(&self) -> Json {
        let mut fields = self.fields.clone();
        let spoken = self.text(Style::Spoken);
        fields.entry("display").or_insert(spoken.clone().into());
        fields.insert("answer".into(), spoken.into());
        fields.insert(
            "readings".into(),
            self.readings.iter().map(|reading| reading_json(reading, &self.voice)).collect(),
        );
        Json::Object(fields)
    }
}

pub(super) fn stamp(reading: &Reading, now: Millis) -> Json {
    reading.age.map(|age| timestamp(now - age).to_string()).into()
}

fn reading_json(reading: &Reading, voice: &Voice) -> Json {
    json!({
        "path": &*reading.path,
        "value": reading.last.as_ref().map(|value| value.to_json()),
        "units": reading.dimension.si(),
        "display": super::brief::value_term(reading).map(|term| voice.words(&term)),
        "status": reading.status,
        "age_s": reading.age.map(seconds),
    })
}
