//! Turns a boat of `tests/boats` into a recording. It shares no code with the product.

use crate::support::{OWN, stamp, update};
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

const METRES_A_DEGREE: f64 = 111_195.0;

pub fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn number(json: &Json) -> f64 {
    json.as_f64().unwrap()
}

fn with_nulls(value: &Json) -> Json {
    match value {
        Json::String(text) if text == "null" => Json::Null,
        Json::Object(members) => members.iter().map(|(key, value)| (key.clone(), with_nulls(value))).collect(),
        _ => value.clone(),
    }
}

fn between(before: &Json, after: &Json, share: f64) -> Json {
    match (before, after) {
        (Json::Number(_), Json::Number(_)) => json!(number(before) + (number(after) - number(before)) * share),
        (Json::Object(members), Json::Object(_)) => {
            members.iter().map(|(key, value)| (key.clone(), between(value, &after[key], share))).collect()
        }
        _ => before.clone(),
    }
}

fn value_at(reading: &Json, t: f64) -> Option<Json> {
    let Some(points) = reading["points"].as_array() else { return Some(reading.clone()) };
    if reading["from"].as_f64().is_some_and(|from| t < from) || reading["until"].as_f64().is_some_and(|until| t > until)
    {
        return None;
    }
    Some(match points.iter().position(|point| number(&point[0]) > t) {
        None => points.last()?[1].clone(),
        Some(0) => points[0][1].clone(),
        Some(next) => {
            let (before, after) = (&points[next - 1], &points[next]);
            between(&before[1], &after[1], (t - number(&before[0])) / (number(&after[0]) - number(&before[0])))
        }
    })
}

fn target_at(target: &Json, t: f64) -> Json {
    let (course, speed) = (number(&target["course"]).to_radians(), number(&target["knots"]) * 1852.0 / 3600.0);
    let degrees = speed * t / METRES_A_DEGREE;
    let longitude =
        number(&target["longitude"]) + degrees * course.sin() / number(&target["latitude"]).to_radians().cos();
    json!({
        "@ais": { "mmsi": target["mmsi"], "name": target["name"] },
        "navigation.position@ais": { "latitude": number(&target["latitude"]) + degrees * course.cos(), "longitude": (longitude + 180.0).rem_euclid(360.0) - 180.0 },
        "navigation.courseOverGroundTrue@ais": course,
        "navigation.speedOverGround@ais": speed,
    })
}

pub fn recording(boat: &Json) -> String {
    let end = boat["end"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let start = -(number(&boat["hours"]) * 360.0) as i64 * 10;
    let line = |t: i64, message: Json| format!("{};I;{message}\n", end + t * 1000);
    let delta = |t: i64, context: &str, values: &Json| {
        let mut by_source: BTreeMap<&str, Json> = BTreeMap::new();
        for (key, value) in values.as_object().unwrap() {
            let (path, source) = key.split_once('@').unwrap_or((key, "bus"));
            by_source.entry(source).or_default()[path] = with_nulls(value);
        }
        let updates: Vec<_> = by_source.iter().map(|(source, values)| update(source, end + t * 1000, values)).collect();
        line(t, json!({ "context": context, "updates": updates }))
    };
    let meta: Vec<_> = boat["meta"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(path, value)| json!({ "path": path, "value": value }))
        .collect();
    let mut text = line(start, json!({ "self": OWN, "timestamp": stamp(end + start * 1000) }));
    text += &line(start, json!({ "updates": [{ "meta": meta }] }));
    let mut previous = f64::NEG_INFINITY;
    for t in (start..-600).step_by(10).chain(-600..=0) {
        for once in
            list(&boat["once"]).iter().filter(|once| previous < number(&once["at"]) && number(&once["at"]) <= t as f64)
        {
            text += &delta(t, once["context"].as_str().unwrap_or(OWN), &once["values"]);
        }
        previous = t as f64;
        let readings = boat["readings"].as_object().unwrap().iter();
        text += &delta(
            t,
            OWN,
            &readings.filter_map(|(key, reading)| Some((key.clone(), value_at(reading, previous)?))).collect(),
        );
        for target in list(&boat["target"]).iter().filter(|_| t % 10 == 0) {
            let last = target["last_heard"].as_f64().unwrap_or(0.0);
            if (last - 1200.0..=last).contains(&previous) {
                let context = format!("vessels.urn:mrn:imo:mmsi:{}", target["mmsi"].as_str().unwrap());
                text += &delta(t, &context, &target_at(target, previous));
            }
        }
    }
    text
}
