//! How many directions in the data stand above noise: parallel analysis (Horn 1965).
//!
//! Stable clusters alone mislead, as a few samples of pure noise often split the same way in every
//! run. So the eigenvalues of the samples' correlation matrix are set against those of copies in
//! which each gene is shuffled by itself, which keeps its values and breaks every pattern.

mod sparse;

use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::control::Control;
use crate::error::Result;
use crate::matrix::{StoredMatrix, leading_eigenpairs};
use crate::nmf::is_sparse;
use sparse::SparseGenes;

pub const NOISE_COPIES: usize = 39;
pub const NOISE_MARGIN: f64 = 1.02;
/// Past this many samples, a random choice of so many stands for all.
pub const NOISE_SAMPLES: usize = 2000;

const GENES_PER_PRODUCT: usize = 256;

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
    let sparse =
        is_sparse(matrix.description()).then(|| SparseGenes::of(matrix, &weights)).transpose()?;
    let spectrum = |copy: usize| {
        let shuffle = (copy > 0).then(|| stream(copy));
        let eigenvalues = match &sparse {
            Some(genes) => genes.eigenvalues(count, shuffle),
            None => eigenvalues(matrix, &weights, count, shuffle, control)?,
        };
        let share = done.fetch_add(1, Ordering::Relaxed) as f64 / NOISE_COPIES as f64;
        control.report(share, "comparing with shuffled data")?;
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

/// The first `count` of the samples' correlation matrix.
fn eigenvalues(
    matrix: &StoredMatrix,
    weights: &[(usize, f64)],
    count: usize,
    mut shuffle: Option<ChaCha8Rng>,
    control: &Control,
) -> Result<Vec<f64>> {
    let samples = weights.len();
    let (mut products, mut sums) =
        (DMatrix::<f64>::zeros(samples, samples), DVector::zeros(samples));
    let mut add = |batch: &mut Vec<f64>| {
        let genes = DMatrix::from_vec(samples, batch.len() / samples, std::mem::take(batch));
        products.gemm(1.0, &genes, &genes.transpose(), 1.0);
        sums += genes.column_sum();
        control.check()
    };
    let (mut batch, mut genes) = (Vec::new(), 0.0f64);
    matrix.scan_all(|_, values| {
        let Some(mut gene) = standardised(values, weights) else { return Ok(()) };
        if let Some(random) = &mut shuffle {
            gene.shuffle(random);
        }
        batch.extend(gene);
        genes += 1.0;
        if batch.len() == GENES_PER_PRODUCT * samples { add(&mut batch) } else { Ok(()) }
    })?;
    add(&mut batch)?;

    Ok(of_correlations(|x| &products * x, products.diagonal(), sums, genes, count))
}

/// With X the genes: `times` multiplies by X'X, whose diagonal is `squares`; `sums` are X's columns'.
fn of_correlations(
    times: impl Fn(&DVector<f64>) -> DVector<f64>,
    squares: DVector<f64>,
    sums: DVector<f64>,
    genes: f64,
    count: usize,
) -> Vec<f64> {
    let means = &sums / genes.max(1.0);
    let scales = (squares - sums.component_mul(&means))
        .map(|square| if square > 1e-9 { square.sqrt().recip() } else { 0.0 });
    let correlations = |x: &DVector<f64>| {
        let x = x.component_mul(&scales);
        (times(&x) - &means * sums.dot(&x)).component_mul(&scales)
    };
    // Rounding must not make a direction out of nothing.
    let cleaned = |(value, _)| if value < 1e-6 { 0.0 } else { value };
    leading_eigenpairs(sums.len(), count, correlations).into_iter().map(cleaned).collect()
}

/// Square roots of a gene's values at equal depth, with mean 0 and variance 1; none if constant.
fn standardised(values: &[f32], weights: &[(usize, f64)]) -> Option<Vec<f64>> {
    let mut roots: Vec<f64> =
        weights.iter().map(|&(j, weight)| (f64::from(values[j]) * weight).sqrt()).collect();
    let observed = || roots.iter().filter(|root| !root.is_nan());
    let count = observed().count() as f64;
    let mean = observed().sum::<f64>() / count;
    let deviation =
        (observed().map(|root| (root - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    // Less is the rounding of f32.
    (deviation > 1e-6 * mean).then(|| {
        roots
            .iter_mut()
            .for_each(|root| *root = if root.is_nan() { 0.0 } else { (*root - mean) / deviation });
        roots
    })
}
