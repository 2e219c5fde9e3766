//! Fetching the models, and doing without them.

use crate::support::{Home, succeeded};
use std::io::{Read, Write};
use std::process::Command;

/// With an empty cache, and a hub that sends the wrong bytes.
fn unequipped(home: &Home, arguments: &[&str]) -> Command {
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = home.command(arguments);
    command
        .env("LEADSMAN_MODELS", home.path("models"))
        .env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap()));
    std::thread::spawn(move || {
        for mut client in hub.incoming().flatten() {
            _ = client.read(&mut [0; 4096]);
            _ = client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\njunk");
        }
    });
    command
}

#[test]
fn a_broken_download_is_never_used_and_ask_says_what_to_run() {
    let home = Home::new();
    let output = unequipped(&home, &["ask", "--demo", "depth"]).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && error.contains("leadsman models fetch") && error.contains("hash"),
        "{error}"
    );
    assert_eq!(home.path("models/minilm/onnx").read_dir().unwrap().count(), 0);
}

#[test]
fn tools_and_emergencies_need_no_model() {
    let home = Home::new();
    assert!(succeeded(unequipped(&home, &["depth", "--demo"]).output().unwrap()).contains("under the keel"));
    assert!(succeeded(unequipped(&home, &["ask", "--demo", "mayday"]).output().unwrap()).contains("channel 16"));
}

#[test]
fn an_owner_s_phrasings_teach_the_router() {
    let home = Home::new();
    assert!(!home.text(&["ask", "--demo", "consult the oracle of neptune"]).contains("keel"));
    home.write(
        "mine/Depth.txt",
        "consult the oracle of neptune\r\nwhat says the oracle of neptune\r\n\r\nask the neptune oracle\r\n",
    );
    home.write("config.toml", "[router]\nphrasings = \"mine\"");
    assert!(home.text(&["ask", "--demo", "consult the oracle of neptune"]).contains("under the keel"));
    home.write("mine/deepness.txt", "sound it");
    assert!(home.error(&["ask", "--demo", "depth"]).contains("deepness"));
}
