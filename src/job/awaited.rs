//! Inputs that are result files of other jobs, which need not have finished yet.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Ending, JobFolder, Key, record};
use crate::analysis::locate_model;
use crate::error::{Code, Error, Result, quoted};
use crate::format::Importer;
use crate::options::{InputFile, Wanted};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Awaited {
    /// The option or field that named it.
    pub option: String,
    /// Its name among this job's inputs.
    pub input: String,
    pub job: Key,
    /// Within that job's results. A model may be named by a folder.
    pub file: String,
    pub wanted: Wanted,
}

/// Whether it stays inside a result folder.
pub fn is_result_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

impl JobFolder {
    /// The jobs whose results it has yet to take.
    pub(super) fn awaited_jobs(&self) -> Vec<Key> {
        self.missing_inputs().unwrap_or_default().into_iter().map(|input| input.job).collect()
    }

    /// Makes its own copies, so that the other jobs can be deleted. `jobs` is their folder.
    pub fn take_awaited(&self, jobs: &Path, scratch: &Path) -> Result<()> {
        for awaited in self.missing_inputs()? {
            let path = awaited.locate(jobs)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let source = File::open(&path)?;
            let copy = tempfile::NamedTempFile::new_in(scratch)?;
            match awaited.wanted {
                Wanted::Matrix => {
                    drop(Importer::new(scratch).stream(source, Some(&name), copy.reopen()?)?)
                }
                Wanted::File | Wanted::Model(_) => InputFile::write(source, Some(&name), &copy)?,
            }
            copy.as_file().sync_all()?;
            copy.persist(self.input(&awaited.input)).map_err(|failure| failure.error)?;
            record::sync_parent(&self.input(&awaited.input))?;
        }
        Ok(())
    }

    fn missing_inputs(&self) -> Result<Vec<Awaited>> {
        let mut awaited = self.request()?.awaited;
        awaited.retain(|awaited| !self.input(&awaited.input).exists());
        Ok(awaited)
    }
}

impl Awaited {
    fn locate(&self, jobs: &Path) -> Result<PathBuf> {
        let (option, job) = (&self.option, JobFolder::at(jobs.join(self.job.to_string())));
        let refuse = |why: &str| {
            Error::bad_option(option, format!("`{option}` is a job that has no results: it {why}"))
        };
        match job.ending()? {
            Some(Ending::Finished { .. }) => {}
            Some(Ending::Failed(_)) => return Err(refuse("failed")),
            Some(Ending::Cancelled) => return Err(refuse("was cancelled")),
            None => return Err(refuse("was deleted")),
        }
        let path = job.results().join(&self.file);
        match self.wanted {
            Wanted::Model(rank) if path.is_dir() => locate_model(&path, rank),
            _ if path.is_file() => Ok(path),
            _ => {
                let message = format!(
                    "the job that `{option}` names has no result file {}; getResults lists them",
                    quoted(&self.file)
                );
                Err(Error::new(Code::NotFound, message).for_option(option))
            }
        }
    }
}
