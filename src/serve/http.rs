//! The daemon's HTTP routes.

use super::door::Door;
use super::guard::{self, Caller, Guard};
use super::mcp::{self, Catalogue};
use super::{Client, Desk, Reply, Request, chat, page};
use crate::boat::STORAGE;
use crate::vessel::Link;
use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router, middleware};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;

/// Chat clients send the whole conversation, and their own tools, with each question.
const LARGEST_BODY: usize = 1 << 20;
/// For a request's head, and so for a connection that is idle.
const HEAD_PATIENCE: Duration = Duration::from_secs(60);

fn routes(desk: Arc<Desk>, catalogue: Catalogue) -> Router {
    let server = mcp::Server::new(Client::Local(desk.clone()), catalogue, &desk.about().tools);
    // The guard has checked Host and Origin. With no sessions there is nothing for a client to pile up.
    let settings = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(LARGEST_BODY);
    let mcp =
        StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), settings);
    Router::new()
        .route("/health", get(health))
        .route("/v1/models", get(chat::models))
        .route("/v1/chat/completions", post(chat::complete))
        .route("/api", post(api))
        .route_service("/mcp", mcp)
        .merge(page::routes())
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(desk)
}

async fn api(
    State(desk): State<Arc<Desk>>,
    Extension(caller): Extension<Caller>,
    Json(request): Json<Request>,
) -> Json<Reply> {
    Json(desk.handle(&caller.by("http"), request).await)
}

async fn health(State(desk): State<Arc<Desk>>) -> Json<serde_json::Value> {
    let (link, troubles) = desk.boat.look(|view| (view.now.vessel.link(), view.troubles.clone()));
    Json(
        json!({ "ok": link == Link::Up && troubles.is_empty(), "link": link, "storage": troubles.get(STORAGE), "troubles": Vec::from_iter(troubles.values()), "version": env!("CARGO_PKG_VERSION") }),
    )
}

pub async fn serve(listener: TcpListener, guard: Guard, desk: Arc<Desk>, catalogue: Catalogue) {
    let (routes, guard) = (routes(desk, catalogue), Arc::new(guard));
    Door::keep(listener, |stream, client| {
        let guarded = Router::new()
            .fallback_service(routes.clone())
            .layer(middleware::from_fn_with_state((guard.clone(), client), guard::check));
        let mut settings = http1::Builder::new();
        settings.timer(TokioTimer::new()).header_read_timeout(HEAD_PATIENCE).max_buf_size(64 << 10);
        async move { _ = settings.serve_connection(TokioIo::new(stream), TowerToHyperService::new(guarded)).await }
    })
    .await;
}
