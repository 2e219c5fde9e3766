//! Runs the binary, apart from the settings and data of whoever runs the tests.

use regex::Regex;
use serde_json::{Value as Json, json};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// 2026-06-10T12:00:00Z.
pub const NOON: i64 = 1_781_092_800_000;
pub const OWN: &str = "vessels.urn:mrn:signalk:uuid:00000000-0000-4000-8000-000000000001";

/// A user's machine.
pub struct Home {
    folder: TempDir,
    model: String,
}

impl Home {
    pub fn new() -> Self {
        let home = Self { folder: tempfile::tempdir().unwrap(), model: "off".into() };
        home.write("config.toml", "");
        home
    }

    /// Without this, no local model is used, whichever have been fetched.
    pub fn with_model(self, name: &str) -> Self {
        Self { model: name.into(), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name).to_str().unwrap().to_owned()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_leadsman"));
        command
            .args(arguments)
            .env("LEADSMAN_DATA", self.path("data"))
            .env("LEADSMAN_CONFIG", self.path("config.toml"))
            .env("LEADSMAN_LOCAL_MODEL", &self.model);
        for variable in ["SIGNALK_URL", "SIGNALK_TOKEN", "LEADSMAN_BRIDGE", "LEADSMAN_CLOUD_KEY"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// What a command that must succeed prints.
    pub fn text(&self, arguments: &[&str]) -> String {
        succeeded(self.run(arguments))
    }

    pub fn json(&self, arguments: &[&str]) -> Json {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// What a command that must fail with code 1 prints as its error.
    pub fn error(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// The reply to each line that is not blank.
    pub fn converse(&self, boat: &[&str], lines: &str) -> Vec<Json> {
        let mut command = self.command(&[&["ask", "--json"], boat].concat());
        let input = std::fs::File::open(self.write("questions.txt", lines)).unwrap();
        succeeded(command.stdin(input).output().unwrap())
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Starts a command that logs an address, and waits until it has logged `ready`.
    pub fn start(&self, arguments: &[&str], ready: &str) -> Running {
        Running::start(self.command(arguments), ready)
    }

    pub fn serve(&self, arguments: &[&str]) -> Running {
        self.start(&[&["serve", "--listen", "127.0.0.1:0"], arguments].concat(), "serving")
    }

    pub fn sim(&self, arguments: &[&str]) -> Running {
        self.start(&[&["sim", "--listen", "127.0.0.1:0"], arguments].concat(), "playing")
    }
}

pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

pub struct Running {
    pub child: Child,
    /// The ports that it has logged, in order.
    pub ports: Vec<u16>,
}

impl Running {
    pub fn start(mut command: Command, ready: &str) -> Self {
        let mut running = Self { child: command.stderr(Stdio::piped()).spawn().unwrap(), ports: Vec::new() };
        let mut lines = BufReader::new(running.child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let (port, mut log) = (Regex::new(r" at \S+:(\d+)$").unwrap(), String::new());
        while !log.contains(ready) {
            let line = lines.next().unwrap_or_else(|| panic!("it ended early: {log}"));
            running.ports.extend(port.captures(&line).map(|found| found[1].parse::<u16>().unwrap()));
            log += &line;
        }
        std::thread::spawn(move || lines.for_each(drop));
        running
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.ports[0])
    }

    /// By SIGTERM.
    pub fn stop(mut self) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), rustix::process::Signal::TERM)
            .unwrap();
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Waits for something that must come to be.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(90), "never: {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub fn stamp(at: i64) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap().to_string()
}

/// An update of paths and values.
pub fn update(source: &str, at: i64, values: &Json) -> Json {
    let values: Vec<_> =
        values.as_object().unwrap().iter().map(|(path, value)| json!({ "path": path, "value": value })).collect();
    json!({ "$source": source, "timestamp": stamp(at), "values": values })
}

/// A recording in the making. Times are seconds from its hello.
pub struct Log {
    pub text: String,
    start: i64,
}

impl Log {
    pub fn new() -> Self {
        Self::starting(NOON)
    }

    pub fn starting(start: i64) -> Self {
        Self { text: String::new(), start }.hello(0)
    }

    pub fn hello(self, second: i64) -> Self {
        let hello =
            json!({ "name": "test", "version": "2.38.0", "self": OWN, "timestamp": stamp(self.start + second * 1000) });
        self.raw(second, &hello.to_string())
    }

    pub fn raw(mut self, second: i64, message: &str) -> Self {
        self.text += &format!("{};I;{message}\n", self.start + second * 1000);
        self
    }

    pub fn send(self, second: i64, source: &str, values: Json) -> Self {
        self.stamped(second, second, source, values)
    }

    pub fn stamped(self, second: i64, stamped: i64, source: &str, values: Json) -> Self {
        let update = update(source, self.start + stamped * 1000, &values);
        self.raw(second, &json!({ "updates": [update] }).to_string())
    }

    pub fn ship(self, second: i64, mmsi: u32, values: Json) -> Self {
        let update = update("ais", self.start + second * 1000, &values);
        self.raw(
            second,
            &json!({ "context": format!("vessels.urn:mrn:imo:mmsi:{mmsi}"), "updates": [update] }).to_string(),
        )
    }

    pub fn each(self, seconds: impl IntoIterator<Item = i64>, values: impl Fn(i64) -> Json) -> Self {
        seconds.into_iter().fold(self, |log, second| log.send(second, "bus", values(second)))
    }

    pub fn save(&self, home: &Home) -> String {
        home.write("boat.log", &self.text)
    }

    /// What a command prints for this boat.
    pub fn text_of(&self, arguments: &[&str]) -> Said {
        let home = Home::new();
        Said(home.text(&[arguments, &["--replay", &self.save(&home)]].concat()))
    }

    pub fn json_of(&self, arguments: &[&str]) -> Json {
        serde_json::from_str(&self.text_of(&[arguments, &["--json"]].concat()).0).unwrap()
    }

    pub fn ask(&self, question: &str) -> Said {
        self.text_of(&["ask", question])
    }
}

pub struct Said(pub String);

impl Said {
    fn matches(&self, pattern: &str) -> bool {
        Regex::new(&format!("(?i){pattern}")).unwrap().is_match(&self.0)
    }

    #[track_caller]
    pub fn has(self, pattern: &str) -> Self {
        assert!(self.matches(pattern), "/{pattern}/ is not in: {}", self.0);
        self
    }

    #[track_caller]
    pub fn lacks(self, pattern: &str) -> Self {
        assert!(!self.matches(pattern), "/{pattern}/ is in: {}", self.0);
        self
    }
}

pub fn at(latitude: f64, longitude: f64) -> Json {
    json!({ "latitude": latitude, "longitude": longitude })
}

/// A child that speaks lines of JSON on standard input and output.
pub struct Talker {
    pub child: Child,
    replies: BufReader<std::process::ChildStdout>,
}

impl Talker {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn tell(&mut self, line: impl std::fmt::Display) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn exchange(&mut self, line: impl std::fmt::Display) -> Json {
        self.tell(line);
        self.reply()
    }

    pub fn reply(&mut self) -> Json {
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap_or_else(|_| panic!("no JSON: {reply:?}"))
    }
}

impl Drop for Talker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

/// Serves on loopback until the runtime is dropped, and gives the address.
pub fn host(routes: axum::Router) -> (String, tokio::runtime::Runtime) {
    let runtime = runtime();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(async { axum::serve(listener, routes).await });
    (url, runtime)
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
