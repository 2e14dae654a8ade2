//! The data folder. Uploads and jobs appear in it whole, by a rename, or not at all.
//!
//! ```text
//! server.lock
//! uploads/<key>.matrix, uploads/<key>.file
//! jobs/<key>/
//! scratch/        things half made or half deleted; emptied at each start
//! ```

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::record::{self, sync_parent};
use super::{Id, JobFolder, Key, Request};
use crate::error::{Code, Error, Result};

#[derive(Clone, Copy)]
pub enum Upload {
    Matrix,
    File,
}

pub struct Store {
    root: PathBuf,
    _lock: File,
}

impl Store {
    pub fn open(root: &Path) -> Result<Self> {
        let refuse = |why: &str| Error::bad_option("dataDir", format!("{} {why}", root.display()));
        let create = |path: &Path| DirBuilder::new().recursive(true).mode(0o700).create(path);
        create(root).map_err(|error| refuse(&format!("cannot be made: {error}")))?;
        // Scratch is emptied below, which must never befall a folder of the user's.
        let marker = root.join("bionmf-data.json");
        if record::read::<String>(&marker)?.is_none() {
            if ["uploads", "jobs", "scratch"].iter().any(|name| root.join(name).exists()) {
                return Err(refuse(
                    "holds other things than bioNMF's; give `dataDir` a new folder",
                ));
            }
            record::write_once(&marker, &"bioNMF's uploads and jobs")?;
        }
        let lock = File::create(root.join("server.lock"))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(refuse(
                    "is in use by another server; stop it, or give `dataDir` another folder",
                ));
            }
            locked => locked.map_err(Error::internal)?,
        }
        let store = Self { root: root.canonicalize()?, _lock: lock };
        if store.scratch().exists() {
            fs::remove_dir_all(store.scratch())?;
        }
        for folder in [store.root.join("uploads"), store.root.join("jobs"), store.scratch()] {
            create(&folder)?;
        }
        Ok(store)
    }

    /// On the store's own disk, and private.
    pub fn scratch(&self) -> PathBuf {
        self.root.join("scratch")
    }

    /// Keeps the file that `fill` writes, unless it fails.
    pub fn add_upload<T>(
        &self,
        kind: Upload,
        fill: impl FnOnce(File) -> Result<T>,
    ) -> Result<(Id, T)> {
        let draft = NamedTempFile::new_in(self.scratch())?;
        let filled = fill(draft.as_file().try_clone()?)?;
        draft.as_file().sync_all()?;
        let id = Id::random();
        let path = self.upload_path(kind, &id.key());
        draft.persist(&path).map_err(|failure| failure.error)?;
        sync_parent(&path)?;
        Ok((id, filled))
    }

    pub fn upload(&self, kind: Upload, key: &Key) -> Option<PathBuf> {
        Some(self.upload_path(kind, key)).filter(|path| path.exists())
    }

    /// Whether there was one.
    pub fn delete_upload(&self, key: &Key) -> Result<bool> {
        let found =
            [Upload::Matrix, Upload::File].into_iter().find_map(|kind| self.upload(kind, key));
        Ok(found.map(fs::remove_file).transpose()?.is_some())
    }

    pub fn add_job(&self, request: &Request, matrix: &Path, files: &[(&str, &Path)]) -> Result<Id> {
        let scratch = tempfile::tempdir_in(self.scratch())?;
        let draft = JobFolder::at(scratch.path().join("job"));
        fs::create_dir(draft.path())?;
        draft.link_inputs(matrix, files).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(Code::NotFound, "an upload was deleted just now"),
            _ => error.into(),
        })?;
        File::open(draft.path().join("inputs"))?.sync_all()?;
        draft.write_request(request)?;
        let id = Id::random();
        let folder = self.job(&id.key());
        fs::rename(draft.path(), folder.path())?;
        sync_parent(folder.path())?;
        Ok(id)
    }

    pub fn job(&self, key: &Key) -> JobFolder {
        JobFolder::at(self.root.join("jobs").join(key.to_string()))
    }

    pub fn job_keys(&self) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for entry in fs::read_dir(self.root.join("jobs"))? {
            keys.extend(entry?.file_name().to_str().and_then(Key::from_file_name));
        }
        Ok(keys)
    }

    pub fn delete_job(&self, key: &Key) -> Result<()> {
        let bin = tempfile::tempdir_in(self.scratch())?;
        fs::rename(self.job(key).path(), bin.path().join("job"))?;
        Ok(bin.close()?)
    }

    fn upload_path(&self, kind: Upload, key: &Key) -> PathBuf {
        let ending = match kind {
            Upload::Matrix => "matrix",
            Upload::File => "file",
        };
        self.root.join("uploads").join(format!("{key}.{ending}"))
    }
}
