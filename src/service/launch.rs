//! `launchAnalysis`: checks a job, and queues it once however often it is asked for.

use std::time::{SystemTime, UNIX_EPOCH};

use super::account::Account;
use super::helper::Order;
use super::inputs::Inputs;
use super::mail::check_address;
use super::parameters::ChosenAnalysis;
use super::replies::Job;
use super::requests::LaunchAnalysis;
use super::uploads::MAX_NAME_BYTES;
use crate::analysis::{Needs, instruction_set_option};
use crate::error::{Error, Result};
use crate::job::{
    Awaited, DraftJob, Id, JobFolder, Listing, NewJob, Notice, State, Submission, bytes_in,
};

/// How far a job is tried before it is queued.
#[derive(Clone, Copy, PartialEq)]
enum CheckDepth {
    Plan,
    Rehearsal,
}

impl Account<'_> {
    pub fn launch_analysis(&self, request: LaunchAnalysis) -> Result<Job> {
        self.launch(request, CheckDepth::Plan)
    }

    /// Also refuses what only the values show. That does the preparation twice, which is worth a
    /// person's wait at a form, but would slow every script.
    pub fn launch_rehearsed(&self, request: LaunchAnalysis) -> Result<Job> {
        self.launch(request, CheckDepth::Rehearsal)
    }

    /// Checks a job as a script's launch would, and queues nothing.
    pub fn check_launch(&self, request: LaunchAnalysis) -> Result<()> {
        self.checked_job(request, &Id::random(), CheckDepth::Plan).map(drop)
    }

    fn launch(&self, request: LaunchAnalysis, depth: CheckDepth) -> Result<Job> {
        check_text("label", request.label.as_deref())?;
        check_text("requestKey", request.request_key.as_deref())?;
        let id = self.id_for(&request)?;
        let key = id.key(self.owner);
        let _alone = self.service.launches.enter(&key.to_string());
        let earlier = self.service.store.job(&key);
        if earlier.path().exists() {
            self.check_retry(&request, &earlier.request()?)?;
        } else {
            self.submit(request, &id, depth)?;
        }
        Ok(Job { job_id: id.reveal() })
    }

    /// A request key is no secret, so it counts only together with one.
    fn id_for(&self, request: &LaunchAnalysis) -> Result<Id> {
        let Some(request_key) = &request.request_key else { return Ok(Id::random()) };
        let scope = self.caller()?.unwrap_or_else(|| request.matrix_id.clone());
        let text = format!("request {scope} {:?}", request_key.as_bytes());
        Ok(Id::from_signature(&self.service.store.sign(&text)?))
    }

    /// A retry has the same ids and options, or else names uploads of the same content.
    fn check_retry(&self, request: &LaunchAnalysis, earlier: &Submission) -> Result<()> {
        if earlier.signature == Some(self.signature(request)?) {
            return Ok(());
        }
        let ChosenAnalysis { analysis, options } = &request.chosen;
        let inputs = Inputs::find(self, &request.matrix_id, analysis, options)?;
        if earlier.fingerprint == Some(inputs.fingerprint(analysis)?) {
            return Ok(());
        }
        let message = "this `requestKey` belongs to a job with other inputs or options; give a \
                       new job a new key";
        Err(Error::bad_option("requestKey", message))
    }

    fn signature(&self, request: &LaunchAnalysis) -> Result<String> {
        let ChosenAnalysis { analysis, options } = &request.chosen;
        let mut options = options.clone();
        // The sort is stable, since the order of an option's matrices matters.
        options.sort_by(|a, b| a.0.cmp(&b.0));
        let asked = serde_json::to_string(&(analysis.name, &request.matrix_id, options))?;
        // Signing ignores case, which an option's value does not.
        self.service.store.sign(&format!("launch {:?}", asked.as_bytes()))
    }

    fn submit(&self, request: LaunchAnalysis, id: &Id, depth: CheckDepth) -> Result<()> {
        let (job, draft) = self.checked_job(request, id, depth)?;
        let key = id.key(self.owner);
        self.service.queue.submit(&key, draft)?;
        if let Some(listing) = job.listing {
            self.service.lists.add(listing.caller, job.request.submitted, key);
        }
        Ok(())
    }

    fn checked_job(
        &self,
        request: LaunchAnalysis,
        id: &Id,
        depth: CheckDepth,
    ) -> Result<(NewJob, DraftJob)> {
        let service = self.service;
        let ChosenAnalysis { analysis, options } = &request.chosen;
        let inputs = Inputs::find(self, &request.matrix_id, analysis, options)?;
        let has_key = request.request_key.is_some();
        let fingerprint = has_key.then(|| inputs.fingerprint(analysis)).transpose()?;
        let signature = has_key.then(|| self.signature(&request)).transpose()?;
        let address =
            request.email.map(|email| check_address(service.sends_mail, &email)).transpose()?;
        service.disk.check()?;
        // What the descriptions already rule out costs no helper.
        self.check_limits(Needs::of_labels(&inputs.matrices))?;
        let job_id = id.clone().reveal();
        let email = address.clone().filter(|_| depth == CheckDepth::Rehearsal);
        let job = NewJob {
            request: Submission {
                analysis: analysis.name.to_owned(),
                options: analysis.parse(&inputs.options)?.values,
                submitted: self.submission_time(&inputs.awaited),
                user: self.user()?,
                label: request.label,
                fingerprint,
                signature,
                input: Some(inputs.matrix_name),
                awaited: inputs.awaited,
            },
            inputs: inputs.uploads,
            listing: self.caller()?.map(|caller| Listing { caller, job_id: job_id.clone(), email }),
            notice: address.map(|address| Notice { address, job_id }),
        };
        let draft = service.store.draft_job(&job)?;
        self.check_plan(&job.request, &draft.folder, depth)?;
        Ok((job, draft))
    }

    /// A job must be younger than those that it awaits, even if the clock has been put back.
    fn submission_time(&self, awaited: &[Awaited]) -> u64 {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let parents = awaited.iter().flat_map(|input| self.service.store.job(&input.job).request());
        parents.map(|parent| parent.submitted + 1).fold(now.as_micros() as u64, u64::max)
    }

    /// A job whose inputs are still being made is checked by its worker.
    fn check_plan(&self, request: &Submission, draft: &JobFolder, depth: CheckDepth) -> Result<()> {
        let service = self.service;
        let has_ended =
            |input: &Awaited| matches!(service.queue.state(&input.job), Ok(State::Ended(_)));
        if !request.awaited.iter().all(has_ended) {
            return Ok(());
        }
        let (jobs, scratch) = (service.store.jobs(), service.store.scratch());
        let order = Order::Check { folder: draft.path().to_owned(), jobs, scratch };
        self.check_limits(service.helpers.check(&request.user, &order)?)?;
        if depth == CheckDepth::Rehearsal {
            self.rehearse(&request.user, draft)?;
        }
        if !request.awaited.is_empty() {
            service.disk.note_added(bytes_in(draft.path()));
        }
        Ok(())
    }

    fn rehearse(&self, user: &str, draft: &JobFolder) -> Result<()> {
        let service = self.service;
        let (folder, scratch) = (draft.path().to_owned(), service.store.scratch());
        // Another node may have instructions that this one lacks.
        let is_of_this_node =
            |error: &Error| error.option.as_deref() == Some(instruction_set_option().name());
        match service.helpers.rehearse(user, &Order::Rehearse { folder, scratch }) {
            Err(error) if !service.limits.runs_here && is_of_this_node(&error) => Ok(()),
            other => other,
        }
    }

    fn check_limits(&self, needs: Needs) -> Result<()> {
        let limits = &self.service.limits;
        needs.check_runs(limits.runs)?;
        needs.check(limits.processes, limits.threads, limits.memory_bytes.unwrap_or(u64::MAX))
    }
}

pub fn check_text(field: &str, text: Option<&str>) -> Result<()> {
    if text.is_some_and(|text| text.len() > MAX_NAME_BYTES || text.contains(char::is_control)) {
        let message = format!("`{field}` must be one line of {MAX_NAME_BYTES} bytes at most");
        return Err(Error::bad_option(field, message));
    }
    Ok(())
}
