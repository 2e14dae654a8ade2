//! `bionmf jobs`: the user's own jobs on a server.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::client::Client;
use super::{download, text, wait};
use crate::cli::flags::{self, with_flags};
use crate::cli::out_folder::OutFolder;
use crate::cli::progress::watched;
use crate::cli::stdout;
use crate::control::Control;
use crate::error::Result;
use crate::format::table::Field;

const COLUMNS: [&str; 7] = ["jobId", "state", "submitted", "ended", "analysis", "input", "label"];

#[derive(clap::Args)]
#[command(after_help = "Example:\n  bionmf jobs list --server https://nmf.example.org")]
pub struct Jobs {
    /// The server, with the token in BIONMF_TOKEN if it needs one
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "BIONMF_URL",
        default_value = "http://127.0.0.1:8080"
    )]
    server: String,
    /// How long to wait for a server that is silent, busy or restarting
    #[arg(long, global = true, value_name = "TIME", default_value = "10m", value_parser = flags::duration)]
    server_timeout: Duration,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// List your jobs, newest first, as a table
    List,
    /// Print a job's state, and its progress or its answer
    Status {
        #[arg(value_parser = job_id)]
        job: String,
    },
    /// Wait for a job, and save its results. Ctrl-C leaves the job running
    Fetch {
        #[arg(value_parser = job_id)]
        job: String,
        /// The folder for the results: a new or empty one
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Stop a queued or running job
    Cancel {
        #[arg(value_parser = job_id)]
        job: String,
    },
    /// Delete a job and its results, stopping it first
    Delete {
        #[arg(value_parser = job_id)]
        job: String,
    },
}

impl Jobs {
    pub fn run(self) -> Result<()> {
        stdout::print(watched(false, |control| self.ask(control))? + "\n")
    }

    fn ask(&self, control: &Control) -> Result<String> {
        let client = Client::new(&self.server, self.server_timeout, control)?;
        let address = |job: &str| format!("/api/v1/jobs/{job}");
        match &self.task {
            Task::List => list(&client),
            Task::Status { job } => {
                let status = client.get(&address(job))?;
                let percent = 100.0 * status["progress"].as_f64().unwrap_or(0.0);
                let message = with_flags(&text(&status, "message")?);
                Ok(format!("{}\t{percent:.0}%\t{message}", text(&status, "state")?))
            }
            Task::Fetch { job, out } => fetch(&client, job, out, control),
            Task::Cancel { job } => {
                text(&client.request("POST", &(address(job) + "/cancel"))?, "state")
            }
            Task::Delete { job } => {
                client.request("DELETE", &address(job)).map(|_| "deleted".to_owned())
            }
        }
    }
}

/// Takes an id, or the job's address as `bionmf run` prints it.
fn job_id(text: &str) -> Result<String, &'static str> {
    let id = text.trim_end_matches('/').rsplit('/').next().unwrap_or(text);
    uuid::Uuid::try_parse(id)
        .map(|id| id.to_string())
        .map_err(|_| "it is no job's id; `bionmf jobs list` shows yours")
}

fn list(client: &Client) -> Result<String> {
    let mut lines = vec![COLUMNS.join("\t")];
    let mut query = String::new();
    loop {
        let page = client.get(&format!("/api/v1/jobs?{query}"))?;
        let cell =
            |value: &Value| value.as_str().unwrap_or("").to_text().replace(char::is_control, " ");
        let line = |job: &Value| COLUMNS.map(|column| cell(&job[column])).join("\t");
        lines.extend(page["jobs"].as_array().into_iter().flatten().map(line));
        let Some(next) = page["next"].as_str() else { return Ok(lines.join("\n")) };
        query = form_urlencoded::Serializer::new(String::new()).append_pair("after", next).finish();
    }
}

fn fetch(client: &Client, job: &str, path: &Path, control: &Control) -> Result<String> {
    let out = OutFolder::claim(path, false, Vec::new())?;
    wait(client, job, control)?;
    let summary = download(client, job, &out, control)?;
    out.publish()?;
    Ok(crate::cli::run::announce(&summary, path))
}
