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
/// The prior must leave at least this chance of as many noisy genes as there are, at every level of
/// noise. With the usual 0.05, a few noisy genes double the chance of a false gene.
const LEAST_TAIL_CHANCE: f64 = 1.0 / 3.0;

pub struct Prior {
    /// The prior's degrees of freedom. It counts as much as so many more samples would.
    pub freedom: f64,
    /// The sum of squares that those further samples add to each gene.
    pub squares: Vec<f64>,
}

/// How far the logarithms of the genes' variances lie from their trend.
struct Spread {
    genes: usize,
    /// The variance of those deviations, beyond what sampling gives.
    excess_variance: f64,
    /// The highest twentieth of the deviations, each with its gene's degrees of freedom.
    noisiest: Vec<(f64, f64)>,
    total_freedom: f64,
}

impl Prior {
    pub fn none(genes: usize) -> Self {
        Self { freedom: 0.0, squares: vec![0.0; genes] }
    }

    /// `residuals` is each gene's sum of squares, `freedom` its degrees, and `levels` its mean.
    pub fn fit(residuals: &[f64], freedom: &[usize], levels: &[f64]) -> Self {
        // A gene that fits exactly is at a floor, and has no logarithm.
        let largest = residuals.iter().copied().fold(0.0, f64::max);
        let mut usable = rising(levels);
        usable.retain(|&gene| residuals[gene] > 1e-12 * largest);
        if usable.len() < LEAST_GENES {
            return Self::none(residuals.len());
        }
        let freedom = Vec::from_iter(usable.iter().map(|&gene| freedom[gene] as f64));
        let log_variance = |(&gene, &freedom): (&usize, &f64)| {
            (residuals[gene] / freedom).ln() - log_bias(freedom)
        };
        let logs = Vec::from_iter(usable.iter().zip(&freedom).map(log_variance));
        let trend = running_mean(&logs, LEAST_WINDOW.max(logs.len() / 20));
        let deviations = logs.iter().zip(&trend).map(|(log, usual)| log - usual);
        let prior_freedom = Spread::of(deviations.zip(freedom).collect()).prior_freedom();
        let squares = |level: &f64| {
            let at = usable.partition_point(|&gene| levels[gene] < *level).min(trend.len() - 1);
            prior_freedom * (trend[at] + log_bias(prior_freedom)).exp()
        };
        Self { freedom: prior_freedom, squares: levels.iter().map(squares).collect() }
    }
}

impl Spread {
    /// Takes each gene's deviation with its degrees of freedom.
    fn of(mut genes: Vec<(f64, f64)>) -> Self {
        let count = genes.len() as f64;
        let variance = mean_and_deviation(genes.iter().map(|gene| gene.0)).1.powi(2);
        // It is taken one standard error high, which matters with few genes.
        let mut excess_variance = variance * (1.0 + (3.0 / count).sqrt());
        let mut noisiest = Vec::new();
        genes.sort_by(|a, b| a.1.total_cmp(&b.1).then(b.0.total_cmp(&a.0)));
        for alike in genes.chunk_by(|a, b| a.1 == b.1) {
            excess_variance -= trigamma(alike[0].1 / 2.0) * alike.len() as f64 / count;
            noisiest.extend(&alike[..alike.len().div_ceil(20)]);
        }
        let total_freedom = genes.iter().map(|gene| gene.1).sum();
        Self { genes: genes.len(), excess_variance, noisiest, total_freedom }
    }

    /// Finds the most degrees of freedom that allow for both the spread of all genes and the
    /// noisiest ones. The spread alone overlooks a few genes that are far noisier than the rest,
    /// and those then pass as changed.
    fn prior_freedom(&self) -> f64 {
        let allows =
            |prior: f64| trigamma(prior / 2.0) >= self.excess_variance && self.fits_tail(prior);
        let (mut allowed, mut refused) = (0.05, MOST_FREEDOM.min(self.total_freedom / 2.0));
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
        let tail = |&(deviation, freedom): &(f64, f64)| {
            let f = (deviation + log_bias(freedom) - log_bias(prior)).exp();
            beta_reg(prior / 2.0, freedom / 2.0, prior / (prior + freedom * f))
        };
        let mut tails = Vec::from_iter(self.noisiest.iter().map(tail));
        tails.sort_by(f64::total_cmp);
        (1..).zip(tails).all(|(count, tail)| {
            let expected = tail * self.genes as f64;
            // This is the Poisson chance of at least `count` such genes.
            expected > 0.0 && gamma_lr(f64::from(count), expected) > LEAST_TAIL_CHANCE
        })
    }
}

/// Gives the mean of ln(s² / σ²), for a variance s² on these degrees of freedom.
fn log_bias(freedom: f64) -> f64 {
    digamma(freedom / 2.0) - (freedom / 2.0).ln()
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
        let prior = Prior::fit(&Vec::from_iter(residuals), &[4; 20_000], &levels);
        assert!((4.5..6.5).contains(&prior.freedom), "{}", prior.freedom);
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
