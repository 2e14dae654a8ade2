//! The folder of work that is kept for the next attempt, should this one be interrupted.

use std::fs;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use super::journal::{Journal, short_hash};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Saved {
    pub folder: PathBuf,
    /// Whether other work in it is a user's mistake. If not, the program or machine has changed.
    pub refuses_other_work: bool,
}

impl Saved {
    pub fn is_empty(&self) -> bool {
        self.stamp() == 0
    }

    /// Gives the time at which work was last saved, in microseconds since 1970.
    pub fn stamp(&self) -> u64 {
        let files = Journal::all_files(&self.folder).flat_map(fs::metadata);
        let times = files.filter(|file| file.len() > 0).flat_map(|file| file.modified());
        let ages = times.flat_map(|time| time.duration_since(UNIX_EPOCH));
        ages.max().unwrap_or_default().as_micros() as u64
    }

    /// Makes sure that the folder holds only the work of the job that has this `identity`.
    pub fn claim(&self, identity: &[u8]) -> Result<()> {
        let path = self.folder.join("identity");
        if fs::read(&path).is_ok_and(|saved| saved == identity) {
            return Ok(());
        }
        if !self.is_empty() {
            if self.refuses_other_work {
                let message = "`out` holds an interrupted run with other input, options or \
                               version; repeat that command to finish it, or delete the folder";
                return Err(Error::bad_option("out", message));
            }
            fs::remove_dir_all(&self.folder)?;
        }
        fs::create_dir_all(&self.folder)?;
        Ok(fs::write(path, identity)?)
    }

    /// Opens a stage's journal by an absolute path, since other processes may have other working
    /// folders.
    pub(super) fn journal(&self, stage: &str) -> Result<Journal> {
        Ok(Journal::new(std::path::absolute(&self.folder)?, short_hash(stage.as_bytes())))
    }
}
