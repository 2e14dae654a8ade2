//! Counts connections and requests: for their limits, and for `/metrics`.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};
use crate::service::Service;

#[derive(Clone, Default)]
pub struct Traffic(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    connections: usize,
    by_address: HashMap<IpAddr, usize>,
    by_user: HashMap<String, usize>,
    /// When each client's requests so far will have been paid for, at the allowed rate.
    paid_until: HashMap<String, Instant>,
    swept: Option<Instant>,
    /// For each status, the number of replies and their seconds.
    replies: BTreeMap<u16, (u64, f64)>,
}

/// A place among the connections, until it is dropped.
pub struct Slot {
    traffic: Traffic,
    peer: IpAddr,
    /// The user in whose share it counts, once a request has told.
    user: Option<String>,
}

impl Traffic {
    /// Takes a slot, unless the address has `share` slots already, or all are taken.
    pub fn take_slot(&self, peer: IpAddr, limit: usize, share: usize) -> Option<Slot> {
        let mut counts = self.counts();
        let from_peer = counts.by_address.get(&peer).copied().unwrap_or(0);
        if counts.connections >= limit || from_peer >= share {
            return None;
        }
        counts.connections += 1;
        *counts.by_address.entry(peer).or_default() += 1;
        Some(Slot { traffic: self.clone(), peer, user: None })
    }

    /// A client may run one second ahead of the rate.
    pub fn charge(&self, client: String, per_second: u32) -> Result<()> {
        let mut counts = self.counts();
        let now = Instant::now();
        let second = Duration::from_secs(1);
        if counts.swept.is_none_or(|swept| now - swept > second) {
            counts.paid_until.retain(|_, until| *until > now);
            counts.swept = Some(now);
        }
        let until = counts.paid_until.entry(client).or_insert(now);
        let next = now.max(*until) + second / per_second;
        if next > now + second {
            let message = format!(
                "more than the limit of {per_second} requests a second came \
                 (max-requests-per-second); wait, and ask less often"
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        *until = next;
        Ok(())
    }

    pub fn note_reply(&self, status: u16, took: Duration) {
        let mut counts = self.counts();
        let (count, seconds) = counts.replies.entry(status).or_default();
        *count += 1;
        *seconds += took.as_secs_f64();
    }

    /// Gives the counts in Prometheus's text format.
    pub fn metrics(&self, service: &Service) -> String {
        let jobs = service.counts_by_state();
        let counts = self.counts();
        let mut text = metric_head("jobs", "gauge", "Stored jobs, by state.");
        for (state, count) in jobs {
            text += &format!("bionmf_jobs{{state=\"{state}\"}} {count}\n");
        }
        text += &metric_head("data_bytes", "gauge", "What the data folder holds.");
        text += &format!("bionmf_data_bytes {}\n", service.disk_bytes());
        text += &metric_head("connections", "gauge", "Open connections.");
        text += &format!("bionmf_connections {}\n", counts.connections);
        text += &metric_head("requests_total", "counter", "Requests answered, by HTTP status.");
        for (status, (count, _)) in &counts.replies {
            text += &format!("bionmf_requests_total{{code=\"{status}\"}} {count}\n");
        }
        text += &metric_head("request_seconds_total", "counter", "The time that they took.");
        for (status, (_, seconds)) in &counts.replies {
            text += &format!("bionmf_request_seconds_total{{code=\"{status}\"}} {seconds}\n");
        }
        text
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().expect("no panic while counting")
    }
}

fn metric_head(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP bionmf_{name} {help}\n# TYPE bionmf_{name} {kind}\n")
}

impl Slot {
    /// A proxy may carry one user's request after another's, so the latest user counts.
    pub fn assign_to(&mut self, user: &str, share: usize) -> bool {
        let mut counts = self.traffic.counts();
        if let Some(earlier) = self.user.take() {
            count_down(&mut counts.by_user, earlier);
        }
        let held = counts.by_user.entry(user.to_owned()).or_default();
        if *held >= share {
            return false;
        }
        *held += 1;
        self.user = Some(user.to_owned());
        true
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut counts = self.traffic.counts();
        counts.connections -= 1;
        count_down(&mut counts.by_address, self.peer);
        if let Some(user) = self.user.take() {
            count_down(&mut counts.by_user, user);
        }
    }
}

fn count_down<K: Eq + Hash>(counts: &mut HashMap<K, usize>, key: K) {
    if let Some(count @ 2..) = counts.remove(&key) {
        counts.insert(key, count - 1);
    }
}
