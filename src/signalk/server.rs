//! A server's address, and its HTTP side.

use anyhow::{Context, Result, bail};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(5);

/// The root of a server, however it was typed: `boat.local:3000`, or any of its HTTP or websocket URLs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address(Url);

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unusable = || format!("{text:?} is not a server's address, such as http://localhost:3000");
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "" | "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return Err(unusable()),
        };
        let mut url = Url::parse(&format!("{scheme}://{rest}")).map_err(|_| unusable())?;
        if !text.contains(':') {
            url.set_port(Some(3000)).map_err(|()| unusable())?;
        }
        let path = url.path();
        let root = ["/signalk/v", "/admin"].iter().find_map(|tail| path.rsplit_once(tail)).map_or(path, |cut| cut.0);
        let root = format!("{}/", root.trim_end_matches('/').trim_end_matches("/signalk"));
        url.set_path(&root);
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self(url))
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        let spelled = |address: &Self| address.to_string().replacen("//127.0.0.1", "//localhost", 1);
        spelled(self) == spelled(other)
    }
}

impl Default for Address {
    fn default() -> Self {
        "localhost".parse().expect("a host name is an address")
    }
}

#[derive(Clone)]
pub struct Server {
    pub address: Address,
    pub token: Option<String>,
    http: Client,
}

/// A client that trusts the system's roots.
pub fn http_client() -> reqwest::ClientBuilder {
    Client::builder().user_agent(concat!("leadsman/", env!("CARGO_PKG_VERSION")))
}

impl Server {
    pub fn new(address: Address, token: Option<String>) -> Result<Self> {
        let mut client = http_client().no_proxy().timeout(TIMEOUT).connect_timeout(Duration::from_secs(3));
        if address.0.scheme() == "http" {
            // Reading the system's roots takes longer than the rest of a one-off command.
            client = client.tls_certs_only([]);
        }
        Ok(Self { address, token, http: client.build()? })
    }

    pub(super) fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/{}", self.address, path.trim_start_matches('/')))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.anonymous(method, path);
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    /// Asks where the stream is. Only the path is taken: behind a proxy the server misnames its scheme and host,
    /// and the token must go nowhere else.
    pub async fn stream_url(&self) -> Result<Url> {
        let reply = self.anonymous(Method::GET, "signalk").send().await?;
        let found: Json = reply.error_for_status()?.json().await.context("it is not a Signal K server")?;
        let Some(named) = found["endpoints"]["v1"]["signalk-ws"].as_str() else {
            bail!("it offers no Signal K stream")
        };
        let path = Url::parse(named)?.path().to_owned();
        let root = &self.address.0;
        let mut url = root.join(path.strip_prefix(root.path()).unwrap_or(path.trim_start_matches('/')))?;
        url.set_scheme(if root.scheme() == "https" { "wss" } else { "ws" }).expect("both are web schemes");
        url.set_query(Some("subscribe=all&sendMeta=all"));
        Ok(url)
    }

    /// A locked server opens the stream and then says nothing, so only its REST side tells.
    pub async fn is_locked(&self) -> Result<bool> {
        let status = self.get("signalk/v1/api/vessels/self/uuid").send().await?.status();
        Ok(matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN))
    }

    /// Whether its security is on, so that writing needs a token even where reading doesn't.
    pub async fn guards_writing(&self) -> Result<bool> {
        let status = self.anonymous(Method::GET, "skServer/loginStatus").send().await?.json::<Json>().await;
        Ok(status.is_ok_and(|status| status["authenticationRequired"] == true))
    }

    /// A resource, such as a route, by the `href` that the stream gave for it.
    pub async fn resource(&self, href: &str) -> Result<Json> {
        Ok(self.get(&format!("signalk/v2/api{href}")).send().await?.error_for_status()?.json().await?)
    }
}
