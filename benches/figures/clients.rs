//! A daemon to measure, and a client for each of its surfaces.

use super::{LEADSMAN, proc_number};
use anyhow::{Context, Result, ensure};
use serde_json::{Value as Json, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Process {
    pub fn mebibytes(&self) -> Result<f64> {
        Ok(proc_number(self.0.id(), "status", "VmRSS:")? / 1024.0)
    }
}

pub struct Mcp {
    pub process: Process,
    replies: BufReader<ChildStdout>,
}

impl Mcp {
    pub fn start(mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut server =
            Self { replies: BufReader::new(child.stdout.take().context("no output")?), process: Process(child) };
        server.request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } }))?;
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(server)
    }

    fn send(&mut self, message: Json) -> Result<()> {
        Ok(self.process.0.stdin.as_mut().context("no input")?.write_all(format!("{message}\n").as_bytes())?)
    }

    pub fn request(&mut self, method: &str, params: Json) -> Result<Json> {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str::<Json>(&line)?["result"].take())
    }

    pub fn call(&mut self, tool: &str, arguments: Json) -> Result<String> {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        ensure!(result["isError"] != true, "{tool}: {result}");
        Ok(result["content"][0]["text"].as_str().context("no text")?.to_owned())
    }
}

pub struct Daemon<'a> {
    pub process: Process,
    data: &'a Path,
    pub http: SocketAddr,
    wyoming: SocketAddr,
}

/// On the router alone, whichever language models have been fetched.
pub fn leadsman(data: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(LEADSMAN);
    command.args(arguments).env("LEADSMAN_DATA", data).env("LEADSMAN_LOCAL_MODEL", "off").env_remove("SIGNALK_URL");
    command.stderr(Stdio::null());
    command
}

impl<'a> Daemon<'a> {
    pub fn start(data: &'a Path, server: &str) -> Result<Self> {
        let free = || TcpListener::bind("127.0.0.1:0")?.local_addr();
        let (http, wyoming) = (free()?, free()?);
        let mut serve = leadsman(
            data,
            &["serve", "--signalk", server, "--listen", &http.to_string(), "--wyoming", &wyoming.to_string()],
        );
        let daemon =
            Self { process: Process(serve.arg("--bridge").arg(data.join("bridge")).spawn()?), data, http, wyoming };
        std::thread::sleep(Duration::from_secs(4));
        daemon.shell(&["ask", "depth"])?;
        Ok(daemon)
    }

    pub fn shell(&self, arguments: &[&str]) -> Result<()> {
        let ran = leadsman(self.data, arguments).output()?;
        ensure!(ran.status.success(), "{arguments:?}: {ran:?}");
        Ok(())
    }

    pub fn mcp(&self) -> Result<Mcp> {
        Mcp::start(leadsman(self.data, &["mcp"]))
    }

    pub fn bridge(&self, request: &Json) -> Result<()> {
        let file = |ending: &str| self.data.join("bridge/bench").with_extension(ending);
        std::fs::write(file("draft"), request.to_string())?;
        std::fs::rename(file("draft"), file("request"))?;
        while std::fs::remove_file(file("reply")).is_err() {
            std::thread::yield_now();
        }
        Ok(())
    }

    /// On a new connection, as Home Assistant does it.
    pub fn wyoming(&self, question: &str) -> Result<()> {
        let mut stream = TcpStream::connect(self.wyoming)?;
        stream.write_all(format!("{}\n", json!({ "type": "transcript", "data": { "text": question } })).as_bytes())?;
        let mut head = String::new();
        BufReader::new(stream).read_line(&mut head)?;
        ensure!(head.contains("\"handled"), "{head}");
        Ok(())
    }
}

/// One kept connection, with none of the threads that a full client would time too.
pub struct Http(BufReader<TcpStream>);

impl Http {
    pub fn to(address: SocketAddr) -> Result<Self> {
        Ok(Self(BufReader::new(TcpStream::connect(address)?)))
    }

    /// With no body it is a GET.
    pub fn send(&mut self, path: &str, body: Option<Json>) -> Result<()> {
        let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
        let headers =
            "Host: localhost\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream";
        let request = format!("{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        self.0.get_mut().write_all(request.as_bytes())?;
        let head: Vec<String> =
            self.0.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        ensure!(head.first().is_some_and(|status| status.contains(" 200 ")), "{path}: {head:?}");
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).context("no length")?;
        Ok(self.0.read_exact(&mut vec![0; length.parse()?])?)
    }

    pub fn chat(&mut self, question: &str) -> Result<()> {
        self.send("/v1/chat/completions", Some(json!({ "messages": [{ "role": "user", "content": question }] })))
    }
}
