//! Recognition and synthesis, by Wyoming services in their own processes.

use super::Sound;
use super::wyoming::{self, Event, send};
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use std::time::Duration;
use tokio::io::BufReader;
use tokio::net::TcpStream;

/// A Pi 4 that must first load the model takes most of this.
const PATIENCE: Duration = Duration::from_secs(60);
/// In bytes. Piper's list of voices is the largest real event.
const LARGEST_EVENT: usize = 4 << 20;
const LONGEST_SOUND: usize = 16 << 20;
const CHUNK: usize = 8192;

type Stream = BufReader<TcpStream>;

async fn exchange<T>(address: &str, what: &str, talk: impl AsyncFnOnce(Stream) -> Result<T>) -> Result<T> {
    let whole = async { talk(BufReader::new(TcpStream::connect(address).await?)).await };
    let done = tokio::time::timeout(PATIENCE, whole).await.context("it took too long").flatten();
    done.with_context(|| format!("the {what} at {address} is not working"))
}

/// The next event of one of these kinds.
async fn next(stream: &mut Stream, kinds: &[&str]) -> Result<Event> {
    loop {
        match wyoming::read(stream, LARGEST_EVENT).await?.context("it hung up")? {
            event if event.kind == "error" => bail!("{}", event.data["text"]),
            event if kinds.contains(&event.kind.as_str()) => return Ok(event),
            _ => {}
        }
    }
}

pub async fn transcribe(address: &str, sound: &Sound) -> Result<String> {
    let talk = async |mut stream: Stream| {
        let format = json!({ "rate": sound.rate, "width": 2, "channels": sound.channels });
        send(&mut stream, "transcribe", &json!({ "language": "en" }), &[]).await?;
        send(&mut stream, "audio-start", &format, &[]).await?;
        for chunk in sound.bytes.chunks(CHUNK) {
            send(&mut stream, "audio-chunk", &format, chunk).await?;
        }
        send(&mut stream, "audio-stop", &json!({}), &[]).await?;
        Ok(next(&mut stream, &["transcript"]).await?.data["text"].as_str().unwrap_or_default().trim().to_owned())
    };
    exchange(address, "recogniser", talk).await
}

pub async fn synthesize(address: &str, text: &str, voice: Option<&str>) -> Result<Sound> {
    let talk = async |mut stream: Stream| {
        let mut request = json!({ "text": text });
        voice.inspect(|name| request["voice"] = json!({ "name": name }));
        send(&mut stream, "synthesize", &request, &[]).await?;
        let format = next(&mut stream, &["audio-start"]).await?.data;
        let number = |key: &str| format[key].as_u64().filter(|&number| number > 0).context("it gave no format");
        ensure!(number("width")? == 2, "its samples are not of 16 bits");
        let mut sound =
            Sound { rate: number("rate")?.try_into()?, channels: number("channels")?.try_into()?, bytes: Vec::new() };
        loop {
            let event = next(&mut stream, &["audio-chunk", "audio-stop"]).await?;
            if event.kind == "audio-stop" {
                return Ok(sound);
            }
            sound.bytes.extend(event.payload);
            ensure!(sound.bytes.len() <= LONGEST_SOUND, "it doesn't stop");
        }
    };
    exchange(address, "synthesiser", talk).await
}
