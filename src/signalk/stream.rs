//! Follows a server's websocket for ever.

use super::Server;
use anyhow::{Result, bail};
use futures_util::{SinkExt, StreamExt};
use std::time::Duration;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message, Utf8Bytes};
use tracing::{info, warn};

/// Far above the largest real delta, a route with its waypoints.
pub const LARGEST_MESSAGE: usize = 4 << 20;
const HANDSHAKE: Duration = Duration::from_secs(5);
const PING_EVERY: Duration = Duration::from_secs(5);
/// A link that brings nothing, not even a pong, through this many pings is dead.
const PINGS_MISSED: u32 = 2;
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub enum Event {
    Frame(Utf8Bytes),
    /// The server has sent all that it had cached.
    Synced,
    Unreachable,
    NeedsAccess,
}

/// Hands every event to `sink`, and reconnects with back-off. It ends only by being dropped.
pub async fn follow<F: Future<Output = ()>>(server: &Server, mut sink: impl FnMut(Event) -> F) {
    let mut pause = FIRST_RETRY;
    let mut last_complaint = String::new();
    loop {
        let started = Instant::now();
        let (event, complaint) = match session(server, &mut sink).await {
            Ok(Locked) => (Event::NeedsAccess, "it needs access: run `leadsman setup`".to_owned()),
            Err(error) => (Event::Unreachable, error.root_cause().to_string()),
        };
        if started.elapsed() > 2 * LONGEST_RETRY {
            pause = FIRST_RETRY;
            last_complaint.clear();
        }
        if complaint != last_complaint {
            warn!("no stream from {}: {complaint}", server.address);
            last_complaint = complaint;
        }
        sink(event).await;
        sleep(pause.mul_f64(0.75 + fastrand::f64() / 4.0)).await;
        pause = (pause * 2).min(LONGEST_RETRY);
    }
}

struct Locked;

async fn session<F: Future<Output = ()>>(server: &Server, sink: &mut impl FnMut(Event) -> F) -> Result<Locked> {
    if server.is_locked().await? {
        return Ok(Locked);
    }
    let mut request = server.stream_url().await?.as_str().into_client_request()?;
    if let Some(token) = &server.token {
        request.headers_mut().insert("Authorization", format!("Bearer {token}").parse()?);
    }
    // The read buffer is zeroed before each read, so a large one costs time on every small frame.
    let limits = WebSocketConfig::default().read_buffer_size(16 << 10).max_message_size(Some(LARGEST_MESSAGE));
    let connecting = tokio_tungstenite::connect_async_with_config(request, Some(limits), true);
    let mut socket = match timeout(HANDSHAKE, connecting).await? {
        Err(tungstenite::Error::Http(reply)) if matches!(reply.status().as_u16(), 401 | 403) => return Ok(Locked),
        connected => connected?.0,
    };
    info!("following {}", server.address);

    let mut pings = interval(PING_EVERY);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    pings.reset();
    let (mut greeted, mut synced, mut unanswered) = (false, false, 0);
    loop {
        tokio::select! {
            biased;
            _ = pings.tick() => {
                if unanswered >= PINGS_MISSED {
                    bail!("it stopped answering");
                }
                unanswered += 1;
                timeout(HANDSHAKE, socket.send(Message::Ping("".into()))).await??;
            }
            frame = socket.next() => {
                unanswered = 0;
                match frame.transpose()? {
                    Some(Message::Text(text)) => {
                        sink(Event::Frame(text)).await;
                        // The cache has no end marker. But the server queues all of it with the hello,
                        // so the answer to a ping sent now comes after it.
                        if !std::mem::replace(&mut greeted, true) {
                            socket.send(Message::Ping("sync".into())).await?;
                        }
                    }
                    Some(Message::Pong(_)) if greeted && !synced => {
                        synced = true;
                        sink(Event::Synced).await;
                    }
                    Some(Message::Close(_)) | None => bail!("it closed the connection"),
                    Some(_) => {}
                }
            }
        }
    }
}
