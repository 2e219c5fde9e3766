//! Who may use HTTP: Host, Origin, token, address and rate are checked on every route.

use crate::config::{DataDir, Serve};
use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use foldhash::HashMap;
use ipnet::IpNet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};
use subtle::ConstantTimeEq;

/// For each address other than this machine's.
const MOST_A_SECOND: u32 = 100;
const LONGEST_REQUEST: Duration = Duration::from_secs(30);
const COOKIE: &str = "leadsman=";
const POLICY: &str = "default-src 'self'; frame-ancestors 'none'; form-action 'self'; base-uri 'none'";

#[derive(Clone, Copy)]
pub struct Caller(pub IpAddr);

impl Caller {
    pub fn by(self, surface: &str) -> String {
        format!("{surface}:{}", self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Token(pub String);

impl Token {
    const FILE: &str = "token.json";

    /// The stored one, or where there is none or `renew` is set, a new one.
    pub fn of(data: &DataDir, renew: bool) -> Result<Self> {
        if let Some(token) = data.read(Self::FILE)?.filter(|token: &Self| !renew && !token.0.is_empty()) {
            return Ok(token);
        }
        let token = Self(uuid::Uuid::new_v4().simple().to_string());
        data.write(Self::FILE, &token)?;
        Ok(token)
    }
}

/// Which addresses need no token, and how fast each may ask.
pub struct Doorkeeper {
    is_loopback: bool,
    allowed: Vec<IpNet>,
    /// Requests in the present second.
    counts: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

impl Doorkeeper {
    pub fn new(address: SocketAddr, settings: &Serve) -> Self {
        Self {
            is_loopback: address.ip().is_loopback(),
            allowed: settings.allow.clone(),
            counts: Mutex::new((Instant::now(), HashMap::default())),
        }
    }

    pub fn trusts(&self, client: IpAddr) -> bool {
        self.is_loopback || self.allowed.iter().any(|network| network.contains(&client))
    }

    pub fn is_too_fast(&self, client: IpAddr) -> bool {
        if client.is_loopback() {
            return false;
        }
        let mut counts = self.counts.lock();
        if counts.0.elapsed() >= Duration::from_secs(1) {
            *counts = (Instant::now(), HashMap::default());
        }
        let count = counts.1.entry(client).or_default();
        *count += 1;
        *count > MOST_A_SECOND
    }
}

pub struct Guard {
    keeper: Doorkeeper,
    token: Option<Token>,
    hosts: Vec<String>,
}

impl Guard {
    pub fn new(address: SocketAddr, settings: &Serve, data: &DataDir) -> Result<Self> {
        let machine = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let hosts = [format!("{machine}.local"), machine, "localhost".into()].into_iter().chain(settings.hosts.clone());
        let token = (!address.ip().is_loopback()).then(|| Token::of(data, false)).transpose()?;
        Ok(Self { keeper: Doorkeeper::new(address, settings), token, hosts: hosts.collect() })
    }

    /// A rebinding attack needs a name, so any plain address is ours.
    fn knows_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host().trim_matches(['[', ']']).trim_end_matches('.');
        !host.contains('@')
            && (name.parse::<IpAddr>().is_ok() || self.hosts.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    fn is_token(&self, given: &str) -> bool {
        self.token.as_ref().is_some_and(|token| token.0.as_bytes().ct_eq(given.trim().as_bytes()).into())
    }

    /// What to send in place of the route's own response.
    fn stop(&self, request: &Request, client: IpAddr) -> Option<Response> {
        let text = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or("?"));
        let host = text(header::HOST).unwrap_or_default();
        if self.keeper.is_too_fast(client) {
            return Some(refuse(StatusCode::TOO_MANY_REQUESTS, "too many requests a second"));
        }
        if !self.knows_host(host) {
            return Some(refuse(StatusCode::FORBIDDEN, "unknown Host: add this name to serve.hosts"));
        }
        let is_ours = |origin: &str| origin.split_once("://").is_some_and(|(_, from)| from.eq_ignore_ascii_case(host));
        if !text(header::ORIGIN).is_none_or(is_ours) {
            return Some(refuse(StatusCode::FORBIDDEN, "requests from another origin are refused"));
        }
        // The link from `leadsman token` leaves the token in a cookie, and out of the address bar.
        let linked = request.uri().query().and_then(|query| query.strip_prefix("token="));
        if let Some(token) = linked.filter(|token| request.uri().path() == "/" && self.is_token(token)) {
            let cookie = format!("{COOKIE}{token}; Max-Age=34560000; Path=/; HttpOnly; SameSite=Lax");
            return Some(([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response());
        }
        let bearer = text(header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|value| value.0.eq_ignore_ascii_case("bearer"));
        let cookies = text(header::COOKIE)
            .into_iter()
            .flat_map(|all| all.split(';'))
            .filter_map(|one| one.trim().strip_prefix(COOKIE));
        let is_known = self.keeper.trusts(client)
            || bearer.map(|value| value.1).into_iter().chain(cookies).any(|given| self.is_token(given));
        (!is_known)
            .then(|| refuse(StatusCode::UNAUTHORIZED, "a token is needed: run `leadsman token` on the boat's computer"))
    }
}

pub fn refuse(status: StatusCode, message: &str) -> Response {
    (status, axum::Json(serde_json::json!({ "error": { "message": message } }))).into_response()
}

pub async fn check(State((guard, client)): State<(Arc<Guard>, IpAddr)>, mut request: Request, next: Next) -> Response {
    let mut response = match guard.stop(&request, client) {
        Some(response) => response,
        None => {
            request.extensions_mut().insert(Caller(client));
            let timed = tokio::time::timeout(LONGEST_REQUEST, next.run(request)).await;
            timed.unwrap_or_else(|_| refuse(StatusCode::REQUEST_TIMEOUT, "the request took too long"))
        }
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
