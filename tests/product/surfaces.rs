//! MCP, the chat API, Wyoming, the file bridge and the page, spoken to directly.

use crate::support::{Home, Log, Running, Talker, at, eventually};
use reqwest::blocking::Client;
use serde_json::{Value as Json, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

const DEPTH: &str = "The depth is 3.2 metres under the keel.";

pub fn boat(home: &Home) -> String {
    let own = json!({
        "navigation.position": at(10.0, 10.0), "environment.depth.belowKeel": 3.2,
        "tanks.fuel.0.name": "<img src=x>", "tanks.fuel.0.currentLevel": 0.5,
        "notifications.x": { "state": "warn", "message": "<script>alert(1)</script> is here" },
    });
    Log::new().send(10, "bus", json!({ "environment.wind.speedTrue": 4.0 })).send(600, "bus", own).save(home)
}

fn rpc(method: &str, params: Json) -> Json {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn call(tool: &str, arguments: Json) -> Json {
    rpc("tools/call", json!({ "name": tool, "arguments": arguments }))
}

pub fn mcp(home: &Home, arguments: &[&str]) -> Talker {
    let mut server = Talker::start(home.command(&[&["mcp"], arguments].concat()));
    let hello = json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    assert_eq!(server.exchange(rpc("initialize", hello))["result"]["protocolVersion"], "2024-11-05");
    server.tell(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    server
}

pub fn tools(server: &mut Talker) -> Json {
    server.exchange(rpc("tools/list", json!({})))["result"]["tools"].take()
}

fn text(reply: &Json) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

#[test]
fn the_catalogue_is_flat_small_and_stable() {
    let all = tools(&mut mcp(&Home::new(), &["--demo"]));
    insta::assert_snapshot!(all.as_array().unwrap().iter().map(Json::to_string).collect::<Vec<_>>().join("\n"));
    assert!(all.as_array().unwrap().len() == 17 && all.to_string().len() <= 3419);
    assert!(tools(&mut mcp(&Home::new(), &["--demo", "--tools", "ask"])).to_string().len() <= 341);
}

#[test]
fn mcp_on_stdio_answers_and_gives_errors_that_a_model_can_read() {
    let home = Home::new();
    let mut server = mcp(&home, &["--replay", &boat(&home)]);
    assert_eq!(text(&server.exchange(call("depth_state", json!({})))), "The depth is 3.2 m under the keel.");
    assert_eq!(text(&server.exchange(call("ask", json!({ "question": "how deep is it" })))), DEPTH);
    assert!(text(&server.exchange(call("ask", json!({ "question": "in feet?" })))).contains("10.5 feet"));
    for bad in [
        call("read_sensor", json!({})),
        call("battery_state", json!({ "name": "x" })),
        call("ask", json!({ "question": 4 })),
    ] {
        assert_eq!(server.exchange(bad)["result"]["isError"], true);
    }
    assert!(server.exchange(call("launch", json!({})))["error"].is_object());
}

#[test]
fn mcp_on_stdio_uses_the_daemon_and_outlives_its_restart() {
    let home = Home::new();
    let daemon = home.serve(&["--replay", &boat(&home)]);
    let mut server = mcp(&home, &[]);
    assert!(text(&server.exchange(call("depth_state", json!({})))).contains("3.2 m"));
    drop(daemon);
    assert_eq!(server.exchange(call("depth_state", json!({})))["result"]["isError"], true);
    let _daemon = home.serve(&["--replay", &boat(&home)]);
    assert!(text(&server.exchange(call("depth_state", json!({})))).contains("3.2 m"));
}

pub fn post(daemon: &Running, path: &str, body: &Json) -> reqwest::blocking::Response {
    Client::new()
        .post(daemon.url(path))
        .header("Accept", "application/json, text/event-stream")
        .json(body)
        .send()
        .unwrap()
}

#[test]
fn the_chat_api_follows_up_and_streams() {
    let home = Home::new();
    let daemon = home.serve(&["--replay", &boat(&home)]);
    let user = |content: Json| json!({ "role": "user", "content": content });
    let chat = |body: Json| post(&daemon, "/v1/chat/completions", &body);
    let said = |body: Json| {
        chat(body).json::<Json>().unwrap()["choices"][0]["message"]["content"].as_str().unwrap().to_owned()
    };
    assert_eq!(
        said(
            json!({ "messages": [{ "role": "system", "content": "Be brief" }, user(json!([{ "type": "text", "text": "depth" }]))] })
        ),
        DEPTH
    );
    assert!(said(json!({ "messages": [user(json!("how deep is it")), { "role": "assistant", "content": null }, user(json!("in feet?"))] })).contains("10.5 feet"));
    assert!(
        said(json!({ "messages": [user(json!("What is the capital of Peru?"))], "tools": [{}], "max_tokens": 3 }))
            .starts_with("I can't")
    );

    let events = chat(
        json!({ "messages": [user(json!("depth"))], "stream": true, "stream_options": { "include_usage": true } }),
    )
    .text()
    .unwrap();
    let events: Vec<_> = events.split_terminator("\n\n").map(|event| event.strip_prefix("data: ").unwrap()).collect();
    assert!(
        events[0].contains(DEPTH)
            && events[1].contains("\"stop\"")
            && events[2].contains("\"usage\"")
            && events[3] == "[DONE]"
    );
    assert_eq!(chat(json!({ "messages": [] })).status(), 400);

    let before = home.text(&["trail"]);
    said(json!({ "messages": [user(json!("### Task:\nGive a title for: depth"))] }));
    assert_eq!(home.text(&["trail"]), before);
}

/// On a connection of its own, as Home Assistant does it.
pub fn wyoming(port: u16, event: &str) -> Option<(Json, Json)> {
    let mut stream = BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap());
    stream.get_mut().write_all(event.as_bytes()).ok()?;
    let mut line = String::new();
    stream.read_line(&mut line).ok()?;
    let head: Json = serde_json::from_str(&line).ok()?;
    let mut data = vec![0; head["data_length"].as_u64().unwrap() as usize];
    stream.read_exact(&mut data).unwrap();
    Some((head["type"].clone(), serde_json::from_slice(&data).unwrap()))
}

#[test]
fn wyoming_takes_both_forms_of_event_and_keeps_conversations_apart() {
    let home = Home::new();
    let daemon = home.serve(&["--replay", &boat(&home), "--wyoming", "127.0.0.1:0"]);
    let port = daemon.ports[1];
    let data = |text: &str, id: &str| json!({ "text": text, "context": { "conversation_id": id } });
    let inline = |text, id| {
        wyoming(port, &format!("{}\n", json!({ "type": "transcript", "data": data(text, id) }))).unwrap().1["text"]
            .to_string()
    };
    assert_eq!(
        wyoming(port, "{\"type\":\"describe\"}\n").unwrap().1["handle"][0]["models"][0]["languages"],
        json!(["en"])
    );
    let block = data("depth", "a").to_string();
    let (kind, reply) =
        wyoming(port, &format!("{}\n{block}", json!({ "type": "transcript", "data_length": block.len() }))).unwrap();
    assert_eq!((kind, &reply["text"]), (json!("handled"), &json!(DEPTH)));
    assert!(inline("fuel level", "b").contains("50 percent"));
    assert!(inline("in feet", "a").contains("10.5 feet"));
    assert_eq!(wyoming(port, "{\"type\":\"transcript\",\"data_length\":99999999999}\n").unwrap().0, "error");
}

#[test]
fn the_bridge_answers_files_and_follows_no_link() {
    let (home, agent) = (Home::new(), Home::new());
    let bridge = home.path("bridge").display().to_string();
    let _daemon = home.serve(&["--replay", &boat(&home), "--bridge", &bridge]);
    assert_eq!(agent.text(&["depth", "--bridge", &bridge]), DEPTH);
    assert!(agent.converse(&["--bridge", &bridge], "depth\nin feet")[1]["answer"].to_string().contains("10.5 feet"));
    assert!(agent.error(&["anchor", "clear", "--bridge", &bridge]).contains("only reads"));

    let outside = home.write("outside.json", r#"{"call":{"tool":"depth_state"}}"#);
    let precious = home.write("precious", "untouched");
    std::os::unix::fs::symlink(&precious, home.path("bridge/linked.reply")).unwrap();
    std::os::unix::fs::symlink(outside, home.path("bridge/linked.request")).unwrap();
    eventually("it is answered", || !home.path("bridge/linked.reply").is_symlink());
    assert!(std::fs::read_to_string(home.path("bridge/linked.reply")).unwrap().contains("can't read the request"));
    assert_eq!(std::fs::read_to_string(precious).unwrap(), "untouched");
}

#[test]
fn the_page_marks_stale_readings_and_lets_no_markup_through() {
    let home = Home::new();
    let daemon = home.serve(&["--replay", &boat(&home)]);
    let page = reqwest::blocking::get(daemon.url("/")).unwrap().text().unwrap();
    assert!(
        page.contains("<b>3.2</b>") && page.contains("Stale: last 10 min ago") && page.contains("is here"),
        "{page}"
    );
    assert!(!page.contains("<img") && page.matches("<script").count() == 1 && !page.contains("://"));
    let plot = reqwest::blocking::get(daemon.url("/plot?what=%3Cvideo%3E&period=1h")).unwrap().text().unwrap();
    assert!(plot.contains("&lt;video&gt;"), "{plot}");
}
