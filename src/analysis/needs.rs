//! What a job will take, as estimated before it starts. The memory is meant to be right within a
//! factor of two, and `benches/run estimates` compares both figures with what jobs really take.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::matrix::StoredMatrix;

/// Every process takes this for the program, its fonts and its figures.
const BASE_BYTES: u64 = 35_000_000;
/// Every job takes about this long apart from its computation.
const BASE_SECONDS: f64 = 0.2;
/// Each row and column takes this for its name and statistics, in the forms that a job holds at
/// once.
const LINE_BYTES: u64 = 150;
/// A job holds about this many copies of the labels' text.
const LABEL_COPIES: u64 = 3;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Needs {
    /// Each process holds all of these bytes at its peak.
    pub bytes: u64,
    /// Processes can divide these bytes among them.
    pub divisible_bytes: u64,
    pub bytes_per_thread: u64,
    /// Each run that is under way takes this much. There is at most one a thread.
    pub bytes_per_run: u64,
    /// The number of runs over all ranks, or of restarts, or of chains.
    pub runs: usize,
    /// The time on one core of a current processor. How soon a fit settles depends on the data.
    pub seconds: f64,
}

impl Needs {
    /// What any analysis of these matrices takes, known from their descriptions alone.
    pub fn of_labels<'a>(matrices: impl IntoIterator<Item = &'a StoredMatrix>) -> Self {
        let bytes = |matrix: &StoredMatrix| {
            LINE_BYTES * (matrix.rows() + matrix.columns()) as u64
                + LABEL_COPIES * matrix.label_bytes()
        };
        Self { bytes: matrices.into_iter().map(bytes).sum(), ..Self::default() }
    }

    pub fn bytes_each(&self, processes: usize, threads: usize) -> u64 {
        let parts = [
            self.bytes,
            self.divisible_bytes / processes as u64,
            self.bytes_per_thread.saturating_mul(threads as u64),
            self.bytes_per_run.saturating_mul(threads.min(self.runs) as u64),
        ];
        parts.into_iter().fold(BASE_BYTES, u64::saturating_add)
    }

    /// `threads` are those of all processes.
    pub fn seconds_on(&self, threads: usize) -> f64 {
        let busy = if self.runs > 1 { threads.min(self.runs) } else { threads };
        BASE_SECONDS + self.seconds / busy as f64
    }

    pub fn check_runs(&self, limit: usize) -> Result<()> {
        if self.runs <= limit {
            return Ok(());
        }
        let message = format!(
            "the number of runs in all is {}, past this server's limit of {limit} (max-runs); ask \
             for fewer",
            self.runs
        );
        Err(Error::past_limit(message).for_option("runs"))
    }

    /// Refuses a job that cannot fit `memory` bytes a process.
    pub fn check(&self, processes: usize, threads: usize, memory: u64) -> Result<()> {
        let needed = self.bytes_each(processes, threads);
        if needed <= memory {
            return Ok(());
        }
        let message = format!(
            "the job needs about {} MB of memory a process, past the limit of {} MB; take fewer \
             genes or samples, ask for fewer ranks, components or draws, or use more machines",
            needed.div_ceil(1_000_000),
            memory / 1_000_000
        );
        Err(Error::past_limit(message))
    }
}
