//! A finished job's result folder.

use std::fs;
use std::path::PathBuf;

use crate::analysis::Summary;
use crate::error::{Code, Error, Result, quoted};
use crate::job::JobFolder;
use crate::report::Report;

pub struct Results(pub(super) JobFolder);

pub struct ResultFile {
    /// Its path within the results, such as `k3/w.tsv`.
    pub name: String,
    pub size: u64,
    pub path: PathBuf,
}

impl Results {
    pub fn summary(&self) -> Result<Summary> {
        self.0.abridged_summary()
    }

    /// None for a job of version 0.1.0, which has only its `report.html`.
    pub fn report(&self) -> Result<Option<Report>> {
        self.0.report()
    }

    /// By name, those at the top first.
    pub fn files(&self) -> Result<Vec<ResultFile>> {
        let order =
            |entry: &walkdir::DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
        let folder = self.0.results();
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&folder).sort_by_key(order) {
            let entry = entry.map_err(Error::internal)?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&folder).map_err(Error::internal)?;
                files.push(self.file(&name.to_string_lossy())?);
            }
        }
        Ok(files)
    }

    pub fn file(&self, name: &str) -> Result<ResultFile> {
        let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.');
        let path = self.0.results().join(name);
        let found = name.split('/').all(is_plain).then(|| fs::metadata(&path).ok()).flatten();
        let Some(found) = found.filter(|found| found.is_file()) else {
            let message =
                format!("the job has no result file {}; getResults lists them", quoted(name));
            return Err(Error::new(Code::NotFound, message).for_option("name"));
        };
        Ok(ResultFile { name: name.to_owned(), size: found.len(), path })
    }
}

impl ResultFile {
    pub fn media_type(&self) -> &'static str {
        match self.name.rsplit('.').next() {
            Some("tsv") => "text/tab-separated-values",
            Some("json") => "application/json",
            Some("html") => "text/html",
            Some("svg") => "image/svg+xml",
            Some("png") => "image/png",
            _ => "text/plain",
        }
    }
}
