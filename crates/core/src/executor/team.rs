//! The processes of one job. The first does the analysis, and calls on the others for each set of
//! units that they share. So an analysis is written for one process.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::kernel::Isa;
use crate::machine;

pub struct Team<'a> {
    pub(super) comm: &'a dyn Comm,
    members: Vec<Member>,
    kinds: &'a [UnitKind],
    allowed_bytes: Option<u64>,
    /// Whether the others are in the middle of their units, and so cannot be dismissed.
    is_busy: AtomicBool,
}

/// What each process is told that it may use.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    /// By default, processes share out the cores that they have in common.
    pub threads: Option<usize>,
    pub memory_bytes: Option<u64>,
}

/// A type of units, by which a process that is called on knows what to expect.
#[derive(Clone, Copy)]
pub struct UnitKind {
    pub(super) name: fn() -> &'static str,
    pub(super) assist: fn(&dyn Comm) -> Result<()>,
}

#[derive(Serialize, Deserialize)]
struct Member {
    host: String,
    threads: usize,
    memory_bytes: u64,
    instruction_sets: Vec<String>,
}

impl<'a> Team<'a> {
    /// Does `work` in the first process, while any others that were started with it assist.
    pub fn lead(
        comm: Box<dyn Comm>,
        allowance: Allowance,
        kinds: &[UnitKind],
        work: impl FnOnce(&Team) -> Result<()>,
    ) -> Result<()> {
        let cores_here = machine::core_set();
        let sharing =
            comm.exchange(&cores_here).into_iter().filter(|cores| *cores == cores_here).count();
        let threads = allowance.threads.unwrap_or((machine::cores() / sharing).max(1));
        let threads = threads.min(machine::most_threads());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_global().map_err(|error| {
            let message = format!("{threads} threads could not start ({error}); lower `threads`");
            Error::past_limit(message).for_option("threads")
        })?;

        let team = Team { allowed_bytes: allowance.memory_bytes, ..Team::form(&*comm, kinds) };
        let done = team.work(work);
        if !team.is_busy.into_inner() {
            comm.leave();
        }
        done
    }

    pub fn form(comm: &'a dyn Comm, kinds: &'a [UnitKind]) -> Self {
        let member = Member {
            host: machine::host_name(),
            threads: rayon::current_num_threads(),
            memory_bytes: machine::memory_bytes(),
            instruction_sets: Isa::available().iter().map(|isa| isa.name().to_owned()).collect(),
        };
        let members = comm.exchange(&member);
        Self { comm, members, kinds, allowed_bytes: None, is_busy: AtomicBool::new(false) }
    }

    pub fn processes(&self) -> usize {
        self.members.len()
    }

    /// Counts the threads of all processes.
    pub fn threads(&self) -> usize {
        self.members.iter().map(|member| member.threads).sum()
    }

    /// Gives the least memory that a process has, when those of a host share its memory evenly.
    pub fn memory_each(&self) -> u64 {
        let share = |member: &Member| {
            let on_host = self.members.iter().filter(|other| other.host == member.host).count();
            member.memory_bytes / on_host as u64
        };
        self.members.iter().map(share).chain(self.allowed_bytes).min().unwrap_or(0)
    }

    /// Lists the instruction sets that every process has, so that their digits agree. The fastest
    /// comes first.
    pub fn instruction_sets(&self) -> Vec<Isa> {
        let mut common = Isa::available();
        for member in &self.members {
            common.retain(|isa| member.instruction_sets.iter().any(|name| name == isa.name()));
        }
        common
    }

    pub(super) fn work(&self, work: impl FnOnce(&Team) -> Result<()>) -> Result<()> {
        if self.comm.index() > 0 {
            return self.assist();
        }
        let done = work(self);
        if !self.is_busy.load(Ordering::Relaxed) {
            self.call(None);
        }
        done
    }

    /// Gives the place of a kind among the team's. It is sought even with one process, so that any
    /// test finds a kind that is not listed.
    pub(super) fn kind(&self, name: &str) -> usize {
        let place = self.kinds.iter().position(|kind| (kind.name)() == name);
        place.unwrap_or_else(|| panic!("{name} is not among the team's kinds of unit"))
    }

    /// Has the others assist with units of that `kind`, while this process does its `part`.
    pub(super) fn together<T>(&self, kind: usize, part: impl FnOnce() -> Result<T>) -> Result<T> {
        self.call(Some(kind));
        self.while_busy(part)
    }

    fn assist(&self) -> Result<()> {
        while let Some(kind) = self.call(None) {
            self.while_busy(|| (self.kinds[kind].assist)(self.comm)).map_err(|error| {
                error.within(format!("process {} on {}", self.comm.index(), machine::host_name()))
            })?;
        }
        Ok(())
    }

    /// Does `part` while the team counts as busy. After a failure it stays busy, so that this
    /// process's exit takes the others down.
    fn while_busy<T>(&self, part: impl FnOnce() -> Result<T>) -> Result<T> {
        self.is_busy.store(true, Ordering::Relaxed);
        let done = part()?;
        self.is_busy.store(false, Ordering::Relaxed);
        Ok(done)
    }

    /// Gives the kind that the first process calls for. None dismisses the others.
    fn call(&self, kind: Option<usize>) -> Option<usize> {
        self.comm.barrier();
        self.comm.exchange(&kind)[0]
    }
}
