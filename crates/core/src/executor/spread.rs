//! Deals the units that are left to processes and threads, and gathers what they give.

use std::any::type_name;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::finished::Finished;
use super::journal::Journal;
use super::saved::Saved;
use super::tally::Tally;
use super::team::{Team, UnitKind};
use super::units::{DoUnit, Unit, Units};
use crate::comm::{Alone, Comm};
use crate::control::Control;
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Executor<'a> {
    pub team: &'a Team<'a>,
    /// The folder of saved work, which is already claimed for this job.
    pub saved: Option<&'a Saved>,
}

/// What every process is told besides the units.
#[derive(Serialize, Deserialize)]
struct Order<Task> {
    /// The tasks that are left, in the order in which to start them.
    tasks: Vec<Task>,
    resumed: usize,
    journal: Option<Journal>,
}

/// Gives what a [`Team`] needs to be able to share units of this type.
pub const fn unit_kind<U: Units>() -> UnitKind {
    UnitKind { name: type_name::<U>, assist: assist::<U> }
}

impl Executor<'_> {
    /// Does each of `tasks` that no earlier attempt has saved. They are all different.
    pub fn run<U: Units>(
        &self,
        units: &U,
        tasks: impl IntoIterator<Item = U::Task>,
        control: &Control,
    ) -> Result<Finished<U>> {
        let kind = self.team.kind(type_name::<U>());
        let journal = self.journal(units)?;
        let mut finished = Finished::resume(journal.as_ref());
        let tasks = tasks.into_iter().filter(|task| !finished.digests.contains_key(task)).collect();
        let order = Order { tasks, resumed: finished.digests.len(), journal };
        if order.tasks.is_empty() {
            return Ok(finished);
        }
        let comm = self.team.comm;
        let parts = if comm.processes() > 1 && (order.tasks.len() > 1 || units.is_joint()) {
            self.team.together(kind, || {
                comm.send_to_all(&(units, &order));
                do_share(units, order, comm, control)
            })?
        } else {
            do_share(units, order, &Alone, control)?
        };
        for part in parts {
            finished.merge(part?);
        }
        Ok(finished)
    }

    /// Does at most `total` units, each of whose tasks follows from the results before it. They
    /// cannot be spread, but `work` can be replayed from the saved ones.
    pub fn run_in_turn<U: Units<Whole = ()>, T>(
        &self,
        units: &U,
        total: usize,
        control: &Control,
        work: impl FnOnce(&mut dyn FnMut(U::Task) -> Result<U::Digest>) -> Result<T>,
    ) -> Result<T> {
        let mut journal = self.journal(units)?;
        let mut saved = Finished::<U>::resume(journal.as_ref()).digests;
        let tally = Tally::new(control, U::NOUNS, total, saved.len(), 1);
        let do_unit = units.prepare(&Alone)?;
        let mut next = |task: U::Task| {
            if let Some(digest) = saved.remove(&task) {
                return Ok(digest);
            }
            let checkpoint = &Checkpoint::none();
            let unit =
                |control| Unit { task: task.clone(), control, has_spare_threads: true, checkpoint };
            let (digest, ()) = tally.count(|control| do_unit(unit(control)))?;
            if let Some(journal) = &mut journal {
                journal.append(&(&task, &digest, None::<()>))?;
            }
            Ok(digest)
        };
        tally.watch(|| work(&mut next))
    }

    fn journal<U: Units>(&self, units: &U) -> Result<Option<Journal>> {
        let processes = if units.is_joint() { self.team.processes() } else { 1 };
        let stage = format!("{} {} {processes}", type_name::<U>(), units.variant());
        self.saved.map(|saved| saved.journal(&stage)).transpose()
    }
}

fn assist<U: Units>(comm: &dyn Comm) -> Result<()> {
    let (units, order): (U, Order<U::Task>) = comm.receive_from_first();
    do_share(&units, order, comm, &Control::default())?;
    Ok(())
}

/// Does this process's share. The first process gets everyone's results, or refusals.
fn do_share<U: Units>(
    units: &U,
    order: Order<U::Task>,
    comm: &dyn Comm,
    control: &Control,
) -> Result<Vec<Result<Finished<U>>>> {
    let Order { tasks, resumed, journal } = order;
    let is_joint = units.is_joint();
    let (within_unit, across_units): (&dyn Comm, &dyn Comm) =
        if is_joint { (comm, &Alone) } else { (&Alone, comm) };
    // Joint units give every process the same, so one saves them.
    let saves_units = within_unit.index() == 0;
    let tally = Tally::new(control, U::NOUNS, tasks.len() + resumed, resumed, comm.processes());
    let local_tasks = dealt(&tasks, across_units);
    let threads = rayon::current_num_threads();
    let has_spare_threads = threads > 1 && (is_joint || local_tasks.len() < threads);

    let shared = Mutex::new((Finished::<U>::resume(None), journal));
    let kept = || shared.lock().expect("no panic in a unit");
    let do_task = |do_unit: &dyn DoUnit<U>, task: &U::Task| -> Result<()> {
        let path = |journal: &Journal| journal.checkpoint_path(task, within_unit.index());
        let checkpoint = &Checkpoint::new(kept().1.as_ref().map(path), within_unit);
        let unit = |control| Unit { task: task.clone(), control, has_spare_threads, checkpoint };
        let (digest, whole) = tally.count(|control| do_unit(unit(control)))?;
        let (finished, journal) = &mut *kept();
        let whole = finished.would_lead(task, &digest).then_some(whole);
        if let Some(journal) = journal.as_mut().filter(|_| saves_units) {
            journal.append(&(task, &digest, &whole))?;
        }
        checkpoint.discard();
        finished.add(task.clone(), digest, whole);
        Ok(())
    };
    let do_local_tasks = || {
        if local_tasks.is_empty() {
            return Ok(());
        }
        let do_unit = units.prepare(within_unit)?;
        if is_joint {
            // MPI is called from this thread alone.
            local_tasks.iter().try_for_each(|task| do_task(&do_unit, task))
        } else {
            on_each_thread(&local_tasks, |task| do_task(&do_unit, task))
        }
    };
    let refusal = tally.watch(|| tally.alongside(across_units, do_local_tasks))?;
    let (finished, _) = shared.into_inner().expect("no panic in a unit");
    Ok(across_units.collect_on_first(refusal.map_or(Ok(finished), Err)))
}

/// Gives this process's tasks. They are dealt in sorted order, so that each process gets its share
/// of every kind, such as every rank.
fn dealt<'a, Task: Ord>(tasks: &'a [Task], comm: &dyn Comm) -> Vec<&'a Task> {
    let sorted = BTreeSet::from_iter(tasks);
    let local_tasks: BTreeSet<&Task> =
        sorted.into_iter().skip(comm.index()).step_by(comm.processes()).collect();
    tasks.iter().filter(|task| local_tasks.contains(task)).collect()
}

/// A thread holds one unit at a time, which bounds the memory. Once no task is left it is free to
/// help with the others' parallel loops.
fn on_each_thread<Task: Sync>(
    tasks: &[Task],
    do_task: impl Fn(&Task) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let endings = rayon::broadcast(|_| {
        while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
            do_task(task).inspect_err(|_| next.store(tasks.len(), Ordering::Relaxed))?;
        }
        Ok(())
    });
    endings.into_iter().collect()
}
