//! The index of jobs, and the thread that starts them in turn and sees them end.
//!
//! The folders are the truth. The index is rebuilt from them at each start, and follows what an
//! administrator does to them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use tracing::{error, info};

use super::runner::{Exit, Runner, Worker};
use super::turns::Turns;
use super::{Ending, JobFolder, Key, NewJob, Store};
use crate::control::Progress;
use crate::error::{Code, Error, Result};

/// A job fails once so many workers in a row have died with no run saved.
const TRIES: usize = 3;
/// Of one user's jobs, how many may wait in a scheduler's queue, which takes no turns.
const MOST_HELD: usize = 2;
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
    waiting: Turns,
    running: HashMap<Key, Running>,
    ended: HashMap<Key, Ending>,
    /// Those that ended since `take_ended` was last called.
    newly_ended: Vec<Key>,
}

struct Running {
    user: String,
    worker: Box<dyn Worker>,
}

impl Queue {
    /// Takes up the store's jobs, and runs `slots` of them at a time until it is dropped.
    pub fn start(store: Arc<Store>, runner: Box<dyn Runner>, slots: usize) -> Result<Arc<Self>> {
        let index = Mutex::new(Index::rebuild(&store, &*runner)?);
        let queue = Arc::new(Self { store, runner, slots, index });
        let weak = Arc::downgrade(&queue);
        thread::spawn(move || {
            while let Some(queue) = weak.upgrade() {
                queue.advance();
                drop(queue);
                thread::sleep(TICK);
            }
        });
        Ok(queue)
    }

    /// The job is on disk before anyone has its id. Where others have filled the queue, a user
    /// still gets one place.
    pub fn submit(&self, key: &Key, job: &NewJob, limit: usize) -> Result<()> {
        if self.index().waiting.len() >= limit {
            self.look_at_waiting();
        }
        let user = &job.request.user;
        let index = self.index();
        let places = if index.waiting.has_any_of(user) { limit } else { 2 * limit };
        if index.waiting.len() >= places {
            let message =
                format!("the queue is at its limit of {limit} jobs (max-queued); try again later");
            return Err(Error::new(Code::LimitExceeded, message));
        }
        drop(index);
        self.store.add_job(key, job)?;
        info!(job = %key, analysis = job.request.analysis, "queued");
        self.index().waiting.push(user, key.clone());
        Ok(())
    }

    pub fn state(&self, key: &Key) -> Result<State> {
        let job = self.store.job(key);
        let has_ended = self.index().ended.contains_key(key);
        // Read without the index, so that a slow disk does not hold it up.
        let exists = job.path().exists();
        let cancelled = !has_ended && job.ending() == Ok(Some(Ending::Cancelled));
        let mut index = self.index();
        if !exists {
            index.waiting.remove(key);
            index.ended.remove(key);
            return Err(no_such_job());
        }
        if cancelled {
            index.cancel(key, Ending::Cancelled);
        }
        if let Some(ending) = index.ended.get(key) {
            Ok(State::Ended(ending.clone()))
        } else if let Some(held) = index.running.get(key).map(|running| running.worker.held()) {
            drop(index);
            Ok(held.map_or_else(|| State::Running(job.progress()), State::Held))
        } else {
            Ok(State::Queued { position: index.waiting.position(key).ok_or_else(no_such_job)? })
        }
    }

    /// How many jobs are in each state.
    pub fn counts_by_state(&self) -> [(&'static str, usize); 5] {
        let index = self.index();
        let ended = |state: &'static str| {
            (state, index.ended.values().filter(|ending| ending.name() == state).count())
        };
        [
            ("queued", index.waiting.len()),
            ("running", index.running.len()),
            ended("finished"),
            ended("failed"),
            ended("cancelled"),
        ]
    }

    /// The jobs that have ended since the last call. The first call gives all.
    pub fn take_ended(&self) -> Vec<Key> {
        std::mem::take(&mut self.index().newly_ended)
    }

    /// Sees what an administrator has cancelled or deleted.
    pub fn catch_up(&self) {
        self.look_at_waiting();
        let keys: Vec<Key> = self.index().ended.keys().cloned().collect();
        for key in keys.iter().filter(|key| !self.store.job(key).path().exists()) {
            self.index().ended.remove(key);
        }
    }

    /// A job that has ended stays as it is.
    pub fn cancel(&self, key: &Key) -> Result<()> {
        if !matches!(self.state(key)?, State::Ended(_)) {
            let ending = self.store.job(key).end(Ending::Cancelled)?;
            self.index().cancel(key, ending);
        }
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

    fn look_at_waiting(&self) {
        let keys = self.index().waiting.keys();
        let is_over = |job: JobFolder| job.ended_at().is_some() || !job.path().exists();
        for key in keys.iter().filter(|key| is_over(self.store.job(key))) {
            // Asking for its state brings the index up to date.
            self.state(key).ok();
        }
    }

    fn advance(&self) {
        let mut index = self.index();
        let poll = |(key, job): (&Key, &mut Running)| Some((key.clone(), job.worker.poll()?));
        let exits: Vec<(Key, Exit)> = index.running.iter_mut().filter_map(poll).collect();
        for (key, exit) in exits {
            let user = index.running.remove(&key).expect("listed above").user;
            let job = self.store.job(&key);
            let ending = match (job.ending().transpose(), exit) {
                (Some(ending), _) => ending.unwrap_or_else(Ending::Failed),
                (None, Exit::Interrupted(cause)) if job.fruitless_tries() < TRIES => {
                    info!(job = %key, "queued again: {cause}");
                    index.waiting.push_first(&user, key);
                    continue;
                }
                (None, Exit::Interrupted(cause)) => given_up(&cause),
                (None, Exit::Failed(cause)) => Ending::Failed(Error::internal(cause)),
            };
            self.conclude(&mut index, &key, ending);
        }
        while index.running.len() < self.slots
            && let Some((user, key)) = index.next()
        {
            match self.begin(&key) {
                Ok(worker) => {
                    info!(job = %key, "started");
                    index.running.insert(key, Running { user, worker });
                }
                Err(ending) => self.conclude(&mut index, &key, ending),
            }
        }
        if index.running.is_empty() {
            index.waiting.forget_the_served();
        }
    }

    fn begin(&self, key: &Key) -> Result<Box<dyn Worker>, Ending> {
        let job = self.store.job(key);
        let tries = job.fruitless_tries();
        let saved = job.saved().size();
        if let Some(ending) = job.ending().map_err(Ending::Failed)? {
            return Err(ending);
        }
        if tries >= TRIES {
            return Err(given_up("the worker died while the server was down"));
        }
        let mut worker = self.runner.start(&job).map_err(Ending::Failed)?;
        // After the start, so that the server's own death never counts as a try.
        job.note_try(tries + 1, saved).inspect_err(|_| worker.stop()).map_err(Ending::Failed)?;
        Ok(worker)
    }

    /// For a job that has no worker any more.
    fn conclude(&self, index: &mut Index, key: &Key, ending: Ending) {
        let job = self.store.job(key);
        let recorded = match ending {
            _ if !job.path().exists() => return,
            Ending::Finished { .. } => job.discard_saved(),
            Ending::Cancelled => job.discard_all(),
            Ending::Failed(_) if job.ending().is_err() => Ok(()),
            Ending::Failed(_) => job.discard_all().and_then(|()| job.end(ending.clone()).map(drop)),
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
        let mut index = Self::default();
        let mut waiting = Vec::new();
        for key in store.job_keys()? {
            let job = store.job(&key);
            let mut take_up = || -> Result<()> {
                if let Some(ending) = job.ending()? {
                    index.ended.insert(key.clone(), ending);
                    return Ok(());
                }
                let request = job.request()?;
                match runner.adopt(&job) {
                    Some(worker) => {
                        index.running.insert(key.clone(), Running { user: request.user, worker });
                    }
                    None => waiting.push((request.submitted, request.user, key.clone())),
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
        for (_, user, key) in waiting {
            index.waiting.push(&user, key);
        }
        index.newly_ended = index.ended.keys().cloned().collect();
        info!(
            queued = index.waiting.len(),
            running = index.running.len(),
            ended = index.ended.len(),
            "found jobs"
        );
        Ok(index)
    }

    fn next(&mut self) -> Option<(String, Key)> {
        let held = self.running.values().filter(|job| job.worker.held().is_some());
        self.waiting.pop(|user| held.clone().filter(|job| job.user == user).count() < MOST_HELD)
    }

    /// Its ending is on disk by now.
    fn cancel(&mut self, key: &Key, ending: Ending) {
        if !self.ended.contains_key(key) {
            self.waiting.remove(key);
            if let Some(running) = self.running.get_mut(key) {
                running.worker.stop();
            }
            self.record(key, ending);
        }
    }

    fn record(&mut self, key: &Key, ending: Ending) {
        if !self.ended.contains_key(key) {
            match &ending {
                // A refusal may quote the user's labels.
                Ending::Failed(error) if error.is_refusal() => {
                    info!(job = %key, "failed: {}", error.code.name())
                }
                Ending::Failed(error) => error!(job = %key, "failed: {error}"),
                ending => info!(job = %key, "{}", ending.name()),
            }
            self.newly_ended.push(key.clone());
        }
        self.ended.insert(key.clone(), ending);
    }
}

fn given_up(cause: &str) -> Ending {
    Ending::Failed(Error::internal(format!("after {TRIES} tries, {cause}")))
}

pub fn no_such_job() -> Error {
    let message = "no job has this `jobId`; it is mistyped, or the job was deleted";
    Error::new(Code::NotFound, message).for_option("jobId")
}
