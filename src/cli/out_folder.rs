//! The folder that `--out` names. Nothing of the user's in it is ever overwritten.
//!
//! Results are written to a hidden draft inside it and moved up when whole, `summary.json` last.
//! A run that fails or is interrupted leaves only its finished runs, hidden, for the next.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::executor::Saved;

const DRAFT: &str = ".bionmf-draft";
/// The draft, once it is whole.
const WHOLE: &str = ".bionmf-whole";
const SAVED: &str = ".bionmf-saved";
const SCRATCH: &str = ".bionmf-scratch";

pub struct OutFolder {
    path: PathBuf,
    made_by_us: bool,
    pub saved: Saved,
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
        if path.join(WHOLE).exists() {
            move_up(path)?;
        }
        for entry in fs::read_dir(path)? {
            if ![DRAFT, SAVED, SCRATCH].map(Into::into).contains(&entry?.file_name()) {
                return Err(refuse("is not empty"));
            }
        }
        let saved = Saved { folder: path.join(SAVED), refuses_other_work: true };
        let folder = Self { path: path.to_owned(), made_by_us, saved, _lock: lock };
        if folder.draft().exists() {
            fs::remove_dir_all(folder.draft())?;
        }
        fs::create_dir(folder.draft())
            .and_then(|()| fs::create_dir_all(folder.scratch()))
            .map_err(|error| refuse(&format!("cannot be written to ({error})")))?;
        Ok(folder)
    }

    pub fn draft(&self) -> PathBuf {
        self.path.join(DRAFT)
    }

    /// On the same disk as the results, since the system's temporary folder may be in memory.
    pub fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    /// The seed of the interrupted run, if there is one. If not, `drawn` is kept for the next.
    pub fn seed(&self, drawn: usize) -> Result<usize> {
        let path = self.saved.folder.join("seed");
        let earlier = fs::read_to_string(&path).ok().and_then(|text| text.parse().ok());
        if let Some(seed) = earlier.filter(|_| !self.saved.is_empty()) {
            return Ok(seed);
        }
        fs::create_dir_all(&self.saved.folder)?;
        fs::write(path, drawn.to_string())?;
        Ok(drawn)
    }

    /// For a job that its data rules out: its runs would only bar the folder to the mended one.
    pub fn discard_saved(&self) {
        fs::remove_dir_all(&self.saved.folder).ok();
    }

    pub fn publish(&self) -> Result<()> {
        fs::rename(self.draft(), self.path.join(WHOLE))?;
        move_up(&self.path)
    }
}

fn move_up(folder: &Path) -> Result<()> {
    let whole = folder.join(WHOLE);
    let mut names =
        fs::read_dir(&whole)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    names.retain(|name| !folder.join(name).exists());
    names.sort_by_key(|name| name == "summary.json");
    for name in &names {
        fs::rename(whole.join(name), folder.join(name))?;
    }
    fs::remove_dir_all(folder.join(SAVED)).ok();
    Ok(fs::remove_dir_all(whole)?)
}

impl Drop for OutFolder {
    fn drop(&mut self) {
        fs::remove_dir_all(self.draft()).ok();
        // NFS keeps a nameless file as .nfsXXXX until a moment after it is closed.
        for _ in 0..20 {
            if fs::remove_dir_all(self.scratch()).is_ok() || !self.scratch().exists() {
                break;
            }
            thread::sleep(Duration::from_millis(50));
        }
        if self.saved.is_empty() {
            fs::remove_dir_all(&self.saved.folder).ok();
        }
        if self.made_by_us {
            // It fails, as it should, once there is anything in it.
            fs::remove_dir(&self.path).ok();
        }
    }
}
