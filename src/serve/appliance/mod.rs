//! The daemon as a box on the bulkhead: its panel, its barometer and its voice. A part that fails stops no other.

mod attention;
mod relay;
mod talk;
mod watch;

pub use attention::Attention;
pub use talk::Talk;
pub use watch::Watchkeeper;

use super::{Client, Desk, Reply};
use crate::board::{Air, Light, Panel, Stroke, pi};
use crate::boat::{Boat, Origin, uptime};
use crate::config::{Board, DataDir};
use crate::measure::SECOND;
use crate::tools;
use anyhow::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{JoinHandle, sleep};
use std::time::Duration;
use tokio::sync::{mpsc, watch::Receiver};
use tracing::{debug, warn};

const OUTPUTS: &str = "pins.json";
const TICK: Duration = Duration::from_millis(20);
const SENSE_EVERY: Duration = Duration::from_secs(20);

/// Dropping it switches the LED and the buzzer off.
pub struct Appliance {
    is_stopping: Arc<AtomicBool>,
    panel: Option<JoinHandle<()>>,
}

impl Appliance {
    pub fn start(desk: &Arc<Desk>) -> Self {
        let (boat, config) = (desk.boat.clone(), &desk.boat.config);
        let ((strokes, stroked), (light, lit)) = (mpsc::channel(8), tokio::sync::watch::channel(Light::Ready));
        desk.is_announcing.store(config.voice.enabled, Ordering::Relaxed);
        if config.voice.enabled {
            let (client, voice, kept) = (Client::Local(desk.clone()), config.voice.clone(), strokes.clone());
            let boat = boat.clone();
            tokio::spawn(async move {
                let report = |trouble| boat.report("voice", trouble);
                let show = |heard: Option<&str>, reply: &Reply| match heard {
                    None if reply.failed => warn!("{}", reply.text),
                    _ => debug!("{heard:?}: {}", reply.text),
                };
                Talk { voice: &voice, client: &client, announces: true, light, report: &report, show: &show }
                    .run(stroked)
                    .await;
                // With no button there are still alarms to announce.
                drop(kept);
            });
        }
        // A made-up boat gets no real readings, and asks no real server to speak.
        if let Origin::Server(server) = &boat.origin {
            if config.voice.signalk {
                tokio::spawn(relay::run(server.clone(), desk.clone()));
            }
            if let Some(address) = config.board.bme280 {
                let boat = boat.clone();
                std::thread::spawn(move || sense(&boat, address));
            }
        }
        if boat.data.read::<Vec<u8>>(OUTPUTS).ok().flatten().unwrap_or_default() != outputs(&config.board) {
            boat.data.write(OUTPUTS, &outputs(&config.board)).unwrap_or_else(|error| warn!("{error:#}"));
        }
        let is_stopping = Arc::new(AtomicBool::new(false));
        let (stop, Board { button, led, buzzer, .. }) = (is_stopping.clone(), &config.board);
        let panel =
            button.or(*led).or(*buzzer).map(|_| std::thread::spawn(move || keep_watch(&boat, &strokes, &lit, &stop)));
        Self { is_stopping, panel }
    }
}

impl Drop for Appliance {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        self.panel.take().map(JoinHandle::join);
    }
}

/// Drives low the pins that the last daemon drove. It needs no settings, which may be what stopped the daemon.
pub fn switch_off(data: &DataDir) -> Result<()> {
    drive_low(&data.read::<Vec<u8>>(OUTPUTS)?.unwrap_or_default())
}

fn drive_low(pins: &[u8]) -> Result<()> {
    pins.iter().try_for_each(|&pin| pi::output(pin).map(drop))
}

fn outputs(board: &Board) -> Vec<u8> {
    [board.buzzer, board.led].into_iter().flatten().collect()
}

/// Opens a part that is set and is not open yet.
fn fit<P>(boat: &Boat, name: &'static str, part: &mut Option<P>, pin: Option<u8>, open: fn(u8) -> Result<P>) {
    if let Some(opened) = pin.filter(|_| part.is_none()).map(open) {
        boat.report(name, opened.as_ref().err().map(|error| format!("the {name} is not working: {error}")));
        *part = opened.ok();
    }
}

/// Runs on a panic too.
struct Quiet(Vec<u8>);

impl Drop for Quiet {
    fn drop(&mut self) {
        _ = drive_low(&self.0);
    }
}

fn keep_watch(boat: &Boat, strokes: &mpsc::Sender<Stroke>, talking: &Receiver<Light>, stop: &AtomicBool) {
    let board = &boat.config.board;
    let _quiet = Quiet(outputs(board));
    let (mut keeper, mut looked) = (Watchkeeper::new(Panel::new(None, None, None)), 0);
    while !stop.load(Ordering::Relaxed) {
        let now = uptime();
        if now - looked >= SECOND {
            looked = now;
            fit(boat, "button", &mut keeper.panel.button, board.button, pi::input);
            fit(boat, "LED", &mut keeper.panel.led, board.led, pi::output);
            fit(boat, "buzzer", &mut keeper.panel.buzzer, board.buzzer, pi::output);
            boat.look(|view| keeper.look(now, tools::raised(view), view.now.is_hearing()));
            let failing = &keeper.panel.failing;
            boat.report(
                "panel",
                (!failing.is_empty()).then(|| format!("the {} is not working", failing.join(" and the "))),
            );
        }
        keeper.tick(now, *talking.borrow()).map(|stroke| strokes.try_send(stroke));
        sleep(TICK);
    }
}

fn sense(boat: &Boat, address: u8) {
    loop {
        let read = pi::barometer(address).and_then(|mut barometer| barometer.read());
        boat.report("BME280", read.as_ref().err().map(|error| format!("the BME280 is not working: {error}")));
        if let Ok(Air { pressure, temperature, humidity }) = read {
            boat.sense(&[
                ("environment.outside.pressure", Some(pressure)),
                ("environment.inside.mainCabin.temperature", Some(temperature)),
                ("environment.inside.mainCabin.relativeHumidity", humidity),
            ]);
        }
        sleep(SENSE_EVERY);
    }
}
