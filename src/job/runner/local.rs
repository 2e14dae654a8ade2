//! Runs each worker as a process on the server's own machine.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::{Exit, Runner, Worker};
use crate::error::{Error, Result};
use crate::job::JobFolder;

pub struct Local {
    pub program: PathBuf,
    /// For each job; by default one for each core.
    pub threads: Option<usize>,
}

struct Started(Child);

/// Known by its lock alone, since its process id may be another's by now.
struct Adopted(JobFolder);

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
            .spawn()
            .map_err(|error| {
                Error::internal(format!("the worker could not be started: {error}"))
            })?;
        Ok(Box::new(Started(child)))
    }

    fn adopt(&self, job: &JobFolder) -> Option<Box<dyn Worker>> {
        job.has_live_worker().then(|| Box::new(Adopted(job.clone())) as Box<dyn Worker>)
    }
}

impl Worker for Started {
    fn poll(&mut self) -> Option<Exit> {
        let status = self.0.try_wait().transpose()?;
        Some(Exit::Seen(status.map_or_else(|error| error.to_string(), |status| status.to_string())))
    }

    fn stop(&mut self) {
        if let Err(error) = self.0.kill() {
            tracing::warn!("a worker could not be killed: {error}");
        }
    }
}

impl Worker for Adopted {
    fn poll(&mut self) -> Option<Exit> {
        (!self.0.has_live_worker()).then_some(Exit::Unseen)
    }

    fn stop(&mut self) {}
}
