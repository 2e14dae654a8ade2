//! Removes a dense component whose scores are a combination of the others'.
//!
//! With many features, one shared component often settles as a private copy in each view. The
//! copies fit as well, and no Gibbs step can join them.

use nalgebra::{DMatrix, DVector};

use crate::gfa::grid::{add_scaled, total};
use crate::gfa::mode::{Mode, factorised, weighted_gram};
use crate::gfa::random::Random;

/// The most of its prior variance that a combination of scores may have, if it is to count as 0.
const MOST_VARIANCE: f64 = 0.15;

pub fn merge(mode: &mut Mode, random: &mut Random) {
    while let Some((copy, weights)) = redundant(mode) {
        let (before, gone) = (mode.factors.len(), mode.factors.remove(copy));
        let mut change: Vec<f32> = gone.x.iter().map(|score| -score).collect();
        for (factor, j) in mode.factors.iter_mut().zip((0..before).filter(|&j| j != copy)) {
            add_scaled(&mut factor.w, -weights[j] as f32, &gone.w);
            add_scaled(&mut change, -weights[j] as f32, &factor.x);
        }
        mode.residual.subtract(&[change], &[gone.w], mode.layout.mask.as_ref());
        mode.draw_dense_scores(|| random.normal());
    }
}

/// A component, and the weights, its own being 1, at which the scores nearly cancel.
fn redundant(mode: &Mode) -> Option<(usize, DVector<f64>)> {
    let (layout, scores, covariances) = (mode.layout, mode.scores(), mode.score_covariances());
    // How well each sample's cells fix a combination. One that lacks a view may say nothing.
    let precisions = |weights: &DVector<f64>| {
        let mut precisions = vec![0.0; layout.samples];
        for (samples, covariance) in layout.patterns.iter().zip(&covariances) {
            let precision = weights.dot(&(covariance * weights)).recip() as f32;
            samples.iter().for_each(|&sample| precisions[sample] = precision);
        }
        precisions
    };
    let plain = weighted_gram(&scores, &vec![1.0; layout.samples]);
    (0..scores.len()).find_map(|copy| {
        let precisions = precisions(&cancelling(&plain, copy));
        let products = weighted_gram(&scores, &precisions);
        let weights = cancelling(&products, copy);
        let (misfit, prior) = (weights.dot(&(products * &weights)), weights.norm_squared());
        // What the model pays for scores of its own, and the share of the misfit due to drawing.
        let price = precisions.iter().map(|&own| 1.0 + (prior * f64::from(own)).ln()).sum::<f64>();
        let is_copy = misfit < price.min(MOST_VARIANCE * prior * total(&precisions));
        // A much larger weight belongs to a component that is better removed.
        (is_copy && weights.amax() < 2.0).then_some((copy, weights))
    })
}

/// The residual of one vector's regression on the others, as weights.
fn cancelling(products: &DMatrix<f64>, own: usize) -> DVector<f64> {
    let unit = DVector::from_fn(products.nrows(), |at, _| f64::from(at == own));
    let weights = factorised(products.clone()).solve(&unit);
    &weights / weights[own]
}
