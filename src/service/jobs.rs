//! The operations on jobs.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::account::Account;
use super::mail::check_address;
use super::parameters::ChosenAnalysis;
use super::replies::{Analyses, Deleted, Job, Status};
use super::requests::{JobId, LaunchAnalysis};
use super::uploads::not_found;
use crate::analysis::{ANALYSES, Analysis, Needs, locate_model};
use crate::error::{Code, Error, Result};
use crate::job::{Ending, Id, NewJob, Notice, State, Submission, Upload};
use crate::matrix::{Description, StoredMatrix};
use crate::options::{FileOption, Given, InputFile, Wanted};

/// A job as it was asked for.
pub struct Launched {
    pub analysis: &'static Analysis,
    pub matrix: Description,
    /// Those that are not at their defaults. Further inputs go by their names.
    pub options: Given,
}

impl Account<'_> {
    pub fn list_analyses(&self) -> Analyses {
        Analyses { analyses: ANALYSES.iter().collect() }
    }

    pub fn launch_analysis(&self, request: LaunchAnalysis) -> Result<Job> {
        let ChosenAnalysis { analysis, options: given } = request.chosen;
        let service = self.service;
        let id = Id::random();
        let mut arguments = analysis.parse(&given)?;
        let address =
            request.email.map(|email| check_address(service.sends_mail, &email)).transpose()?;
        let matrix = self.find(Upload::Matrix, &request.matrix_id, "matrixId")?;
        let stored = StoredMatrix::open(&matrix)?;
        service.disk.check()?;
        let scratch = tempfile::tempdir_in(service.store.scratch())?;
        let mut files = Vec::new();
        for FileOption { name, given, wanted } in arguments.file_options(&analysis.declarations()) {
            if let Wanted::Matrix = wanted {
                let path = self.find(Upload::Matrix, &given, name)?;
                let number = arguments.attach_matrix(name, StoredMatrix::open(&path)?);
                files.push((format!("{name}.{number:03}"), path));
                continue;
            }
            let path = match (self.find(Upload::File, &given, name), wanted) {
                (Err(_), Wanted::Model(rank)) => {
                    self.copy_model(name, &given, rank, scratch.path())?
                }
                (path, _) => path?,
            };
            arguments.attach_file(name, InputFile::open(&path)?);
            files.push((name.to_owned(), path));
        }
        // What the descriptions already rule out costs no helper.
        self.check_limits(Needs::of_labels(&stored, &arguments))?;
        let user = self.user()?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let request = Submission {
            analysis: analysis.name.to_owned(),
            options: arguments.values,
            submitted: now.as_micros() as u64,
            user: user.clone(),
        };
        let notice = address.map(|address| Notice { address, job_id: id.clone().reveal() });
        let job = NewJob { request, matrix: &matrix, files: &files, notice };
        let draft = service.store.draft_job(&job)?;
        self.check_limits(service.helpers.check(&user, &draft.folder)?)?;
        service.queue.submit(&id.key(self.owner), draft)?;
        Ok(Job { job_id: id.reveal() })
    }

    pub fn get_status(&self, JobId { job_id }: JobId) -> Result<Status> {
        let status = |state, progress: f64, message| Status {
            state,
            progress: (progress * 1000.0).floor() / 1000.0,
            message,
            queue_position: None,
            expires: self.expires(&job_id),
            code: None,
        };
        // A job that has given way keeps what it has done.
        let so_far = || self.folder(&job_id).map_or(0.0, |job| job.progress().fraction);
        Ok(match self.state(&job_id)? {
            State::Queued { position } => {
                let message = format!("number {position} in the queue");
                Status { queue_position: Some(position), ..status("queued", so_far(), message) }
            }
            State::Held(reason) => status("queued", so_far(), reason),
            State::Running(progress) if progress.message.is_empty() => {
                status("running", 0.0, "starting".to_owned())
            }
            State::Running(progress) => status("running", progress.fraction, progress.message),
            State::Ended(Ending::Finished { answer }) => status("finished", 1.0, answer),
            State::Ended(Ending::Cancelled) => status("cancelled", 0.0, "cancelled".to_owned()),
            State::Ended(Ending::Failed(error)) => {
                Status { code: Some(error.code.name()), ..status("failed", 0.0, error.message) }
            }
        })
    }

    pub fn state(&self, job_id: &str) -> Result<State> {
        self.service.queue.state(&self.job_key(job_id))
    }

    /// When an ended job will be deleted, if there is a retention time.
    pub fn expires(&self, job_id: &str) -> Option<SystemTime> {
        let retention = self.service.limits.retention?;
        self.folder(job_id).ok()?.ended_at()?.checked_add(retention)
    }

    pub fn cancel_job(&self, request: JobId) -> Result<Status> {
        self.service.queue.cancel(&self.job_key(&request.job_id))?;
        self.get_status(request)
    }

    pub fn delete_job(&self, JobId { job_id }: JobId) -> Result<Deleted> {
        self.service.queue.delete(&self.job_key(&job_id))?;
        self.service.disk.mark_stale();
        Ok(Deleted { id: job_id })
    }

    /// Other jobs keep their own copies.
    pub fn delete_uploads_of(&self, job_id: &str) -> Result<()> {
        let job = self.folder(job_id)?;
        let inputs = job.further_inputs().unwrap_or_default().into_values().chain([job.matrix()]);
        let files: Vec<u64> = inputs.flat_map(fs::metadata).map(|file| file.ino()).collect();
        self.service.store.delete_uploads(|upload| files.contains(&upload.ino()))?;
        Ok(())
    }

    pub fn launched(&self, job_id: &str) -> Result<Launched> {
        let job = self.folder(job_id)?;
        let request = job.request()?;
        let analysis = request.analysis()?;
        let matrix = StoredMatrix::open(&job.matrix())?.description().clone();
        let options = request.options.without_defaults(&analysis.declarations());
        Ok(Launched { analysis, matrix, options })
    }

    /// Makes a job's inputs uploads again. Gives the matrix's id, and options that name the others
    /// by theirs.
    pub fn restore_inputs(&self, job_id: &str) -> Result<(String, Given)> {
        let job = self.folder(job_id)?;
        let mut given = self.launched(job_id)?.options;
        let restore = |kind: Upload, path: &Path| -> Result<String> {
            let id = Id::random();
            self.service.store.restore_upload(kind, &id.key(self.owner), path)?;
            Ok(id.reveal())
        };
        let mut restored = Given::new();
        for (name, path) in job.further_inputs()? {
            let (option, kind) = match name.split_once('.') {
                Some((option, _)) => (option, Upload::Matrix),
                None => (name.as_str(), Upload::File),
            };
            given.retain(|(other, _)| other != option);
            restored.push((option.to_owned(), restore(kind, &path)?));
        }
        Ok((restore(Upload::Matrix, &job.matrix())?, [given, restored].concat()))
    }

    fn check_limits(&self, needs: Needs) -> Result<()> {
        let limits = &self.service.limits;
        if needs.runs > limits.runs {
            let message = format!(
                "the number of runs in all is {}, past this server's limit of {} (max-runs); ask \
                 for fewer",
                needs.runs, limits.runs
            );
            return Err(Error::new(Code::LimitExceeded, message).for_option("runs"));
        }
        needs.check(limits.processes, limits.threads, limits.memory_bytes.unwrap_or(u64::MAX))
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
            Code::NotFound => not_found("job or file", option),
            Code::NotFinished => error.within(format!("`{option}`")).for_option(option),
            _ => Error::bad_option(option, format!("`{option}` is a job that has no results")),
        })?;
        let model = File::open(locate_model(&results.path(), rank)?)?;
        let path = folder.join(option);
        let mut copy = self.service.disk.counted(File::create_new(&path)?);
        InputFile::write(model, Some("an earlier job's model"), &mut copy)?;
        copy.file().sync_all()?;
        copy.keep();
        Ok(path)
    }
}
