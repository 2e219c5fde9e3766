//! Plays a boat in real time as a Signal K server: discovery, the REST API and the stream.

use super::demo;
use super::model::{Entry, Model};
use crate::measure::{MINUTE, Millis, SECOND, timestamp, wall_clock};
use crate::signalk::recording;
use anyhow::Result;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use parking_lot::Mutex;
use regex::Regex;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::time::{Instant, sleep, sleep_until};

const MOST_SUBSCRIPTIONS: usize = 256;
/// Where the demo is held: 21:00 UTC on 10 June 2026, with the sun down and the bank discharging.
const HELD: Millis = 1_781_125_200_000;

pub enum Programme {
    Demo,
    /// Arrival times and messages. It loops.
    Recording(Vec<(Millis, Value)>),
}

impl Programme {
    pub fn read(file: &Path) -> Result<Self> {
        let mut lines = Vec::new();
        recording::read(file, |arrival, text| {
            lines.extend(serde_json::from_str(text).map(|message| (arrival, message)))
        })?;
        Ok(Self::Recording(lines))
    }

    /// The last value of each path, sent again every second.
    pub fn held(self) -> Self {
        let parsed = |text: String| serde_json::from_str::<Value>(&text).ok();
        let mut model = Model::new(self.own());
        match &self {
            Self::Demo => demo::messages(HELD - 20 * MINUTE, HELD)
                .into_iter()
                .filter_map(parsed)
                .for_each(|message| _ = model.take(&message, HELD, 0)),
            Self::Recording(lines) => lines.iter().for_each(|(arrival, message)| _ = model.take(message, *arrival, 0)),
        }
        let unstamped = |entry: Entry| {
            let mut message = parsed(entry.delta(model.meta(&entry.path).filter(|_| entry.context == model.own)))?;
            message["updates"].as_array_mut()?.iter_mut().for_each(|update| update["timestamp"] = Value::Null);
            Some(message)
        };
        let messages =
            [json!({ "self": model.own })].into_iter().chain(model.cache().into_iter().filter_map(unstamped));
        Self::Recording(messages.map(|message| (0, message)).collect())
    }

    fn own(&self) -> String {
        let recorded = match self {
            Self::Recording(lines) => {
                let mut contexts = lines.iter().filter_map(|line| line.1["context"].as_str());
                lines
                    .iter()
                    .find_map(|line| line.1["self"].as_str())
                    .or(contexts.find(|context| context.contains("uuid")))
            }
            Self::Demo => None,
        };
        format!("vessels.{}", recorded.unwrap_or(demo::SELF).trim_start_matches("vessels."))
    }
}

struct Stage {
    model: Mutex<Model>,
    news: broadcast::Sender<Arc<Vec<Entry>>>,
}

impl Stage {
    fn show(&self, message: &Value, lag: Millis) {
        let mut model = self.model.lock();
        _ = self.news.send(Arc::new(model.take(message, wall_clock(), lag)));
    }

    async fn play(&self, programme: &Programme) {
        let start = wall_clock();
        loop {
            match programme {
                Programme::Demo => {
                    let messages = demo::messages(start, wall_clock());
                    messages
                        .iter()
                        .filter_map(|text| serde_json::from_str(text).ok())
                        .for_each(|message| self.show(&message, 0));
                }
                Programme::Recording(lines) => {
                    let (mut due, mut previous) = (Instant::now(), lines.first().map_or(0, |line| line.0));
                    for (arrival, message) in lines {
                        // A recording's clock can jump, and no gap is worth more than a minute's wait.
                        due += Duration::from_millis((arrival - previous).clamp(0, 60 * SECOND) as u64);
                        previous = *arrival;
                        if due > Instant::now() {
                            sleep_until(due).await;
                        }
                        self.show(message, wall_clock() - arrival);
                    }
                }
            }
            sleep(Duration::from_secs(1)).await;
        }
    }
}

pub async fn serve(listener: TcpListener, programme: Programme) -> Result<()> {
    let stage = Arc::new(Stage { model: Mutex::new(Model::new(programme.own())), news: broadcast::Sender::new(4096) });
    let routes =
        Router::new().route("/signalk", get(discovery)).route("/signalk/v1/stream", get(upgrade)).fallback(get(rest));
    tokio::select! {
        biased;
        () = stage.play(&programme) => Ok(()),
        served = axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), routes.with_state(stage.clone())) => Ok(served?),
    }
}

async fn discovery(headers: HeaderMap) -> Json<Value> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    let v1 = json!({ "version": "1.8.2", "signalk-http": format!("http://{host}/signalk/v1/api/"), "signalk-ws": format!("ws://{host}/signalk/v1/stream") });
    Json(json!({ "endpoints": { "v1": v1 }, "server": { "id": "leadsman-sim", "version": env!("CARGO_PKG_VERSION") } }))
}

async fn rest(State(stage): State<Arc<Stage>>, uri: Uri) -> Response {
    let path = uri.path().replace("%3A", ":");
    let found = path.strip_prefix("/signalk/v1/api").and_then(|path| stage.model.lock().rest(path));
    found.map_or(StatusCode::NOT_FOUND.into_response(), |found| Json(found).into_response())
}

async fn upgrade(
    State(stage): State<Arc<Stage>>,
    Query(options): Query<HashMap<String, String>>,
    socket: WebSocketUpgrade,
) -> Response {
    socket
        .max_message_size(64 << 10)
        .on_upgrade(move |socket| async move { _ = stream(socket, &stage, &options).await })
}

/// A context and a path, in which `*` stands for anything.
fn subscription(own: &str, context: &str, path: &str) -> Option<Regex> {
    let context = if ["vessels.self", "self"].contains(&context) { own } else { context };
    Regex::new(&format!("^{}$", regex::escape(&format!("{context} {path}")).replace(r"\*", ".*"))).ok()
}

async fn stream(mut socket: WebSocket, stage: &Stage, options: &HashMap<String, String>) -> Result<()> {
    let option = |name: &str| options.get(name).map(String::as_str);
    let (own, mut news, cache) = {
        let model = stage.model.lock();
        (model.own.clone(), stage.news.subscribe(), model.cache())
    };
    let mut wanted: Vec<Regex> = match option("subscribe") {
        Some("none") => None,
        Some("all") => subscription(&own, "*", "*"),
        _ => subscription(&own, "self", "*"),
    }
    .into_iter()
    .collect();
    let hello = json!({ "name": "leadsman-sim", "version": "1.8.2", "self": own, "roles": ["master", "main"], "timestamp": timestamp(wall_clock()).to_string() });
    socket.send(Message::text(hello.to_string())).await?;

    let mut described = HashSet::new();
    let mut due = Arc::new(if option("sendCachedValues") == Some("false") { Vec::new() } else { cache });
    loop {
        for entry in due
            .iter()
            .filter(|entry| wanted.iter().any(|wanted| wanted.is_match(&format!("{} {}", entry.context, entry.path))))
        {
            let is_first =
                option("sendMeta") == Some("all") && entry.context == own && described.insert(entry.path.clone());
            let meta = is_first.then(|| stage.model.lock().meta(&entry.path)).flatten();
            socket.send(Message::text(entry.delta(meta))).await?;
        }
        due = tokio::select! {
            entries = news.recv() => match entries {
                Err(RecvError::Lagged(_)) => Arc::new(stage.model.lock().cache()),
                entries => entries?,
            },
            message = socket.recv() => {
                let Some(message) = message.transpose()? else { return Ok(()) };
                let order: Value = message.to_text().ok().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
                if order["unsubscribe"].is_array() {
                    wanted.clear();
                }
                let (context, rows) = (order["context"].as_str().unwrap_or("self"), order["subscribe"].as_array());
                wanted.extend(rows.into_iter().flatten().take(MOST_SUBSCRIPTIONS).filter_map(|row| subscription(&own, context, row["path"].as_str()?)));
                wanted.truncate(MOST_SUBSCRIPTIONS);
                Arc::new(rows.map_or(Vec::new(), |_| stage.model.lock().cache()))
            }
        };
    }
}
