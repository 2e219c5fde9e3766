//! The button, the LED and the buzzer. Time is a parameter, and any part may be missing or fail.

use crate::measure::Millis;
use embedded_hal::digital::{InputPin, OutputPin};

/// Contacts bounce for less than this.
const STEADY: Millis = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Light {
    #[default]
    Ready,
    Listening,
    Thinking,
    NoData,
    Alarm,
}

impl Light {
    fn is_lit(self, now: Millis) -> bool {
        match self {
            // A wink shows that it is alive, and spoils no night vision.
            Self::Ready => now % 5000 < 40,
            Self::Listening => true,
            Self::Thinking => now % 500 < 250,
            Self::NoData => matches!(now % 2000, 0..100 | 300..400),
            Self::Alarm => now % 200 < 100,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Pressed,
    Released,
}

pub struct Panel<I, O> {
    /// It shorts its pin to ground.
    pub button: Option<I>,
    pub led: Option<O>,
    pub buzzer: Option<O>,
    is_down: bool,
    /// Since when the pin has said otherwise.
    differs_since: Option<Millis>,
    /// The parts that failed at the last tick.
    pub failing: Vec<&'static str>,
}

impl<I: InputPin, O: OutputPin> Panel<I, O> {
    pub fn new(button: Option<I>, led: Option<O>, buzzer: Option<O>) -> Self {
        Self { button, led, buzzer, is_down: false, differs_since: None, failing: Vec::new() }
    }

    pub fn tick(&mut self, now: Millis, light: Light, is_sounding: bool) -> Option<Stroke> {
        self.failing.clear();
        let outputs =
            [("LED", &mut self.led, light.is_lit(now)), ("buzzer", &mut self.buzzer, is_sounding && now % 600 < 400)];
        for (name, pin, is_high) in outputs {
            self.failing.extend(pin.as_mut().and_then(|pin| pin.set_state(is_high.into()).err()).map(|_| name));
        }
        // A button that can't be read counts as let go, so that nothing listens for ever.
        let is_down = self.button.as_mut()?.is_low().inspect_err(|_| self.failing.push("button")).unwrap_or(false);
        self.differs_since = (is_down != self.is_down).then(|| self.differs_since.unwrap_or(now));
        self.differs_since.take_if(|since| now - *since >= STEADY)?;
        self.is_down = is_down;
        Some(if is_down { Stroke::Pressed } else { Stroke::Released })
    }
}
