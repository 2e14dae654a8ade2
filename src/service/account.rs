//! The service as one caller sees it: only the caller's own uploads and jobs.

use std::fs::File;
use std::net::IpAddr;

use super::lifecycle::Service;
use crate::error::Result;
use crate::job::{JobFolder, Key, no_such_job};

pub struct Account<'a> {
    pub service: &'a Service,
    /// The name of the token, where there are tokens.
    pub owner: Option<&'a str>,
    pub address: IpAddr,
    /// The server as the caller names it.
    pub base_url: &'a str,
}

impl Account<'_> {
    /// A file that is gone once it is closed.
    pub fn scratch_file(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(self.service.store.scratch())?)
    }

    pub fn sends_mail(&self) -> bool {
        self.service.sends_mail
    }

    /// What this account's forms carry, which another site's page cannot know.
    pub fn form_key(&self) -> Result<String> {
        self.service.store.sign(&format!("form {:?}", self.owner.map(str::as_bytes)))
    }

    /// Its own key if that `exists`; or else that from before the server had tokens.
    pub(super) fn key(&self, id: &str, exists: impl Fn(&Key) -> bool) -> Key {
        let own = Key::of(id, self.owner);
        if exists(&own) { own } else { Key::of(id, None) }
    }

    pub(super) fn job_key(&self, job_id: &str) -> Key {
        self.key(job_id, |key| self.service.store.job(key).path().exists())
    }

    pub(super) fn folder(&self, job_id: &str) -> Result<JobFolder> {
        let job = self.service.store.job(&self.job_key(job_id));
        if job.path().exists() { Ok(job) } else { Err(no_such_job()) }
    }
}
