//! The command line. Exit status 0 is done, 2 is input or options refused, 1 is anything else.

mod flags;
mod inspect;
mod out_folder;
mod progress;
mod run;
mod serve;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Code, Error, Result};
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
    Serve(serve::Serve),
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

pub fn main() -> ExitCode {
    let done = match Cli::parse().command {
        Command::Serve(serve) => serve.run(),
        Command::Run(run) => run.run(),
        Command::Inspect(inspect) => inspect.run(),
        Command::Worker { folder, threads } => {
            use_threads(threads).and_then(|()| worker::work(&JobFolder::at(folder)))
        }
    };
    let Err(error) = done else { return ExitCode::SUCCESS };
    eprintln!("error: {}", flags::with_flags(&error.message));
    ExitCode::from(if error.is_refusal() && error.code != Code::Cancelled { 2 } else { 1 })
}

/// By default one for each core.
fn use_threads(threads: Option<usize>) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .build_global()
        .map_err(Error::internal)
}

fn thread_count() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=4096)
}
