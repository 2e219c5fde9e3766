//! Grades what `leadsman ask` says about the boats in `tests/boats`.
//!
//! `BOATS=2- cargo test answers_are_right -- --nocapture` grades the files whose names start so. `SHOW=1` prints every
//! answer, and `MODEL=NAME` adds a local model that has been fetched.

use crate::made_up::{list, recording};
use crate::support::{Home, project};
use regex::Regex;
use serde_json::Value as Json;

/// What each kind of answer must also say.
const WORDING: [(&str, &str); 3] = [
    ("absent", r"\b(no|not|nothing|without|only)\b|n't\b"),
    ("stale", r"\bago\b|\bstale\b|no current"),
    ("beyond", r"\bI (can't|don't|have no|only|can only)\b"),
];
const UNSPEAKABLE: &str = r"[°%*#`_{}<>|]|\d ?(kn|kts?|m|nm|V|A|W|hPa|Hz)\b|\b(undefined|NaN|null)\b";

fn finds(pattern: &str, text: &str) -> bool {
    Regex::new(&format!("(?i){pattern}")).unwrap().is_match(text)
}

/// Why an answer is wrong.
fn fault(ask: &Json, text: &str) -> Option<String> {
    let numbers = Regex::new(r"(minus )?(\d+(?:\.\d+)?)").unwrap();
    let said: Vec<f64> = numbers
        .captures_iter(text)
        .map(|found| found[2].parse::<f64>().unwrap() * if found.get(1).is_some() { -1.0 } else { 1.0 })
        .collect();
    let is_said = |pair: &&Json| {
        said.iter().any(|number| (number - pair[0].as_f64().unwrap()).abs() <= pair[1].as_f64().unwrap() + 1e-9)
    };
    let patterns = |key: &str| list(&ask[key]).iter().filter_map(Json::as_str);
    let wording = WORDING.iter().filter(|wording| ask["kind"] == wording.0).map(|wording| wording.1);
    let faults = [
        list(&ask["numbers"]).iter().find(|pair| !is_said(pair)).map(|pair| format!("lacks {}", pair[0])),
        patterns("has")
            .chain(wording)
            .find(|pattern| !finds(pattern, text))
            .map(|pattern| format!("lacks /{pattern}/")),
        patterns("not").find(|pattern| finds(pattern, text)).map(|pattern| format!("says /{pattern}/")),
        Regex::new(UNSPEAKABLE).unwrap().is_match(text).then(|| "can't be spoken".to_owned()),
        (text.split_whitespace().count() as u64 > ask["words"].as_u64().unwrap_or(45)).then(|| "too long".to_owned()),
    ];
    faults.into_iter().flatten().next()
}

#[test]
fn a_wrong_number_or_word_is_a_fault() {
    let ask = serde_json::json!({ "numbers": [[-4.2, 0.05]], "has": ["keel"], "not": ["feet"], "kind": "retrieval" });
    assert_eq!(fault(&ask, "It is minus 4.2 metres under the keel."), None);
    for wrong in ["It is 4.2 metres under the keel.", "It is minus 4.2 metres.", "It is minus 4.2 feet under the keel."]
    {
        assert!(fault(&ask, wrong).is_some(), "{wrong}");
    }
}

#[test]
fn answers_are_right() {
    let (right, wrong) = grade(|name| !name.starts_with("slang"));
    assert!(right >= 97.0 && wrong <= 1.0);
}

#[test]
fn slang_is_understood() {
    let (right, wrong) = grade(|name| name.starts_with("slang"));
    assert!(right >= 80.0 && wrong <= 3.0);
}

/// The percentages right and wrong.
fn grade(is_chosen: impl Fn(&str) -> bool) -> (f64, f64) {
    let prefix = std::env::var("BOATS").unwrap_or_default();
    let mut files: Vec<_> = project("tests/boats")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    files.retain(|name| name.ends_with(".toml") && name.starts_with(&prefix) && is_chosen(name));
    files.sort();
    let (mut right, mut declined, mut wrong) = (0, 0, 0);
    for name in files {
        let boat: Json = toml::from_str(&std::fs::read_to_string(project("tests/boats").join(&name)).unwrap()).unwrap();
        let turns = |ask: &Json, question: &Json| {
            list(&ask["after"]).iter().chain([question]).map(|turn| turn.as_str().unwrap().to_owned()).collect()
        };
        let cases: Vec<(&Json, Vec<String>)> = list(&boat["ask"])
            .iter()
            .flat_map(|ask| list(&ask["say"]).iter().map(move |say| (ask, turns(ask, say))))
            .collect();
        let home = Home::new().with_model(&std::env::var("MODEL").unwrap_or("off".into()));
        let script = cases.iter().map(|case| case.1.join("\n")).collect::<Vec<_>>().join("\n\n");
        let mut replies = home.converse(&["--replay", &home.write("boat.log", recording(&boat))], &script).into_iter();
        for (ask, turns) in cases {
            let reply = replies.nth(turns.len() - 1).unwrap();
            let text = reply["answer"].as_str().unwrap();
            let (count, verdict) = match fault(ask, text) {
                _ if reply["by"] == "none" && ask["kind"] == "beyond" => (&mut right, None),
                _ if reply["by"] == "none" => (&mut declined, Some("declined".to_owned())),
                None => (&mut right, None),
                fault => (&mut wrong, fault),
            };
            *count += 1;
            if verdict.is_some() || std::env::var_os("SHOW").is_some() {
                println!("{name}: {}\n    {text} [{}]", turns.join(" / "), verdict.unwrap_or_default());
            }
        }
    }
    let all = f64::from(right + declined + wrong);
    let (share_right, share_wrong) = (f64::from(right) / all * 100.0, f64::from(wrong) / all * 100.0);
    println!(
        "{all} questions: {right} right ({share_right:.1}%), {declined} declined, {wrong} wrong ({share_wrong:.1}%)"
    );
    (share_right, share_wrong)
}
