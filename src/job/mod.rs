//! Jobs. A job is a folder and a process.
//!
//! The server writes a job's folder into the [`Store`], and the [`Queue`] has a runner start
//! `bionmf worker <folder>`. The worker reports its progress, results and ending through that
//! folder alone. So a crash costs one job, and jobs outlive the server.

mod abridge;
mod folder;
mod id;
mod queue;
mod record;
pub mod runner;
mod store;
mod turns;
pub mod worker;

pub use folder::{Ending, JobFolder, Notice, Submission};
pub use id::{Id, Key};
pub use queue::{Queue, State, no_such_job};
pub use store::{NewJob, Store, Upload, bytes_in};
