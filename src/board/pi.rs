//! The Raspberry Pi's own pins and bus. This is the only file that names `rppal`.

use super::Barometer;
use anyhow::Result;
use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::I2c;
use rppal::gpio::Gpio;

pub fn input(pin: u8) -> Result<impl InputPin + Send + use<>> {
    Ok(Gpio::new()?.get(pin)?.into_input_pullup())
}

/// It starts low, and stays driven when it is dropped.
pub fn output(pin: u8) -> Result<impl OutputPin + Send + use<>> {
    let mut pin = Gpio::new()?.get(pin)?.into_output_low();
    pin.set_reset_on_drop(false);
    Ok(pin)
}

pub fn barometer(address: u8) -> Result<Barometer<impl I2c + use<>, impl DelayNs + use<>>> {
    Ok(Barometer::new(rppal::i2c::I2c::with_bus(1)?, address, rppal::hal::Delay::new()))
}
