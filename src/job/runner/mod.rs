//! Runners: the ways to start a job's worker, and to keep track of it.

mod local;

pub use local::Local;

use super::JobFolder;
use crate::error::Result;

pub trait Runner: Send + Sync {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>>;

    /// The worker that an earlier server started, if it still lives.
    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>>;
}

pub trait Worker: Send {
    /// How it ended, once it has.
    fn poll(&mut self) -> Option<Exit>;

    /// Hastens its end. The job's ending is written by now, which a worker also watches for.
    fn stop(&mut self);
}

/// It matters only when the worker wrote no ending.
pub enum Exit {
    /// The job fails, with this cause.
    Failed(String),
    /// Not the job's own doing, so it is tried again.
    Interrupted(String),
}
