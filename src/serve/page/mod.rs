//! The web page for a phone at the helm. It is drawn here, by a template engine that escapes all text; its script
//! only fetches the parts and puts them in place.

mod live;
mod plots;

use super::guard::Caller;
use super::{Desk, Form, Request};
use crate::gate::{ASK, KEEP_WATCH};
use axum::extract::{Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;
use axum::{Extension, Router};
use maud::{DOCTYPE, html};
use serde_json::Value as Json;
use std::collections::BTreeMap;
use std::sync::Arc;

const PLOTS: [&str; 8] =
    ["Wind speed", "Wind direction", "Depth", "Barometer", "Battery", "Solar", "Boat speed", "Tanks"];
const PERIODS: [(&str, &str); 5] =
    [("1h", "1 hour"), ("6h", "6 hours"), ("24h", "24 hours"), ("7d", "7 days"), ("30d", "30 days")];

pub fn routes() -> Router<Arc<Desk>> {
    Router::new()
        .route("/", get(page))
        .route(
            "/live",
            get(|State(desk): State<Arc<Desk>>, Extension(caller): Extension<Caller>| async move {
                Html(live::parts(&desk.gate, &caller.by("page")).0)
            }),
        )
        .route("/plot", get(plot))
        .route("/page.css", get(([(CONTENT_TYPE, "text/css")], include_str!("page.css"))))
        .route("/page.js", get(([(CONTENT_TYPE, "text/javascript")], include_str!("page.js"))))
        .route("/icon.svg", get(([(CONTENT_TYPE, "image/svg+xml")], include_str!("icon.svg"))))
}

async fn plot(
    State(desk): State<Arc<Desk>>,
    Extension(caller): Extension<Caller>,
    Query(asked): Query<BTreeMap<String, String>>,
) -> Html<String> {
    let arguments = asked.into_iter().map(|(key, value)| (key, Json::from(value))).collect();
    let reply = desk
        .handle(&caller.by("page"), Request::Call { tool: "get_history".into(), arguments, form: Form::Json })
        .await;
    let zone = desk.boat.look(|view| crate::tools::voice(view, None).zone);
    let series = reply.json["series"].as_array().into_iter().flatten().take(4);
    Html(html! { @for series in series { (plots::history(series, zone.as_ref())) } p { (reply.text) } }.0)
}

async fn page(State(desk): State<Arc<Desk>>, Extension(caller): Extension<Caller>) -> Html<String> {
    let allows = |tool| desk.gate.allows(tool);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "leadsman" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/page.css";
                // Not deferred: a night page must not flash white first.
                script src="/page.js" {}
            }
            body {
                header {
                    h1 { "leadsman" }
                    button #night type="button" aria-pressed="false" { "Night" }
                }
                p #lost role="alert" { "No contact with leadsman. Nothing on this page is current." }
                main {
                    @if allows(ASK) {
                        section #asking {
                            form #ask {
                                input name="question" aria-label="Question" placeholder="Are we dragging?" autocomplete="off" maxlength="500" required;
                                button { "Ask" }
                            }
                            p #answer aria-live="polite" {}
                        }
                    }
                    (live::parts(&desk.gate, &caller.by("page")))
                    @if allows(KEEP_WATCH) {
                        section #keeping {
                            form #watch {
                                label { "Radius, metres" input name="radius" type="number" inputmode="numeric" min="5" max="2000" value="40" required; }
                                button { "Set here" }
                                button #clear type="button" { "Clear" }
                            }
                            p #watched aria-live="polite" {}
                        }
                    }
                    @if allows("get_history") {
                        section #history {
                            form #choice {
                                h2 { "History" }
                                select name="what" aria-label="Reading" { @for what in PLOTS { option { (what) } } }
                                select name="period" aria-label="Period" { @for (value, name) in PERIODS { option value=(value) selected[value == "6h"] { (name) } } }
                            }
                            div #plot {}
                        }
                    }
                }
            }
        }
    };
    Html(page.0)
}
