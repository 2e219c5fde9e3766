//! The voice, with stand-ins for the recogniser and the synthesiser: their sound is the text itself.

use crate::puppet::Puppet;
use crate::support::{Home, Said, Talker, eventually};
use leadsman::voice::{sailorly, wyoming};
use serde_json::json;
use std::os::unix::net::UnixDatagram;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};

/// Long enough to count as a question.
const BYTES: usize = 32_000;

async fn stand_in(stream: TcpStream) -> anyhow::Result<()> {
    let (mut stream, mut heard) = (BufReader::new(stream), Vec::new());
    let format = json!({ "rate": 22050, "width": 2, "channels": 1 });
    while let Some(event) = wyoming::read(&mut stream, 1 << 20).await? {
        match event.kind.as_str() {
            "audio-chunk" => heard.extend(event.payload),
            "audio-stop" => {
                wyoming::send(&mut stream, "transcript", &json!({ "text": String::from_utf8_lossy(&heard) }), &[])
                    .await?
            }
            "synthesize" => {
                let sound = format!("{:400}", event.data["text"].as_str().unwrap());
                for (kind, payload) in [("audio-start", ""), ("audio-chunk", &sound), ("audio-stop", "")] {
                    wyoming::send(&mut stream, kind, &format, payload.as_bytes()).await?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The speaker notes what it is given, and plays for as long as there is a file named `hold`.
fn equipped(settings: &str) -> (Home, tokio::runtime::Runtime) {
    let (home, runtime) = (Home::new(), crate::support::runtime());
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let (address, folder) = (listener.local_addr().unwrap(), home.path("").display().to_string());
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(stand_in(stream));
        }
    });
    let speaker =
        format!("cd {folder}; test -e broken && exit 1; tail -c +45 >> said; while test -e hold; do sleep 0.05; done");
    let devices = format!("microphone = ['cat', '{folder}/question']\nspeaker = ['sh', '-c', '{speaker}']");
    home.write(
        "config.toml",
        format!("[voice]\nrecogniser = '{address}'\nsynthesiser = '{address}'\n{devices}\n{settings}"),
    );
    (home, runtime)
}

fn said(home: &Home) -> String {
    std::fs::read_to_string(home.path("said")).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_spoken_question_gets_a_spoken_answer_and_a_new_alarm_cuts_in() {
    let ((home, _services), server) = (equipped(""), Puppet::start());
    server.send(json!({ "navigation.headingTrue": 0.1, "environment.depth.belowKeel": 4.5 }));
    let mut talk = Talker::start(home.command(&["talk", "--json", "--signalk", &server.url]));
    home.write("hold", "");
    home.write("question", format!("{:BYTES$}", "What's our heading and the depth?"));
    assert_eq!(talk.exchange("")["heard"], "What's our heading and the depth?");
    eventually("the answer begins", || said(&home).contains("zero zero six degrees true"));
    server.send(json!({ "notifications.bilge": { "state": "alarm", "message": "Bilge water high" } }));
    eventually("the alarm is announced", || said(&home).ends_with("Alarm: Bilge water high."));
    std::fs::remove_file(home.path("hold")).unwrap();
    assert_eq!(talk.reply()["answer"], "Alarm: Bilge water high.");

    home.write("question", vec![0; BYTES]);
    assert_eq!(talk.exchange("")["answer"], "I didn't hear anything.");
    std::fs::remove_file(home.path("question")).unwrap();
    Said(talk.exchange("").to_string()).has("microphone is not working");
    Said(said(&home)).lacks("keel");
}

#[test]
fn the_daemon_announces_each_alarm_once_worst_first_and_loses_none() {
    let ((home, _services), server) = (equipped("enabled = true"), Puppet::start());
    let notice = |state: &str, message: &str| json!({ "state": state, "message": message });
    home.write("broken", "");
    server.send(json!({ "notifications.a": notice("warn", "Tank is low"), "notifications.b": notice("emergency", "Smoke in cabin") }));
    let _daemon = home.serve(&["--signalk", &server.url]);
    home.write("question", vec![1; BYTES]);
    Said(String::from_utf8(home.run(&["doctor"]).stdout).unwrap())
        .has("FAULT\tspeaker")
        .has("ok\trecogniser")
        .has("ok\tmicrophone");
    eventually("the owner is told", || home.text(&["check"]).contains("I can't speak"));
    std::fs::remove_file(home.path("broken")).unwrap();
    eventually("both are said", || said(&home).ends_with("Tank is low."));
    server.hang_up();
    server.send(json!({ "notifications.a": notice("alarm", "Tank is empty") }));
    eventually("the worse one is said", || said(&home).ends_with("empty."));
    assert_eq!(said(&home), "Emergency: Smoke in cabin. Warning: Tank is low. Alarm: Tank is empty.");
}

#[test]
fn a_command_on_signal_k_is_answered_once_and_only_where_that_is_switched_on() {
    let command = |id: &str, text: &str| json!({ "voice.command": { "id": id, "text": text, "satellite": "cockpit" } });
    let (home, off, server) = (Home::new(), Home::new(), Puppet::start());
    home.write("config.toml", "[voice]\nsignalk = true");
    server.send(json!({ "environment.depth.belowKeel": 3.048 }));
    server.send(command("cached", "what time is it"));
    let _daemons = [&home, &off].map(|home| (home.serve(&["--signalk", &server.url]), home.text(&["depth"])));
    for (id, text) in [("1", "how deep is it"), ("1", "how deep is it"), ("2", "in feet?")] {
        server.send(command(id, text));
    }
    eventually("they are answered", || server.strings.said.lock().iter().any(|said| said.to_string().contains("feet")));
    let answer = |text: &str| json!({ "text": format!("The depth is {text} under the keel."), "targets": ["cockpit"] });
    assert_eq!(*server.strings.said.lock(), [answer("3 metres"), answer("10 feet")]);
}

#[test]
fn whisper_s_own_slips_are_understood() {
    let replies = Home::new().converse(
        &["--demo"],
        "Which way are we healing?\n\nWhat pointed sail are we on?\n\nWhat both fort force is it?",
    );
    for (reply, expected) in replies.iter().zip(["heeling", "reach", r"force \d"]) {
        Said(reply["answer"].to_string()).has(expected);
    }
}

#[test]
fn numbers_are_said_as_sailors_say_them() {
    for (written, spoken) in [
        (
            "Bearing 45 degrees true, 1 degree magnetic.",
            "Bearing zero four five degrees true, zero zero one degrees magnetic.",
        ),
        (
            "Heeling 12 degrees to port, at 14.5 degrees Celsius.",
            "Heeling 12 degrees to port, at 14.5 degrees Celsius.",
        ),
        (
            "5 degrees 4.25 minutes north, 61 degrees 12.0 minutes west",
            "zero five degrees, zero four decimal two five minutes north, zero six one degrees, one two decimal zero minutes west",
        ),
        ("At 09:05, 14:00 and 17:24 UTC.", "At zero nine zero five, 14 hundred and 17 24 U-T-C."),
        (
            "Channel: channel 16, call sign MZ9, MMSI 235000999",
            "Channel: channel one six, call sign Mike Zulu nine, M-M-S-I two three five zero zero zero nine nine nine",
        ),
    ] {
        assert_eq!(sailorly(written), spoken);
    }
}

#[test]
fn systemd_hears_that_it_is_ready_and_then_that_it_is_well() {
    let home = Home::new();
    let systemd = UnixDatagram::bind(home.path("notify")).unwrap();
    systemd.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        "WATCHDOG_PID=$$ exec \"$0\" serve --demo --listen 127.0.0.1:0",
        env!("CARGO_BIN_EXE_leadsman"),
    ]);
    command.envs(home.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("NOTIFY_SOCKET", home.path("notify")).env("WATCHDOG_USEC", "400000");
    let _daemon = crate::support::Running::start(command, "serving");
    for expected in ["READY=1\n", "WATCHDOG=1\n", "WATCHDOG=1\n"] {
        let mut message = [0; 64];
        let length = systemd.recv(&mut message).unwrap();
        assert_eq!(&message[..length], expected.as_bytes());
    }
}
