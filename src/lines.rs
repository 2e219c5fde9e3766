//! Lines of a bounded length, from a stream that anyone can write to.

use anyhow::{Result, ensure};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// Empty at the end of the stream.
pub async fn read_line(from: &mut (impl AsyncBufRead + Unpin), most: usize) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    from.take(most as u64 + 1).read_until(b'\n', &mut line).await?;
    ensure!(line.len() <= most, "a message can have at most {most} bytes");
    Ok(line)
}
