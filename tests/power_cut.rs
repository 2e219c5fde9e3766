//! The store through kills and power cuts. It is a crate of its own because it takes over two of libc's calls.

use leadsman::boat::{Keeper, State};
use leadsman::measure::{MINUTE, Millis, SECOND};
use leadsman::store::{Archive, History, Writer};
use leadsman::vessel::{Limits, Quantity, Vessel};
use parking_lot::Mutex;
use serde_json::json;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const START: Millis = 1_781_092_800_000;
const EVERY: Millis = Keeper::EVERY.as_millis() as Millis;
const DEPTH: &str = "environment.depth.belowKeel";
const SECTOR: usize = 512;

/// Lives as the daemon does, on a fast clock. The engine's hours are the time, so that a state tells its own age.
fn live(file: &Path, from: Millis, mut go_on: impl FnMut(Millis) -> bool) {
    let (mut writer, mut state) = (Writer::open(file, "test", 1 << 30).unwrap(), State::new(Limits::default()));
    for now in (from + EVERY..).step_by(EVERY as usize) {
        for at in [now - 30 * SECOND, now - 15 * SECOND, now] {
            let sensors = (0..40).map(|index| json!({ "path": format!("sensors.s{index}"), "value": fastrand::f64() }));
            let known = [
                json!({ "path": DEPTH, "value": 5 }),
                json!({ "path": "propulsion.main.runTime", "value": (at - START) / SECOND }),
            ];
            state.replay(at, &json!({ "updates": [{ "values": Vec::from_iter(sensors.chain(known)) }] }).to_string());
        }
        let batch = state.recent.batch(now);
        writer.write(&batch, Some(&state.vessel.snapshot(now)), &[]).unwrap();
        state.recent.settle(&batch, true);
        if !go_on(now) {
            return;
        }
    }
}

/// It must open whole, with every minute up to the last write that returned. Gives the time of its state.
fn check(file: &Path, written: Millis) -> Millis {
    // The next write was under way, so the last minute at most is gone.
    const { assert!(EVERY <= MINUTE) };
    drop(Writer::open(file, "test", 1 << 30).unwrap());
    let archive = Archive::open(file).unwrap().unwrap();
    archive.check().unwrap();
    let mut vessel = Vessel::new(Limits::default());
    vessel.restore(archive.snapshot().unwrap(), written + EVERY);
    let seconds = vessel.at(written + EVERY).live_of(Quantity::EngineHours, "propulsion.main").unwrap();
    let saved = START + seconds as Millis * SECOND;
    assert!(saved >= written, "the state is {} ms older than the last write", written - saved);
    let history = History { recent: &archive.recent().unwrap(), archive: Some(&Mutex::new(archive)) };
    let mut minutes: Vec<_> =
        history.buckets(DEPTH, START, written).unwrap().iter().map(|bucket| bucket.minute).collect();
    minutes.dedup();
    assert_eq!(minutes.len() as Millis, (written - START) / MINUTE + 1);
    saved
}

#[test]
fn two_hundred_kills() {
    if let (Ok(file), Ok(from)) = (env::var("VICTIM"), env::var("FROM")) {
        return live(file.as_ref(), from.parse().unwrap(), |now| {
            eprintln!("{now}");
            true
        });
    }
    let (folder, mut random, mut from) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1), START);
    let file = folder.path().join("db");
    for _ in 0..200 {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["two_hundred_kills", "--nocapture"]).env("VICTIM", &file).env("FROM", from.to_string());
        let mut victim = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut reports = BufReader::new(victim.stderr.take().unwrap()).lines().map(Result::unwrap);
        let first: Millis = reports.next().unwrap().parse().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..30_000)));
        victim.kill().unwrap();
        victim.wait().unwrap();
        from = check(&file, reports.filter_map(|line| line.parse().ok()).fold(first, Millis::max));
    }
}

/// A card that keeps what was synced, and any sectors of the rest.
#[derive(Default)]
struct Card {
    synced: BTreeMap<PathBuf, Vec<u8>>,
    unsynced: Vec<(PathBuf, usize, Vec<u8>)>,
    /// The last write that returned.
    written: Option<Millis>,
    cuts: Vec<(tempfile::TempDir, Millis)>,
}

thread_local!(static CARD: RefCell<Option<Card>> = const { RefCell::new(None) });

impl Card {
    /// Calls that `act` makes itself are not watched.
    fn watch(descriptor: i32, act: impl FnOnce(&mut Self, PathBuf)) {
        if let Some(mut card) = CARD.take() {
            let file = fs::read_link(format!("/proc/self/fd/{descriptor}")).unwrap();
            if file.is_file() && !file.to_string_lossy().ends_with("-shm") {
                act(&mut card, file);
            }
            CARD.set(Some(card));
        }
    }

    /// Keeps the files as a cut just now would leave them.
    fn cut(&mut self) {
        let (Some(written), folder) = (self.written, tempfile::tempdir().unwrap()) else { return };
        let copy = |file: &Path| folder.path().join(file.file_name().unwrap());
        self.synced
            .iter()
            .filter(|file| file.0.exists())
            .for_each(|(file, bytes)| fs::write(copy(file), bytes).unwrap());
        let kept = [0.0, 0.5, 0.95][self.cuts.len() % 3];
        for (file, offset, bytes) in self.unsynced.iter().filter(|write| write.0.exists()) {
            let file = fs::File::options().write(true).create(true).truncate(false).open(copy(file)).unwrap();
            for (index, sector) in bytes.chunks(SECTOR).enumerate().filter(|_| fastrand::f64() < kept) {
                file.write_all_at(sector, (offset + index * SECTOR) as u64).unwrap();
            }
        }
        self.cuts.push((folder, written));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(descriptor: i32, bytes: *const u8, count: usize, offset: i64) -> isize {
    Card::watch(descriptor, |card, file| {
        // SAFETY: the caller's promise to libc.
        card.unsynced.push((file, offset as usize, unsafe { std::slice::from_raw_parts(bytes, count) }.into()));
        if fastrand::u32(..80) == 0 {
            card.cut();
        }
    });
    // SAFETY: as above.
    unsafe { libc::syscall(libc::SYS_pwrite64, descriptor, bytes, count, offset) as isize }
}

#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: i32) -> i32 {
    Card::watch(descriptor, |card, file| {
        card.unsynced.retain(|write| write.0 != file);
        card.synced.insert(file.clone(), fs::read(file).unwrap());
    });
    // SAFETY: it takes no pointers.
    unsafe { libc::syscall(libc::SYS_fsync, descriptor) as i32 }
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(descriptor: i32) -> i32 {
    fsync(descriptor)
}

#[test]
fn two_hundred_power_cuts() {
    let folder = tempfile::tempdir().unwrap();
    fastrand::seed(1);
    CARD.set(Some(Card::default()));
    live(&folder.path().join("db"), START, |now| {
        CARD.with_borrow_mut(|card| {
            let card = card.as_mut().unwrap();
            card.written = Some(now);
            assert!(now < START + 10_000 * EVERY, "the card sees no writes");
            card.cuts.len() < 200
        })
    });
    for (cut, written) in CARD.take().unwrap().cuts {
        check(&cut.path().join("db"), written);
    }
}
