//! Keeps glibc's allocator within `ulimit -v`.
//!
//! It reserves an arena of address space for each thread, up to eight a core. The limit counts
//! these though they are empty, so that a small job with many threads could not allocate.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, getrlimit};

/// glibc reserves this much address space for an arena on a 64-bit system.
const ARENA_BYTES: u64 = 64 << 20;
const MOST_ARENAS: &str = "MALLOC_ARENA_MAX";

/// Starts the program anew, with arenas for an eighth of the limit at most, since glibc reads that
/// setting only at the start. It returns if there is no need to, or no way.
pub fn fit_to_address_space() {
    let Some(limit) = getrlimit(Resource::As).current else { return };
    let fitting = (limit / 8 / ARENA_BYTES).max(1);
    let current = env::var(MOST_ARENAS).ok().and_then(|count| count.parse().ok());
    if current.is_some_and(|count| (1..=fitting).contains(&count)) {
        return;
    }
    let Ok(program) = env::current_exe() else { return };
    let mut command = Command::new(program);
    command.args(env::args_os().skip(1)).env(MOST_ARENAS, fitting.to_string());
    let _failure = command.exec();
}
