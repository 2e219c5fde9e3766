//! Wyoming's events: a line of JSON, then more data, then a payload.

use crate::lines::read_line;
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use tokio::io::{AsyncBufRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub struct Event {
    pub kind: String,
    pub data: Json,
    pub payload: Vec<u8>,
}

#[derive(Deserialize)]
struct Head {
    #[serde(rename = "type")]
    kind: String,
    data: Option<Map<String, Json>>,
    data_length: Option<usize>,
    payload_length: Option<usize>,
}

/// None at the end of the stream. Each of an event's three parts may have `most` bytes.
pub async fn read(from: &mut (impl AsyncBufRead + Unpin), most: usize) -> Result<Option<Event>> {
    let line = read_line(from, most).await?;
    if line.is_empty() {
        return Ok(None);
    }
    let head: Head = serde_json::from_slice(&line)?;
    let (length, payload) = (head.data_length.unwrap_or(0), head.payload_length.unwrap_or(0));
    ensure!(length.max(payload) <= most, "an event's parts can have at most {most} bytes each");
    let mut rest = vec![0; length + payload];
    from.read_exact(&mut rest).await?;
    let mut data = head.data.unwrap_or_default();
    if length > 0 {
        data.extend(serde_json::from_slice::<Map<_, _>>(&rest[..length])?);
    }
    Ok(Some(Event { kind: head.kind, data: Json::Object(data), payload: rest.split_off(length) }))
}

pub async fn send(to: &mut (impl AsyncWrite + Unpin), kind: &str, data: &Json, payload: &[u8]) -> Result<()> {
    let data = data.to_string();
    let head = json!({ "type": kind, "data_length": data.len(), "payload_length": payload.len() });
    Ok(to.write_all(&[format!("{head}\n{data}").as_bytes(), payload].concat()).await?)
}
