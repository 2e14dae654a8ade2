//! Parts sparse components that have mixed, and joins those that have split.
//!
//! A shear of two components leaves the fit as it is, so the better form is the one with fewer
//! entries that stand clear of their noise.

use super::shear;
use crate::kernel::Isa;
use crate::method::gfa::grid::{product, total};
use crate::method::gfa::mode::{Factor, Mode};

/// An entry of this many squared standard errors, which is three of them, counts as half of one
/// that is surely on.
const HALF_ON: f32 = 9.0;
/// Pairs that are less alike than this, in both scores and loadings, are left alone.
const LEAST_COSINE: f64 = 0.2;

pub fn part(mode: &mut Mode) {
    for k in 0..mode.factors.len() {
        for j in (0..mode.factors.len()).filter(|&j| j != k) {
            if let Some(step) = sparser_shear(mode, &mode.factors[k], &mode.factors[j]) {
                shear(mode.layout.isa, &mut mode.factors, k, j, step.into());
            }
        }
    }
}

/// Finds a step, as `shear` takes it, that saves at least one entry.
fn sparser_shear(mode: &Mode, factor: &Factor, other: &Factor) -> Option<f32> {
    let isa = mode.layout.isa;
    let steps = [
        common_ratio(isa, &other.x, &factor.x),
        common_ratio(isa, &factor.w, &other.w).map(|ratio| -ratio),
    ];
    let observed = total(&mode.layout.counts) / (factor.x.len() * factor.w.len()) as f64;
    let of_scores = (observed * isa.dot(&product(&mode.tau, &other.w), &other.w)) as f32;
    let of_loadings = (observed * isa.dot(&factor.x, &factor.x)) as f32;
    let on = |square: f32| f64::from(square / (square + HALF_ON));
    let entries = |step: f32| {
        let scores =
            other.x.iter().zip(&factor.x).map(|(x, by)| on(of_scores * (x - step * by).powi(2)));
        let loadings = factor.w.iter().zip(&other.w).zip(&mode.tau);
        let loadings =
            loadings.map(|((w, by), tau)| on(tau * of_loadings * (w + step * by).powi(2)));
        // Dense scores stay on whatever the step.

        loadings.sum::<f64>() + if mode.settings.sparse_scores { scores.sum() } else { 0.0 }
    };
    let tried = steps.into_iter().flatten().map(|step| (step, entries(step)));
    let (step, fewest) = tried.min_by(|a, b| a.1.total_cmp(&b.1))?;
    (fewest < entries(0.0) - 1.0).then_some(step)
}

/// Gives the median of a / b, weighted by |a b|, so that only entries that both have count.
fn common_ratio(isa: Isa, a: &[f32], b: &[f32]) -> Option<f32> {
    let pairs = a.iter().zip(b).filter(|&(a, b)| a * b != 0.0);
    let mut ratios: Vec<(f32, f64)> = pairs.map(|(a, b)| (a / b, f64::from(a * b).abs())).collect();
    let overlap: f64 = ratios.iter().map(|(_, weight)| weight).sum();
    if overlap <= LEAST_COSINE * (isa.dot(a, a) * isa.dot(b, b)).sqrt() {
        return None;
    }
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0.0;
    let is_past_half = |&(_, weight): &(f32, f64)| {
        below += weight;
        2.0 * below >= overlap
    };
    ratios.into_iter().find(is_past_half).map(|(ratio, _)| ratio)
}
