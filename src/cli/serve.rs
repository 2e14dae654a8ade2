//! `bionmf serve`

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::error::Result;
use crate::job::runner::Local;
use crate::server::{self, Settings};
use crate::service::Service;

#[derive(clap::Args)]
pub struct Serve {
    /// The address and port. Anyone who can reach them can use the service
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Where uploads and jobs are kept
    #[arg(long, value_name = "DIR", default_value = "bionmf-data")]
    data_dir: PathBuf,
    /// How workers are started
    #[arg(long, value_enum, default_value = "local")]
    runner: RunnerName,
    /// How many jobs run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = super::thread_count())]
    jobs: usize,
    /// Threads for each job [default: one for each core]
    #[arg(long, value_name = "N", value_parser = super::thread_count())]
    threads: Option<usize>,
    /// The largest request, in millions of bytes
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    max_upload_mb: u32,
}

#[derive(Clone, clap::ValueEnum)]
enum RunnerName {
    /// As processes on this machine
    Local,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_ansi(std::io::stderr().is_terminal())
            .with_target(false)
            .init();
        // Workers inherit it, so nothing in the data folder is open to other users.
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
        let runner = match self.runner {
            RunnerName::Local => {
                Box::new(Local { program: std::env::current_exe()?, threads: self.threads })
            }
        };
        let settings = Settings {
            listen: self.listen,
            max_upload_bytes: u64::from(self.max_upload_mb) * 1_000_000,
        };
        server::serve(|| Service::start(&self.data_dir, runner, self.jobs), settings)
    }
}
