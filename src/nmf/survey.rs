//! Many runs at each of several ranks, spread over threads.
//!
//! Of each run only its outcome and a digest are kept; the factors only of each rank's best.

use std::ops::RangeInclusive;
use std::sync::Mutex;

use rayon::prelude::*;

use super::stop::ITERATIONS_PER_CHECK;
use super::{Fit, Outcome, Problem, Run, Settings, Start, fit};
use crate::control::Control;
use crate::error::{Result, counted};

pub struct Plan<'a> {
    pub ranks: RangeInclusive<usize>,
    pub runs: usize,
    pub split: Split,
    pub settings: Settings<'a>,
}

/// How the work is shared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    /// Each thread does whole runs.
    Runs,
    /// All work on one run at a time, each on its rows.
    Blocks,
}

pub struct RankSurvey<T> {
    pub rank: usize,
    /// The run of lowest objective; the first, in a tie.
    pub best: Fit,
    pub best_run: usize,
    pub outcomes: Vec<Outcome>,
    pub digests: Vec<T>,
}

impl Plan<'_> {
    pub fn total_runs(&self) -> usize {
        self.ranks.clone().count() * self.runs
    }
}

/// Under [`Split::Runs`] the problem must be whole, and not one block of several.
pub fn survey<T: Send>(
    problem: &Problem,
    plan: &Plan,
    control: &Control,
    digest: impl Fn(Run, &Fit) -> Result<T> + Sync,
) -> Result<Vec<RankSurvey<T>>> {
    let ranks: Vec<usize> = plan.ranks.clone().collect();
    let threaded = plan.split == Split::Blocks && rayon::current_num_threads() > 1;
    // Ranks take turns, so that the pace so far foretells the rest.
    let run_at =
        |at: usize| Run { rank: ranks[at % ranks.len()], number: at / ranks.len(), threaded };
    let tally = Tally { control, plan, done: Mutex::default() };
    let best: Mutex<Vec<Option<(usize, Fit)>>> = Mutex::new(vec![None; ranks.len()]);
    let do_run = |at: usize| -> Result<(usize, Outcome, T)> {
        let run = run_at(at);
        let mut fit = tally.follow(|progress| fit(problem, &plan.settings, run, progress))?;
        if !matches!(plan.settings.start, Start::Supplied { .. }) {
            fit = fit.in_sample_order();
        }
        let kept = (at, fit.outcome, digest(run, &fit)?);
        let best = &mut best.lock().expect("no panic in a survey")[at % ranks.len()];
        let order = |number: usize, fit: &Fit| (fit.outcome.objective, number);
        if best.as_ref().is_none_or(|(number, best)| order(run.number, &fit) < order(*number, best))
        {
            *best = Some((run.number, fit));
        }
        Ok(kept)
    };
    let mut finished: Vec<_> = match plan.split {
        Split::Runs => (0..plan.total_runs()).par_bridge().map(do_run).collect::<Result<_>>()?,
        Split::Blocks => (0..plan.total_runs()).map(do_run).collect::<Result<_>>()?,
    };
    finished.sort_by_key(|(at, ..)| *at);

    let best = best.into_inner().expect("no panic in a survey").into_iter().flatten();
    let mut surveys: Vec<RankSurvey<T>> = best
        .map(|(best_run, best)| RankSurvey {
            rank: best.rank(),
            best,
            best_run,
            outcomes: vec![],
            digests: vec![],
        })
        .collect();
    for (at, outcome, digest) in finished {
        surveys[at % ranks.len()].outcomes.push(outcome);
        surveys[at % ranks.len()].digests.push(digest);
    }
    Ok(surveys)
}

/// Progress over all runs, in which an unfinished run counts by its share of the iteration limit.
struct Tally<'a> {
    control: &'a Control,
    plan: &'a Plan<'a>,
    /// Finished runs, and the iterations of those under way.
    done: Mutex<(usize, usize)>,
}

impl Tally<'_> {
    fn follow(
        &self,
        run: impl FnOnce(&mut dyn FnMut(usize) -> Result<()>) -> Result<Fit>,
    ) -> Result<Fit> {
        let mut told = 0;
        let fit = run(&mut |iterations| {
            if iterations % ITERATIONS_PER_CHECK != 0 {
                return self.control.check();
            }
            told = iterations;
            self.update(|(_, iterations)| *iterations += ITERATIONS_PER_CHECK)
        })?;
        self.update(|(runs, iterations)| (*runs, *iterations) = (*runs + 1, *iterations - told))?;
        Ok(fit)
    }

    fn update(&self, change: impl FnOnce(&mut (usize, usize))) -> Result<()> {
        let mut done = self.done.lock().expect("no panic in a survey");
        change(&mut done);
        let ((runs, iterations), total) = (*done, self.plan.total_runs());
        let share = iterations as f64 / self.plan.settings.stop.max_iterations as f64;
        let threads = counted(rayon::current_num_threads(), "thread");
        let message = format!("{runs} of {} done, on {threads}", counted(total, "run"));
        self.control.report((runs as f64 + share) / total as f64, message)
    }
}
