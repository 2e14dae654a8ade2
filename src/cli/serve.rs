//! `bionmf serve`

use std::io::IsTerminal;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use hyper::Uri;
use ipnet::IpNet;

use super::flags::{count, duration, up_to};
use super::mail::MailSettings;
use super::runner::RunnerSettings;
use super::settings::{CommonSettings, warn_of_unknown_variables};
use crate::analysis::MAX_TOTAL_RUNS;
use crate::error::{Error, Result};
use crate::format::MAX_UNPACKED_BYTES;
use crate::job::QueueRules;
use crate::job::worker::JobLimits;
use crate::machine;
use crate::server::{self, Access, Audience, ServerConfig};
use crate::service::{Limits, Service};

const MEGABYTE: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    pub common: CommonSettings,
    /// The address and port. With port 0 the system picks one, and the log shows it
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Delete a job this long after it ends, and an upload this long after it came, such as
    /// `30days`. By default both are kept, but for the files of a draft that was left for 7 days
    #[arg(long, value_name = "TIME", value_parser = duration)]
    retention: Option<Duration>,
    #[command(flatten)]
    access: AccessSettings,
    #[command(flatten)]
    limits: LimitSettings,
    #[command(flatten)]
    workers: RunnerSettings,
    #[command(flatten)]
    mail: MailSettings,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Access")]
struct AccessSettings {
    /// A file with a line for each user: a name and a token. Requests then need a token, except for
    /// /health, the WSDL, the OpenAPI document and the page's static files
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Let in anyone who can reach the server, with no token
    #[arg(long)]
    public: bool,
    /// Where users reach the server, if through a proxy. The WSDL, links and mail then give this
    /// address
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Option<String>,
    /// An address or network whose X-Forwarded-For, -Host and -Proto count. It may be repeated
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = network)]
    trusted_proxy: Vec<IpNet>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitSettings {
    /// The largest request, in millions of bytes
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = megabytes())]
    max_upload_mb: u64,
    /// What an upload may unpack to
    #[arg(long, value_name = "N", value_parser = megabytes())]
    #[arg(default_value_t = MAX_UNPACKED_BYTES / MEGABYTE)]
    max_unpacked_mb: u64,
    /// What the data folder may hold. Past it, uploads and launches are refused, and jobs wait
    #[arg(long, value_name = "N", default_value_t = 500_000, value_parser = megabytes())]
    max_disk_mb: u64,
    /// The memory for reading one upload or checking one launch; all at once take twice this at
    /// most. By default a third of this machine's
    #[arg(long, value_name = "N", value_parser = megabytes())]
    max_reading_memory_mb: Option<u64>,
    /// The memory of each of a job's processes. By default this machine's, over `jobs`; with MPI or
    /// Slurm, the worker checks its own node's
    #[arg(long, value_name = "N", value_parser = megabytes())]
    max_job_memory_mb: Option<u64>,
    /// How long a job may run, over all its turns, such as `12h`. By default any time
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_job_time: Option<Duration>,
    /// A job that has run this long gives way to another user who has waited as long
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    turn_time: Duration,
    /// A job's ranks times runs, or its restarts or chains
    #[arg(long, value_name = "N", value_parser = up_to(MAX_TOTAL_RUNS))]
    #[arg(default_value_t = MAX_TOTAL_RUNS)]
    max_runs: usize,
    /// Waiting jobs. One user may have nine tenths of them
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = up_to(1_000_000))]
    max_queued: usize,
    /// How deep a SOAP request's elements may nest
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = up_to(500))]
    max_xml_depth: usize,
    /// Open connections. One address may hold a quarter, unless it is this machine or a trusted
    /// proxy
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = count())]
    max_connections: usize,
    /// The limit for each token or address. By default 1000, or any number while only this machine
    /// is let in
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_requests_per_second: Option<u32>,
    /// How long a client may stall, or fall behind 1,000 bytes a second
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    client_timeout: Duration,
}

impl Serve {
    pub fn run(self, command: &clap::Command) -> Result<()> {
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_ansi(std::io::stderr().is_terminal())
            .with_target(false)
            .log_internal_errors(false)
            .init();
        warn_of_unknown_variables(command);
        // Workers inherit it, so nothing in the data folder is open to other users.
        rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
        let access = self.access.load()?;
        let limit_flags = &self.limits;
        let (processes, threads, memory_bytes) = self.workers.resources();
        let memory_bytes =
            limit_flags.max_job_memory_mb.map(|size| size * MEGABYTE).or(memory_bytes);
        let seconds = limit_flags.max_job_time.map(|time| time.as_secs());
        let of_job =
            JobLimits { threads: None, memory_bytes, seconds, runs: Some(limit_flags.max_runs) };
        let runner = self.workers.runner(of_job)?;
        let reading_bytes = limit_flags.max_reading_memory_mb.map(|size| size * MEGABYTE);
        let limits = Limits {
            unpacked_bytes: limit_flags.max_unpacked_mb * MEGABYTE,
            disk_bytes: limit_flags.max_disk_mb * MEGABYTE,
            runs: limit_flags.max_runs,
            reading_bytes: reading_bytes.unwrap_or_else(|| machine::memory_bytes() / 3),
            queue: QueueRules {
                places: self.workers.jobs(),
                most_queued: limit_flags.max_queued,
                turn: limit_flags.turn_time,
            },
            memory_bytes,
            runs_here: self.workers.is_local(),
            processes,
            threads,
            retention: self.retention,
        };
        let usual_rate = (!matches!(access.audience, Audience::ThisMachine)).then_some(1000);
        let config = ServerConfig {
            listen: self.listen,
            access,
            max_upload_bytes: limit_flags.max_upload_mb * MEGABYTE,
            max_xml_depth: limit_flags.max_xml_depth,
            max_connections: limit_flags.max_connections,
            max_requests_per_second: limit_flags.max_requests_per_second.or(usual_rate),
            client_timeout: limit_flags.client_timeout,
        };
        let start = |listen| {
            let mailer = self.mail.mailer(self.access.public_url.as_deref(), listen)?;
            Service::start(&self.common.data_dir, runner, limits, mailer)
        };
        server::serve(start, config)
    }
}

impl AccessSettings {
    fn load(&self) -> Result<Access> {
        let audience = match (&self.token_file, self.public) {
            (Some(_), true) => {
                return Err(Error::bad_option("public", "give `tokenFile` or `public`, not both"));
            }
            (Some(path), false) => Audience::from_token_file(path)?,
            (None, true) => Audience::Public,
            (None, false) => Audience::ThisMachine,
        };
        let public_url = self.public_url.clone();
        Ok(Access { audience, public_url, proxies: self.trusted_proxy.clone() })
    }
}

fn megabytes() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(1..=1 << 40)
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    text.parse()
        .or(text.parse::<IpAddr>().map(IpNet::from))
        .or(Err("it must be like 127.0.0.1 or 10.0.0.0/8"))
}

fn public_url(text: &str) -> Result<String, &'static str> {
    let is_web =
        |url: Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none();
    let url = text.parse().is_ok_and(is_web).then(|| text.trim_end_matches('/').to_owned());
    url.ok_or("it must be like https://nmf.example.org")
}
