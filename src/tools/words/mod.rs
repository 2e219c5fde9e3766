//! Reads the parts of a query out of words: topic, instance, unit, period and aggregate.
//! The router uses it once it knows the subject, and `get_history` uses it on its arguments.

mod lexicon;
mod period;
mod slots;
mod text;
mod which;

pub use lexicon::{LEXICON, Subject};
pub use period::{Moment, Period, Stretch};
pub use slots::Slots;
pub(crate) use text::patterns;
pub use text::{is_filler, normalize, pattern};
pub use which::{is_noun, which};

use super::{Aggregate, Query, Tool, Topic, instances, search};
use crate::boat::View;
use crate::vessel::Group;
use anyhow::{Result, bail};

/// `what` is a path, or words such as "max wind" or "house battery voltage".
pub(super) fn history_query(view: View, what: &str) -> Result<Query> {
    let path = what.split(' ').find(|word| word.contains('.') && word.starts_with(char::is_alphabetic));
    let text = normalize(&path.map_or(what.to_owned(), |path| what.replace(path, "")));
    let slots = Slots::read(&text);
    let by_paths = |paths: Vec<String>| {
        let topic = |path: String| if path == "navigation.position" { Topic::Where } else { Topic::Path(path) };
        let topics: Vec<_> = paths.into_iter().map(topic).collect();
        Query {
            unit: slots.unit,
            period: slots.period,
            aggregate: slots.aggregate,
            ..Query::new(Tool::known("get_history"), topics)
        }
    };
    let by_instance = || {
        let groups = [(Group::Tank, "tanks"), (Group::Battery, "battery"), (Group::Engine, "engine")];
        let is_named = |group| {
            !slots.rest.trim().is_empty()
                && !instances::pick(view, group, std::slice::from_ref(&slots.rest)).0.is_empty()
        };
        groups.into_iter().find(|group| is_named(group.0)).map(|group| Subject::known(group.1))
    };
    let mut query = match (path, Subject::best_named_in(&text).or_else(by_instance)) {
        (Some(path), _) => by_paths(vec![path.to_owned()]),
        (None, Some(subject)) => subject.query(view, &text, &slots),
        (None, None) => by_paths(search(view, &slots.timeless, false).paths),
    };
    if query.topics.is_empty() {
        bail!("can't tell which reading {what:?} is: give a path, or words such as \"max wind\" or \"house battery\"");
    }
    query.tool = Tool::known("get_history");
    query.period = query.period.or(slots.period);
    query.aggregate = query.aggregate.or(slots.aggregate).or(Some(Aggregate::Summary));
    Ok(query)
}
