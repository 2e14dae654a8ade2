//! Jobs. A job is a folder and a process.
//!
//! The server writes a job's folder into the [`Store`], and the [`Queue`] has a runner start
//! `bionmf worker <folder>`. The worker reports its progress, results and ending through that
//! folder alone. So a crash costs one job, and jobs outlive the server.

mod abridge;
mod awaited;
mod disk;
mod folder;
mod id;
mod queue;
mod record;
pub mod runner;
mod store;
pub mod worker;

pub use awaited::{Awaited, is_result_name};
pub use disk::{Disk, Room, ScratchFile};
pub use folder::{Ending, JobFolder, Listing, MATRIX, Notice, Submission};
pub use id::{Id, Key};
pub use queue::{Queue, QueueRules, State, no_such_job};
pub use store::{DraftJob, NewJob, Store, Upload, bytes_in};
