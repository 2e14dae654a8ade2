//! What a job will take, as estimated before it starts.

use crate::error::{Code, Error, Result};

/// The program, its fonts and its figures.
const BASE_BYTES: u64 = 40_000_000;

/// The memory is that of the peak, roughly.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Each process holds all of these.
    pub bytes: u64,
    /// Processes can divide these among them.
    pub divisible_bytes: u64,
    pub bytes_per_thread: u64,
    /// For each of the `runs` that is under way, which is one a thread at most.
    pub bytes_per_run: u64,
    /// Of all ranks; or restarts, or chains.
    pub runs: usize,
}

impl Needs {
    /// Refuses a job that cannot fit `memory` bytes a process.
    pub fn check(&self, processes: usize, threads: usize, memory: u64) -> Result<()> {
        let parts = [
            self.bytes,
            self.divisible_bytes / processes as u64,
            self.bytes_per_thread.saturating_mul(threads as u64),
            self.bytes_per_run.saturating_mul(threads.min(self.runs) as u64),
        ];
        let needed = parts.into_iter().fold(BASE_BYTES, u64::saturating_add);
        if needed <= memory {
            return Ok(());
        }
        let message = format!(
            "the job needs about {} MB of memory a process, past the limit of {} MB; take fewer genes or samples, \
             or use more machines",
            needed.div_ceil(1_000_000),
            memory / 1_000_000
        );
        Err(Error::new(Code::LimitExceeded, message))
    }
}
