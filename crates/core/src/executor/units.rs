//! What the executor needs to know of a piece of work.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::checkpoint::Checkpoint;
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;

/// What can be sent to another process, and saved.
pub trait Portable: Serialize + DeserializeOwned + Send {}

impl<T: Serialize + DeserializeOwned + Send> Portable for T {}

/// All that a process needs to do any of the units. The first process sends it to the others.
pub trait Units: Portable + Sync {
    /// What a unit is called in the progress message, and several: "try", "tries".
    const NOUNS: [&'static str; 2];

    /// What tells one unit from the others, such as the number of its random stream.
    type Task: Portable + Sync + Clone + Ord;
    /// What is kept of every unit.
    type Digest: Portable;
    /// What is kept only of the winner of each contest.
    type Whole: Portable;

    /// Loads what the units share, once in each process, and gives the function that does one.
    /// `comm` has the processes that work on a unit together.
    fn prepare<'a>(&'a self, comm: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a>;

    fn standing(_task: &Self::Task, _digest: &Self::Digest) -> Option<Standing> {
        None
    }

    /// Whether all threads and processes work on one unit at a time.
    fn is_joint(&self) -> bool {
        false
    }

    /// What decides the digits besides the job's input and options, such as an instruction set.
    fn variant(&self) -> String {
        String::new()
    }
}

pub trait DoUnit<U: Units>: Fn(Unit<U::Task>) -> Result<(U::Digest, U::Whole)> + Sync {}

impl<U: Units, F: Fn(Unit<U::Task>) -> Result<(U::Digest, U::Whole)> + Sync> DoUnit<U> for F {}

pub struct Unit<'a, Task> {
    pub task: Task,
    /// Reports the progress of this unit alone, from 0 to 1.
    pub control: Control,
    /// Whether some threads have no unit of their own, and could help.
    pub has_spare_threads: bool,
    /// A unit that may take long saves its state here.
    pub checkpoint: &'a Checkpoint<'a>,
}

/// In each contest the lowest cost wins, and in a tie the first task.
#[derive(Clone, Copy)]
pub struct Standing {
    pub contest: usize,
    pub cost: f64,
}

/// Cuts `0..count` into at most `most` batches, and gives each one's start and end as a task.
pub fn batches(count: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let size = count.div_ceil(most);
    (0..count).step_by(size).map(move |first| (first, count.min(first + size)))
}
