//! `leadsman serve`: the one connection, the database, the models and every surface.

use super::appliance::Appliance;
use super::guard::{Doorkeeper, Guard};
use super::mcp::Catalogue;
use super::{Desk, bridge, http, socket, wyoming};
use crate::boat::{Boat, Keeper, Origin};
use crate::config::{Config, DataDir};
use crate::inference::{Cache, Encoder, return_freed_memory};
use crate::vessel::Link;
use anyhow::{Context, Result};
use sd_notify::NotifyState;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tracing::{info, warn};

const USUAL_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 3737);

/// Ends at Ctrl-C or SIGTERM.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// An address that this machine doesn't have yet, as while its Wi-Fi is down, is waited for: the alarms must not be.
async fn listen(
    desk: &Desk,
    part: &'static str,
    address: SocketAddr,
    serve: impl FnOnce(TcpListener) + Send + 'static,
) -> Result<()> {
    match TcpListener::bind(address).await {
        Err(error) if error.kind() == ErrorKind::AddrNotAvailable => {
            let boat = desk.boat.clone();
            boat.report(
                part,
                Some(format!("the {part} is waiting for this machine to have the address {}", address.ip())),
            );
            tokio::spawn(async move {
                loop {
                    sleep(Duration::from_secs(3)).await;
                    if let Ok(listener) = TcpListener::bind(address).await {
                        boat.report(part, None);
                        return serve(listener);
                    }
                }
            });
        }
        bound => serve(bound.with_context(|| format!("can't listen on {address}"))?),
    }
    Ok(())
}

pub async fn run(origin: Origin, config: Config, data: DataDir, catalogue: Catalogue) -> Result<()> {
    let mut stop = Box::pin(stop_signal()?);
    let boat = Boat::new(origin, config, data.clone())?;
    let desk = Desk::new(boat.clone())?;
    let mut keeper = Keeper::open(boat.clone())?;
    boat.start()?;
    open_surfaces(&desk, &data, catalogue).await?;
    let mut appliance = Some(Appliance::start(&desk));
    info!("serving {}", boat.origin);
    tokio::spawn(reassure_systemd(desk.clone()));

    let first_save = async {
        // A daemon that is killed soon after its start should have something to remember.
        boat.synced().await;
        sleep(Duration::from_secs(if boat.link() == Link::Up { 2 } else { 10 })).await;
    };
    let mut is_stopping = tokio::select! { () = first_save => false, () = &mut stop => true };
    loop {
        appliance.take_if(|_| is_stopping);
        let gate = desk.gate.clone();
        let due = sleep(Keeper::EVERY);
        keeper = spawn_blocking(move || {
            let calls = gate.unsaved_calls();
            if keeper.save(&calls) {
                gate.forget(&calls);
            }
            return_freed_memory();
            keeper
        })
        .await?;
        if is_stopping {
            _ = std::fs::remove_file(data.socket());
            return Ok(());
        }
        is_stopping = tokio::select! { () = due => false, () = &mut stop => true };
    }
}

/// Says that the daemon is ready, then that it is well: for as long as this thread, the feed and the router all move.
async fn reassure_systemd(desk: Arc<Desk>) {
    _ = sd_notify::notify(&[NotifyState::Ready]);
    let Some(limit) = sd_notify::watchdog_enabled() else { return };
    loop {
        let desk = desk.clone();
        if spawn_blocking(move || desk.boat.is_ticking() && desk.assistant.is_responsive(limit / 4))
            .await
            .unwrap_or(false)
        {
            _ = sd_notify::notify(&[NotifyState::Watchdog]);
        }
        sleep(limit / 4).await;
    }
}

async fn open_surfaces(desk: &Arc<Desk>, data: &DataDir, catalogue: Catalogue) -> Result<()> {
    let settings = &desk.boat.config.serve;
    let (address, serving) = (settings.listen.unwrap_or(USUAL_ADDRESS), desk.clone());
    let guard = Guard::new(address, settings, data)?;
    let page = listen(desk, "page", address, move |listener| {
        listener.local_addr().into_iter().for_each(|address| {
            _ = serving.listen.set(address);
            info!("the page is at http://{address}");
        });
        tokio::spawn(http::serve(listener, guard, serving, catalogue));
    });
    match page.await {
        // Nobody asked for HTTP, so the boat is followed without it.
        Err(error) if settings.listen.is_none() => warn!("{error:#}; choose another address with --listen"),
        listening => listening?,
    }
    if let Some(address) = settings.wyoming {
        let (keeper, serving) = (Doorkeeper::new(address, settings), desk.clone());
        let serve = move |listener: TcpListener| {
            listener.local_addr().into_iter().for_each(|address| info!("Wyoming is at {address}"));
            tokio::spawn(wyoming::serve(listener, keeper, serving));
        };
        listen(desk, "Wyoming service", address, serve).await?;
    }
    if let Some(folder) = &settings.bridge {
        tokio::spawn(bridge::open(folder, desk.clone())?);
    }
    match socket::bind(&data.socket()) {
        Ok(listener) => _ = tokio::spawn(socket::serve(listener, desk.clone())),
        Err(error) => warn!("{error:#}; commands will follow the server themselves"),
    }
    // The first question at three in the morning should find the router warm. Nothing is fetched unasked.
    if desk.gate.allows(crate::gate::ASK) && Cache::open().is_ok_and(|cache| Encoder::is_here(&cache)) {
        let desk = desk.clone();
        std::thread::spawn(move || desk.assistant.router().map(drop).unwrap_or_else(|error| warn!("{error:#}")));
    }
    Ok(())
}
