//! Lengths of time and times of day.

use super::{Style, Voice};
use crate::measure::{DAY, HOUR, MINUTE, Millis, SECOND, timestamp};
use jiff::tz::TimeZone;

impl Voice {
    pub(super) fn span(&self, span: Millis) -> String {
        let rounded = |unit: Millis| (span.max(0).saturating_add(unit / 2)) / unit;
        let count = |count: Millis, name: &str, symbol: &str| match self.style {
            Style::Spoken => format!("{count} {name}{}", if count == 1 { "" } else { "s" }),
            Style::Compact => format!("{count} {symbol}"),
        };
        let both =
            |large: String, rest: Millis, small: String| if rest == 0 { large } else { format!("{large} {small}") };
        let (minutes, hours) = (rounded(MINUTE), rounded(HOUR));
        if span < 100 * SECOND && rounded(SECOND) != 60 {
            count(rounded(SECOND), "second", "s")
        } else if minutes < 100 && minutes != 60 {
            count(minutes, "minute", "min")
        } else if minutes < 12 * 60 {
            both(count(minutes / 60, "hour", "h"), minutes % 60, count(minutes % 60, "minute", "min"))
        } else if hours < 72 {
            count(hours, "hour", "h")
        } else if hours < 10 * 24 {
            both(count(hours / 24, "day", "d"), hours % 24, count(hours % 24, "hour", "h"))
        } else if span < 730 * DAY {
            count(rounded(DAY), "day", "d")
        } else {
            count(rounded(365 * DAY), "year", "y")
        }
    }

    pub(super) fn clock(&self, at: Millis) -> String {
        let zone = self.zone.clone().unwrap_or(TimeZone::UTC);
        let (then, today) =
            (timestamp(at).to_zoned_datetime(zone.clone()), timestamp(self.now).to_zoned_datetime(zone).date());
        let day = match today.until(then.date()).map_or(0, |span| span.get_days()) {
            0 => String::new(),
            1 => " tomorrow".to_owned(),
            -1 => " yesterday".to_owned(),
            -6..=6 => then.strftime(" on %A").to_string(),
            _ => then.strftime(" on %-d %B").to_string(),
        };
        format!("{}{}{day}", then.strftime("%H:%M"), if self.zone.is_none() { " UTC" } else { "" })
    }
}
