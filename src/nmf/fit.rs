//! One factorisation, from its start to factors in the data's own units.

use serde::{Deserialize, Serialize};

use super::factors::Factors;
use super::stop::{ITERATIONS_PER_CHECK, Watch};
use super::{Algorithm, Ending, Problem, Stop, random_stream, start};
use crate::error::Result;
use crate::kernel::Loss;
use crate::matrix::Dense;

/// What all the runs of a job share.
#[derive(Clone, Copy)]
pub struct Settings {
    pub algorithm: &'static Algorithm,
    pub stop: Stop,
    pub scaling: Scaling,
    pub seed: u64,
}

/// W H does not say how a factor's size is shared between W and H, yet clusters are read from H.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub objective: f64,
    /// |V - WH| / |V|, over the observed cells.
    pub relative_error: f64,
    pub iterations: usize,
    pub ending: Ending,
}

/// `progress` hears the number of iterations done, and ends the run by failing.
pub fn fit(
    problem: &Problem,
    settings: &Settings,
    run: Run,
    mut progress: impl FnMut(usize) -> Result<()>,
) -> Result<Fit> {
    let stream = random_stream(settings.seed, run.rank, run.number);
    let mut factors = start::random(problem, stream, run.rank, run.threaded);
    let mut watch = Watch::default();
    let (mut iterations, mut ending) = (0, None);
    while ending.is_none() && iterations < settings.stop.max_iterations {
        (settings.algorithm.iterate)(&mut factors);
        iterations += 1;
        if iterations % ITERATIONS_PER_CHECK == 0 {
            ending = watch.check(&mut factors, settings);
        }
        progress(iterations)?;
    }
    Ok(finish(factors, settings, iterations, ending.unwrap_or(Ending::IterationLimit)))
}

fn finish(mut factors: Factors, settings: &Settings, iterations: usize, ending: Ending) -> Fit {
    let Problem { scale, sum_of_squares, .. } = *factors.problem;
    let squares = factors.loss(Loss::Frobenius) * scale * scale;
    let objective = match settings.algorithm.loss {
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
        samples: samples.map(|a, entry| entry * divisors[a] * scale),
        outcome: Outcome { objective, relative_error, iterations, ending },
    }
}

impl Fit {
    pub fn rank(&self) -> usize {
        self.genes.columns()
    }

    /// Each sample's largest factor; none for a sample with nothing in it.
    pub fn clusters(&self) -> Vec<Option<usize>> {
        let cluster = |row: &[f32]| Some(largest(row.iter())).filter(|&factor| row[factor] > 0.0);
        self.samples.each_row().map(cluster).collect()
    }

    /// Numbers the factors by their first samples, so that other seeds give the same numbers.
    pub fn in_sample_order(&self) -> Fit {
        let clusters = self.clusters();
        let mut order: Vec<usize> = (0..self.rank()).collect();
        order.sort_by_key(|&a| clusters.iter().position(|&c| c == Some(a)).unwrap_or(usize::MAX));
        let reorder =
            |rows: &Dense| Dense::from_fn(rows.rows(), order.len(), |i, a| rows[(i, order[a])]);
        Fit { genes: reorder(&self.genes), samples: reorder(&self.samples), outcome: self.outcome }
    }
}

/// The position of the largest; the first, in a tie.
pub(super) fn largest<T: PartialOrd>(values: impl Iterator<Item = T>) -> usize {
    let larger = values.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
    larger.map_or(0, |(at, _)| at)
}
