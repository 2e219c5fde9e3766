//! The daemon at a real boat's rate, with fifty clients, and in a flood. `SIGNALK_URL` names a real server to flood too.

use super::clients::{Daemon, Http};
use super::feeder::{FLOOD, Feeder, boat};
use super::{Times, router};
use anyhow::{Context, Result};
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};
use tokio_tungstenite::tungstenite::{self, Message};

const CLIENTS: usize = 50;
const SECONDS: usize = 10;

pub fn run() -> Result<()> {
    let (data, feeder, mut questions) =
        (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?, Feeder::start(60, 3)?, router::questions()?);
    fastrand::Rng::with_seed(2).shuffle(&mut questions);
    let daemon = Daemon::start(data.path(), &feeder.url)?;

    let (before, span) = (busy(&daemon)?, Duration::from_secs(50));
    sleep(span);
    println!("  at 40 messages a second: {:.2}% of a core", 100.0 * (busy(&daemon)? - before) / span.as_secs_f64());

    // The same questions in each case, each after a pause, as a skipper's come.
    let questions = &questions[..CLIENTS * SECONDS];
    let ask = |questions: &[String], pause: &dyn Fn() -> Duration| {
        let mut http = Http::to(daemon.http)?;
        let timed = |question: &String| {
            sleep(pause());
            Ok(Times::of(1, |_| http.chat(question))?.median())
        };
        questions.iter().map(timed).collect::<Result<Vec<f64>>>()
    };
    let alone = || ask(questions, &|| Duration::from_millis(20)).map(Times::sorted);
    let idle = alone()?;
    let report = |name: &str, times: &Times| {
        println!(
            "  {name}: median {:.2} ms, p99 {:.2}, {:.1} times the idle one",
            times.median(),
            times.p99(),
            times.p99() / idle.p99()
        );
    };
    report("answers when idle", &idle);

    let crowd = std::thread::scope(|scope| {
        let about_a_second = || Duration::from_millis(fastrand::u64(500..1500));
        let clients: Vec<_> =
            questions.chunks(SECONDS).map(|some| scope.spawn(move || ask(some, &about_a_second))).collect();
        clients.into_iter().map(|client| client.join().ok().context("a client failed")?).collect::<Result<Vec<_>>>()
    })?;
    report("with 50 clients", &Times::sorted(crowd.concat()));

    feeder.rate.store(FLOOD, Relaxed);
    sleep(Duration::from_secs(1));
    let (before, started) = (feeder.sent.load(Relaxed), Instant::now());
    sleep(Duration::from_secs(5));
    let ours = (feeder.sent.load(Relaxed) - before) as f64 / started.elapsed().as_secs_f64();
    report("in a flood", &alone()?);
    println!("  ingest, with no questions: {ours:.0} deltas a second; daemon {:.0} MiB", daemon.process.mebibytes()?);
    drop(daemon);
    if let Ok(url) = std::env::var("SIGNALK_URL") {
        let theirs = forwarded(&url)?;
        println!("  the real server forwards {theirs:.0}: we take {:.1} times as many", ours / theirs);
    }
    Ok(())
}

/// Seconds on a core, over all its threads.
fn busy(daemon: &Daemon) -> Result<f64> {
    let mut clock = 0;
    // SAFETY: both calls only write to the values that they are given.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        anyhow::ensure!(libc::clock_getcpuclockid(daemon.process.0.id() as i32, &mut clock) == 0, "it has no clock");
        libc::clock_gettime(clock, &mut time);
        time
    };
    Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

/// Deltas a second, in by one websocket and out by another, with 200 in flight.
fn forwarded(url: &str) -> Result<f64> {
    let open =
        |query: &str| tungstenite::connect(format!("{}/signalk/v1/stream?{query}", url.replacen("http", "ws", 1)));
    let (mut sender, mut receiver) = (open("subscribe=none")?.0, open("subscribe=self&sendCachedValues=false")?.0);
    let made_up: Vec<String> = boat(110, 0)?.into_iter().filter(|message| message.contains("sensors.")).collect();
    let mut messages = made_up.iter().cycle().map(|message| Message::text(message.as_str()));
    let (started, mut count) = (Instant::now(), 0);
    messages.by_ref().take(200).try_for_each(|message| sender.send(message))?;
    while started.elapsed() < Duration::from_secs(5) {
        if receiver.read()?.to_text()?.contains("sensors.") {
            count += 1;
            sender.send(messages.next().context("there are no messages")?)?;
        }
    }
    Ok(f64::from(count) / started.elapsed().as_secs_f64())
}
