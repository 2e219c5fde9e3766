//! Other MCP servers: for the cloud agent, from the shell, and audited.

use crate::cloud::{ashore, ask};
use crate::stand_in::{StandIn, call, results, say};
use crate::support::{Home, Running, project};
use serde_json::{Value as Json, json};

const SETTINGS: &str = "[mcp]\nservers = 'mcp.json'\nallow = ['tides__add_entry']";

fn write_servers(home: &Home) -> String {
    let tides = json!({ "command": "python3", "args": [project("tests/product/mock_mcp.py"), home.path("starts")] });
    let servers = json!({ "tides": tides, "gone": { "command": "/nowhere/secret-command", "args": ["secret"] } });
    home.write("mcp.json", format!("\u{feff}{}", json!({ "mcpServers": servers })))
}

fn starts(home: &Home) -> usize {
    std::fs::read_to_string(home.path("starts")).unwrap_or_default().lines().count()
}

#[test]
fn a_server_costs_a_name_until_it_is_loaded() {
    let cloud = StandIn::replying([
        say("No."),
        call("load_tool", json!({ "name": "gone" })),
        call("load_tool", json!({ "name": "tides" })),
        call("tides__wipe", json!({})),
        call("tides__high_water", json!({ "port": "Dover" })),
        say("At 14:05."),
    ]);
    let home = ashore(&cloud.url, SETTINGS);
    write_servers(&home);
    ask(&home, &["--by", "cloud", "hello"]);
    assert_eq!(starts(&home), 0);
    let reply = ask(&home, &["--by", "cloud", "when is high water at Dover"]);
    assert_eq!(reply["answer"], "From the cloud model, not the instruments: At 14:05.");

    let requests = cloud.requests();
    let theirs = |request: &Json| -> Vec<Json> {
        request["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].clone())
            .filter(|name| name.to_string().contains("__"))
            .collect()
    };
    assert_eq!(theirs(&requests[2]), [""; 0]);
    assert_eq!(theirs(&requests[3]), ["tides__high_water", "tides__add_entry"]);
    assert!(
        results(&requests[2])[0].contains("gone is not working") && results(&requests[4])[0].contains("not allowed")
    );
    assert!(results(&requests[5])[0].starts_with("high_water at Dover: 14:05"));
    assert!(!json!(requests).to_string().contains("secret") && !json!(requests).to_string().contains("mock_mcp"));
}

#[test]
fn the_shell_reaches_them_warm_and_through_the_gate() {
    let home = Home::new();
    home.write("config.toml", SETTINGS);
    write_servers(&home);
    let bridge = home.path("bridge").to_str().unwrap().to_owned();
    let mut serve = home.command(&["serve", "--demo", "--listen", "127.0.0.1:0", "--bridge", &bridge]);
    serve.env("LEADSMAN_CLOUD_KEY", "for-the-cloud-alone");
    let _daemon = Running::start(serve, "serving");
    let listed = home.text(&["servers"]);
    assert!(
        listed.contains("tides__high_water\tNext high water") && listed.contains("gone is not working"),
        "{listed}"
    );
    assert!(!listed.contains("wipe") && !listed.contains("secret"));
    assert_eq!(
        home.json(&["servers", "describe", "tides__high_water"])["parameters"]["properties"]["port"]["type"],
        "string"
    );
    let said = home.text(&["servers", "call", "tides__high_water", r#"{"port":"Brest"}"#, "--bridge", &bridge]);
    assert_eq!(said, "high_water at Brest: 14:05, None");
    assert!(home.error(&["servers", "call", "tides__wipe"]).contains("not allowed"));
    assert_eq!(starts(&home), 1);
    let trail = home.json(&["trail"]);
    let calls: Vec<_> = trail.as_array().unwrap().iter().map(|call| [&call["tool"], &call["outcome"]]).collect();
    assert_eq!(calls, [["tides__high_water", "ok"], ["tides__wipe", "refused"]]);
}

#[test]
fn audit_names_dead_servers_and_schemas_that_clients_drop() {
    let home = Home::new();
    let output = home.run(&["audit", &write_servers(&home), "--json"]);
    assert_eq!(output.status.code(), Some(1));
    let servers: Json = serde_json::from_slice(&output.stdout).unwrap();
    assert!(servers[0]["dead"].is_string());
    let tools = servers[1]["tools"].as_array().unwrap();
    let dropped: Vec<_> = tools.iter().filter(|tool| tool["faults"] != json!([])).map(|tool| &tool["tool"]).collect();
    assert_eq!(dropped, ["either", "nullable", "listing", "bare"]);
    assert_eq!(tools[0]["description"], json!({ "bytes": 15, "tokens": 3 }));
}

#[test]
fn leadsman_passes_its_own_audit_on_stdio_and_http() {
    let home = Home::new();
    let daemon = home.serve(&["--demo"]);
    let stdio = json!({ "command": env!("CARGO_BIN_EXE_leadsman"), "args": ["mcp", "--demo"], "env": { "LEADSMAN_CONFIG": "${LEADSMAN_CONFIG}" } });
    let file = home.write(
        "mcp.json",
        json!({ "mcpServers": { "a": stdio, "b": { "type": "http", "url": daemon.url("/mcp") } } }).to_string(),
    );
    for server in home.json(&["audit", &file]).as_array().unwrap() {
        assert_eq!(server["tools"].as_array().unwrap().len(), 17);
        assert!(server["deferred"]["tokens"].as_u64().unwrap() * 3 < server["eager"]["tokens"].as_u64().unwrap());
    }
}
