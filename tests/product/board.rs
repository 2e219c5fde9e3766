//! The panel and the barometer, on mock pins and a mock bus.

use crate::support::{Home, Said, eventually};
use embedded_hal::digital::{ErrorKind, ErrorType, InputPin, OutputPin};
use embedded_hal::i2c::{self, I2c, Operation};
use embedded_hal_mock::eh1::delay::NoopDelay;
use leadsman::board::{Barometer, Light, Panel, Stroke};
use leadsman::serve::appliance::Watchkeeper;
use leadsman::tools::Raised;
use leadsman::vessel::Severity::{self, Alarm, Emergency, Warn};
use std::cell::Cell;
use std::rc::Rc;

/// Whether it is high; None where it is broken.
#[derive(Clone)]
struct Pin(Rc<Cell<Option<bool>>>);

impl ErrorType for Pin {
    type Error = ErrorKind;
}

impl InputPin for Pin {
    fn is_high(&mut self) -> Result<bool, ErrorKind> {
        self.0.get().ok_or(ErrorKind::Other)
    }

    fn is_low(&mut self) -> Result<bool, ErrorKind> {
        self.is_high().map(|is_high| !is_high)
    }
}

impl OutputPin for Pin {
    fn set_low(&mut self) -> Result<(), ErrorKind> {
        self.is_high().map(|_| self.0.set(Some(false)))
    }

    fn set_high(&mut self) -> Result<(), ErrorKind> {
        self.is_high().map(|_| self.0.set(Some(true)))
    }
}

struct Bench {
    keeper: Watchkeeper<Pin, Pin>,
    /// The button, the LED and the buzzer.
    pins: [Pin; 3],
    now: i64,
    active: Vec<(&'static str, Severity)>,
    has_data: bool,
    talking: Light,
    strokes: Vec<Stroke>,
}

impl Bench {
    fn new() -> Self {
        let pins = [true, false, false].map(|is_high| Pin(Rc::new(Cell::new(Some(is_high)))));
        let [button, led, buzzer] = pins.clone().map(Some);
        let keeper = Watchkeeper::new(Panel::new(button, led, buzzer));
        Self { keeper, pins, now: 0, active: Vec::new(), has_data: true, talking: Light::Ready, strokes: Vec::new() }
    }

    /// For how many ticks of 20 ms the LED and the buzzer were on.
    fn run(&mut self, ticks: usize) -> [usize; 2] {
        let mut on = [0; 2];
        for _ in 0..ticks {
            let raised = |&(key, severity): &(&str, _)| Raised {
                key: key.into(),
                severity,
                is_silenced: key == "silenced",
                sentence: String::new(),
            };
            self.keeper.look(self.now, self.active.iter().map(raised).collect(), self.has_data);
            self.strokes.extend(self.keeper.tick(self.now, self.talking));
            (0..2).for_each(|index| on[index] += usize::from(self.pins[index + 1].0.get() == Some(true)));
            self.now += 20;
        }
        on
    }

    fn sounds_with(&mut self, active: &[(&'static str, Severity)]) -> bool {
        self.active = active.into();
        self.run(100)[1] > 0
    }

    fn press(&mut self, ticks: usize) {
        for (is_high, ticks) in [(false, ticks), (true, 5)] {
            self.pins[0].0.set(Some(is_high));
            self.run(ticks);
        }
    }
}

#[test]
fn the_button_hushes_until_something_new_or_worse() {
    let mut bench = Bench::new();
    assert!(!bench.sounds_with(&[("tank", Warn), ("silenced", Alarm)]) && bench.sounds_with(&[("anchor", Alarm)]));
    bench.press(5);
    assert!(!bench.sounds_with(&[("anchor", Alarm)]) && !bench.strokes.contains(&Stroke::Pressed));
    assert!(!bench.sounds_with(&[]) && !bench.sounds_with(&[("anchor", Alarm)]), "a flicker is nothing new");
    assert!(bench.sounds_with(&[("anchor", Emergency)]));
    bench.press(5);
    assert!(!bench.sounds_with(&[("anchor", Alarm)]) && bench.sounds_with(&[("anchor", Alarm), ("bilge", Alarm)]));
    bench.press(5);
    assert!(bench.run(2000)[1] == 0 && bench.sounds_with(&[("anchor", Emergency)]), "a relapse is news");
    bench.press(5);
    bench.active.clear();
    assert_eq!(bench.run(2000)[1], 0);
    assert!(bench.sounds_with(&[("anchor", Alarm)]));
}

#[test]
fn a_bounce_is_no_press() {
    let mut bench = Bench::new();
    bench.press(1);
    assert_eq!(bench.strokes, []);
    bench.press(50);
    assert_eq!(bench.strokes, [Stroke::Pressed, Stroke::Released]);
}

#[test]
fn each_state_has_its_own_light() {
    let lit = |change: fn(&mut Bench)| {
        let mut bench = Bench::new();
        change(&mut bench);
        (0..100).map(|_| bench.run(1)[0]).collect::<Vec<_>>()
    };
    let changes: [fn(&mut Bench); 5] = [
        |_| {},
        |bench| bench.talking = Light::Listening,
        |bench| bench.talking = Light::Thinking,
        |bench| bench.has_data = false,
        |bench| bench.active = vec![("anchor", Alarm)],
    ];
    assert_eq!(std::collections::BTreeSet::from(changes.map(lit)).len(), 5);
}

#[test]
fn a_part_that_fails_is_named_and_stops_no_other() {
    let mut bench = Bench::new();
    bench.pins[..2].iter().for_each(|pin| pin.0.set(None));
    assert!(bench.sounds_with(&[("anchor", Alarm)]));
    assert_eq!(bench.keeper.panel.failing, ["LED", "button"]);
}

#[test]
fn off_a_pi_the_parts_are_reported_and_answers_go_on() {
    let home = Home::new();
    home.write("config.toml", "[board]\nbutton = 16\nbuzzer = 27\nbme280 = 0x76");
    let sim = home.sim(&[]);
    let daemon = home.serve(&["--signalk", &sim.url("")]);
    eventually("they are reported", || {
        ["button", "buzzer", "BME280"].iter().all(|part| home.text(&["check"]).contains(part))
    });
    Said(home.text(&["depth"])).has("under the keel");
    daemon.stop();
    home.write("config.toml", "[board]\nbutton = 16\nled = 16");
    assert!(home.error(&["depth"]).contains("on one pin"));
}

/// Registers, as a BME280 has them.
struct Chip([u8; 256]);

impl i2c::ErrorType for Chip {
    type Error = i2c::ErrorKind;
}

impl I2c for Chip {
    fn transaction(&mut self, address: u8, operations: &mut [Operation]) -> Result<(), Self::Error> {
        match operations {
            _ if address != 0x76 => return Err(i2c::ErrorKind::Bus),
            [Operation::Write([at]), Operation::Read(bytes)] => {
                bytes.copy_from_slice(&self.0[usize::from(*at)..][..bytes.len()])
            }
            _ => {}
        }
        Ok(())
    }
}

#[test]
fn the_barometer_reads_the_data_sheet_s_example() {
    // Bosch's worked example for the BMP280, whose pressure and temperature are the BME280's: 25.08 °C, 100,653 Pa.
    let trimming = [27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000];
    let chip = |readings: [u8; 8]| {
        let mut registers = [0; 256];
        registers[0x88..0xa0].copy_from_slice(&trimming.map(|word: i32| (word as u16).to_le_bytes()).concat());
        // With only this one of the humidity's trimmings, a reading is that many 256ths of a percent.
        (registers[0xd0], registers[0xe2]) = (0x60, 1);
        registers[0xf7..0xff].copy_from_slice(&readings);
        Chip(registers)
    };
    let example = [0x65, 0x5a, 0xc0, 0x7e, 0xed, 0x00, 55, 0];
    let air = Barometer::new(chip(example), 0x76, NoopDelay).read().unwrap();
    assert!((air.pressure - 100_653.0).abs() < 1.0 && (air.temperature - 298.23).abs() < 0.01, "{air:?}");
    assert_eq!(air.humidity, Some(0.55));
    assert!(Barometer::new(chip(example), 0x77, NoopDelay).read().is_err());
    assert!(Barometer::new(chip([0xff; 8]), 0x76, NoopDelay).read().is_err());
}

#[tokio::test]
async fn its_readings_fill_in_only_what_the_boat_lacks() {
    use leadsman::boat::{Boat, Origin};
    use leadsman::vessel::Quantity::{Barometer, Humidity};
    let home = Home::new();
    let log = crate::support::Log::new().send(1, "bus", serde_json::json!({ "environment.outside.pressure": 99_000 }));
    let open = |log: &crate::support::Log| {
        let boat = Boat::open(
            Origin::Replay(log.save(&home).into()),
            Default::default(),
            leadsman::config::DataDir(home.path("data")),
        )
        .unwrap();
        boat.sense(&[("environment.outside.pressure", Some(101_000.0)), ("environment.outside.humidity", Some(0.5))]);
        boat.look(|view| (view.now.live(Barometer), view.now.live(Humidity), view.now.is_hearing()))
    };
    assert_eq!(open(&log), (Some(99_000.0), Some(0.5), true));
    assert_eq!(open(&crate::support::Log::new()), (Some(101_000.0), Some(0.5), false));
}
