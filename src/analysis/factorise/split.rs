//! How the runs are shared among processes and threads, and why.

use crate::error::counted;
use crate::method::nmf::Split;

/// With fewer values than this a process, the allreduce costs as much as the iteration.
const LEAST_BLOCK: u64 = 100_000;

pub struct Load {
    pub runs: usize,
    pub values: u64,
    pub processes: usize,
    pub threads: usize,
    pub memory_each: u64,
}

pub fn choose(asked: &str, load: &Load) -> (Split, String) {
    let Load { runs, values, processes, threads, memory_each } = *load;
    let (count, bytes) = (counted(runs, "run"), values * size_of::<f32>() as u64);
    // The share of the processes' time that whole runs would use.
    let busy = runs as f64 / runs.next_multiple_of(processes) as f64;
    match asked {
        "runs" => (Split::Runs, "as asked".to_owned()),
        "blocks" => (Split::Blocks, "as asked".to_owned()),
        _ if processes == 1 && runs < threads => {
            (Split::Blocks, format!("since {count} would leave threads idle"))
        }
        _ if processes > 1 && bytes > memory_each / 2 => (
            Split::Blocks,
            format!(
                "since the matrix, at {} MB, is over half of a process's memory",
                bytes / 1_000_000
            ),
        ),
        _ if busy >= 0.75 => {
            (Split::Runs, format!("since {count} keep all busy with no communication"))
        }
        _ if values / (processes as u64) < LEAST_BLOCK => {
            (Split::Runs, "since the matrix is too small for blocks to pay".to_owned())
        }
        _ => (Split::Blocks, format!("since {count} would leave processes idle")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_for_few_runs_of_a_large_matrix_or_one_that_does_not_fit() {
        let split = |runs, values, processes| {
            choose("auto", &Load { runs, values, processes, threads: 8, memory_each: 1 << 30 }).0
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
