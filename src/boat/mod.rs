//! One boat, kept up to date: the vessel, its history and its clock, behind one lock.

mod feed;
mod keeper;
mod logbook;
mod origin;
mod sky;
mod state;

pub use keeper::Keeper;
pub use logbook::{DISTANCE_RUN, LATITUDE, LONGITUDE, rollup};
pub use origin::{Joined, Origin};
pub use sky::{Sun, zone_at};
pub use state::{Route, State, uptime};

use crate::config::{Config, DataDir};
use crate::measure::Millis;
use crate::store::{Archive, History};
use crate::vessel::{Link, Now, Watch};
use anyhow::Result;
use parking_lot::{Mutex, RwLock};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};
use tokio::sync::watch;
use tracing::{error, info, warn};

/// The longest that a command waits for the server's cache.
const SYNC_PATIENCE: Duration = Duration::from_secs(8);
/// The feed ticks every second.
const STUCK: Duration = Duration::from_secs(10);
/// Live values follow the cache within this long, and may overturn what it made look old or absent.
const SETTLING: Duration = Duration::from_millis(2500);

pub const STORAGE: &str = "storage";

pub type Troubles = BTreeMap<&'static str, String>;

pub struct Boat {
    pub config: Config,
    pub origin: Origin,
    pub data: DataDir,
    state: RwLock<State>,
    archive: RwLock<Option<Mutex<Archive>>>,
    /// When the first attempt to connect ended, either way.
    first_contact: watch::Sender<Option<Instant>>,
    /// What is wrong with leadsman's own parts, by part.
    troubles: RwLock<Troubles>,
    /// The uptime at which the feed last ticked.
    ticked: AtomicI64,
}

/// All that a tool may look at.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub now: Now<'a>,
    pub history: History<'a>,
    pub config: &'a Config,
    pub route: Option<&'a Route>,
    pub troubles: &'a Troubles,
}

impl Boat {
    /// A boat that knows nothing yet.
    pub fn new(origin: Origin, config: Config, data: DataDir) -> Result<Arc<Self>> {
        let mut state = State::new(config.traffic);
        state.vessel.watch = data.read(origin.watch_file())?;
        let (state, first_contact) = (RwLock::new(state), watch::Sender::new(None));
        Ok(Arc::new(Self {
            config,
            origin,
            data,
            state,
            archive: RwLock::default(),
            first_contact,
            troubles: RwLock::default(),
            ticked: uptime().into(),
        }))
    }

    /// Opens the boat for a command that is not the daemon: it reads the database, and keeps the rest in memory.
    pub fn open(origin: Origin, config: Config, data: DataDir) -> Result<Arc<Self>> {
        let boat = Self::new(origin, config, data)?;
        if let Err(error) = boat.recall() {
            warn!("going on without {}: {error:#}", boat.data.database().display());
        }
        boat.start()?;
        Ok(boat)
    }

    /// Takes up the last state and the history, where they are this server's.
    fn recall(&self) -> Result<()> {
        let Origin::Server(server) = &self.origin else { return Ok(()) };
        let Some(archive) = Archive::open(&self.data.database())? else { return Ok(()) };
        if archive.server()?.and_then(|address| address.parse().ok()).as_ref() == Some(&server.address) {
            self.state.write().restore(archive.snapshot()?, archive.recent()?);
            *self.archive.write() = Some(Mutex::new(archive));
        }
        Ok(())
    }

    pub fn look<T>(&self, at: impl FnOnce(View) -> T) -> T {
        let troubles = self.troubles.read().clone();
        let (state, archive) = (self.state.read(), self.archive.read());
        at(View {
            now: state.vessel.at(state.now()),
            history: History { recent: &state.recent, archive: archive.as_ref() },
            config: &self.config,
            route: state.route.as_ref(),
            troubles: &troubles,
        })
    }

    /// Tells the owner of a part's trouble, or that it is over: in the log, in `check`, on the page and in `doctor`.
    pub fn report(&self, part: &'static str, trouble: Option<String>) {
        let mut troubles = self.troubles.write();
        match trouble {
            Some(trouble) if troubles.insert(part, trouble.clone()).as_ref() != Some(&trouble) => error!("{trouble}"),
            None if troubles.remove(part).is_some() => info!("the {part} is working again"),
            _ => {}
        }
    }

    /// Whether readings are still being taken in. It hangs where the boat's lock is stuck.
    pub fn is_ticking(&self) -> bool {
        self.now();
        matches!(self.origin, Origin::Replay(_))
            || uptime() - self.ticked.load(Ordering::Relaxed) < STUCK.as_millis() as Millis
    }

    pub fn now(&self) -> Millis {
        self.state.read().now()
    }

    pub fn link(&self) -> Link {
        self.state.read().vessel.link()
    }

    /// Waits, briefly, until the boat's whole state is in or the server has proved out of reach.
    pub async fn synced(&self) {
        if self.first_contact.borrow().is_none() && matches!(self.origin, Origin::Server(_)) {
            let mut contact = self.first_contact.subscribe();
            let _ = tokio::time::timeout(SYNC_PATIENCE, contact.wait_for(Option::is_some)).await;
        }
    }

    /// Whether the connection is so new that a reading which looks old or absent may yet arrive.
    /// If so, it has waited a moment, and another look is due.
    pub async fn is_settling(&self) -> bool {
        let contact = *self.first_contact.borrow();
        let is_new = contact.is_some_and(|contact| contact.elapsed() < SETTLING) && self.link() == Link::Up;
        if is_new {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        is_new
    }

    /// Sets or clears leadsman's own anchor watch. It is on disk before it counts as set.
    pub fn keep_watch(&self, watch: Option<Watch>) -> Result<()> {
        self.data.write(self.origin.watch_file(), &watch)?;
        let vessel = &mut self.state.write().vessel;
        (vessel.watch, vessel.has_new_notice) = (watch, true);
        Ok(())
    }
}
