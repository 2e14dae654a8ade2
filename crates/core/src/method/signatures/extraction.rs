//! What decides the number of signatures, and how a new one is matched to a catalogue.

use nalgebra::{DMatrix, DVector};

use super::assignment::Assigner;
use super::likelihood::weights;
use super::selection::Quadratic;
use crate::matrix::Dense;
use crate::method::factor_consensus::PooledRank;

/// Under this stability, some signature does not come back when the mutations are drawn anew.
const LEAST_STABILITY: f64 = 0.4;
/// A signature must explain so many times what the strongest pattern in noise would.
const LEAST_STRENGTH: f64 = 1.5;
/// Each further signature of a match must add this much to the squared cosine.
const PRICE_OF_MATCH: f64 = 0.02;
/// A signature counts as new if its best mixture from the catalogue has a lower cosine than this.
const MATCHING_COSINE: f64 = 0.9;

/// How well one rank's signatures explain the samples.
pub struct Evidence {
    pub rank: usize,
    pub least_stability: f64,
    /// Pearson's statistic over its degrees of freedom: 1 where only sampling is left.
    pub misfit: f64,
    /// The largest pattern in what is left, over the largest that noise of that size would have.
    pub leftover: f64,
}

/// A signature as a mixture of a few of a catalogue's.
pub struct Match {
    /// The catalogue's signatures with their shares, the largest first.
    pub parts: Vec<(usize, f64)>,
    pub cosine: f64,
}

impl Evidence {
    /// Measures what a rank leaves unexplained. `counts` are channels x samples, which count by
    /// their `scales`.
    pub fn of(pooled: &PooledRank, counts: &Dense, scales: &[f64]) -> Self {
        let assigner = Assigner::new(&pooled.w, 0.0);
        let mut residuals = Vec::new();
        for (j, scale) in scales.iter().enumerate() {
            let sample = DVector::from_iterator(counts.rows(), counts.column(j).map(f64::from));
            let means = assigner.fit_all(&sample).means;
            let deviations = weights(&means, 0.0).map(|weight| (weight * scale).sqrt());
            residuals.push((sample - means).component_mul(&deviations));
        }
        residuals.retain(|sample| sample.norm() > 0.0);
        let rank = pooled.rank();
        let [channels, samples] =
            [counts.rows(), residuals.len()].map(|size| size.saturating_sub(rank).max(1) as f64);
        let misfit =
            residuals.iter().map(DVector::norm_squared).sum::<f64>() / (channels * samples);
        let mut scatter = DMatrix::zeros(counts.rows(), counts.rows());
        for sample in &residuals {
            scatter.ger(1.0, sample, sample, 1.0);
        }
        let by_noise = misfit.max(1.0) * (channels.sqrt() + samples.sqrt()).powi(2);
        let leftover = scatter.symmetric_eigenvalues().max() / by_noise;
        Self { rank, least_stability: pooled.least_stability(), misfit, leftover }
    }

    pub fn is_stable(&self) -> bool {
        self.least_stability >= LEAST_STABILITY
    }

    pub fn leaves_a_pattern(&self) -> bool {
        self.leftover >= LEAST_STRENGTH
    }
}

/// Gives the highest stable rank, but none above the first that leaves no pattern.
pub fn recommended(ranks: &[&Evidence]) -> Option<usize> {
    let enough = ranks.iter().position(|rank| !rank.leaves_a_pattern()).unwrap_or(ranks.len());
    ranks.iter().take(enough + 1).rfind(|rank| rank.is_stable()).map(|rank| rank.rank)
}

impl Match {
    /// Matches a signature to a catalogue. Both are over the same channels, and sum to 1.
    pub fn of(signature: &[f64], catalogue: &Dense) -> Self {
        let known =
            DMatrix::from_row_slice(catalogue.rows(), catalogue.columns(), catalogue.values())
                .cast();
        let unit = DVector::from_column_slice(signature).normalize();
        let subset = Quadratic::new(&known, &unit, &unit.map(|_| 1.0)).select(PRICE_OF_MATCH);
        let total: f64 = subset.amounts.iter().sum();
        let shares = subset.amounts.iter().map(|amount| amount / total);
        let mut parts = Vec::from_iter(subset.columns.iter().copied().zip(shares));
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        Self { parts, cosine: subset.gain.sqrt().min(1.0) }
    }

    pub fn is_new(&self) -> bool {
        self.cosine < MATCHING_COSINE
    }
}
