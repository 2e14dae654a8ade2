//! Submits each worker to Slurm. A job is known there by its folder's name, so a restarted server
//! finds it again.
//!
//! Slurm's commands can take minutes to answer, so each job is followed by a thread of its own.

mod commands;

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::interface::{Exit, Runner, Worker, WorkerCommand};
use super::log::explain;
use crate::error::Result;
use crate::job::{Ending, JobFolder};
use commands::{CommandResult, Listed, Listing};

/// The command goes in as arguments, so no text is ever read by the shell.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";
const PAUSE: Duration = Duration::from_millis(300);
/// NFS can hide a new file from another node for a minute.
const FILE_DELAY: Duration = Duration::from_secs(90);

pub struct Slurm {
    command: WorkerCommand,
    sbatch_flags: Vec<String>,
    listing: Arc<Listing>,
}

/// What the queue and a job's thread know of each other.
#[derive(Clone, Default)]
struct SlurmWorker(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    held: Option<String>,
    exit: Option<Exit>,
    stop: bool,
}

impl Slurm {
    pub fn new(command: WorkerCommand, sbatch_flags: Vec<String>) -> Self {
        Self { command, sbatch_flags, listing: Arc::default() }
    }

    /// Submits it first, if `sbatch` is given.
    fn follow(&self, job: &JobFolder, sbatch: Option<Command>) -> Box<dyn Worker> {
        let worker = SlurmWorker::default();
        worker.shared().held = Some("waiting for Slurm".to_owned());
        let own = worker.clone();
        let job = job.clone();
        let listing = Arc::clone(&self.listing);
        thread::spawn(move || {
            let exit = match sbatch.map(|mut command| commands::sbatch(&mut command)).transpose() {
                Ok(id) => own.watch(&job, id, &listing),
                Err(refusal) => Exit::Failed(format!("Slurm refused the job: {refusal}")),
            };
            own.shared().exit = Some(exit);
        });
        Box::new(worker)
    }
}

impl Runner for Slurm {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>> {
        fs::write(script(job), SCRIPT)?;
        let mut sbatch = Command::new("sbatch");
        sbatch
            .arg(format!("--ntasks={}", self.command.processes.unwrap_or(1)))
            .arg(format!("--cpus-per-task={}", self.command.threads.unwrap_or(1)))
            .args(&self.sbatch_flags)
            .args(["--parsable", "--no-requeue"])
            .args(["--output=worker.log", "--error=worker.log", "--open-mode=truncate"])
            .arg(format!("--job-name={}", name(job)))
            .arg("--chdir")
            .args([job.path(), &script(job)])
            .args(self.command.words(job));
        Ok(self.follow(job, Some(sbatch)))
    }

    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>> {
        script(job).exists().then(|| self.follow(job, None))
    }
}

impl SlurmWorker {
    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().expect("no panic while it is held")
    }

    /// Until the job has ended. Without its id, it is the latest of its name.
    fn watch(&self, job: &JobFolder, id: Option<u64>, listing: &Listing) -> Exit {
        let since = Instant::now();
        let name = name(job);
        let is_ours = |listed: &&Listed| listed.name == name && id.is_none_or(|id| id == listed.id);
        let mut cancelled = false;
        let mut completed = None;
        loop {
            // A cancelled job's worker may still be writing; any other has finished by now.
            let ending = job.ending().ok().flatten();
            if ending.as_ref().is_some_and(|ending| *ending != Ending::Cancelled) {
                return Exit::Failed(String::new());
            }
            let found: CommandResult<Option<Listed>> = listing
                .after(since)
                .map(|jobs| jobs.iter().filter(is_ours).max_by_key(|listed| listed.id).cloned());
            let stop = self.shared().stop || ending.is_some() || !job.path().exists();
            let held = match found {
                Err(cause) => Some(format!("Slurm does not answer: {cause}")),
                Ok(None) => {
                    return Exit::Interrupted(explain("Slurm no longer lists the job", job));
                }
                Ok(Some(Listed { id, state, reason, .. })) => {
                    let awaits_ending = state == "COMPLETED"
                        && !stop
                        && completed.get_or_insert_with(Instant::now).elapsed() < FILE_DELAY;
                    if let Some(exit) = exit(&state, job).filter(|_| !awaits_ending) {
                        return exit;
                    }
                    cancelled = cancelled || stop && commands::scancel(id).is_ok();
                    ["PENDING", "CONFIGURING"].contains(&state.as_str()).then(|| {
                        match reason.as_str() {
                            "None" => format!("waiting in Slurm's queue as job {id}"),
                            reason => format!("waiting in Slurm's queue as job {id} ({reason})"),
                        }
                    })
                }
            };
            self.shared().held = held.filter(|_| !job.has_live_worker());
            thread::sleep(PAUSE);
        }
    }
}

impl Worker for SlurmWorker {
    fn poll(&mut self) -> Option<Exit> {
        self.shared().exit.take()
    }

    fn stop(&mut self) {
        self.shared().stop = true;
    }

    fn held(&self) -> Option<String> {
        self.shared().held.clone()
    }
}

/// None for a state that is not final.
fn exit(state: &str, job: &JobFolder) -> Option<Exit> {
    let failed = |cause: &str| Some(Exit::Failed(cause.to_owned()));
    match state {
        "TIMEOUT" | "DEADLINE" => failed(
            "Slurm ended the job at its time limit; ask for fewer ranks or runs, or have the limit \
             raised",
        ),
        "OUT_OF_MEMORY" => failed("Slurm ended the job for using more memory than it was given"),
        "CANCELLED" => failed("the job was cancelled in Slurm, not through this service"),
        "FAILED" | "COMPLETED" => failed(&explain("the worker died under Slurm", job)),
        "NODE_FAIL" | "BOOT_FAIL" | "PREEMPTED" => {
            Some(Exit::Interrupted(format!("Slurm ended the job: {state}")))
        }
        _ => None,
    }
}

fn name(job: &JobFolder) -> String {
    format!("bionmf-{}", job.path().file_name().unwrap_or_default().display())
}

/// It is written before the job is submitted, so a job without it never was.
fn script(job: &JobFolder) -> PathBuf {
    job.path().join("slurm.sh")
}
