//! Starts the service: its store, its queue, and the threads that look after them while it lasts.

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::disk::Disk;
use super::mail::Mailer;
use crate::error::Result;
use crate::job::runner::Runner;
use crate::job::{Key, Queue, Store, bytes_in};

pub struct Service {
    pub(super) store: Arc<Store>,
    pub(super) queue: Arc<Queue>,
    pub(super) disk: Disk,
    pub(super) limits: Limits,
    pub(super) sends_mail: bool,
}

pub struct Limits {
    pub unpacked_bytes: u64,
    pub disk_bytes: u64,
    /// Ranks times runs.
    pub runs: usize,
    pub queued: usize,
    pub running: usize,
    /// For each of a job's processes, if it is known here.
    pub memory_bytes: Option<u64>,
    pub processes: usize,
    pub threads: usize,
    /// How long ended jobs, and uploads, are kept. By default, until they are deleted.
    pub retention: Option<Duration>,
}

impl Service {
    pub fn start(
        data_dir: &Path,
        runner: Box<dyn Runner>,
        limits: Limits,
        mailer: Option<Mailer>,
    ) -> Result<Arc<Self>> {
        let store = Arc::new(Store::open(data_dir)?);
        let queue = Queue::start(Arc::clone(&store), runner, limits.running)?;
        let disk = Disk::new(Arc::clone(&store), limits.disk_bytes);
        let service = Arc::new(Self { store, queue, disk, limits, sends_mail: mailer.is_some() });
        let (to_mailer, ended) = mpsc::channel();
        let weak = Arc::downgrade(&service);
        thread::spawn(move || keep_tidy(&weak));
        let weak = Arc::downgrade(&service);
        thread::spawn(move || follow_endings(&weak, &to_mailer));
        if let Some(mailer) = mailer {
            let store = Arc::clone(&service.store);
            let queue = Arc::downgrade(&service.queue);
            thread::spawn(move || mailer.deliver(&store, &queue, &ended));
        }
        Ok(service)
    }

    pub fn counts_by_state(&self) -> [(&'static str, usize); 5] {
        self.queue.counts_by_state()
    }

    pub fn disk_bytes(&self) -> u64 {
        self.disk.used()
    }
}

/// Deletes what has expired, and sees what an administrator has deleted.
fn keep_tidy(service: &Weak<Service>) {
    while let Some(service) = service.upgrade() {
        let start = Instant::now();
        let retention = service.limits.retention;
        match retention.map(|age| service.store.prune(age)) {
            None | Some(Ok((0, 0))) => {}
            Some(Ok((jobs, uploads))) => tracing::info!(jobs, uploads, "expired"),
            Some(Err(error)) => tracing::error!("what has expired could not be deleted: {error}"),
        }
        service.queue.catch_up();
        service.disk.recount();
        drop(service);
        let pause = retention
            .unwrap_or(Duration::MAX)
            .clamp(Duration::from_secs(1), Duration::from_secs(60));
        thread::sleep(pause.max(100 * start.elapsed()));
    }
}

/// Notes the room that each ended job's results take, and passes the job on for its mail.
fn follow_endings(service: &Weak<Service>, to_mailer: &Sender<Key>) {
    // The first are from before this start, so the first count has them.
    let mut are_new = false;
    while let Some(service) = service.upgrade() {
        for key in service.queue.take_ended() {
            if are_new {
                service.disk.note_added(bytes_in(&service.store.job(&key).results()));
            }
            // Nobody listens where mail is off.
            to_mailer.send(key).ok();
        }
        are_new = true;
        drop(service);
        thread::sleep(Duration::from_millis(100));
    }
}
