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

use super::factors::{Factors, points_of, tiled, widened};
use super::fit::{Fit, finish};
use super::objective::Objective;
use super::problem::Problem;
use super::settings::FitSettings;
use super::solver::{Solver, times};
use super::stand_in::LEAST_SAVING;
use super::start;
use super::stop::Ending;
use super::sums::Sum;
use crate::kernel::{Isa, Loss, Strip};
use crate::matrix::Dense;
use crate::stats::{normal, random_stream, weighted_draw};
use run::{dot, inner_products};

/// The sketch has this many columns more than the highest rank. With fewer, weak factors have
/// nowhere else to go, and seem more stable than they are.
const SPARE_COLUMNS: usize = 16;
/// Each pass multiplies a direction by its squared singular value. The weakest programs of real
/// cells lie only a little above the noise, and take this many to come out.
const PASSES: usize = 6;
/// The runs end near an optimum of V, which so few exact iterations reach.
const POLISHING_ITERATIONS: usize = 3;

pub struct Sketch {
    isa: Isa,
    /// A and B in the kernel's tiles. A has a row for every gene, and B may be a weighted draw.
    bases: [Vec<Strip>; 2],
    rows: [usize; 2],
    columns: usize,
    /// V's sum of squares, in the units of A B'.
    squares: f64,
    /// V is this many times A B'.
    scale: f64,
}

impl Sketch {
    /// Past this many samples, a weighted draw of so many stands for all in the runs.
    pub const MOST_SAMPLES: usize = 4096;

    /// Whole vectors cost no more, so several ranks share a sketch.
    pub fn columns_for(rank: usize) -> usize {
        (rank + SPARE_COLUMNS).next_multiple_of(16)
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// None where V is so small that a sketch would save little, or has missing cells.
    pub fn of(problem: &Problem, columns: usize, threaded: bool) -> Option<Self> {
        if problem.has_missing || problem.width() < LEAST_SAVING * columns {
            return None;
        }
        let (genes, samples, residual) = low_rank(problem, columns, threaded);
        let (isa, sides) = (problem.isa, [genes, summary_of(samples)]);
        let bases = sides.each_ref().map(|side| tiled(side.values(), columns, |entry| entry));
        let [of_genes, of_samples] =
            bases.each_ref().map(|basis| inner_products(isa, basis, columns, basis, columns));
        let squares = dot(&of_genes, &of_samples) + residual;
        let rows = sides.each_ref().map(Dense::rows);
        Some(Self { isa, bases, rows, columns, squares, scale: problem.scale })
    }
}

/// Gives A, B, and what A B' leaves of V's sum of squares.
fn low_rank(problem: &Problem, columns: usize, threaded: bool) -> (Dense, Dense, f64) {
    let mut probe =
        Factors::new(problem, Objective::unpenalised(Loss::Frobenius), columns, threaded);
    let mut random = random_stream(0, 0, 0);
    let mut directions = DMatrix::from_fn(columns, problem.width(), |_, _| normal(&mut random));
    for pass in 0..=PASSES {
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
    (genes, samples, residual)
}

/// Gives each sample's place around the mean one, in about the first `count` principal components.
pub fn principal_components(problem: &Problem, count: usize) -> Dense {
    let (genes, samples, _) = low_rank(problem, count.min(problem.width()), true);
    let points = points_of(widened(genes.values(), genes.columns()).transpose(), &samples);
    let sums = points.column_sums();
    points.map(|a, place| place - sums[a] / points.rows() as f64)
}

/// Gives the fit of V that a few exact iterations reach from `w`.
pub fn polished(problem: &Problem, w: &Dense, settings: &FitSettings, threaded: bool) -> Fit {
    let (_, samples) = problem.oriented(&problem.long, &problem.short);
    let even = Dense::from_fn(samples.total, w.columns(), |_, _| 1.0);
    let mut factors = start::at(problem, settings, [w, &even], threaded);
    factors.objective.fixed = Some(problem.gene_side);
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
    let leverages = Vec::from_iter(whitened.column_iter().map(|sample| sample.norm_squared()));
    let drawn = weighted_draw(&leverages, Sketch::MOST_SAMPLES);
    let per_draw = samples.rows() as f64 / Sketch::MOST_SAMPLES as f64;
    Dense::from_fn(drawn.len(), samples.columns(), |at, a| {
        let (sample, weight) = drawn[at];
        samples[(sample, a)] * (weight * per_draw).sqrt() as f32
    })
}
