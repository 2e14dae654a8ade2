//! The queue, as requests see it. A [`Supervisor`] does the starting and stopping.
//!
//! The folders are the truth. The index is rebuilt from them at each start, and follows what an
//! administrator does to them.

mod attempt;
mod index;
mod supervisor;
mod turns;

use std::sync::mpsc::Sender;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use tracing::info;

use super::runner::Runner;
use super::{Disk, DraftJob, Ending, JobFolder, Key, Store};
use crate::control::Progress;
use crate::error::{Code, Error, Result};
use index::{Index, Until};
use supervisor::Supervisor;

/// A wait asks this often whether it is still wanted.
const WAIT_STEP: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct QueueRules {
    /// How many jobs run at once.
    pub places: usize,
    pub most_queued: usize,
    /// A job gives way once it has run for this long, and another user has waited as long.
    pub turn: Duration,
}

pub enum State {
    /// Positions in the queue count from 1.
    Queued {
        position: usize,
    },
    /// The job waits for something other than its turn, such as a scheduler or the disk.
    Held(String),
    Running(Progress),
    Ended(Ending),
}

pub struct Queue {
    shared: Arc<Shared>,
    most_queued: usize,
    supervisor: Thread,
    /// When a full queue was last searched for jobs that an administrator has ended.
    searched: Mutex<Option<Instant>>,
}

struct Shared {
    store: Arc<Store>,
    disk: Arc<Disk>,
    index: Mutex<Index>,
    /// Tells that a job may have ended.
    changed: Condvar,
}

impl Queue {
    /// `listener` hears of each job that has ended, those of earlier servers too.
    pub fn start(
        store: Arc<Store>,
        disk: Arc<Disk>,
        runner: Box<dyn Runner>,
        rules: QueueRules,
        listener: Sender<Key>,
    ) -> Result<Self> {
        let index = Mutex::new(Index::new(listener));
        let shared = Arc::new(Shared { store, disk, index, changed: Condvar::new() });
        let supervisor = Supervisor::new(Arc::clone(&shared), runner, rules)?;
        let supervisor = thread::spawn(|| supervisor.run()).thread().clone();
        Ok(Self { shared, most_queued: rules.most_queued, supervisor, searched: None.into() })
    }

    /// The job is on disk before anyone has its id.
    pub fn submit(&self, key: &Key, draft: DraftJob) -> Result<()> {
        let request = draft.folder.request()?;
        let take_place = || self.index().take_place(&request.user, self.most_queued);
        take_place().or_else(|_| {
            self.search_now_and_then();
            take_place()
        })?;
        let added = self.shared.store.add_job(key, draft);
        let mut index = self.index();
        index.leave_place(&request.user);
        added?;
        index.waiting.push(&request.user, key.clone());
        drop(index);
        info!(job = %key, analysis = request.analysis, "queued");
        self.supervisor.unpark();
        Ok(())
    }

    pub fn state(&self, key: &Key) -> Result<State> {
        let job = self.job(key);
        if !job.path().exists() {
            self.index().forget(key);
            return Err(no_such_job());
        }
        let has_ended = self.index().ended.contains_key(key);
        if !has_ended && job.ending() == Ok(Some(Ending::Cancelled)) {
            self.note_ending(key, Ending::Cancelled);
        }
        let index = self.index();
        let waiting = |reason: &str| State::Held(format!("waiting, since {reason}"));
        if let Some(ending) = index.ended.get(key) {
            Ok(State::Ended(ending.clone()))
        } else if let Some(held) = index.running.get(key).map(|running| running.held.clone()) {
            drop(index);
            Ok(held.map_or_else(|| State::Running(job.progress()), State::Held))
        } else if let Some(postponed) = index.postponed.get(key) {
            Ok(waiting(&postponed.reason))
        } else {
            let position = index.waiting.position(key).ok_or_else(no_such_job)?;
            Ok(index.obstacle.as_deref().map_or(State::Queued { position }, waiting))
        }
    }

    /// Returns once the job has ended, or after `patience`, or soon after `may_wait` turns false.
    pub fn wait(&self, key: &Key, patience: Duration, may_wait: impl Fn() -> bool) {
        let deadline = Instant::now() + patience;
        while Instant::now() < deadline && may_wait() {
            let pause = WAIT_STEP.min(deadline.saturating_duration_since(Instant::now()));
            let is_open = |index: &mut Index| index.is_open(key);
            let waited = self.shared.changed.wait_timeout_while(self.index(), pause, is_open);
            let (_index, wait) = waited.expect("no panic while the index is held");
            if !wait.timed_out() {
                return;
            }
        }
    }

    /// Why a job that met a passing fault, such as a full disk, waits for another try.
    pub fn setback(&self) -> Option<String> {
        let index = self.index();
        let mut postponed = index.postponed.values();
        postponed.find(|job| matches!(job.until, Until::Time(_))).map(|job| job.reason.clone())
    }

    /// How many jobs are in each state.
    pub fn counts_by_state(&self) -> [(&'static str, usize); 5] {
        let index = self.index();
        let ended = |state: &'static str| {
            (state, index.ended.values().filter(|ending| ending.name() == state).count())
        };
        [
            ("queued", index.queued()),
            ("running", index.running.len()),
            ended("finished"),
            ended("failed"),
            ended("cancelled"),
        ]
    }

    /// Sees what an administrator has cancelled or deleted.
    pub fn catch_up(&self) {
        self.search_open_jobs();
        let keys: Vec<Key> = self.index().ended.keys().cloned().collect();
        for key in keys.iter().filter(|key| !self.job(key).path().exists()) {
            self.index().forget(key);
        }
    }

    /// A job that has ended stays as it is.
    pub fn cancel(&self, key: &Key) -> Result<()> {
        if !matches!(self.state(key)?, State::Ended(_)) {
            self.note_ending(key, self.job(key).end(Ending::Cancelled)?);
        }
        Ok(())
    }

    pub fn delete(&self, key: &Key) -> Result<()> {
        match self.cancel(key) {
            // Deleting is the way out of a full disk, so it must not need room.
            Err(error) if error.is_passing => self.note_ending(key, Ending::Cancelled),
            cancelled => cancelled?,
        }
        let deleted = self.wait_for_worker(key).and_then(|()| self.shared.store.delete_job(key));
        if deleted.is_ok() {
            self.index().forget(key);
            info!(job = %key, "deleted");
        } else if !self.job(key).path().exists() {
            return Err(no_such_job());
        } else if self.job(key).ending() == Ok(None) {
            self.undo_cancelling(key)?;
        }
        deleted
    }

    /// A worker that is still writing would make the folder anew.
    fn wait_for_worker(&self, key: &Key) -> Result<()> {
        let deadline = Instant::now() + Duration::from_secs(20);
        while self.index().running.contains_key(key) {
            if Instant::now() > deadline {
                let message =
                    "the job is cancelled, but its worker has not ended; delete it again later";
                return Err(Error::new(Code::NotFinished, message));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    /// Takes a cancellation back, where a read-only disk has taken neither the ending nor the
    /// deletion.
    fn undo_cancelling(&self, key: &Key) -> Result<()> {
        let user = self.job(key).request()?.user;
        let mut index = self.index();
        if !index.running.contains_key(key) && index.ended.remove(key).is_some() {
            index.waiting.push_first(&user, key.clone());
        }
        Ok(())
    }

    /// The supervisor stops its worker, if it has one.
    fn note_ending(&self, key: &Key, ending: Ending) {
        let mut index = self.index();
        index.record(key, ending);
        let is_running = index.running.contains_key(key);
        drop(index);
        self.shared.changed.notify_all();
        if !is_running {
            self.job(key).tidy().ok();
        }
        self.supervisor.unpark();
    }

    fn search_now_and_then(&self) {
        let mut searched = self.searched.lock().expect("no panic while searching");
        if searched.is_none_or(|time| time.elapsed() > Duration::from_secs(1)) {
            self.search_open_jobs();
            *searched = Some(Instant::now());
        }
    }

    fn search_open_jobs(&self) {
        let keys = self.index().open_keys();
        let is_over = |job: JobFolder| job.ended_at().is_some() || !job.path().exists();
        for key in keys.iter().filter(|key| is_over(self.job(key))) {
            // Asking for its state brings the index up to date.
            self.state(key).ok();
        }
    }

    fn job(&self, key: &Key) -> JobFolder {
        self.shared.store.job(key)
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.shared.index()
    }
}

impl Shared {
    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().expect("no panic while the index is held")
    }
}

pub fn no_such_job() -> Error {
    let message = "no job has this `jobId`; it is mistyped, or the job was deleted";
    Error::new(Code::NotFound, message).for_option("jobId")
}
