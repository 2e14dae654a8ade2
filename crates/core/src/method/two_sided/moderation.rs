//! What the other genes tell of a gene's variance (after Smyth 2004, and Law et al. 2014).
//!
//! A gene's true variance is taken to be a scaled inverse chi-square, whose scale follows the
//! gene's mean. Its observed variance over that scale is then F on its own and the prior's degrees
//! of freedom.

use statrs::function::beta::beta_reg;
use statrs::function::gamma::{digamma, gamma_lr};

use crate::stats::{mean_and_deviation, rising};

/// Fewer genes than this tell nothing of each other, and are not moderated.
const LEAST_GENES: usize = 10;
/// The trend is a running mean over a twentieth of the genes, and at least so many.
const LEAST_WINDOW: usize = 100;
/// The prior's degrees of freedom are sought below this, where it already outweighs a small study's
/// samples.
const MOST_FREEDOM: f64 = 200.0;
/// How many times as many genes as the prior expects may pass any high variance, beyond chance.
const TAIL_EXCESS: f64 = 1.25;

pub struct Prior {
    /// The prior's degrees of freedom. It counts as much as so many more samples would.
    pub freedom: f64,
    /// The sum of squares that those further samples add to each gene.
    pub squares: Vec<f64>,
}

/// The logarithms of the genes' variances about their trend, from the highest down.
struct Spread {
    deviations: Vec<f64>,
    freedom: f64,
}

impl Prior {
    pub fn none(genes: usize) -> Self {
        Self { freedom: 0.0, squares: vec![0.0; genes] }
    }

    /// `residuals` is each gene's sum of squares, on `freedom` degrees, and `levels` its mean.
    pub fn fit(residuals: &[f64], freedom: usize, levels: &[f64]) -> Self {
        // A gene that fits exactly is at a floor, and has no logarithm.
        let largest = residuals.iter().copied().fold(0.0, f64::max);
        let mut usable = rising(levels);
        usable.retain(|&gene| residuals[gene] > 1e-12 * largest);
        if usable.len() < LEAST_GENES {
            return Self::none(residuals.len());
        }
        let freedom = freedom as f64;
        let logs = Vec::from_iter(usable.iter().map(|&gene| (residuals[gene] / freedom).ln()));
        let trend = running_mean(&logs, LEAST_WINDOW.max(logs.len() / 20));
        let mut deviations =
            Vec::from_iter(logs.iter().zip(&trend).map(|(log, usual)| log - usual));
        deviations.sort_by(|a, b| b.total_cmp(a));
        let spread = Spread { deviations, freedom };

        let prior_freedom = spread.prior_freedom();
        let squares = |level: &f64| {
            let at = usable.partition_point(|&gene| levels[gene] < *level).min(trend.len() - 1);
            prior_freedom * (trend[at] - spread.expected_log(prior_freedom)).exp()
        };
        Self { freedom: prior_freedom, squares: levels.iter().map(squares).collect() }
    }
}

impl Spread {
    /// Finds the most degrees of freedom that allow for both the spread of all genes and the
    /// noisiest ones. The spread alone overlooks a few genes that are far noisier than the rest,
    /// and those then pass as changed.
    fn prior_freedom(&self) -> f64 {
        let genes = self.deviations.len() as f64;
        let variance = mean_and_deviation(self.deviations.iter().copied()).1.powi(2);
        // One standard error high, which matters with few genes.
        let variance = variance * (1.0 + (3.0 / genes).sqrt());
        let beyond_sampling = variance - trigamma(self.freedom / 2.0);
        let allows = |prior: f64| trigamma(prior / 2.0) >= beyond_sampling && self.fits_tail(prior);
        let (mut allowed, mut refused) = (0.05, MOST_FREEDOM.min(genes * self.freedom / 2.0));
        for _ in 0..16 {
            let middle = f64::sqrt(allowed * refused);
            if allows(middle) {
                allowed = middle;
            } else {
                refused = middle;
            }
        }
        allowed
    }

    fn fits_tail(&self, prior: f64) -> bool {
        let (genes, centre) = (self.deviations.len(), self.expected_log(prior));
        (1..).zip(&self.deviations[..genes.div_ceil(20)]).all(|(count, deviation)| {
            let f = (deviation + centre).exp();
            let tail =
                beta_reg(prior / 2.0, self.freedom / 2.0, prior / (prior + self.freedom * f));
            let expected = TAIL_EXCESS * tail * genes as f64;
            // The Poisson chance of at least `count`.
            expected > 0.0 && gamma_lr(f64::from(count), expected) > 0.05
        })
    }

    /// Gives the mean of ln F.
    fn expected_log(&self, prior: f64) -> f64 {
        let of_variance = |freedom: f64| digamma(freedom / 2.0) - (freedom / 2.0).ln();
        of_variance(self.freedom) - of_variance(prior)
    }
}

/// Gives the variance of the logarithm of a gamma number of this shape.
fn trigamma(shape: f64) -> f64 {
    let step = 1e-4 * shape;
    (digamma(shape + step) - digamma(shape - step)) / (2.0 * step)
}

/// Gives the running mean. Near the ends the window is cut short, to half at least.
fn running_mean(values: &[f64], window: usize) -> Vec<f64> {
    let mut sums = vec![0.0];
    for value in values {
        sums.push(sums[sums.len() - 1] + value);
    }
    let reach = if window < values.len() { window / 2 } else { values.len() };
    let around = |at: usize| {
        let (first, end) = (at.saturating_sub(reach), values.len().min(at + reach + 1));
        (sums[end] - sums[first]) / (end - first) as f64
    };
    (0..values.len()).map(around).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{normal, random_stream};

    #[test]
    fn planted_freedom_and_trend_are_recovered() {
        let mut random = random_stream(1, 0, 0);
        let mut chi_square =
            |freedom| (0..freedom).map(|_| normal(&mut random).powi(2)).sum::<f64>();
        let levels = Vec::from_iter((0..20_000).map(|gene| f64::from(gene % 997) / 500.0));
        let scale = |level: f64| (-level).exp();
        let residuals =
            levels.iter().map(|&level| 6.0 * scale(level) / chi_square(6) * chi_square(4));
        let prior = Prior::fit(&Vec::from_iter(residuals), 4, &levels);
        assert!((5.0..6.5).contains(&prior.freedom), "{}", prior.freedom);
        for gene in [100, 500, 900] {
            let ratio = prior.squares[gene] / prior.freedom / scale(levels[gene]);
            assert!((ratio - 1.0).abs() < 0.12, "{ratio}");
        }
    }

    #[test]
    fn trigamma_has_its_known_values() {
        let pi_squared = std::f64::consts::PI.powi(2);
        assert!((trigamma(1.0) - pi_squared / 6.0).abs() < 1e-6);
        assert!((trigamma(0.5) - pi_squared / 2.0).abs() < 1e-6);
    }
}
