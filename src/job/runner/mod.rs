//! Runners: the ways to start a job's worker, and to keep track of it.

mod interface;
mod local;
mod log;
mod slurm;

pub use interface::{Exit, Runner, Worker, WorkerCommand};
pub use local::{Local, stop_workers};
pub use slurm::Slurm;
