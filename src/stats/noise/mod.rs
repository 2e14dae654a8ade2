//! How many directions in the data stand above noise: parallel analysis (Horn 1965).
//!
//! Stable clusters alone mislead, as a few samples of pure noise often split the same way in every
//! run. So the eigenvalues of the samples' correlation matrix are set against those of copies in
//! which each gene is shuffled by itself, which keeps its values and breaks every pattern.

mod correlations;
mod dense;
mod sparse;

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::control::Control;
use crate::error::Result;
use crate::kernel::Isa;
use crate::matrix::StoredMatrix;
use dense::DenseGenes;
use sparse::SparseGenes;

pub const NOISE_COPIES: usize = 39;
pub const NOISE_MARGIN: f64 = 1.02;
/// Past this many samples, a random choice of so many stands for all.
pub const NOISE_SAMPLES: usize = 2000;

enum Genes<'a> {
    Dense(DenseGenes<'a>),
    Sparse(SparseGenes),
}

#[derive(Clone, Copy, Debug)]
pub struct Direction {
    pub eigenvalue: f64,
    /// The largest eigenvalue at this place among the shuffled copies.
    pub noise: f64,
}

impl Direction {
    pub fn stands_out(&self) -> bool {
        self.eigenvalue > NOISE_MARGIN * self.noise
    }
}

/// The leading `count` directions of a matrix with no negative value. `stream` gives the random
/// numbers for each copy.
pub fn directions_above_noise(
    matrix: &StoredMatrix,
    count: usize,
    stream: impl Fn(usize) -> ChaCha8Rng + Sync,
    isa: Isa,
    control: &Control,
) -> Result<Vec<Direction>> {
    let stats = matrix.column_stats()?;
    let mut samples: Vec<usize> = (0..stats.len()).filter(|&j| !stats[j].is_empty()).collect();
    if samples.len() > NOISE_SAMPLES {
        samples.shuffle(&mut stream(0));
        samples.truncate(NOISE_SAMPLES);
    }
    let weights: Vec<(usize, f64)> =
        samples.iter().map(|&j| (j, stats[j].mean().recip())).collect();
    let done = AtomicUsize::new(0);
    let genes = if matrix.description().is_sparse() {
        Genes::Sparse(SparseGenes::of(matrix, &weights)?)
    } else {
        Genes::Dense(DenseGenes::of(matrix, &weights)?)
    };
    let spectrum = |copy: usize| {
        let shuffle = (copy > 0).then(|| stream(copy));
        let eigenvalues = match &genes {
            Genes::Sparse(genes) => genes.eigenvalues(count, shuffle),
            Genes::Dense(genes) => genes.eigenvalues(count, shuffle, isa, control)?,
        };
        let share = done.fetch_add(1, Ordering::Relaxed) as f64 / NOISE_COPIES as f64;
        control.advance(share)?;
        Ok(eigenvalues)
    };
    let spectra: Vec<Vec<f64>> =
        (0..=NOISE_COPIES).into_par_iter().map(spectrum).collect::<Result<_>>()?;
    let direction = |at: usize| Direction {
        eigenvalue: spectra[0][at],
        noise: spectra[1..].iter().map(|copy| copy[at]).fold(0.0, f64::max),
    };
    Ok((0..count.min(samples.len())).map(direction).collect())
}
