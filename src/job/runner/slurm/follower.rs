//! One job's way through Slurm: submitted until Slurm has it, then watched until it is over.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::commands::{self, Cluster, CommandResult, Listed, Listing, Ticket};
use crate::error::Error;
use crate::job::runner::interface::{Exit, Worker};
use crate::job::runner::log::explain;
use crate::job::worker::out_of_memory;
use crate::job::{Ending, JobFolder, record};

const PAUSE: Duration = Duration::from_millis(300);
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// A job fails at so many errors that are not known to pass. The first may be a mere hiccup.
const MOST_REFUSALS: usize = 3;

pub struct Follower {
    pub worker: SlurmWorker,
    pub job: JobFolder,
    pub sbatch: Command,
    /// Where a submission may have gone.
    pub clusters: Vec<Cluster>,
    pub listing: Arc<Listing>,
    pub may_be_submitted: bool,
}

/// What the queue and a job's follower know of each other.
#[derive(Clone)]
pub struct SlurmWorker(Arc<Mutex<Shared>>);

struct Shared {
    held: Option<String>,
    exit: Option<Exit>,
    stop: bool,
}

impl Follower {
    pub fn run(mut self) {
        let recorded = record::read(&self.ticket_path()).ok().flatten();
        let ticket = recorded.filter(|_| self.may_be_submitted).map_or_else(|| self.submit(), Ok);
        let exit = ticket.map_or_else(|exit| exit, |ticket| self.watch(&ticket));
        for path in [script(&self.job), self.ticket_path()] {
            fs::remove_file(path).ok();
        }
        self.worker.shared().exit = Some(exit);
    }

    fn submit(&mut self) -> Result<Ticket, Exit> {
        let mut pause = FIRST_RETRY;
        let mut due = Instant::now();
        let mut refusals = Vec::new();
        // If an unanswered submission did go through, its worker will find the job's ending.
        while !self.is_stopped() {
            if Instant::now() < due {
                thread::sleep(PAUSE);
                continue;
            }
            let cause = match self.find_by_name() {
                Ok(Some(ticket)) => return Ok(self.recorded(ticket)),
                Ok(None) => match commands::sbatch(&mut self.sbatch) {
                    Ok(ticket) => return Ok(self.recorded(ticket)),
                    Err(cause) => cause,
                },
                Err(cause) => cause,
            };
            if !commands::is_passing(&cause) {
                refusals.push(cause.clone());
            }
            if refusals.len() == MOST_REFUSALS {
                return Err(refused(&refusals[0]));
            }
            self.may_be_submitted = true;
            self.hold(Some(format!("waiting until Slurm takes the job: {cause}")));
            due = Instant::now() + pause;
            pause = LONGEST_RETRY.min(2 * pause);
        }
        Err(Exit::Completed)
    }

    /// Finds Slurm's job of this name that is still to run, or running.
    fn find_by_name(&self) -> CommandResult<Option<Ticket>> {
        if !self.may_be_submitted {
            return Ok(None);
        }
        let (name, now) = (name(&self.job), Instant::now());
        let is_live = |listed: &&Listed| {
            let is_over = listed.state == "COMPLETING" || self.exit_of(&listed.state).is_some();
            listed.name == name && !is_over
        };
        for cluster in &self.clusters {
            if let Some(listed) = self.listing.after(now, cluster)?.iter().find(is_live) {
                return Ok(Some(Ticket { id: listed.id, cluster: cluster.clone() }));
            }
        }
        Ok(None)
    }

    /// Without the record, the next server finds the job by its name.
    fn recorded(&self, ticket: Ticket) -> Ticket {
        record::replace(&self.ticket_path(), &ticket).ok();
        ticket
    }

    fn watch(&self, ticket: &Ticket) -> Exit {
        let (name, since, id) = (name(&self.job), Instant::now(), ticket.id);
        let is_ours = |listed: &&Listed| listed.name == name && listed.id == id;
        let mut is_cancelled = false;
        loop {
            // A cancelled job's worker may still be writing; any other has finished by now.
            if let Ok(Some(Ending::Finished { .. } | Ending::Failed(_))) = self.job.ending() {
                return Exit::Completed;
            }
            let jobs = self.listing.after(since, &ticket.cluster);
            match jobs.as_ref().map(|jobs| jobs.iter().find(is_ours)) {
                Err(cause) => self.hold(Some(format!("Slurm does not answer: {cause}"))),
                Ok(None) => {
                    return Exit::Interrupted(explain("Slurm no longer lists the job", &self.job));
                }
                Ok(Some(listed)) => {
                    if let Some(exit) = self.exit_of(&listed.state) {
                        return exit;
                    }
                    if !is_cancelled && self.is_stopped() {
                        // The ticket goes, so that the next server does not take this for someone
                        // else's scancel.
                        fs::remove_file(self.ticket_path()).ok();
                        is_cancelled = commands::scancel(ticket, &name).is_ok();
                    }
                    self.hold(why_pending(listed));
                }
            }
            thread::sleep(PAUSE);
        }
    }

    /// Gives None for a state that is not final.
    fn exit_of(&self, state: &str) -> Option<Exit> {
        Some(match state {
            "COMPLETED" => Exit::Completed,
            "OUT_OF_MEMORY" => Exit::Failed(out_of_memory("Slurm gave it")),
            "CANCELLED" => failed("the job was cancelled in Slurm, not through this service"),
            "DEADLINE" => failed("Slurm could not run the job before its deadline"),
            "TIMEOUT" => Exit::Interrupted(
                "Slurm ended the job at its time limit; have the limit raised".to_owned(),
            ),
            // Before Slurm 24.05, a pre-emption with a grace time is recorded so too.
            "FAILED" => Exit::Interrupted(explain("the worker died under Slurm", &self.job)),
            "NODE_FAIL" | "BOOT_FAIL" | "PREEMPTED" => {
                Exit::Interrupted(format!("Slurm ended the job: {state}"))
            }
            _ => return None,
        })
    }

    fn is_stopped(&self) -> bool {
        let is_over = self.job.ending().is_ok_and(|ending| ending.is_some());
        is_over || !self.job.path().exists() || self.worker.shared().stop
    }

    fn hold(&self, reason: Option<String>) {
        let reason = reason.filter(|_| !self.job.has_live_worker());
        self.worker.shared().held = reason;
    }

    fn ticket_path(&self) -> PathBuf {
        self.job.path().join("slurm.json")
    }
}

impl SlurmWorker {
    pub fn new() -> Self {
        let held = Some("waiting for Slurm".to_owned());
        Self(Arc::new(Mutex::new(Shared { held, exit: None, stop: false })))
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().expect("no panic while it is held")
    }
}

impl Worker for SlurmWorker {
    fn poll(&mut self) -> Option<Exit> {
        self.shared().exit.take()
    }

    fn stop(&mut self) {
        self.shared().stop = true;
    }

    fn held(&self) -> Option<String> {
        self.shared().held.clone()
    }
}

pub fn name(job: &JobFolder) -> String {
    format!("bionmf-{}", job.path().file_name().unwrap_or_default().display())
}

/// The script exists from before the job is submitted until Slurm is done with it.
pub fn script(job: &JobFolder) -> PathBuf {
    job.path().join("slurm.sh")
}

fn why_pending(Listed { id, state, reason, .. }: &Listed) -> Option<String> {
    let reason = if reason == "None" { String::new() } else { format!(" ({reason})") };
    let is_pending = ["PENDING", "CONFIGURING"].contains(&state.as_str());
    is_pending.then(|| format!("waiting in Slurm's queue as job {id}{reason}"))
}

fn refused(refusal: &str) -> Exit {
    failed(&format!(
        "Slurm refused the job: {refusal}; ask this server's administrator to check its Slurm \
         settings"
    ))
}

fn failed(cause: &str) -> Exit {
    Exit::Failed(Error::internal(cause))
}
