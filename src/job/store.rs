//! The data folder. Uploads and jobs appear in it whole, by a rename, or not at all.
//!
//! ```text
//! bionmf-data.json   the format, and a secret of this folder's own
//! server.lock
//! uploads/<key>.matrix, uploads/<key>.file
//! uploads/<key>.original   a matrix's file as the web page got it, to read it another way
//! uploads/<key>.reading1   a matrix as a job got it, before its file was read another way
//! uploads/<key>.draft      what has been entered on the web page
//! jobs/<key>/
//! scratch/        things half made or half deleted; emptied at each start
//! ```

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::{NamedTempFile, TempDir};

use super::folder::remove;
use super::record::{self, sync_parent};
use super::{Id, JobFolder, Key, Listing, Notice, Submission};
use crate::error::{Code, Error, Result};

#[derive(Clone, Copy)]
pub enum Upload {
    Matrix,
    File,
    Original,
    Draft,
}

impl Upload {
    const ALL: [Self; 4] = [Self::Original, Self::Matrix, Self::File, Self::Draft];

    pub fn name(self) -> &'static str {
        match self {
            Upload::Matrix => "matrix",
            Upload::File => "file",
            Upload::Original => "original",
            Upload::Draft => "draft",
        }
    }
}

pub struct Store {
    root: PathBuf,
    _lock: Option<File>,
}

pub struct NewJob {
    pub request: Submission,
    /// Uploads, by their names in the job's folder.
    pub inputs: Vec<(String, PathBuf)>,
    pub listing: Option<Listing>,
    pub notice: Option<Notice>,
}

/// A job's folder that is not yet among the jobs. Dropped, it is deleted.
pub struct DraftJob {
    pub folder: JobFolder,
    _around: TempDir,
}

const MARKER: &str = "bionmf-data.json";

impl Store {
    pub fn open(root: &Path) -> Result<Self> {
        let refuse = |why: &str| Error::bad_option("dataDir", format!("{} {why}", root.display()));
        let create = |path: &Path| DirBuilder::new().recursive(true).mode(0o700).create(path);
        create(root).map_err(|error| refuse(&format!("cannot be made: {error}")))?;
        // Scratch is emptied below, which must never befall a folder of the user's.
        let marker = root.join(MARKER);
        if record::read::<String>(&marker)?.is_none() {
            if ["uploads", "jobs", "scratch"].iter().any(|name| root.join(name).exists()) {
                let why = "holds other things than bioNMF's; give `dataDir` a new folder";
                return Err(refuse(why));
            }
            record::write_once(&marker, &Id::random().reveal())?;
        }
        // On a read-only disk it still serves the results that are there.
        let lock_path = root.join("server.lock");
        let lock =
            File::create(&lock_path).or_else(|error| File::open(&lock_path).or(Err(error)))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let why = "is in use by another server; stop it, or give `dataDir` another folder";
                return Err(refuse(why));
            }
            locked => locked.map_err(Error::internal)?,
        }
        let store = Self { root: root.canonicalize()?, _lock: Some(lock) };
        for leftover in fs::read_dir(store.scratch()).into_iter().flatten().flatten() {
            remove(leftover.path()).ok();
        }
        for folder in [store.root.join("uploads"), store.root.join("jobs"), store.scratch()] {
            create(&folder)?;
        }
        Ok(store)
    }

    /// Opens the store for an administrator, beside any server.
    pub fn visit(root: &Path) -> Result<Self> {
        let refuse = |why: &str| Error::bad_option("dataDir", format!("{} {why}", root.display()));
        let marker = fs::metadata(root.join(MARKER)).map_err(|error| {
            refuse(&format!("is no data folder of bioNMF's ({error}); set `dataDir`"))
        })?;
        // The server could not read what another user wrote.
        if marker.uid() != rustix::process::geteuid().as_raw() {
            return Err(refuse("belongs to another user; run this as the server's user"));
        }
        // A backup leaves the scratch folder out.
        DirBuilder::new().recursive(true).mode(0o700).create(root.join("scratch"))?;
        Ok(Self { root: root.canonicalize()?, _lock: None })
    }

    /// A hash of `text` that only this data folder gives.
    pub fn sign(&self, text: &str) -> Result<String> {
        let secret: Option<String> = record::read(&self.root.join(MARKER))?;
        Ok(Key::of(text, secret.as_deref()).to_string())
    }

    /// Gives a private folder on the store's own disk.
    pub fn scratch(&self) -> PathBuf {
        self.root.join("scratch")
    }

    /// Keeps the file that `fill` writes, unless it fails.
    pub fn add_upload<T>(
        &self,
        kind: Upload,
        key: &Key,
        fill: impl FnOnce(&NamedTempFile) -> Result<T>,
    ) -> Result<T> {
        let draft = NamedTempFile::new_in(self.scratch())?;
        let filled = fill(&draft)?;
        draft.as_file().sync_all()?;
        let path = self.upload_path(kind, key);
        draft.persist(&path).map_err(|failure| failure.error)?;
        sync_parent(&path)?;
        Ok(filled)
    }

    /// Makes a job's input an upload again.
    pub fn restore_upload(&self, kind: Upload, key: &Key, input: &Path) -> Result<()> {
        fs::hard_link(input, self.upload_path(kind, key))?;
        Ok(File::open(input)?.set_modified(SystemTime::now())?)
    }

    /// Call this before a matrix is stored anew. A job's inputs are traced to their uploads by their
    /// hard links, so the upload keeps a link to any matrix that a job has.
    pub fn keep_reading(&self, key: &Key) -> Result<()> {
        let Some(path) = self.upload(Upload::Matrix, key) else { return Ok(()) };
        let matrix = fs::metadata(&path)?;
        let earlier = self.earlier_readings(key);
        let is_kept = earlier.iter().flat_map(fs::metadata).any(|file| file.ino() == matrix.ino());
        if matrix.nlink() > 1 && !is_kept {
            fs::hard_link(path, self.reading_path(key, earlier.len() + 1))?;
        }
        Ok(())
    }

    /// Deletes an upload in every form in which it is stored.
    pub fn delete_upload(&self, key: &Key) -> Result<()> {
        Upload::ALL.into_iter().try_for_each(|kind| remove(self.upload_path(kind, key)))?;
        self.earlier_readings(key).into_iter().rev().try_for_each(remove)
    }

    /// Deletes each upload that has an unwanted file, and gives their keys.
    pub fn delete_uploads(
        &self,
        is_unwanted: impl Fn(&fs::Metadata) -> bool,
    ) -> Result<BTreeSet<Key>> {
        let unwanted = self
            .upload_files()?
            .filter(|(_, path)| fs::metadata(path).is_ok_and(|file| is_unwanted(&file)));
        let keys = BTreeSet::from_iter(unwanted.map(|(key, _)| key));
        keys.iter().try_for_each(|key| self.delete_upload(key))?;
        Ok(keys)
    }

    pub fn upload_keys(&self, kind: Upload) -> Result<Vec<Key>> {
        let is_of_kind = |path: &Path| path.extension().is_some_and(|end| end == kind.name());
        Ok(self.upload_files()?.filter(|(_, path)| is_of_kind(path)).map(|(key, _)| key).collect())
    }

    /// Deletes the jobs that ended, and the uploads that came, longer ago. Counts both.
    pub fn prune(&self, age: Duration) -> Result<(usize, usize)> {
        let is_old = |time: Option<SystemTime>| {
            time.and_then(|time| time.elapsed().ok()).is_some_and(|elapsed| elapsed >= age)
        };
        let mut keys = self.job_keys()?;
        keys.retain(|key| is_old(self.job(key).ended_at()) && !self.job(key).has_live_worker());
        self.hand_results_over(&keys)?;
        // Someone else may have deleted it meanwhile.
        let delete = |key| {
            self.remove_job(key)
                .or_else(|error| if self.job(key).path().exists() { Err(error) } else { Ok(()) })
        };
        let outcomes: Vec<Result<()>> = keys.iter().map(delete).collect();
        outcomes.into_iter().collect::<Result<()>>()?;
        let uploads = self.delete_uploads(|upload| is_old(upload.modified().ok()))?;
        Ok((keys.len(), uploads.len()))
    }

    /// A file with several names counts once.
    pub fn bytes_used(&self) -> u64 {
        ["uploads", "jobs"].iter().map(|folder| bytes_in(&self.root.join(folder))).sum()
    }

    pub fn upload(&self, kind: Upload, key: &Key) -> Option<PathBuf> {
        Some(self.upload_path(kind, key)).filter(|path| path.exists())
    }

    pub fn draft_job(&self, job: &NewJob) -> Result<DraftJob> {
        let scratch = tempfile::tempdir_in(self.scratch())?;
        let draft = JobFolder::at(scratch.path().join("job"));
        fs::create_dir(draft.path())?;
        draft.link_inputs(&job.inputs).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new(Code::NotFound, "an upload was deleted just now"),
            _ => error.into(),
        })?;
        File::open(draft.path().join("inputs"))?.sync_all()?;
        if let Some(listing) = &job.listing {
            draft.write_listing(listing)?;
        }
        if let Some(notice) = &job.notice {
            draft.write_notice(notice)?;
        }
        draft.write_request(&job.request)?;
        Ok(DraftJob { folder: draft, _around: scratch })
    }

    pub fn add_job(&self, key: &Key, draft: DraftJob) -> Result<()> {
        let folder = self.job(key);
        fs::rename(draft.folder.path(), folder.path())?;
        sync_parent(folder.path())
    }

    pub fn job(&self, key: &Key) -> JobFolder {
        JobFolder::at(self.jobs().join(key.to_string()))
    }

    pub fn jobs(&self) -> PathBuf {
        self.root.join("jobs")
    }

    pub fn job_keys(&self) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for entry in fs::read_dir(self.jobs())? {
            keys.extend(entry?.file_name().to_str().and_then(Key::from_file_name));
        }
        Ok(keys)
    }

    /// Deletes a job. The jobs that wait for its results keep them.
    pub fn delete_job(&self, key: &Key) -> Result<()> {
        self.hand_results_over(std::slice::from_ref(key))?;
        self.remove_job(key)
    }

    fn hand_results_over(&self, parents: &[Key]) -> Result<()> {
        if parents.is_empty() {
            return Ok(());
        }
        let jobs = self.job_keys()?.into_iter().map(|key| self.job(&key));
        jobs.filter(|job| job.ended_at().is_none())
            .try_for_each(|job| job.inherit_from(parents, &self.jobs()))
    }

    fn remove_job(&self, key: &Key) -> Result<()> {
        // It makes no folder, so it works on a full disk.
        let bin = self.scratch().join(key.to_string());
        fs::rename(self.job(key).path(), &bin)?;
        // NFS keeps a file that is being downloaded; the next start deletes that.
        fs::remove_dir_all(bin).ok();
        Ok(())
    }

    /// Gives each file's key and path. One upload may have several files.
    fn upload_files(&self) -> Result<impl Iterator<Item = (Key, PathBuf)>> {
        let paths = fs::read_dir(self.root.join("uploads"))?.flatten().map(|entry| entry.path());
        Ok(paths.filter_map(|path| Some((Key::from_file_name(path.file_stem()?.to_str()?)?, path))))
    }

    fn earlier_readings(&self, key: &Key) -> Vec<PathBuf> {
        (1..)
            .map(|number| self.reading_path(key, number))
            .take_while(|path| path.exists())
            .collect()
    }

    fn reading_path(&self, key: &Key, number: usize) -> PathBuf {
        self.upload_path(Upload::Matrix, key).with_extension(format!("reading{number}"))
    }

    fn upload_path(&self, kind: Upload, key: &Key) -> PathBuf {
        self.root.join("uploads").join(format!("{key}.{}", kind.name()))
    }
}

/// A file with several names counts by this one's share.
pub fn bytes_in(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter_map(|entry| fs::symlink_metadata(entry.path()).ok());
    files.filter(|file| file.is_file()).map(|file| file.len() / file.nlink().max(1)).sum()
}
