//! Starts the service: its store, its queue, and the threads that look after them while it lasts.

use std::path::Path;
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::gate::Gate;
use super::helpers::Helpers;
use super::lists::JobLists;
use super::mail::Mailer;
use crate::error::{Error, Result};
use crate::job::runner::Runner;
use crate::job::{Disk, Queue, QueueRules, Store};

/// How many replies of many megabytes are put together at once.
const LARGE_REPLIES: usize = 3;

pub struct Service {
    pub(super) store: Arc<Store>,
    pub(super) queue: Arc<Queue>,
    pub(super) disk: Arc<Disk>,
    pub(super) helpers: Helpers,
    pub(super) large_replies: Arc<Gate>,
    /// This gate goes by job id, so that retries of one launch come one after another.
    pub(super) launches: Arc<Gate>,
    /// This gate goes by a draft's key, so that no request undoes another's changes to it.
    pub(super) drafts: Arc<Gate>,
    pub(super) lists: JobLists,
    pub(super) limits: Limits,
    pub(super) sends_mail: bool,
}

pub struct Limits {
    pub unpacked_bytes: u64,
    pub disk_bytes: u64,
    /// The memory for reading one upload, or checking one launch.
    pub reading_bytes: u64,
    /// A job may have this many runs over all its ranks.
    pub runs: usize,
    pub queue: QueueRules,
    /// The memory of each of a job's processes, if it is known here.
    pub memory_bytes: Option<u64>,
    /// Whether jobs run on this machine alone.
    pub runs_here: bool,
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
        let disk = Disk::new(Arc::clone(&store), limits.disk_bytes);
        let (to_mailer, ended) = mpsc::channel();
        let queue =
            Queue::start(Arc::clone(&store), Arc::clone(&disk), runner, limits.queue, to_mailer)?;
        let service = Arc::new(Self {
            lists: JobLists::of(&store)?,
            launches: Gate::one_each(),
            drafts: Gate::one_each(),
            store,
            queue: Arc::new(queue),
            helpers: Helpers::new(Arc::clone(&disk), limits.reading_bytes),
            disk,
            large_replies: Gate::new(LARGE_REPLIES),
            limits,
            sends_mail: mailer.is_some(),
        });
        let weak = Arc::downgrade(&service);
        thread::spawn(move || keep_tidy(&weak));
        if let Some(mailer) = mailer {
            let store = Arc::clone(&service.store);
            let queue = Arc::downgrade(&service.queue);
            thread::spawn(move || mailer.deliver(&store, &queue, &ended));
        }
        Ok(service)
    }

    /// Fails while jobs wait for the disk, which may have room for a trial but not for a job.
    pub fn check_health(&self) -> Result<()> {
        self.disk.check()?;
        self.queue.setback().map_or(Ok(()), |reason| Err(Error::internal(reason).passing()))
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
        if let Err(error) = service.expire_drafts() {
            tracing::error!("old drafts could not be deleted: {error}");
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
