//! Runs each worker from the server's own machine: as one process, or under `mpirun`.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::interface::{Exit, Runner, Worker, WorkerCommand};
use super::log::explain;
use crate::error::Result;
use crate::job::JobFolder;

pub struct Local(pub WorkerCommand);

struct Started {
    child: Child,
    job: JobFolder,
    died: fn(String) -> Exit,
    kill_at: Option<Instant>,
}

/// Known by its lock alone, since its process id may be another's by now.
struct Adopted {
    job: JobFolder,
    died: fn(String) -> Exit,
}

/// Holds the job's place for a while, since a machine that is out of processes, or in the middle
/// of an upgrade, would fail the next job too.
struct Unstarted {
    cause: String,
    until: Instant,
}

impl Local {
    /// A dead MPI process mostly means a node at fault, which another try would meet again.
    fn died(&self) -> fn(String) -> Exit {
        if self.0.launcher.is_empty() { Exit::Interrupted } else { Exit::Failed }
    }
}

impl Runner for Local {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>> {
        let words = self.0.words(job);
        let child = Command::new(&words[0])
            .args(&words[1..])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(job.log())?)
            // Out of reach of a Ctrl-C that is meant for the server.
            .process_group(0)
            .spawn();
        Ok(match child {
            Ok(child) => {
                Box::new(Started { child, job: job.clone(), died: self.died(), kill_at: None })
            }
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
        job.has_live_worker()
            .then(|| Box::new(Adopted { job: job.clone(), died: self.died() }) as Box<dyn Worker>)
    }
}

impl Worker for Started {
    fn poll(&mut self) -> Option<Exit> {
        if self.kill_at.take_if(|&mut deadline| Instant::now() >= deadline).is_some() {
            self.child.kill().ok();
        }
        let status = self.child.try_wait().transpose()?;
        Some(match status {
            Ok(status) => exit(status, &self.job, self.died),
            Err(error) => Exit::Failed(error.to_string()),
        })
    }

    /// Gently first, so that `mpirun` can end its processes and free their shared memory.
    fn stop(&mut self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).ok();
        self.kill_at = Some(Instant::now() + Duration::from_secs(5));
    }
}

impl Worker for Adopted {
    fn poll(&mut self) -> Option<Exit> {
        (!self.job.has_live_worker()).then(|| (self.died)(explain("the worker died", &self.job)))
    }

    fn stop(&mut self) {}
}

impl Worker for Unstarted {
    fn poll(&mut self) -> Option<Exit> {
        (Instant::now() >= self.until).then(|| Exit::Interrupted(self.cause.clone()))
    }

    fn stop(&mut self) {
        self.until = Instant::now();
    }
}

/// `died` is the exit of a worker that a signal ended, unless that was a request to stop.
fn exit(status: ExitStatus, job: &JobFolder, died: fn(String) -> Exit) -> Exit {
    let cause = format!("the worker died ({status})");
    // A launcher exits with 128 plus the signal that ended one of its processes.
    match status.signal().or(status.code().filter(|&code| code > 128).map(|code| code - 128)) {
        // As when the machine shuts down.
        Some(SIGTERM | SIGHUP | SIGINT) => Exit::Interrupted(explain(&cause, job)),
        Some(SIGKILL) => died(explain(&format!("{cause}, most likely for want of memory"), job)),
        Some(_) => died(explain(&cause, job)),
        None => Exit::Failed(explain(&cause, job)),
    }
}
