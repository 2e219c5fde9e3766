//! Periods as people say them, and the times that they come to at the boat.

use super::normalize;
use crate::boat::{Sun, View};
use crate::measure::{DAY, HOUR, MINUTE, Millis, SECOND, parse_time, timestamp};
use crate::phrase;
use crate::speech::Term;
use crate::vessel::Quantity;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use regex::{Captures, Regex};
use std::ops::Range;
use std::sync::LazyLock;

/// Longer than any history, and short enough that sums of it can't overflow.
const LONGEST: f64 = 40.0 * 365.0 * DAY as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Ago(Millis),
    /// The last time that the clock showed this, on the day so many days back where that is said.
    Clock {
        minutes: i64,
        is_twelve_hour: bool,
        days_back: Option<i64>,
    },
    Sun {
        rises: bool,
    },
    Anchored,
    Exact(Millis),
    Local(DateTime),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Period {
    At(Moment),
    Since(Moment),
    Between(Moment, Moment),
    /// Hours of the day so many days back.
    Day {
        back: i64,
        hours: (i64, i64),
        label: &'static str,
    },
    /// Whole days, the last included.
    Dates(Date, Date),
    /// The last time that it was this month and day.
    Anniversary(i8, i8),
    /// Words that are about a time, but that can't be worked out. They must not pass for no period at all.
    Unclear,
    /// Monday is 0.
    Weekday(i64),
    /// The night that has ended; with `or_begun`, the one that has begun.
    Night {
        or_begun: bool,
    },
}

/// A period in the boat's time.
#[derive(Clone)]
pub struct Stretch {
    pub from: Millis,
    pub to: Millis,
    pub label: Term,
}

impl Stretch {
    pub fn last(span: Millis, now: Millis) -> Self {
        let label = match span {
            HOUR => "in the last hour".into(),
            MINUTE => "in the last minute".into(),
            _ => phrase!("in the last {}", Term::Span(span)),
        };
        Self { from: now - span, to: now, label }
    }

    pub fn is_moment(&self) -> bool {
        self.from == self.to
    }
}

const COUNT: &str = r"(?:a )?(?:\d+(?:\.\d+)?(?: and a half)?|couple(?: of)?|few|several|half(?: an?)?|quarter(?: of)?(?: an?)?|(?:3|three) quarters of an?|an?)";
const UNIT: &str = "seconds?|secs?|minutes?|mins?|hours?|hrs?|days?|weeks?|fortnight|months?|years?";
const CLOCK: &str = r"(?:noon|midday|midnight|lunch ?time|lunch|breakfast|sunrise|sun up|dawn|daybreak|first light|sunset|sundown|dusk|dark|(?:(?:half|(?:a )?quarter|\d{1,2}(?: minutes)?) (?:past|after) |(?:(?:a )?quarter|5|10|20|25) to )?(?:(?:oh|0) )?\d{1,4}(?:[:.]\d\d| [0-5]\d\b| 100\b)?(?: hours)?(?: ?(?:am|pm|o'? ?clock))?)(?: (?:this|yesterday|in the|last) (?:morning|afternoon|evening|night)| yesterday| today| tonight| at night)?";
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

type Make = fn(&Captures) -> Option<Period>;

static RULES: LazyLock<Vec<(Regex, Make)>> = LazyLock::new(|| {
    let length = format!(
        "(?:(?<count>{COUNT}) ?)?(?<unit>{UNIT})(?<half> and a half)?(?: (?:and )?(?<extra>\\d+) min(?:ute)?s?)?"
    );
    let rule =
        |pattern: String, make| (Regex::new(&format!(r"(?-u)\b(?:{pattern})\b")).expect("a valid pattern"), make);
    let rules: [(String, Make); 15] = [
        (format!(r"(?:on )?(?:the )?(?<day>\d\d?(?:st|nd|rd|th)?|first|second|third) (?:of )?(?<month>{0})|on (?<named>{0}) (?:the )?(?<then>\d\d?(?:st|nd|rd|th)?|first|second|third)", MONTHS.join("|")), anniversary),
        (format!("since {length} (?:or so )?(?:ago|back)"), |found| Some(Period::Since(Moment::Ago(span(found)?)))),
        (format!("{length} (?:or so )?(?:ago|back|earlier)"), |found| Some(Period::At(Moment::Ago(span(found)?)))),
        ("(?:this|same) time (yesterday|last week)".into(), |found| {
            Some(Period::At(Moment::Ago(if &found[1] == "yesterday" { DAY } else { 7 * DAY })))
        }),
        (format!("(?:(?:in|over|for|during|within|across|of) )?(?:the |these |this )?(?:last|past|previous|this) {length}(?: or (?:so|2))?"), |found| {
            Some(Period::Since(Moment::Ago(span(found)?)))
        }),
        (format!("(?:between|from) ({CLOCK}) (?:and|to|until|till) ({CLOCK})"), |found| {
            Some(Period::Between(clock(&found[1])?, clock(&found[2])?))
        }),
        (format!("({CLOCK}) until ({CLOCK})"), |found| Some(Period::Between(clock(&found[1])?, clock(&found[2])?))),
        ("since (?:we |i )?(?:anchor(?:ed|ing)|(?:dropped|set|put down) the (?:hook|anchor|pick)|the anchor went down)".into(), |_| {
            Some(Period::Since(Moment::Anchored))
        }),
        (format!("(?:the )?(?:night|week|weekend) before last|last weekend|(?:before|until|till|after) {CLOCK}"), |_| Some(Period::Unclear)),
        (format!("since (?:about |around )?({CLOCK})"), |found| Some(Period::Since(clock(&found[1])?))),
        (format!("(yesterday |last night )?(?:at|around|about|than at|when it was) (?:about |around )?({CLOCK})( (?:knots?|miles?|rpm|revs|volts?|amps?|percent|met(?:re|er)s?|degrees|feet))?"), |found| {
            let day = found.get(1).map_or("", |day| day.as_str());
            found.get(3).is_none().then(|| clock(&format!("{} {day}", &found[2])).map(Period::At))?
        }),
        ("since (?:we [a-z ]+ )?(yesterday|last night|this morning|this afternoon|this evening)".into(), |found| {
            let since = |hour: i64, back| Moment::Clock { minutes: hour * 60, is_twelve_hour: false, days_back: Some(back) };
            Some(Period::Since(match &found[1] {
                "yesterday" => Moment::Ago(DAY),
                "last night" => since(20, 1),
                "this morning" => since(6, 0),
                "this afternoon" => since(12, 0),
                _ => since(18, 0),
            }))
        }),
        ("(last night)|over ?night|tonight|(?:during|in|through|throughout|over|all) (?:the )?night|while (?:i|we) (?:slept|(?:was|were) (?:asleep|sleeping))".into(), |found| {
            Some(Period::Night { or_begun: found.get(1).is_none() })
        }),
        ("(?:this|yesterday|all) (?:morning|afternoon|evening)|(?:the )?day before yesterday|yesterday(?:'?s)?|(?:so far )?today(?:'?s)?|all day|day'?s run".into(), |found| day(&found[0])),
        (format!("(?:on|last) ({})|(?:over|for|in) {length}", WEEKDAYS.join("|")), |found| match found.get(1) {
            Some(name) => Some(Period::Weekday(WEEKDAYS.iter().position(|day| *day == name.as_str())? as i64)),
            None => found.name("count").and(span(found)).map(|span| Period::Since(Moment::Ago(span))),
        }),
    ];
    rules.into_iter().map(|(pattern, make)| rule(pattern, make)).collect()
});

fn span(found: &Captures) -> Option<Millis> {
    let unit = match &found["unit"] {
        "fortnight" => 14 * DAY,
        unit if unit.starts_with("mo") => 30 * DAY,
        unit => {
            [('s', SECOND), ('m', MINUTE), ('h', HOUR), ('d', DAY), ('w', 7 * DAY), ('y', 365 * DAY)]
                .into_iter()
                .find(|(first, _)| unit.starts_with(*first))?
                .1
        }
    };
    let is_plural = found["unit"].ends_with('s');
    let count = found.name("count").map_or(if is_plural { "few" } else { "1" }, |count| count.as_str());
    let amount = match count.trim_start_matches("a ").split(' ').next()? {
        _ if count.contains("quarters") => 0.75,
        "a" | "an" => 1.0,
        "couple" => 2.0,
        "few" if unit == MINUTE => 5.0,
        "few" => 3.0,
        "several" => 5.0,
        "half" => 0.5,
        "quarter" => 0.25,
        number => number.parse().ok()?,
    };
    let half = if count.ends_with("and a half") || found.name("half").is_some() { 0.5 } else { 0.0 };
    let extra: f64 = found.name("extra").map_or(Ok(0.0), |minutes| minutes.as_str().parse()).ok()?;
    Some(((amount + half) * unit as f64 + extra * MINUTE as f64).clamp(1000.0, LONGEST) as Millis)
}

fn clock(text: &str) -> Option<Moment> {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if has(&["sunrise", "sun up", "dawn", "daybreak", "first light", "sunset", "sundown", "dusk", "dark"]) {
        return Some(Moment::Sun { rises: !has(&["sunset", "sundown", "dusk", "dark"]) });
    }
    let parted = [(" past ", 1), (" after ", 1), (" to ", -1)]
        .iter()
        .find_map(|(word, sign)| Some((text.split_once(word)?, sign)));
    let (offset, text) = parted.map_or((0, text), |((lead, rest), sign)| {
        let named = if lead == "half" { 30 } else { 15 };
        (sign * lead.trim_end_matches(" minutes").parse().unwrap_or(named), rest)
    });
    let digits: Vec<&str> =
        text.split(|letter: char| !letter.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let is_padded = text.starts_with(['0', 'o']);
    let numbers: Vec<i64> = digits.iter().filter_map(|part| part.parse().ok()).collect();
    let (hour, minute, is_exact) = match numbers[..] {
        [] if has(&["midnight"]) => (0, 0, true),
        [] if has(&["breakfast"]) => (8, 0, true),
        [] => (12, 0, true),
        // "Oh six hundred" and "fourteen hundred".
        [0, whole] if whole >= 100 => (whole / 100, whole % 100, true),
        [hour, 100] => (hour, 0, true),
        [whole] if digits[0].len() > 2 => (whole / 100, whole % 100, true),
        [hour] => (hour, 0, is_padded),
        [.., hour, minute] => (hour, minute, is_padded),
    };
    if hour > 24 || minute > 59 {
        return None;
    }
    let is_night = has(&["night"]) && !numbers.is_empty();
    let is_pm = has(&["pm", "afternoon", "evening"]) || is_night && (6..12).contains(&hour);
    let is_am = !is_pm && (has(&["am", "morning"]) || is_night);
    let hour = if is_pm || is_am && hour <= 12 { hour % 12 + if is_pm { 12 } else { 0 } } else { hour % 24 };
    Some(Moment::Clock {
        minutes: hour * 60 + minute + offset,
        is_twelve_hour: !(is_exact || is_pm || is_am) && (1..=12).contains(&hour),
        days_back: has(&["yesterday"]).then_some(1),
    })
}

fn anniversary(found: &Captures) -> Option<Period> {
    let part = |one, other| found.name(one).or(found.name(other)).map(|part| part.as_str());
    let (month, day) = (part("month", "named")?, part("day", "then")?);
    let named = ["first", "second", "third"].iter().position(|name| *name == day).map(|index| index as i8 + 1);
    let day = named.or_else(|| day.trim_end_matches(char::is_alphabetic).parse().ok())?;
    Some(Period::Anniversary(MONTHS.iter().position(|name| *name == month)? as i8 + 1, day))
}

fn day(text: &str) -> Option<Period> {
    let parts = [
        ("before yesterday", 2, (0, 24), "the day before yesterday"),
        ("yesterday morning", 1, (5, 12), "yesterday morning"),
        ("yesterday afternoon", 1, (12, 18), "yesterday afternoon"),
        ("yesterday evening", 1, (17, 24), "yesterday evening"),
        ("yesterday", 1, (0, 24), "yesterday"),
        ("morning", 0, (5, 12), "this morning"),
        ("afternoon", 0, (12, 18), "this afternoon"),
        ("evening", 0, (17, 24), "this evening"),
        ("day", 0, (0, 24), "today"),
    ];
    parts.into_iter().find(|part| text.contains(part.0)).map(|(_, back, hours, label)| Period::Day {
        back,
        hours,
        label,
    })
}

impl Period {
    /// The first period in lower-case words with numbers as digits, and where it stands.
    pub fn find(text: &str) -> Option<(Self, Range<usize>)> {
        RULES.iter().find_map(|(pattern, make)| {
            pattern.captures_iter(text).find_map(|found| Some((make(&found)?, found.get(0)?.range())))
        })
    }

    /// A tool's argument: words, a length such as `6h` or `PT6H`, a date, a time stamp, or two of those parted by a
    /// slash. All of it must be understood.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let stamp = |text: &str| {
            let local = || text.trim().parse().ok().filter(|_| text.contains(':')).map(Moment::Local);
            parse_time(text.trim()).map(Moment::Exact).or_else(local)
        };
        if text.matches('-').count() >= 2 {
            let (first, last) = text.split_once('/').unwrap_or((text, text));
            return match (stamp(first), stamp(last)) {
                (Some(from), Some(to)) => Some(if first == last { Self::At(from) } else { Self::Between(from, to) }),
                _ if text.starts_with("since ") => stamp(&text["since ".len()..]).map(Self::Since),
                _ => Some(Self::Dates(first.trim().parse().ok()?, last.trim().parse().ok()?)),
            };
        }
        let length = || {
            let span: jiff::Span = text.parse().ok().filter(|_| !text.contains([':', ' ']))?;
            let total = span.abs().total((jiff::Unit::Millisecond, Date::constant(2001, 1, 1))).ok()?;
            Some(Self::Since(Moment::Ago(total.clamp(1000.0, LONGEST) as Millis)))
        };
        let words = normalize(&text.replace('/', "-"));
        let said = |lead: &str| {
            let words = format!("{lead}{words}");
            Self::find(&words).filter(|(_, range)| range.len() == words.len()).map(|found| found.0)
        };
        // A bare number could be hours or a time of day.
        length()
            .or_else(|| ["", "last ", "at ", "on "].into_iter().find_map(said))
            .filter(|_| text.parse::<f64>().is_err())
    }

    /// None where the boat can't tell when that was.
    pub fn resolve(self, view: View, zone: &TimeZone) -> Option<Stretch> {
        let now = view.now.time;
        let local = timestamp(now).to_zoned_datetime(zone.clone());
        let at = |back: i64, minutes: i64| {
            let time = local
                .date()
                .at(0, 0, 0, 0)
                .checked_add(jiff::SignedDuration::from_mins(minutes - back * 24 * 60))
                .ok()?;
            Some(zone.to_timestamp(time).ok()?.as_millisecond())
        };
        let time_of = |moment, before: Millis| match moment {
            Moment::Ago(span) => Some(now - span),
            Moment::Exact(time) => Some(time),
            Moment::Local(time) => Some(zone.to_timestamp(time).ok()?.as_millisecond()),
            Moment::Clock { minutes, is_twelve_hour, days_back } => {
                let halves = if is_twelve_hour { vec![minutes % 720, minutes % 720 + 720] } else { vec![minutes] };
                let days = days_back.map_or(0..=2, |back| back..=back + 1);
                days.flat_map(|back| halves.iter().filter_map(move |&minutes| at(back, minutes)))
                    .filter(|&time| time <= before)
                    .max()
            }
            Moment::Sun { rises } => {
                let place = view.now.get(Quantity::Position)?.last?.place()?;
                Sun(place).next(rises, before - DAY).filter(|&time| time <= before)
            }
            Moment::Anchored => view.now.anchored_at(),
        };
        let (from, to, label) = match self {
            Self::Since(Moment::Ago(span)) => return Some(Stretch::last(span, now)),
            Self::At(Moment::Ago(span)) => (now - span, now - span, phrase!("{} ago", Term::Span(span))),
            Self::At(moment) => time_of(moment, now).map(|time| (time, time, phrase!("at {}", Term::Clock(time))))?,
            Self::Since(moment) => {
                let from = time_of(moment, now)?;
                (
                    from,
                    now,
                    if Some(from) == at(0, 0) {
                        "since midnight".into()
                    } else {
                        phrase!("since {}", Term::Clock(from))
                    },
                )
            }
            Self::Between(first, second) => {
                let to = time_of(second, now)?;
                let from = time_of(first, to)?;
                (from, to, phrase!("between {} and {}", Term::Clock(from), Term::Clock(to)))
            }
            Self::Day { back, hours, label } => {
                // Before five, "this morning" is the small hours.
                let start = if hours.0 == 5 && back == 0 && local.hour() < 7 { 0 } else { hours.0 };
                (at(back, start * 60)?, at(back, hours.1 * 60)? - 1, label.into())
            }
            Self::Unclear => return None,
            Self::Anniversary(month, day) => {
                let dates = [local.year(), local.year() - 1].map(|year| Date::new(year, month, day).ok());
                let date = dates.into_iter().flatten().find(|date| *date <= local.date())?;
                return Self::Dates(date, date).resolve(view, zone);
            }
            Self::Dates(first, last) => {
                let back = |date: Date| date.until(local.date()).ok().map(|span| i64::from(span.get_days()));
                let name = |date: Date| Term::Words(date.strftime("%-d %B").to_string().into());
                let label = if first == last {
                    phrase!("on {}", name(first))
                } else {
                    phrase!("from {} to {}", name(first), name(last))
                };
                (at(back(first)?, 0)?, at(back(last)? - 1, 0)? - 1, label)
            }
            Self::Weekday(day) => {
                let back = (i64::from(local.weekday().to_monday_zero_offset()) - day - 1).rem_euclid(7) + 1;
                (
                    at(back, 0)?,
                    at(back - 1, 0)? - 1,
                    phrase!(
                        "on {}",
                        Term::Words(
                            timestamp(at(back, 720)?).to_zoned_datetime(zone.clone()).strftime("%A").to_string().into()
                        )
                    ),
                )
            }
            Self::Night { or_begun } => {
                let back = i64::from(!(or_begun && local.hour() >= 21));
                (at(back, 20 * 60)?, at(back - 1, 7 * 60)?, "overnight".into())
            }
        };
        (from <= now.min(to)).then(|| Stretch { from, to: to.min(now), label })
    }
}
