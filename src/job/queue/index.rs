//! Where each job stands. Nothing here touches the disk, so its lock is never held for long.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use tracing::{error, info};

use super::turns::Turns;
use crate::error::{Error, Result};
use crate::job::{Ending, Key};

/// At most this many of one user's jobs may wait in a scheduler's queue, which takes no turns among
/// users.
const MOST_HELD: usize = 2;

/// A cancelled job is both ended and running, until its worker is gone.
pub struct Index {
    pub waiting: Turns,
    pub postponed: HashMap<Key, Postponed>,
    pub running: HashMap<Key, Running>,
    pub ended: HashMap<Key, Ending>,
    /// Why no job can start at present.
    pub obstacle: Option<String>,
    /// The user of each job that has a place, and is being stored.
    arriving: Vec<String>,
    /// Hears of each job that has ended.
    listener: Sender<Key>,
}

pub struct Postponed {
    pub user: String,
    pub reason: String,
    pub until: Until,
}

pub enum Until {
    Time(Instant),
    EndOf(Key),
}

pub struct Running {
    pub user: String,
    /// Why a scheduler has not begun it.
    pub held: Option<String>,
}

impl Index {
    pub fn new(listener: Sender<Key>) -> Self {
        let (waiting, postponed, running, ended, obstacle, arriving) = Default::default();
        Self { waiting, postponed, running, ended, obstacle, arriving, listener }
    }

    pub fn queued(&self) -> usize {
        self.waiting.len() + self.postponed.len()
    }

    /// The jobs that have not ended.
    pub fn open_keys(&self) -> Vec<Key> {
        let others = self.postponed.keys().chain(self.running.keys());
        others.cloned().chain(self.waiting.keys()).collect()
    }

    /// A tenth of the places is kept from any one user, so that others still get in.
    pub fn take_place(&mut self, user: &str, limit: usize) -> Result<()> {
        let arriving = self.arriving.iter().filter(|other| *other == user).count();
        let share = limit - limit / 10;
        if self.queued() + self.arriving.len() >= limit
            || self.waiting.count_of(user) + arriving >= share
        {
            let message = format!(
                "the queue is at its limit of {limit} jobs (max-queued), or of {share} for one \
                 user; try again later"
            );
            return Err(Error::past_limit(message).passing());
        }
        self.arriving.push(user.to_owned());
        Ok(())
    }

    pub fn leave_place(&mut self, user: &str) {
        if let Some(at) = self.arriving.iter().position(|other| other == user) {
            self.arriving.swap_remove(at);
        }
    }

    /// How many of a user's jobs are running.
    pub fn load_of(&self, user: &str) -> usize {
        self.running.values().filter(|job| job.user == user).count()
    }

    /// Gives the user whose turn is next, and how long that user has waited.
    pub fn next_user(&self) -> Option<(String, Duration)> {
        let held = self.running.values().filter(|job| job.held.is_some());
        let load = |user: &str| {
            let is_ready = held.clone().filter(|job| job.user == user).count() < MOST_HELD;
            is_ready.then(|| self.load_of(user))
        };
        self.waiting.next_user(load).map(|(user, waited)| (user.to_owned(), waited))
    }

    /// Takes the next job, which counts as running from now on.
    pub fn take_next(&mut self) -> Option<(Key, String)> {
        let (user, _) = self.next_user()?;
        let key = self.waiting.pop(&user);
        self.running.insert(key.clone(), Running { user: user.clone(), held: None });
        Some((key, user))
    }

    pub fn is_open(&self, key: &Key) -> bool {
        let is_known = self.waiting.has(key) || self.postponed.contains_key(key);
        !self.ended.contains_key(key) && (is_known || self.running.contains_key(key))
    }

    pub fn wake_postponed(&mut self) {
        let is_due = |(_, job): &(&Key, &Postponed)| match &job.until {
            Until::Time(time) => *time <= Instant::now(),
            Until::EndOf(other) => !self.is_open(other),
        };
        for key in Vec::from_iter(self.postponed.iter().filter(is_due).map(|(key, _)| key.clone()))
        {
            let job = self.postponed.remove(&key).expect("listed above");
            self.waiting.push_first(&job.user, key);
        }
    }

    /// Forgets a job whose folder is gone. A worker of it is still seen to its end.
    pub fn forget(&mut self, key: &Key) {
        self.waiting.remove(key);
        self.postponed.remove(key);
        self.ended.remove(key);
    }

    pub fn record(&mut self, key: &Key, ending: Ending) {
        if !self.ended.contains_key(key) {
            match &ending {
                // A refusal may quote the user's labels.
                Ending::Failed(error) if error.is_refusal() => {
                    info!(job = %key, "failed: {}", error.code.name())
                }
                Ending::Failed(error) => error!(job = %key, "failed: {error}"),
                ending => info!(job = %key, "{}", ending.name()),
            }
        }
        self.record_silently(key, ending);
    }

    pub fn record_silently(&mut self, key: &Key, ending: Ending) {
        self.waiting.remove(key);
        self.postponed.remove(key);
        if self.ended.insert(key.clone(), ending).is_none() {
            // Nobody listens where mail is off.
            self.listener.send(key.clone()).ok();
        }
    }
}
