//! Estimates and intervals for cells, from the mixture of what each draw predicts.

use nalgebra::{DMatrix, DVector};

use super::mixture::{Level, Mixture};
use super::posterior::Draw;
use crate::kernel::Isa;

pub struct Predictor<'a> {
    pub isa: Isa,
    pub draws: &'a [Draw],
    pub samples: usize,
    /// The second mode's draws, and how many features it shares with this, the first.
    pub crossing: Option<(&'a [Draw], usize)>,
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

/// The prediction of one feature, in normalised units.
pub struct Prediction {
    /// The estimate for each sample.
    pub estimates: Vec<f32>,
    /// The interval for each sample that was asked for.
    pub intervals: Vec<[f64; 2]>,
}

impl Predictor<'_> {
    /// Predicts one feature. The intervals are for the `wanted` samples, and hold the share
    /// `level`.
    pub fn feature(&self, feature: usize, wanted: &[usize], level: f64) -> Prediction {
        let isa = self.isa;
        let fits: Vec<Vec<f32>> = (0..self.draws.len()).map(|at| self.fit(at, feature)).collect();
        let mut estimates = vec![0.0; self.samples];
        for fit in &fits {
            isa.add_scaled(&mut estimates, (fits.len() as f32).recip(), fit);
        }
        if wanted.is_empty() {
            return Prediction { estimates, intervals: Vec::new() };
        }
        let level = Level::new(level);
        let deviations: Vec<_> = (0..fits.len()).map(|at| self.deviations(at, feature)).collect();
        let interval = |&sample: &usize| {
            let pattern = self.spread.map_or(0, |spread| spread.patterns[sample]);
            let parts =
                fits.iter().zip(&deviations).map(|(fit, sd)| (fit[sample].into(), sd[pattern]));
            Mixture(parts.collect()).interval(level)
        };
        Prediction { estimates, intervals: wanted.iter().map(interval).collect() }
    }

    fn fit(&self, at: usize, feature: usize) -> Vec<f32> {
        let isa = self.isa;
        let mut fit = self.draws[at].fit(isa, feature, self.samples);
        if let Some((others, _)) = self.crossing.filter(|&(_, shared)| feature < shared) {
            isa.add_scaled(&mut fit, 1.0, &others[at].offsets);
            for part in &others[at].parts {
                isa.add_scaled(&mut fit, part.x[feature], &part.w);
            }
        }
        fit
    }

    /// Gives the root of 1 / tau + w' C w for each pattern, where C is the scores' covariance.
    fn deviations(&self, at: usize, feature: usize) -> Vec<f64> {
        let Draw { parts, tau, .. } = &self.draws[at];
        let noise = f64::from(tau[feature]).recip();
        let Some(spread) = self.spread else { return vec![noise.sqrt()] };
        let w =
            DVector::from_iterator(parts.len(), parts.iter().map(|part| part.w[feature].into()));
        spread.covariances[at].iter().map(|c| (noise + w.dot(&(c * &w))).sqrt()).collect()
    }
}
