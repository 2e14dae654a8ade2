//! The folder of work that is kept for the next attempt, should this one be interrupted.

use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::journal::Journal;
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Saved {
    pub folder: PathBuf,
    /// Whether other work in it is a user's mistake. If not, the program or machine has changed.
    pub refuses_other_work: bool,
}

impl Saved {
    /// It grows as work is saved.
    pub fn size(&self) -> u64 {
        Journal::size(&self.folder)
    }

    /// Makes sure that it holds only the work of the job that has this `identity`.
    pub fn claim(&self, identity: &[u8]) -> Result<()> {
        let path = self.folder.join("identity");
        if fs::read(&path).is_ok_and(|saved| saved == identity) {
            return Ok(());
        }
        if self.size() > 0 {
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

    /// Its path holds for processes in other working folders too.
    pub(super) fn journal(&self, stage: &str) -> Result<Journal> {
        let hash = Sha256::digest(stage);
        let name = hash[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Journal::new(std::path::absolute(&self.folder)?, name))
    }
}
