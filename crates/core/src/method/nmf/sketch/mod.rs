//! Least-squares runs on a low-rank sketch of V, in place of V itself.
//!
//! A fit of rank k sees little beyond V's leading singular vectors. So a randomised subspace
//! iteration (Halko et al. 2011) finds V ~ A B' once, with a few dozen columns in A (genes) and B
//! (samples). A run then costs two small dense products an iteration, and only the pooled result is
//! polished on V.

mod run;
#[cfg(test)]
mod tests;

use nalgebra::DMatrix;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::factors::{Factors, widened};
use super::fit::{Fit, finish};
use super::objective::Objective;
use super::problem::Problem;
use super::settings::FitSettings;
use super::solver::{Solver, times};
use super::start;
use super::stop::Ending;
use super::sums::Sum;
use crate::control::Control;
use crate::error::Result;
use crate::kernel::Loss;
use crate::matrix::Dense;
use crate::stats::{normal, random_stream};
pub(in crate::method) use run::TiledSketch;

/// The sketch has this many columns more than the highest rank. With fewer, weak factors have
/// nowhere else to go, and seem more stable than they are.
const SPARE_COLUMNS: usize = 16;
/// Each pass multiplies a direction by its squared singular value. The weakest programs of real
/// cells lie only a little above the noise, and take this many to come out.
const PASSES: usize = 6;
/// The runs end near an optimum of V, which so few exact iterations reach.
const POLISHING_ITERATIONS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Sketch {
    /// A, with a row for every gene.
    genes: Dense,
    /// B, or a weighted draw of its rows.
    samples: Dense,
    /// What the sketch leaves of V's sum of squares, in the units of A B'.
    residual: f64,
    /// V is this many times A B'.
    scale: f64,
}

impl Sketch {
    /// Past this many samples, a weighted draw of so many stands for all in the runs.
    pub const MOST_SAMPLES: usize = 4096;

    /// None where V is so small that a sketch would save little, or has missing cells.
    pub fn of(
        problem: &Problem,
        highest_rank: usize,
        threaded: bool,
        control: &Control,
    ) -> Result<Option<Self>> {
        // Whole vectors cost no more, and a rank alone then has the sketch that it has in a range.
        let columns = (highest_rank + SPARE_COLUMNS).next_multiple_of(16);
        if problem.has_missing || problem.width() < 4 * columns {
            return Ok(None);
        }
        let mut probe =
            Factors::new(problem, Objective::unpenalised(Loss::Frobenius), columns, threaded);
        let mut random = random_stream(0, 0, 0);
        let mut directions = DMatrix::from_fn(columns, problem.width(), |_, _| normal(&mut random));
        for pass in 0..=PASSES {
            control.check()?;
            probe.short = orthonormal(&directions).iter().map(|&entry| entry as f32).collect();
            // L = V S, and the next directions are V' L.
            let totals = probe.sweep(&[Sum::Numerator], |panel| {
                panel.replace_long_by_product();
                if pass < PASSES {
                    panel.add_values_times_long();
                }
            });
            directions = DMatrix::from_vec(columns, problem.width(), totals.numerator);
        }
        let kept: f64 = probe.long_block().iter().map(|&entry| f64::from(entry).powi(2)).sum();
        let residual = (problem.sum_of_squares / problem.scale.powi(2) - kept).max(0.0);
        let (genes, samples) = probe.collect();
        Ok(Some(Self { genes, samples: summary_of(samples), residual, scale: problem.scale }))
    }
}

/// Gives the fit of V that a few exact iterations reach from `w`.
pub fn polished(problem: &Problem, w: &Dense, settings: &FitSettings) -> Fit {
    let (_, samples) = problem.oriented(&problem.long, &problem.short);
    let even = Dense::from_fn(samples.total, w.columns(), |_, _| 1.0);
    let mut factors = start::holding(problem, settings, w, &even, problem.gene_side);
    let mut solver = Solver::plain(settings.algorithm);
    for iteration in 0..2 + POLISHING_ITERATIONS {
        // H has to settle on W first, or its even start would pull W away.
        factors.objective.fixed.take_if(|_| iteration == 2);
        solver.iterate(&mut factors);
    }
    finish(factors, settings, POLISHING_ITERATIONS, Ending::StableObjective)
}

/// Gives vectors of length 1, at right angles, that span the rows of `vectors`. With X X' = U E U',
/// they are the rows of U' X / √E. A direction that is only rounding becomes zeros.
fn orthonormal(vectors: &DMatrix<f64>) -> DMatrix<f64> {
    let mut gram = DMatrix::zeros(vectors.nrows(), vectors.nrows());
    vectors.column_iter().for_each(|column| gram.syger(1.0, &column, &column, 1.0));
    let eigen = gram.symmetric_eigen();
    let least = 1e-13 * eigen.eigenvalues.max();
    let mut whitening = eigen.eigenvectors.transpose();
    for (mut row, &value) in whitening.row_iter_mut().zip(&eigen.eigenvalues) {
        row *= if value > least { value.sqrt().recip() } else { 0.0 };
    }
    times(&whitening, vectors)
}

/// Draws rows of B by their leverage (Drineas et al. 2006), and divides each by the root of its
/// chance, so that every sum of squares keeps its expected value. Each direction of B holds the same
/// share of the leverage, however few samples have it, so a rare kind of cell is kept.
fn summary_of(samples: Dense) -> Dense {
    if samples.rows() <= Sketch::MOST_SAMPLES {
        return samples;
    }
    let whitened = orthonormal(&widened(samples.values(), samples.columns()));
    let per_leverage = Sketch::MOST_SAMPLES as f64 / whitened.norm_squared();
    // One running sum spreads the draws evenly, where independent ones would leave gaps.
    let mut due: f64 = random_stream(0, 0, 1).random();
    let mut drawn = Vec::new();
    for (row, sample) in samples.each_row().zip(whitened.column_iter()) {
        let chance = (per_leverage * sample.norm_squared()).min(1.0);
        due += chance;
        if due >= 1.0 {
            due -= 1.0;
            drawn.extend(row.iter().map(|entry| entry / chance.sqrt() as f32));
        }
    }
    Dense::new(samples.columns(), drawn)
}
