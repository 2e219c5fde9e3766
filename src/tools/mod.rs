//! From a boat and its history to a report. Every number and every judgement in an answer is made here.

mod brief;
pub mod instances;
pub mod panel;
mod query;
mod registry;
mod report;
mod subjects;
pub mod words;

pub use query::{Aggregate, Query, Topic};
pub use registry::{Argument, Arguments, TOOLS, Tool};
pub use report::Report;
pub use subjects::alarms::{Raised, raised};
pub use subjects::{search, track, voice};

use crate::boat::View;
use brief::Brief;

/// With `fields`, the report also has what scripts and lists need.
pub fn answer(view: View, query: &Query, fields: bool) -> Report {
    let mut brief = Brief::new(view, query, fields);
    for topic in &query.topics {
        subjects::tell(&mut brief, topic);
    }
    if fields {
        (query.tool.fields)(&mut brief);
    }
    brief.finish()
}
