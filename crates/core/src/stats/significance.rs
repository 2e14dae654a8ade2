//! P-values, and their correction for many tests.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc_inv;
use statrs::function::factorial::ln_factorial;
use statrs::function::gamma::gamma_ur;

/// Logarithms of binomial coefficients, from a table of factorials.
pub struct Binomials(Vec<f64>);

impl Binomials {
    pub fn up_to(largest: usize) -> Self {
        Self((0..=largest as u64).map(ln_factorial).collect())
    }

    pub fn ln(&self, n: usize, k: usize) -> f64 {
        self.0[n] - self.0[k] - self.0[n - k]
    }

    /// Gives the chance that `drawn` of `all` things include at least `shared` of `marked` ones.
    pub fn hypergeometric_tail(
        &self,
        all: usize,
        marked: usize,
        drawn: usize,
        shared: usize,
    ) -> f64 {
        if shared <= (marked + drawn).saturating_sub(all) {
            return 1.0;
        }
        let terms = (shared..=marked.min(drawn))
            .map(|i| self.ln(marked, i) + self.ln(all - marked, drawn - i) - self.ln(all, drawn));
        let largest = terms.clone().fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = terms.map(|term| (term - largest).exp()).sum();
        (largest + sum.ln()).exp().min(1.0)
    }
}

/// Gives the p of a one-way ANOVA in which the groups explain this share of the sum of squares. For
/// two groups it is that of the two-sided pooled t-test.
pub fn anova_p(explained: f64, samples: usize, groups: usize) -> f64 {
    f_test_p(explained, (groups - 1) as f64, (samples - groups) as f64)
}

/// Gives the p of an F test in which `tested` degrees of freedom explain this share of the sum of
/// squares, and `residual` ones the rest.
pub fn f_test_p(explained: f64, tested: f64, residual: f64) -> f64 {
    match 1.0 - explained {
        // What is left of a perfect fit is rounding.
        left if left < 1e-14 => 0.0,
        left => beta_reg(residual / 2.0, tested / 2.0, left.min(1.0)),
    }
}

pub fn chi_square_p(statistic: f64, freedom: f64) -> f64 {
    if statistic > 0.0 { gamma_ur(freedom / 2.0, statistic.min(f64::MAX) / 2.0) } else { 1.0 }
}

/// Gives the z that a standard normal number exceeds with chance `p`.
pub fn upper_quantile(p: f64) -> f64 {
    std::f64::consts::SQRT_2 * erfc_inv(2.0 * p)
}

/// Gives the value that Student's t stays below with chance `p`.
pub fn t_quantile(p: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).expect("some degrees of freedom").inverse_cdf(p)
}

/// Gives the q-values of Benjamini and Hochberg (1995), in the order of `p`.
pub fn benjamini_hochberg(p: &[f64]) -> Vec<f64> {
    let mut q = vec![1.0; p.len()];
    let mut least = 1f64;
    for (place, at) in rising(p).into_iter().enumerate().rev() {
        least = least.min(p[at] * p.len() as f64 / (place + 1) as f64);
        q[at] = least;
    }
    q
}

/// Lists the positions from the least value to the greatest, the lower position first in a tie.
pub fn rising(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(found: f64, expected: f64, tolerance: f64) {
        assert!((found / expected - 1.0).abs() < tolerance, "{found:e} is not {expected:e}");
    }

    #[test]
    fn tail_equals_integer_arithmetic_for_every_small_table() {
        let choose = |n: usize, k: usize| {
            (0..k).fold(1u64, |count, i| count * n.saturating_sub(i) as u64 / (i as u64 + 1))
        };
        let (all, binomials) = (20, Binomials::up_to(20));
        for (marked, drawn) in
            (0..=all).flat_map(|marked| (0..=all).map(move |drawn| (marked, drawn)))
        {
            for shared in 0..=marked.min(drawn) {
                let ways: u64 = (shared..=drawn)
                    .map(|i| choose(marked, i) * choose(all - marked, drawn - i))
                    .sum();
                let p = binomials.hypergeometric_tail(all, marked, drawn, shared);
                assert_close(p, ways as f64 / choose(all, drawn) as f64, 1e-12);
            }
        }
    }

    #[test]
    fn tail_keeps_its_digits_at_the_bottom_of_the_range() {
        let binomials = Binomials::up_to(20_000);
        assert_close(binomials.hypergeometric_tail(1000, 50, 20, 10), 4.95065e-9, 1e-5);
        // A list that is the whole term can be drawn in one way only.
        let exact: f64 = (0..112).map(|i| f64::from(112 - i) / f64::from(20_000 - i)).product();
        assert!(exact < 1e-299);
        assert_close(binomials.hypergeometric_tail(20_000, 112, 112, 112), exact, 1e-9);
    }

    #[test]
    fn anova_matches_its_closed_forms() {
        // With three groups the tail is a power; with two groups of two it is 1 - r.
        assert_close(anova_p(0.999, 30, 3), 0.001f64.powf(13.5), 1e-9);
        assert_close(anova_p(0.25, 4, 2), 0.5, 1e-9);
        assert_eq!([anova_p(0.0, 9, 2), anova_p(1.0, 9, 2)], [1.0, 0.0]);
    }

    #[test]
    fn quantiles_are_the_tabulated_ones() {
        assert_close(upper_quantile(0.025), 1.959964, 1e-6);
        assert_close(upper_quantile(1e-300), 37.0471, 1e-5);
        assert_close(t_quantile(0.975, 4.0), 2.776445, 1e-6);
        assert_close(t_quantile(0.975, 1000.0), 1.962339, 1e-6);
    }

    #[test]
    fn q_values_never_fall_as_p_rises() {
        assert_eq!(benjamini_hochberg(&[1.0, 0.375, 0.0625, 0.3125]), [1.0, 0.5, 0.25, 0.5]);
    }
}
