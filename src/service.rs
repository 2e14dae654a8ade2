//! The operations, free of any transport. They block, and hold no matrix in memory.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::analysis::{Analysis, FileOption, InputFile, Inputs, Summary, Wanted, locate_model};
use crate::error::{Code, Error, Result, quoted};
use crate::job::runner::Runner;
use crate::job::{Ending, Key, Queue, Request, State, Store, Upload};
use crate::matrix::format::{Importer, read_options};
use crate::matrix::{Description, StoredMatrix};
use crate::options::{Given, Options};

pub const MAX_NAME_BYTES: usize = 255;

pub struct Service {
    store: Arc<Store>,
    queue: Arc<Queue>,
}

/// A finished job's result folder.
pub struct Results(PathBuf);

pub struct ResultFile {
    /// Its path within the results, such as `k3/w.tsv`.
    pub name: String,
    pub size: u64,
    pub path: PathBuf,
}

impl Service {
    pub fn start(data_dir: &Path, runner: Box<dyn Runner>, slots: usize) -> Result<Self> {
        let store = Arc::new(Store::open(data_dir)?);
        Ok(Self { queue: Queue::start(Arc::clone(&store), runner, slots)?, store })
    }

    /// A file that is gone once it is closed.
    pub fn scratch_file(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(self.store.scratch())?)
    }

    pub fn upload_matrix(
        &self,
        content: impl Read,
        name: Option<&str>,
        given: &Given,
    ) -> Result<(String, Description)> {
        check_name(name)?;
        let options = Options::parse(&read_options(), given)?;
        let scratch = self.store.scratch();
        let importer = Importer { options, ..Importer::new(&scratch) };
        let import = |file| importer.stream(content, name, file);
        let (id, matrix) = self.store.add_upload(Upload::Matrix, import)?;
        Ok((id.reveal(), matrix.description().clone()))
    }

    pub fn upload_file(&self, content: impl Read, name: Option<&str>) -> Result<String> {
        check_name(name)?;
        let store = |file| InputFile::store(content, name, file);
        Ok(self.store.add_upload(Upload::File, store)?.0.reveal())
    }

    /// Jobs that use it keep their own copy.
    pub fn delete_upload(&self, id: &str) -> Result<()> {
        let found = self.store.delete_upload(&Key::of(id))?;
        found.then_some(()).ok_or_else(|| no_such_upload("upload", "id"))
    }

    pub fn launch(&self, matrix_id: &str, analysis: &Analysis, given: &Given) -> Result<String> {
        let mut options = analysis.parse(given)?;
        let matrix = self.store.upload(Upload::Matrix, &Key::of(matrix_id));
        let matrix = matrix.ok_or_else(|| no_such_upload("matrix", "matrixId"))?;
        let mut inputs = Inputs::new(StoredMatrix::open(&matrix)?);
        let (scratch, mut paths) = (tempfile::tempdir_in(self.store.scratch())?, Vec::new());
        for FileOption { name, given, wanted } in analysis.file_options(&options) {
            let upload = |kind| self.store.upload(kind, &Key::of(&given));
            if let Wanted::Matrix = wanted {
                let path = upload(Upload::Matrix).ok_or_else(|| no_such_upload("matrix", name))?;
                inputs.add_matrix(name, StoredMatrix::open(&path)?, &mut options);
                paths.push((format!("{name}.{:03}", inputs.matrices[name].len()), path));
                continue;
            }
            let path = match (upload(Upload::File), wanted) {
                (Some(path), _) => path,
                (None, Wanted::Model(rank)) => {
                    self.copy_model(name, &given, rank, scratch.path())?
                }
                (None, _) => return Err(no_such_upload("file", name)),
            };
            inputs.add(name, InputFile::open(&path)?, &mut options);
            paths.push((name.to_owned(), path));
        }
        analysis.check(&inputs, &options)?;
        let submitted =
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64;
        let request = Request { analysis: analysis.name.to_owned(), options, submitted };
        let files: Vec<(&str, &Path)> =
            paths.iter().map(|(name, path)| (&**name, &**path)).collect();
        Ok(self.queue.submit(&request, &matrix, &files)?.reveal())
    }

    /// Stores an earlier job's model in `folder`, as if it were an upload.
    fn copy_model(
        &self,
        option: &str,
        job_id: &str,
        rank: Option<usize>,
        folder: &Path,
    ) -> Result<PathBuf> {
        let results = self.results(job_id).map_err(|error| match error.code {
            Code::NotFound => no_such_upload("job or file", option),
            Code::NotFinished => error.within(format!("`{option}`")).for_option(option),
            _ => Error::bad_option(option, format!("`{option}` is a job that has no results")),
        })?;
        let (model, path) = (File::open(locate_model(&results.0, rank)?)?, folder.join(option));
        let copy = File::create_new(&path)?;
        InputFile::store(model, Some("an earlier job's model"), copy.try_clone()?)?;
        copy.sync_all()?;
        Ok(path)
    }

    pub fn state(&self, job_id: &str) -> Result<State> {
        self.queue.state(&Key::of(job_id))
    }

    pub fn cancel(&self, job_id: &str) -> Result<()> {
        self.queue.cancel(&Key::of(job_id))
    }

    pub fn delete_job(&self, job_id: &str) -> Result<()> {
        self.queue.delete(&Key::of(job_id))
    }

    /// A failed job answers with the error that failed it.
    pub fn results(&self, job_id: &str) -> Result<Results> {
        match self.state(job_id)? {
            State::Ended(Ending::Finished { .. }) => {
                Ok(Results(self.store.job(&Key::of(job_id)).results()))
            }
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

impl Results {
    pub fn summary(&self) -> Result<Summary> {
        Ok(serde_json::from_slice(&fs::read(self.0.join("summary.json"))?)?)
    }

    /// By name, those at the top first.
    pub fn files(&self) -> Result<Vec<ResultFile>> {
        let order =
            |entry: &walkdir::DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&self.0).sort_by_key(order) {
            let entry = entry.map_err(Error::internal)?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&self.0).map_err(Error::internal)?;
                files.push(self.file(&name.to_string_lossy())?);
            }
        }
        Ok(files)
    }

    pub fn file(&self, name: &str) -> Result<ResultFile> {
        let is_plain = |part: &str| !part.is_empty() && !part.starts_with('.');
        let path = self.0.join(name);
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

fn check_name(name: Option<&str>) -> Result<()> {
    if name.is_some_and(|name| name.len() > MAX_NAME_BYTES) {
        let message = format!(
            "`name` is longer than the limit of {MAX_NAME_BYTES} bytes; the content goes in `text` or `data`"
        );
        return Err(Error::new(Code::LimitExceeded, message).for_option("name"));
    }
    Ok(())
}

fn no_such_upload(what: &str, field: &str) -> Error {
    let message =
        format!("no {what} has this `{field}`; it is mistyped, or the {what} was deleted");
    Error::new(Code::NotFound, message).for_option(field)
}
