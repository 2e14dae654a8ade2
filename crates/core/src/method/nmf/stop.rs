//! Iterating until a rule says that the run has ended.

use serde::{Deserialize, Serialize};

use super::algorithm::Algorithm;
use super::factors::Factors;
use super::problem::Side;
use super::settings::{Scaling, Stop, StopRule};
use super::solver::{Check, Solver};
use crate::error::Result;
use crate::executor::Checkpoint;
use crate::kernel::Loss;
use crate::matrix::largest;

/// A check takes a pass over V of its own, so it comes only after this many iterations.
pub const ITERATIONS_PER_CHECK: usize = 10;

/// On data of mean 1, an objective this small for each cell is f32's rounding, so the fit is exact.
const EXACT: f64 = 1e-13;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    StableClusters,
    StableObjective,
    IterationLimit,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Ending::StableClusters => "connectivity",
            Ending::StableObjective => "objective",
            Ending::IterationLimit => "max-iterations",
        }
    }
}

/// Iterates until `stop` is met. Gives the number of iterations, and why they ended. Every process
/// gets the same answer.
pub fn iterate_until(
    factors: &mut Factors,
    mut solver: Solver,
    stop: Stop,
    scaling: Scaling,
    checkpoint: &Checkpoint,
    mut progress: impl FnMut(usize) -> Result<()>,
) -> Result<(usize, Ending)> {
    let wants_objective = matches!(stop.rule, StopRule::Objective { .. });
    let mut history = History::default();
    let mut done = 0;
    if let Some(saved) = checkpoint.load() {
        (done, (factors.long, factors.short, solver, history)) = saved;
    }
    for iteration in done + 1..=stop.max_iterations {
        solver.iterate(factors);
        progress(iteration)?;
        if iteration % ITERATIONS_PER_CHECK != 0 {
            continue;
        }
        let check = solver.check(factors, wants_objective);
        match stop.rule {
            _ if check == Check::Undone => {}
            StopRule::Connectivity { checks } => {
                if history.checks_without_change(factors, scaling) > checks {
                    return Ok((iteration, Ending::StableClusters));
                }
            }
            StopRule::Objective { tolerance } => {
                if history.objective_has_settled(factors, check, tolerance) {
                    return Ok((iteration, Ending::StableObjective));
                }
            }
            StopRule::Never => {}
        }
        checkpoint.offer(iteration, &(&factors.long, &factors.short, &solver, &history))?;
    }
    if !stop.max_iterations.is_multiple_of(ITERATIONS_PER_CHECK) {
        solver.check(factors, false);
    }
    Ok((stop.max_iterations, Ending::IterationLimit))
}

/// Fits one side with the other held fixed, which is a convex problem for each row. Gives the
/// number of iterations, and why they ended.
pub fn fit_free_side(
    factors: &mut Factors,
    stop: Stop,
    progress: impl FnMut(usize) -> Result<()>,
) -> Result<(usize, Ending)> {
    let algorithm = match factors.objective.loss {
        Loss::KullbackLeibler => Algorithm::Kl,
        Loss::Frobenius if factors.problem.has_missing => Algorithm::Frobenius,
        Loss::Frobenius => {
            // One exact step reaches the minimum.
            Solver::plain(Algorithm::Als).iterate(factors);
            return Ok((1, Ending::StableObjective));
        }
    };
    let solver = Solver::plain(algorithm);
    iterate_until(factors, solver, stop, Scaling::Raw, &Checkpoint::none(), progress)
}

/// What one run's checks have seen so far.
#[derive(Default, Serialize, Deserialize)]
struct History {
    clusters: Option<Vec<usize>>,
    unchanged: usize,
    /// Whether the objective fell by no more than the tolerance before the last check.
    was_quiet: bool,
}

impl History {
    fn checks_without_change(&mut self, factors: &mut Factors, scaling: Scaling) -> usize {
        let clusters = Some(local_clusters(factors, scaling));
        let mut changed = [f64::from(clusters != self.clusters)];
        factors.problem.comm.sum(&mut changed);
        self.clusters = clusters;
        self.unchanged = if changed[0] > 0.0 { 0 } else { self.unchanged + 1 };
        self.unchanged
    }

    fn objective_has_settled(&mut self, factors: &Factors, check: Check, tolerance: f64) -> bool {
        let exact = EXACT * factors.problem.cells();
        match check {
            Check::Plain { after, .. } | Check::Kept { after, .. } if after <= exact => true,
            Check::Plain { before: Some(before), after } => {
                // With one side fixed nothing is rescaled, so a rise can only be rounding.
                let change = if factors.objective.fixed.is_some() {
                    before - after
                } else {
                    (before - after).abs()
                };
                change <= tolerance * before
            }
            // One quiet check may only mean that the momentum has just been restarted.
            Check::Kept { before, after } => {
                let is_quiet = before - after <= tolerance * before;
                std::mem::replace(&mut self.was_quiet, is_quiet) && is_quiet
            }
            Check::Stuck => true,
            Check::Plain { before: None, .. } | Check::Unmeasured | Check::Undone => false,
        }
    }
}

/// Gives the cluster of each sample whose row of H' this process holds.
fn local_clusters(factors: &mut Factors, scaling: Scaling) -> Vec<usize> {
    let weights = match scaling {
        Scaling::UnitSum => factors.gene_sums(),
        Scaling::Raw => vec![1.0; factors.rank],
    };
    let weigh = |(entry, weight): (f32, &f64)| f64::from(entry) * weight;
    if factors.problem.gene_side == Side::Long {
        let rows = factors.short.chunks_exact(factors.rank);
        rows.map(|row| largest(row.iter().copied().zip(&weights).map(weigh))).collect()
    } else {
        let rows = 0..factors.problem.block.len();
        rows.map(|i| largest(factors.long_row(i).zip(&weights).map(weigh))).collect()
    }
}
