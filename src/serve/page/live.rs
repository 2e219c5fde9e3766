//! The parts of the page that are drawn again every two seconds.

use super::plots;
use crate::boat::View;
use crate::gate::Gate;
use crate::speech::{Style, Term, Voice};
use crate::tools::panel::{self, Dial, PANEL};
use crate::tools::{self, Query, Report, Tool, Topic};
use crate::vessel::Status;
use maud::{Markup, html};

fn report(view: View, tool: &str, topic: Topic) -> Report {
    tools::answer(view, &Query::new(Tool::known(tool), [topic]), false)
}

pub fn parts(gate: &Gate, caller: &str) -> Markup {
    let alarms = gate.glance(caller, "get_active_alarms", |view| {
        let report = report(view, "get_active_alarms", Topic::Alarms);
        let level = if !view.now.alarms().is_empty() { "raised" } else if report.has_gaps { "unsure" } else { "calm" };
        html! {
            section #alarms .(level) role="status" {
                @for fact in &report.facts { p { (report.voice.sentence(fact)) } }
                @for trouble in view.troubles.values() { p { (report.voice.sentence(&Term::Outside(trouble.to_owned()))) } }
            }
        }
    });
    let dials = PANEL.iter().filter_map(|&(tool, wanted)| {
        gate.glance(caller, tool, |view| {
            let voice = Voice { style: Style::Compact, ..tools::voice(view, None) };
            html! { @for one in panel::dials(view, Tool::known(tool), wanted) { (dial(&one, &voice)) } }
        })
    });
    let anchor = gate.glance(caller, "anchor_state", |view| {
        let text = report(view, "anchor_state", Topic::AnchorWatch).text(Style::Spoken);
        html! { section #anchor { h2 { "Anchor watch" } (plots::swing(view)) p { (text) } } }
    });
    html! { (alarms.unwrap_or_default()) section #dials { @for dial in dials { (dial) } } (anchor.unwrap_or_default()) }
}

fn dial(dial: &Dial, voice: &Voice) -> Markup {
    let text = dial.value.as_ref().map_or("-".to_owned(), |value| {
        voice.words(value).replace(" deg", "°").replace(" C", " °C").replace(" F", " °F")
    });
    let (number, unit) = text.split_at(text.find([' ', '%']).unwrap_or(text.len()));
    let state = match dial.reading.status {
        Status::Live => None,
        Status::Stale => Some("Stale"),
        Status::Null => Some("No reading"),
        Status::Impossible => Some("Faulty"),
    };
    let name = Voice { style: Style::Spoken, ..voice.clone() }.words(&dial.name);
    html! {
        div .dial .stale[state.is_some()] {
            h3 { (name) }
            p { b { (number) } span { (unit) } }
            @if let Some(state) = state {
                em { (state) @if let Some(age) = dial.reading.age { ": last " (voice.words(&Term::Span(age))) " ago" } }
            }
        }
    }
}
