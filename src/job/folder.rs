//! One job's folder: all that the server and its worker know of each other.
//!
//! ```text
//! request.json    what to do; there before the job has an id
//! matrix          a hard link to the upload, which may then be deleted
//! inputs/<option> the same for each further file; further matrices end in .001, .002, ...
//! handed.<input>  a hard link to an awaited result whose job was deleted, until it is taken
//! worker.lock     held by the worker for as long as it lives
//! worker.log      its standard error
//! progress.json
//! tries.json      how many workers have started since one saved anything
//! slurm.sh, slurm.json   while Slurm has the job
//! saved/          finished units, and the state of long ones, until the job ends
//! scratch/        the worker's files that have no name
//! listing.json    its id, and who may list it
//! mail.json       whom to tell, until that is done
//! draft/          results being written
//! results/        the same, once whole
//! report.json     the report as data, for the job's page; its figures are files of the results
//! abridged.json   the summary, cut to what `getResults` may give
//! ending.json     finished, failed or cancelled; whoever writes it first decides
//! ```
//!
//! A job of version 0.1.0 has neither `report.json` nor `abridged.json`.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::awaited::Awaited;
use super::record;
use crate::analysis::{Analysis, Summary};
use crate::control::Progress;
use crate::error::{Error, Result};
use crate::executor::Saved;
use crate::matrix::StoredMatrix;
use crate::options::{Arguments, InputFile, Options};
use crate::report::Report;

/// The name of the first matrix among a job's inputs.
pub const MATRIX: &str = "matrix";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    pub analysis: String,
    pub options: Options,
    /// The time in microseconds since 1970, which orders the queue.
    pub submitted: u64,
    /// The name of its token, or a hash of its client's address. Users take turns in the queue.
    pub user: String,
    pub label: Option<String>,
    /// The matrix's name.
    pub input: Option<String>,
    /// With a request key: a hash of what was asked for, to tell a retry from another job.
    pub fingerprint: Option<String>,
    /// With a request key: a hash of the request's own ids and options. It tells a retry even after
    /// the uploads have been deleted.
    pub signature: Option<String>,
    /// The inputs that are other jobs' results.
    #[serde(default)]
    pub awaited: Vec<Awaited>,
}

impl Submission {
    pub fn analysis(&self) -> Result<&'static Analysis> {
        Analysis::named(&self.analysis).ok_or_else(|| {
            Error::internal(format!("this version has no analysis {}", self.analysis))
        })
    }
}

/// Who may list the job. Only this and a [`Notice`] hold a job's id.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    /// A hash of a token's name, or of a client's key.
    pub caller: String,
    pub job_id: String,
    /// The address that was typed into the page's form, for its caller to run the job again.
    #[serde(default)]
    pub email: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub address: String,
    pub job_id: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Tries {
    count: usize,
    /// The stamp of the saved work when the last worker began.
    saved: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    Finished { answer: String },
    Failed(Error),
    Cancelled,
}

impl Ending {
    pub fn name(&self) -> &'static str {
        match self {
            Ending::Finished { .. } => "finished",
            Ending::Failed(_) => "failed",
            Ending::Cancelled => "cancelled",
        }
    }
}

#[derive(Clone, Debug)]
pub struct JobFolder(PathBuf);

impl JobFolder {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes hard links, so that the job costs no space and outlives its uploads.
    pub(super) fn link_inputs(&self, inputs: &[(String, PathBuf)]) -> std::io::Result<()> {
        fs::create_dir(self.0.join("inputs"))?;
        inputs.iter().try_for_each(|(input, file)| fs::hard_link(file, self.input(input)))
    }

    /// Gives an input's path by its name: [`MATRIX`], an option's, or that with a further matrix's
    /// number.
    pub(super) fn input(&self, name: &str) -> PathBuf {
        if name == MATRIX { self.0.join(name) } else { self.0.join("inputs").join(name) }
    }

    /// Reads what is needed to plan the job.
    pub fn open(&self) -> Result<(&'static Analysis, StoredMatrix, Arguments)> {
        let request = self.request()?;
        let analysis = request.analysis()?;
        // A job queued before an upgrade lacks the options that came with it.
        let mut arguments = analysis.parse(&request.options.given())?;
        for (name, path) in self.further_inputs()? {
            if let Some((option, _)) = name.split_once('.') {
                arguments.attach_matrix(option, StoredMatrix::open(&path)?);
            } else {
                arguments.attach_file(&name, InputFile::open(&path)?);
            }
        }
        Ok((analysis, StoredMatrix::open(&self.matrix())?, arguments))
    }

    pub fn further_inputs(&self) -> Result<BTreeMap<String, PathBuf>> {
        let named =
            |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
        fs::read_dir(self.0.join("inputs"))?.map(|entry| Ok(named(entry?))).collect()
    }

    pub fn matrix(&self) -> PathBuf {
        self.input(MATRIX)
    }

    pub fn saved(&self) -> Saved {
        Saved { folder: self.0.join("saved"), refuses_other_work: false }
    }

    /// How many workers in a row have started and saved nothing.
    pub(super) fn fruitless_tries(&self) -> usize {
        let tries: Tries =
            record::read(&self.0.join("tries.json")).ok().flatten().unwrap_or_default();
        if self.work_stamp() > tries.saved { 0 } else { tries.count }
    }

    /// The stamp rises whenever a worker has saved work, and last of all with the results.
    pub(super) fn work_stamp(&self) -> u64 {
        if self.results().exists() { u64::MAX } else { self.saved().stamp() }
    }

    pub(super) fn note_try(&self, count: usize, saved: u64) -> Result<()> {
        record::replace(&self.0.join("tries.json"), &Tries { count, saved })
    }

    /// Clears the count after a worker was stopped through no fault of the job's. It works on a
    /// full disk.
    pub(super) fn forget_tries(&self) {
        remove(self.0.join("tries.json")).ok();
    }

    pub(super) fn has_tries(&self) -> bool {
        self.0.join("tries.json").exists()
    }

    pub fn listing(&self) -> Result<Option<Listing>> {
        record::read(&self.0.join("listing.json"))
    }

    pub(super) fn write_listing(&self, listing: &Listing) -> Result<()> {
        record::write_once(&self.0.join("listing.json"), listing)
    }

    pub fn notice(&self) -> Result<Option<Notice>> {
        record::read(&self.0.join("mail.json"))
    }

    pub(super) fn write_notice(&self, notice: &Notice) -> Result<()> {
        record::write_once(&self.0.join("mail.json"), notice)
    }

    pub fn forget_notice(&self) -> Result<()> {
        fs::remove_file(self.0.join("mail.json"))?;
        record::sync_parent(&self.0.join("mail.json"))
    }

    pub fn ended_at(&self) -> Option<SystemTime> {
        fs::metadata(self.0.join("ending.json")).ok()?.modified().ok()
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("worker.log")
    }

    pub fn results(&self) -> PathBuf {
        self.0.join("results")
    }

    /// Reads a finished job's report, with its figures.
    pub fn report(&self) -> Result<Option<Report>> {
        let mut report = record::read::<Report>(&self.0.join("report.json"))?;
        if let Some(report) = &mut report {
            report.read_figures(&self.results())?;
        }
        Ok(report)
    }

    /// Reads a finished job's summary, as cut for `getResults`.
    pub fn abridged_summary(&self) -> Result<Summary> {
        match record::read(&self.0.join("abridged.json"))? {
            Some(summary) => Ok(summary),
            // Version 0.1.0 abridged the result file itself.
            None => Ok(serde_json::from_slice(&fs::read(self.results().join("summary.json"))?)?),
        }
    }

    pub fn request(&self) -> Result<Submission> {
        record::read(&self.0.join("request.json"))?
            .ok_or_else(|| Error::internal("request.json is gone"))
    }

    pub(super) fn write_request(&self, request: &Submission) -> Result<()> {
        record::write_once(&self.0.join("request.json"), request)
    }

    /// Gives the job another name, in its report too.
    pub fn relabel(&self, label: Option<String>) -> Result<()> {
        record::overwrite(&self.0.join("request.json"), &Submission { label, ..self.request()? })?;
        if self.results().exists()
            && let Some(report) = self.report()?
        {
            self.write_titled(&report, &self.results())?;
        }
        Ok(())
    }

    fn write_titled(&self, report: &Report, results: &Path) -> Result<()> {
        let request = self.request()?;
        let page = report.html(&request.analysis()?.titled(request.label.as_deref()));
        let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
        draft.write_all(page.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(results.join("report.html")).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// A progress file that is not written yet, or was lost to a power cut, means no progress.
    pub fn progress(&self) -> Progress {
        record::read(&self.0.join("progress.json")).ok().flatten().unwrap_or_default()
    }

    pub(super) fn write_progress(&self, progress: &Progress) -> Result<()> {
        record::replace(&self.0.join("progress.json"), progress)
    }

    pub fn ending(&self) -> Result<Option<Ending>> {
        record::read(&self.0.join("ending.json"))
    }

    /// Gives the ending that counts, which is another's if that came first.
    pub fn end(&self, ending: Ending) -> Result<Ending> {
        record::write_once(&self.0.join("ending.json"), &ending)?;
        // NFS can go on saying that there is none, when another node has written it.
        self.ending()?.ok_or_else(|| Error::internal("the job has just ended").passing())
    }

    /// Waits for any other worker of this job to end. The lock lasts until the file is closed.
    pub(super) fn lock_as_worker(&self) -> Result<File> {
        let lock = File::create(self.0.join("worker.lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    pub fn has_live_worker(&self) -> bool {
        let lock = File::open(self.0.join("worker.lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Makes an empty folder for the results, and one for temporary files.
    pub(super) fn new_draft(&self) -> Result<[PathBuf; 2]> {
        self.discard_draft()?;
        fs::create_dir(self.draft())?;
        fs::create_dir_all(self.scratch())?;
        Ok([self.draft(), self.scratch()])
    }

    pub(super) fn publish_draft(&self, abridged: &Summary, report: &Report) -> Result<()> {
        if self.request()?.label.is_some() {
            self.write_titled(report, &self.draft())?;
        }
        record::overwrite(&self.0.join("abridged.json"), abridged)?;
        record::overwrite(&self.0.join("report.json"), report)?;
        for entry in walkdir::WalkDir::new(self.draft()) {
            File::open(entry.map_err(std::io::Error::from)?.path())?.sync_all()?;
        }
        fs::rename(self.draft(), self.results())?;
        record::sync_parent(&self.results())
    }

    pub(super) fn discard_draft(&self) -> Result<()> {
        // NFS refuses while a nameless file is still open.
        remove(self.scratch()).ok();
        remove(self.draft())
    }

    /// Deletes what an ended job no longer needs. Only the ending on disk can condemn results.
    pub(super) fn tidy(&self) -> Result<()> {
        let unwanted: &[&str] = match self.ending()? {
            None => return Ok(()),
            Some(Ending::Finished { .. }) => &["saved"],
            Some(_) => &["saved", "results", "report.json", "abridged.json"],
        };
        self.discard_draft()?;
        unwanted.iter().try_for_each(|name| remove(self.0.join(name)))
    }

    fn draft(&self) -> PathBuf {
        self.0.join("draft")
    }

    fn scratch(&self) -> PathBuf {
        self.0.join("scratch")
    }
}

pub(super) fn remove(path: PathBuf) -> Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => Ok(removed?),
    }
}
