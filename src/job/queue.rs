//! The index of jobs, and the thread that starts them in turn and sees them end.
//!
//! The folders are the truth. The index is rebuilt from them at each start.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use tracing::{error, info};

use super::runner::{Exit, Runner, Worker};
use super::{Ending, Id, Key, Request, Store};
use crate::control::Progress;
use crate::error::{Code, Error, Result};

pub const MAX_QUEUED: usize = 10_000;

/// How often a job is started, when its workers are interrupted.
const TRIES: usize = 3;
const TICK: Duration = Duration::from_millis(50);

pub enum State {
    /// From 1.
    Queued {
        position: usize,
    },
    /// In a scheduler's queue, for this reason.
    Held(String),
    Running(Progress),
    Ended(Ending),
}

pub struct Queue {
    store: Arc<Store>,
    runner: Box<dyn Runner>,
    slots: usize,
    index: Mutex<Index>,
}

/// A cancelled job is both ended and running, until its worker is gone.
#[derive(Default)]
struct Index {
    waiting: VecDeque<Key>,
    running: HashMap<Key, Box<dyn Worker>>,
    ended: HashMap<Key, Ending>,
    interruptions: HashMap<Key, usize>,
}

impl Queue {
    /// Takes up the store's jobs, and runs `slots` of them at a time until it is dropped.
    pub fn start(store: Arc<Store>, runner: Box<dyn Runner>, slots: usize) -> Result<Arc<Self>> {
        let index = Mutex::new(Index::rebuild(&store, &*runner)?);
        let queue = Arc::new(Self { store, runner, slots, index });
        let weak = Arc::downgrade(&queue);
        thread::spawn(move || {
            while weak.upgrade().map(|queue| queue.advance()).is_some() {
                thread::sleep(TICK);
            }
        });
        Ok(queue)
    }

    /// The job is on disk before anyone has its id.
    pub fn submit(&self, request: &Request, matrix: &Path, files: &[(&str, &Path)]) -> Result<Id> {
        if self.index().waiting.len() >= MAX_QUEUED {
            let message =
                format!("the queue is at its limit of {MAX_QUEUED} jobs; try again later");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let id = self.store.add_job(request, matrix, files)?;
        info!(job = %id.key(), analysis = request.analysis, "queued");
        self.index().waiting.push_back(id.key());
        Ok(id)
    }

    pub fn state(&self, key: &Key) -> Result<State> {
        let index = self.index();
        if let Some(ending) = index.ended.get(key) {
            Ok(State::Ended(ending.clone()))
        } else if let Some(held) = index.running.get(key).map(|worker| worker.held()) {
            drop(index);
            Ok(held.map_or_else(|| State::Running(self.store.job(key).progress()), State::Held))
        } else {
            let ahead =
                index.waiting.iter().position(|other| other == key).ok_or_else(no_such_job)?;
            Ok(State::Queued { position: ahead + 1 })
        }
    }

    /// A job that has ended stays as it is.
    pub fn cancel(&self, key: &Key) -> Result<()> {
        let mut index = self.index();
        if index.ended.contains_key(key) {
            return Ok(());
        }
        if !index.running.contains_key(key) && !index.waiting.contains(key) {
            return Err(no_such_job());
        }
        let ending = self.store.job(key).end(Ending::Cancelled)?;
        index.waiting.retain(|other| other != key);
        if let Some(worker) = index.running.get_mut(key) {
            worker.stop();
        }
        index.record(key, ending);
        Ok(())
    }

    pub fn delete(&self, key: &Key) -> Result<()> {
        self.cancel(key)?;
        // A worker that is still writing would make the folder anew.
        let deadline = Instant::now() + Duration::from_secs(20);
        while self.index().running.contains_key(key) {
            if Instant::now() > deadline {
                let message =
                    "the job is cancelled, but its worker has not ended; delete it again later";
                return Err(Error::new(Code::NotFinished, message));
            }
            thread::sleep(TICK);
        }
        let ending = self.index().ended.remove(key).ok_or_else(no_such_job)?;
        self.store.delete_job(key).inspect_err(|_| {
            self.index().ended.insert(key.clone(), ending);
        })?;
        info!(job = %key, "deleted");
        Ok(())
    }

    fn advance(&self) {
        let mut index = self.index();
        let exits = index
            .running
            .iter_mut()
            .filter_map(|(key, worker)| Some((key.clone(), worker.poll()?)));
        for (key, exit) in exits.collect::<Vec<_>>() {
            index.running.remove(&key);
            let tries = index.interruptions.remove(&key).unwrap_or(0) + 1;
            match (self.store.job(&key).ending().transpose(), exit) {
                (Some(ending), _) => {
                    self.conclude(&mut index, &key, ending.unwrap_or_else(Ending::Failed))
                }
                (None, Exit::Interrupted(cause)) if tries < TRIES => {
                    info!(job = %key, "queued again: {cause}");
                    index.interruptions.insert(key.clone(), tries);
                    index.waiting.push_front(key);
                }
                (None, Exit::Interrupted(cause) | Exit::Failed(cause)) => {
                    self.conclude(&mut index, &key, Ending::Failed(Error::internal(cause)));
                }
            }
        }
        while index.running.len() < self.slots
            && let Some(key) = index.waiting.pop_front()
        {
            match self.runner.start(&self.store.job(&key)) {
                Ok(worker) => {
                    info!(job = %key, "started");
                    index.running.insert(key, worker);
                }
                Err(error) => self.conclude(&mut index, &key, Ending::Failed(error)),
            }
        }
    }

    /// For a job that has no worker any more.
    fn conclude(&self, index: &mut Index, key: &Key, ending: Ending) {
        let job = self.store.job(key);
        let recorded = match ending {
            Ending::Finished { .. } => Ok(()),
            Ending::Cancelled => job.discard_results(),
            Ending::Failed(_) if job.ending().is_err() => Ok(()),
            Ending::Failed(_) => {
                job.discard_results().and_then(|()| job.end(ending.clone()).map(drop))
            }
        };
        if let Err(error) = recorded {
            error!(job = %key, "its ending could not be recorded: {error}");
        }
        index.record(key, ending);
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().expect("no panic while the index is held")
    }
}

impl Index {
    fn rebuild(store: &Store, runner: &dyn Runner) -> Result<Self> {
        let (mut index, mut waiting) = (Self::default(), Vec::new());
        for key in store.job_keys()? {
            let job = store.job(&key);
            let mut take_up = || -> Result<()> {
                if let Some(ending) = job.ending()? {
                    index.ended.insert(key.clone(), ending);
                } else if let Some(worker) = runner.adopt(&job) {
                    index.running.insert(key.clone(), worker);
                } else {
                    waiting.push((job.request()?.submitted, key.clone()));
                }
                Ok(())
            };
            // A damaged record costs its own job, and no other.
            if let Err(error) = take_up() {
                error!(job = %key, "{error}");
                index.ended.insert(key, Ending::Failed(error));
            }
        }
        waiting.sort();
        index.waiting = waiting.into_iter().map(|(_, key)| key).collect();
        info!(
            queued = index.waiting.len(),
            running = index.running.len(),
            ended = index.ended.len(),
            "found jobs"
        );
        Ok(index)
    }

    fn record(&mut self, key: &Key, ending: Ending) {
        let word = match &ending {
            Ending::Finished { .. } => "finished".to_owned(),
            // A refusal may quote the user's labels.
            Ending::Failed(error) if error.is_refusal() => format!("failed: {}", error.code.name()),
            Ending::Failed(error) => format!("failed: {error}"),
            Ending::Cancelled => "cancelled".to_owned(),
        };
        if self.ended.insert(key.clone(), ending).is_none() {
            info!(job = %key, "{word}");
        }
    }
}

fn no_such_job() -> Error {
    let message = "no job has this `jobId`; it is mistyped, or the job was deleted";
    Error::new(Code::NotFound, message).for_option("jobId")
}
