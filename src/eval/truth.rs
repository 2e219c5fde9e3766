//! The true answer: an expression over the server's REST tree, in which `{a.path}` stands for that path's value.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use std::sync::LazyLock;

static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([\w.*-]+)\}").expect("a valid pattern"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Truth {
    Number(f64),
    Choice(String),
}

impl std::fmt::Display for Truth {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number:.2}"),
            Self::Choice(choice) => f.write_str(choice),
        }
    }
}

/// Our own vessel, as the REST API gives it.
pub struct Tree(pub Json);

fn with_variables(expression: &str) -> String {
    PATH.replace_all(expression, |found: &Captures| format!("value['{}']", &found[1])).into_owned()
}

pub fn check(expression: &str) -> Result<()> {
    Ok(Environment::new().compile_expression(&with_variables(expression)).map(drop)?)
}

impl Tree {
    /// A `*` is the instance named `house` or `main`, else the first. It gives the path in full, and its node.
    pub fn find(&self, path: &str) -> Option<(String, &Json)> {
        let (mut node, mut keys) = (&self.0, Vec::new());
        for key in path.split('.') {
            let usual = || ["house", "main"].into_iter().find(|usual| node.get(usual).is_some());
            let key = if key == "*" { usual().or_else(|| Some(node.as_object()?.keys().next()?))? } else { key };
            keys.push(key);
            node = node.get(key)?;
        }
        Some((keys.join("."), node))
    }

    /// None where the boat lacks a reading that it needs.
    pub fn truth(&self, expression: &str) -> Option<Truth> {
        let value = |found: Captures| {
            let value = self.find(&found[1])?.1.get("value").filter(|value| !value.is_null())?;
            Some((found[1].to_owned(), value.clone()))
        };
        let values: Map<String, Json> = PATH.captures_iter(expression).map(value).collect::<Option<_>>()?;
        let (mut environment, expression) = (Environment::new(), with_variables(expression));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let result = environment.compile_expression(&expression).ok()?.eval(Serde(json!({ "value": values }))).ok()?;
        serde_json::from_value(serde_json::to_value(result).ok()?).ok()
    }

    /// The Signal K JSON of each path that the expression reads.
    pub fn raw(&self, expression: &str) -> Json {
        let found = PATH.captures_iter(expression).filter_map(|path| self.find(&path[1]));
        found.map(|(path, node)| (path, node.clone())).collect()
    }
}
