//! `leadsman doctor`: checks the set-up, and says how to mend each part.

mod parts;

use super::context::Context;
use super::output::{print_json, print_rows};
use crate::assistant::Router;
use crate::boat::{Boat, Origin, View};
use crate::inference::{Cache, Encoder};
use crate::measure::{EARLIEST_CLOCK, MINUTE, parse_time, seconds, wall_clock};
use crate::serve::About;
use crate::signalk::Server;
use crate::store::Archive;
use crate::vessel::{Kind, Link, Quantity};
use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use std::process::ExitCode;

/// In bytes: some months of history.
const ROOM_NEEDED: u64 = 200_000_000;

pub async fn run(context: &Context) -> Result<ExitCode> {
    let daemon = match context.daemon().await? {
        Some(daemon) => Some(daemon.about().await?),
        None => None,
    };
    let origin = context.origin()?;
    let mut checks = Vec::new();
    if let Origin::Server(server) = &origin {
        let reached = reach(server).await;
        let access = if reached.is_ok() { Some(("access", access(server).await)) } else { None };
        checks.push(("server", reached));
        checks.extend(access);
    }
    if checks.iter().all(|check| check.1.is_ok()) {
        let boat = Boat::open(origin, context.config.clone(), context.data.clone())?;
        boat.synced().await;
        while boat.is_settling().await {}
        checks.extend(boat.look(|view| [("instruments", instruments(view)), ("clock", clock(Some(view)))]));
    } else {
        checks.push(("clock", clock(None)));
    }
    let phrasings = context.config.router.phrasings.clone();
    checks.push(("models", tokio::task::spawn_blocking(move || models(phrasings.as_deref())).await?));
    checks.push(("disk", disk(context)));
    checks.extend(parts::checks(&context.config).await);
    checks.push(("daemon", running(daemon)));

    let text = |result: &Result<String>| result.as_ref().map_or_else(|error| format!("{error:#}"), String::clone);
    if context.options.json {
        print_json(
            &checks
                .iter()
                .map(|(name, result)| json!({ "check": name, "ok": result.is_ok(), "detail": text(result) }))
                .collect(),
        )?;
    } else {
        let row = |(name, result): &(&str, Result<String>)| {
            vec![if result.is_ok() { "ok" } else { "FAULT" }.to_owned(), (*name).to_owned(), text(result)]
        };
        print_rows(&checks.iter().map(row).collect::<Vec<_>>())?;
    }
    Ok(if checks.iter().all(|check| check.1.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn running(daemon: Option<About>) -> Result<String> {
    let Some(daemon) = daemon else {
        return Ok("not running: `leadsman serve` keeps history and the anchor watch".into());
    };
    ensure!(daemon.troubles.is_empty(), "{}", daemon.troubles.join("; "));
    Ok(format!("serving {}", daemon.origin))
}

async fn reach(server: &Server) -> Result<String> {
    if let Err(error) = server.stream_url().await {
        bail!(
            "no Signal K server at {} ({}). Start it, or choose another with `leadsman setup`",
            server.address,
            error.root_cause()
        );
    }
    Ok(server.address.to_string())
}

async fn access(server: &Server) -> Result<String> {
    match (server.is_locked().await?, server.token.is_some()) {
        (true, true) => bail!("the server refuses the token. Run `leadsman setup` to ask for access again"),
        (true, false) => bail!("the server is locked, and leadsman needs access. Run `leadsman setup`"),
        (false, has_token) => Ok(if has_token { "by token" } else { "open for reading" }.into()),
    }
}

fn instruments(view: View) -> Result<String> {
    ensure!(
        view.now.vessel.link() == Link::Up,
        "the stream won't open. If a proxy is in between, let websockets through"
    );
    let gauges = view.now.channels().filter(|channel| matches!(channel.kind(), Kind::Gauge(_)) && !channel.is_member);
    let (live, silent): (Vec<_>, Vec<_>) =
        gauges.filter_map(|channel| view.now.read(channel)).partition(|reading| reading.is_live());
    ensure!(
        !live.is_empty(),
        "no instrument is reporting. Switch them on, and look at Data Connections in the server's admin pages"
    );
    let mut text = format!("{} readings are live", live.len());
    if !silent.is_empty() {
        let some: Vec<&str> = silent.iter().take(4).map(|reading| &*reading.path).collect();
        text += &format!("; {} are not, such as {}", silent.len(), some.join(", "));
    }
    if view.now.live(Quantity::DepthBelowTransducer).is_some() && view.now.live(Quantity::DepthBelowKeel).is_none() {
        text += ". For the depth under the keel, set a keel offset in the sounder";
    }
    Ok(text)
}

fn clock(view: Option<View>) -> Result<String> {
    let mend = "Set it from the GPS, as the server's set-system-time plugin does, or fit a real-time clock";
    ensure!(wall_clock() > EARLIEST_CLOCK, "this computer's clock is not set. {mend}");
    let by_gps = view.and_then(|view| {
        let reading = view.now.path("navigation.datetime")?;
        Some(view.now.time - reading.age? - parse_time(reading.live()?.text()?)?)
    });
    let Some(lead) = by_gps else { return Ok("set; there is no GPS time to check it by".into()) };
    ensure!(
        lead.abs() < 2 * MINUTE,
        "this computer and the GPS differ by {:.0} minutes. If the GPS is right: {mend}",
        seconds(lead.abs()) / 60.0
    );
    Ok("agrees with the GPS".into())
}

fn models(phrasings: Option<&std::path::Path>) -> Result<String> {
    let cache = Cache { is_thorough: true, ..Cache::open()? };
    ensure!(
        Encoder::is_here(&cache),
        "the router's model is missing or damaged. With internet, run `leadsman models fetch`"
    );
    Router::load(&cache, phrasings)?;
    Ok("the router loads".into())
}

fn disk(context: &Context) -> Result<String> {
    let folder = context.data.0.display();
    let absolute = std::path::absolute(&context.data.0)?;
    let existing = absolute.ancestors().find(|folder| folder.exists()).context("there is no such folder")?;
    tempfile::tempfile_in(existing)
        .with_context(|| format!("can't write in {folder}. Mend its permissions, or give another with --data"))?;
    let space = rustix::fs::statvfs(existing)?;
    let free = space.f_bavail * space.f_frsize;
    ensure!(
        free > ROOM_NEEDED,
        "only {} MB are free for {folder}. Make room, or lower history.max_megabytes",
        free / 1_000_000
    );
    let file = context.data.database();
    let checked = Archive::open(&file).and_then(|archive| archive.map_or(Ok(()), |archive| archive.check()));
    checked.with_context(|| {
        format!("can't use {}. `leadsman serve` sets a damaged one aside and starts afresh", file.display())
    })?;
    Ok(format!(
        "{} MB free, {} MB of history in {folder}",
        free / 1_000_000,
        file.metadata().map_or(0, |file| file.len()) / 1_000_000
    ))
}
