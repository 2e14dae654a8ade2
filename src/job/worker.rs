//! `bionmf worker <folder>`: does one job, and reports through its folder.
//!
//! A worker that meets a full or read-only disk writes no ending, so that the job waits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::abridge::abridge;
use super::folder::{Ending, JobFolder};
use crate::analysis::with_team;
use crate::control::{Control, Progress};
use crate::error::{Code, Error, Result};
use crate::executor::{Allowance, Executor, Team};
use crate::machine::{Expendable, hold_memory_to};

/// What a job may take. The server gives its worker these as flags.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct JobLimits {
    /// The threads of each process.
    #[arg(long)]
    pub threads: Option<usize>,
    /// The memory of each process.
    #[arg(long)]
    pub memory_bytes: Option<u64>,
    /// The time of all the job's attempts together.
    #[arg(long)]
    pub seconds: Option<u64>,
    /// The most runs, for a job whose inputs were not there to be checked at its launch.
    #[arg(long)]
    pub runs: Option<usize>,
}

impl JobLimits {
    pub(super) fn flags(&self) -> impl Iterator<Item = String> {
        let [threads, runs] = [self.threads, self.runs].map(|count| Some(count? as u64));
        let flags = [
            ("threads", threads),
            ("memory-bytes", self.memory_bytes),
            ("seconds", self.seconds),
            ("runs", runs),
        ];
        flags.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
    }
}

/// Runs in each of the job's processes. Fails only if it has written no ending.
pub fn work(job: &JobFolder, limits: JobLimits) -> Result<()> {
    Expendable::Second.volunteer();
    if let Some(bytes) = limits.memory_bytes {
        let job = job.clone();
        let limit = format!("its limit of {} MB (max-job-memory-mb)", bytes / 1_000_000);
        hold_memory_to(bytes, move || give_up(&job, out_of_memory(&limit)));
    }
    let allowance = Allowance { threads: limits.threads, memory_bytes: limits.memory_bytes };
    match with_team(allowance, |team| lead(job, team, limits)) {
        Err(error) if error.is_passing => {
            job.forget_tries();
            Err(error)
        }
        // The processes were started in a way that no other try would mend.
        Err(error) if error.code == Code::BadRequest => job.end(Ending::Failed(error)).map(drop),
        done => done,
    }
}

pub(super) fn out_of_memory(limit: &str) -> Error {
    Error::past_limit(format!(
        "the job was stopped for using more memory than {limit}; take fewer genes, samples or \
         ranks, or ask for more memory"
    ))
}

fn lead(job: &JobFolder, team: &Team, limits: JobLimits) -> Result<()> {
    // A server killed just after starting a worker leaves a job that gets a second one.
    let _alive = job.lock_as_worker()?;
    if job.ending()?.is_some() {
        return Ok(());
    }
    let control = Control::default();
    let outcome = control.watched(watcher(job, limits), || {
        catch_unwind(AssertUnwindSafe(|| analyse(job, team, limits, &control)))
    });
    let panicked =
        |_| Err(Error::internal("a bug in bioNMF stopped the job; its worker.log has the details"));
    // The draft goes first, since the disk may be too full for the ending.
    job.discard_draft()?;
    let ending = match outcome.unwrap_or_else(panicked) {
        Ok(answer) => Ending::Finished { answer },
        Err(error) if error.is_passing => return Err(error),
        Err(error) => Ending::Failed(error),
    };
    job.end(ending)?;
    job.tidy()
}

/// Writes the progress, and ends the process once the job is cancelled or out of time.
fn watcher(job: &JobFolder, limits: JobLimits) -> impl FnMut(Progress) + Send {
    let start = Instant::now();
    let earlier = job.progress();
    move |mut progress| {
        if job.ending() != Ok(None) || !job.path().exists() {
            std::process::exit(0);
        }
        progress.fraction = progress.fraction.max(earlier.fraction);
        progress.seconds = earlier.seconds + start.elapsed().as_secs_f64();
        if let Some(limit) = limits.seconds.filter(|&limit| progress.seconds > limit as f64) {
            let message = format!(
                "the job was stopped at this server's time limit of {} (max-job-time); ask for \
                 fewer ranks, runs or iterations",
                humantime::format_duration(Duration::from_secs(limit))
            );
            give_up(job, Error::past_limit(message));
        }
        progress.message = progress.describe(Duration::from_secs_f64(progress.seconds));
        // The work may well go on while the disk is full.
        job.write_progress(&progress).ok();
    }
}

fn give_up(job: &JobFolder, error: Error) {
    std::process::exit(job.end(Ending::Failed(error)).is_err().into());
}

fn analyse(job: &JobFolder, team: &Team, limits: JobLimits, control: &Control) -> Result<String> {
    // An earlier worker got as far as the ending.
    if job.results().exists() {
        return Ok(job.abridged_summary()?.answer);
    }
    let [draft, scratch] = job.new_draft()?;
    job.take_awaited(&job.path().with_file_name(""), &scratch)?;
    let (analysis, matrix, arguments) = job.open()?;
    let planned = analysis.plan(&matrix, &arguments)?;
    if !job.request()?.awaited.is_empty() {
        planned.needs().check_runs(limits.runs.unwrap_or(usize::MAX))?;
    }
    let executor = Executor { team, saved: Some(&job.saved()) };
    let (summary, report) = planned.execute(&draft, &scratch, executor, control)?;
    let summary = abridge(summary);
    job.publish_draft(&summary, &report)?;
    Ok(summary.answer)
}
