//! The boat now: readings with their sources and ages, traffic, alarms, and what follows from them.
//! Nothing here does I/O or reads a clock.

mod alarm;
mod anchor;
mod channel;
mod derived;
mod ingest;
mod quantity;
mod reading;
mod snapshot;
mod source;
mod traffic;

pub use alarm::{Alarm, Cause, Severity};
pub use anchor::{Anchorage, Hold, Swing, Watch};
pub use channel::{Channel, Meta};
pub use derived::DERIVED;
pub use ingest::Heard;
pub use quantity::{Group, Kind, Quantity};
pub use reading::{Reading, Status, Value};
pub use snapshot::Snapshot;
pub use traffic::{Approach, Beacon, Contact, Limits, Sighting};

use crate::measure::{Millis, Position};
use foldhash::HashMap;
use source::Sources;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// The source of what leadsman measures itself.
pub const OWN_SENSOR: &str = "leadsman.bme280";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// Not yet connected, or still receiving the server's cache: nothing can be called absent.
    #[default]
    Connecting,
    Up,
    Down,
    NeedsAccess,
}

/// A path that carries a quantity.
struct Carrier {
    instance: Arc<str>,
    rank: usize,
    channel: usize,
}

pub struct Vessel {
    pub limits: Limits,
    /// An anchor watch that leadsman keeps itself.
    pub watch: Option<Watch>,
    /// Set when a notification is raised, changed or cleared.
    pub has_new_notice: bool,
    link: Link,
    self_id: Option<String>,
    sources: Sources,
    channels: Vec<Channel>,
    by_path: HashMap<Arc<str>, usize>,
    /// For each quantity.
    carriers: Vec<Vec<Carrier>>,
    /// The last minute of our own fixes.
    fixes: VecDeque<(Millis, Position)>,
    contacts: HashMap<Box<str>, Contact>,
    notices: BTreeMap<alarm::NoticeKey, alarm::Notice>,
}

impl Vessel {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            watch: None,
            has_new_notice: false,
            link: Link::default(),
            self_id: None,
            sources: Sources::default(),
            channels: Vec::new(),
            by_path: HashMap::default(),
            carriers: Quantity::ALL.iter().map(|_| Vec::new()).collect(),
            fixes: VecDeque::new(),
            contacts: HashMap::default(),
            notices: BTreeMap::new(),
        }
    }

    pub fn link(&self) -> Link {
        self.link
    }

    /// The id by which the server knows this boat.
    pub fn id(&self) -> Option<&str> {
        self.self_id.as_deref()
    }

    pub fn at(&self, now: Millis) -> Now<'_> {
        Now { vessel: self, time: now }
    }

    /// Moves every arrival along with a clock that jumped, so that ages stay as they were.
    pub fn shift(&mut self, by: Millis) {
        self.sources.shift(by);
        self.for_each_arrival(|_, arrival| arrival.shift(by));
        for switched in self.channels.iter_mut().filter_map(|channel| channel.switched.as_mut()) {
            *switched += by;
        }
        for fix in &mut self.fixes {
            fix.0 += by;
        }
    }

    fn for_each_arrival(&mut self, mut change: impl FnMut(source::SourceId, &mut source::Arrival)) {
        for sample in self.channels.iter_mut().flat_map(|channel| &mut channel.samples) {
            change(sample.source, &mut sample.heard);
            if let Some((_, arrival)) = &mut sample.good {
                change(sample.source, arrival);
            }
        }
        for contact in self.contacts.values_mut() {
            change(contact.source, &mut contact.heard);
            if let Some((_, arrival)) = &mut contact.fix {
                change(contact.source, arrival);
            }
        }
        for notice in self.notices.values_mut() {
            change(notice.source, &mut notice.raised);
        }
    }
}

/// The vessel as seen at one moment.
#[derive(Clone, Copy)]
pub struct Now<'a> {
    pub vessel: &'a Vessel,
    pub time: Millis,
}

impl<'a> Now<'a> {
    /// Every path that has had a value.
    pub fn channels(self) -> impl Iterator<Item = &'a Channel> {
        self.vessel.channels.iter().filter(|channel| !channel.samples.is_empty())
    }

    pub fn channel(self, path: &str) -> Option<&'a Channel> {
        self.vessel.by_path.get(path).map(|&index| &self.vessel.channels[index])
    }

    pub fn read(self, channel: &Channel) -> Option<Reading> {
        channel.read(self.time, &self.vessel.sources)
    }

    /// Whether any of the boat's instruments is reporting.
    pub fn is_hearing(self) -> bool {
        self.channels().any(|channel| self.is_on_the_bus(channel))
    }

    pub fn is_on_the_bus(self, channel: &Channel) -> bool {
        channel.is_on_the_bus(self.time, &self.vessel.sources)
    }

    pub fn path(self, path: &str) -> Option<Reading> {
        self.read(self.channel(path)?)
    }

    fn carriers(self, quantity: Quantity) -> impl Iterator<Item = (&'a Carrier, &'a Channel)> {
        let carriers = self.vessel.carriers[quantity as usize].iter();
        carriers.map(move |carrier| (carrier, &self.vessel.channels[carrier.channel]))
    }

    /// A quantity as the boat sends it, from the best of the paths that carry it.
    pub fn sent(self, quantity: Quantity, instance: &str) -> Option<Reading> {
        let carriers = self.carriers(quantity).filter(|(carrier, _)| *carrier.instance == *instance);
        let readings = carriers.filter_map(|(carrier, channel)| Some((carrier.rank, self.read(channel)?)));
        let (_, reading) = readings.min_by_key(|(rank, reading)| {
            (!reading.is_live(), if reading.is_live() { 0 } else { reading.age.unwrap_or(Millis::MAX) }, *rank)
        })?;
        Some(Reading { quantity: Some(quantity), ..reading })
    }

    /// A quantity as sent where that is live, else derived from live inputs, else as last sent.
    pub fn get_of(self, quantity: Quantity, instance: &str) -> Option<Reading> {
        match self.sent(quantity, instance) {
            Some(reading) if reading.is_live() && !self.overrides(quantity) => Some(reading),
            sent => self.derive(quantity, instance).or(sent),
        }
    }

    pub fn get(self, quantity: Quantity) -> Option<Reading> {
        self.get_of(quantity, "")
    }

    pub fn live_of(self, quantity: Quantity, instance: &str) -> Option<f64> {
        self.get_of(quantity, instance)?.number()
    }

    pub fn live(self, quantity: Quantity) -> Option<f64> {
        self.live_of(quantity, "")
    }

    pub fn position(self) -> Option<Position> {
        self.get(Quantity::Position)?.live()?.place()
    }

    /// The instances of a group, each as the start of its paths, in order.
    pub fn instances(self, group: Group) -> Vec<&'a str> {
        let quantities = Quantity::ALL.iter().filter(|quantity| quantity.row().group == Some(group));
        let carriers = quantities.flat_map(|&quantity| self.carriers(quantity));
        let mut instances: Vec<&str> = carriers
            .filter(|(_, channel)| !channel.samples.is_empty())
            .map(|(carrier, _)| &*carrier.instance)
            .collect();
        instances.sort_unstable_by_key(|instance| {
            let (kind, id) = instance.rsplit_once('.').unwrap_or_default();
            (kind, id.parse::<u32>().unwrap_or(u32::MAX), id)
        });
        instances.dedup();
        instances
    }

    /// What the `name` path below `stem` holds.
    pub fn name_given(self, stem: &str) -> Option<&'a str> {
        let named = self.channel(&format!("{stem}.name")).or_else(|| self.channel(&format!("{stem}.label")))?;
        named.believed()?.good.as_ref()?.0.text()
    }

    /// The name that the boat gives an instance, else its main reading's label.
    pub fn name_of(self, instance: &str) -> Option<&'a str> {
        self.name_given(instance).or_else(|| {
            use Quantity::*;
            let main = [
                Level,
                TankVolume,
                Charge,
                BatteryVoltage,
                BatteryCurrent,
                Revs,
                EngineHours,
                SolarPower,
                SpaceTemperature,
            ];
            let mut carriers = main.into_iter().flat_map(|quantity| self.carriers(quantity));
            carriers.find_map(|(carrier, channel)| {
                channel.meta.display_name.as_deref().filter(|_| *carrier.instance == *instance)
            })
        })
    }
}
