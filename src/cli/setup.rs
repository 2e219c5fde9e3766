//! `leadsman setup` and `leadsman token`: joining a server, and letting a phone in.

use super::context::Context;
use super::output::{print, print_json};
use crate::boat::{Joined, Origin};
use crate::serve::Token;
use crate::signalk::{Address, Server, access, discovery};
use crate::speech::printable;
use anyhow::{Context as _, Result, bail};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use std::io::stdin;
use std::time::Duration;

pub async fn run(context: &Context) -> Result<()> {
    let address = match &context.options.signalk {
        Some(named) => named.clone(),
        None => choose().await?,
    };
    let server = Origin::server(Some(address.clone()), &context.config, &context.data)?;
    server.stream_url().await.with_context(|| format!("can't reach a Signal K server at {address}"))?;
    let earlier: Option<Joined> = context.data.read(Joined::FILE)?;
    let client_id =
        earlier.as_ref().map_or_else(|| uuid::Uuid::new_v4().to_string(), |joined| joined.client_id.clone());
    let earlier = earlier.filter(|joined| joined.url == address);
    let (mut token, mut may_write) = earlier.map_or((None, false), |joined| (joined.token, joined.may_write));
    let must_write = context.config.voice.signalk && server.guards_writing().await?;
    if must_write && !may_write || server.is_locked().await? {
        let stranger = Server::new(address.clone(), None)?;
        // A revoked token is refused even where none is needed.
        token = if must_write || stranger.is_locked().await? {
            let access = if must_write { "read and write access, for voice.signalk" } else { "read-only access" };
            print(format!(
                "The server is locked, so leadsman is asking for {access}.\nApprove it at {address}/admin/#/security/access/requests"
            ))?;
            Some(access::request_token(&stranger, &client_id, must_write).await?)
        } else {
            None
        };
        may_write = must_write;
    }
    context.data.write(Joined::FILE, &Joined { url: address.clone(), client_id, token, may_write })?;
    print(format!("Joined {address}. Start `leadsman serve`, or restart it (`sudo systemctl restart leadsman`)."))?;
    if let Some(configured) = context.config.signalk.url.as_ref().filter(|url| **url != address) {
        print(format!("The settings name {configured} as signalk.url, which comes first: remove that line."))?;
    }
    Ok(())
}

/// Always the owner's choice: even an only server may be the neighbour's.
async fn choose() -> Result<Address> {
    print("Looking for Signal K servers...")?;
    let found = tokio::task::spawn_blocking(|| discovery::browse(Duration::from_secs(3))).await?;
    let mut found = found.inspect_err(|error| tracing::warn!("can't search by mDNS: {error}")).unwrap_or_default();
    if Server::new(Address::default(), None)?.stream_url().await.is_ok() {
        found.insert(0, discovery::Found { address: Address::default(), name: "on this machine".into() });
    }
    for (index, server) in found.iter().enumerate() {
        print(format!("  {}. {}  {}", index + 1, server.address, printable(&server.name)))?;
    }
    print(if found.is_empty() {
        "None was found. Type your server's address:"
    } else {
        "Type the number of your own boat's server, or an address:"
    })?;
    let line = stdin().lines().next().transpose()?.unwrap_or_default();
    match line.trim().parse::<usize>() {
        _ if line.trim().is_empty() => bail!("no server was chosen: run `leadsman setup --signalk URL` to name one"),
        Ok(number) => Ok(found.get(number.wrapping_sub(1)).context("no server has that number")?.address.clone()),
        Err(_) => line.parse().map_err(anyhow::Error::msg),
    }
}

pub async fn token(context: &Context, renew: bool) -> Result<()> {
    let Token(token) = Token::of(&context.data, renew)?;
    let running = match context.daemon().await? {
        Some(daemon) => daemon.about().await?.listen,
        None => None,
    };
    let open = running.or(context.config.serve.listen).filter(|address| !address.ip().is_loopback());
    let machine = || format!("{}.local", rustix::system::uname().nodename().to_string_lossy());
    let host = open.map(|address| {
        if address.ip().is_unspecified() { format!("{}:{}", machine(), address.port()) } else { address.to_string() }
    });
    let link = host.map(|host| format!("http://{host}/?token={token}"));
    if context.options.json {
        return Ok(print_json(&serde_json::json!({ "token": token, "link": link }))?);
    }
    print(&token)?;
    match link {
        Some(link) => {
            let code = QrCode::new(&link)?
                .render::<Dense1x2>()
                .dark_color(Dense1x2::Light)
                .light_color(Dense1x2::Dark)
                .build();
            eprintln!("\nOn a phone on the boat's network, scan this or open {link}\n{code}");
        }
        None => eprintln!(
            "The daemon listens only on this machine. For a phone, run `leadsman serve --listen 0.0.0.0:3737`."
        ),
    }
    if renew && running.is_some() {
        eprintln!("Restart `leadsman serve`: until then it takes the old token.");
    }
    Ok(())
}
