//! Inputs that are result files of other jobs, which need not have finished yet.
//!
//! A request key gives a deleted job's id to a new job. So a parent is the job with the awaited key
//! only if that is older than its child, which also rules out cycles. A finished parent hands its
//! files to the children that still wait before it is deleted.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::remove;
use super::{Ending, JobFolder, Key, record};
use crate::analysis::locate_model;
use crate::error::{Code, Error, Result, quoted};
use crate::format::Importer;
use crate::options::{InputFile, Wanted};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Awaited {
    /// The option or field that named the input.
    pub option: String,
    /// The input's name in this job's folder.
    pub input: String,
    pub job: Key,
    /// The file's path within the other job's results. A model may be named by a folder.
    pub file: String,
    pub wanted: Wanted,
}

/// Tells whether a name stays inside a result folder.
pub fn is_result_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

impl JobFolder {
    /// The jobs whose results it has yet to take. `jobs` is their folder.
    pub(super) fn awaited_jobs(&self, jobs: &Path) -> Vec<Key> {
        let missing = self.missing_inputs().unwrap_or_default().into_iter();
        let has_parent = |awaited: &Awaited| matches!(self.parent(awaited, jobs), Ok(Some(_)));
        missing.filter(has_parent).map(|awaited| awaited.job).collect()
    }

    /// Links to the results that it awaits of `parents`, which are about to be deleted.
    pub(super) fn inherit_from(&self, parents: &[Key], jobs: &Path) -> Result<()> {
        let missing = self.missing_inputs().unwrap_or_default();
        for awaited in missing.iter().filter(|awaited| parents.contains(&awaited.job)) {
            // Where there is no such result, the job fails in its turn.
            let Ok(result) = self.locate(awaited, jobs) else { continue };
            let handed = self.handed(awaited);
            match fs::hard_link(result, &handed) {
                Ok(()) => record::sync_parent(&handed)?,
                // Another request has just done the same, or has deleted one of the two jobs.
                Err(error)
                    if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Makes its own copies, so that the other jobs can be deleted. `jobs` is their folder.
    pub fn take_awaited(&self, jobs: &Path, scratch: &Path) -> Result<()> {
        for awaited in self.missing_inputs()? {
            // The parent is tried first, since it hands the file over before it goes.
            let source = self
                .locate(&awaited, jobs)
                .and_then(|path| Ok(File::open(path)?))
                .or_else(|error| File::open(self.handed(&awaited)).or(Err(error)))?;
            let name = awaited.file_name();
            let copy = tempfile::NamedTempFile::new_in(scratch)?;
            match awaited.wanted {
                Wanted::Matrix => {
                    drop(Importer::new(scratch).stream(source, Some(name), copy.reopen()?)?)
                }
                Wanted::File | Wanted::Model(_) => InputFile::write(source, Some(name), &copy)?,
            }
            copy.as_file().sync_all()?;
            copy.persist(self.input(&awaited.input)).map_err(|failure| failure.error)?;
            record::sync_parent(&self.input(&awaited.input))?;
            remove(self.handed(&awaited))?;
        }
        Ok(())
    }

    /// Gives each option that named a whole job as its model, with that job, if it is still there.
    pub fn basis_jobs(&self, jobs: &Path) -> Result<Vec<(String, JobFolder)>> {
        let mut awaited = self.request()?.awaited;
        awaited.retain(|input| matches!(input.wanted, Wanted::Model(_)) && input.file.is_empty());
        let parent =
            |input: Awaited| Some((input.option.clone(), self.parent(&input, jobs).ok()??));
        Ok(awaited.into_iter().filter_map(parent).collect())
    }

    /// The awaited inputs of which it has no copy yet.
    pub fn missing_inputs(&self) -> Result<Vec<Awaited>> {
        let mut awaited = self.request()?.awaited;
        awaited.retain(|awaited| !self.input(&awaited.input).exists());
        Ok(awaited)
    }

    fn handed(&self, awaited: &Awaited) -> PathBuf {
        self.path().join(format!("handed.{}", awaited.input))
    }

    /// Gives none if the parent has been deleted.
    fn parent(&self, awaited: &Awaited, jobs: &Path) -> Result<Option<JobFolder>> {
        let job = JobFolder::at(jobs.join(awaited.job.to_string()));
        let is_parent = job.path().exists() && job.request()?.submitted < self.request()?.submitted;
        Ok(is_parent.then_some(job))
    }

    fn locate(&self, awaited: &Awaited, jobs: &Path) -> Result<PathBuf> {
        let option = &awaited.option;
        let refuse = |why: &str| {
            Error::bad_option(option, format!("`{option}` is a job that has no results: it {why}"))
        };
        let job = self.parent(awaited, jobs)?.ok_or_else(|| refuse("was deleted"))?;
        match job.ending()? {
            Some(Ending::Finished { .. }) => {}
            Some(Ending::Failed(_)) => return Err(refuse("failed")),
            Some(Ending::Cancelled) => return Err(refuse("was cancelled")),
            None => return Err(refuse("has not ended")),
        }
        let path = job.results().join(&awaited.file);
        match awaited.wanted {
            Wanted::Model(rank) if path.is_dir() => locate_model(&path, rank),
            _ if path.is_file() => Ok(path),
            _ => {
                let message = format!(
                    "the job that `{option}` names has no result file {}; getResults lists them",
                    quoted(&awaited.file)
                );
                Err(Error::new(Code::NotFound, message).for_option(option))
            }
        }
    }
}

impl Awaited {
    fn file_name(&self) -> &str {
        match self.wanted {
            Wanted::Model(_) => "model.json",
            Wanted::Matrix | Wanted::File => self.file.rsplit('/').next().unwrap_or_default(),
        }
    }
}
