//! One factorisation, from its start to factors in the data's own units.

use serde::{Deserialize, Serialize};

use super::factors::{Factors, smoothed};
use super::stop::{ITERATIONS_PER_CHECK, Watch};
use super::{Algorithm, Ending, Problem, Start, Stop, start};
use crate::error::Result;
use crate::kernel::Loss;
use crate::matrix::Dense;

/// What all the runs of a job share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitSettings {
    pub algorithm: Algorithm,
    /// Counts only if the algorithm smooths.
    pub smoothing: f64,
    pub start: Start,
    pub stop: Stop,
    pub scaling: Scaling,
    pub seed: u64,
}

/// W H does not say how a factor's size is shared between W and H, yet clusters are read from H.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scaling {
    /// Each column of W sums to 1, so H is how much of each sample a factor explains.
    UnitSum,
    /// As the updates left them.
    Raw,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub rank: usize,
    /// From 0.
    pub number: usize,
    /// Whether threads share its passes over V. The result is the same.
    pub threaded: bool,
}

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
    pub objective: f64,
    /// |V - WH| / |V|, over the observed cells.
    pub relative_error: f64,
    pub iterations: usize,
    pub ending: Ending,
}

/// `progress` hears the number of iterations done, and ends the run by failing.
pub fn fit(
    problem: &Problem,
    settings: &FitSettings,
    run: Run,
    mut progress: impl FnMut(usize) -> Result<()>,
) -> Result<Fit> {
    let mut factors = start::begin(problem, settings, run);
    factors.smoothing = if settings.algorithm.smooths() { settings.smoothing } else { 0.0 };
    let mut iterate = settings.algorithm.solver();
    let mut watch = Watch::default();
    let (mut iterations, mut ending) = (0, None);
    while ending.is_none() && iterations < settings.stop.max_iterations {
        iterate(&mut factors);
        iterations += 1;
        if iterations % ITERATIONS_PER_CHECK == 0 {
            ending = watch.check(&mut factors, settings);
        }
        progress(iterations)?;
    }
    Ok(finish(factors, settings, iterations, ending.unwrap_or(Ending::IterationLimit)))
}

fn finish(mut factors: Factors, settings: &FitSettings, iterations: usize, ending: Ending) -> Fit {
    let Problem { scale, sum_of_squares, .. } = *factors.problem;
    let squares = factors.loss(Loss::Frobenius) * scale * scale;
    let objective = match settings.algorithm.loss() {
        Loss::KullbackLeibler => factors.loss(Loss::KullbackLeibler).max(0.0) * scale,
        Loss::Frobenius => squares,
    };
    let relative_error = (2.0 * squares / sum_of_squares).sqrt();

    let (genes, samples) = factors.collect();
    let divisors = match settings.scaling {
        Scaling::UnitSum => genes.column_sums(),
        Scaling::Raw => vec![scale.sqrt().recip(); factors.rank],
    };
    Fit {
        genes: genes.map(|a, entry| if entry > 0.0 { entry / divisors[a] } else { 0.0 }),
        samples: samples.map(|a, entry| {
            // Only a sample that was left out may be all zero, however small the units.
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

    /// W S, whose product with H is the model. Without smoothing it is W.
    pub fn basis(&self) -> Dense {
        Dense::new(self.rank(), smoothed(self.genes.values(), self.rank(), self.smoothing).into())
    }

    /// Each sample's largest factor; none for a sample with nothing in it.
    pub fn clusters(&self) -> Vec<Option<usize>> {
        self.samples.leading_columns()
    }

    /// The same model, with each column of W summing to 1.
    pub fn with_unit_sums(&self) -> Fit {
        let sums = self.genes.column_sums();
        if sums.iter().all(|sum| (sum - 1.0).abs() < 1e-6) {
            return self.clone();
        }
        let genes = self.genes.map(|a, entry| entry / sums[a]);
        Fit { genes, samples: self.samples.map(|a, entry| entry * sums[a]), ..*self }
    }

    /// Numbers the factors by their first samples, so that other seeds give the same numbers.
    pub fn in_sample_order(&self) -> Fit {
        let clusters = self.clusters();
        let mut order: Vec<usize> = (0..self.rank()).collect();
        order.sort_by_key(|&a| clusters.iter().position(|&c| c == Some(a)).unwrap_or(usize::MAX));
        let reorder =
            |rows: &Dense| Dense::from_fn(rows.rows(), order.len(), |i, a| rows[(i, order[a])]);
        Fit { genes: reorder(&self.genes), samples: reorder(&self.samples), ..*self }
    }
}
