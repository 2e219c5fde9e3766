//! Checks of the parts that an owner may add: the upper rungs and the voice. The daemon reports on its own pins.

use crate::agent::Remote;
use crate::agent::servers::audit;
use crate::assistant::Local;
use crate::config::{Cloud, Config, Voice};
use crate::voice::{Sound, devices, services};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::Path;
use std::time::{Duration, Instant};

const PHRASE: &str = "The water is deep.";
const INSTALL: &str = "`sudo leadsman-voice-setup` installs and starts it";

pub async fn checks(config: &Config) -> Vec<(&'static str, Result<String>)> {
    let mut checks = Vec::new();
    match Local::new(config.local.clone()) {
        Ok(local) if local.folder(false).is_none() && config.local.model.as_ref().is_none_or(|name| name == "off") => {}
        local => checks.push(("local model", local_model(local, config.local.seconds).await)),
    }
    if config.cloud.model.is_some() {
        checks.push(("cloud", cloud(&config.cloud).await));
    }
    if let Some(file) = &config.mcp.servers {
        checks.push(("servers", servers(file).await));
    }
    if config.voice.enabled {
        checks.extend(voice(&config.voice).await);
    }
    checks
}

async fn local_model(local: Result<Local>, seconds: u32) -> Result<String> {
    let local = local?;
    local.score("how deep is it".into()).await?;
    let started = Instant::now();
    local.score("has the pick let go of the bottom".into()).await?;
    let taken = started.elapsed().as_secs_f64();
    ensure!(
        taken < seconds.into(),
        "a question takes it {taken:.1} seconds, so it is always late. Raise local.seconds"
    );
    Ok(format!("a question takes it {taken:.1} seconds"))
}

async fn servers(file: &Path) -> Result<String> {
    let servers = audit::audit(file).await?;
    let dead: Vec<&str> = servers.iter().filter(|server| server.dead.is_some()).map(|server| &*server.server).collect();
    ensure!(dead.is_empty(), "not working: {}. Run `leadsman audit {}`", dead.join(", "), file.display());
    Ok(format!("{} answer", servers.len()))
}

async fn cloud(settings: &Cloud) -> Result<String> {
    let is_in_reach = Remote::new(settings)?.is_in_reach().await;
    Ok(if is_in_reach { "in reach; the key was not tried" } else { "set up, and out of reach now" }.into())
}

async fn voice(voice: &Voice) -> Vec<(&'static str, Result<String>)> {
    let sound = services::synthesize(&voice.synthesiser, PHRASE, None).await;
    let mut checks = vec![(
        "synthesiser",
        sound.as_ref().map(|_| voice.synthesiser.clone()).map_err(|error| anyhow!("{error:#}. {INSTALL}")),
    )];
    checks.push(("recogniser", recogniser(voice, sound.as_ref().ok()).await));
    checks.push(("microphone", microphone(voice).await));
    let hush = Sound { rate: devices::RATE, channels: 1, bytes: vec![0; 3200] };
    let played = devices::play(&voice.speaker, sound.as_ref().unwrap_or(&hush)).await;
    let played =
        played.map(|()| if sound.is_ok() { format!("you should have heard {PHRASE:?}") } else { "it opens".into() });
    checks.push(("speaker", played.context("`aplay -L` lists the devices for voice.speaker")));
    checks
}

async fn recogniser(voice: &Voice, phrase: Option<&Sound>) -> Result<String> {
    let hush = Sound { rate: devices::RATE, channels: 1, bytes: vec![0; 32_000] };
    let heard = services::transcribe(&voice.recogniser, phrase.unwrap_or(&hush))
        .await
        .map_err(|error| anyhow!("{error:#}. {INSTALL}"))?;
    ensure!(phrase.is_none() || heard.to_lowercase().contains("water"), "it heard {heard:?} for {PHRASE:?}");
    Ok(voice.recogniser.clone())
}

async fn microphone(voice: &Voice) -> Result<String> {
    let sound = devices::record(&voice.microphone, tokio::time::sleep(Duration::from_secs(1))).await;
    let is_silent = sound.context("`arecord -L` lists the devices for voice.microphone")?.is_silent();
    ensure!(!is_silent, "it hears nothing at all. Unmute it with `alsamixer`");
    Ok("it hears".into())
}
