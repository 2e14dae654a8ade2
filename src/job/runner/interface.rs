//! What the queue asks of a runner and of its workers.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::error::Result;
use crate::job::JobFolder;

pub trait Runner: Send + Sync {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>>;

    /// The worker that an earlier server started, if it may still live.
    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>>;
}

/// None of these may block, since the queue waits for them.
pub trait Worker: Send {
    /// How it ended, once it has.
    fn poll(&mut self) -> Option<Exit>;

    /// Hastens its end. The job's ending is written by now, which a worker also watches for.
    fn stop(&mut self);

    /// Why it has not begun, while that is up to a scheduler.
    fn held(&self) -> Option<String> {
        None
    }
}

/// It matters only when the worker wrote no ending.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    /// The job fails, with this cause.
    Failed(String),
    /// Not the job's own doing, so it is tried again.
    Interrupted(String),
}

/// The command that does a job. Nothing in it comes from a user.
#[derive(Clone)]
pub struct WorkerCommand {
    pub program: PathBuf,
    /// Such as `mpirun` and its flags; empty for one plain process.
    pub launcher: Vec<String>,
    pub processes: Option<usize>,
    /// For each process.
    pub threads: Option<usize>,
}

impl WorkerCommand {
    pub(super) fn words(&self, job: &JobFolder) -> Vec<OsString> {
        let mut words: Vec<OsString> = self.launcher.iter().map(OsString::from).collect();
        if let Some(processes) = self.processes.filter(|_| !self.launcher.is_empty()) {
            words.extend(["-n".into(), processes.to_string().into()]);
        }
        words.extend([self.program.clone().into(), "worker".into(), job.path().into()]);
        words.extend(self.threads.map(|threads| format!("--threads={threads}").into()));
        words
    }
}
