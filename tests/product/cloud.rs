//! The cloud rung, against the stand-in.

use crate::stand_in::{KEY, Reply, StandIn, call, results, say};
use crate::support::{Home, Log, succeeded};
use serde_json::{Value as Json, json};
use std::os::unix::fs::PermissionsExt;

const BEYOND: &str = "who won the cricket";

pub fn ashore(url: &str, settings: &str) -> Home {
    let home = Home::new();
    std::fs::set_permissions(home.write("key", format!("{KEY}\r\n")), PermissionsExt::from_mode(0o600)).unwrap();
    home.write("config.toml", format!("[cloud]\nmodel = 'claude-test'\nurl = '{url}'\nkey_file = 'key'\n{settings}"));
    let values = json!({ "environment.depth.belowKeel": 3.2, "electrical.batteries.house.current": -3.1 });
    Log::new().send(1, "bus", values).save(&home);
    home
}

pub fn ask(home: &Home, arguments: &[&str]) -> Json {
    home.json(&[&["ask", "--replay", home.path("boat.log").to_str().unwrap()], arguments].concat())
}

fn text(reply: &Json) -> &str {
    reply["answer"].as_str().unwrap()
}

#[test]
fn boat_facts_are_the_tools_and_the_rest_is_marked() {
    let both = Reply::Call(vec![("depth_state".into(), json!({})), ("battery_state".into(), json!({}))]);
    let cloud = StandIn::replying([both, say("**Charging** nicely \u{1b}[31m<b>")]);
    let home = ashore(&cloud.url, "prices = { input = 1, output = 5, cache_read = 0.1, cache_write = 1.25 }");
    let reply = ask(&home, &["--by", "cloud", "how are we doing"]);
    let (facts, own) = text(&reply).split_once("From the cloud model, not the instruments: ").unwrap();
    assert!(facts.starts_with("The depth is 3.2 metres under the keel.") && facts.contains("discharging at 3.1 amps"));
    assert_eq!((own, &reply["by"]), ("Charging nicely b.", &json!("cloud")));

    let [first, second] = &cloud.requests()[..] else { panic!() };
    assert_eq!((&first["tools"], &first["system"]), (&second["tools"], &second["system"]));
    assert!(
        first["system"][0]["cache_control"].is_object() && second["messages"][2].to_string().contains("cache_control")
    );
    assert!(first["tools"].as_array().unwrap().iter().all(|tool| tool["name"] != "ask"));

    let bill = &home.json(&["spent"])[0];
    assert_eq!([&bill["input"], &bill["cache_read"], &bill["output"]], [2000, 1400, 100]);
    assert!((bill["cost"].as_f64().unwrap() - 2.0 * (100.0 + 250.0 + 70.0 + 250.0) / 1e6).abs() < 1e-12);
}

#[test]
fn it_takes_only_what_is_passed_on() {
    let cloud = StandIn::new(|_| say("England."));
    let home = ashore(&cloud.url, "");
    for question in [
        &["how deep is it"][..],
        &["start the engine"],
        &["--by", "cloud", "mayday"],
        &["--by", "cloud", "turn off the bilge pump"],
        &["--by", "router", BEYOND],
    ] {
        assert_ne!(ask(&home, question)["by"], "cloud");
    }
    assert_eq!(cloud.requests().len(), 0);
    let replies =
        home.converse(&["--replay", home.path("boat.log").to_str().unwrap()], &format!("how deep is it\n{BEYOND}"));
    assert!(text(&replies[1]).ends_with("England.") && cloud.requests()[0].to_string().contains("3.2 metres"));
    assert!(Home::new().error(&["ask", "--demo", "--by", "cloud", BEYOND]).contains("cloud.model"));
}

#[test]
fn it_retries_as_the_api_says() {
    let soon = &[("retry-after-ms", "10")];
    for (replies, requests, is_answered) in [
        (vec![Reply::Fail(529, &[]), Reply::Fail(429, &[("retry-after", "0")]), say("Yes.")], 3, true),
        (vec![Reply::Fail(500, soon), Reply::Fail(408, soon), Reply::Fail(503, soon), say("Yes.")], 3, false),
        (vec![Reply::Fail(400, soon), say("Yes.")], 1, false),
        (vec![Reply::Fail(500, &[("x-should-retry", "false")]), say("Yes.")], 1, false),
        (vec![Reply::Fail(400, &[("x-should-retry", "true")]), say("Yes.")], 2, true),
    ] {
        let cloud = StandIn::replying(replies);
        let reply = ask(&ashore(&cloud.url, ""), &[BEYOND]);
        assert_eq!((cloud.requests().len(), reply["by"] == "cloud"), (requests, is_answered), "{reply}");
        assert!(is_answered || text(&reply).starts_with("I can't"));
    }
}

#[test]
fn the_key_goes_nowhere_else() {
    let elsewhere = StandIn::new(|_| say("Yes."));
    let location: &str = format!("{}/v1/messages", elsewhere.url).leak();
    let cloud = StandIn::replying([Reply::Fail(403, &[]), Reply::Fail(307, vec![("location", location)].leak())]);
    let home = ashore(&cloud.url, "");
    for _ in 0..2 {
        let output = home.command(&["ask", "--demo", BEYOND]).env("LEADSMAN_LOG", "trace").output().unwrap();
        let all = String::from_utf8([output.stdout, output.stderr].concat()).unwrap() + &home.text(&["spent"]);
        assert!(all.contains("403") && !all.contains(KEY), "{all}");
    }
    assert_eq!(elsewhere.requests().len(), 0);

    std::fs::set_permissions(home.path("key"), PermissionsExt::from_mode(0o644)).unwrap();
    assert!(home.error(&["ask", "--demo", "--by", "cloud", BEYOND]).contains("chmod 600"));

    home.write("config.toml", format!("[cloud]\nmodel = 'claude-test'\nurl = '{}'", elsewhere.url));
    let with = |variable| succeeded(home.command(&["ask", "--demo", BEYOND]).env(variable, KEY).output().unwrap());
    assert!(!with("ANTHROPIC_API_KEY").contains("Yes") && with("LEADSMAN_CLOUD_KEY").contains("Yes"));
}

#[test]
fn steps_and_the_day_s_tokens_are_limited() {
    let cloud = StandIn::new(|_| call("depth_state", json!({})));
    let home = ashore(&cloud.url, "most_steps = 3\ndaily_tokens = 4000");
    assert!(text(&ask(&home, &[BEYOND])).starts_with("The depth is 3.2 metres") && cloud.requests().len() == 3);
    let choices: Vec<_> = cloud.requests().iter().map(|request| request["tool_choice"]["type"].clone()).collect();
    assert_eq!(choices, [Json::Null, Json::Null, json!("none")]);
    ask(&home, &[BEYOND]);
    let reply = ask(&home, &["--by", "cloud", "how deep is it"]);
    assert_eq!(text(&reply), "The depth is 3.2 metres under the keel. Today's cloud budget is spent.");
    assert_eq!(cloud.requests().len(), 4);
}

#[test]
fn a_link_that_is_down_is_waited_for_once() {
    let cloud = StandIn::new(|_| Reply::Hang);
    let home = ashore(&cloud.url, "seconds = 1");
    // A command that had to fit the router would live to probe the link, which answers all but the model's requests.
    home.text(&["models", "fetch"]);
    for _ in 0..3 {
        let reply = ask(&home, &["--by", "cloud", "how deep is it"]);
        assert_eq!(text(&reply), "The depth is 3.2 metres under the keel. The cloud model is out of reach.");
    }
    assert_eq!(cloud.requests().len(), 1);
    let url = StandIn::new(|_| Reply::Hang).url;
    assert!(text(&ask(&ashore(&url, ""), &[BEYOND])).ends_with("out of reach."));
}

#[test]
fn a_bad_call_is_the_model_s_to_mend() {
    let cloud =
        StandIn::replying([call("depth_state", json!({ "unit": "feet" })), call("ask", json!({})), say("Sorry.")]);
    ask(&ashore(&cloud.url, ""), &[BEYOND]);
    let errors: Vec<String> = cloud.requests()[1..].iter().flat_map(results).collect();
    assert!(errors[0].contains("no argument \"unit\"") && errors[1].contains("no tool"), "{errors:?}");
}
