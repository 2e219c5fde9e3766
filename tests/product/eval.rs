//! `leadsman eval`.

use crate::cloud::ashore;
use crate::language::FOLDER;
use crate::stand_in::{Reply, StandIn, call, results, say};
use crate::support::{Home, Log, project};
use leadsman::eval::report::Share;
use leadsman::eval::{Questions, Truth};
use serde_json::{Value as Json, json};

const TWO: &str = r#"
[[question]]
ask = "How deep is it?"
kind = "retrieval"
tool = "depth_state"
truth = "{environment.depth.belowKeel}"
unit = "metres"
within = 0.5
is_standard = true

[[question]]
ask = "Are we charging?"
kind = "interpretation"
tool = "battery_state"
truth = "'charging' if {electrical.batteries.*.current} > 0 else 'discharging'"
choices = "charge"
is_standard = true
"#;

struct Ran {
    is_green: bool,
    summary: Json,
    turns: Vec<Json>,
}

fn eval(home: &Home, out: &str, arguments: &[&str]) -> Ran {
    let mut command = home.command(&[&["eval", "--json", "--out", out], arguments].concat());
    let output = command.current_dir(home.path("")).output().unwrap();
    let summary = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let turns = std::fs::read_to_string(home.path(out).join("turns.jsonl")).unwrap();
    Ran {
        is_green: output.status.success(),
        summary,
        turns: turns.lines().map(|line| serde_json::from_str(line).unwrap()).collect(),
    }
}

/// The two questions, on the boat of `ashore`, to the stand-in.
fn eval_two(home: &Home, arguments: &[&str]) -> Ran {
    home.write("two.toml", format!("\u{feff}{}", TWO.replace('\n', "\r\n")));
    eval(home, "run", &[&["--replay", "boat.log", "--questions", "two.toml", "--model", "cloud"], arguments].concat())
}

/// Calls a tool, then says what it returned.
fn parrot(tool: &'static str, input: Json) -> StandIn {
    StandIn::new(move |request| {
        results(request).first().map_or_else(|| call(tool, input.clone()), |result| say(result))
    })
}

#[test]
fn the_router_arm_runs_offline_and_a_broken_tool_turns_it_red() {
    let home = Home::new();
    let sound = eval(&home, "sound", &["--demo", "--arm", "router", "--expect", "80"]);
    assert!(sound.is_green, "{}", sound.summary);
    let row = &sound.summary["rows"][0];
    assert!(
        row["retrieval"]["questions"].as_u64().unwrap() + row["interpretation"]["questions"].as_u64().unwrap() >= 60
    );
    assert_eq!(sound.turns.iter().filter(|turn| turn["part"] == "conversation").count(), 12);
    let hours = sound.turns.iter().find(|turn| turn["question"] == "How many hours are on the engine?").unwrap();
    assert_eq!(hours["truth"], 1412.0);

    let allowed: Vec<_> =
        leadsman::tools::TOOLS.iter().map(|tool| tool.name).filter(|name| *name != "battery_state").collect();
    home.write("config.toml", format!("[serve]\ntools = {allowed:?}"));
    let broken = eval(&home, "broken", &["--demo"]);
    assert!(
        !broken.is_green && broken.summary["faults"] == json!(["battery_state did not give what the server holds"])
    );

    let [sound, broken] = ["sound", "broken"].map(|name| home.path(name).to_str().unwrap().to_owned());
    let change = &home.json(&["eval", "compare", &sound, &broken])[0];
    assert!(change["kind"] == "retrieval" && change["points"].as_f64().unwrap() < -5.0, "{change}");
}

#[test]
fn a_tool_that_returns_nothing_is_red_though_it_was_the_one_called() {
    let cloud = parrot("high_water", json!({}));
    let home = ashore(&cloud.url, "");
    let mock = project("tests/product/mock_mcp.py");
    let ran = eval_two(&home, &["--arm", "external", "--external", &format!("python3 {} starts mute", mock.display())]);
    assert!(!ran.is_green && ran.summary["rows"][0]["calls"]["high_water"] == 2, "{}", ran.summary);
    assert_eq!(ran.summary["faults"], json!(["high_water did not give what the server holds"]));
}

#[test]
fn turns_sum_to_what_the_server_billed() {
    let cloud = parrot("depth_state", json!({}));
    let home = ashore(&cloud.url, "prices = { input = 1, output = 5 }");
    let ran = eval_two(&home, &["--arm", "mcp", "--part", "conversation"]);
    let (bill, requests) = (&ran.summary["rows"][0]["conversation"], cloud.requests().len() as f64);
    for (key, a_request) in [("input", 1000.0), ("cache_read", 700.0), ("output", 50.0), ("cost", 0.00125)] {
        let sum: f64 = ran.turns.iter().map(|turn| turn[key].as_f64().unwrap()).sum();
        assert!((sum - requests * a_request).abs() < 1e-9 && (sum - bill[key].as_f64().unwrap()).abs() < 1e-9, "{key}");
    }
    assert_eq!([&ran.turns[0]["outcome"], &ran.turns[1]["outcome"]], ["right", "wrong"]);
}

#[test]
fn a_failed_request_is_not_wrong_and_only_it_is_taken_again() {
    let cloud = StandIn::replying([say("<b>9 metres</b>"), Reply::Fail(400, &[]), say("No, discharging.")]);
    let home = ashore(&cloud.url, "");
    let arguments = ["--arm", "given-raw", "--part", "questions"];
    let first = eval_two(&home, &arguments);
    let row = &first.summary["rows"][0];
    assert!(!first.is_green && [&row["wrong"], &row["failed"], &row["interpretation"]["questions"]] == [1, 1, 0]);
    let turns = std::fs::read_to_string(home.path("run/turns.jsonl")).unwrap();
    home.write("run/turns.jsonl", turns + "{\"model\":\"torn");

    let second = eval_two(&home, &arguments);
    assert!(
        second.is_green && second.turns.len() == 2 && second.summary["rows"][0]["interpretation"]["right"] == 100.0
    );
    assert!(cloud.requests().len() == 3 && cloud.requests()[2].to_string().contains("-3.1"));
    let page = std::fs::read_to_string(home.path("run/report.html")).unwrap();
    assert!(page.contains("<td>&lt;b&gt;9 metres&lt;/b&gt;</td><td>3.20</td>") && !page.contains(" src="));
    assert!(home.error(&["eval", "--demo", "--out", home.path("run").to_str().unwrap()]).contains("other settings"));
}

#[test]
fn padding_is_paid_for_only_when_eager_and_a_prompt_can_be_too_long() {
    let cloud = StandIn::new(|_| say("ready"));
    let ran = eval_two(
        &ashore(&cloud.url, ""),
        &["--arm", "mcp,deferred,cli", "--part", "probe", "--pad", "150", "--thinking", "on"],
    );
    let mut counts: Vec<usize> =
        cloud.requests().iter().map(|request| request["tools"].as_array().unwrap().len()).collect();
    counts.dedup();
    assert_eq!(counts, [150, 1]);
    assert_eq!(cloud.requests()[0]["thinking"]["budget_tokens"], 2048);
    assert_eq!(ran.turns.iter().map(|turn| &turn["outcome"]).collect::<Vec<_>>(), ["too-long", "ungraded", "ungraded"]);
}

#[test]
fn a_model_s_shell_can_only_read_the_boat() {
    let outside = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (private, api) = (Home::new(), "http://127.0.0.1:3000/signalk/v1/api");
    let status = "curl -s -o /dev/null -w '%{http_code}'";
    let cases = [
        (format!("curl -s {api}/vessels/self/environment/depth/belowKeel/value"), "^3.2$"),
        ("leadsman depth".into(), "3.2 metres under the keel"),
        ("leadsman anchor set 30".into(), "not allowed"),
        (format!("{status} -X PUT {api}/vessels/self/steering"), "^405$"),
        (format!("{status} --path-as-is {api}/../stream"), "^404$"),
        (format!("{status} http://{}", outside.local_addr().unwrap()), "^000$"),
        (format!("cat {}", private.write("diary", "private")), "No such file"),
        ("touch /usr/x /boat/x /x 2>&1 | grep -c Read-only".into(), "^3\n$"),
        ("cat /proc/*/environ 2>/dev/null | grep -c LEADSMAN_CONFIG".into(), "^0\n$"),
        ("yes".into(), r"^(y\n){4000} \[cut off\]$"),
        ("sleep 600".into(), "took too long"),
    ];
    let shell = |some: &[(String, &str)]| {
        Reply::Call(some.iter().map(|case| ("shell".into(), json!({ "command": case.0 }))).collect())
    };
    let cloud = StandIn::replying([shell(&cases[..6]), shell(&cases[6..]), say("-"), say("-")]);
    let home = ashore(&cloud.url, "");
    eval_two(&home, &["--arm", "cli", "--part", "questions"]);
    let said: Vec<String> = cloud.requests().iter().flat_map(results).collect();
    assert_eq!(said.len(), cases.len());
    for ((command, expected), said) in cases.iter().zip(said) {
        assert!(regex::Regex::new(expected).unwrap().is_match(&said), "{command}: {said}");
    }

    let mut bare = home.command(&["eval", "--demo", "--arm", "curl-cold", "--model", "cloud", "--out"]);
    let output = bare.arg(home.path("bare")).env("PATH", home.path("")).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("install bubblewrap"));
}

#[test]
fn the_loop_runs_on_the_local_decoder_and_reuses_its_cache() {
    let home = Home::new();
    Log::new().send(1, "bus", json!({ "environment.depth.belowKeel": 3.2 })).save(&home);
    let arguments =
        ["--replay", "boat.log", "--arm", "ask", "--part", "conversation", "--model", FOLDER.to_str().unwrap()];
    let ran = eval(&home, "run", &arguments);
    let (asked, unreported) = (&ran.turns[0], &ran.turns[1]);
    assert!(asked["calls"][0] == "ask" && asked["cache_read"].as_u64().unwrap() > 100, "{asked}");
    assert!(unreported["outcome"] == "ungraded" && unreported["input"] == 0);
}

#[test]
fn what_was_said_is_graded() {
    let questions = Questions::read(None).unwrap();
    let choice = |word: &str| Truth::Choice(word.into());
    for (about, truth, right, wrong) in [
        (
            "hours are on",
            Truth::Number(1412.0),
            &["1,412 hours", "About **1412** engine hours."][..],
            &["5083200 hours", "1412 seconds", "1412"][..],
        ),
        ("until we reach", Truth::Number(2.9), &["In 2 hours 54 minutes.", "2.9 h"], &["In 2 hours."]),
        ("sea temperature", Truth::Number(-1.5), &["minus 1.5 degrees", "-1.5°C"], &["1.5 degrees", "271.65 K"]),
        (
            "charging or",
            choice("discharging"),
            &["They are discharging.", "Not charging: discharging."],
            &["Charging.", "Charging or discharging", "It isn't discharging"],
        ),
        (
            "wind blowing",
            choice("south-east"),
            &["From the southeast.", "A south-easterly"],
            &["From the south.", "North-east or south-east"],
        ),
    ] {
        let question = questions.all.iter().find(|question| question.ask.contains(about)).unwrap();
        for (answers, is_right) in [(right, true), (wrong, false)] {
            answers.iter().for_each(|answer| {
                assert_eq!(questions.is_right(question, &truth, answer).unwrap(), is_right, "{answer}")
            });
        }
    }
}

#[test]
fn the_interval_is_wilson_s() {
    // Newcombe's worked example: 81 of 263.
    let share = Share::wilson(81.0, 263);
    assert!((share.low - 25.53).abs() < 0.01 && (share.high - 36.62).abs() < 0.01);
}
