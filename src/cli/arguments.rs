//! The commands and their arguments.

use super::{eval, servers, verbs};
use crate::assistant::By;
use crate::serve::mcp::Catalogue;
use crate::signalk::Address;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use std::net::SocketAddr;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  leadsman ask --demo \"How deep is it?\"
  leadsman ask --signalk http://localhost:3000 \"Are we dragging?\"
  leadsman battery house --json
  leadsman history max wind overnight
  leadsman anchor set 45
  leadsman serve --listen 0.0.0.0:3737

With no --signalk, --replay or --demo, a command uses the running daemon, else the configured server.
Exit codes: 0 answered, 1 failed, 2 bad usage.";

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Options {
    /// The Signal K server
    #[arg(long, global = true, env = "SIGNALK_URL", value_name = "URL")]
    pub signalk: Option<Address>,
    /// A recording, with the clock stopped at its last line
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "demo")]
    pub replay: Option<PathBuf>,
    /// The built-in boat
    #[arg(long, global = true)]
    pub demo: bool,
    /// The folder of the history, the anchor watch and the tokens
    #[arg(long, global = true, env = "LEADSMAN_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// The settings
    #[arg(long, global = true, env = "LEADSMAN_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Reach the daemon through files in this folder; for `serve`, answer them
    #[arg(long, global = true, env = "LEADSMAN_BRIDGE", value_name = "DIR")]
    pub bridge: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Answer a question, or with none hold a conversation on standard input
    #[command(
        after_help = "Examples:\n  leadsman ask --demo \"What was the biggest gust overnight?\"\n  printf 'depth\\nin feet?\\n' | leadsman ask --demo --json"
    )]
    Ask {
        question: Vec<String>,
        /// What works out the question
        #[arg(long, default_value = "auto")]
        by: By,
    },
    /// Hold a spoken conversation: Enter starts and ends each question
    Talk,
    /// Serve the tools over MCP on standard input and output
    Mcp {
        #[arg(long, default_value = "full")]
        tools: Catalogue,
    },
    /// Run the daemon: follow the boat, keep its history, and serve every client
    Serve {
        /// The address for the web page, MCP and the chat API [default: 127.0.0.1:3737]
        #[arg(long, value_name = "ADDR")]
        listen: Option<SocketAddr>,
        /// The address for a Home Assistant voice pipeline
        #[arg(long, value_name = "ADDR")]
        wyoming: Option<SocketAddr>,
        /// What MCP offers
        #[arg(long, default_value = "full")]
        tools: Catalogue,
    },
    /// Play the demo boat, or with --replay a recording, as a Signal K server
    Sim {
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000")]
        listen: SocketAddr,
        /// Hold the boat still: the demo at one moment, a recording at its end
        #[arg(long)]
        hold: bool,
    },
    /// Write the server's stream to a new file until Ctrl-C, gzipped if it ends in .gz
    Record {
        file: PathBuf,
        /// Stop after this long
        #[arg(long)]
        seconds: Option<u32>,
    },
    /// Choose a Signal K server, and get access to it
    Setup,
    /// Check the set-up, and say how to mend it
    Doctor,
    /// List or fetch the models
    Models {
        #[command(subcommand)]
        action: Option<ModelsAction>,
    },
    /// Show the link and the QR code that let a phone in
    Token {
        /// Replace the token, which shuts out every client that has the old one
        #[arg(long)]
        renew: bool,
    },
    /// Show who called which tool: time, caller, tool, milliseconds, outcome
    Trail {
        #[arg(long, default_value = "50", value_name = "COUNT")]
        last: usize,
    },
    /// Show the cloud agent's turns: time, model, input, cache reads, output, cost, outcome
    Spent {
        #[arg(long, default_value = "50", value_name = "COUNT")]
        last: usize,
    },
    /// List, describe and call the tools of your other MCP servers
    Servers {
        #[command(subcommand)]
        action: Option<servers::Action>,
    },
    /// Price and check the servers in an `mcpServers` file; fails on a dead one, or a schema that clients drop
    Audit { file: PathBuf },
    /// Measure retrieval against interpretation, on any model and any way to the data
    #[command(
        after_help = "Examples:\n  leadsman eval --demo --arm router --out run\n  leadsman eval --demo --model smollm2-360m --arm given-raw,given-shaped --out run\n  leadsman eval compare before after"
    )]
    Eval(Box<eval::Arguments>),
    /// Switch the LED and the buzzer off, as the service does whenever it ends
    BoardOff,
    #[command(hide = true)]
    ModelWorker,
    #[command(hide = true)]
    SandboxShell { command: String },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Subcommand)]
pub enum ModelsAction {
    /// Show each model, and whether it is here
    List,
    /// Fetch what the router needs and fit it; or fetch and quantize a language model
    Fetch {
        /// The model [default: the router's]
        name: Option<String>,
        /// Copy its files from this folder, and not from Hugging Face
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
        /// Quantize a language model to this many bits, afresh [default: the manifest's]
        #[arg(long, value_parser = PossibleValuesParser::new(["4", "8"]).try_map(|bits| bits.parse::<usize>()))]
        bits: Option<usize>,
    },
}

pub fn command() -> clap::Command {
    let command = Command::augment_subcommands(clap::Command::new("leadsman")).subcommands(verbs::commands());
    Options::augment_args(command)
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
}
