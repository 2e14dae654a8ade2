//! Many runs at each of several ranks, spread over processes and threads.
//!
//! Of each run only its outcome and a digest are kept; the factors only of each rank's best.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tally::Tally;
use super::{Convergence, Fit, FitSettings, Problem, Run, Start, fit};
use crate::comm::{Alone, Comm};
use crate::control::Control;
use crate::error::Result;
use crate::executor::Journal;

pub struct Plan<'a> {
    pub ranks: RangeInclusive<usize>,
    pub runs: usize,
    pub split: Split,
    /// The folder where finished runs are saved, and taken from.
    pub journal: Option<&'a Path>,
    pub settings: FitSettings,
}

/// How the work is shared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    /// Each process holds the whole matrix, and does whole runs.
    Runs,
    /// All work on one run at a time, each on its rows.
    Blocks,
}

pub struct RankSurvey<T> {
    pub rank: usize,
    /// The run of lowest objective; the first, in a tie.
    pub best: Fit,
    pub best_run: usize,
    pub outcomes: Vec<Convergence>,
    pub digests: Vec<T>,
}

/// Finished runs, in whatever order they came.
#[derive(Serialize, Deserialize)]
struct Harvest<T> {
    /// By rank and number.
    runs: BTreeMap<(usize, usize), (Convergence, T)>,
    /// By rank: its number and factors.
    best: BTreeMap<usize, (usize, Fit)>,
}

/// Only the first process gets the result. Under [`Split::Runs`] each one's problem is whole.
pub fn survey<T: Send + Serialize + DeserializeOwned>(
    problem: &Problem,
    plan: &Plan,
    comm: &dyn Comm,
    control: &Control,
    digest: impl Fn(Run, &Fit) -> Result<T> + Sync,
) -> Result<Vec<RankSurvey<T>>> {
    let sharing = if plan.split == Split::Runs { comm } else { &Alone };
    // Ranks take turns, so that the pace so far foretells the rest; and each process gets its share
    // of every rank.
    let all = (0..plan.runs).flat_map(|number| plan.ranks.clone().map(move |rank| (rank, number)));
    let is_own = |&(rank, number): &(usize, usize)| {
        ((rank - plan.ranks.start()) * plan.runs + number) % sharing.processes() == sharing.index()
    };
    // Under blocks all processes have the same runs, so one saves them.
    let journal =
        plan.journal.filter(|_| plan.split == Split::Runs || comm.index() == 0).map(Journal::new);
    let harvest = Harvest::resume(journal.as_ref().filter(|_| comm.index() == 0));
    let done = comm.exchange(&harvest.runs.keys().copied().collect::<BTreeSet<_>>()).swap_remove(0);
    let own: Vec<(usize, usize)> = all.filter(is_own).filter(|run| !done.contains(run)).collect();
    let threads = rayon::current_num_threads();
    let one_by_one = plan.split == Split::Blocks || own.len() < threads;

    let tally = Tally::new(control, plan, comm.processes(), done.len());
    let harvest = Mutex::new((harvest, journal));
    let do_run = |&(rank, number): &(usize, usize)| {
        let run = Run { rank, number, threaded: one_by_one && threads > 1 };
        let mut fit = tally.follow(|progress| fit(problem, &plan.settings, run, progress))?;
        if !matches!(plan.settings.start, Start::Supplied { .. }) {
            fit = fit.in_sample_order();
        }
        let kept = (fit.convergence, digest(run, &fit)?);
        let (harvest, journal) = &mut *harvest.lock().expect("no panic in a survey");
        let factors = harvest.is_beaten_by(rank, number, &fit.convergence).then_some(&fit);
        journal
            .as_mut()
            .map(|journal| journal.append(&((rank, number), &kept, factors)))
            .transpose()?;
        harvest.runs.insert((rank, number), kept);
        harvest.offer(number, fit);
        Ok(())
    };
    tally.alongside(sharing, || match one_by_one {
        true => own.iter().try_for_each(do_run),
        false => own.iter().par_bridge().try_for_each(do_run),
    })?;
    let harvests = sharing.collect_on_first(harvest.into_inner().expect("no panic in a survey").0);
    Ok(harvests.into_iter().reduce(Harvest::merge).map_or_else(Vec::new, Harvest::into_ranks))
}

impl<T> Harvest<T> {
    fn resume(journal: Option<&Journal>) -> Self
    where
        T: DeserializeOwned,
    {
        let mut harvest = Self { runs: BTreeMap::new(), best: BTreeMap::new() };
        for (run, kept, fit) in
            journal.into_iter().flat_map(Journal::read::<((usize, usize), _, Option<Fit>)>)
        {
            harvest.runs.insert(run, kept);
            fit.into_iter().for_each(|fit| harvest.offer(run.1, fit));
        }
        // Only a leading run's factors are saved. Where those are lost, another must be done again.
        let mut runs = std::mem::take(&mut harvest.runs);
        runs.retain(|&(rank, number), (outcome, _)| !harvest.is_beaten_by(rank, number, outcome));
        Self { runs, ..harvest }
    }

    fn is_beaten_by(&self, rank: usize, number: usize, outcome: &Convergence) -> bool {
        let beats = |(other, best): &(usize, Fit)| {
            (outcome.objective, number) < (best.convergence.objective, *other)
        };
        self.best.get(&rank).is_none_or(beats)
    }

    fn offer(&mut self, number: usize, fit: Fit) {
        if self.is_beaten_by(fit.rank(), number, &fit.convergence) {
            self.best.insert(fit.rank(), (number, fit));
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.runs.extend(other.runs);
        other.best.into_values().for_each(|(number, fit)| self.offer(number, fit));
        self
    }

    fn into_ranks(mut self) -> Vec<RankSurvey<T>> {
        let survey = |(rank, (best_run, best))| {
            let higher = self.runs.split_off(&(rank + 1, 0));
            let (outcomes, digests) =
                std::mem::replace(&mut self.runs, higher).into_values().unzip();
            RankSurvey { rank, best, best_run, outcomes, digests }
        };
        self.best.into_iter().map(survey).collect()
    }
}
