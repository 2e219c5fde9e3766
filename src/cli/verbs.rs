//! One verb a tool, made from the registry.

use super::context::Context;
use super::history;
use super::output::{checked, print, print_json, print_rows};
use crate::measure::{Position, timestamp};
use crate::serve::{Client, Form, Request, Via, WatchOrder};
use crate::speech::printable;
use crate::store::Call;
use crate::tools::{Arguments, TOOLS, Tool};
use anyhow::Result;
use clap::{Arg, ArgMatches, Command, FromArgMatches, Subcommand};
use std::process::ExitCode;

/// The tools that are lists, and their columns.
const LISTS: [(&str, &str); 3] = [
    ("paths", "path, value, status"),
    ("alarms", "state, path, message"),
    (
        "traffic",
        "MMSI, name, range in nautical miles, true bearing, closest approach in nautical miles, minutes to it, risk",
    ),
];

#[derive(Subcommand)]
enum Watch {
    /// Start an anchor watch round the boat's position
    Set {
        /// In metres, or in feet as 150ft
        #[arg(value_parser = length)]
        radius: f64,
        /// The anchor's position, in degrees
        #[arg(long, value_name = "LAT,LON", value_parser = position, allow_hyphen_values = true)]
        at: Option<Position>,
        /// How far ahead of the boat the anchor lies
        #[arg(long, value_name = "LENGTH", value_parser = length, conflicts_with = "at")]
        ahead: Option<f64>,
    },
    /// End the anchor watch
    Clear,
}

fn length(text: &str) -> Result<f64, String> {
    let text = text.trim().to_lowercase();
    let (number, size) = text.strip_suffix("ft").map_or((text.trim_end_matches('m'), 1.0), |feet| (feet, 0.3048));
    let number = number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number > 0.0);
    number.map(|number| number * size).ok_or("give a length such as 40, 40m or 130ft".into())
}

fn position(text: &str) -> Result<Position, String> {
    let parse = |(north, east): (&str, &str)| Position::new(north.trim().parse().ok()?, east.trim().parse().ok()?);
    text.split_once(',').and_then(parse).ok_or("give degrees north and east, such as 50.153,-5.061".into())
}

pub fn commands() -> impl Iterator<Item = Command> {
    TOOLS.iter().map(|tool| {
        let first = tool.arguments.first().map(|argument| {
            let words = Arg::new(argument.name).value_name(argument.name.to_uppercase()).required(argument.is_required);
            words.num_args(1..).help(format!("Such as {}", argument.example))
        });
        let columns =
            LISTS.iter().find(|list| list.0 == tool.verb).map(|list| format!("Columns, parted by tabs: {}.", list.1));
        let command = Command::new(tool.verb).args(first).after_help(columns.unwrap_or_default());
        match tool.verb {
            "anchor" => Watch::augment_subcommands(command).about("Holding or dragging; set or clear an anchor watch"),
            "history" => history::augment(command),
            _ => command.about(tool.description),
        }
    })
}

pub fn chosen(matches: &ArgMatches) -> Option<(&'static Tool, &ArgMatches)> {
    let (verb, matches) = matches.subcommand()?;
    Some((TOOLS.iter().find(|tool| tool.verb == verb)?, matches))
}

pub async fn run(context: &Context, tool: &'static Tool, matches: &ArgMatches) -> Result<ExitCode> {
    let words: Vec<String> =
        tool.arguments.first().and_then(|first| matches.get_many(first.name)).into_iter().flatten().cloned().collect();
    let arguments: Arguments = match tool.verb {
        "history" => history::arguments(words, matches),
        _ => tool.arguments.iter().map(|first| (first.name.to_owned(), words.join(" ").into())).collect(),
    };
    let is_list =
        LISTS.iter().any(|list| list.0 == tool.verb) && (tool.verb != "traffic" || words_are_empty(&arguments));
    let form = if context.options.json || is_list || tool.verb == "history" { Form::Json } else { Form::Spoken };
    let request = match matches.subcommand().map(|_| Watch::from_arg_matches(matches)).transpose()? {
        Some(Watch::Set { radius, at, ahead }) => Request::Watch(Some(WatchOrder { radius, at, ahead })),
        Some(Watch::Clear) => Request::Watch(None),
        None => Request::Call { tool: tool.name.to_owned(), arguments, form },
    };
    let client = context.client().await?;
    let is_unwatched = matches!((&request, &client), (Request::Watch(Some(_)), Client::Local(_)));
    let reply = checked(client.request(Via::Cli, request).await)?;
    if context.options.json {
        print_json(&reply.json)?;
    } else if tool.verb == "history" {
        history::show(&reply, matches)?;
    } else if is_list && !reply.rows.is_empty() {
        print_rows(&reply.rows)?;
        if reply.json["link"] != "up" {
            eprintln!("These are the last known: there is no connection to the Signal K server.");
        }
    } else {
        print(printable(&reply.text))?;
    }
    if is_unwatched && !context.options.json {
        eprintln!(
            "No daemon is running, so the watch is only checked when you ask. `leadsman serve` keeps it all the time."
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn words_are_empty(arguments: &Arguments) -> bool {
    arguments.values().all(|value| value == "")
}

pub async fn trail(context: &Context, last: usize) -> Result<()> {
    let reply = checked(context.client().await?.request(Via::Cli, Request::Trail).await)?;
    let calls: Vec<Call> = serde_json::from_value(reply.json)?;
    let calls = &calls[calls.len().saturating_sub(last)..];
    let row = |call: &Call| {
        let (time, millis) = (format!("{:.0}", timestamp(call.at)), format!("{:.2}", f64::from(call.micros) / 1000.0));
        vec![time, call.caller.clone(), call.tool.clone(), millis, call.outcome.clone()]
    };
    Ok(if context.options.json {
        print_json(&serde_json::json!(calls))
    } else {
        print_rows(&calls.iter().map(row).collect::<Vec<_>>())
    }?)
}
