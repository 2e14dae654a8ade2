//! Help for burn-in, where plain Gibbs steps would take too long to find the number of components
//! and their views. None of it runs once draws are saved, so they come from the plain sampler.
//!
//! | share of burn-in | |
//! |---|---|
//! | up to 0.5 | the noise is held up, which starves surplus components |
//! | up to 0.9 | components that have split are joined, and those that have mixed are parted |
//! | 0.55 to 0.8 | a pattern that stands out in the residual becomes a component again |

mod births;
mod merge;
mod noise;
mod sparse;
mod untangle;

use nalgebra::DVector;

use super::data::Side;
use super::grid::total;
use super::mode::{Factor, Mode, factorised, gram};
use super::sampler::Sampler;
use crate::kernel::Isa;

/// Early in burn-in, the noise variance is kept above this many times its estimate from the
/// singular values.
const NOISE_FACTOR: f64 = 1.5;

pub struct Guide {
    burn_in: usize,
    /// The upper limit of tau, for each mode and feature.
    caps: Vec<Vec<f32>>,
}

impl Guide {
    pub fn new(isa: Isa, sides: &[Side], burn_in: usize) -> Self {
        let caps = |side: &Side| {
            let cap = |view: &std::ops::Range<usize>| {
                let variance = noise::variance(isa, &side.values, view.clone());
                vec![(NOISE_FACTOR * variance).recip() as f32; view.len()]
            };
            side.views.iter().flat_map(cap).collect()
        };
        Self { burn_in, caps: sides.iter().map(caps).collect() }
    }

    pub fn caps(&self, sweep: usize) -> Option<&[Vec<f32>]> {
        (2 * sweep <= self.burn_in).then_some(&self.caps)
    }

    pub fn act(&self, done: usize, sampler: &mut Sampler) {
        let (period, share) = ((self.burn_in / 40).clamp(5, 25), done as f64 / self.burn_in as f64);
        if !done.is_multiple_of(period) || share > 0.9 {
            return;
        }
        let has_births = (0.55..0.8).contains(&share) && done.is_multiple_of(4 * period);
        sampler.each_mode(|at, mode, random| {
            centre(mode);
            if !mode.settings.sparse_scores {
                merge::merge(mode, random);
            }
            if mode.settings.has_dense_groups() {
                untangle::untangle(mode, random);
            } else {
                sparse::part(mode);
            }
            if has_births {
                births::revive(mode, mode.settings.components[at], random);
            }
            mode.draw_precisions(random);
        });
        // Each mode gets the part of the shared view that it explains better.
        if let [first, second] = &mut sampler.modes[..] {
            hand_over(first, second);
            hand_over(second, first);
            sampler.refresh();
        }
    }
}

/// Moves each component's level into the offsets. Sparse scores get back the zeros that centring
/// the data took from them.
fn centre(mode: &mut Mode) {
    let isa = mode.layout.isa;
    for Factor { x, w, .. } in &mut mode.factors {
        let level = if mode.settings.sparse_scores {
            *x.clone().select_nth_unstable_by(x.len() / 2, f32::total_cmp).1
        } else {
            (total(x) / x.len() as f64) as f32
        };
        x.iter_mut().for_each(|score| *score -= level);
        isa.add_scaled(&mut mode.offsets, level, w);
    }
}

/// A component that only the shared view has may copy one of the other mode's, which then stays
/// out of that view. So the part of its loadings that follows the other's scores goes over.
fn hand_over(from: &mut Mode, to: &mut Mode) {
    /// A coefficient counts if its square is over this many variances, which is five standard
    /// errors.
    const CLEAR: f64 = 25.0;
    let isa = from.layout.isa;
    let (shared, others) = from.layout.views.split_first().expect("a shared view");
    let xs: Vec<Vec<f32>> = to.scores().into_iter().map(Vec::from).collect();
    let inverse = factorised(gram(isa, &xs, &xs)).inverse();
    for factor in
        from.factors.iter_mut().filter(|factor| !others.iter().any(|view| factor.is_active(view)))
    {
        let w = &mut factor.w[shared.clone()];
        let sums = DVector::from_iterator(xs.len(), xs.iter().map(|x| isa.dot(x, w)));
        let weights = &inverse * &sums;
        let unexplained = (isa.dot(w, w) - weights.dot(&sums)).max(0.0);
        let variance = unexplained / w.len().saturating_sub(xs.len()) as f64;
        for (k, other) in to.factors.iter_mut().enumerate() {
            if weights[k].powi(2) > CLEAR * variance * inverse[(k, k)] {
                isa.add_scaled(w, -weights[k] as f32, &other.x);
                isa.add_scaled(&mut other.w[..factor.x.len()], weights[k] as f32, &factor.x);
            }
        }
    }
}

/// `w[k] += step w[j]` and `x[j] -= step x[k]`, which leaves the fit as it is.
fn shear(isa: Isa, factors: &mut [Factor], k: usize, j: usize, step: f64) {
    let [factor, other] = factors.get_disjoint_mut([k, j]).expect("two components");
    isa.add_scaled(&mut factor.w, step as f32, &other.w);
    isa.add_scaled(&mut other.x, -step as f32, &factor.x);
}
