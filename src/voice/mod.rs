//! Sound in and out: the microphone and the speaker, Wyoming's services, and sentences made ready to be said.

pub mod devices;
mod sailorly;
pub mod services;
pub mod wyoming;

pub use sailorly::sailorly;

/// 16-bit samples, the channels interleaved.
pub struct Sound {
    pub rate: u32,
    pub channels: u16,
    pub bytes: Vec<u8>,
}

impl Sound {
    pub fn samples(&self) -> impl Iterator<Item = i16> {
        self.bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair))
    }

    pub fn seconds(&self) -> f64 {
        self.bytes.len() as f64 / 2.0 / f64::from(self.rate) / f64::from(self.channels)
    }

    /// A muted microphone gives this, and a recogniser would make words of it.
    pub fn is_silent(&self) -> bool {
        self.samples().all(|sample| sample.unsigned_abs() < 8)
    }
}
