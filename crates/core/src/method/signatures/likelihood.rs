//! The likelihood of a sample's counts under a mixture of signatures, and the mixture that is best.
//!
//! A channel's count y has the mixture's mean m, and the variance m + d m² of a negative binomial.
//! With the dispersion d = 0 that is Poisson. A small floor is added to both y and m, or one stray
//! count in a channel that expects none would rule a mixture out.
//!
//! The logarithm of 1 + d m is a plain one. `ln_1p` takes three times as long, and at the least
//! dispersion the digits that it saves are still far under any gain that counts.

use nalgebra::{DMatrix, DVector};
use statrs::function::gamma::digamma;

use super::selection::{Quadratic, Subset};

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
    pub dispersion: f64,
}

#[derive(Clone)]
pub struct Mixture {
    pub subset: Subset,
    /// The expected count of each channel.
    pub means: DVector<f64>,
    pub log_likelihood: f64,
}

impl Mixture {
    /// Makes a start that has these means but no signature yet.
    pub fn guess(means: DVector<f64>) -> Self {
        Self { subset: Subset::default(), means, log_likelihood: f64::NEG_INFINITY }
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
        Quadratic::new(&signatures, self.counts, &weights(means, self.dispersion))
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

    /// Gives the sum of y ln m - (y + 1/d) ln(1 + d m), which leaves out what no mixture changes.
    fn of(&self, means: &DVector<f64>) -> f64 {
        let (floor, d) = (floor(self.counts), self.dispersion);
        let of_channel = |(count, mean): (&f64, &f64)| {
            let (y, m) = (count + floor, mean + floor);
            y * m.ln() - if d > 0.0 { (y + d.recip()) * (1.0 + d * m).ln() } else { m }
        };
        self.counts.iter().zip(means).map(of_channel).sum()
    }
}

/// Gives each channel's inverse variance, 1 / (m + d m²).
pub fn weights(means: &DVector<f64>, dispersion: f64) -> DVector<f64> {
    let floor = floor(means);
    means.map(|mean| (mean + floor + dispersion * (mean + floor).powi(2)).recip())
}

fn floor(counts: &DVector<f64>) -> f64 {
    (FLOOR_SHARE * counts.mean()).clamp(1e-6, 1.0)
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
        let poisson = Likelihood { signatures: &signatures, counts, dispersion: 0.0 };
        dispersion_of(counts, &poisson.fit(&[0], &Mixture::guess(signature.clone())))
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
