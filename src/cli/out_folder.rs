//! The folder that `--out` names. Nothing of the user's in it is ever overwritten.
//!
//! Results are written to a hidden draft inside it and moved up when whole, `summary.json` last.
//! A run that fails leaves nothing.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const DRAFT: &str = ".bionmf-draft";

pub struct OutFolder {
    path: PathBuf,
    made_by_us: bool,
    _lock: File,
}

impl OutFolder {
    pub fn claim(path: &Path) -> Result<Self> {
        let refuse = |why: &str| {
            Error::bad_option("out", format!("{} {why}; give `out` a new folder", path.display()))
        };
        let made_by_us = !path.exists();
        fs::create_dir_all(path).map_err(|error| refuse(&format!("cannot be made ({error})")))?;
        let lock = File::open(path)?;
        // Some network file systems cannot lock a folder, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(refuse("is being written by another run"));
        }
        for entry in fs::read_dir(path)? {
            if entry?.file_name() != DRAFT {
                return Err(refuse("is not empty"));
            }
        }
        let folder = Self { path: path.to_owned(), made_by_us, _lock: lock };
        if folder.draft().exists() {
            fs::remove_dir_all(folder.draft())?;
        }
        fs::create_dir(folder.draft())
            .map_err(|error| refuse(&format!("cannot be written to ({error})")))?;
        Ok(folder)
    }

    pub fn draft(&self) -> PathBuf {
        self.path.join(DRAFT)
    }

    /// On the same disk as the results, since the system's temporary folder may be in memory.
    pub fn scratch_file(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(self.draft())?)
    }

    pub fn publish(self) -> Result<()> {
        let entries = fs::read_dir(self.draft())?.map(|entry| Ok(entry?.file_name()));
        let mut names = entries.collect::<Result<Vec<_>>>()?;
        names.sort_by_key(|name| name == "summary.json");
        Ok(names
            .iter()
            .try_for_each(|name| fs::rename(self.draft().join(name), self.path.join(name)))?)
    }
}

impl Drop for OutFolder {
    fn drop(&mut self) {
        fs::remove_dir_all(self.draft()).ok();
        if self.made_by_us {
            // It fails, as it should, once there are results in it.
            fs::remove_dir(&self.path).ok();
        }
    }
}
