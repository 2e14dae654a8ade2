//! Runs each worker from the server's own machine: as one process, or under `mpirun`.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use signal_hook::consts::SIGKILL;
use sysinfo::{ProcessRefreshKind, RefreshKind, Signal, System, UpdateKind};

use super::interface::{Exit, Runner, Worker, WorkerCommand};
use super::log::explain;
use crate::error::Result;
use crate::job::JobFolder;
use crate::job::worker::out_of_memory;
use crate::machine::kills_for_memory;

pub struct Local(pub WorkerCommand);

struct Started {
    /// There is no child if an earlier server started the worker. It is then known by its lock.
    child: Option<Child>,
    job: JobFolder,
    /// The kernel's count of out-of-memory kills when the worker started.
    kills_for_memory: u64,
    kill_at: Option<Instant>,
}

/// Holds the job's place for a while, since a machine that is out of processes, or in the middle
/// of an upgrade, would fail the next job too.
struct Unstarted {
    cause: String,
    until: Instant,
}

/// Stops the workers gently, so that `mpirun` can free its shared memory. A suspended process must
/// wake to end.
pub fn stop_workers(job: &JobFolder) {
    signal_workers(job, &[Signal::Term, Signal::Continue]);
}

/// Workers are known by their command lines, since an old process id may be another's by now.
fn signal_workers(job: &JobFolder, signals: &[Signal]) {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(wanted));
    let words = [OsStr::new("worker"), job.path().as_os_str()];
    for process in system.processes().values() {
        if process.cmd().windows(2).any(|pair| pair == words) {
            for &signal in signals {
                process.kill_with(signal);
            }
        }
    }
}

impl Runner for Local {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>> {
        let words = self.0.words(job);
        let unborn = Started::new(job);
        let child = Command::new(&words[0])
            .args(&words[1..])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(job.log())?)
            // Its own group puts the worker out of reach of a Ctrl-C that is meant for the server.
            .process_group(0)
            .spawn();
        Ok(match child {
            Ok(child) => Box::new(Started { child: Some(child), ..unborn }),
            Err(error) => Box::new(Unstarted {
                cause: format!(
                    "the worker could not be started: {}: {error}",
                    Path::new(&words[0]).file_name().unwrap_or_default().display()
                ),
                until: Instant::now() + Duration::from_secs(3),
            }),
        })
    }

    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>> {
        job.has_live_worker().then(|| Box::new(Started::new(job)) as Box<dyn Worker>)
    }
}

impl Started {
    fn new(job: &JobFolder) -> Self {
        Self { child: None, job: job.clone(), kills_for_memory: kills_for_memory(), kill_at: None }
    }

    fn exit(&self, status: Option<ExitStatus>) -> Exit {
        // A launcher exits with 128 plus the signal that ended one of its processes.
        let is_kill = |status: ExitStatus| {
            status.signal() == Some(SIGKILL) || status.code() == Some(128 + SIGKILL)
        };
        if status.is_none_or(is_kill) && kills_for_memory() > self.kills_for_memory {
            return Exit::Failed(out_of_memory("the machine could give"));
        }
        let how = match status {
            Some(status) if status.success() => return Exit::Completed,
            Some(status) => format!(" ({status})"),
            None => String::new(),
        };
        Exit::Interrupted(explain(&format!("the worker died{how}"), &self.job))
    }
}

impl Worker for Started {
    fn poll(&mut self) -> Option<Exit> {
        if self.kill_at.take_if(|&mut deadline| Instant::now() >= deadline).is_some() {
            signal_workers(&self.job, &[Signal::Kill]);
        }
        let status = match &mut self.child {
            Some(child) => child.try_wait().transpose()?.ok(),
            None if self.job.has_live_worker() => return None,
            None => None,
        };
        Some(self.exit(status))
    }

    fn stop(&mut self) {
        stop_workers(&self.job);
        self.kill_at = Some(Instant::now() + Duration::from_secs(5));
    }
}

impl Worker for Unstarted {
    fn poll(&mut self) -> Option<Exit> {
        (Instant::now() >= self.until).then(|| Exit::Interrupted(self.cause.clone()))
    }

    fn stop(&mut self) {
        self.until = Instant::now();
    }
}
