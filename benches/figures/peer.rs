//! MCP and the shell, beside a peer.
//!
//! `SIGNALK_URL` names the server, else `leadsman sim` stands in. `PEER_MCP` and `PEER_DEPTH` are the peer's commands
//! for its MCP server and for the depth; it must have signalk-mcp's tools.

use super::clients::{Mcp, Process};
use super::{LEADSMAN, Times};
use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use std::process::{Command, Stdio};
use std::time::Duration;

impl Mcp {
    fn catalogue(&mut self) -> Result<String> {
        let mut tools = self.request("tools/list", json!({}))?["tools"].take();
        let whole = tools.to_string();
        tools
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter_map(Json::as_object_mut)
            .for_each(|tool| _ = tool.remove("annotations"));
        let bare = tools.to_string();
        Ok(format!(
            "{} tokens, {} bytes; with annotations {} and {}",
            tokens(&bare),
            bare.len(),
            tokens(&whole),
            whole.len()
        ))
    }

    fn nine_results(&mut self) -> Result<usize> {
        let paths = [
            "environment.wind.speedTrue",
            "environment.wind.directionTrue",
            "propulsion.port.runTime",
            "tanks.freshWater.0.currentLevel",
            "navigation.position",
        ];
        let tools =
            ["depth_state", "battery_state", "get_active_alarms", "get_local_time"].map(|tool| (tool, json!({})));
        let calls = tools.into_iter().chain(paths.map(|path| ("read_sensor", json!({ "path": path }))));
        calls.map(|(tool, arguments)| Ok(tokens(&self.call(tool, arguments)?))).sum()
    }
}

fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// Milliseconds for a warm call, for a start to the first result, and for the depth from a shell.
fn measure(name: &str, server: impl Fn() -> Command, depth: impl Fn() -> Command) -> Result<[f64; 3]> {
    let cold = Times::of(11, |_| Mcp::start(server())?.call("depth_state", json!({})))?;
    let mut mcp = Mcp::start(server())?;
    Times::of(50, |_| mcp.call("depth_state", json!({})))?;
    let warm = Times::of(1000, |_| mcp.call("depth_state", json!({})))?;
    let shell = Times::of(21, |_| {
        let ran = depth().output()?;
        ensure!(ran.status.success(), "{ran:?}");
        Ok(())
    })?;
    println!("  {name}\n    catalogue: {}\n    nine results: {} tokens", mcp.catalogue()?, mcp.nine_results()?);
    println!(
        "    warm call {:.3} ms, p99 {:.3}; start to first result {:.1} ms",
        warm.median(),
        warm.p99(),
        cold.median()
    );
    println!("    depth from a shell {:.1} ms; MCP process {:.1} MiB", shell.median(), mcp.process.mebibytes()?);
    Ok([warm.median(), cold.median(), shell.median()])
}

pub fn run() -> Result<()> {
    let data = tempfile::tempdir()?;
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let url = std::env::var("SIGNALK_URL").unwrap_or(format!("http://{address}"));
    let command = |program: &str, arguments: &str| {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .env("SIGNALK_URL", &url)
            .env("LEADSMAN_DATA", data.path())
            .stderr(Stdio::null());
        command
    };
    let start = |arguments: &str| {
        command(LEADSMAN, arguments).spawn().map(Process).inspect(|_| std::thread::sleep(Duration::from_secs(3)))
    };
    let _sim = url.contains(&address).then(|| start(&format!("sim --listen {address}"))).transpose()?;
    ensure!(command(LEADSMAN, "models fetch").output()?.status.success(), "the router can't be fetched");

    let ours = |name| measure(name, || command(LEADSMAN, "mcp"), || command(LEADSMAN, "depth"));
    let alone = ours("leadsman, no daemon")?;
    let daemon = start("serve --listen 127.0.0.1:0")?;
    let served = ours("leadsman, daemon running")?;
    let mut asking = Mcp::start(command(LEADSMAN, "mcp --tools ask"))?;
    let asked = Times::of(200, |_| asking.call("ask", json!({ "question": "what was the strongest wind overnight" })))?;
    println!(
        "    --tools ask: {}; a question {:.2} ms\n    daemon with the router {:.1} MiB",
        asking.catalogue()?,
        asked.median(),
        daemon.mebibytes()?
    );

    let (rest, address) =
        (reqwest::blocking::Client::new(), format!("{url}/signalk/v1/api/vessels/self/environment/depth"));
    let bare = Times::of(1000, |_| Ok(rest.get(&address).send()?.error_for_status()?.bytes()?))?;
    println!("  the server's bare REST call {:.3} ms, p99 {:.3}", bare.median(), bare.p99());

    if let (Ok(server), Ok(depth)) = (std::env::var("PEER_MCP"), std::env::var("PEER_DEPTH")) {
        let peer = |line: &str| {
            line.split_once(' ').map_or_else(|| command(line, ""), |(program, rest)| command(program, rest))
        };
        let theirs = measure("peer", || peer(&server), || peer(&depth))?;
        for (index, name) in ["warm call", "start to first result", "depth from a shell"].into_iter().enumerate() {
            println!(
                "  {name}: {:.0} times as fast with the daemon, {:.0} without",
                theirs[index] / served[index],
                theirs[index] / alone[index]
            );
        }
    }
    Ok(())
}
