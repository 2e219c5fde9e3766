//! The gate: who gets in, to what, and what is noted.

use crate::support::{Home, Running};
use crate::surfaces::{boat, call, mcp, post, tools, wyoming};
use reqwest::blocking::Client;
use serde_json::{Value as Json, json};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

const ROUTES: [&str; 9] = ["/", "/live", "/plot", "/page.js", "/health", "/mcp", "/api", "/v1/models", "/nowhere"];

fn status(daemon: &Running, path: &str, headers: &[(&str, &str)]) -> u16 {
    let request = Client::new().get(daemon.url(path));
    headers
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, *value))
        .send()
        .unwrap()
        .status()
        .as_u16()
}

#[test]
fn host_and_origin_are_checked_on_every_route() {
    let home = Home::new();
    let daemon = home.serve(&["--demo"]);
    for route in ROUTES {
        for header in [
            ("Host", "attacker.example"),
            ("Origin", "http://attacker.example"),
            ("Origin", "null"),
            ("Origin", "http://127.0.0.1:1"),
        ] {
            assert_eq!(status(&daemon, route, &[header]), 403, "{route} {header:?}");
        }
    }
    assert_eq!(status(&daemon, "/health", &[("Origin", &daemon.url(""))]), 200);
}

#[test]
fn off_loopback_a_token_or_an_allowed_address_is_needed() {
    let home = Home::new();
    let open = || home.start(&["serve", "--demo", "--listen", "0.0.0.0:0", "--wyoming", "0.0.0.0:0"], "serving");
    let describe = |daemon: &Running| wyoming(daemon.ports[1], "{\"type\":\"describe\"}\n");
    let daemon = open();
    for route in ROUTES {
        assert_eq!(
            status(&daemon, route, &[("Authorization", "Bearer wrong"), ("Cookie", "leadsman=")]),
            401,
            "{route}"
        );
    }
    assert_eq!(describe(&daemon), None);
    let token = home.text(&["token"]);
    assert_eq!(home.path("data/token.json").metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(status(&daemon, "/health", &[("Authorization", &format!("Bearer {token}"))]), 200);

    let browser = Client::builder().redirect(reqwest::redirect::Policy::none()).build().unwrap();
    let welcome = browser.get(daemon.url(&format!("/?token={token}"))).send().unwrap();
    let cookie = welcome.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_eq!(status(&daemon, "/", &[("Cookie", cookie)]), 200);

    drop(daemon);
    home.write("config.toml", "[serve]\nallow = [\"127.0.0.0/8\"]");
    let daemon = open();
    assert!(status(&daemon, "/health", &[]) == 200 && describe(&daemon).is_some());
}

#[test]
fn the_daemon_s_allowlist_holds_on_every_surface() {
    let home = Home::new();
    home.write("config.toml", "[serve]\ntools = [\"depth_state\", \"ask\"]");
    let daemon = home.serve(&["--replay", &boat(&home)]);
    // A client's own settings change nothing.
    home.write("config.toml", "");
    assert!(home.text(&["depth"]).contains("3.2"));
    for arguments in [&["navigation"][..], &["anchor", "set", "30"]] {
        assert!(home.error(arguments).contains("not allowed"));
    }
    let answer = home.json(&["ask", "where are we"]);
    assert!(answer["by"] == "none" && !answer["answer"].to_string().contains("north"));
    assert_eq!(tools(&mut mcp(&home, &[])).as_array().unwrap().len(), 2);
    assert_eq!(
        post(&daemon, "/mcp", &call("tank_state", json!({}))).json::<Json>().unwrap()["result"]["isError"],
        true
    );
    assert!(!reqwest::blocking::get(daemon.url("/live")).unwrap().text().unwrap().contains("tank"));
}

#[test]
fn the_trail_has_who_and_what_but_no_arguments() {
    let home = Home::new();
    let daemon = home.serve(&["--replay", &boat(&home)]);
    post(&daemon, "/mcp", &call("read_sensor", json!({ "path": "private.path" })));
    home.run(&["route"]);
    let trail = home.text(&["trail"]);
    let rows: Vec<Vec<_>> = trail.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!((rows[0][1], rows[0][2], rows[0][4]), ("mcp:127.0.0.1", "read_sensor", "ok"));
    assert!(rows[1][1].starts_with("cli:uid") && rows[1][2] == "get_route" && rows[1][4] == "failed");
    assert!(!trail.contains("private"));
}

#[test]
fn silent_and_oversized_clients_shut_nobody_out() {
    let home = Home::new();
    let daemon = home.serve(&["--replay", &boat(&home)]);
    let _silent: Vec<_> = (0..300).map(|_| TcpStream::connect(("127.0.0.1", daemon.ports[0])).unwrap()).collect();
    let _silent: Vec<_> =
        (0..300).map(|_| std::os::unix::net::UnixStream::connect(home.path("data/leadsman.sock")).unwrap()).collect();
    let huge = Client::new().post(daemon.url("/v1/chat/completions")).body(vec![b' '; 2 << 20]).send();
    assert!(huge.is_err() || huge.unwrap().status() == 413);
    assert!(status(&daemon, "/health", &[]) == 200 && home.text(&["depth"]).contains("3.2"));
}
