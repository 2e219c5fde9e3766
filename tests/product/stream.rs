//! Following a live server, which here is `leadsman sim`.

use crate::support::{Home, Log, eventually};
use serde_json::{Value as Json, json};
use std::net::TcpListener;

pub fn sounding(home: &Home, metres: f64) -> String {
    Log::new()
        .each([0, 1], |_| json!({ "environment.depth.belowKeel": metres, "propulsion.main.runTime": 360_000 }))
        .save(home)
}

#[test]
fn an_address_is_taken_however_it_is_typed() {
    let home = Home::new();
    let sim = home.sim(&["--replay", &sounding(&home, 6.5)]);
    let port = sim.ports[0];
    for address in [
        sim.url(""),
        sim.url("/signalk/"),
        format!("127.0.0.1:{port}"),
        format!("WS://127.0.0.1:{port}/signalk/v1/stream?subscribe=self"),
    ] {
        assert_eq!(home.json(&["depth", "--signalk", &address])["below_keel_m"], 6.5, "{address}");
    }
    assert!(
        String::from_utf8(home.command(&["depth"]).env("SIGNALK_URL", sim.url("")).output().unwrap().stdout)
            .unwrap()
            .contains("6.5 metres")
    );
}

#[test]
fn the_sim_serves_rest() {
    let sim = Home::new().sim(&[]);
    let get = |path: &str| reqwest::blocking::get(sim.url(path)).unwrap();
    let found: Json = get("/signalk").json().unwrap();
    assert_eq!(found["endpoints"]["v1"]["signalk-http"], sim.url("/signalk/v1/api/"));
    let level: Json = get("/signalk/v1/api/vessels/self/tanks/fuel/0/currentLevel").json().unwrap();
    assert_eq!((&level["value"], &level["meta"]["units"]), (&json!(0.72), &json!("ratio")));
    assert_eq!(get("/signalk/v1/api/vessels/self/name").json::<Json>().unwrap(), "Sounding Line");
    assert_eq!(get("/signalk/v1/api/vessels/self/nothing").status(), 404);
}

#[test]
fn no_server_is_never_an_all_clear() {
    let home = Home::new();
    // One refuses nothing and says nothing; the other is gone.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let gone = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    assert!(home.error(&["alarms", "--signalk", &silent.local_addr().unwrap().to_string()]).contains("no connection"));
    for verb in ["alarms", "check", "traffic", "anchor", "depth"] {
        assert!(home.error(&[verb, "--signalk", &gone]).contains("no connection"), "{verb}");
    }
    assert!(home.text(&["ask", "any alarms", "--signalk", &gone]).contains("no connection"));
    assert_eq!(home.run(&["doctor", "--signalk", &gone]).status.code(), Some(1));
}

#[test]
fn a_server_that_hangs_is_noticed_and_rejoined() {
    use rustix::process::{Pid, Signal, kill_process};
    let home = Home::new();
    let sim = home.sim(&["--replay", &sounding(&home, 6.5)]);
    let _daemon = home.serve(&["--signalk", &sim.url("")]);
    assert_eq!(home.json(&["depth"])["link"], "up");
    kill_process(Pid::from_child(&sim.child), Signal::STOP).unwrap();
    eventually("the link is down", || home.json(&["depth"])["link"] == "down");
    kill_process(Pid::from_child(&sim.child), Signal::CONT).unwrap();
    eventually("the link is up", || home.json(&["depth"])["link"] == "up");
}

#[test]
fn what_is_recorded_replays() {
    let home = Home::new();
    let sim = home.sim(&["--replay", &sounding(&home, 6.5)]);
    let file = home.path("taken.log.gz").display().to_string();
    home.text(&["record", &file, "--seconds", "2", "--signalk", &sim.url("")]);
    assert!(home.error(&["record", &file, "--signalk", &sim.url("")]).contains("exists"));
    assert_eq!(home.json(&["depth", "--replay", &file])["below_keel_m"], 6.5);
}
