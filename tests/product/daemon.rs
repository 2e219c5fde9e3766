//! What the daemon remembers, and whose it is.

use crate::stream::sounding;
use crate::support::{Home, eventually};

#[test]
fn after_a_restart_with_the_server_down_answers_have_their_age() {
    let home = Home::new();
    let sim = home.sim(&["--replay", &sounding(&home, 6.5)]);
    let daemon = home.serve(&["--signalk", &sim.url("")]);
    assert_eq!(home.json(&["depth"])["stale"], false);
    daemon.stop();
    drop(sim);
    // A backup is a copy of the one file.
    _ = std::fs::remove_file(home.path("data/leadsman.db-wal"));
    let check = || {
        let depth = home.text(&["depth"]);
        assert!(
            depth.contains("no connection") && depth.contains("the last was 6.5 metres") && depth.ends_with(" ago."),
            "{depth}"
        );
        assert!(home.text(&["engine"]).contains("100 hours"));
        assert!(home.text(&["history", "max depth", "1h"]).contains("was 6.5 metres"));
        assert!(home.text(&["trail"]).contains("\tdepth_state\t"));
    };
    check();
    let _daemon = home.serve(&[]);
    check();
}

#[test]
fn a_daemon_that_is_killed_has_written_behind() {
    let home = Home::new();
    let sim = home.sim(&["--replay", &sounding(&home, 6.5)]);
    let daemon = home.serve(&["--signalk", &sim.url("")]);
    let has_state = || {
        rusqlite::Connection::open(home.path("data/leadsman.db")).unwrap().query_row(
            "SELECT 1 FROM kept WHERE name = 'state'",
            [],
            |_| Ok(()),
        )
    };
    eventually("the state is saved", || has_state().is_ok());
    drop((daemon, sim));
    assert_eq!(home.json(&["depth"])["below_keel_m"], 6.5);
}

#[test]
fn a_database_is_one_boat_s_and_one_daemon_s() {
    let home = Home::new();
    let (ours, theirs) = (home.sim(&["--replay", &sounding(&home, 6.5)]), home.sim(&[]));
    let daemon = home.serve(&["--signalk", &ours.url("")]);
    assert!(home.error(&["serve"]).contains("another `leadsman serve`"));
    assert!(home.json(&["depth", "--signalk", &theirs.url("")])["below_keel_m"].as_f64().unwrap() > 100.0);
    assert_eq!(home.json(&["depth"])["below_keel_m"], 6.5);
    daemon.stop();

    let stored = std::fs::read(home.path("data/leadsman.db")).unwrap();
    assert!(home.error(&["serve", "--signalk", &theirs.url("")]).contains("holds the history of the boat at"));
    home.serve(&["--demo"]).stop();
    assert!(std::fs::read(home.path("data/leadsman.db")).unwrap() == stored);

    // The owner can say that the boat has a new address.
    home.text(&["setup", "--signalk", &theirs.url("")]);
    let _daemon = home.serve(&[]);
    assert!(home.text(&["history", "min depth", "1h"]).contains("was 6.5 metres"));
}

#[test]
fn a_newer_database_is_refused_untouched() {
    let home = Home::new();
    let sim = home.sim(&[]);
    home.serve(&["--signalk", &sim.url("")]).stop();
    let file = home.path("data/leadsman.db");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let stored = std::fs::read(&file).unwrap();
    assert!(home.error(&["serve", "--signalk", &sim.url("")]).contains("newer leadsman"));
    assert!(std::fs::read(&file).unwrap() == stored);
}

#[test]
fn a_damaged_database_is_set_aside_and_answers_go_on() {
    let home = Home::new();
    home.write("data/leadsman.db", "x".repeat(5000));
    let sim = home.sim(&["--replay", &sounding(&home, 6.5)]);
    let _daemon = home.serve(&["--signalk", &sim.url("")]);
    assert_eq!(home.json(&["depth"])["below_keel_m"], 6.5);
    assert!(home.text(&["check"]).contains("damaged"));
    let kept = home
        .path("data")
        .read_dir()
        .unwrap()
        .flatten()
        .find(|file| file.file_name().to_string_lossy().starts_with("damaged"));
    assert_eq!(std::fs::read(kept.unwrap().path()).unwrap().len(), 5000);
}

#[test]
fn the_anchor_watch_survives_a_restart_and_a_lost_link_is_an_alarm() {
    let home = Home::new();
    let sim = home.sim(&[]);
    let daemon = home.serve(&["--signalk", &sim.url("")]);
    home.text(&["anchor", "set", "1500"]);
    daemon.stop();
    let _daemon = home.serve(&[]);
    assert_eq!(home.json(&["anchor"])["radius_m"], 1500.0);
    drop(sim);
    eventually("the link is down", || home.json(&["depth"])["link"] == "down");
    assert_eq!(home.json(&["depth"])["stale"], true);
    eventually("the alarm is raised", || home.json(&["alarms"])["alarms"][0]["path"] == "leadsman.anchor.noFix");
}
