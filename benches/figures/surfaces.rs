//! Every tool, and `ask`, through every surface: on a small boat, a middling one, and a large one with a year of history.

use super::clients::{Daemon, Http};
use super::feeder::Feeder;
use super::{Times, history, router};
use anyhow::Result;
use leadsman::config::DataDir;
use leadsman::tools::TOOLS;
use serde_json::{Value as Json, json};

const RUNS: usize = 101;
const SHELL_RUNS: usize = 11;

pub fn run() -> Result<()> {
    let mut questions = router::questions()?;
    fastrand::Rng::with_seed(1).shuffle(&mut questions);
    for (paths, contacts) in [(60, 3), (200, 200), (2000, 2000)] {
        let (data, feeder) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?, Feeder::start(paths, contacts)?);
        if paths == 2000 {
            history::write_year(&DataDir(data.path().into()), &feeder.url)?;
        }
        let daemon = Daemon::start(data.path(), &feeder.url)?;
        println!(
            "  {paths} paths, {contacts} contacts; median ms\n  {:18}  shell  stdio   http bridge   page   chat wyoming",
            ""
        );
        measure(&daemon, &questions)?;
        println!("  daemon {:.0} MiB\n", daemon.process.mebibytes()?);
    }
    Ok(())
}

fn show(name: &str, times: &[Times]) {
    println!("  {name:18}{}", times.iter().map(|times| format!("{:7.2}", times.median())).collect::<String>());
}

fn measure(daemon: &Daemon, questions: &[String]) -> Result<()> {
    let (mut mcp, mut http) = (daemon.mcp()?, Http::to(daemon.http)?);
    let rpc = |tool: &str, arguments: Json| {
        Some(
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }),
        )
    };
    for tool in TOOLS {
        let (words, arguments) = match tool.name {
            "read_sensor" => (&["navigation.log"][..], json!({ "path": "navigation.log" })),
            "get_history" => (&["max wind", "last year"][..], json!({ "what": "max wind", "period": "last year" })),
            _ => (&[][..], json!({})),
        };
        let request = json!({ "call": { "tool": tool.name, "arguments": arguments } });
        let times = [
            Times::of(SHELL_RUNS, |_| daemon.shell(&[&[tool.verb], words].concat()))?,
            Times::of(RUNS, |_| mcp.call(tool.name, arguments.clone()))?,
            Times::of(RUNS, |_| http.send("/mcp", rpc(tool.name, arguments.clone())))?,
            Times::of(RUNS, |_| daemon.bridge(&request))?,
            Times::of(RUNS, |_| http.send("/api", Some(request.clone())))?,
        ];
        show(tool.name, &times);
    }
    let asked = |run: usize| json!({ "question": questions[run] });
    let times = [
        Times::of(RUNS, |run| daemon.shell(&["ask", "--", &questions[run]]))?,
        Times::of(RUNS, |run| mcp.call("ask", asked(run)))?,
        Times::of(RUNS, |run| http.send("/mcp", rpc("ask", asked(run))))?,
        Times::of(RUNS, |run| daemon.bridge(&json!({ "ask": asked(run) })))?,
        Times::of(RUNS, |run| http.send("/api", Some(json!({ "ask": asked(run) }))))?,
        Times::of(RUNS, |run| http.chat(&questions[run]))?,
        Times::of(RUNS, |run| daemon.wyoming(&questions[run]))?,
    ];
    show("ask", &times);
    show("the page, redrawn", &[Times::of(RUNS, |_| http.send("/live", None))?]);
    Ok(())
}
