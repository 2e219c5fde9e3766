//! What is kept of the vessel across a restart. Traffic is not: it would be wrong within minutes.

use super::alarm::Notice;
use super::channel::Sample;
use super::source::{Arrival, Dating};
use super::{Severity, Status, Value, Vessel};
use crate::measure::Millis;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub taken: Millis,
    id: Option<String>,
    values: Vec<Kept>,
    notices: Vec<(String, Severity, String, Millis)>,
}

/// Path, source, value, age when taken, units, label.
#[derive(Debug, Serialize, Deserialize)]
struct Kept(String, String, Value, Option<Millis>, Option<String>, Option<String>);

impl Vessel {
    pub fn snapshot(&self, now: Millis) -> Snapshot {
        let values = self.channels.iter().filter_map(|channel| {
            let reading = self.at(now).read(channel)?;
            let value = reading.last.filter(|value| !matches!(value, Value::Other(_)))?;
            let source = self.sources.name(channel.believed()?.source).to_owned();
            let units = channel.meta.units.clone().filter(|_| channel.quantity.is_none());
            Some(Kept(channel.path.to_string(), source, value, reading.age, units, channel.meta.display_name.clone()))
        });
        let ours = self.notices.iter().filter(|(key, _)| key.0.is_none());
        let notices =
            ours.map(|(key, notice)| (key.1.clone(), notice.severity, notice.message.clone(), notice.raised.at));
        Snapshot { taken: now, id: self.self_id.clone(), values: values.collect(), notices: notices.collect() }
    }

    pub fn restore(&mut self, snapshot: Snapshot, now: Millis) {
        self.self_id = snapshot.id;
        // A clock that is behind the snapshot can't tell how old it is.
        let dating = if snapshot.taken <= now { Dating::Remembered } else { Dating::Unknown };
        for Kept(path, source, value, age, units, label) in snapshot.values {
            let Some(index) = self.channel_index(&path, false) else { continue };
            let at = snapshot.taken.min(now) - age.unwrap_or(0);
            let heard = Arrival::remembered(at, if age.is_some() { dating } else { Dating::Unknown });
            let source = self.sources.id(&source);
            let channel = &mut self.channels[index];
            channel.samples = vec![Sample { source, status: Status::Live, heard, good: Some((value, heard)) }];
            (channel.meta.units, channel.meta.display_name) = (units, label);
        }
        let source = self.sources.id("");
        for (path, severity, message, since) in snapshot.notices {
            let raised = Arrival::remembered(since, dating);
            let notice = Notice { severity, message, is_silenced: false, place: None, source, raised, connection: 0 };
            self.notices.insert((None, path, source), notice);
        }
    }
}
