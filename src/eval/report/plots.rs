//! The report's plots, as SVG that stands alone.

use super::Row;
use crate::eval::Part;
use maud::{Markup, html};

const WIDTH: f64 = 760.0;
/// Room for the names.
const LABELS: f64 = 230.0;
const SPAN: f64 = WIDTH - LABELS - 60.0;
const COLOURS: [&str; 8] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#555555", "#8a6d00"];

fn frame(title: &str, height: f64, inside: Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox=(format!("0 0 {WIDTH} {height}")) role="img" aria-label=(title)
            font-family="sans-serif" font-size="12" fill="#222" {
            rect width="100%" height="100%" fill="white" {}
            text x="10" y="20" font-size="14" font-weight="bold" { (title) }
            (inside)
        }
    }
}

pub fn accuracy(rows: &[Row]) -> Markup {
    let x = |percent: f64| LABELS + SPAN * percent / 100.0;
    let bottom = 56.0 + 34.0 * rows.len() as f64;
    let inside = html! {
        @for (index, kind) in ["retrieval", "interpretation"].into_iter().enumerate() {
            rect x=(x(25.0 * index as f64)) y="32" width="12" height="12" fill=(COLOURS[index]) {}
            text x=(x(25.0 * index as f64) + 17.0) y="42" { (kind) }
        }
        @for percent in [0.0, 25.0, 50.0, 75.0, 100.0] {
            path d=(format!("M{} 52V{bottom}", x(percent))) stroke="#ddd" {}
            text x=(x(percent)) y=(bottom + 14.0) text-anchor="middle" { (percent) "%" }
        }
        @for (place, row) in rows.iter().enumerate() {
            @let top = 56.0 + 34.0 * place as f64;
            text x=(LABELS - 8.0) y=(top + 17.0) text-anchor="end" { (row.name()) }
            @for (index, share) in [row.retrieval, row.interpretation].into_iter().enumerate().filter(|one| one.1.questions > 0) {
                @let y = top + 13.0 * index as f64;
                rect x=(LABELS) y=(y) width=(format!("{:.1}", x(share.right) - LABELS)) height="12" fill=(COLOURS[index]) {}
                path d=(format!("M{:.1} {}H{:.1}", x(share.low), y + 6.0, x(share.high))) stroke="#222" {}
                text x=(x(100.0) + 30.0) y=(y + 10.0) text-anchor="end" { (format!("{:.0}", share.right)) }
            }
        }
    };
    frame("Right answers, with 95% intervals", bottom + 24.0, inside)
}

pub fn time(rows: &[Row]) -> Markup {
    let longest = rows.iter().map(|row| row.median_ms).fold(1.0, f64::max);
    let inside = html! {
        @for (place, row) in rows.iter().enumerate() {
            @let (y, width) = (36.0 + 20.0 * place as f64, (SPAN * row.median_ms / longest).ceil());
            text x=(LABELS - 8.0) y=(y + 11.0) text-anchor="end" { (row.name()) }
            rect x=(LABELS) y=(y) width=(width) height="14" fill=(COLOURS[0]) {}
            text x=(LABELS + width + 5.0) y=(y + 11.0) { (format!("{:.3} s", row.median_ms / 1000.0)) }
        }
    };
    frame("Median time of a turn", 44.0 + 20.0 * rows.len() as f64, inside)
}

pub fn tokens(rows: &[Row]) -> Markup {
    let running_total = |row: &Row| -> Vec<u64> {
        let turns = row.turns.iter().filter(|turn| turn.part == Part::Conversation && turn.repeat == 0);
        let add = |total: &mut u64, input| {
            *total += input;
            Some(*total)
        };
        turns.map(|turn| turn.usage.input).scan(0, add).collect()
    };
    let lines: Vec<(String, Vec<u64>)> =
        rows.iter().map(|row| (row.name(), running_total(row))).filter(|line| !line.1.is_empty()).collect();
    let most = lines.iter().flat_map(|line| line.1.last()).copied().fold(4, u64::max) as f64;
    let turns = lines.iter().map(|line| line.1.len()).fold(1, usize::max);
    let (x, y) = (|turn: usize| 70.0 + 430.0 * turn as f64 / turns as f64, |tokens: f64| 300.0 - 260.0 * tokens / most);
    let inside = html! {
        @for tokens in [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| (share * most).round()) {
            path d=(format!("M70 {:.1}H500", y(tokens))) stroke="#ddd" {}
            text x="64" y=(format!("{:.1}", y(tokens) + 4.0)) text-anchor="end" { (tokens) }
        }
        @for turn in 1..=turns { text x=(format!("{:.1}", x(turn))) y="316" text-anchor="middle" { (turn) } }
        @for (place, (name, totals)) in lines.iter().enumerate() {
            @let points: String = totals.iter().enumerate().map(|(turn, &total)| format!("L{:.1} {:.1}", x(turn + 1), y(total as f64))).collect();
            g stroke=(COLOURS[place % COLOURS.len()]) stroke-width="2" fill="none" stroke-dasharray=(["none", "6 3", "2 3"][place / COLOURS.len() % 3]) {
                path d=(format!("M70 300{points}")) {}
                path d=(format!("M515 {}h22", 40 + 16 * place)) {}
            }
            text x="543" y=(44 + 16 * place) { (name) }
        }
    };
    frame("Input tokens so far, by turn of the conversation", f64::max(326.0, 50.0 + 16.0 * lines.len() as f64), inside)
}
