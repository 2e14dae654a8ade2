//! The processes of one job. The first does the analysis, and sends the others an [`Order`] for
//! each part that they share. So an analysis is written for one process.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use super::factorise::SurveyOrder;
use super::gfa::ChainsOrder;
use crate::comm::{self, Comm};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::kernel::Isa;
use crate::machine;

pub struct Team<'a> {
    pub(super) comm: &'a dyn Comm,
    members: Vec<Member>,
    /// Whether the others are in the middle of an order.
    busy: AtomicBool,
}

#[derive(Serialize, Deserialize)]
struct Member {
    host: String,
    threads: usize,
    memory_bytes: u64,
    instruction_sets: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    Survey(SurveyOrder),
    Chains(ChainsOrder),
}

impl<'a> Team<'a> {
    /// Does `work` in the first process, while any others that were started with it assist.
    /// Without `threads`, processes share out the cores that they have in common.
    pub fn lead(threads: Option<usize>, work: impl FnOnce(&Team) -> Result<()>) -> Result<()> {
        let comm = comm::join()?;
        let own = machine::core_set();
        let sharing = comm.exchange(&own).into_iter().filter(|cores| *cores == own).count();
        let threads = threads.unwrap_or((machine::cores() / sharing).max(1));
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()
            .map_err(Error::internal)?;

        let team = Team::form(&*comm);
        let done = if comm.index() == 0 { work(&team) } else { team.assist() };
        if !team.busy.load(Ordering::Relaxed) {
            if comm.index() == 0 {
                team.next(None);
            }
            comm.leave();
        }
        done
    }

    pub fn form(comm: &'a dyn Comm) -> Self {
        let member = Member {
            host: machine::host_name(),
            threads: rayon::current_num_threads(),
            memory_bytes: machine::memory_bytes(),
            instruction_sets: Isa::available().iter().map(|isa| isa.name().to_owned()).collect(),
        };
        Self { comm, members: comm.exchange(&member), busy: AtomicBool::new(false) }
    }

    pub(super) fn processes(&self) -> usize {
        self.members.len()
    }

    pub(super) fn threads(&self) -> usize {
        self.members.iter().map(|member| member.threads).sum()
    }

    /// The least that a process has, when those of a host share its memory evenly.
    pub(super) fn memory_each(&self) -> u64 {
        let share = |member: &Member| {
            member.memory_bytes
                / self.members.iter().filter(|other| other.host == member.host).count() as u64
        };
        self.members.iter().map(share).min().unwrap_or(0)
    }

    /// One that all the processes have, so that their digits agree.
    pub(super) fn instruction_set(&self, name: &str) -> Result<Isa> {
        let mut common = Isa::available();
        common.retain(|isa| {
            self.members
                .iter()
                .all(|member| member.instruction_sets.iter().any(|own| own == isa.name()))
        });
        common.iter().copied().find(|isa| name == "auto" || name == isa.name()).ok_or_else(|| {
            let names: Vec<&str> = common.iter().map(|isa| isa.name()).collect();
            let message = format!(
                "`instructionSet` is {name}, but the job's processors have only {}",
                names.join(", ")
            );
            Error::bad_option("instructionSet", message)
        })
    }

    /// Has the others carry out `order`, while this process does its own `part` of it.
    pub(super) fn together<T>(
        &self,
        order: impl FnOnce() -> Order,
        part: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.processes() > 1 {
            self.next(Some(order()));
            self.busy.store(true, Ordering::Relaxed);
        }
        let done = part()?;
        self.busy.store(false, Ordering::Relaxed);
        Ok(done)
    }

    /// What to say when a file of the first process's cannot be opened.
    pub(super) fn unshared(path: &Path, error: Error) -> Error {
        let name = path.file_name().unwrap_or_default().display();
        Error::internal(format!(
            "{name} cannot be read ({error}); all nodes need the job's folder at the same path"
        ))
    }

    fn assist(&self) -> Result<()> {
        while let Some(order) = self.next(None) {
            self.busy.store(true, Ordering::Relaxed);
            let done = match order {
                Order::Survey(order) => order.assist(self, &Control::default()),
                Order::Chains(order) => order.assist(self, &Control::default()),
            };
            done.map_err(|error| {
                error.within(format!("process {} on {}", self.comm.index(), machine::host_name()))
            })?;
            self.busy.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// The first process's order. None dismisses the others.
    fn next(&self, order: Option<Order>) -> Option<Order> {
        self.comm.barrier();
        self.comm.exchange(&order).swap_remove(0)
    }
}
