//! The objectives over the observed cells: each cell's term in f32, their sum in f64.

use serde::{Deserialize, Serialize};

use super::isa::dispatch;
use super::{Isa, Strip, TILE_ROWS};
use crate::matrix::Entry;

/// This many terms are added in f32 before their sum is widened to f64.
const STRIPS_IN_F32: usize = 8;

/// A measure of how far the fitted values p are from the observed values v.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Loss {
    /// The Kullback-Leibler divergence, sum(v ln(v/p) - v + p).
    KullbackLeibler,
    /// The squared error, sum((v - p)^2) / 2.
    Frobenius,
}

impl Isa {
    pub fn loss(self, loss: Loss, values: &[Strip], fitted: &[Strip]) -> f64 {
        match loss {
            Loss::KullbackLeibler => dispatch!(self, |_simd| total::<true>(values, fitted)),
            Loss::Frobenius => dispatch!(self, |_simd| total::<false>(values, fitted)),
        }
    }

    /// Gives what entries add to the loss over zeros in their places, given each one's v / p.
    pub(super) fn loss_over_zeros(self, loss: Loss, entries: &[Entry], ratios: &[f32]) -> f64 {
        match loss {
            Loss::KullbackLeibler => dispatch!(self, |_simd| excess::<true>(entries, ratios)),
            Loss::Frobenius => dispatch!(self, |_simd| excess::<false>(entries, ratios)),
        }
    }
}

#[inline(always)]
fn excess<const DIVERGENCE: bool>(entries: &[Entry], ratios: &[f32]) -> f64 {
    let mut sums = [0.0; TILE_ROWS];
    for (entries, ratios) in entries.chunks(TILE_ROWS).zip(ratios.chunks(TILE_ROWS)) {
        for (sum, (entry, &ratio)) in sums.iter_mut().zip(entries.iter().zip(ratios)) {
            let v = entry.value;
            let term = if DIVERGENCE {
                v * (ln_of_ratio(ratio, 1.0) - 1.0)
            } else {
                v * (0.5 * v - v / ratio)
            };
            *sum += f64::from(term);
        }
    }
    sums.iter().sum()
}

#[inline(always)]
fn total<const DIVERGENCE: bool>(values: &[Strip], fitted: &[Strip]) -> f64 {
    let mut sums = [0.0; TILE_ROWS];
    for (values, fitted) in values.chunks(STRIPS_IN_F32).zip(fitted.chunks(STRIPS_IN_F32)) {
        let mut parts = [0.0; TILE_ROWS];
        for (values, fitted) in values.iter().zip(fitted) {
            for (part, (&v, &p)) in parts.iter_mut().zip(values.0.iter().zip(&fitted.0)) {
                let term = if DIVERGENCE { divergence(v, p) } else { 0.5 * (v - p) * (v - p) };
                *part += if v.is_sign_positive() { term } else { 0.0 };
            }
        }
        for (sum, part) in sums.iter_mut().zip(parts) {
            *sum += f64::from(part);
        }
    }
    sums.iter().sum()
}

/// Gives one cell's divergence, in a form in which nothing large cancels when the fit is close.
#[inline(always)]
pub fn divergence(v: f32, p: f32) -> f32 {
    v * ln_of_ratio(v, p) - (v - p)
}

/// Gives ln(v / p) with no branch and one division. It is finite for a v of 0, so that 0 ln 0 is 0.
///
/// With v = 2^e u, and u within a factor 1.5 of p, ln(u / p) = 2 atanh((u - p) / (u + p)), whose
/// series reaches f32's precision in five terms.
#[inline(always)]
fn ln_of_ratio(v: f32, p: f32) -> f32 {
    /// The difference between the bits of a number and of its double.
    const OCTAVE: u32 = 1 << 23;
    let octaves = v.to_bits().wrapping_sub(p.to_bits()).wrapping_add(OCTAVE / 2) & !(OCTAVE - 1);
    let u = f32::from_bits(v.to_bits().wrapping_sub(octaves));
    let s = (u - p) / (u + p);
    let t = s * s;
    let series =
        2.0 + t * (2.0 / 3.0) + t * t * (2.0 / 5.0 + t * (2.0 / 7.0) + t * t * (2.0 / 9.0));
    octaves as i32 as f32 * (std::f32::consts::LN_2 / OCTAVE as f32) + s * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithm_is_right_to_a_few_bits_over_the_whole_range() {
        for step in -60_000..60_000 {
            let p = (f64::from(step % 997) * 0.02).exp() as f32;
            let v = (f64::from(step) * 1e-3).exp() as f32 * p;
            let exact = (f64::from(v) / f64::from(p)).ln();
            let error = (f64::from(ln_of_ratio(v, p)) - exact).abs();
            assert!(error <= 3.0 * f64::from(f32::EPSILON) * exact.abs(), "{v} / {p}: {error} off");
        }
    }

    #[test]
    fn zero_cell_costs_its_fitted_value() {
        assert_eq!(divergence(0.0, 2.5), 2.5);
    }
}
