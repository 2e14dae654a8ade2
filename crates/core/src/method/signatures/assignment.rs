//! A sample's mutations as a few of some known signatures.
//!
//! Signatures are dropped and swapped while that raises the likelihood less a penalty for each. The
//! dispersion is the sample's own. Real tumours stray from any catalogue, and without it a deep one
//! would be given a signature for every stray.

use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::{Gamma, Poisson};
use serde::{Deserialize, Serialize};

use super::likelihood::{Likelihood, Mixture, dispersion_of, weights};
use super::search::Search;
use crate::matrix::Dense;
use crate::method::nmf::Nnls;

/// A mixture of all the signatures hides some of the dispersion, so it is found again after one choice.
const SELECTIONS: usize = 2;
/// A fit is poor if its cosine is under this share of what sampling alone would leave.
const FAIR_COSINE: f64 = 0.97;

pub struct Assigner {
    /// The signatures, channels x signatures. Each sums to 1.
    signatures: DMatrix<f64>,
    /// The log-likelihood that each signature must add.
    penalty: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    /// Each signature that it has, by falling mutations.
    pub parts: Vec<Part>,
    pub cosine: f64,
    pub dispersion: f64,
    pub is_poor: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub signature: usize,
    pub mutations: f64,
    /// Where 95% of the resampled fits lie.
    pub interval: Option<[f64; 2]>,
}

impl Assigner {
    pub fn new(signatures: &Dense, penalty: f64) -> Self {
        let (channels, count) = (signatures.rows(), signatures.columns());
        Self {
            signatures: DMatrix::from_row_slice(channels, count, signatures.values()).cast(),
            penalty,
        }
    }

    /// Assigns one sample. Gives none if it has no mutation that a signature could give.
    pub fn assign(
        &self,
        counts: &[f64],
        resamples: usize,
        random: &mut impl Rng,
    ) -> Option<Assignment> {
        let counts = DVector::from_column_slice(counts);
        let total = Some(counts.sum()).filter(|&total| total > 0.0)?;
        let (mut mixture, mut dispersion) = (self.fit_all(&counts), 0.0);
        for _ in 0..SELECTIONS {
            dispersion = dispersion_of(&counts, &mixture);
            let likelihood =
                Likelihood { signatures: &self.signatures, counts: &counts, dispersion };
            mixture = Search { likelihood, penalty: self.penalty }.best_from(&mixture);
        }
        let Mixture { subset: fit, means, .. } = mixture;
        let scale = Some(total / means.sum()).filter(|scale| scale.is_finite())?;
        let present = self.signatures.select_columns(&fit.columns);
        let intervals = intervals(&present, &counts, &means, dispersion, resamples, random);
        let part = |at: usize| Part {
            signature: fit.columns[at],
            mutations: scale * fit.amounts[at],
            interval: intervals.get(at).copied(),
        };
        let mut parts = Vec::from_iter((0..fit.columns.len()).map(part));
        parts.sort_by(|a, b| b.mutations.total_cmp(&a.mutations));
        let cosine = counts.dot(&means) / (counts.norm() * means.norm());
        Some(Assignment {
            parts,
            cosine,
            dispersion,
            is_poor: is_poor(&counts, &(means * scale), cosine),
        })
    }

    /// Gives the best mixture of all the signatures, by the Poisson likelihood.
    pub(super) fn fit_all(&self, counts: &DVector<f64>) -> Mixture {
        let poisson = Likelihood { signatures: &self.signatures, counts, dispersion: 0.0 };
        poisson.fit(&poisson.all_columns(), &Mixture::guess(counts.add_scalar(counts.mean()) / 2.0))
    }
}

/// Says whether the counts are far from the mixture, and further than chance would put so few
/// mutations.
fn is_poor(counts: &DVector<f64>, means: &DVector<f64>, cosine: f64) -> bool {
    let by_sampling = (1.0 + means.sum() / means.norm_squared()).sqrt().recip();
    let spread = (means.sum() + 2.0 * means.norm_squared()).sqrt();
    cosine < FAIR_COSINE * by_sampling
        && (counts - means).norm_squared() > means.sum() + 4.0 * spread
}

/// Gives a 95% bootstrap interval for each of the `signatures`, from counts that are drawn anew
/// around the sample's own.
fn intervals(
    signatures: &DMatrix<f64>,
    counts: &DVector<f64>,
    means: &DVector<f64>,
    dispersion: f64,
    resamples: usize,
    random: &mut impl Rng,
) -> Vec<[f64; 2]> {
    if resamples == 0 {
        return Vec::new();
    }
    let weights = weights(means, dispersion);
    let weighted = DMatrix::from_fn(signatures.ncols(), signatures.nrows(), |a, i| {
        signatures[(i, a)] * weights[i]
    });
    let gram = &weighted * signatures;
    let mut solver = Nnls::new(&gram);
    let stray = Gamma::new(dispersion.recip(), dispersion).ok().filter(|_| dispersion > 0.0);
    let mut amounts = vec![0.0; signatures.ncols()];
    let mut fits = vec![Vec::new(); signatures.ncols()];
    for _ in 0..resamples {
        let drawn = counts.map(|count| {
            let mean = count * stray.map_or(1.0, |law| random.sample(law));
            Poisson::new(mean).map_or(0.0, |law| random.sample(law))
        });
        solver.improve(&mut amounts, (&weighted * drawn).as_slice());
        // As shares, since the sample's total is known.
        let scale = counts.sum() / amounts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        fits.iter_mut()
            .zip(&amounts)
            .for_each(|(resampled, amount)| resampled.push((amount * scale).max(0.0)));
    }
    let ends = |mut fits: Vec<f64>| {
        fits.sort_by(f64::total_cmp);
        [fits[resamples / 40], fits[resamples - 1 - resamples / 40]]
    };
    fits.into_iter().map(ends).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::random_stream;

    fn catalogue() -> Dense {
        let mut random = random_stream(1, 0, 0);
        let peaks = Dense::from_fn(96, 30, |_, _| random.random::<f32>().powi(4));
        let sums = peaks.column_sums();
        peaks.map(|a, peak| peak / sums[a])
    }

    /// Gives the false signatures, and how often an interval held the truth, over 60 samples.
    fn trial(total: f64, dispersion: f64) -> (usize, usize) {
        let (catalogue, mut random) = (catalogue(), random_stream(2, 0, 0));
        let assigner = Assigner::new(&catalogue, 6.5);
        let truth = [0.5, 0.3, 0.2].map(|share| share * total);
        let (mut false_ones, mut covered) = (0, 0);
        for _ in 0..60 {
            let counts = Vec::from_iter(catalogue.each_row().map(|row| {
                let mean: f64 =
                    truth.iter().zip(row).map(|(amount, &share)| amount * f64::from(share)).sum();
                let stray =
                    random.sample::<f64, _>(Gamma::new(dispersion.recip(), dispersion).unwrap());
                random.sample(Poisson::new(mean * stray).unwrap())
            }));
            let found = assigner.assign(&counts, 200, &mut random).unwrap();
            let sum: f64 = counts.iter().sum();
            assert!(
                (found.parts.iter().map(|part| part.mutations).sum::<f64>() - sum).abs()
                    < 1e-6 * sum
            );
            false_ones += found.parts.iter().filter(|part| part.signature > 2).count();
            let [low, high] =
                found.parts.iter().find(|part| part.signature == 2).unwrap().interval.unwrap();
            covered += usize::from((low..=high).contains(&(0.2 * sum)));
        }
        (false_ones, covered)
    }

    #[test]
    fn false_signatures_are_rare_and_intervals_hold_however_deep_or_dispersed_the_counts() {
        for (total, dispersion) in [(2000.0, 1e-9), (200_000.0, 1e-9), (200_000.0, 0.04)] {
            let (false_ones, covered) = trial(total, dispersion);
            assert!(
                false_ones <= 3 && covered >= 51,
                "{total} {dispersion}: {false_ones} {covered}"
            );
        }
    }

    #[test]
    fn sample_unlike_every_signature_is_called_poor_but_a_small_one_is_not() {
        let assigner = Assigner::new(&catalogue(), 6.5);
        let assign = |count: fn(usize) -> f64| {
            assigner.assign(&Vec::from_iter((0..96).map(count)), 0, &mut random_stream(1, 0, 0))
        };
        assert!(assign(|i| if i < 6 { 500.0 } else { 5.0 }).unwrap().is_poor);
        assert!(!assign(|i| f64::from(i % 12 == 0)).unwrap().is_poor);
        assert!(assign(|_| 0.0).is_none());
    }
}
