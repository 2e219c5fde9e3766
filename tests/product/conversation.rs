//! `leadsman ask` as a conversation.

use crate::support::{Home, Log, at};
use serde_json::{Value as Json, json};

fn talk(home: &Home, lines: &str) -> Vec<Json> {
    let log = Log::new().send(
        60,
        "bus",
        json!({
            "navigation.position": at(50.5, -1.25), "environment.depth.belowKeel": 3.048,
            "propulsion.port.temperature": 353.15, "propulsion.starboard.temperature": 358.15,
            "propulsion.port.revolutions": 20.0, "propulsion.starboard.revolutions": 25.0,
            "electrical.batteries.7.voltage": 12.1, "electrical.batteries.8.voltage": 13.2,
            "tanks.freshWater.0.currentLevel": 0.4, "": { "name": "Petrel", "mmsi": "235000001" },
        }),
    );
    home.converse(&["--replay", &log.save(home)], lines)
}

#[track_caller]
fn last_says(home: &Home, lines: &str, expected: &str) {
    let replies = talk(home, lines);
    let answer = replies.last().unwrap()["answer"].as_str().unwrap();
    assert!(answer.contains(expected), "{lines:?}: {answer}");
}

#[test]
fn each_question_gets_one_line() {
    let replies =
        talk(&Home::new(), &format!("\u{feff}depth\r\n\r\n\r\nwho won the cup\n?!\n{}\n", "deep ".repeat(400)));
    assert_eq!(
        replies.iter().map(|reply| reply["by"].as_str().unwrap()).collect::<Vec<_>>(),
        ["router", "none", "none", "none"]
    );
    assert!(replies.iter().all(|reply| reply["ms"].is_number() && reply["calls"].is_array()));
}

#[test]
fn follow_ups_lean_on_the_question_before() {
    let home = Home::new();
    last_says(&home, "port engine temperature\nand starboard?", "85 degrees Celsius");
    last_says(&home, "port engine temperature\nand the other one?\nin fahrenheit?", "185 degrees Fahrenheit");
    last_says(&home, "starboard engine temperature\nand its revs?", "The starboard engine is running at 1500 rpm.");
    last_says(&home, "depth\nin feet\nsay again", "10 feet");
    last_says(&home, "port and starboard revs", "1200 rpm. The starboard engine is running at 1500 rpm");
    assert!(
        !talk(
            &home,
            "port engine temperature

and starboard?"
        )[1]["answer"]
            .to_string()
            .contains("temperature is 85")
    );
}

#[test]
fn torn_between_two_subjects_it_asks_and_takes_the_reply() {
    let home = Home::new();
    // Which of these it is torn over depends on the phrasings.
    let vague = [
        "is it dropping",
        "how far",
        "how many hours",
        "is it rising",
        "what's the level",
        "how many degrees",
        "is it low",
    ];
    let back = vague.into_iter().zip(talk(&home, &vague.join("\n\n"))).find_map(|(question, reply)| {
        let (one, other) =
            reply["answer"].as_str()?.strip_prefix("Do you mean ")?.trim_end_matches('?').split_once(" or ")?;
        Some((question, one.to_owned(), other.to_owned()))
    });
    let (question, one, other) = back.unwrap();
    let answer = |reply: &str| {
        let answer = talk(&home, &format!("{question}\n{reply}")).remove(1);
        assert_eq!(answer["by"], "router", "{question} / {reply}");
        answer["answer"].clone()
    };
    assert_ne!(answer(&one), answer(&other));
    assert_eq!(answer(&other), answer("the second one"));
}

#[test]
fn a_question_beside_a_subject_gets_no_neighbour_s_answer() {
    let cases = [
        ("I smell smoke", "channel 16"),
        ("Tom's not on deck and I can't find him", "channel 16"),
        ("the floorboards are floating", "channel 16"),
        ("how long until daylight", "^Sunrise"),
        ("how long till it gets light", "^Sunrise"),
        ("how far off the coast are we", "no chart"),
        ("what's the depth at the waypoint", "no chart"),
        ("when's moonrise", "^I can't"),
        ("how many amps is the fridge drawing", "fridge"),
    ];
    let replies = Home::new().converse(&["--demo"], &cases.map(|case| case.0).join("\n\n"));
    for ((question, expected), reply) in cases.into_iter().zip(replies) {
        assert!(
            regex::Regex::new(expected).unwrap().is_match(reply["answer"].as_str().unwrap()),
            "{question}: {reply}"
        );
    }
}

#[test]
fn what_it_cannot_do_is_declined_though_it_names_a_boat_word() {
    let questions = [
        "stop the port engine",
        "what will the wind be tomorrow",
        "how deep is it in Plymouth",
        "what is a barometer",
        "set the anchor alarm to fifty metres",
    ];
    for reply in talk(&Home::new(), &questions.join("\n\n")) {
        assert!(reply["by"] == "none" && reply["answer"].as_str().unwrap().starts_with("I can't"), "{reply}");
    }
}

#[test]
fn an_emergency_gets_what_to_read_out() {
    let expected = "I can't transmit. Call mayday on channel 16. Our position is 50 degrees 30.0 minutes north, 1 degree 15.0 minutes west. We are Petrel, MMSI 235000001.";
    for cry in ["MAYDAY mayday", "man overboard!", "we're sinking"] {
        last_says(&Home::new(), cry, expected);
    }
}

#[test]
fn settings_choose_units_and_names() {
    let home = Home::new();
    home.write(
        "config.toml",
        "\u{feff}[units]\r\ndepth = \"Feet\"\r\nvolume = \"liters\"\r\n[names]\r\n\"electrical.batteries.8\" = \"Bertha\"\r\n",
    );
    last_says(&home, "depth", "10 feet");
    last_says(&home, "depth in metres", "3 metres");
    last_says(&home, "is Bertha holding up", "bertha battery is at 13.2 volts");
    last_says(&home, "what's Bertha's voltage", "The bertha battery voltage is 13.2 volts.");
}
