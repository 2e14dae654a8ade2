//! Work that is kept for the next attempt, should this one be interrupted.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::executor::Journal;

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

    /// The folder, once it holds only work on which all of `parts` were the same.
    pub(super) fn open(&self, parts: &[&[u8]]) -> Result<&Path> {
        let version = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
        let identity = parts
            .iter()
            .fold(version, |hash, part| hash.chain_update(Sha256::digest(part)))
            .finalize();
        let path = self.folder.join("identity");
        if fs::read(&path).is_ok_and(|saved| saved == identity[..]) {
            return Ok(&self.folder);
        }
        if self.size() > 0 {
            if self.refuses_other_work {
                let message = "`out` holds an interrupted run with other input, options or version; repeat that command to \
                               finish it, or delete the folder";
                return Err(Error::bad_option("out", message));
            }
            fs::remove_dir_all(&self.folder)?;
        }
        fs::create_dir_all(&self.folder)?;
        fs::write(path, identity)?;
        Ok(&self.folder)
    }
}
