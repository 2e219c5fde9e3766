//! The parts of a question that don't depend on its subject.

use super::{Moment, Period, pattern, patterns};
use crate::measure::Unit;
use crate::tools::Aggregate;
use regex::Regex;
use std::sync::LazyLock;

static UNITS: LazyLock<Vec<(Unit, Regex)>> = LazyLock::new(|| {
    let askable = Unit::ALL.iter().filter(|unit| !unit.definition().asked_as.is_empty());
    askable.map(|&unit| (unit, pattern(unit.definition().asked_as))).collect()
});

static AGGREGATES: LazyLock<[(Aggregate, Regex); 5]> = LazyLock::new(|| {
    [
        (Aggregate::Summary, r"high(est|s)? and low(est|s)?|low(est|s)? and high(est|s)?|m(ax|in)(imum)? and m(ax|in)(imum)?|extremes|history|varied|fluctuat\w+"),
        (Aggregate::Mean, r"average[ds]?|averaging|avg|(?:the|our) mean|^mean|typical(ly)?"),
        (
            Aggregate::Greatest,
            r"max(imum|ed)?|highest|strongest|biggest|greatest|fastest|quickest|deepest|warmest|hottest|windiest|hardest|fullest|furthest|farthest|peak(ed)?|top(ped)? out|(been|gone|was \w+ \w+ last|did \w+ \w+ (go|get)) (up )?(over|above|past) \d+|top (boat ?)?(speed|wind|gust|revs|temp\w*)|(?:the|our) most|^most|worst|best|(overnight|daytime|today's|yesterday's|the day's) high|how (high|hot|warm|strong|hard|deep|windy|fast|big) (did|has|have) .*(get|got|go|gone|reach|blow|climb)",
        ),
        (
            Aggregate::Least,
            r"min(imum)?|lowest|least|shallowest|slowest|coldest|coolest|lightest|weakest|smallest|thinnest|(been|gone|was \w+ \w+ last|did \w+ \w+ (go|get|drop)) (down )?(under|below) \d+|^(what was the |what's the |the )?low (outside|temp\w*)|bottom(ed)? out|how (low|cold|shallow|slow|flat|far down) (did|has|have) .*(get|got|go|gone|drop|fall|dip)",
        ),
        (
            Aggregate::Trend,
            r"trend(ing|s)?|tendency|chang(e|ed|es|ing)|ris(e|ing|en)|rose|fall(ing|en)?|fell|drop(ping|ped)?|(going|gone|go|went|come|coming|creeping|crept) (up|down)|build(ing)?|built|eas(e|ed|ing)|(in|de)creas(e|ed|ing)|pick(ed|ing)? up|fill(ed|ing) in|pip(ed|ing) up|getting up|got up|d(ying|ied)( down| off| away)?|freshen(ed|ing)?|strengthen(ed|ing)?|abat(ed|ing)|moderating|steady|stable|climb(ed|ing)|shoal(ed|ing)|shelving|shallowing|deepening|(getting|got|gotten|become|growing) (any )?((shallow|deep|strong|weak|light|warm|cold|cool|hott|windi|high|low|fast|slow|full|empti|thinn|bett)er|worse|shallow|thin|cold|hot)|(warm|cool|heat)(ed|ing)( up| down| off)?|slow(ed|ing)( down)?|speeding up|sped up|compared?|than (it was|they were|before|earlier)|than$|lost|gained|up or down",
        ),
    ]
    .map(|(aggregate, words)| (aggregate, pattern(words)))
});

patterns! {
    PAST = r"was|were|been|did|had|used|made|done|ran|went|so far|(has|have) (\w+ ){1,4}(\w+ed|gone|come|run|burnt|fallen|risen|seen|put)";
    PRESENT = r"is|are|\w+'s|will|enough|can|do|does|got|going to|gonna|should|need";
    VAGUE_PAST = "recently|lately|earlier( on)?|so far|a while ago";
}

static BY_US: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(^| )(i|we|to|just|let's) $").expect("a valid pattern"));

fn is_bare_verb(words: &str) -> bool {
    ["drop", "dropped", "fall", "fell", "died", "ease", "change", "pick up", "go down", "go up", "slow", "slow down"]
        .contains(&words)
}

pub struct Slots {
    pub unit: Option<Unit>,
    pub period: Option<Period>,
    pub aggregate: Option<Aggregate>,
    pub is_past_tense: bool,
    /// Whether the period is certainly a past one, as "overnight" is not in "will it last overnight".
    pub is_period_past: bool,
    /// The text less its period.
    pub timeless: String,
    /// The text less all of these.
    pub rest: String,
}

fn without(text: &str, range: std::ops::Range<usize>) -> String {
    format!("{} {}", text[..range.start].trim_end(), text[range.end..].trim_start()).trim().to_owned()
}

impl Slots {
    pub fn read(text: &str) -> Self {
        // "Miles an hour" must not be taken for a period, so the unit is found first.
        let unit = UNITS.iter().find_map(|(unit, words)| Some((*unit, words.find(text)?.range())));
        let is_measure = |at: usize| text[..at].trim_end().ends_with(|last: char| last.is_ascii_digit());
        let unit = unit.filter(|(_, range)| !is_measure(range.start));
        let period = Period::find(text).filter(|(_, range)| {
            unit.as_ref().is_none_or(|unit| unit.1.end <= range.start || range.end <= unit.1.start)
        });
        let timeless = period.as_ref().map_or(text.to_owned(), |(_, range)| without(text, range.clone()));

        // In "before we drop the hook" it is not the reading that drops.
        let is_of_reading =
            |found: regex::Match| !BY_US.is_match(&timeless[..found.start()]) || !is_bare_verb(found.as_str());
        let aggregate = AGGREGATES.iter().find(|(_, words)| words.find_iter(&timeless).any(is_of_reading));
        let mut rest = VAGUE_PAST.replace_all(&timeless, "").into_owned();
        let unit_words = unit.as_ref().and_then(|unit| UNITS.iter().find(|known| known.0 == unit.0));
        for words in unit_words.map(|unit| &unit.1).into_iter().chain(aggregate.map(|aggregate| &aggregate.1)) {
            rest = words.replace_all(&rest, "").into_owned();
        }
        let aggregate = aggregate.map(|aggregate| aggregate.0);
        let is_past_tense = PAST.is_match(&timeless) || VAGUE_PAST.is_match(text);
        let is_period_past = period.as_ref().is_some_and(|(period, range)| {
            let is_certain = match period {
                Period::Since(Moment::Ago(_)) => {
                    ["last", "past", "previous", "since"].iter().any(|word| text[range.clone()].contains(word))
                }
                Period::Unclear => false,
                Period::Day { back, .. } => *back > 0,
                Period::Night { or_begun } => !or_begun,
                Period::At(moment) => matches!(moment, Moment::Ago(_)),
                _ => true,
            };
            let may_be_ahead = text[range.clone()].starts_with("in ") || *period == Period::Unclear;
            is_certain || is_past_tense || aggregate.is_some() || !may_be_ahead && !PRESENT.is_match(&timeless)
        });
        Self {
            unit: unit.map(|unit| unit.0),
            period: period.map(|period| period.0),
            aggregate,
            is_past_tense,
            is_period_past,
            timeless,
            rest,
        }
    }
}
