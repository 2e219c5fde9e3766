//! `leadsman history`: a plot in the terminal, or CSV.

use super::output::print;
use crate::measure::{Millis, parse_time, seconds};
use crate::serve::Reply;
use crate::speech::printable;
use crate::tools::Arguments;
use crate::tools::words::Period;
use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value as Json;
use textplots::{Chart, LabelBuilder, LabelFormat, Plot, Shape};

/// In dots, two across and four down to a character.
const WIDTH: u32 = 132;
const HEIGHT: u32 = 48;

pub fn augment(command: Command) -> Command {
    command
        .about("Plot or export the past of a reading")
        .arg(
            Arg::new("period")
                .long("period")
                .help("Such as \"since midnight\", 6h, or two time stamps parted by a slash"),
        )
        .arg(Arg::new("csv").long("csv").action(ArgAction::SetTrue).help("Print CSV"))
        .after_help(
            "Examples:\n  leadsman history max wind overnight\n  leadsman history environment.depth.belowKeel 6h --csv",
        )
}

/// The period can be an option, the last argument, or words among the others.
pub fn arguments(mut words: Vec<String>, matches: &ArgMatches) -> Arguments {
    let has_several = words.len() > 1;
    let is_period = |last: &mut String| {
        has_several
            && last.starts_with(|first: char| first.is_ascii_digit() || first == 'P')
            && Period::parse(last).is_some()
    };
    let period = matches.get_one::<String>("period").cloned().or_else(|| words.pop_if(is_period));
    Arguments::from_iter([("what".to_owned(), words.join(" ").into()), ("period".to_owned(), period.into())])
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn show(reply: &Reply, matches: &ArgMatches) -> Result<()> {
    let all = list(&reply.json["series"]);
    if matches.get_flag("csv") {
        anyhow::ensure!(!all.is_empty(), "{}", reply.text);
        return csv(all);
    }
    print(printable(&reply.text))?;
    for series in all.iter().filter(|series| series["columns"][2] == "mean" && list(&series["points"]).len() > 1) {
        print(plot(series))?;
    }
    Ok(())
}

fn csv(all: &[Json]) -> Result<()> {
    // A spreadsheet runs a cell that opens like a formula.
    let cell = |json: &Json| match json {
        Json::String(text) if text.starts_with(['=', '+', '-', '@']) => format!("'{}", printable(text)),
        Json::String(text) => printable(text),
        Json::Null => String::new(),
        number => number.to_string(),
    };
    let mut out = csv::Writer::from_writer(std::io::stdout().lock());
    let mut write = |row: Vec<String>| {
        out.write_record(row).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => anyhow::Error::from(error),
            other => anyhow::anyhow!("{other:?}"),
        })
    };
    write(list(&all[0]["columns"]).iter().map(cell).chain(["unit".into(), "path".into()]).collect())?;
    for series in all {
        for point in list(&series["points"]) {
            write(list(point).iter().chain([&series["unit"], &series["path"]]).map(cell).collect())?;
        }
    }
    Ok(out.flush()?)
}

/// Each stroke runs from a stretch's least to its greatest, so that gusts show and gaps stay empty.
fn plot(series: &Json) -> String {
    let number = |json: &Json| json.as_f64().unwrap_or_default() as f32;
    let time = |point: &Json| point[0].as_str().and_then(parse_time).unwrap_or_default();
    let points = list(&series["points"]);
    let (start, end): (Millis, Millis) = (time(&points[0]), time(&points[points.len() - 1]));
    let mut columns = vec![(f32::INFINITY, f32::NEG_INFINITY); WIDTH as usize + 1];
    for point in points {
        let column = &mut columns[(seconds(time(point) - start) / seconds(end - start) * f64::from(WIDTH)) as usize];
        *column = (column.0.min(number(&point[1])), column.1.max(number(&point[3])));
    }
    let (least, greatest) =
        columns.iter().fold((f32::INFINITY, f32::NEG_INFINITY), |all, one| (all.0.min(one.0), all.1.max(one.1)));
    let (least, greatest) = if greatest - least < 0.2 { (least - 0.1, greatest + 0.1) } else { (least, greatest) };
    let step = (greatest - least) / HEIGHT as f32;
    let strokes = columns.iter().enumerate().filter(|(_, column)| column.0.is_finite());
    let dots = strokes.flat_map(|(x, &(low, high))| {
        (0..=((high - low) / step) as u32).map(move |dot| (x as f32, low + dot as f32 * step))
    });
    let dots: Vec<_> = dots.collect();

    let (shape, mut chart) =
        (Shape::Points(&dots), Chart::new_with_y_range(WIDTH, HEIGHT, 0.0, WIDTH as f32, least, greatest));
    let label = move |x: f32| {
        crate::measure::timestamp(if x == 0.0 { start } else { end }).strftime("%-d %b %H:%M UTC").to_string()
    };
    let chart = chart.lineplot(&shape).x_label_format(LabelFormat::Custom(Box::new(label)));
    chart.figures();
    let title =
        [&series["name"], &series["unit"]].into_iter().filter_map(Json::as_str).collect::<Vec<_>>().join(", in ");
    format!("\n{}\n{chart}", printable(&title))
}
