//! The command line.

mod arguments;
mod ask;
mod context;
mod doctor;
mod eval;
mod history;
mod models;
mod output;
mod packaged;
mod record;
mod servers;
mod setup;
mod spent;
mod talk;
mod verbs;

use crate::boat::Origin;
use crate::config::DataDir;
use crate::inference::language;
use crate::serve::{self, mcp, stop_signal};
use crate::sim::{self, Programme};
use anyhow::{Context as _, Result, bail};
use arguments::{Command, Options};
use clap::{ArgMatches, FromArgMatches};
use context::Context;
use std::io::{IsTerminal, stderr, stdout};
use std::process::ExitCode;
use tracing::level_filters::LevelFilter;

pub fn main() -> ExitCode {
    let matches = arguments::command().get_matches();
    let options = Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let is_service = matches!(matches.subcommand_name(), Some("serve" | "sim" | "record" | "eval"));
    let level = std::env::var("LEADSMAN_LOG").ok().and_then(|level| level.parse().ok());
    let usual = match () {
        // Scripts read a failure's JSON from standard error.
        () if options.json => LevelFilter::ERROR,
        () if is_service => LevelFilter::INFO,
        () => LevelFilter::WARN,
    };
    output::start_logging(level.unwrap_or(usual), stderr().is_terminal());

    let json = options.json;
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(16).build()?;
        let done = runtime.block_on(run(options, &matches));
        // A read of standard input would hold up an orderly end.
        runtime.shutdown_background();
        done
    };
    run().unwrap_or_else(|error| output::failure(&error, json))
}

async fn run(options: Options, matches: &ArgMatches) -> Result<ExitCode> {
    // These must work whatever state the settings are in.
    match Command::from_arg_matches(matches) {
        Ok(Command::ModelWorker) => {
            return tokio::task::spawn_blocking(language::work).await?.map(|()| ExitCode::SUCCESS);
        }
        Ok(Command::BoardOff) => {
            return serve::appliance::switch_off(&DataDir::new(options.data)?).map(|()| ExitCode::SUCCESS);
        }
        _ => {}
    }
    packaged::defer_to_service(&options, matches)?;
    let mut context = Context::new(options)?;
    if let Some((tool, matches)) = verbs::chosen(matches) {
        return verbs::run(&context, tool, matches).await;
    }
    match Command::from_arg_matches(matches)? {
        Command::Ask { question, by } => return ask::run(&context, question, by).await,
        Command::Talk => talk::run(&context).await?,
        Command::Doctor => return doctor::run(&context).await,
        Command::Mcp { tools } => {
            let client = context.client().await?;
            let allowed = client.about().await?.tools;
            mcp::Server::new(client, tools, &allowed).on_stdio().await?;
        }
        Command::Serve { listen, wyoming, tools } => {
            let settings = &mut context.config.serve;
            (settings.listen, settings.wyoming) = (listen.or(settings.listen), wyoming.or(settings.wyoming));
            settings.bridge = context.options.bridge.clone().or(settings.bridge.take());
            serve::run(context.origin()?, context.config, context.data, tools).await?;
        }
        Command::Sim { listen, hold } => {
            let programme = context.options.replay.as_deref().map_or(Ok(Programme::Demo), Programme::read)?;
            let listener =
                tokio::net::TcpListener::bind(listen).await.with_context(|| format!("can't listen on {listen}"))?;
            tracing::info!("playing a boat at http://{}", listener.local_addr()?);
            tokio::select! {
                served = sim::serve(listener, if hold { programme.held() } else { programme }) => served?,
                () = stop_signal()? => {}
            }
        }
        Command::Record { file, seconds } => match context.origin()? {
            Origin::Replay(_) => bail!("that is a recording already"),
            origin => record::run(origin, &file, seconds).await?,
        },
        Command::Setup => setup::run(&context).await?,
        Command::Token { renew } => setup::token(&context, renew).await?,
        Command::Models { action } => models::run(&context, action).await?,
        Command::ModelWorker | Command::BoardOff => unreachable!("they ran above"),
        Command::Eval(arguments) => return eval::run(&context, *arguments).await,
        Command::SandboxShell { command } => crate::eval::sandbox::inside(&command).await?,
        Command::Spent { last } => spent::run(&context, last)?,
        Command::Servers { action } => servers::run(&context, action).await?,
        Command::Audit { file } => return servers::audit(&context, &file).await,
        Command::Trail { last } => verbs::trail(&context, last).await?,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut arguments::command(), "leadsman", &mut stdout())
        }
        Command::Man => clap_mangen::Man::new(arguments::command()).render(&mut stdout())?,
    }
    Ok(ExitCode::SUCCESS)
}
