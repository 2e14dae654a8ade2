//! What is kept of the units that are done, in whatever order they came.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::units::{Standing, Units};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Finished<U: Units> {
    pub digests: BTreeMap<U::Task, U::Digest>,
    /// The leading unit of each contest.
    pub winners: BTreeMap<usize, Winner<U>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Winner<U: Units> {
    pub task: U::Task,
    pub whole: U::Whole,
    cost: f64,
}

impl<U: Units> Finished<U> {
    /// Gives what is kept of the winner, where all units were in one contest.
    pub fn into_best(mut self) -> U::Whole {
        self.winners.pop_first().expect("at least one unit").1.whole
    }

    /// Reads the units that a journal holds. A record is a task, its digest, and its whole result
    /// if it led at the time.
    pub(super) fn resume(journal: Option<&Journal>) -> Self {
        let mut finished = Self { digests: BTreeMap::new(), winners: BTreeMap::new() };
        for (task, digest, whole) in journal.into_iter().flat_map(Journal::read) {
            finished.add(task, digest, whole);
        }
        // Where a leader's record is lost, a unit that it beat may have to be done again.
        let mut digests = std::mem::take(&mut finished.digests);
        digests.retain(|task, digest| !finished.would_lead(task, digest));
        Self { digests, ..finished }
    }

    pub(super) fn would_lead(&self, task: &U::Task, digest: &U::Digest) -> bool {
        U::standing(task, digest).is_some_and(|standing| self.is_beaten(standing, task))
    }

    pub(super) fn add(&mut self, task: U::Task, digest: U::Digest, whole: Option<U::Whole>) {
        if let Some((Standing { contest, cost }, whole)) = U::standing(&task, &digest).zip(whole) {
            self.offer(contest, Winner { task: task.clone(), whole, cost });
        }
        self.digests.insert(task, digest);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.digests.extend(other.digests);
        for (contest, winner) in other.winners {
            self.offer(contest, winner);
        }
    }

    fn offer(&mut self, contest: usize, rival: Winner<U>) {
        if self.is_beaten(Standing { contest, cost: rival.cost }, &rival.task) {
            self.winners.insert(contest, rival);
        }
    }

    fn is_beaten(&self, rival: Standing, task: &U::Task) -> bool {
        self.winners.get(&rival.contest).is_none_or(|winner| {
            rival.cost.total_cmp(&winner.cost).then_with(|| task.cmp(&winner.task)).is_lt()
        })
    }
}
