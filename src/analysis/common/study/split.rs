//! How the runs are shared among processes and threads, and why.

use crate::error::counted;
use crate::method::nmf::Split;

/// With less of the matrix than this a process, the allreduce costs as much as the iteration.
const LEAST_BLOCK_BYTES: u64 = 400_000;

pub struct Load {
    pub asked: Option<Split>,
    pub runs: usize,
    /// The matrix takes this much memory.
    pub bytes: u64,
    pub processes: usize,
    pub threads: usize,
    pub memory_each: u64,
}

enum Reason {
    Asked(Split),
    IdleThreads,
    LargeMatrix,
    EnoughRuns,
    SmallMatrix,
    IdleProcesses,
}

impl Load {
    pub fn split(&self) -> Split {
        match self.reason() {
            Reason::Asked(split) => split,
            Reason::EnoughRuns | Reason::SmallMatrix => Split::Runs,
            Reason::IdleThreads | Reason::LargeMatrix | Reason::IdleProcesses => Split::Blocks,
        }
    }

    pub fn describe(&self) -> String {
        let Self { processes, .. } = *self;
        let among =
            if processes > 1 { format!("{processes} processes and ") } else { String::new() };
        let how = match self.split() {
            Split::Runs => "as whole runs",
            Split::Blocks => "in blocks of rows",
        };
        let runs = counted(self.runs, "run");
        let why = match self.reason() {
            Reason::Asked(_) => "as asked".to_owned(),
            Reason::IdleThreads => format!("since {runs} would leave threads idle"),
            Reason::LargeMatrix => format!(
                "since the matrix, at {} MB, is over half of a process's memory",
                self.bytes / 1_000_000
            ),
            Reason::EnoughRuns => format!("since {runs} keep all busy with no communication"),
            Reason::SmallMatrix => "since the matrix is too small for blocks to pay".to_owned(),
            Reason::IdleProcesses => format!("since {runs} would leave processes idle"),
        };
        format!("The work went to {among}{} {how}, {why}.", counted(self.threads, "thread"))
    }

    fn reason(&self) -> Reason {
        let Self { runs, bytes, processes, .. } = *self;
        // The share of the processes' time that whole runs would use.
        let busy = runs as f64 / runs.next_multiple_of(processes) as f64;
        if let Some(split) = self.asked {
            Reason::Asked(split)
        } else if processes == 1 && runs < self.threads {
            Reason::IdleThreads
        } else if processes > 1 && bytes > self.memory_each / 2 {
            Reason::LargeMatrix
        } else if busy >= 0.75 {
            Reason::EnoughRuns
        } else if bytes / (processes as u64) < LEAST_BLOCK_BYTES {
            Reason::SmallMatrix
        } else {
            Reason::IdleProcesses
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_for_few_runs_of_a_large_matrix_or_one_that_does_not_fit() {
        let split = |runs, values: u64, processes| {
            let bytes = 4 * values;
            Load { asked: None, runs, bytes, processes, threads: 8, memory_each: 1 << 30 }.split()
        };
        assert_eq!(
            [split(120, 10_000_000, 4), split(1, 190_000, 4), split(8, 100, 1)],
            [Split::Runs; 3]
        );
        assert_eq!(
            [split(5, 10_000_000, 4), split(120, 200_000_000, 4), split(1, 100, 1)],
            [Split::Blocks; 3]
        );
    }
}
