//! The command line. Exit status 0 is done, 2 is input or options refused, 1 is anything else.

mod flags;
mod inspect;
mod out_folder;
mod progress;
mod run;
mod runner;
mod serve;
mod settings;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::analysis::Team;
use crate::error::{Code, Result};
use crate::job::{JobFolder, worker};

/// Finds structure in gene-expression matrices, as a SOAP service or on the command line.
#[derive(Parser)]
#[command(name = "bionmf", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start the SOAP service
    Serve(Box<serve::Serve>),
    /// Run an analysis here, with no server
    Run(run::Run),
    /// Show how a matrix file is understood
    Inspect(inspect::Inspect),
    /// Do the job in a folder; the server starts this
    #[command(hide = true)]
    Worker {
        folder: PathBuf,
        #[arg(long)]
        threads: Option<usize>,
    },
}

/// Every subcommand and flag.
pub fn command() -> clap::Command {
    Cli::command().mut_subcommand("serve", settings::with_environment)
}

pub fn main() -> ExitCode {
    let Err(error) = parse().and_then(Command::run) else { return ExitCode::SUCCESS };
    eprintln!("error: {}", flags::with_flags(&error.message));
    ExitCode::from(if error.is_refusal() && error.code != Code::Cancelled { 2 } else { 1 })
}

fn parse() -> Result<Command> {
    let parse = |command: clap::Command| {
        Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit()).command
    };
    let parsed = parse(command());
    let Command::Serve(serve) = &parsed else { return Ok(parsed) };
    let Some(path) = &serve.config else { return Ok(parsed) };
    let serve = settings::with_file(
        command().find_subcommand("serve").expect("declared above").clone(),
        path,
    )?;
    Ok(parse(command().mut_subcommand("serve", |_| serve)))
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Command::Serve(serve) => serve.run(),
            Command::Run(run) => run.run(),
            Command::Inspect(inspect) => inspect.run(),
            Command::Worker { folder, threads } => {
                Team::lead(threads, |team| worker::work(&JobFolder::at(folder), team))
            }
        }
    }
}

fn count() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=65_536)
}
