//! What the queue asks of a runner and of its workers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::job::JobFolder;
use crate::job::worker::JobLimits;

pub trait Runner: Send {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>>;

    /// The worker that an earlier server started, if it may still live.
    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>>;
}

/// None of these may block, since the queue waits for them.
pub trait Worker: Send {
    /// How it ended, once it has.
    fn poll(&mut self) -> Option<Exit>;

    /// Ends it soon, even if it is suspended. What it has saved stays.
    fn stop(&mut self);

    /// Why it has not begun, while that is up to a scheduler.
    fn held(&self) -> Option<String> {
        None
    }
}

/// How a worker ended, which matters only when it wrote no ending.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    /// The worker ended in good order, so it has written an ending, though that may not show yet.
    Completed,
    /// The worker failed in a way that another try would meet again.
    Failed(Error),
    /// The job is tried again.
    Interrupted(String),
}

/// The command that does a job. Nothing in it comes from a user.
#[derive(Clone)]
pub struct WorkerCommand {
    pub program: PathBuf,
    /// The launcher is, say, `mpirun` and its flags. It is empty for one plain process.
    pub launcher: Vec<String>,
    pub processes: Option<usize>,
    pub limits: JobLimits,
}

impl WorkerCommand {
    pub(super) fn words(&self, job: &JobFolder) -> Vec<OsString> {
        let mut words: Vec<OsString> = self.launcher.iter().map(OsString::from).collect();
        // From Slurm 22.05, srun does not take it over from sbatch. The launcher's flags come later.
        let is_srun = self.launcher.first().is_some_and(|name| Path::new(name).ends_with("srun"));
        if let Some(threads) = self.limits.threads.filter(|_| is_srun) {
            words.insert(1, format!("--cpus-per-task={threads}").into());
        }
        if let Some(processes) = self.processes.filter(|_| !self.launcher.is_empty()) {
            words.extend(["-n".into(), processes.to_string().into()]);
        }
        words.extend([self.program.clone().into(), "worker".into(), job.path().into()]);
        words.extend(self.limits.flags().map(OsString::from));
        words
    }
}
