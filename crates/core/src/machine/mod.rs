//! What this process may use of the machine that it runs on.

mod cgroup;
mod restraint;

use rustix::process::{Resource, getrlimit};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub use cgroup::kills_for_memory;
pub use restraint::{Expendable, hold_memory_to};

/// The machine's memory, or less where a cgroup, Slurm or ulimit allows less.
pub fn memory_bytes() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let number =
        |name: &str| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&number| number > 0);
    let slurm_mebibytes = number("SLURM_MEM_PER_NODE")
        .or_else(|| Some(number("SLURM_MEM_PER_CPU")? * number("SLURM_CPUS_ON_NODE")?));
    let limits = [cgroup::memory_limit(), slurm_mebibytes.map(|size| size << 20), ulimit_bytes()];
    limits.into_iter().flatten().fold(system.total_memory(), u64::min)
}

/// A ulimit counts each thread's whole stack, used or not, so the stacks get an eighth of it.
pub fn most_threads() -> usize {
    const STACK_BYTES: u64 = 2 << 20;
    ulimit_bytes().map_or(usize::MAX, |limit| (limit / 8 / STACK_BYTES).max(1) as usize)
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Processes that compete for the same cores get the same text.
pub fn core_set() -> String {
    #[cfg(target_os = "linux")]
    let cores = format!("{:?}", rustix::thread::sched_getaffinity(None));
    #[cfg(not(target_os = "linux"))]
    let cores = "";
    format!("{} {cores}", host_name())
}

fn ulimit_bytes() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()
}
