//! Runs each worker as a process on the server's own machine.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};

use super::{Exit, Runner, Worker};
use crate::error::Result;
use crate::job::JobFolder;

pub struct Local {
    pub program: PathBuf,
    /// For each job; by default one for each core.
    pub threads: Option<usize>,
}

struct Started(Child);

/// Known by its lock alone, since its process id may be another's by now.
struct Adopted(JobFolder);

/// Holds the job's place for a while, since a machine that is out of processes, or in the middle
/// of an upgrade, would fail the next job too.
struct Unstarted {
    cause: String,
    until: Instant,
}

impl Runner for Local {
    fn start(&self, job: &JobFolder) -> Result<Box<dyn Worker>> {
        let child = Command::new(&self.program)
            .arg("worker")
            .arg(job.path())
            .args(self.threads.map(|threads| format!("--threads={threads}")))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::options().create(true).append(true).open(job.log())?)
            // Out of reach of a Ctrl-C that is meant for the server.
            .process_group(0)
            .spawn();
        Ok(match child {
            Ok(child) => Box::new(Started(child)),
            Err(error) => Box::new(Unstarted {
                cause: format!("the worker could not be started: {error}"),
                until: Instant::now() + Duration::from_secs(10),
            }),
        })
    }

    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>> {
        job.has_live_worker().then(|| Box::new(Adopted(job.clone())) as Box<dyn Worker>)
    }
}

impl Worker for Started {
    fn poll(&mut self) -> Option<Exit> {
        let status = self.0.try_wait().transpose()?;
        Some(status.map_or_else(|error| Exit::Failed(error.to_string()), exit))
    }

    fn stop(&mut self) {
        if let Err(error) = self.0.kill() {
            tracing::warn!("a worker could not be killed: {error}");
        }
    }
}

impl Worker for Adopted {
    fn poll(&mut self) -> Option<Exit> {
        (!self.0.has_live_worker()).then(|| Exit::Interrupted("the worker is gone".into()))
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

fn exit(status: ExitStatus) -> Exit {
    let cause = format!("the worker died ({status})");
    match status.signal() {
        // As when the machine shuts down.
        Some(SIGTERM | SIGHUP | SIGINT) => Exit::Interrupted(cause),
        Some(SIGKILL) => Exit::Failed(format!("{cause}, most likely for want of memory")),
        _ => Exit::Failed(cause),
    }
}
