//! `bionmf admin`: works on the data folder itself, whether or not a server runs.

use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::settings::CommonSettings;
use super::stdout;
use crate::error::{Code, Error, Result, counted, quoted};
use crate::job::runner::stop_workers;
use crate::job::{Ending, JobFolder, Key, Store, bytes_in};

#[derive(clap::Args)]
pub struct Admin {
    #[command(flatten)]
    pub common: CommonSettings,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// List the jobs, oldest first, as a table
    List,
    /// Stop a queued or running job
    Cancel {
        /// Its key as listed, the start of that, or its id
        job: String,
    },
    /// Delete a job and its results, stopping it first
    Delete {
        /// Its key as listed, the start of that, or its id
        job: String,
    },
    /// Delete old ended jobs and old uploads
    Prune {
        /// Such as 30days
        #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
        older_than: Duration,
    },
}

impl Admin {
    pub fn run(self) -> Result<()> {
        let store = Store::visit(&self.common.data_dir)?;
        let report = match &self.task {
            Task::List => list(&store)?,
            Task::Cancel { job } => {
                let job = store.job(&find(&store, job)?);
                let ending = job.end(Ending::Cancelled)?;
                stop_workers(&job);
                ending.name().to_owned()
            }
            Task::Delete { job } => {
                delete(&store, &find(&store, job)?)?;
                "deleted".to_owned()
            }
            Task::Prune { older_than } => {
                let (jobs, uploads) = store.prune(*older_than)?;
                format!("deleted {} and {}", counted(jobs, "job"), counted(uploads, "upload"))
            }
        };
        stdout::print(report + "\n")
    }
}

fn list(store: &Store) -> Result<String> {
    let mut rows = Vec::new();
    for key in store.job_keys()? {
        let job = store.job(&key);
        let (submitted, user, analysis) = match job.request() {
            Ok(request) => (request.submitted, request.user, request.analysis),
            Err(_) => (0, "-".into(), "-".into()),
        };
        let time = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_micros(submitted));
        let bytes = bytes_in(job.path());
        let row = format!("\n{key}\t{}\t{time}\t{user}\t{analysis}\t{bytes}", state(&job));
        rows.push((submitted, row));
    }
    rows.sort();
    let rows: String = rows.into_iter().map(|(_, row)| row).collect();
    Ok(format!("key\tstate\tsubmitted\tuser\tanalysis\tbytes{rows}"))
}

fn state(job: &JobFolder) -> &'static str {
    match job.request().and(job.ending()) {
        Err(_) => "damaged",
        Ok(Some(ending)) => ending.name(),
        Ok(None) if job.has_live_worker() => "running",
        Ok(None) => "queued",
    }
}

fn find(store: &Store, wanted: &str) -> Result<Key> {
    let is_wanted = |key: &Key| {
        let owner = || store.job(key).request().ok().map(|request| request.user);
        wanted.len() >= 6 && key.to_string().starts_with(wanted)
            || [None, owner().as_deref()].iter().any(|&owner| *key == Key::of(wanted, owner))
    };
    let found: Vec<Key> = store.job_keys()?.into_iter().filter(is_wanted).collect();
    let message = format!(
        "{} names {}; give at least 6 characters of a key that admin list shows",
        quoted(wanted),
        counted(found.len(), "job")
    );
    <[Key; 1]>::try_from(found).map(|[key]| key).map_err(|_| Error::new(Code::NotFound, message))
}

fn delete(store: &Store, key: &Key) -> Result<()> {
    let job = store.job(key);
    let start = Instant::now();
    // Neither a damaged ending nor a full disk may keep it from being deleted.
    job.end(Ending::Cancelled).ok();
    stop_workers(&job);
    while job.has_live_worker() {
        if start.elapsed() > Duration::from_secs(20) {
            let message = "the job is cancelled, but its worker has not ended; try again later";
            return Err(Error::internal(message));
        }
        thread::sleep(Duration::from_millis(50));
    }
    store.delete_job(key)
}
