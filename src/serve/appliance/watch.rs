//! What the panel shows and sounds, and what its button does.

use super::Attention;
use crate::board::{Light, Panel, Stroke};
use crate::measure::Millis;
use crate::tools::Raised;
use crate::vessel::Severity;
use embedded_hal::digital::{InputPin, OutputPin};

pub struct Watchkeeper<I, O> {
    pub panel: Panel<I, O>,
    hushed: Attention,
    /// Alarms and emergencies. A warning is spoken, but wakes nobody.
    grave: Vec<Raised>,
    has_data: bool,
    is_sounding: bool,
}

impl<I: InputPin, O: OutputPin> Watchkeeper<I, O> {
    pub fn new(panel: Panel<I, O>) -> Self {
        Self { panel, hushed: Attention::default(), grave: Vec::new(), has_data: false, is_sounding: false }
    }

    pub fn look(&mut self, now: Millis, mut active: Vec<Raised>, has_data: bool) {
        active.retain(|alarm| alarm.severity >= Severity::Alarm);
        self.is_sounding = self.hushed.news(&active, now).is_some();
        (self.grave, self.has_data) = (active, has_data);
    }

    /// `talking` is the voice's own light. Gives what the voice should know of the button.
    pub fn tick(&mut self, now: Millis, talking: Light) -> Option<Stroke> {
        let light = match talking {
            Light::Ready if !self.grave.is_empty() => Light::Alarm,
            Light::Ready if !self.has_data => Light::NoData,
            talking => talking,
        };
        let stroke = self.panel.tick(now, light, self.is_sounding)?;
        if stroke == Stroke::Pressed && std::mem::take(&mut self.is_sounding) {
            self.grave.iter().for_each(|alarm| self.hushed.note(alarm, now));
            // This press only hushes, so that the alarm can be heard out.
            return None;
        }
        Some(stroke)
    }
}
