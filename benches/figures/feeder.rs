//! A Signal K stream that costs next to nothing to send: the demo boat, with as many more paths and ships as wanted.

use super::replay::{START, one_value_deltas};
use anyhow::Result;
use serde_json::{Value as Json, json};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tokio_tungstenite::tungstenite::{self, Message};

pub const FLOOD: usize = usize::MAX;
const BATCH: usize = 200;
const PLACES: [&str; 8] = ["saloon", "forepeak", "lazarette", "galley", "mast", "tender", "workshop", "flybridge"];
const DEVICES: [&str; 7] = ["pump", "fan", "relay", "winch", "heater", "valve", "lamp"];
const MEASURES: [&str; 5] = ["state", "current", "cycles", "load", "temperature"];

pub struct Feeder {
    pub url: String,
    /// Messages a second.
    pub rate: Arc<AtomicUsize>,
    pub sent: Arc<AtomicUsize>,
}

fn delta(context: &str, values: Json) -> String {
    let values: Vec<_> =
        values.as_object().into_iter().flatten().map(|(path, value)| json!({ "path": path, "value": value })).collect();
    json!({ "context": context, "updates": [{ "$source": "n2k.7", "values": values }] }).to_string()
}

/// Every message of a boat with about this many paths and contacts.
pub fn boat(paths: usize, contacts: usize) -> Result<Vec<String>> {
    let mut messages = one_value_deltas(START)?;
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..paths.saturating_sub(60) {
        let path = format!(
            "sensors.{}.{}{}.{}",
            PLACES[index / 5 % 8],
            DEVICES[index / 5 % 7],
            index / 5,
            MEASURES[index % 5]
        );
        messages.push(delta("vessels.self", json!({ path: random.f64() })));
    }
    for index in 3..contacts {
        let name: String = (0..12).map(|at| if at == 6 { ' ' } else { random.uppercase() }).collect();
        let values = json!({
            "": { "name": name },
            "navigation.position": { "latitude": 47.4 + random.f64(), "longitude": -6.9 + 1.4 * random.f64() },
            "navigation.courseOverGroundTrue": 6.2 * random.f64(),
            "navigation.speedOverGround": 8.0 * random.f64(),
        });
        messages.push(delta(&format!("vessels.urn:mrn:imo:mmsi:{}", 244_000_000 + index), values));
    }
    Ok(messages)
}

impl Feeder {
    pub fn start(paths: usize, contacts: usize) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let messages = Arc::new(boat(paths, contacts)?);
        // Each is sent at least every five seconds, so that none goes stale.
        let rate = Arc::new(AtomicUsize::new((messages.len() / 5).max(40)));
        let feeder =
            Self { url: format!("http://{}", listener.local_addr()?), rate: rate.clone(), sent: Arc::default() };
        let sent = feeder.sent.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (messages, rate, sent) = (messages.clone(), rate.clone(), sent.clone());
                std::thread::spawn(move || serve(client, &messages, &rate, &sent));
            }
        });
        Ok(feeder)
    }
}

fn serve(mut client: TcpStream, messages: &[String], rate: &AtomicUsize, sent: &AtomicUsize) -> Result<()> {
    let mut head = [0; 2048];
    client.set_nodelay(true)?;
    client.peek(&mut head)?;
    if !head.starts_with(b"GET /signalk/v1/stream") {
        _ = client.read(&mut head)?;
        let body = json!({ "endpoints": { "v1": { "signalk-ws": "ws://localhost/signalk/v1/stream" } } }).to_string();
        return Ok(client.write_all(
            format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
        )?);
    }
    let mut socket = tungstenite::accept(client)?;
    socket.send(Message::text(json!({ "self": leadsman::sim::demo::SELF }).to_string()))?;
    let frames: Vec<Message> = messages.iter().map(|message| Message::text(message.as_str())).collect();
    let now = leadsman::measure::timestamp(leadsman::measure::wall_clock()).to_string();
    let cached =
        |message: &String| Message::text(message.replace(&leadsman::measure::timestamp(START).to_string(), &now));
    messages.iter().try_for_each(|message| socket.write(cached(message)))?;
    socket.send(Message::Pong("".into()))?;
    let mut frames = frames.iter().cycle();
    loop {
        let rate = rate.load(Relaxed);
        let count = if rate == FLOOD { BATCH } else { rate.div_ceil(40) };
        frames.by_ref().take(count).try_for_each(|frame| socket.write(frame.clone()))?;
        socket.flush()?;
        sent.fetch_add(count, Relaxed);
        if rate != FLOOD {
            std::thread::sleep(Duration::from_millis(25));
        }
    }
}
