//! A BME280: pressure, temperature and humidity.

use anyhow::{Result, anyhow, ensure};
use bme280::Configuration;
use bme280::i2c::BME280;
use embedded_hal::delay::DelayNs;
use embedded_hal::i2c::I2c;

/// In pascals, kelvin and as a ratio.
#[derive(Debug)]
pub struct Air {
    pub pressure: f64,
    pub temperature: f64,
    /// None from a BMP280, which is often sold as a BME280.
    pub humidity: Option<f64>,
}

pub struct Barometer<B, D> {
    chip: BME280<B>,
    delay: D,
}

impl<B: I2c, D: DelayNs> Barometer<B, D> {
    pub fn new(bus: B, address: u8, delay: D) -> Self {
        Self { chip: BME280::new(bus, address), delay }
    }

    /// It is set up afresh each time: a chip that has lost power forgets its settings, and then reads nonsense.
    pub fn read(&mut self) -> Result<Air> {
        // One sample and no filter, as its makers advise for weather. The driver doesn't wait long enough for more.
        let ready = self.chip.init_with_config(&mut self.delay, Configuration::default());
        let read = ready.and_then(|()| self.chip.measure(&mut self.delay)).map_err(|error| anyhow!("{error:?}"))?;
        // The driver clamps to the chip's range, so a value at its end is a fault.
        let is_sound = (85_000.0..110_000.0).contains(&read.pressure) && (-39.9..84.9).contains(&read.temperature);
        ensure!(is_sound, "it reads what can't be true");
        Ok(Air {
            pressure: read.pressure.into(),
            temperature: f64::from(read.temperature) + 273.15,
            humidity: (read.humidity > 0.0).then(|| f64::from(read.humidity) / 100.0),
        })
    }
}
