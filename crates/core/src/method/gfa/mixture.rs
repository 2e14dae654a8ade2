//! Quantiles of an equal mixture of normal distributions.

use std::f64::consts::{SQRT_2, TAU};

/// Each part's mean and standard deviation.
pub struct Mixture(pub Vec<(f64, f64)>);

/// Central intervals that hold one share of the probability.
#[derive(Clone, Copy)]
pub struct Level {
    tail: f64,
    /// The bound for a standard normal.
    reach: f64,
}

impl Level {
    pub fn new(share: f64) -> Self {
        let tail = (1.0 - share) / 2.0;
        Self { tail, reach: Mixture(vec![(0.0, 1.0)]).quantile(1.0 - tail, 0.0, 1e-9) }
    }
}

impl Mixture {
    pub fn interval(&self, Level { tail, reach }: Level) -> [f64; 2] {
        let count = self.0.len() as f64;
        let mean = self.0.iter().map(|part| part.0).sum::<f64>() / count;
        let squares: f64 =
            self.0.iter().map(|(centre, sd)| (centre - mean).powi(2) + sd * sd).sum();
        let deviation = (squares / count).sqrt();
        // Newton's error is about the square of its last step.
        [(tail, -reach), (1.0 - tail, reach)]
            .map(|(share, reach)| self.quantile(share, mean + reach * deviation, 0.01 * deviation))
    }

    /// Finds a quantile by Newton's method from `at`, with bisection wherever that leaves the
    /// bracket.
    fn quantile(&self, share: f64, mut at: f64, last_step: f64) -> f64 {
        let ends = self.0.iter().map(|(mean, sd)| (mean - 9.0 * sd, mean + 9.0 * sd));
        let (mut low, mut high) = ends.fold((at, at), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        for _ in 0..100 {
            let mut below = 0.0;
            let mut density = 0.0;
            for (mean, sd) in &self.0 {
                let z = (at - mean) / sd;
                below += libm::erfc(-z / SQRT_2) / 2.0;
                density += (-z * z / 2.0).exp() / (sd * TAU.sqrt());
            }
            let excess = below - share * self.0.len() as f64;
            *(if excess > 0.0 { &mut high } else { &mut low }) = at;
            let step = excess / density;
            if step.abs() < last_step && excess.abs() < 1e-3 * self.0.len() as f64 {
                return at - step;
            }
            at = if low < at - step && at - step < high { at - step } else { (low + high) / 2.0 };
        }
        at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_those_of_the_normal_tables() {
        let [low, high] = Mixture(vec![(3.0, 2.0); 5]).interval(Level::new(0.95));
        assert!((low + 0.919_928).abs() < 1e-5 && (high - 6.919_928).abs() < 1e-5, "{low} {high}");
        // Each of two far parts holds one whole tail, which is 5% of itself.
        let [low, high] = Mixture(vec![(-50.0, 1.0), (50.0, 2.0)]).interval(Level::new(0.95));
        assert!((low + 51.644_85).abs() < 1e-3 && (high - 53.289_71).abs() < 1e-3, "{low} {high}");
    }
}
