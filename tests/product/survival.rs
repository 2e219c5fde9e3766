//! A server that misbehaves, clients that do, and files from other times and places.

use crate::puppet::Puppet;
use crate::support::{Home, NOON, Said, at, eventually, project};
use leadsman::boat::State;
use leadsman::store::{Archive, History, Writer};
use leadsman::vessel::Limits;
use serde_json::json;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;

const DEPTH: &str = "environment.depth.belowKeel";

#[test]
fn a_revoked_token_leaves_no_old_reading_live() {
    let (home, server) = (Home::new(), Puppet::start());
    home.write("config.toml", "[signalk]\ntoken = 'good'");
    *server.strings.token.lock() = Some("good".into());
    server.send(json!({ DEPTH: 4.5 }));
    let _daemon = home.serve(&["--signalk", &server.url]);
    assert_eq!(home.json(&["depth"])["stale"], false);
    *server.strings.token.lock() = Some("another".into());
    server.hang_up();
    eventually("it is locked out", || home.json(&["depth"])["link"] == "needs_access");
    Said(home.text(&["ask", "how deep is it"]))
        .has("needs access")
        .has("the last was 4.5 metres")
        .has("leadsman setup");
}

#[test]
fn a_new_vessel_id_keeps_the_history_and_the_owner_is_told() {
    let (home, server) = (Home::new(), Puppet::start());
    server.send(json!({ DEPTH: 4.5 }));
    let daemon = home.serve(&["--signalk", &server.url]);
    Said(home.text(&["check"])).lacks("boat's id");
    daemon.stop();
    *server.strings.id.lock() = "vessels.urn:mrn:imo:mmsi:235000001".into();
    server.send(json!({ DEPTH: 7.5 }));
    let _daemon = home.serve(&[]);
    assert_eq!(home.json(&["depth"])["below_keel_m"], 7.5);
    Said(home.text(&["check"])).has("changed this boat's id");
    Said(home.text(&["history", "min depth", "1h"])).has("4.5 metres");
}

#[test]
fn an_active_route_s_waypoints_come_from_the_resources() {
    let (home, server) = (Home::new(), Puppet::start());
    server.send(json!({
        "navigation.position": at(50.0, -4.0),
        "navigation.courseGreatCircle.activeRoute.href": "/resources/routes/home",
        "navigation.courseGreatCircle.nextPoint.position": at(50.1, -4.0),
    }));
    let _daemon = home.serve(&["--signalk", &server.url]);
    eventually("they are fetched", || home.json(&["route"])["waypoints"][2]["latitude"] == 50.5);
}

#[test]
fn slow_silent_and_oversized_clients_harm_no_other() {
    let home = Home::new();
    let bridge = home.path("bridge").to_str().unwrap().to_owned();
    home.write("config.toml", "[mcp]\nservers = 'mcp.json'");
    home.write("mcp.json", json!({ "mcpServers": { "mute": { "command": "sleep", "args": ["30"] } } }).to_string());
    let daemon = home.serve(&["--demo", "--wyoming", "127.0.0.1:0", "--bridge", &bridge]);
    let connect = |index: usize| TcpStream::connect(("127.0.0.1", daemon.ports[index])).unwrap();
    let unfinished = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\n{";
    let never_read = "GET /page.css HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1000);
    let (huge, flood) = ("x".repeat(1 << 17), "[\"cli\",{\"call\":{\"tool\":\"list_paths\"}}]\n".repeat(1000));
    let mut held: Vec<Box<dyn Write>> = Vec::new();
    for (index, text) in
        [(0, unfinished), (0, &never_read), (0, &huge), (1, "{\"type\":\"x\",\"payload_length\":9000}\n"), (1, &huge)]
    {
        for _ in 0..20 {
            let mut stream = connect(index);
            _ = stream.write_all(text.as_bytes());
            held.push(Box::new(stream));
        }
    }
    for text in ["[", &huge, &flood] {
        let mut stream = UnixStream::connect(home.path("data/leadsman.sock")).unwrap();
        _ = stream.write_all(text.as_bytes());
        held.push(Box::new(stream));
    }
    held.extend((0..300).map(|_| Box::new(connect(1)) as _));
    home.write("bridge/huge.request", &huge);
    std::fs::rename(home.write("slow", r#"{"servers":"mute"}"#), home.path("bridge/slow.request")).unwrap();
    eventually("the slow request is taken", || !home.path("bridge/slow.request").exists());

    Said(home.text(&["depth", "--bridge", &bridge])).has("under the keel");
    assert!(!home.path("bridge/slow.reply").exists());
    Said(home.text(&["depth"])).has("under the keel");
    assert!(reqwest::blocking::get(daemon.url("/live")).unwrap().status().is_success());
    let (mut wyoming, mut reply) = (connect(1), [0; 14]);
    wyoming.write_all(b"{\"type\":\"ping\"}\n").unwrap();
    wyoming.read_exact(&mut reply).unwrap();
    assert_eq!(&reply, br#"{"type":"pong""#);
}

#[test]
fn an_address_or_a_file_that_is_missing_at_boot_stops_no_watch() {
    let home = Home::new();
    home.write("config.toml", "[mcp]\nservers = 'gone.json'");
    // The address is one that is kept for documentation, so no machine has it.
    let _daemon = home.start(&["serve", "--demo", "--listen", "192.0.2.1:3737"], "serving");
    Said(home.text(&["check"])).has("waiting for this machine to have the address").has("can't read the servers");
}

#[test]
fn paths_and_contacts_are_bounded() {
    let mut state = State::new(Limits::default());
    for index in 0..12_000 {
        let values = |path: String| json!([{ "values": [{ "path": path, "value": 1 }] }]);
        state.replay(NOON, &json!({ "updates": values(format!("sensors.s{index}")) }).to_string());
        let context = format!("vessels.urn:mrn:imo:mmsi:{}", 244_000_000 + index);
        state.replay(
            NOON,
            &json!({ "context": context, "updates": values("navigation.speedOverGround".into()) }).to_string(),
        );
    }
    let now = state.vessel.at(NOON);
    assert_eq!((now.channels().count(), now.contacts().count()), (10_000, 10_000));
}

#[test]
fn the_oldest_conversation_makes_room() {
    let home = Home::new();
    let (daemon, client) = (home.serve(&["--demo"]), reqwest::blocking::Client::new());
    let ask = |conversation: usize, question: &str| {
        let request = json!({ "ask": { "question": question, "conversation": conversation.to_string() } });
        Said(client.post(daemon.url("/api")).json(&request).send().unwrap().text().unwrap())
    };
    (0..300).for_each(|conversation| _ = ask(conversation, "what is the sea temperature"));
    ask(299, "in fahrenheit?").has("sea temperature is 57");
    ask(0, "in fahrenheit?").lacks(r#""text":"The sea temperature is 57"#);
}

#[test]
fn settings_saved_on_windows_read_the_same() {
    let home = Home::new();
    home.write("config.toml", "\u{feff}[units]\r\n\r\ndepth = \"feet\"\r\n");
    Said(home.text(&["depth", "--demo"])).has("feet");
}

/// The store wrote a reading of the barometer for each hour of the 40 days before 1 May 2026. The daemon then ran on
/// 1 May, 9 June and 10 June. Every release must pass this as it stands.
#[test]
fn a_database_of_format_1_opens_whole() {
    let home = Home::new();
    let file = home.write("data/leadsman.db", std::fs::read(project("tests/formats/1.db")).unwrap());
    let gone = Puppet::start().url;
    drop(Writer::open(file.as_ref(), &gone, 1 << 30).unwrap());
    Said(home.text(&["engine"])).has("1234 hours");
    Said(home.text(&["depth"])).has("the last was 6.5 metres");
    Said(home.text(&["trail"])).has("2026-05-01T.*\tdepth_state\t");

    let archive = Archive::open(file.as_ref()).unwrap().unwrap();
    let history = History { recent: &archive.recent().unwrap(), archive: Some(&parking_lot::Mutex::new(archive)) };
    let day = |at: i64| leadsman::measure::timestamp(at).strftime("%F").to_string();
    let depths: Vec<_> =
        history.buckets(DEPTH, 0, 2 * NOON).unwrap().iter().map(|bucket| (day(bucket.start()), bucket.mean)).collect();
    // Each run spans two minutes.
    let runs = [("2026-05-01", 4.5), ("2026-06-09", 5.5), ("2026-06-10", 6.5)];
    assert_eq!(depths, runs.map(|(day, depth)| vec![(day.to_owned(), depth); 2]).concat());
    let pressures = history.buckets("environment.outside.pressure", 0, 2 * NOON).unwrap();
    assert!(pressures.len() == 40 * 24 && pressures.iter().all(|bucket| bucket.mean == 101_300.0));
    assert_eq!(history.events(0, 2 * NOON).unwrap()[0].about, "Bilge water high");
}
