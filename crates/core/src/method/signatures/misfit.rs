//! How far a cohort's samples all stray from the catalogue in the same way.
//!
//! A catalogue is itself an estimate, so real tumours share a misfit that no depth averages away.
//! Taken for evidence, it would be mended with false signatures in nearly every sample.
//!
//! A sample of N mutations has the residuals r = (y - m) / √(2 m N). Their squared length, less
//! that of sampling, is its misfit in log-likelihood a mutation. The mean product of two samples' r
//! is the part that they share.

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use super::likelihood::{Mixture, Noise, dispersion_of};
use super::tumours::{FullFits, Tumours};

/// From about this many mutations on, the misfit of a real genome outweighs its sampling noise.
const TELLING_MUTATIONS: f64 = 2000.0;
/// Real genomes of one type share 30 to 80% of their misfit, and simulated ones under 4%. Below
/// this share, what seems shared is increasingly the bias of the fit, and is discounted.
const REAL_SHARE: f64 = 0.4;
/// A cohort too small to tell is taken to be real. That belief weighs as much as this many pairs.
const PRIOR_PAIRS: f64 = 3.0;
/// No type of real genome that was tried shares more. A larger misfit is a signature that the
/// catalogue lacks, and must not blur those that it has.
const MOST_PER_MUTATION: f64 = 0.005;
/// A sample's own noise is taken to lie between one that grows with the mean and one that grows
/// with its square. This share of the latter does better on simulated tumours than either alone.
const SHARE_OF_DISPERSION: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SharedMisfit {
    /// The log-likelihood that it costs each mutation.
    pub per_mutation: f64,
    /// It goes from 0, where the samples stray independently, to 1 for real genomes.
    realism: f64,
}

impl SharedMisfit {
    pub fn of(tumours: &Tumours, fits: &FullFits) -> Self {
        let mut sum = DVector::zeros(tumours.signatures().nrows());
        let [mut squares, mut misfits, mut weights, mut squared_weights] = [0.0; 4];
        for (sample, fit) in &fits.0 {
            let counts = tumours.counts_of(*sample);
            let total = counts.sum();
            let weight = total / (total + TELLING_MUTATIONS);
            let scales = Noise::POISSON.weights(&fit.means).map(|w| (w / (2.0 * total)).sqrt());
            let residuals = (&counts - &fit.means).component_mul(&scales) * weight;
            let [observed, expected] = fit.pearson(&counts, Noise::POISSON);
            squares += residuals.norm_squared();
            sum += residuals;
            misfits += weight * weight * (observed - expected) / (2.0 * total);
            weights += weight;
            squared_weights += weight * weight;
        }
        let misfit = (misfits / squared_weights).max(f64::MIN_POSITIVE);
        let products = sum.norm_squared() - squares + PRIOR_PAIRS * REAL_SHARE * misfit;
        let pairs = weights * weights - squared_weights + PRIOR_PAIRS;
        let shared = (products / pairs).clamp(0.0, misfit);
        let realism = (shared / misfit / REAL_SHARE).min(1.0);
        Self { per_mutation: (realism * shared).min(MOST_PER_MUTATION), realism }
    }

    /// Gives a sample's noise about its `fit`. However deep, it tells no more than 1 / `per_mutation`
    /// Poisson counts. In real genomes the dispersion is left out, since it would hide the peaks.
    pub fn noise_of(self, counts: &DVector<f64>, fit: &Mixture) -> Noise {
        let dispersion = SHARE_OF_DISPERSION * (1.0 - self.realism) * dispersion_of(counts, fit);
        let [observed, expected] = fit.pearson(counts, Noise::dispersed(dispersion));
        let excess = (observed / expected).max(1.0);
        let inflation = excess + self.per_mutation * counts.sum();
        Noise { dispersion: dispersion * excess / inflation, inflation }
    }

    /// Gives the log-likelihood that a signature could gain in a sample from the misfit alone.
    pub fn margin(self, noise: Noise, means: &DVector<f64>) -> f64 {
        self.per_mutation * noise.effective_total(means)
    }
}
