//! One worker's try at a job, and what becomes of the job when that is over.

use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::job::runner::{Exit, Runner, Worker};
use crate::job::{Disk, Ending, JobFolder, Key};

/// A job fails once so many workers in a row have died with no work saved.
const TRIES: usize = 3;
/// NFS can hide a new file from another node for a minute.
const FILE_DELAY: Duration = Duration::from_secs(90);

pub struct Attempt {
    pub user: String,
    job: JobFolder,
    worker: Box<dyn Worker>,
    /// When it was last seen not to have begun.
    began: Instant,
    /// The stamp of the saved work at its start.
    saved: u64,
    stop: Option<Stop>,
    exit: Option<(Exit, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Cancelled,
    GivingWay,
}

pub enum Outcome {
    /// The ending may not be on disk yet.
    Ended(Ending),
    /// The job is tried again at once.
    Interrupted(String),
    GaveWay {
        has_saved: bool,
    },
    /// The job is tried again later, and no try is counted.
    Postponed(String),
    /// The job cannot begin before this other job has ended.
    Awaits(Key),
}

impl Attempt {
    /// `is_excused` if the last attempt was no try, but could not say so on a read-only disk.
    pub fn begin(
        job: JobFolder,
        user: String,
        runner: &dyn Runner,
        is_excused: bool,
    ) -> Result<Self, Outcome> {
        if let Some(ending) = job.ending().map_err(Outcome::of_error)? {
            return Err(Outcome::Ended(ending));
        }
        let tries = if is_excused { 0 } else { job.fruitless_tries() };
        if tries >= TRIES {
            return Err(given_up("the worker died while the server was down"));
        }
        let worker = runner.start(&job).map_err(Outcome::of_error)?;
        let attempt = Self::of(job, user, worker);
        // After the start, so that the server's own death never counts as a try.
        attempt.job.note_try(tries + 1, attempt.saved).ok();
        Ok(attempt)
    }

    pub fn of(job: JobFolder, user: String, worker: Box<dyn Worker>) -> Self {
        let saved = job.work_stamp();
        Self { user, job, worker, began: Instant::now(), saved, stop: None, exit: None }
    }

    /// Why a scheduler has not begun it.
    pub fn held(&mut self) -> Option<String> {
        self.worker.held().inspect(|_| self.began = Instant::now())
    }

    pub fn age(&self) -> Duration {
        self.began.elapsed()
    }

    /// Whether its place is about to be free.
    pub fn is_ending(&self) -> bool {
        self.stop.is_some() || self.exit.is_some()
    }

    pub fn stop(&mut self, why: Stop) {
        if self.stop.replace(why).is_some() || self.exit.is_some() {
            return;
        }
        if why == Stop::GivingWay {
            self.job.forget_tries();
        }
        self.worker.stop();
    }

    pub fn poll(&mut self, disk: &Disk) -> Option<Outcome> {
        if self.exit.is_none() {
            self.exit = Some((self.worker.poll()?, Instant::now()));
        }
        let (exit, time) = self.exit.clone()?;
        if let Some(ending) = self.job.ending().transpose() {
            return Some(ending.map_or_else(Outcome::of_error, Outcome::Ended));
        }
        let cause = match exit {
            _ if self.stop == Some(Stop::Cancelled) || !self.job.path().exists() => {
                return Some(Outcome::Ended(Ending::Cancelled));
            }
            _ if self.stop == Some(Stop::GivingWay) => {
                return Some(Outcome::GaveWay { has_saved: self.job.work_stamp() > self.saved });
            }
            Exit::Failed(error) => return Some(Outcome::of_error(error)),
            Exit::Completed if time.elapsed() < FILE_DELAY => return None,
            Exit::Completed => "the worker ended, and left no word of how".to_owned(),
            Exit::Interrupted(cause) => cause,
        };
        Some(if let Err(error) = disk.try_writing() {
            Outcome::Postponed(error.message)
        } else if !self.job.has_tries() {
            Outcome::Postponed("the disk had no room for the job's files".to_owned())
        } else if self.job.fruitless_tries() < TRIES {
            Outcome::Interrupted(cause)
        } else {
            given_up(&cause)
        })
    }
}

impl Outcome {
    pub fn of_error(error: Error) -> Self {
        if error.is_passing {
            Self::Postponed(error.message)
        } else {
            Self::Ended(Ending::Failed(error))
        }
    }
}

fn given_up(cause: &str) -> Outcome {
    Outcome::of_error(Error::internal(format!("after {TRIES} tries, {cause}")))
}
