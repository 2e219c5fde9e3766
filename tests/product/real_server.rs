//! Against a real signalk-server, installed in the folder that `SIGNALK_SERVER` names. `.ci/run` runs these.

use crate::support::{Home, eventually, succeeded, update};
use reqwest::blocking::Client;
use serde_json::{Value as Json, json};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

struct Server {
    child: Child,
    port: u16,
    url: String,
}

fn installed() -> PathBuf {
    std::env::var("SIGNALK_SERVER").expect("SIGNALK_SERVER names the folder where it is installed").into()
}

fn client() -> Client {
    Client::builder().tls_danger_accept_invalid_certs(true).build().unwrap()
}

impl Server {
    /// Port 0 is any.
    fn start(home: &Home, port: u16, flags: &[&str]) -> Self {
        let is_tls = home.path("server/ssl-cert.pem").exists();
        let off: Json = "appstore mfd_webapp n2k-discovery nmea-tcp tcp plugins wasm"
            .split(' ')
            .map(|name| (name, false))
            .collect();
        home.write(
            "server/settings.json",
            json!({ "mdns": false, "ssl": is_tls, "interfaces": off, "pipedProviders": [] }).to_string(),
        );
        // Left to itself it would listen on every address. It takes a socket as from systemd, on descriptor 3.
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "exec node node_modules/.bin/signalk-server \"$@\" 3<&0 4<&1 </dev/null >/dev/null",
            "sh",
            "-c",
        ]);
        command.arg(home.path("server")).args(flags).current_dir(installed());
        command.env("LISTEN_FDS", if is_tls { "2" } else { "1" }).env("SIGNALK_DISABLE_SERVER_UPDATES", "1");
        // With TLS the second socket is its plain one, which only redirects.
        let plain = TcpListener::bind("127.0.0.1:0").unwrap();
        let child = command
            .stdin(std::os::fd::OwnedFd::from(listener))
            .stdout(std::os::fd::OwnedFd::from(plain))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let server = Self { child, port, url: format!("{}://localhost:{port}", if is_tls { "https" } else { "http" }) };
        eventually("the server answers", || server.get("/signalk").is_some());
        server
    }

    fn get(&self, path: &str) -> Option<Json> {
        client().get(format!("{}{path}", self.url)).send().ok()?.error_for_status().ok()?.json().ok()
    }

    fn depth(&self) -> Option<f64> {
        self.get("/signalk/v1/api/vessels/self/environment/depth/belowTransducer/value")?.as_f64()
    }

    fn push(&self, update: Json) {
        let (mut socket, _) = tokio_tungstenite::tungstenite::connect(format!(
            "ws://127.0.0.1:{}/signalk/v1/stream?subscribe=none",
            self.port
        ))
        .unwrap();
        socket.send(json!({ "context": "vessels.self", "updates": [update] }).to_string().into()).unwrap();
        socket.close(None).unwrap();
        while socket.read().is_ok() {}
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

#[test]
#[ignore = "needs signalk-server"]
fn ask_gives_the_depth_that_rest_gives() {
    let home = Home::new();
    home.text(&["models", "fetch"]);
    let server = Server::start(&home, 0, &["--sample-n2k-data"]);
    eventually("the sample plays", || server.depth().is_some());
    let (mut seen, mut asking) = (
        Vec::new(),
        home.command(&["ask", "--signalk", &server.url, "How deep is it?"]).stdout(Stdio::piped()).spawn().unwrap(),
    );
    // The depth changes while the question is asked.
    while asking.try_wait().unwrap().is_none() {
        seen.extend(server.depth());
    }
    let answer = String::from_utf8(asking.wait_with_output().unwrap().stdout).unwrap();
    let said: f64 =
        answer.strip_prefix("The depth is ").and_then(|rest| rest.split(' ').next()?.parse().ok()).expect(&answer);
    assert!(seen.iter().any(|depth| (depth - said).abs() <= 0.051), "{answer}");
}

#[test]
#[ignore = "needs signalk-server"]
fn a_running_client_outlives_the_server_s_death() {
    let home = Home::new();
    let server = Server::start(&home, 0, &["--sample-n2k-data"]);
    let _daemon = home.serve(&["--signalk", &server.url]);
    let is_live = || home.text(&["depth"]).starts_with("The depth is");
    eventually("the depth is live", is_live);
    server.push(update(
        "test",
        now(),
        &json!({ "notifications.bilge": { "state": "alarm", "message": "Bilge water high" } }),
    ));
    eventually("the alarm is raised", || home.text(&["alarms"]).contains("Bilge water high"));

    let port = server.port;
    drop(server);
    eventually("the loss is told", || home.text(&["depth"]).contains("no connection"));
    let _server = Server::start(&home, port, &["--sample-n2k-data"]);
    eventually("the depth is live again", is_live);
    assert!(!home.text(&["alarms"]).contains("Bilge"));
}

#[test]
#[ignore = "needs signalk-server"]
fn a_one_off_has_the_whole_cache_with_its_ages() {
    let home = Home::new();
    let server = Server::start(&home, 0, &[]);
    let many: Json = (0..3000).map(|index| (format!("sensors.many.n{index}"), index)).collect();
    server.push(update("test", now(), &many));
    server.push(update("test", now() - 1_200_000, &json!({ "environment.depth.belowTransducer": 14.0 })));
    eventually("the server has it", || server.depth().is_some());
    assert_eq!(home.json(&["paths", "sensors.many", "--signalk", &server.url])["count"], 3000);
    assert!(home.text(&["depth", "--signalk", &server.url]).contains("14 metres, 20 minutes ago"));
}

#[test]
#[ignore = "needs signalk-server"]
fn a_locked_server_needs_access_which_setup_gets() {
    let home = Home::new();
    let hash = Command::new("node")
        .args(["-p", "require('bcryptjs').hashSync('test')"])
        .current_dir(installed())
        .output()
        .unwrap();
    let admin =
        json!({ "username": "admin", "type": "admin", "password": String::from_utf8(hash.stdout).unwrap().trim() });
    home.write(
        "server/security.json",
        json!({ "secretKey": "for-this-test", "allow_readonly": false, "allowDeviceAccessRequests": true, "devices": [], "users": [admin] }).to_string(),
    );
    let server = Server::start(&home, 0, &["--securityenabled", "--sample-n2k-data"]);
    assert!(home.error(&["depth", "--signalk", &server.url]).contains("needs access"));
    assert!(home.text(&["ask", "any alarms", "--signalk", &server.url]).contains("needs access"));

    let mut setup = home.command(&["setup", "--signalk", &server.url]).stdout(Stdio::null()).spawn().unwrap();
    let login = client()
        .post(format!("{}/signalk/v1/auth/login", server.url))
        .json(&json!({ "username": "admin", "password": "test" }));
    let token = login.send().unwrap().json::<Json>().unwrap()["token"].as_str().unwrap().to_owned();
    let requests = format!("{}/skServer/security/access/requests", server.url);
    let waiting = || client().get(&requests).bearer_auth(&token).send().unwrap().json::<Json>().unwrap()[0].clone();
    eventually("access is asked for", || !waiting().is_null());
    assert_eq!(waiting()["permissions"], "readonly");
    let approval = client().put(format!("{requests}/{}/approved", waiting()["accessIdentifier"].as_str().unwrap()));
    approval
        .bearer_auth(&token)
        .json(&json!({ "permissions": "readonly", "expiration": "NEVER" }))
        .send()
        .unwrap()
        .error_for_status()
        .unwrap();
    assert!(setup.wait().unwrap().success());
    assert!(home.text(&["depth"]).starts_with("The depth is"));

    // Write access is asked for only once something needs it.
    home.write("config.toml", "[voice]\nsignalk = true");
    let mut setup = home.command(&["setup", "--signalk", &server.url]).stdout(Stdio::null()).spawn().unwrap();
    eventually("write access is asked for", || waiting()["permissions"] == "readwrite");
    setup.kill().unwrap();
    setup.wait().unwrap();

    let revoked = home.command(&["depth"]).env("SIGNALK_TOKEN", "no.longer.good").output().unwrap();
    assert!(String::from_utf8(revoked.stderr).unwrap().contains("needs access"));
}

#[test]
#[ignore = "needs signalk-server"]
fn wss_needs_a_trusted_certificate() {
    let home = Home::new();
    home.write("server/settings.json", "");
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout ssl-key.pem -out ssl-cert.pem -subj /CN=localhost \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
    assert!(
        Command::new("openssl")
            .args(request.split_whitespace())
            .current_dir(home.path("server"))
            .output()
            .unwrap()
            .status
            .success()
    );
    for file in ["server/ssl-key.pem", "server/ssl-cert.pem"] {
        std::fs::set_permissions(home.path(file), std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    }
    let server = Server::start(&home, 0, &["--sample-n2k-data"]);
    assert!(home.error(&["depth", "--signalk", &server.url]).contains("certificate"));
    let trusting = home
        .command(&["depth", "--signalk", &server.url])
        .env("SSL_CERT_FILE", home.path("server/ssl-cert.pem"))
        .output()
        .unwrap();
    assert!(succeeded(trusting).starts_with("The depth is"));
}
