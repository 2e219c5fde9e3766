//! Asks a locked server for a token, which its owner grants in the server's admin pages.

use super::Server;
use anyhow::{Context, Result, bail};
use reqwest::{Method, StatusCode};
use serde_json::{Value as Json, json};
use std::time::Duration;

/// Waits until the owner has decided.
pub async fn request_token(server: &Server, client_id: &str, may_write: bool) -> Result<String> {
    let mut href = submit(server, client_id, may_write).await?;
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        // A server that is restarting will be back, without the request.
        let Ok(reply) = server.anonymous(Method::GET, &href).send().await else { continue };
        if !reply.status().is_success() {
            href = submit(server, client_id, may_write).await?;
            continue;
        }
        let state: Json = reply.json().await?;
        if state["state"] == "COMPLETED" {
            let token = state["accessRequest"]["token"].as_str();
            return token.map(str::to_owned).context("the request for access was denied");
        }
    }
}

async fn submit(server: &Server, client_id: &str, may_write: bool) -> Result<String> {
    let body = json!({ "clientId": client_id, "description": "leadsman", "permissions": if may_write { "readwrite" } else { "readonly" } });
    let reply = server.anonymous(Method::POST, "signalk/v1/access/requests").json(&body).send().await?;
    match reply.status() {
        StatusCode::FORBIDDEN => {
            bail!("the server takes no requests: allow new device registration in its security settings")
        }
        StatusCode::BAD_REQUEST => {
            bail!("an earlier request is still waiting: deny it under Security, Access Requests")
        }
        _ => {}
    }
    let pending: Json = reply.error_for_status()?.json().await?;
    pending["href"].as_str().map(str::to_owned).context("the server gave no way to follow the request")
}
