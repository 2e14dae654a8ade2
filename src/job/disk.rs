//! How much the data folder holds, against its limit, and whether it can be written to.
//!
//! Counting takes a walk over every job, so between counts only what is added is noted. Whoever
//! writes takes a [`Room`] first, so that many at once cannot pass the limit together.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Store;
use crate::error::{Error, Result};

/// The outcome of a trial write is reused for this long, so that frequent checks do not load the
/// disk.
const TRIAL_LASTS: Duration = Duration::from_secs(1);
const TRIAL_BYTES: usize = 1 << 16;

pub struct Disk {
    store: Arc<Store>,
    limit: u64,
    counts: Mutex<Counts>,
    counting: Mutex<()>,
    trial: Mutex<Option<(Instant, Result<()>)>>,
}

#[derive(Default)]
struct Counts {
    stored: u64,
    reserved: u64,
    /// Whether a new count could find no more room.
    is_current: bool,
}

/// Bytes that are set aside, until it is dropped.
pub struct Room {
    disk: Arc<Disk>,
    bytes: u64,
}

/// A file that takes room as it is written. It gives that back once it is read, since its content
/// is then on its way into a file that counts.
pub struct ScratchFile {
    file: File,
    room: Option<Room>,
}

impl Disk {
    pub fn new(store: Arc<Store>, limit: u64) -> Arc<Self> {
        let (counts, counting, trial) = Default::default();
        let disk = Self { store, limit, counts, counting, trial };
        disk.recount();
        Arc::new(disk)
    }

    pub fn used(&self) -> u64 {
        self.counts().stored
    }

    pub fn recount(&self) {
        let _alone = self.counting.lock();
        self.counts().is_current = true;
        let before = self.used();
        let found = self.store.bytes_used();
        // What came meanwhile may count twice, until the next count.
        let mut counts = self.counts();
        counts.stored = found + (counts.stored - before);
    }

    pub fn note_added(&self, bytes: u64) {
        self.counts().stored += bytes;
        self.mark_stale();
    }

    pub fn mark_stale(&self) {
        self.counts().is_current = false;
    }

    /// Fails while the data folder is at its limit, or its disk is full or read-only.
    pub fn check(&self) -> Result<()> {
        self.recount_unless(|counts| counts.stored < self.limit);
        if self.used() >= self.limit {
            return Err(self.at_limit());
        }
        let mut trial = self.trial.lock().expect("no panic in a trial");
        trial.take_if(|(time, _)| time.elapsed() > TRIAL_LASTS);
        trial.get_or_insert_with(|| (Instant::now(), self.try_writing())).1.clone()
    }

    pub fn try_writing(&self) -> Result<()> {
        let mut file = tempfile::tempfile_in(self.store.scratch())?;
        file.write_all(&[1; TRIAL_BYTES])?;
        // NFS tells of a full disk only now.
        Ok(file.sync_data()?)
    }

    pub fn at_limit(&self) -> Error {
        let message = format!(
            "the server's data would pass its limit of {} MB (max-disk-mb); delete jobs and \
             uploads that you no longer need",
            self.limit / 1_000_000
        );
        Error::past_limit(message).passing()
    }

    /// Gives a room that has no bytes yet.
    pub fn room(self: &Arc<Self>) -> Room {
        Room { disk: Arc::clone(self), bytes: 0 }
    }

    /// Makes a temporary file, which is gone once it is closed.
    pub fn scratch_file(self: &Arc<Self>) -> Result<ScratchFile> {
        Ok(self.counted(tempfile::tempfile_in(self.store.scratch())?))
    }

    pub fn counted(self: &Arc<Self>, file: File) -> ScratchFile {
        ScratchFile { file, room: Some(self.room()) }
    }

    /// Sets aside what `share` wants of the free bytes, which is `most` at most.
    fn reserve(&self, most: u64, share: impl FnOnce(u64) -> u64) -> u64 {
        let free = |counts: &Counts| self.limit.saturating_sub(counts.stored + counts.reserved);
        self.recount_unless(|counts| free(counts) >= most);
        let mut counts = self.counts();
        let bytes = share(free(&counts)).min(most);
        counts.reserved += bytes;
        bytes
    }

    fn recount_unless(&self, is_enough: impl Fn(&Counts) -> bool) {
        let is_settled = |counts: MutexGuard<Counts>| counts.is_current || is_enough(&counts);
        if !is_settled(self.counts()) {
            self.recount();
        }
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().expect("no panic while counting")
    }
}

impl Room {
    pub fn grow(&mut self, more: u64) -> Result<()> {
        let got = self.disk.reserve(more, |free| if free >= more { more } else { 0 });
        self.bytes += got;
        if got == more { Ok(()) } else { Err(self.disk.at_limit()) }
    }

    /// Takes `most` bytes, or one of so many `parts` of what is free. Gives how many it then has.
    pub fn take_share(&mut self, most: u64, parts: u64) -> u64 {
        self.give_back();
        self.bytes = self.disk.reserve(most, |free| free / parts);
        self.bytes
    }

    /// Counts `bytes` of the room as stored for good.
    pub fn keep(self, bytes: u64) {
        self.disk.note_added(bytes);
    }

    fn give_back(&mut self) {
        self.disk.counts().reserved -= std::mem::take(&mut self.bytes);
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl ScratchFile {
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Counts the file as stored for good.
    pub fn keep(self) {
        if let Some(room) = self.room {
            let bytes = room.bytes;
            room.keep(bytes);
        }
    }
}

/// A file that is converted so counts against no limit.
impl From<File> for ScratchFile {
    fn from(file: File) -> Self {
        Self { file, room: None }
    }
}

impl Write for ScratchFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(room) = &mut self.room {
            room.grow(bytes.len() as u64)?;
        }
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for ScratchFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.room = None;
        self.file.read(buffer)
    }
}

impl Seek for ScratchFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
