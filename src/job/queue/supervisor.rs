//! The thread that starts jobs in turn, has long ones give way, and sees them end.
//!
//! It alone holds the workers. It never holds the index while it waits for a disk or a process.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tracing::{error, info, warn};

use super::attempt::{Attempt, Outcome, Stop};
use super::index::{Postponed, Running, Until};
use super::{QueueRules, Shared};
use crate::error::Result;
use crate::job::runner::Runner;
use crate::job::{Ending, Key, bytes_in};

const BUSY_PAUSE: Duration = Duration::from_millis(10);
const IDLE_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_POSTPONEMENT: Duration = Duration::from_secs(600);

pub struct Supervisor {
    shared: Arc<Shared>,
    runner: Box<dyn Runner>,
    rules: QueueRules,
    attempts: HashMap<Key, Attempt>,
    setbacks: HashMap<Key, Setbacks>,
}

/// The setbacks that one job has had in a row.
#[derive(Clone, Copy, Default)]
struct Setbacks {
    postponements: u32,
    /// Turns that were too short to save anything.
    wasted_turns: u32,
}

impl Supervisor {
    /// Takes up the store's jobs, and the workers that an earlier server left.
    pub fn new(shared: Arc<Shared>, runner: Box<dyn Runner>, rules: QueueRules) -> Result<Self> {
        let mut supervisor =
            Self { shared, runner, rules, attempts: [].into(), setbacks: [].into() };
        let mut waiting = Vec::new();
        for key in supervisor.shared.store.job_keys()? {
            match supervisor.take_up(&key) {
                Ok(job) => waiting.extend(job.map(|(time, user)| (time, user, key))),
                // A damaged record costs its own job, and no other.
                Err(error) => supervisor.shared.index().record(&key, Ending::Failed(error)),
            }
        }
        waiting.sort();
        let mut index = supervisor.shared.index();
        for (_, user, key) in waiting {
            index.waiting.push(&user, key);
        }
        let (queued, running, ended) = (index.queued(), index.running.len(), index.ended.len());
        info!(queued, running, ended, "found jobs");
        drop(index);
        Ok(supervisor)
    }

    pub fn run(mut self) {
        loop {
            self.follow_attempts();
            self.shared.index().wake_postponed();
            self.fill_places();
            if self.attempts.is_empty() && self.shared.index().queued() == 0 {
                self.shared.index().waiting.forget_the_served();
                self.setbacks.clear();
            }
            thread::park_timeout(if self.attempts.is_empty() { IDLE_PAUSE } else { BUSY_PAUSE });
        }
    }

    /// Gives the time and the user of a job that is to wait.
    fn take_up(&mut self, key: &Key) -> Result<Option<(u64, String)>> {
        let job = self.shared.store.job(key);
        let ending = job.ending()?;
        if let Some(ending) = &ending {
            self.shared.index().record_silently(key, ending.clone());
            if *ending != Ending::Cancelled || !job.has_live_worker() {
                return Ok(None);
            }
        }
        let request = job.request()?;
        let Some(worker) = self.runner.adopt(&job) else {
            return Ok(ending.is_none().then_some((request.submitted, request.user)));
        };
        let running = Running { user: request.user.clone(), held: worker.held() };
        self.shared.index().running.insert(key.clone(), running);
        self.attempts.insert(key.clone(), Attempt::of(job, request.user, worker));
        Ok(None)
    }

    fn follow_attempts(&mut self) {
        let mut over = Vec::new();
        for (key, attempt) in &mut self.attempts {
            let held = attempt.held();
            self.shared.index().running.entry(key.clone()).and_modify(|job| job.held = held);
            let is_cancelled = self.shared.index().ended.contains_key(key);
            if is_cancelled {
                attempt.stop(Stop::Cancelled);
            }
            over.extend(attempt.poll(&self.shared.disk).map(|outcome| (key.clone(), outcome)));
        }
        for (key, outcome) in over {
            let attempt = self.attempts.remove(&key).expect("listed above");
            self.settle(key, attempt.user, outcome);
        }
    }

    fn fill_places(&mut self) {
        loop {
            let next = self.shared.index().next_user();
            let Some((user, waited)) = next else { return };
            let is_full = self.attempts.len() >= self.rules.places;
            if is_full && waited < self.rules.turn || !self.can_write() {
                return;
            }
            if is_full {
                return self.make_way_for(&user);
            }
            let next = self.shared.index().take_next();
            let Some((key, user)) = next else { return };
            let job = self.shared.store.job(&key);
            let parents = job.awaited_jobs(&self.shared.store.jobs());
            if let Some(other) = parents.into_iter().find(|parent| self.is_open(parent)) {
                self.settle(key, user, Outcome::Awaits(other));
                continue;
            }
            let is_excused = self.setbacks_of(&key).postponements > 0;
            match Attempt::begin(job, user.clone(), &*self.runner, is_excused) {
                Ok(mut attempt) => {
                    info!(job = %key, "started");
                    let held = attempt.held();
                    self.shared
                        .index()
                        .running
                        .entry(key.clone())
                        .and_modify(|job| job.held = held);
                    self.attempts.insert(key, attempt);
                }
                Err(outcome) => self.settle(key, user, outcome),
            }
        }
    }

    fn can_write(&self) -> bool {
        let obstacle = self.shared.disk.check().err().map(|error| error.message);
        let before = std::mem::replace(&mut self.shared.index().obstacle, obstacle.clone());
        match &obstacle {
            Some(cause) if before.is_none() => warn!("jobs wait, since {cause}"),
            None if before.is_some() => info!("jobs go on"),
            _ => {}
        }
        obstacle.is_none()
    }

    /// Stops a job that has had its turn, of the user who has the most places, if that is more.
    fn make_way_for(&mut self, user: &str) {
        if self.attempts.values().any(Attempt::is_ending) {
            return;
        }
        let index = self.shared.index();
        let has_had_its_turn = |(key, attempt): &(&Key, &Attempt)| {
            let turn = self.rules.turn * doubled(self.setbacks_of(key).wasted_turns);
            attempt.age() >= turn && index.load_of(&attempt.user) > index.load_of(user)
        };
        let due = self.attempts.iter().filter(has_had_its_turn);
        let chosen = due.max_by_key(|(_, attempt)| (index.load_of(&attempt.user), attempt.age()));
        let Some(key) = chosen.map(|(key, _)| key.clone()) else { return };
        drop(index);
        self.attempts.get_mut(&key).expect("listed above").stop(Stop::GivingWay);
    }

    /// Settles a job that has no worker any more.
    fn settle(&mut self, key: Key, user: String, mut outcome: Outcome) {
        if let Outcome::Ended(ending) = outcome {
            outcome = self.conclude(&key, ending);
        }
        let before = self.setbacks.remove(&key).unwrap_or_default();
        let exists = self.shared.store.job(&key).path().exists();
        let mut index = self.shared.index();
        // Waiting requests wake once the index is free again.
        self.shared.changed.notify_all();
        index.running.remove(&key);
        let setbacks = match outcome {
            _ if !exists => return index.forget(&key),
            Outcome::Ended(ending) => return index.record(&key, ending),
            _ if index.ended.contains_key(&key) => return,
            Outcome::Interrupted(cause) => {
                info!(job = %key, "queued again: {cause}");
                index.waiting.push_first(&user, key.clone());
                Setbacks { postponements: 0, ..before }
            }
            Outcome::GaveWay { has_saved } => {
                info!(job = %key, "gave way to another user");
                index.waiting.note_served(&user);
                index.waiting.push_first(&user, key.clone());
                let wasted_turns = if has_saved { 0 } else { before.wasted_turns + 1 };
                Setbacks { postponements: 0, wasted_turns }
            }
            Outcome::Awaits(other) => {
                let reason = "a job whose results it takes has not ended".to_owned();
                let job = Postponed { user, reason, until: Until::EndOf(other) };
                index.postponed.insert(key.clone(), job);
                before
            }
            Outcome::Postponed(reason) => {
                warn!(job = %key, "postponed: {reason}");
                let pause = Duration::from_secs(doubled(before.postponements).into());
                let until = Until::Time(Instant::now() + pause.min(LONGEST_POSTPONEMENT));
                index.postponed.insert(key.clone(), Postponed { user, reason, until });
                Setbacks { postponements: before.postponements + 1, ..before }
            }
        };
        self.setbacks.insert(key, setbacks);
    }

    /// A failure counts only once it is on disk, or the job would run again after a restart.
    fn conclude(&self, key: &Key, mut ending: Ending) -> Outcome {
        let job = self.shared.store.job(key);
        if matches!(ending, Ending::Failed(_)) && job.ending() == Ok(None) {
            match job.end(ending.clone()) {
                Ok(first) => ending = first,
                Err(error) => return Outcome::Postponed(error.message),
            }
        }
        if let Err(error) = job.tidy() {
            error!(job = %key, "its folder could not be tidied: {error}");
        }
        self.shared.disk.note_added(bytes_in(&job.results()));
        Outcome::Ended(ending)
    }

    fn is_open(&self, key: &Key) -> bool {
        self.shared.index().is_open(key)
    }

    fn setbacks_of(&self, key: &Key) -> Setbacks {
        self.setbacks.get(key).copied().unwrap_or_default()
    }
}

fn doubled(times: u32) -> u32 {
    1 << times.min(20)
}
