//! Which views are more alike than chance.
//!
//! With few samples, some pattern of one view matches some pattern of any other, and the model then
//! takes the two for one. So a component counts as shared only among views that pass a test of their
//! own, against shuffled samples.

use nalgebra::DMatrix;

use super::data::Side;
use crate::method::consensus_nmf::{LEAST_SAMPLES, p_of_agreement};
use crate::stats::mean_and_deviation;

/// With this many samples, chance no longer passes for sharing, and the test would only take time.
const MOST_SAMPLES: usize = 60;
/// Views are related at this level.
const MOST_P: f64 = 0.02;

/// Lists the pairs of views that were tested and are not related, the lower number first.
pub fn unrelated_views(side: &Side) -> Vec<[usize; 2]> {
    let has = |view: usize, sample: usize| {
        side.values.row(sample)[side.views[view].clone()].iter().any(|value| !value.is_nan())
    };
    let is_unrelated = |pair: &[usize; 2]| {
        let samples = Vec::from_iter(
            (0..side.values.rows()).filter(|&sample| pair.iter().all(|&view| has(view, sample))),
        );
        if !(LEAST_SAMPLES..=MOST_SAMPLES).contains(&samples.len()) {
            return false;
        }
        let [first, second] = pair.map(|view| whitened_products(side, view, &samples));
        p_of_agreement(first, second) > MOST_P
    };
    let pairs =
        (0..side.views.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    pairs.filter(is_unrelated).collect()
}

/// Gives K (K + c I)⁻¹, for the samples' products K and their mean eigenvalue c. Every strong pattern
/// then has about one weight, so that a view's private ones cannot drown a shared one.
fn whitened_products(side: &Side, view: usize, samples: &[usize]) -> DMatrix<f64> {
    let first = side.views[view].start;
    let mut values = DMatrix::from_fn(samples.len(), side.views[view].len(), |n, d| {
        f64::from(side.values.at(samples[n], first + d))
    });
    for mut feature in values.column_iter_mut() {
        let (mean, _) = mean_and_deviation(feature.as_slice().iter().copied());
        feature.apply(|value| *value = if value.is_nan() { 0.0 } else { *value - mean });
    }
    let mut eigen = (&values * values.transpose()).symmetric_eigen();
    let usual = (eigen.eigenvalues.sum() / values.nrows().min(values.ncols()) as f64)
        .max(f64::MIN_POSITIVE);
    eigen.eigenvalues.apply(|variance| *variance = variance.max(0.0) / (variance.max(0.0) + usual));
    eigen.recompose()
}
