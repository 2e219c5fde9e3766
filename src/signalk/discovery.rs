//! Finds the servers that advertise themselves by mDNS. Any of them may be a neighbour's.

use super::Address;
use anyhow::Result;
use mdns_sd::{ServiceDaemon, ServiceEvent};
use std::time::Duration;

pub struct Found {
    pub address: Address,
    /// As the server gives it: outside text.
    pub name: String,
}

pub fn browse(patience: Duration) -> Result<Vec<Found>> {
    let daemon = ServiceDaemon::new()?;
    let mut searches = Vec::new();
    for scheme in ["http", "https"] {
        searches.push((scheme, daemon.browse(&format!("_signalk-{scheme}._tcp.local."))?));
    }
    std::thread::sleep(patience);
    let mut found: Vec<Found> = Vec::new();
    for (scheme, events) in searches {
        for event in events.try_iter() {
            let ServiceEvent::ServiceResolved(service) = event else { continue };
            let host = service.get_addresses_v4().into_iter().min();
            let host = host.map_or(service.host.trim_end_matches('.').to_owned(), |ip| ip.to_string());
            let Ok(address) = format!("{scheme}://{host}:{}", service.port).parse() else { continue };
            let instance = service.fullname.split("._signalk").next().unwrap_or_default();
            let name = service.get_property_val_str("vname").unwrap_or(instance).to_owned();
            // A server is resolved again as each of its addresses comes in.
            found.retain(|earlier| earlier.address != address);
            found.push(Found { address, name });
        }
    }
    daemon.shutdown()?;
    Ok(found)
}
