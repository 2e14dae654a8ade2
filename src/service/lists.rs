//! Each caller's own jobs.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, UNIX_EPOCH};

use super::account::Account;
use super::parameters::{bad_count, count_up_to};
use super::replies::{JobList, ListedJob};
use super::requests::ListJobs;
use crate::error::{Code, Error, Result};
use crate::job::{Key, Store};

/// A page lists this many jobs unless the caller asks for another number.
const USUAL_PAGE: u64 = 100;
/// The limit keeps a reply small.
const LONGEST_PAGE: i64 = 1000;

/// The jobs are kept by caller, and then by when they were submitted. A deleted job goes once a
/// list meets it.
pub struct JobLists(Mutex<HashMap<String, BTreeMap<u64, Key>>>);

impl JobLists {
    pub fn of(store: &Store) -> Result<Self> {
        let lists = Self(Mutex::default());
        for key in store.job_keys()? {
            let job = store.job(&key);
            if let Ok(Some(listing)) = job.listing()
                && let Ok(request) = job.request()
            {
                lists.add(listing.caller, request.submitted, key);
            }
        }
        Ok(lists)
    }

    pub fn add(&self, caller: String, submitted: u64, key: Key) {
        let mut lists = self.lists();
        let list = lists.entry(caller).or_default();
        // A request key gives a deleted job's id again.
        list.retain(|_, other| *other != key);
        let free = (submitted..).find(|time| !list.contains_key(time));
        list.insert(free.expect("a later time"), key);
    }

    fn latest_before(&self, caller: &str, time: u64) -> Option<(u64, Key)> {
        let lists = self.lists();
        lists.get(caller)?.range(..time).next_back().map(|(time, key)| (*time, key.clone()))
    }

    fn lists(&self) -> MutexGuard<'_, HashMap<String, BTreeMap<u64, Key>>> {
        self.0.lock().expect("no panic in a list")
    }
}

impl Account<'_> {
    pub fn list_jobs(&self, request: ListJobs) -> Result<JobList> {
        let message = "jobs are listed only for a caller who can be told from others; send a \
            random key of 16 characters or more as a Bearer token, or as the password of HTTP \
            Basic, both when you launch and when you list";
        let caller = self.caller()?.ok_or_else(|| Error::new(Code::Unauthorized, message))?;
        let limit = count_up_to("limit", request.limit, LONGEST_PAGE)?.unwrap_or(USUAL_PAGE).max(1);
        let cursor = |text: String| text.parse().map_err(|_| bad_count("after", &text, i64::MAX));
        let mut before = request.after.map_or(Ok(u64::MAX), cursor)?;
        let lists = &self.service.lists;
        let mut jobs = Vec::new();
        while let Some((time, key)) = lists.latest_before(&caller, before) {
            if let Some(job) = self.listed(&key) {
                if jobs.len() as u64 == limit {
                    return Ok(JobList { jobs, next: Some(before.to_string()) });
                }
                jobs.push(job);
            } else if !self.service.store.job(&key).path().exists() {
                lists.lists().get_mut(&caller).map(|list| list.remove(&time));
            }
            before = time;
        }
        Ok(JobList { jobs, next: None })
    }

    fn listed(&self, key: &Key) -> Option<ListedJob> {
        let job = self.service.store.job(key);
        let (job_id, request) = (job.listing().ok()??.job_id, job.request().ok()?);
        let status = self.status(&job_id).ok()?;
        Some(ListedJob {
            job_id,
            label: request.label,
            analysis: request.analysis,
            input: request.input,
            state: status.state,
            progress: status.progress,
            message: status.message,
            submitted: UNIX_EPOCH + Duration::from_micros(request.submitted),
            ended: job.ended_at(),
            expires: status.expires,
        })
    }
}
