//! Removes a dense component whose scores are a combination of the others'.
//!
//! With many features, one shared component often settles as a private copy in each view. The
//! copies fit as well, and no Gibbs step can join them.
//!
//! A merge says that a combination of the scores is exactly 0. Conditioning on that moves the
//! scores and their covariances without a look at the data, so dozens of merges cost little more
//! than one.

use nalgebra::{DMatrix, DVector};

use crate::method::gfa::grid::total;
use crate::method::gfa::mode::{Mode, factorised, weighted_gram};
use crate::method::gfa::random::Random;

/// The most of its prior variance that a combination of scores may have, if it is to count as 0.
const MOST_VARIANCE: f64 = 0.15;

pub fn merge(mode: &mut Mode, random: &mut Random) {
    let isa = mode.layout.isa;
    loop {
        let mut covariances = mode.score_covariances();
        let mut unexplained = None;
        while let Some((copy, weights)) = redundant(mode, &covariances) {
            unexplained.get_or_insert_with(|| mode.unexplained());
            condition(mode, &mut covariances, copy, &weights);
            let gone = mode.factors.remove(copy);
            for (factor, weight) in mode.factors.iter_mut().zip(&weights.remove_row(copy)) {
                isa.add_scaled(&mut factor.w, -weight as f32, &gone.w);
            }
        }
        let Some(values) = unexplained else { return };
        mode.explain(values);
        mode.draw_dense_scores(|| random.normal());
    }
}

/// Finds a component, and the weights, its own being 1, at which the scores nearly cancel.
fn redundant(mode: &Mode, covariances: &[DMatrix<f64>]) -> Option<(usize, DVector<f64>)> {
    let isa = mode.layout.isa;
    let (layout, scores) = (mode.layout, mode.scores());
    // How well each sample's cells fix a combination. One that lacks a view may say nothing.
    let precisions = |weights: &DVector<f64>| {
        let mut precisions = vec![0.0; layout.samples];
        for (pattern, covariance) in layout.patterns.iter().zip(covariances) {
            let precision = weights.dot(&(covariance * weights)).recip() as f32;
            for &sample in &pattern.samples {
                precisions[sample] = precision;
            }
        }
        precisions
    };
    let plain = weighted_gram(isa, &scores, &vec![1.0; layout.samples]);
    (0..scores.len()).find_map(|copy| {
        let precisions = precisions(&cancelling(&plain, copy));
        let products = weighted_gram(isa, &scores, &precisions);
        let weights = cancelling(&products, copy);
        let (misfit, prior) = (weights.dot(&(products * &weights)), weights.norm_squared());
        // What the model pays for scores of its own, and the share of the misfit due to drawing.
        let price = precisions
            .iter()
            .map(|&precision| 1.0 + (prior * f64::from(precision)).ln())
            .sum::<f64>();
        let is_copy = misfit < price.min(MOST_VARIANCE * prior * total(&precisions));
        // A much larger weight belongs to a component that is better removed.
        (is_copy && weights.amax() < 2.0).then_some((copy, weights))
    })
}

/// Gives the residual of one vector's regression on the others, as weights.
fn cancelling(products: &DMatrix<f64>, target: usize) -> DVector<f64> {
    let unit = DVector::from_fn(products.nrows(), |at, _| f64::from(at == target));
    let weights = factorised(products.clone()).solve(&unit);
    &weights / weights[target]
}

/// Given a' x = 0, a draw x becomes x - C a (a' x) / (a' C a), and C loses C a a' C / (a' C a).
/// The covariances are left without `copy`.
fn condition(mode: &mut Mode, covariances: &mut [DMatrix<f64>], copy: usize, a: &DVector<f64>) {
    for (pattern, covariance) in mode.layout.patterns.iter().zip(covariances) {
        let direction = &*covariance * a;
        let variance = a.dot(&direction);
        for &n in &pattern.samples {
            let value: f64 =
                mode.factors.iter().zip(a).map(|(factor, a)| a * f64::from(factor.x[n])).sum();
            for (factor, along) in mode.factors.iter_mut().zip(&direction) {
                factor.x[n] -= (along * value / variance) as f32;
            }
        }
        covariance.ger(-variance.recip(), &direction, &direction, 1.0);
        *covariance = std::mem::take(covariance).remove_row(copy).remove_column(copy);
    }
}
