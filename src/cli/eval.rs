//! `leadsman eval`.

use super::context::Context;
use super::output::{print, print_json, print_rows};
use crate::agent::{Model, Remote};
use crate::assistant::Local;
use crate::config::{self, Api};
use crate::eval::report::{self, Difference, Row};
use crate::eval::{self, Arm, Experiment, Outcome, Part, Pinned, Questions, Run, Stage};
use crate::tools::Tool;
use anyhow::{Context as _, Result};
use clap::{Args, Subcommand};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const CLOUD: &str = "cloud";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// The run's folder. A run that is there is taken up where it stopped
    #[arg(long, value_name = "DIR", required = true)]
    out: Option<PathBuf>,
    /// The ways to the data, parted by commas
    #[arg(long, value_delimiter = ',', default_value = "router")]
    arm: Vec<Arm>,
    /// Local models by name or folder, `cloud` for the one in the settings, or with --url a server's [default: the local model]
    #[arg(long, value_delimiter = ',')]
    model: Vec<String>,
    /// A model server, such as llama.cpp's at http://127.0.0.1:8080/v1
    #[arg(long, requires = "model")]
    url: Option<url::Url>,
    /// What that server speaks: openai or anthropic
    #[arg(long, default_value = "openai")]
    api: Api,
    /// The command of the external arm's MCP server, which is given SIGNALK_URL
    #[arg(long, value_name = "COMMAND")]
    external: Option<String>,
    /// Your own questions
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    #[arg(long, value_delimiter = ',', default_value = "probe,conversation,questions")]
    part: Vec<Part>,
    /// on, off, or a budget in tokens, for models that can think [default: as the model has it]
    #[arg(long, value_parser = thinking)]
    thinking: Option<u32>,
    /// Pad the catalogue to this many tools, such as 24 or 150
    #[arg(long, default_value = "0", value_parser = clap::value_parser!(u8).range(..=150))]
    pad: u8,
    #[arg(long, default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// [default: 0 for a local model, else as the server has it]
    #[arg(long)]
    temperature: Option<f32>,
    /// The first repeat's; each later one takes the next. It counts only with a temperature
    #[arg(long, default_value = "1")]
    seed: u32,
    /// Fail unless every arm gets this share right
    #[arg(long, value_name = "PERCENT", default_value = "0")]
    expect: f64,
}

#[derive(Subcommand)]
enum Action {
    /// Compare two runs, question by question
    Compare { first: PathBuf, second: PathBuf },
}

fn thinking(text: &str) -> Result<u32, &'static str> {
    match text {
        "on" => Ok(2048),
        "off" => Ok(0),
        _ => text.parse().map_err(|_| "give on, off or a number of tokens"),
    }
}

pub async fn run(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    if let Some(Action::Compare { first, second }) = &arguments.action {
        return compare(context, &Run::read(first)?, &Run::read(second)?).map(|()| ExitCode::SUCCESS);
    }
    let (questions, origin) = (Questions::read(arguments.questions.as_deref())?, context.origin()?);
    if let Some(stray) =
        questions.all.iter().filter_map(|question| question.tool.as_ref()).find(|tool| Tool::named(tool).is_none())
    {
        anyhow::bail!("a question names the tool {stray:?}, and there is none of that name");
    }
    let models = models(context, &arguments)?;
    let pinned = Pinned {
        boat: origin.to_string(),
        questions: eval::fingerprint(&questions)?,
        thinking: arguments.thinking,
        temperature: arguments.temperature,
        seed: arguments.seed.into(),
        pad: arguments.pad.into(),
        prices: context.config.cloud.prices.filter(|_| arguments.model == [CLOUD]),
    };
    let stage = Stage::new(origin, &context.config).await?;
    if arguments.arm.iter().any(|arm| [Arm::Router, Arm::Ask, Arm::Cli].contains(arm)) {
        let assistant = stage.desk.assistant.clone();
        tokio::task::spawn_blocking(move || assistant.router().map(drop)).await??;
    }
    let mut run = Run::open(arguments.out.as_deref().context("--out is required")?, pinned)?;
    let (arms, parts, external) = (&arguments.arm[..], &arguments.part[..], arguments.external.as_deref());
    Experiment { stage: &stage, questions: &questions, arms, parts, repeats: arguments.repeats, external }
        .run(&mut run, models)
        .await?;

    let rows = report::rows(&run);
    let faults = faults(&run, &rows, arguments.expect);
    report::write(&run, &rows, &faults)?;
    if context.options.json {
        print_json(&json!({ "rows": rows, "faults": faults }))?;
    } else {
        print_rows(&report::table(&rows))?;
        faults.iter().try_for_each(|fault| print(format!("RED: {}", crate::speech::printable(fault))))?;
        print(format!("The report is {}", run.folder.join("report.html").display()))?;
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn models(context: &Context, arguments: &Arguments) -> Result<Vec<(String, Model)>> {
    let local = |settings: config::Local| {
        anyhow::ensure!(arguments.thinking.unwrap_or(0) == 0, "the local models have no thinking to switch on");
        Local::new(settings)?.worker().map(Model::Local)
    };
    let open = |name: &String| {
        let cloud = &context.config.cloud;
        let model = match &arguments.url {
            Some(url) => {
                let server = config::Cloud {
                    model: Some(name.clone()),
                    api: arguments.api,
                    url: Some(url.clone()),
                    ..Default::default()
                };
                Model::Remote(Remote::new(&server)?)
            }
            None if name == CLOUD => {
                return Ok((cloud.model.clone().unwrap_or_default(), Model::Remote(Remote::new(cloud)?)));
            }
            None if Path::new(name).is_dir() => {
                local(config::Local { model: None, folder: Some(name.into()), ..context.config.local.clone() })?
            }
            None => local(config::Local { model: Some(name.clone()), folder: None, ..context.config.local.clone() })?,
        };
        anyhow::Ok((name.clone(), model))
    };
    match &arguments.model[..] {
        [] if arguments.arm.iter().all(|arm| *arm == Arm::Router) => Ok(Vec::new()),
        _ if arguments.arm.iter().all(|arm| *arm == Arm::Router) => {
            anyhow::bail!("--model needs an --arm that uses one, such as mcp")
        }
        [] => Ok(vec![("local".into(), local(context.config.local.clone())?)]),
        names => names.iter().map(|name| open(name).with_context(|| format!("can't use the model {name}"))).collect(),
    }
}

/// What makes a run red. A model's wrong answers don't, unless more was expected: they are the finding.
fn faults(run: &Run, rows: &[Row], expected: f64) -> Vec<String> {
    let broken: BTreeSet<&String> = run.turns.iter().flat_map(|turn| &turn.broken).collect();
    let mut faults: Vec<String> =
        broken.into_iter().map(|tool| format!("{tool} did not give what the server holds")).collect();
    let failed: Vec<_> = run.turns.iter().filter(|turn| turn.outcome == Outcome::Failed).collect();
    faults.extend(
        failed
            .first()
            .map(|turn| format!("{} requests failed ({}): run it again to retry them", failed.len(), turn.answer)),
    );
    let short = rows.iter().filter(|row| row.overall().right < expected);
    faults.extend(short.map(|row| format!("{} got {:.0}% right, not {expected}%", row.name(), row.overall().right)));
    let asked = || run.turns.iter().filter(|turn| turn.kind.is_some());
    let skipped: BTreeSet<&String> = asked().filter(|turn| turn.truth.is_none()).map(|turn| &turn.question).collect();
    if let Some(first) = skipped.first() {
        let note =
            format!("{} questions have no truth on this boat, such as {first:?}: check its paths", skipped.len());
        // A real boat lacks some instruments, which is a fault only where a score was demanded or nothing is left.
        if expected > 0.0 || asked().all(|turn| turn.truth.is_none()) {
            faults.push(note)
        } else {
            tracing::warn!("{note}")
        }
    }
    faults
}

fn compare(context: &Context, first: &Run, second: &Run) -> Result<()> {
    let differences = report::compare(&report::rows(first), &report::rows(second));
    anyhow::ensure!(!differences.is_empty(), "the runs have too few answered questions in common");
    if context.options.json {
        return Ok(print_json(&json!(differences))?);
    }
    let row = |Difference { first, second, kind, questions, points, margin, input_ratio }: &Difference| {
        let ratio = input_ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"));
        vec![
            first.clone(),
            second.clone(),
            kind.to_string(),
            questions.to_string(),
            format!("{points:+.0} ± {margin:.0}"),
            ratio,
        ]
    };
    let head =
        ["first", "second", "kind", "questions", "points gained (95%)", "input ratio"].map(str::to_owned).to_vec();
    Ok(print_rows(&[head].into_iter().chain(differences.iter().map(row)).collect::<Vec<_>>())?)
}
