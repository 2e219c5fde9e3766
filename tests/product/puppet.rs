//! A Signal K server whose every move a test decides. It also stands in for the signalk-wyoming plugin.

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use parking_lot::Mutex;
use serde_json::{Value as Json, json};
use std::sync::Arc;
use tokio::sync::broadcast;

pub struct Strings {
    pub id: Mutex<String>,
    /// The one that it takes, if it is locked.
    pub token: Mutex<Option<String>>,
    /// What the plugin was asked to say.
    pub said: Mutex<Vec<Json>>,
    cache: Mutex<Vec<String>>,
    /// None hangs up.
    stream: broadcast::Sender<Option<String>>,
}

pub struct Puppet {
    pub url: String,
    pub strings: Arc<Strings>,
    _runtime: tokio::runtime::Runtime,
}

impl Puppet {
    pub fn start() -> Self {
        let id = Mutex::new(crate::support::OWN.into());
        let strings = Arc::new(Strings {
            id,
            token: Mutex::default(),
            said: Mutex::default(),
            cache: Mutex::default(),
            stream: broadcast::Sender::new(64),
        });
        let endpoints = json!({ "endpoints": { "v1": { "signalk-ws": "ws://localhost/signalk/v1/stream" } } });
        let routes = axum::Router::new()
            .route("/signalk", get(axum::Json(endpoints)))
            .route("/signalk/v1/stream", get(upgrade))
            .route("/plugins/signalk-wyoming/api/say", post(say))
            .route("/signalk/v2/api/resources/routes/home", get(axum::Json(route())))
            .fallback(async |State(strings): State<Arc<Strings>>, headers: HeaderMap| strings.admit(&headers));
        let (url, _runtime) = crate::support::host(routes.with_state(strings.clone()));
        Self { url, strings, _runtime }
    }

    /// It goes into the cache too.
    pub fn send(&self, values: Json) {
        let update = crate::support::update("bus", leadsman::measure::wall_clock(), &values);
        let delta = json!({ "context": *self.strings.id.lock(), "updates": [update] }).to_string();
        self.strings.cache.lock().push(delta.clone());
        _ = self.strings.stream.send(Some(delta));
    }

    pub fn hang_up(&self) {
        _ = self.strings.stream.send(None);
    }
}

fn route() -> Json {
    json!({ "name": "Homeward", "feature": { "geometry": { "coordinates": [[-4.0, 50.0], [-4.0, 50.1], [-4.0, 50.5]] } } })
}

impl Strings {
    fn admit(&self, headers: &HeaderMap) -> StatusCode {
        let is_given =
            |token: &String| headers.get("authorization").is_some_and(|given| *given == format!("Bearer {token}"));
        if self.token.lock().as_ref().is_none_or(is_given) { StatusCode::OK } else { StatusCode::UNAUTHORIZED }
    }
}

async fn say(
    State(strings): State<Arc<Strings>>,
    headers: HeaderMap,
    axum::Json(body): axum::Json<Json>,
) -> StatusCode {
    strings.said.lock().push(body);
    strings.admit(&headers)
}

async fn upgrade(State(strings): State<Arc<Strings>>, socket: WebSocketUpgrade) -> Response {
    socket.on_upgrade(async move |socket| _ = stream(socket, &strings).await).into_response()
}

async fn stream(mut socket: WebSocket, strings: &Strings) -> Option<()> {
    let (mut news, hello) = (strings.stream.subscribe(), json!({ "self": *strings.id.lock() }).to_string());
    let cache = strings.cache.lock().clone();
    for text in [hello].into_iter().chain(cache) {
        socket.send(Message::text(text)).await.ok()?;
    }
    loop {
        tokio::select! {
            text = news.recv() => socket.send(Message::text(text.ok()??)).await.ok()?,
            message = socket.recv() => drop(message?.ok()?),
        }
    }
}
