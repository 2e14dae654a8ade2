//! What Linux's control groups say of this process's memory, in version 1 or 2.

use std::fs;
use std::path::{Path, PathBuf};

/// The least limit of its own group and those above it.
pub fn memory_limit() -> Option<u64> {
    // Version 2 writes "max" for none.
    let limits = read_upwards(["memory.max", "memory.limit_in_bytes"]);
    limits.iter().filter_map(|text| text.trim().parse().ok()).min()
}

/// How many processes of its group the kernel has killed for want of memory.
pub fn kills_for_memory() -> u64 {
    let events = read_upwards(["memory.events", "memory.oom_control"]).concat();
    events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
}

/// The files of these names, its own group's first. A container may show only the upper groups.
fn read_upwards(names: [&str; 2]) -> Vec<String> {
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let groups = memberships.lines().flat_map(folders);
    let files = groups.flat_map(|group| names.map(|name| group.join(name)));
    files.filter_map(|file| fs::read_to_string(file).ok()).collect()
}

/// Gives the folders of a line such as "0::/system.slice/bionmf.service" or "4:memory:/slurm/job_7".
fn folders(membership: &str) -> Vec<PathBuf> {
    let (mount, group) = match membership.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", group] => ("/sys/fs/cgroup", group),
        [_, "memory", group] => ("/sys/fs/cgroup/memory", group),
        _ => return Vec::new(),
    };
    let groups = Path::new(group.trim_start_matches('/')).ancestors();
    groups.map(|group| Path::new(mount).join(group)).collect()
}
