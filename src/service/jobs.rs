//! The operations on jobs.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::account::Account;
use super::drafts::Draft;
use super::helper::Order;
use super::parameters::count_up_to;
use super::replies::{Analyses, Deleted, Status};
use super::requests::{GetStatus, JobId};
use crate::analysis::{ANALYSES, Analysis, Needs, seed_option};
use crate::error::Result;
use crate::job::{Awaited, Ending, Id, JobFolder, State, Submission, Upload};
use crate::matrix::{Description, StoredMatrix};
use crate::options::Given;

/// Proxies and clients commonly give up after a minute.
const MAX_WAIT_SECONDS: u64 = 50;

/// A job as it was asked for.
pub struct Launched {
    pub analysis: &'static Analysis,
    pub request: Submission,
    pub matrix: Description,
    /// The options that are not at their defaults. Further inputs go by their names.
    pub options: Given,
}

/// A job's inputs, as uploads again.
pub struct Restored {
    /// Its options, which name the further inputs by their ids.
    pub options: Given,
    /// The inputs that were to be other jobs' results, and never came.
    pub missing: Vec<Awaited>,
}

impl Account<'_> {
    pub fn list_analyses(&self) -> Analyses {
        Analyses { analyses: ANALYSES.iter().collect() }
    }

    pub fn get_status(&self, GetStatus { job_id, wait }: GetStatus) -> Result<Status> {
        if let Some(seconds) = count_up_to("wait", wait, i64::MAX)? {
            let patience = Duration::from_secs(seconds.min(MAX_WAIT_SECONDS));
            self.service.queue.wait(&self.job_key(&job_id), patience, self.may_wait);
        }
        self.status(&job_id)
    }

    pub(super) fn status(&self, job_id: &str) -> Result<Status> {
        let status = |state, progress: f64, message| Status {
            state,
            progress: (progress * 1000.0).floor() / 1000.0,
            message,
            queue_position: None,
            expires: self.expires(job_id),
            code: None,
            job_id: job_id.to_owned(),
        };
        // A job that has given way keeps what it has done.
        let so_far = || self.folder(job_id).map_or(0.0, |job| job.progress().fraction);
        Ok(match self.state(job_id)? {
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
        self.status(&request.job_id)
    }

    pub fn delete_job(&self, JobId { job_id }: JobId) -> Result<Deleted> {
        self.service.queue.delete(&self.job_key(&job_id))?;
        self.service.disk.mark_stale();
        Ok(Deleted { id: job_id })
    }

    pub fn rename_job(&self, job_id: &str, label: Option<&str>) -> Result<()> {
        super::check_text("label", label)?;
        let _alone = self.service.launches.enter(&self.job_key(job_id).to_string());
        self.folder(job_id)?.relabel(label.map(str::to_owned))
    }

    /// Deletes a job's uploads. Other jobs keep their own copies.
    pub fn delete_uploads_of(&self, job_id: &str) -> Result<()> {
        let job = self.folder(job_id)?;
        let inputs = job.further_inputs().unwrap_or_default().into_values().chain([job.matrix()]);
        let files: Vec<u64> = inputs.flat_map(fs::metadata).map(|file| file.ino()).collect();
        let deleted = self.service.store.delete_uploads(|upload| files.contains(&upload.ino()))?;
        self.forget_in_drafts(&deleted)
    }

    /// Gives the options of a job that are not at their defaults. Every job has a seed, so that is left out.
    pub fn changed_options(&self, job_id: &str) -> Result<Given> {
        let request = self.folder(job_id)?.request()?;
        let mut options = request.options.without_defaults(&request.analysis()?.declarations());
        seed_option().remove_from(&mut options);
        Ok(options)
    }

    pub fn launched(&self, job_id: &str) -> Result<Launched> {
        let job = self.folder(job_id)?;
        let request = job.request()?;
        let analysis = request.analysis()?;
        let matrix = match StoredMatrix::open(&job.matrix()) {
            Err(_) if !request.awaited.is_empty() => {
                Description { name: request.input.clone(), ..Description::default() }
            }
            matrix => matrix?.description().clone(),
        };
        let options = request.options.without_defaults(&analysis.declarations());
        Ok(Launched { analysis, request, matrix, options })
    }

    /// Makes a job's inputs uploads of the draft, and its matrix the draft's.
    pub fn restore_inputs(&self, job_id: &str, draft: &mut Draft) -> Result<Restored> {
        let (job, store) = (self.folder(job_id)?, &self.service.store);
        if !job.missing_inputs()?.is_empty() {
            // The results may be there by now. The check takes them, whatever it then finds.
            let (jobs, scratch) = (store.jobs(), store.scratch());
            let order = Order::Check { folder: job.path().to_owned(), jobs, scratch };
            self.service.helpers.check::<Needs>(&self.user()?, &order).ok();
        }
        let missing = job.missing_inputs()?;
        let mut given = self.launched(job_id)?.options;
        given.retain(|(name, _)| missing.iter().all(|input| input.option != *name));
        let restore = |draft: &mut Draft, kind: Upload, path: &Path| -> Result<String> {
            let id = Id::random();
            store.restore_upload(kind, &id.key(self.owner), path)?;
            Ok(self.give_to(draft, id.reveal()))
        };
        // The ids of other jobs and the mail address go only to the caller who gave them.
        let caller = self.caller()?;
        let callers_listing = |job: &JobFolder| {
            job.listing().ok()?.filter(|listing| Some(&listing.caller) == caller.as_ref())
        };
        let mut restored = Given::from_iter(
            callers_listing(&job).and_then(|listing| Some(("email".to_owned(), listing.email?))),
        );
        let mut inputs = job.further_inputs()?;
        for (option, parent) in job.basis_jobs(&store.jobs())? {
            if let Some(listing) = callers_listing(&parent)
                && inputs.remove(&option).is_some()
            {
                given.retain(|(other, _)| *other != option);
                restored.push((option, listing.job_id));
            }
        }
        for (name, path) in inputs {
            let (option, kind) = match name.split_once('.') {
                Some((option, _)) => (option, Upload::Matrix),
                None => (name.as_str(), Upload::File),
            };
            given.retain(|(other, _)| other != option);
            restored.push((option.to_owned(), restore(draft, kind, &path)?));
        }
        if job.matrix().exists() {
            draft.matrix = restore(draft, Upload::Matrix, &job.matrix())?;
        }
        Ok(Restored { options: [given, restored].concat(), missing })
    }
}
