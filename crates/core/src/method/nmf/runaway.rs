//! Fits that run away in the missing cells.
//!
//! A factor can grow without bound in a sample that lacks all of that factor's genes, since no
//! observed cell objects. Such a cell is given a plain guess, as if it had been observed, and the fit
//! goes on. A fit with no such cell is left exactly as it is.

use super::factors::{Factors, smoothed};
use super::problem::Problem;
use crate::matrix::Stats;

/// A filled value has run away at this many times its gene's highest value, or more in a deep sample.
const RUNAWAY: f64 = 3.0;

/// What the observed cells say of the missing ones, for the genes and samples that take part.
#[derive(Clone, Default)]
pub(super) struct Guesses {
    /// The means and the highest values are in V's own units.
    pub gene_means: Vec<f64>,
    pub gene_peaks: Vec<f64>,
    pub sample_means: Vec<f64>,
}

impl Guesses {
    pub fn of(genes: &[Stats], samples: &[Stats]) -> Self {
        let each = |all: &[Stats], value: fn(&Stats) -> f64| {
            all.iter().filter(|one| !one.is_empty()).map(value).collect()
        };
        Self {
            gene_means: each(genes, Stats::mean),
            gene_peaks: each(genes, |gene| gene.max.into()),
            sample_means: each(samples, Stats::mean),
        }
    }
}

/// Gives `problem` with a guess in each missing cell in which the `factors` have run away. Gives none
/// if no process has such a cell.
pub(super) fn with_runaways_guessed<'a>(
    problem: &Problem<'a>,
    factors: &Factors,
) -> Option<Problem<'a>> {
    if !problem.has_missing {
        return None;
    }
    let Guesses { gene_means, gene_peaks, sample_means } = &problem.guesses;
    let short = smoothed(&factors.short, factors.rank, factors.smoothing);
    let mut cells = Vec::new();
    for i in 0..problem.block.len() {
        let long = Vec::from_iter(factors.long_row(i));
        for (j, _) in problem.dense_row(i).enumerate().filter(|(_, value)| value.is_sign_negative())
        {
            let fit: f32 = long.iter().zip(&short[j * factors.rank..]).map(|(l, s)| l * s).sum();
            let (gene, sample) = problem.oriented(problem.block.start + i, j);
            let level = sample_means[sample] / problem.scale;
            if f64::from(fit) * problem.scale > RUNAWAY * gene_peaks[gene] * level.max(1.0) {
                cells.push((i, j, gene_means[gene] * level));
            }
        }
    }
    let mut count = [cells.len() as f64];
    problem.comm.sum(&mut count);
    (count[0] > 0.0).then(|| problem.with_cells(&cells))
}
