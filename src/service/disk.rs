//! How much the data folder holds, against its limit.
//!
//! Counting takes a walk over every job, so between counts only what is added is noted.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::error::{Code, Error, Result};
use crate::job::Store;

pub struct Disk {
    store: Arc<Store>,
    limit: u64,
    used: AtomicU64,
    /// Whether a new count could find more room.
    is_stale: AtomicBool,
    counting: Mutex<()>,
}

impl Disk {
    pub fn new(store: Arc<Store>, limit: u64) -> Self {
        Self { store, limit, used: 0.into(), is_stale: true.into(), counting: Mutex::default() }
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn recount(&self) {
        let _alone = self.counting.lock();
        self.is_stale.store(false, Relaxed);
        self.used.store(self.store.bytes_used(), Relaxed);
    }

    pub fn note_added(&self, bytes: u64) {
        self.used.fetch_add(bytes, Relaxed);
        self.mark_stale();
    }

    pub fn mark_stale(&self) {
        self.is_stale.store(true, Relaxed);
    }

    /// Refuses what would pass the limit.
    pub fn check(&self, more: u64) -> Result<()> {
        let fits = || self.used().saturating_add(more) <= self.limit;
        if !fits() && self.is_stale.load(Relaxed) {
            self.recount();
        }
        if fits() {
            return Ok(());
        }
        let message = format!(
            "the server's data would pass its limit of {} MB (max-disk-mb); delete jobs and \
             uploads that you no longer need",
            self.limit / 1_000_000
        );
        Err(Error::new(Code::LimitExceeded, message))
    }
}
