//! The operations on a finished job's results.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::SystemTime;

use super::account::Account;
use super::parameters::count_up_to;
use super::replies::{FilePart, JobResults, ResultFile};
use super::requests::{GetFile, JobId};
use crate::error::{Code, Error, Result, quoted};
use crate::job::{Ending, JobFolder, State, is_result_name};
use crate::report::Report;

/// The base64 of this many bytes stays under the 10 MB that zeep takes in one element.
pub const MAX_FILE_CHUNK: u64 = 6 << 20;
/// Further files are only counted, so that the reply stays small.
pub const MAX_LISTED_FILES: usize = 5000;

pub struct ResultFolder(JobFolder);

pub struct StoredFile {
    /// Its path within the results, such as `k3/w.tsv`.
    pub name: String,
    pub size: u64,
    pub modified: SystemTime,
    pub path: PathBuf,
}

impl Account<'_> {
    pub fn get_results(&self, JobId { job_id }: JobId) -> Result<JobResults> {
        let results = self.results(&job_id)?;
        self.make_room_for_reply()?;
        let files = results.files()?;
        let job_url = format!("{}/jobs/{job_id}", self.base_url);
        let listed = files.iter().take(MAX_LISTED_FILES).map(|file| ResultFile {
            name: file.name.clone(),
            media_type: file.media_type(),
            size: file.size,
            url: format!("{job_url}/files/{}", file.name),
        });
        Ok(JobResults {
            summary: results.0.abridged_summary()?,
            files: listed.collect(),
            unlisted_files: files.len().checked_sub(MAX_LISTED_FILES).filter(|&more| more > 0),
            zip_url: format!("{job_url}/results.zip"),
        })
    }

    pub fn get_file(&self, request: GetFile) -> Result<FilePart> {
        let StoredFile { path, size, .. } = self.results(&request.job_id)?.file(&request.name)?;
        let offset = count_up_to("offset", request.offset, size as i64)?.unwrap_or(0);
        let length = count_up_to("length", request.length, i64::MAX)?.unwrap_or(u64::MAX);
        self.make_room_for_reply()?;
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut data = vec![0; length.min(MAX_FILE_CHUNK).min(size - offset) as usize];
        file.read_exact(&mut data)?;
        Ok(FilePart { data, size })
    }

    /// A failed job answers with the error that failed it.
    pub fn results(&self, job_id: &str) -> Result<ResultFolder> {
        match self.state(job_id)? {
            State::Ended(Ending::Finished { .. }) => Ok(ResultFolder(self.folder(job_id)?)),
            State::Ended(Ending::Failed(error)) => Err(error),
            State::Ended(Ending::Cancelled) => {
                Err(Error::new(Code::Cancelled, "the job was cancelled, so it has no results"))
            }
            State::Queued { .. } | State::Held(_) | State::Running(_) => Err(Error::new(
                Code::NotFinished,
                "the job has not finished; ask getStatus until it has",
            )),
        }
    }
}

impl ResultFolder {
    /// Gives a name for the job's downloads: its label, or else its input and its analysis. It is
    /// safe as a file's name on any system, and in a header.
    pub fn title(&self) -> String {
        let request = self.0.request().ok();
        let title = request.map(|request| {
            let input = request.input.unwrap_or_default();
            let stem = input.split('.').next().unwrap_or("");
            request.label.unwrap_or_else(|| format!("{stem} {}", request.analysis))
        });
        let title = title.unwrap_or_default();
        let words =
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let title: String = Vec::from_iter(words).join("-").chars().take(80).collect();
        if title.is_empty() { "results".to_owned() } else { title }
    }

    fn path(&self) -> PathBuf {
        self.0.results()
    }

    /// Gives None for a job of version 0.1.0, which has only its `report.html`.
    pub fn report(&self) -> Result<Option<Report>> {
        self.0.report()
    }

    /// Lists the files by name, with those at the top first.
    pub fn files(&self) -> Result<Vec<StoredFile>> {
        let order =
            |entry: &walkdir::DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
        let folder = self.path();
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&folder).sort_by_key(order) {
            let entry = entry.map_err(std::io::Error::from)?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&folder).map_err(Error::internal)?;
                files.push(self.file(&name.to_string_lossy())?);
            }
        }
        Ok(files)
    }

    pub fn file(&self, name: &str) -> Result<StoredFile> {
        let path = self.path().join(name);
        let found = is_result_name(name).then(|| fs::metadata(&path).ok()).flatten();
        let Some(found) = found.filter(|found| found.is_file()) else {
            let message =
                format!("the job has no result file {}; getResults lists them", quoted(name));
            return Err(Error::new(Code::NotFound, message).for_option("name"));
        };
        Ok(StoredFile {
            name: name.to_owned(),
            size: found.len(),
            modified: found.modified()?,
            path,
        })
    }
}

impl StoredFile {
    pub fn media_type(&self) -> &'static str {
        match self.name.rsplit('.').next() {
            Some("tsv") => "text/tab-separated-values",
            Some("json") => "application/json",
            Some("html") => "text/html",
            Some("svg") => "image/svg+xml",
            Some("png") => "image/png",
            Some("h5ad") => "application/x-hdf5",
            _ => "text/plain",
        }
    }
}
