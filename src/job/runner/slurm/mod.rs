//! Submits each worker to Slurm. A job is known there by its folder's name, so one whose
//! submission gave no answer can still be found.
//!
//! Slurm's commands can take minutes to answer, so each job is followed by a thread of its own.

mod commands;
mod follower;

use std::process::Command;
use std::sync::Arc;
use std::{fs, thread};

use super::interface::{Runner, Worker, WorkerCommand};
use crate::error::Result;
use crate::job::JobFolder;
use commands::{Listing, clusters_of};
use follower::{Follower, SlurmWorker, name, script};

/// The command goes in as arguments, so no text is ever read by the shell.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";

pub struct Slurm {
    command: WorkerCommand,
    sbatch_flags: Vec<String>,
    listing: Arc<Listing>,
}

impl Slurm {
    pub fn new(command: WorkerCommand, sbatch_flags: Vec<String>) -> Self {
        Self { command, sbatch_flags, listing: Arc::default() }
    }

    fn follow(&self, job: &JobFolder, may_be_submitted: bool) -> Box<dyn Worker> {
        let worker = SlurmWorker::new();
        let follower = Follower {
            worker: worker.clone(),
            job: job.clone(),
            sbatch: self.sbatch(job),
            clusters: clusters_of(&self.sbatch_flags),
            listing: Arc::clone(&self.listing),
            may_be_submitted,
        };
        thread::spawn(|| follower.run());
        Box::new(worker)
    }

    fn sbatch(&self, job: &JobFolder) -> Command {
        let mut sbatch = Command::new("sbatch");
        sbatch
            .arg(format!("--ntasks={}", self.command.processes.unwrap_or(1)))
            .arg(format!("--cpus-per-task={}", self.command.limits.threads.unwrap_or(1)))
            .args(&self.sbatch_flags)
            .args(["--parsable", "--no-requeue"])
            .args(["--output=worker.log", "--error=worker.log", "--open-mode=truncate"])
            .arg(format!("--job-name={}", name(job)))
            .arg("--chdir")
            .args([job.path(), &script(job)])
            .args(self.command.words(job));
        sbatch
    }
}

impl Runner for Slurm {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>> {
        // A script that a full disk cut short would be submitted after a restart.
        fs::write(script(job), SCRIPT).inspect_err(|_| drop(fs::remove_file(script(job))))?;
        Ok(self.follow(job, false))
    }

    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>> {
        script(job).exists().then(|| self.follow(job, true))
    }
}
