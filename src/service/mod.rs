//! The operations, free of any transport. They block, and hold no matrix in memory.
//!
//! Each is done through an [`Account`], which sees only its owner's uploads and jobs.

mod disk;
mod jobs;
mod mail;
mod results;
mod uploads;

use std::fs::File;
use std::net::IpAddr;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

pub use jobs::Launched;
pub use mail::{Mailer, Security, Smtp};
pub use results::{ResultFile, Results};
pub use uploads::MAX_NAME_BYTES;

use crate::error::Result;
use crate::job::runner::Runner;
use crate::job::{Key, Queue, Store, bytes_in};
use disk::Disk;

pub struct Service {
    store: Arc<Store>,
    queue: Arc<Queue>,
    disk: Disk,
    limits: Limits,
    mailer: Option<Mailer>,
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

pub struct Account<'a> {
    service: &'a Service,
    /// The name of the token, where there are tokens.
    owner: Option<&'a str>,
    address: IpAddr,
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
        let service = Arc::new(Self { store, queue, disk, limits, mailer });
        let [tidier, follower, postman] = [&service; 3].map(Arc::downgrade);
        let (to_postman, ended) = mpsc::channel();
        thread::spawn(move || keep_tidy(&tidier));
        thread::spawn(move || follow_endings(&follower, &to_postman));
        if service.mailer.is_some() {
            thread::spawn(move || mail::deliver(&postman, &ended));
        }
        Ok(service)
    }

    pub fn account<'a>(&'a self, owner: Option<&'a str>, address: IpAddr) -> Account<'a> {
        Account { service: self, owner, address }
    }

    pub fn census(&self) -> [(&'static str, usize); 5] {
        self.queue.census()
    }

    pub fn disk_bytes(&self) -> u64 {
        self.disk.used()
    }
}

impl Account<'_> {
    /// A file that is gone once it is closed.
    pub fn scratch_file(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(self.service.store.scratch())?)
    }

    pub fn sends_mail(&self) -> bool {
        self.service.mailer.is_some()
    }

    /// What this account's forms carry, which another site's page cannot know.
    pub fn form_key(&self) -> Result<String> {
        self.service.store.sign(&format!("form {:?}", self.owner.map(str::as_bytes)))
    }

    /// Its own key if that `exists`; or else that from before the server had tokens.
    fn key(&self, id: &str, exists: impl Fn(&Key) -> bool) -> Key {
        Some(Key::of(id, self.owner)).filter(exists).unwrap_or_else(|| Key::of(id, None))
    }
}

/// Deletes what has expired, and sees what an administrator has deleted.
fn keep_tidy(service: &Weak<Service>) {
    while let Some(service) = service.upgrade() {
        let (start, retention) = (Instant::now(), service.limits.retention);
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
fn follow_endings(service: &Weak<Service>, postman: &Sender<Key>) {
    // The first are from before this start, so the first count has them.
    let mut are_new = false;
    while let Some(service) = service.upgrade() {
        for key in service.queue.take_ended() {
            if are_new {
                service.disk.note_added(bytes_in(&service.store.job(&key).results()));
            }
            // Nobody listens where mail is off.
            postman.send(key).ok();
        }
        are_new = true;
        drop(service);
        thread::sleep(Duration::from_millis(100));
    }
}
