//! How a process that the server starts keeps from taking the server's memory.

use std::time::Duration;
use std::{fs, thread};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// A thread fills some 30 MB of new memory in this time.
const PAUSE: Duration = Duration::from_millis(20);

/// Whom Linux should kill first when memory runs out, as an `oom_score_adj`. The server has 0.
#[derive(Clone, Copy)]
pub enum Expendable {
    First = 1000,
    Second = 500,
}

impl Expendable {
    pub fn volunteer(self) {
        fs::write("/proc/self/oom_score_adj", (self as u32).to_string()).ok();
    }
}

/// Calls `end`, which is to exit, once this process holds more than `bytes`.
///
/// A `ulimit` would count memory that is reserved and never used, such as threads' stacks.
pub fn hold_memory_to(bytes: u64, end: impl FnOnce() + Send + 'static) {
    thread::spawn(move || {
        let pid = Pid::from_u32(std::process::id());
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        let mut system = System::new();
        while system.process(pid).is_none_or(|process| process.memory() <= bytes) {
            thread::sleep(PAUSE);
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        }
        end();
    });
}
