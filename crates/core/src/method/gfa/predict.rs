//! Estimates and intervals for cells, from the mixture of what each draw predicts.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::grid::combinations;
use super::mixture::{Level, Mixture};
use super::posterior::Draw;
use crate::kernel::Isa;

pub struct Predictor<'a> {
    pub isa: Isa,
    pub draws: &'a [&'a Draw],
    pub samples: usize,
    /// The second mode's draws, and how many features it shares with this, the first.
    pub crossing: Option<(&'a [&'a Draw], usize)>,
    /// The scores' uncertainty, for a new batch whose scores are means, not draws.
    pub spread: Option<&'a Spread>,
}

/// The uncertainty of dense scores.
pub struct Spread {
    /// Each sample's pattern of missing cells.
    pub(super) patterns: Vec<usize>,
    /// The scores' covariance, for each draw and pattern.
    pub(super) covariances: Vec<Vec<DMatrix<f64>>>,
}

impl Predictor<'_> {
    /// Gives each of these features' estimate for each sample, in normalised units.
    pub fn estimates(&self, features: Range<usize>) -> Vec<Vec<f32>> {
        self.mean_fit(0..self.draws.len(), features)
    }

    /// Gives one feature's intervals for the `wanted` samples. They hold the share `level`.
    pub fn intervals(&self, feature: usize, wanted: &[usize], level: f64) -> Vec<[f64; 2]> {
        if wanted.is_empty() {
            return Vec::new();
        }
        let level = Level::new(level);
        let law = |at: usize| {
            let fit = self.mean_fit(at..at + 1, feature..feature + 1).remove(0);
            (fit, self.deviations(at, feature))
        };
        let laws = Vec::from_iter((0..self.draws.len()).map(law));
        let interval = |&sample: &usize| {
            let pattern = self.spread.map_or(0, |spread| spread.patterns[sample]);
            let parts = laws.iter().map(|(fit, sd)| (fit[sample].into(), sd[pattern]));
            Mixture(parts.collect()).interval(level)
        };
        wanted.iter().map(interval).collect()
    }

    /// Gives the mean fit over these draws, features by samples.
    fn mean_fit(&self, draws: Range<usize>, features: Range<usize>) -> Vec<Vec<f32>> {
        let ones = vec![1.0; self.samples.max(self.crossing.map_or(0, |(_, shared)| shared))];
        // The fit is a sum of outer products, each of a vector of samples and one of features.
        let mut products: Vec<(&[f32], &[f32])> = Vec::new();
        for at in draws.clone() {
            products.push((&ones, &self.draws[at].offsets));
            products.extend(self.draws[at].parts.iter().map(|part| (&part.x[..], &part.w[..])));
            if let Some((others, shared)) = self.crossing {
                products.push((&others[at].offsets, &ones[..shared]));
                products.extend(others[at].parts.iter().map(|part| (&part.w[..], &part.x[..])));
            }
        }
        let (terms, weights): (Vec<_>, Vec<_>) = products.into_iter().unzip();
        let share = (draws.len() as f32).recip();
        // The second mode adds nothing to the features that it does not share.
        let weight = |at: usize, term: usize| {
            weights[term].get(features.start + at).map_or(0.0, |w| w * share)
        };
        combinations(self.isa, [features.len(), self.samples], &terms, weight)
    }

    /// Gives the root of 1 / tau + w' C w for each pattern, where C is the scores' covariance.
    fn deviations(&self, at: usize, feature: usize) -> Vec<f64> {
        let Draw { parts, tau, .. } = self.draws[at];
        let noise = f64::from(tau[feature]).recip();
        let Some(spread) = self.spread else { return vec![noise.sqrt()] };
        let w =
            DVector::from_iterator(parts.len(), parts.iter().map(|part| part.w[feature].into()));
        spread.covariances[at].iter().map(|c| (noise + w.dot(&(c * &w))).sqrt()).collect()
    }
}
