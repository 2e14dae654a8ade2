//! The objectives over the observed cells: each cell's term in f32, their sum in f64.

use serde::{Deserialize, Serialize};

use super::isa::dispatch;
use super::{Isa, Strip, TILE_ROWS};

/// An objective: how far the fitted values p are from the observed values v.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Loss {
    /// sum(v ln(v/p) - v + p)
    KullbackLeibler,
    /// sum((v - p)^2) / 2
    Frobenius,
}

impl Isa {
    pub fn loss(self, loss: Loss, values: &[Strip], fitted: &[Strip]) -> f64 {
        match loss {
            Loss::KullbackLeibler => dispatch!(self, |_simd| total::<true>(values, fitted)),
            Loss::Frobenius => dispatch!(self, |_simd| total::<false>(values, fitted)),
        }
    }
}

#[inline(always)]
fn total<const DIVERGENCE: bool>(values: &[Strip], fitted: &[Strip]) -> f64 {
    let mut sums = [0.0; TILE_ROWS];
    for (values, fitted) in values.iter().zip(fitted) {
        for (sum, (&v, &p)) in sums.iter_mut().zip(values.0.iter().zip(&fitted.0)) {
            let term = if DIVERGENCE { divergence(v, p) } else { 0.5 * (v - p) * (v - p) };
            *sum += f64::from(if v.is_sign_positive() { term } else { 0.0 });
        }
    }
    sums.iter().sum()
}

/// In this form nothing large cancels when the fit is close.
#[inline(always)]
fn divergence(v: f32, p: f32) -> f32 {
    let ratio = v / p;
    p * (ratio * ln(ratio) - (ratio - 1.0))
}

/// A logarithm without branches, finite at 0 so that 0 ln 0 is 0.
///
/// With x = 2^e m and m within a factor sqrt 2 of 1, ln m = 2 atanh((m-1)/(m+1)), whose series
/// reaches f32's precision in five terms.
#[inline(always)]
fn ln(x: f32) -> f32 {
    let lowest = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let shifted = x.to_bits().wrapping_sub(lowest);
    let exponent = (shifted as i32 >> 23) as f32;
    let mantissa = f32::from_bits((shifted & 0x007f_ffff).wrapping_add(lowest));
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let t = s * s;
    let series = 2.0 + t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0 + t * (2.0 / 9.0))));
    exponent * std::f32::consts::LN_2 + s * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithm_is_right_to_a_few_bits_over_the_whole_range() {
        for step in -80_000..80_000 {
            let x = (f64::from(step) * 1e-3).exp() as f32;
            let exact = f64::from(x).ln();
            let error = (f64::from(ln(x)) - exact).abs();
            assert!(error <= 3.0 * f64::from(f32::EPSILON) * exact.abs(), "ln {x}: off by {error}");
        }
    }

    #[test]
    fn zero_cell_costs_its_fitted_value() {
        assert_eq!(divergence(0.0, 2.5), 2.5);
    }
}
