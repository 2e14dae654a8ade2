//! `bionmf serve`

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;

use hyper::Uri;

use super::runner::RunnerSettings;
use crate::error::Result;
use crate::server::{self, Settings};
use crate::service::Service;

#[derive(clap::Args)]
pub struct Serve {
    /// A TOML file with any of these settings, named as their flags are
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The address and port. With port 0 the system picks one, and the log shows it
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Where users reach the server, if through a proxy. The WSDL and links then give this address
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<String>,
    /// Where uploads and jobs are kept. It needs a file system with hard links and locks
    #[arg(long, value_name = "DIR", default_value = "bionmf-data")]
    data_dir: PathBuf,
    /// The largest request, in millions of bytes
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    max_upload_mb: u32,
    #[command(flatten)]
    workers: RunnerSettings,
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
        let runner = self.workers.runner()?;
        let settings = Settings {
            listen: self.listen,
            public_url: self.public_url,
            max_upload_bytes: u64::from(self.max_upload_mb) * 1_000_000,
        };
        server::serve(|| Service::start(&self.data_dir, runner, self.workers.jobs()), settings)
    }
}

fn public_url(text: &str) -> Result<String, &'static str> {
    let is_web =
        |url: Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none();
    let url = text.parse().is_ok_and(is_web).then(|| text.trim_end_matches('/').to_owned());
    url.ok_or("it must be like https://nmf.example.org")
}
