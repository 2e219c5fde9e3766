//! The microphone and the speaker, each a command. Dropping either future stops its command.

use super::Sound;
use anyhow::{Context, Result, ensure};
use std::io::Cursor;
use std::process::Stdio;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

pub const RATE: u32 = 16_000;
/// A stuck button must not record for ever.
const LONGEST: Duration = Duration::from_secs(20);
/// People let go in their last word, and the recorder is some way behind.
const TAIL: Duration = Duration::from_millis(300);

fn start(line: &[String], stdin: Stdio, stdout: Stdio) -> Result<Child> {
    let (program, arguments) = line.split_first().context("its command is empty")?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(stdin).stdout(stdout).stderr(Stdio::piped()).kill_on_drop(true);
    command.spawn().with_context(|| format!("can't run {program}"))
}

async fn finish(child: Child) -> Result<()> {
    let ended = child.wait_with_output().await?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr).lines().last().unwrap_or("it failed"));
    Ok(())
}

/// Until `stop`, or the end of the command.
pub async fn record(microphone: &[String], stop: impl Future<Output = ()>) -> Result<Sound> {
    let recording = async {
        let mut child = start(microphone, Stdio::null(), Stdio::piped())?;
        let most = 2 * u64::from(RATE) * LONGEST.as_secs();
        let (mut samples, mut bytes) = (child.stdout.take().context("it has no output")?.take(most), Vec::new());
        let stop = async {
            _ = timeout(LONGEST, stop).await;
            sleep(TAIL).await;
        };
        tokio::select! {
            read = samples.read_to_end(&mut bytes) => if (read? as u64) < most { finish(child).await? },
            () = stop => {}
        }
        bytes.truncate(bytes.len() / 2 * 2);
        anyhow::Ok(Sound { rate: RATE, channels: 1, bytes })
    };
    recording.await.context("the microphone is not working")
}

pub async fn play(speaker: &[String], sound: &Sound) -> Result<()> {
    let playing = async {
        let format = hound::WavSpec {
            channels: sound.channels,
            sample_rate: sound.rate,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut file = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, format)?;
        sound.samples().try_for_each(|sample| writer.write_sample(sample))?;
        writer.finalize()?;
        let mut child = start(speaker, Stdio::piped(), Stdio::null())?;
        // If it fails, its own complaint says more than a broken pipe.
        _ = child.stdin.take().context("it has no input")?.write_all(file.get_ref()).await;
        finish(child).await
    };
    let patience = Duration::from_secs_f64(sound.seconds() + 10.0);
    timeout(patience, playing).await.context("it hangs").flatten().context("the speaker is not working")
}
