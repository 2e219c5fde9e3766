//! Living beside the Debian package's service, whose files belong to its own user.

use super::arguments::Options;
use anyhow::{Context, Result, ensure};
use clap::ArgMatches;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

pub const DATA: &str = "/var/lib/leadsman";
pub const SOCKET: &str = "/run/leadsman/leadsman.sock";
/// As in `systemd/leadsman.service`.
const ENVIRONMENT: [(&str, &str); 3] = [
    ("LEADSMAN_DATA", DATA),
    ("LEADSMAN_MODELS", "/var/cache/leadsman"),
    ("LEADSMAN_CONFIG", "/etc/leadsman/config.toml"),
];

/// A command that changes or reads the service's own files is run again as its user. It returns only for the others.
pub fn defer_to_service(options: &Options, matches: &ArgMatches) -> Result<()> {
    let is_root = rustix::process::geteuid().is_root();
    let is_the_services = match matches.subcommand() {
        Some(("setup" | "token" | "spent", _)) => true,
        Some(("models", action)) => {
            std::env::var_os("LEADSMAN_MODELS").is_none() && (is_root || action.subcommand_name() == Some("fetch"))
        }
        Some(("doctor", _)) => is_root,
        _ => false,
    };
    if !is_the_services || options.data.is_some() || !Path::new(DATA).exists() {
        return Ok(());
    }
    ensure!(is_root, "that belongs to the leadsman service: run it with sudo, or give a --data folder of your own");
    let mut command = Command::new("/usr/sbin/runuser");
    command.args(["--user", "leadsman", "--"]).arg(std::env::current_exe()?).args(std::env::args_os().skip(1));
    Err(command.envs(ENVIRONMENT).exec()).context("can't become the leadsman user")
}
