//! The likelihood of a sample's counts under a mixture of signatures, and the mixture that is best.
//!
//! A channel's count y has the mixture's mean m, and the variance f (m + d m²). With the inflation
//! f = 1 that is a negative binomial, and with the dispersion d = 0 too it is Poisson. A small floor
//! is added to both y and m, or one stray count in a channel that expects none would rule a mixture
//! out.

use nalgebra::{DMatrix, DVector};
use pulp::Arch;
use serde::{Deserialize, Serialize};
use statrs::function::gamma::digamma;

use super::selection::{Quadratic, Subset};
use crate::kernel::divergence;

/// The floor's share of the mean count: about the share of a tumour's mutations that are artefacts.
const FLOOR_SHARE: f64 = 0.02;
/// Counts that stray by 0.3% are as good as Poisson, and those that stray by 100% say nothing more.
const DISPERSIONS: [f64; 2] = [1e-5, 1.0];
/// This many bisections find the dispersion to within 1%.
const BISECTIONS: usize = 11;
/// A fit has settled when a round gains less log-likelihood than this, far under any penalty.
const SETTLED: f64 = 0.02;
/// Fisher scoring ends once it has settled. This limit only bounds its time.
const MOST_ROUNDS: usize = 12;

pub struct Likelihood<'a> {
    /// The signatures, channels x signatures.
    pub signatures: &'a DMatrix<f64>,
    pub counts: &'a DVector<f64>,
    pub noise: Noise,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Noise {
    pub dispersion: f64,
    pub inflation: f64,
}

#[derive(Clone)]
pub struct Mixture {
    pub subset: Subset,
    /// The expected count of each channel.
    pub means: DVector<f64>,
    pub log_likelihood: f64,
}

impl Mixture {
    /// Gives the best mixture of all the `signatures`, by the Poisson likelihood.
    pub fn of_all(signatures: &DMatrix<f64>, counts: &DVector<f64>) -> Self {
        let poisson = Likelihood { signatures, counts, noise: Noise::POISSON };
        let means = counts.add_scalar(counts.mean()) / 2.0;
        let guess = Self { subset: Subset::default(), means, log_likelihood: f64::NEG_INFINITY };
        poisson.fit(&poisson.all_columns(), &guess)
    }

    /// Gives Pearson's statistic of the `counts`, and what the `noise` alone would make it.
    pub fn pearson(&self, counts: &DVector<f64>, noise: Noise) -> [f64; 2] {
        let weights = noise.weights(&self.means);
        let observed = (counts - &self.means).map(|miss| miss * miss).dot(&weights);
        let expected = self.means.map(|mean| noise.variance(mean)).dot(&weights);
        [observed, (expected - self.subset.columns.len() as f64).max(1.0)]
    }
}

impl Noise {
    pub const POISSON: Self = Self::dispersed(0.0);

    pub const fn dispersed(dispersion: f64) -> Self {
        Self { dispersion, inflation: 1.0 }
    }

    /// Gives each channel's inverse variance.
    pub fn weights(self, means: &DVector<f64>) -> DVector<f64> {
        let floor = floor(means);
        means.map(|mean| self.variance(mean + floor).recip())
    }

    /// Gives the number of Poisson counts that would tell as much as counts of these `means`.
    pub fn effective_total(self, means: &DVector<f64>) -> f64 {
        self.weights(means).dot(&means.component_mul(means))
    }

    fn variance(self, mean: f64) -> f64 {
        self.inflation * (mean + self.dispersion * mean * mean)
    }
}

impl Likelihood<'_> {
    pub fn all_columns(&self) -> Vec<usize> {
        (0..self.signatures.ncols()).collect()
    }

    /// Gives the least-squares problem that approximates the likelihood near `means`, over
    /// `columns`.
    pub fn near(&self, means: &DVector<f64>, columns: &[usize]) -> Quadratic {
        let signatures = self.signatures.select_columns(columns);
        Quadratic::new(&signatures, self.counts, &self.noise.weights(means))
    }

    /// Gives the best mixture of `columns`, by Fisher scoring from the mixture `start`.
    pub fn fit(&self, columns: &[usize], start: &Mixture) -> Mixture {
        let round = |last: &Mixture| {
            let mut subset =
                self.near(&last.means, columns).fit_all(last.subset.amounts_of(columns));
            subset.columns.iter_mut().for_each(|at| *at = columns[*at]);
            let means = subset.rebuilt(self.signatures);
            Mixture { log_likelihood: self.of(&means), subset, means }
        };
        let mut best = round(start);
        for _ in 1..MOST_ROUNDS {
            let next = round(&best);
            let gain = next.log_likelihood - best.log_likelihood;
            if gain > 0.0 {
                best = next;
            }
            if gain < SETTLED {
                break;
            }
        }
        best
    }

    /// Gives the log-likelihood less that of a perfect fit. With the divergence D and r = 1 / d,
    /// that is (D(y + r, m + r) - D(y, m)) / f.
    pub fn of(&self, means: &DVector<f64>) -> f64 {
        let (floor, Noise { dispersion, inflation }) = (floor(self.counts), self.noise);
        let (counts, means) = (self.counts.as_slice(), means.as_slice());
        let shifted = |shift| {
            Arch::new().dispatch(
                #[inline(always)]
                || shifted_divergence(counts, means, shift),
            )
        };
        let forgiven = if dispersion > 0.0 { shifted(floor + dispersion.recip()) } else { 0.0 };
        (forgiven - shifted(floor)) / inflation
    }
}

/// The sums are kept in lanes, so that vectors of any width give the same digits.
#[inline(always)]
fn shifted_divergence(counts: &[f64], means: &[f64], shift: f64) -> f64 {
    const LANES: usize = 16;
    let mut sums = [0.0; LANES];
    for (counts, means) in counts.chunks(LANES).zip(means.chunks(LANES)) {
        for (sum, (count, mean)) in sums.iter_mut().zip(counts.iter().zip(means)) {
            *sum += divergence((count + shift) as f32, (mean + shift) as f32);
        }
    }
    sums.into_iter().map(f64::from).sum()
}

fn floor(counts: &DVector<f64>) -> f64 {
    // This is called for every draw, and a sum in parts does not wait on each addition.
    let total: f64 = counts.as_slice().chunks(8).map(|part| part.iter().sum::<f64>()).sum();
    (FLOOR_SHARE * total / counts.len() as f64).clamp(1e-6, 1.0)
}

/// Gives the d of the highest likelihood about a mixture, widened for the signatures that it
/// fitted.
///
/// Pearson's statistic would not do: one stray count in a channel that expects nearly none makes it
/// as large as any dispersion could, whereas that channel hardly moves the likelihood's peak.
pub fn dispersion_of(counts: &DVector<f64>, mixture: &Mixture) -> f64 {
    // This is the derivative of the log-likelihood by d, times d², with r = 1 / d.
    let slope = |dispersion: f64| -> f64 {
        let r = dispersion.recip();
        let base = digamma(r);
        let of_channel = |(&count, &mean): (&f64, &f64)| {
            let rise = if count > 0.0 { digamma(count + r) - base } else { 0.0 };
            (1.0 + mean / r).ln() - rise + (count - mean) / (r + mean)
        };
        counts.iter().zip(&mixture.means).map(of_channel).sum()
    };
    let [mut low, mut high] = DISPERSIONS;
    if slope(low) <= 0.0 {
        return 0.0;
    }
    for _ in 0..BISECTIONS {
        let middle = (low * high).sqrt();
        *(if slope(middle) > 0.0 { &mut low } else { &mut high }) = middle;
    }
    let freedom = counts.len().saturating_sub(mixture.subset.columns.len()).max(1);
    high * counts.len() as f64 / freedom as f64
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::{Gamma, Poisson};

    use super::*;
    use crate::stats::random_stream;

    /// The dispersion of `counts` about a mixture of one signature.
    fn dispersion(signature: &DVector<f64>, counts: &DVector<f64>) -> f64 {
        let signatures = DMatrix::from_columns(&[signature / signature.sum()]);
        dispersion_of(counts, &Mixture::of_all(&signatures, counts))
    }

    #[test]
    fn likelihood_changes_as_the_negative_binomial_does() {
        let counts = DVector::from_fn(96, |i, _| (i * i % 700) as f64 + 60.0);
        let [near, far] = [1.02, 1.3].map(|factor| &counts * factor);
        let noise = Noise { dispersion: 0.04, inflation: 2.0 };
        let likelihood = Likelihood { signatures: &DMatrix::zeros(96, 1), counts: &counts, noise };
        let term = |(y, m): (&f64, &f64)| {
            (y + 1.0) * (m + 1.0).ln() - (y + 26.0) * (1.0 + 0.04 * (m + 1.0)).ln()
        };
        let plain = |means: &DVector<f64>| counts.iter().zip(means).map(term).sum::<f64>() / 2.0;
        let change = likelihood.of(&near) - likelihood.of(&far);
        // The terms are summed in f32, and are some hundreds in all.
        assert!((change - (plain(&near) - plain(&far))).abs() < 2e-3, "{change}");
    }

    #[test]
    fn planted_dispersion_is_found() {
        let mut random = random_stream(1, 0, 0);
        let means = DVector::from_fn(4000, |i, _| 5.0 + (i % 100) as f64);
        let counts = means.map(|mean| {
            let stray: f64 = random.sample(Gamma::new(20.0, 0.05).unwrap());
            random.sample(Poisson::new(mean * stray).unwrap())
        });
        // The estimate's standard error is about 0.002.
        assert!((dispersion(&means, &counts) - 0.05).abs() < 0.006);
    }

    #[test]
    fn stray_counts_in_empty_channels_make_no_dispersion() {
        let means = DVector::from_fn(96, |i, _| if i < 4 { 50.0 } else { 1e-4 });
        let counts = DVector::from_fn(96, |i, _| if i < 4 { 50.0 } else { f64::from(i < 8) });
        assert_eq!(dispersion(&means, &counts), 0.0);
    }
}
