//! A button, an LED, a buzzer and a barometer, behind the `embedded-hal` traits.

mod barometer;
mod panel;
pub mod pi;

pub use barometer::{Air, Barometer};
pub use panel::{Light, Panel, Stroke};
