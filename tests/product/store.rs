//! History on disk, over more time than a daemon can be run for.

use crate::support::{Home, NOON};
use leadsman::measure::{DAY, HOUR, MINUTE, Millis};
use leadsman::store::{Archive, Bucket, History, Recent, Rollup, Writer};
use parking_lot::Mutex;

struct Disk {
    home: Home,
    writer: Writer,
    recent: Recent,
}

impl Disk {
    fn new(most_bytes: u64) -> Self {
        let home = Home::new();
        Self { writer: Writer::open(&home.path("db"), "test", most_bytes).unwrap(), home, recent: Recent::default() }
    }

    fn save(&mut self, now: Millis) {
        let batch = self.recent.batch(now);
        self.writer.write(&batch, None, &[]).unwrap();
        self.recent.settle(&batch, true);
    }

    fn run(&mut self, from: Millis, to: Millis, value: impl Fn(Millis) -> f64) {
        for at in (from..to).step_by(30_000) {
            self.recent.record("wind", Rollup::Mean, at, value(at));
            if (at - from) % DAY == 0 {
                self.save(at);
            }
        }
        self.save(to);
    }

    /// As another process would find it, after a power cut.
    fn stored(&self, from: Millis, to: Millis) -> Vec<Bucket> {
        let archive = Archive::open(&self.home.path("db")).unwrap().unwrap();
        History { recent: &archive.recent().unwrap(), archive: Some(&Mutex::new(archive)) }
            .buckets("wind", from, to)
            .unwrap()
    }
}

#[test]
fn a_short_gust_outlives_thinning_and_no_minute_is_lost() {
    let (mut disk, gust) = (Disk::new(1 << 30), NOON + 2 * DAY + 7 * MINUTE);
    disk.run(NOON, NOON + 45 * DAY, |at| if at == gust { 21.0 } else { 5.0 });
    let all = disk.stored(0, NOON + 50 * DAY);
    let whole = Bucket::merge(&all, Rollup::Mean).unwrap();
    assert_eq!((whole.least, whole.greatest, whole.minutes), (5.0, 21.0, 45 * 24 * 60));
    let found = all.iter().find(|bucket| bucket.greatest == 21.0).unwrap();
    assert!(found.minutes == 10 && (found.start()..found.end()).contains(&gust));
    assert!(disk.stored(NOON + 14 * DAY, NOON + 15 * DAY).iter().all(|bucket| bucket.minutes == 1));
}

#[test]
fn the_size_limit_drops_the_oldest() {
    let mut disk = Disk::new(300_000);
    disk.run(NOON, NOON + 30 * DAY, |_| 5.0);
    assert!(
        disk.stored(NOON, NOON + DAY).is_empty() && disk.stored(NOON + 27 * DAY, NOON + 28 * DAY - 1).len() == 24 * 60
    );
    drop(disk.writer);
    assert!(disk.home.path("db").metadata().unwrap().len() < 375_000);
}

#[test]
fn a_clock_that_jumps_either_way_harms_nothing_stored() {
    let mut disk = Disk::new(1 << 30);
    disk.run(NOON, NOON + 2 * DAY, |_| 5.0);
    let before = disk.stored(NOON, NOON + DAY);
    // Back into what is stored, and then decades ahead.
    disk.recent.shift(-40 * HOUR);
    disk.run(NOON + 8 * HOUR, NOON + 14 * HOUR, |_| 9.0);
    disk.recent.shift(20_000 * DAY);
    disk.run(NOON + 20_000 * DAY + 14 * HOUR, NOON + 20_002 * DAY, |_| 9.0);
    assert!(disk.stored(NOON, NOON + DAY) == before);
}

#[test]
fn readings_from_before_the_clock_was_set_move_to_their_true_time() {
    let mut disk = Disk::new(1 << 30);
    disk.run(0, 10 * MINUTE, |_| 7.0);
    disk.recent.shift(NOON);
    disk.save(NOON + 10 * MINUTE);
    assert_eq!((disk.stored(0, DAY).len(), disk.stored(NOON, NOON + HOUR).len()), (0, 10));
}

#[test]
fn what_a_failed_write_held_is_in_the_next() {
    let mut disk = Disk::new(1 << 30);
    disk.recent.record("wind", Rollup::Mean, NOON, 7.0);
    let lost = disk.recent.batch(NOON);
    disk.recent.settle(&lost, false);
    disk.save(NOON + MINUTE);
    assert_eq!(disk.stored(NOON, NOON)[0].mean, 7.0);
}
