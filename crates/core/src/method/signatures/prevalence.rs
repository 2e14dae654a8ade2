//! The share of a cohort that has some trait, from each sample's evidence for it.
//!
//! With the Bayes factors B, the share p has the log-likelihood ratio Σ ln(1 - p + p B) against 0.
//! Chance gains in a few samples are outweighed by the losses in the rest, however large the cohort.

/// Expectation-maximisation gets the share right to two digits in this many rounds.
const ROUNDS: usize = 30;

pub struct Prevalence {
    /// It is at least one sample's share.
    share: f64,
    /// The log-likelihood ratio of that share against none.
    pub evidence: f64,
}

impl Prevalence {
    /// `gains` are the logarithms of the samples' Bayes factors.
    pub fn of(gains: &[f64]) -> Self {
        let samples = gains.len() as f64;
        let mut fit = Self { share: 0.5, evidence: 0.0 };
        for _ in 0..ROUNDS {
            let expected: f64 = gains.iter().map(|&gain| fit.probability(gain)).sum();
            fit.share = (expected.max(1.0) / samples).min(1.0 - f64::EPSILON);
        }
        let term = |&gain: &f64| {
            let (without, with) = ((1.0 - fit.share).ln(), fit.share.ln() + gain);
            without.max(with) + (-(without - with).abs()).exp().ln_1p()
        };
        Self { evidence: gains.iter().map(term).sum(), ..fit }
    }

    /// Gives the probability that a sample with this `gain` has the trait.
    pub fn probability(&self, gain: f64) -> f64 {
        (1.0 + (1.0 - self.share) / self.share * (-gain).exp()).recip()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lone_sample_keeps_its_gain_and_one_among_many_pays_for_their_number() {
        assert!((Prevalence::of(&[900.0]).evidence - 900.0).abs() < 1e-9);
        let mut gains = vec![-50.0; 1000];
        gains[0] = 20.0;
        let expected = 20.0 + 0.001f64.ln() + 999.0 * 0.999f64.ln();
        assert!((Prevalence::of(&gains).evidence - expected).abs() < 1e-5);
    }
}
