//! Among signatures that fit equally well, those with which samples need the fewest.
//!
//! NMF can hollow a flat signature out where another has its peaks, and make up for that with the
//! other. Samples that have only the flat one then seem to have some of the other, always in the
//! same ratio. Moving that share back changes no fit, and brings those exposures to zero.

use nalgebra::{DMatrix, DVector};

use super::likelihood::Noise;
use crate::matrix::Dense;

/// At most this many evenly spaced samples judge a move, which bounds the time.
const MOST_SAMPLES: usize = 1000;
/// The weights of the least squares depend on the fit, so it is repeated this many times.
const REWEIGHTINGS: usize = 3;
/// One move can open the way to another, so all pairs are tried this many times.
const SWEEPS: usize = 6;
/// What an exposure costs at most, in its squared standard errors from 0. A negative one costs more.
const COST_OF_EXPOSURE: f64 = 4.0;
/// A move must save the cost of so many exposures, and of one in twenty samples.
const LEAST_SAVED: usize = 10;

/// A sample's exposures, which may be negative, and their covariance.
struct Estimate {
    amounts: DVector<f64>,
    covariance: DMatrix<f64>,
}

/// Gives the tightened signatures. `counts` are channels x samples. Each column of `signatures` and
/// of the result sums to 1.
pub fn tightened(signatures: &Dense, counts: &Dense) -> Dense {
    let (channels, rank) = (signatures.rows(), signatures.columns());
    let mut w = signatures.to_f64();
    let samples = (0..counts.columns()).step_by(counts.columns().div_ceil(MOST_SAMPLES));
    let counts_of = |sample| DVector::from_iterator(channels, counts.column(sample).map(f64::from));
    let mut estimates = Vec::from_iter(samples.filter_map(|j| Estimate::of(&w, &counts_of(j))));
    let pairs = (0..rank).flat_map(|a| (0..rank).map(move |b| (a, b))).filter(|(a, b)| a != b);
    for (taker, giver) in (0..SWEEPS).flat_map(|_| pairs.clone()) {
        if let Some(share) = best_share(&estimates, taker, giver) {
            w.set_column(taker, &(w.column(taker) + w.column(giver) * share));
            estimates.iter_mut().for_each(|estimate| estimate.shift(taker, giver, share));
        }
    }
    let sums = w.row_sum();
    Dense::from_fn(channels, rank, |i, a| (w[(i, a)] / sums[a]) as f32)
}

/// Finds the share of the `giver` to add to the `taker`, from a five-hundredth to about a half.
fn best_share(estimates: &[Estimate], taker: usize, giver: usize) -> Option<f64> {
    let cost =
        |share: f64| estimates.iter().map(|sample| sample.cost(taker, giver, share)).sum::<f64>();
    let shares = (0..=30).map(|step| 0.002 * 1.2f64.powi(step));
    let (least, share) =
        shares.map(|share| (cost(share), share)).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let needed = COST_OF_EXPOSURE * LEAST_SAVED.max(estimates.len() / 20) as f64;
    (cost(0.0) - least > needed).then_some(share)
}

impl Estimate {
    /// Estimates a sample's exposures by weighted least squares. Gives none where the signatures
    /// cannot be told apart.
    fn of(w: &DMatrix<f64>, counts: &DVector<f64>) -> Option<Self> {
        let mut means = counts.add_scalar(counts.mean()) / 2.0;
        let mut estimate = None;
        for _ in 0..REWEIGHTINGS {
            let weights = Noise::POISSON.weights(&means);
            let weighted = DMatrix::from_fn(w.ncols(), w.nrows(), |a, i| w[(i, a)] * weights[i]);
            let covariance = (&weighted * w).cholesky()?.inverse();
            let amounts = &covariance * (weighted * counts);
            let fitted = w * &amounts;
            let pearson = (counts - &fitted).map(|miss| miss * miss).dot(&weights);
            let excess = (pearson / (w.nrows() - w.ncols()) as f64).max(1.0);
            means = fitted.map(|mean| mean.max(0.0));
            estimate = Some(Self { amounts, covariance: covariance * excess });
        }
        estimate
    }

    fn cost(&self, taker: usize, giver: usize, share: f64) -> f64 {
        let Self { amounts, covariance } = self;
        let left = amounts[giver] - share * amounts[taker];
        let variance = covariance[(giver, giver)] - 2.0 * share * covariance[(giver, taker)]
            + share * share * covariance[(taker, taker)];
        let squared = left * left / variance;
        if left < 0.0 { squared } else { squared.min(COST_OF_EXPOSURE) }
    }

    fn shift(&mut self, taker: usize, giver: usize, share: f64) {
        let Self { amounts, covariance } = self;
        amounts[giver] -= share * amounts[taker];
        covariance.set_row(giver, &(covariance.row(giver) - covariance.row(taker) * share));
        covariance
            .set_column(giver, &(covariance.column(giver) - covariance.column(taker) * share));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hollowed_flat_signature_is_filled_only_if_samples_have_it_alone() {
        let peak = |i: usize| if i < 2 { 0.5 } else { 0.0 };
        let hollowed = Dense::from_fn(20, 2, |i, a| [(0.05 - 0.08 * peak(i)) / 0.92, peak(i)][a]);
        let first_share = |peaks: fn(usize) -> usize| {
            let counts = Dense::from_fn(20, 60, |i, j| 200.0 + peaks(j) as f32 * peak(i));
            tightened(&hollowed, &counts)[(0, 0)]
        };
        assert!((first_share(|j| j % 2 * 100 * j) - 0.05).abs() < 0.005);
        assert!((first_share(|j| 300 * j) - hollowed[(0, 0)]).abs() < 1e-6);
    }
}
