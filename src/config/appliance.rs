//! Settings of the pins and the voice. Each part is off until it is set.

use anyhow::{Result, ensure};
use serde::Deserialize;

/// Pins are by BCM number.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Board {
    pub button: Option<u8>,
    pub led: Option<u8>,
    pub buzzer: Option<u8>,
    /// Its address on I2C bus 1.
    pub bme280: Option<u8>,
}

impl Board {
    pub(super) fn check(&self) -> Result<()> {
        let pins: Vec<u8> = [self.button, self.led, self.buzzer].into_iter().flatten().collect();
        ensure!(pins.iter().all(|pin| (2..=27).contains(pin)), "the board's pins are BCM numbers, from 2 to 27");
        ensure!((0..pins.len()).all(|at| !pins[..at].contains(&pins[at])), "two of the board's parts are on one pin");
        ensure!(self.bme280.is_none_or(|at| [0x76, 0x77].contains(&at)), "board.bme280 is its address: 0x76 or 0x77");
        Ok(())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Voice {
    /// Whether the daemon speaks: alarms, and answers to the button.
    pub enabled: bool,
    /// Whether it answers `voice.command` on Signal K, which needs write access.
    pub signalk: bool,
    /// Wyoming services, as host and port.
    pub recogniser: String,
    pub synthesiser: String,
    /// A command that writes 16 kHz, 16-bit mono samples.
    pub microphone: Vec<String>,
    /// A command that plays the WAV file on its standard input.
    pub speaker: Vec<String>,
}

impl Default for Voice {
    fn default() -> Self {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect();
        Self {
            enabled: false,
            signalk: false,
            recogniser: "127.0.0.1:10300".into(),
            synthesiser: "127.0.0.1:10200".into(),
            microphone: words("arecord --quiet --file-type raw --format S16_LE --rate 16000 --channels 1"),
            speaker: words("aplay --quiet"),
        }
    }
}
