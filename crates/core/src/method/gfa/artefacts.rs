//! Components that are real, but are no biology: one sample, or the samples' depth.
//!
//! The model has one level of noise for all samples. A noisy one therefore gets a component of its
//! own, in every view in which it is noisy, and shallow counts are noisy.

use crate::matrix::largest;
use crate::stats::{mean_and_deviation, median};

/// Among fewer samples, any component rests on a sample or two, so none is called an artefact.
const LEAST_SAMPLES: usize = 10;
/// A component rests on one sample, or on those of under half the median depth, if they hold more
/// than this share of its squared scores.
const MOST_IN_FEW: f64 = 0.7;
/// A weak component follows depth if the shallower half of the samples hold more than this share of
/// its squared scores. An unrelated one would give them about half.
const MOST_IN_HALF: f64 = 0.8;
/// A component is weak if it explains less variance than this many samples hold, so that it could
/// be their noise.
const WEAK_SAMPLES: f64 = 2.5;
/// A component follows depth if its scores correlate more than this with one over the depth.
const MOST_CORRELATION: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Artefact {
    Sample(usize),
    Depth,
}

impl Artefact {
    /// Judges a component by its scores. `explained` is its largest share of any view's variance.
    /// `depths` has each sample's depth, for every view of counts.
    pub fn of(scores: &[f32], explained: f64, depths: &[&[f64]]) -> Option<Self> {
        if scores.len() < LEAST_SAMPLES {
            return None;
        }
        let scores = standardised(scores.iter().map(|&score| score.into()));
        let shares = Vec::from_iter(scores.iter().map(|z| z * z / (scores.len() - 1) as f64));
        let follows = |depths: &&[f64]| {
            let usual = median(&mut depths.to_vec());
            let share_below = |limit: f64| {
                let shallow = shares.iter().zip(*depths).filter(|&(_, &depth)| depth < limit);
                shallow.map(|(share, _)| share).sum::<f64>()
            };
            let is_weak = explained * (scores.len() as f64) < WEAK_SAMPLES;
            let is_shallow = share_below(usual / 2.0) > MOST_IN_FEW
                || is_weak && share_below(usual) > MOST_IN_HALF;
            // The bias of a logarithm goes with one over the depth.
            let biases = standardised(depths.iter().map(|depth| depth.recip()));
            let product: f64 = biases.iter().zip(&scores).map(|(a, b)| a * b).sum();
            let has_shallow = depths.iter().any(|&depth| depth < usual / 1.5);
            has_shallow
                && (is_shallow || product.abs() > MOST_CORRELATION * (scores.len() - 1) as f64)
        };
        if depths.iter().any(follows) {
            return Some(Self::Depth);
        }
        let sample = largest(shares.iter());
        (shares[sample] > MOST_IN_FEW).then_some(Self::Sample(sample))
    }
}

fn standardised(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let (mean, deviation) = mean_and_deviation(values.clone());
    values.map(|value| (value - mean) / deviation).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_sample_and_the_depth_are_told_from_two_classes() {
        let depths = Vec::from_iter((1..=20).map(|j| f64::from(j) / 10.0));
        let of = |score: fn(usize) -> f32| {
            Artefact::of(&Vec::from_iter((0..20).map(score)), 0.3, &[&depths])
        };
        assert_eq!(of(|j| (j % 2) as f32), None);
        assert_eq!(of(|j| f32::from(j == 15)), Some(Artefact::Sample(15)));
        assert_eq!(of(|j| [1.0, -1.0, 0.0][j.min(2)]), Some(Artefact::Depth));
    }
}
