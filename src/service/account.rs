//! The service as one caller sees it: only the caller's own uploads and jobs.

use std::net::IpAddr;
use std::sync::OnceLock;

use super::gate::Pass;
use super::lifecycle::Service;
use crate::error::Result;
use crate::job::{JobFolder, Key, ScratchFile, no_such_job};

/// An account lasts for one request.
pub struct Account<'a> {
    pub service: &'a Service,
    /// The name of the token, where there are tokens.
    pub owner: Option<&'a str>,
    /// The server as the caller names it.
    pub base_url: &'a str,
    /// What a client keeps to be known by, where there are no tokens.
    client_key: Option<&'a str>,
    address: IpAddr,
    /// Tells whether the reply may still be held back, which it may not once the caller has gone.
    pub(super) may_wait: &'a (dyn Fn() -> bool + Sync),
    large_reply: OnceLock<Pass>,
}

impl<'a> Account<'a> {
    pub fn new(
        service: &'a Service,
        owner: Option<&'a str>,
        client_key: Option<&'a str>,
        address: IpAddr,
        base_url: &'a str,
        may_wait: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        Self {
            service,
            owner,
            base_url,
            client_key,
            address,
            may_wait,
            large_reply: OnceLock::new(),
        }
    }

    /// A file that is gone once it is closed.
    pub fn scratch_file(&self) -> Result<ScratchFile> {
        self.service.disk.scratch_file()
    }

    /// Waits until there is memory for a reply of many megabytes, and holds that for the request.
    pub fn make_room_for_reply(&self) -> Result<()> {
        let user = self.user()?;
        self.large_reply.get_or_init(|| self.service.large_replies.enter(&user));
        Ok(())
    }

    /// Who takes turns with others: the name of the token, or a hash of the client's address.
    pub(super) fn user(&self) -> Result<String> {
        match self.owner {
            Some(owner) => Ok(owner.to_owned()),
            None => Ok(self.service.store.sign(&self.address.to_string())?[..8].to_owned()),
        }
    }

    /// Whose jobs may be listed together. Never an address, which many people can share.
    pub(super) fn caller(&self) -> Result<Option<String>> {
        let by_key = || self.client_key.map(|key| format!("key {:?}", key.as_bytes()));
        let name = self.owner.map(|owner| format!("token {:?}", owner.as_bytes())).or_else(by_key);
        name.map(|name| self.service.store.sign(&name)).transpose()
    }

    pub fn sends_mail(&self) -> bool {
        self.service.sends_mail
    }

    /// What this account's forms carry, which another site's page cannot know.
    pub fn form_key(&self) -> Result<String> {
        self.service.store.sign(&format!("form {:?}", self.owner.map(str::as_bytes)))
    }

    /// Gives the owner's key for an id if that `exists`, or else the key from before the server had
    /// tokens.
    pub(super) fn key(&self, id: &str, exists: impl Fn(&Key) -> bool) -> Key {
        let owners_key = Key::of(id, self.owner);
        if exists(&owners_key) { owners_key } else { Key::of(id, None) }
    }

    pub(super) fn job_key(&self, job_id: &str) -> Key {
        self.key(job_id, |key| self.service.store.job(key).path().exists())
    }

    pub(super) fn folder(&self, job_id: &str) -> Result<JobFolder> {
        let job = self.service.store.job(&self.job_key(job_id));
        if job.path().exists() { Ok(job) } else { Err(no_such_job()) }
    }
}
