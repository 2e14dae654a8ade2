//! The command line. Exit status 0 is done, 2 is input or options refused, 1 is anything else.

mod admin;
mod arenas;
mod factorise;
mod flags;
mod inspect;
mod mail;
mod out_folder;
mod progress;
mod remote;
mod run;
mod runner;
mod serve;
mod settings;
mod stdout;
mod written_files;
mod xmotif;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::error::{Code, Result};
use crate::job::{JobFolder, worker};
use crate::service::helper;

const EXAMPLE: &str = "Example:\n  bionmf run sample-classification counts.tsv --out result";

/// Finds structure in gene-expression matrices, as a SOAP service or on the command line.
#[derive(Parser)]
#[command(name = "bionmf", version, after_help = EXAMPLE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start the web page and the SOAP service
    Serve(Box<serve::Serve>),
    /// Run an analysis here, or on a server
    #[command(after_help = EXAMPLE)]
    Run(run::Run),
    /// List, cancel, fetch and delete your jobs on a server
    Jobs(remote::Jobs),
    /// Show how a matrix file is understood
    Inspect(inspect::Inspect),
    /// List, cancel and delete anyone's jobs in a server's data folder
    Admin(admin::Admin),
    /// Print the script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Find motifs and classify by them, with the flags of Biorithm's xmotif
    Xmotif(Box<xmotif::Xmotif>),
    /// Fit W and H and nothing else; the Python package starts this
    #[command(hide = true)]
    Factorise(factorise::Factorise),
    /// Do the job in a folder; the server starts this
    #[command(hide = true)]
    Worker {
        folder: PathBuf,
        #[command(flatten)]
        limits: worker::JobLimits,
    },
    /// Read an upload or check a launch; the server starts this
    #[command(hide = true)]
    Helper {
        #[arg(long)]
        memory_bytes: u64,
        #[arg(long)]
        file_bytes: Option<u64>,
    },
}

/// Every subcommand and flag.
pub fn command() -> clap::Command {
    Cli::command()
        .mut_subcommand("serve", settings::with_environment)
        .mut_subcommand("admin", settings::with_environment)
}

pub fn main() -> ExitCode {
    arenas::fit_to_address_space();
    // Past a limit on file size, a write then fails as on a full disk, and the process lives on.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default()).ok();
    let Err(error) = parse().and_then(Command::run) else { return ExitCode::SUCCESS };
    // A worker's standard error may be on the very disk that is full.
    writeln!(std::io::stderr(), "error: {}", flags::with_flags(&error.message)).ok();
    ExitCode::from(if error.is_refusal() && error.code != Code::Cancelled { 2 } else { 1 })
}

fn parse() -> Result<Command> {
    let parse = |command: clap::Command| {
        Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit()).command
    };
    let parsed = parse(command());
    let config = match &parsed {
        Command::Serve(serve) => &serve.common.config,
        Command::Admin(admin) => &admin.common.config,
        _ => &None,
    };
    let Some(path) = config else { return Ok(parsed) };
    let serve = command().find_subcommand("serve").expect("declared above").clone();
    let serve = settings::with_file(serve, path)?;
    let data_dir = serve.get_arguments().find(|flag| flag.get_id() == "data_dir");
    let data_dir = data_dir.expect("declared above").clone();
    let with_file = command()
        .mut_subcommand("serve", |_| serve)
        .mut_subcommand("admin", |admin| admin.mut_arg("data_dir", |_| data_dir));
    Ok(parse(with_file))
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Command::Serve(serve) => serve.run(&command()),
            Command::Run(run) => run.run(),
            Command::Jobs(jobs) => jobs.run(),
            Command::Factorise(factorise) => factorise.run(),
            Command::Inspect(inspect) => inspect.run(),
            Command::Admin(admin) => admin.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), "bionmf", &mut script);
                stdout::print(script)
            }
            Command::Xmotif(xmotif) => xmotif.run(),
            Command::Worker { folder, limits } => worker::work(&JobFolder::at(folder), limits),
            Command::Helper { memory_bytes, file_bytes } => helper::help(memory_bytes, file_bytes),
        }
    }
}
