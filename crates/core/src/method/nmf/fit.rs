//! One factorisation, from its start to factors in the data's own units.

use serde::{Deserialize, Serialize};

use super::factors::{Factors, smoothed};
use super::penalty::{Penalties, Penalty};
use super::problem::Problem;
use super::runaway::with_runaways_guessed;
use super::settings::{FitSettings, Run, Scaling, StopRule};
use super::solver::Solver;
use super::start;
use super::stop::{Ending, iterate_until};
use crate::error::Result;
use crate::executor::Checkpoint;
use crate::matrix::Dense;

/// A fit that runs away in missing cells is done again at most this often, which bounds its time.
const MOST_REFITS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// W, genes x rank.
    pub genes: Dense,
    /// H transposed, samples x rank.
    pub samples: Dense,
    /// The theta of nsNMF, and otherwise 0.
    pub smoothing: f64,
    pub convergence: Convergence,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// The loss plus the penalties, in the units of V.
    pub objective: f64,
    /// |V - WH| / |V|, over the observed cells.
    pub relative_error: f64,
    pub iterations: usize,
    pub ending: Ending,
}

/// Does one run. `progress` hears the number of iterations done, and ends the run by failing.
pub fn fit(
    problem: &Problem,
    settings: &FitSettings,
    run: Run,
    progress: impl FnMut(usize) -> Result<()>,
) -> Result<Fit> {
    fit_resuming(problem, settings, run, &Checkpoint::none(), progress)
}

/// Does one run like [`fit`], from wherever an earlier attempt at it had got to.
pub fn fit_resuming(
    problem: &Problem,
    settings: &FitSettings,
    run: Run,
    checkpoint: &Checkpoint,
    mut progress: impl FnMut(usize) -> Result<()>,
) -> Result<Fit> {
    let mut factors = start::begin(problem, settings, run);
    let (mut iterations, mut ending) = iterate(&mut factors, settings, checkpoint, &mut progress)?;
    // Whoever turns the stopping rule off wants just so many of the published updates.
    let is_guarded = !matches!(settings.stop.rule, StopRule::Never);
    let mut guessed = is_guarded.then(|| with_runaways_guessed(problem, &factors)).flatten();
    for _ in 0..MOST_REFITS {
        let Some(problem) = guessed.take() else { break };
        let mut refit = Factors::new(&problem, factors.objective, factors.rank, run.threaded);
        (refit.long, refit.short, refit.smoothing) =
            (factors.long, factors.short, factors.smoothing);
        let further;
        (further, ending) =
            iterate(&mut refit, settings, &Checkpoint::none(), |_| progress(iterations))?;
        iterations += further;
        guessed = with_runaways_guessed(&problem, &refit);
        (factors.long, factors.short) = (refit.long, refit.short);
    }
    Ok(finish(factors, settings, iterations, ending))
}

/// Goes on from `factors` that are near an optimum already.
pub(super) fn fit_from(
    mut factors: Factors,
    settings: &FitSettings,
    checkpoint: &Checkpoint,
    progress: impl FnMut(usize) -> Result<()>,
) -> Result<Fit> {
    // Some algorithms rescale W, which the guard of the momentum would take for a setback.
    Solver::plain(settings.algorithm).iterate(&mut factors);
    let (iterations, ending) = iterate(&mut factors, settings, checkpoint, progress)?;
    Ok(finish(factors, settings, iterations, ending))
}

/// Takes a `rough` fit on to the tolerance of the `settings`.
pub(super) fn refined(
    problem: &Problem,
    rough: &Fit,
    settings: &FitSettings,
    threaded: bool,
    checkpoint: &Checkpoint,
    progress: impl FnMut(usize) -> Result<()>,
) -> Result<Fit> {
    let left = settings.clone().after(rough.convergence.iterations);
    let factors = start::at(problem, settings, [&rough.genes, &rough.samples], threaded);
    let mut fit = fit_from(factors, &left, checkpoint, progress)?;
    fit.convergence.iterations += rough.convergence.iterations;
    Ok(fit)
}

/// Gives the number of iterations, and why they ended.
pub(super) fn iterate(
    factors: &mut Factors,
    settings: &FitSettings,
    checkpoint: &Checkpoint,
    progress: impl FnMut(usize) -> Result<()>,
) -> Result<(usize, Ending)> {
    let FitSettings { algorithm, stop, .. } = *settings;
    let solver = if settings.accelerated && algorithm.accelerates() {
        Solver::accelerated(algorithm, factors)
    } else {
        Solver::plain(algorithm)
    };
    iterate_until(factors, solver, stop, settings.effective_scaling(), checkpoint, progress)
}

/// An L1 penalty is there to make zeros, but the updates leave them at some multiple of the floor.
fn with_exact_zeros(factor: Dense, penalty: Penalty) -> Dense {
    if penalty.l1 == 0.0 {
        return factor;
    }
    let least = f32::EPSILON * factor.values().iter().copied().fold(0.0, f32::max);
    factor.map(|_, entry| if entry < least.into() { 0.0 } else { entry })
}

pub(super) fn finish(
    mut factors: Factors,
    settings: &FitSettings,
    iterations: usize,
    ending: Ending,
) -> Fit {
    let scale = factors.problem.scale;
    let relative_error = factors.relative_error();
    let value = factors.objective_value();
    let objective = factors.objective.in_units_of_data(value, scale);

    let (genes, samples) = factors.collect();
    let Penalties { w, h } = settings.penalties;
    let (genes, samples) = (with_exact_zeros(genes, w), with_exact_zeros(samples, h));
    let divisors = match settings.effective_scaling() {
        Scaling::UnitSum => genes.column_sums(),
        Scaling::Raw => vec![scale.sqrt().recip(); factors.rank],
    };
    Fit {
        genes: genes.map(|a, entry| if entry > 0.0 { entry / divisors[a] } else { 0.0 }),
        samples: samples.map(|a, entry| {
            // What is not zero must not become so, however small the units.
            if entry > 0.0 {
                (entry * divisors[a] * scale).max(f32::MIN_POSITIVE.into())
            } else {
                0.0
            }
        }),
        smoothing: factors.smoothing,
        convergence: Convergence { objective, relative_error, iterations, ending },
    }
}

impl Fit {
    pub fn rank(&self) -> usize {
        self.genes.columns()
    }

    /// Gives W S, whose product with H is the model. Without smoothing it is W.
    pub fn basis(&self) -> Dense {
        Dense::new(self.rank(), smoothed(self.genes.values(), self.rank(), self.smoothing).into())
    }

    /// Gives each sample's largest factor; none for a sample with nothing in it.
    pub fn clusters(&self) -> Vec<Option<usize>> {
        self.samples.leading_columns()
    }

    /// Gives the same model, with each column of W summing to 1.
    pub fn with_unit_sums(&self) -> Fit {
        let sums = self.genes.column_sums();
        if sums.iter().all(|sum| (sum - 1.0).abs() < 1e-6) {
            return self.clone();
        }
        let genes = self.genes.map(|a, entry| entry / sums[a].max(f64::MIN_POSITIVE));
        Fit { genes, samples: self.samples.map(|a, entry| entry * sums[a]), ..*self }
    }

    /// Numbers the factors by their first samples, so that other seeds give the same numbers.
    pub fn in_sample_order(&self) -> Fit {
        let clusters = self.clusters();
        let mut order: Vec<usize> = (0..self.rank()).collect();
        order.sort_by_key(|&a| clusters.iter().position(|&c| c == Some(a)).unwrap_or(usize::MAX));
        self.reordered(&order)
    }

    /// Gives the fit with just these factors, in this order.
    pub fn reordered(&self, order: &[usize]) -> Fit {
        let reorder =
            |rows: &Dense| Dense::from_fn(rows.rows(), order.len(), |i, a| rows[(i, order[a])]);
        Fit { genes: reorder(&self.genes), samples: reorder(&self.samples), ..*self }
    }
}
