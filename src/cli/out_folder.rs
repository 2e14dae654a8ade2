//! The folder that `--out` names. Nothing of the user's in it is ever overwritten.
//!
//! Results are written to a hidden draft inside it and moved up when whole, `summary.json` last.
//! A run that fails or is interrupted leaves only its finished runs, hidden, for the next.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::written_files::{LIST, files_in, occupant, replaceable, write_list};
use crate::error::{Error, Result};
use crate::executor::Saved;

const DRAFT: &str = ".bionmf-draft";
/// The draft is renamed to this once it is whole.
const WHOLE: &str = ".bionmf-whole";
const SAVED: &str = ".bionmf-saved";
const SCRATCH: &str = ".bionmf-scratch";

pub struct OutFolder {
    path: PathBuf,
    made_by_us: bool,
    inputs: Vec<PathBuf>,
    pub saved: Saved,
    _lock: File,
}

impl OutFolder {
    /// `inputs` are the canonical paths of the files that the job reads, which are never replaced.
    pub fn claim(path: &Path, overwrite: bool, inputs: Vec<PathBuf>) -> Result<Self> {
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
            move_up(path, &inputs)?;
        }
        match (files_in(path)?.is_empty(), path.join(LIST).exists()) {
            (true, _) => {}
            // It is checked again at the end, but a refusal should not wait for a long job.
            (false, true) if overwrite => drop(replaceable(path, &inputs)?),
            (false, true) => {
                return Err(refuse("is not empty: add `overwrite` to replace its result"));
            }
            (false, false) if overwrite => {
                return Err(refuse(
                    "is not empty, and holds no result that `overwrite` could replace",
                ));
            }
            (false, false) => return Err(refuse("is not empty")),
        }
        let saved = Saved { folder: path.join(SAVED), refuses_other_work: !overwrite };
        let folder = Self { path: path.to_owned(), made_by_us, inputs, saved, _lock: lock };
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

    /// Gives a folder on the same disk as the results, since the system's temporary folder may be
    /// in memory.
    pub fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    /// Gives the seed of the interrupted run, if there is one. If not, `drawn` is kept for the
    /// next.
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

    /// Discards the runs of a job that its data rules out, since they would only bar the folder to
    /// the mended job.
    pub fn discard_saved(&self) {
        fs::remove_dir_all(&self.saved.folder).ok();
    }

    pub fn publish(&self) -> Result<()> {
        write_list(&self.draft())?;
        fs::rename(self.draft(), self.path.join(WHOLE))?;
        move_up(&self.path, &self.inputs)
    }
}

pub fn is_hidden(name: &OsStr) -> bool {
    [DRAFT, WHOLE, SAVED, SCRATCH, LIST].iter().any(|hidden| name == *hidden)
}

/// Puts the whole draft in the place of the earlier result. It can be taken up again after a crash.
fn move_up(folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    let whole = folder.join(WHOLE);
    let mut names = Vec::from_iter(files_in(&whole)?);
    names.sort_by_key(|name| name == "summary.json");
    let is_begun = !whole.join(LIST).exists();
    let earlier = if is_begun { BTreeSet::new() } else { replaceable(folder, inputs)? };
    let users_files = &files_in(folder)? - &earlier;
    let obstacle = |name| {
        let is_folder = folder.join(name).is_dir();
        occupant(&users_files, name).or(is_folder.then_some(name))
    };
    if let Some(name) = names.iter().map(String::as_str).find_map(obstacle) {
        let message = format!(
            "{} is no earlier result, and is in the way of the new one; move it, and repeat the command",
            folder.join(name).display()
        );
        return Err(Error::bad_option("out", message));
    }
    if !is_begun {
        remove_result(folder, &earlier);
        fs::rename(whole.join(LIST), folder.join(LIST))?;
    }
    for name in &names {
        fs::create_dir_all(folder.join(name).with_file_name(""))?;
        fs::rename(whole.join(name), folder.join(name))?;
    }
    fs::remove_dir_all(folder.join(SAVED)).ok();
    Ok(fs::remove_dir_all(whole)?)
}

fn remove_result(folder: &Path, names: &BTreeSet<String>) {
    for name in names.get("summary.json").into_iter().chain(names) {
        fs::remove_file(folder.join(name)).ok();
        // It fails, as it should, for a folder that still has something in it.
        for inner in Path::new(name).ancestors().skip(1).filter(|inner| *inner != "") {
            fs::remove_dir(folder.join(inner)).ok();
        }
    }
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
