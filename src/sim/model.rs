//! What the stand-in server holds: the last value of every path, as a cache of deltas and as the REST tree.

use crate::measure::{Millis, parse_time, timestamp};
use crate::vessel::Quantity;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// One value, as it goes out on the stream.
#[derive(Clone)]
pub struct Entry {
    pub context: String,
    pub path: String,
    source: Json,
    stamp: String,
    value: Json,
}

impl Entry {
    pub fn delta(&self, meta: Option<Json>) -> String {
        let meta = meta.map(|meta| json!({ "timestamp": self.stamp, "meta": [{ "path": self.path, "value": meta }] }));
        let mut update = json!({ "timestamp": self.stamp, "values": [{ "path": self.path, "value": self.value }] });
        merge(&mut update, &self.source);
        json!({ "context": self.context, "updates": meta.into_iter().chain([update]).collect::<Vec<_>>() }).to_string()
    }
}

pub struct Model {
    pub own: String,
    /// By context and path; pieces of identity by their first key.
    entries: BTreeMap<(String, String), Entry>,
    meta: BTreeMap<String, Json>,
}

fn merge(into: &mut Json, from: &Json) {
    match from.as_object() {
        Some(members) if into.is_object() || into.is_null() => {
            members.iter().for_each(|(key, value)| merge(&mut into[key], value))
        }
        _ => *into = from.clone(),
    }
}

fn branch<'a>(tree: &'a mut Json, key: &str) -> &'a mut Json {
    if !tree.is_object() {
        *tree = json!({});
    }
    &mut tree[key]
}

impl Model {
    pub fn new(own: String) -> Self {
        Self { own, entries: BTreeMap::new(), meta: BTreeMap::new() }
    }

    /// Takes a message whose stamps are `lag` behind, and gives the values in it.
    pub fn take(&mut self, message: &Json, now: Millis, lag: Millis) -> Vec<Entry> {
        let context =
            message["context"].as_str().filter(|context| *context != "vessels.self").unwrap_or(&self.own).to_owned();
        let list = |json: &Json| json.as_array().cloned().unwrap_or_default();
        let mut taken = Vec::new();
        for update in list(&message["updates"]) {
            for meta in list(&update["meta"]).iter().filter(|_| context == self.own) {
                merge(
                    self.meta.entry(meta["path"].as_str().unwrap_or_default().to_owned()).or_default(),
                    &meta["value"],
                );
            }
            let stamp = timestamp(update["timestamp"].as_str().and_then(parse_time).map_or(now, |stamp| stamp + lag));
            let mut source = json!({ "$source": update["$source"].as_str().unwrap_or("sim") });
            if update["source"].is_object() {
                source["source"] = update["source"].clone();
            }
            for value in list(&update["values"]) {
                let Some(path) = value["path"].as_str() else { continue };
                let piece =
                    value["value"].as_object().and_then(|members| members.keys().next()).filter(|_| path.is_empty());
                let key = piece.map_or(path.to_owned(), |piece| format!(".{piece}"));
                let (context, stamp) = (context.clone(), format!("{stamp:.3}"));
                let entry = Entry {
                    context,
                    path: path.to_owned(),
                    source: source.clone(),
                    stamp,
                    value: value["value"].clone(),
                };
                self.entries.insert((entry.context.clone(), key), entry.clone());
                taken.push(entry);
            }
        }
        taken
    }

    /// Our own first, as the real server has it.
    pub fn cache(&self) -> Vec<Entry> {
        let mut entries: Vec<_> = self.entries.values().cloned().collect();
        entries.sort_by_key(|entry| entry.context != self.own);
        entries
    }

    /// As recorded, else from the table of quantities.
    pub fn meta(&self, path: &str) -> Option<Json> {
        self.meta.get(path).cloned().or_else(|| {
            let row = Quantity::of_path(path).next()?.0.row();
            Some(json!({ "units": row.dimension.si()?, "description": row.name }))
        })
    }

    /// The part of the REST tree at a path such as `vessels/self/environment`.
    pub fn rest(&self, path: &str) -> Option<Json> {
        let own = self.own.trim_start_matches("vessels.");
        let keys: Vec<&str> = path.split('/').filter(|key| !key.is_empty()).collect();
        let keys: Vec<&str> =
            keys.iter().enumerate().map(|(depth, &key)| if depth == 1 && key == "self" { own } else { key }).collect();
        let mut tree = json!({ "version": "1.8.2", "self": self.own, "vessels": { own: {} } });
        if own.contains("uuid") {
            tree["vessels"][own]["uuid"] = own.into();
        }
        for entry in self.entries.values() {
            let segments = || entry.context.splitn(2, '.').chain(entry.path.split('.').filter(|key| !key.is_empty()));
            if !segments().zip(&keys).all(|(segment, key)| segment == *key) {
                continue;
            }
            let node = segments().fold(&mut tree, branch);
            if entry.path.is_empty() {
                merge(node, &entry.value);
                continue;
            }
            *branch(node, "value") = entry.value.clone();
            merge(node, &json!({ "$source": entry.source["$source"], "timestamp": entry.stamp }));
            if let Some(meta) = self.meta(&entry.path) {
                node["meta"] = meta;
            }
        }
        keys.iter().try_fold(&tree, |node, key| node.get(key)).cloned()
    }
}
