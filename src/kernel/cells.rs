//! Cell-by-cell steps on tiles. They are plain loops, which the compiler vectorises.

use super::isa::dispatch;
use super::{FLOOR, Isa, Strip};

impl Isa {
    /// `out` is 1 where `values` is observed, and 0 elsewhere.
    pub fn observed(self, values: &[Strip], out: &mut [Strip]) {
        dispatch!(self, |_simd| {
            for (out, value) in flat_mut(out).iter_mut().zip(flat(values)) {
                *out = if value.is_sign_positive() { 1.0 } else { 0.0 };
            }
        })
    }

    /// The multiplicative update `L *= numerator / denominator`.
    pub fn multiply(self, long: &mut [Strip], numerator: &[Strip], denominator: &[Strip]) {
        dispatch!(self, |_simd| {
            let ratios = flat(numerator).iter().zip(flat(denominator));
            for (entry, (above, below)) in flat_mut(long).iter_mut().zip(ratios) {
                *entry = floored(*entry * above / floored(*below));
            }
        })
    }

    /// The same where the denominator is one number a factor, given as its inverse.
    pub fn multiply_by_factor(self, long: &mut [Strip], numerator: &[Strip], inverses: &[f32]) {
        dispatch!(self, |_simd| {
            for ((long, above), inverse) in
                long.iter_mut().zip(numerator).zip(inverses.iter().cycle())
            {
                let mut updated = *long;
                for (entry, above) in updated.0.iter_mut().zip(above.0) {
                    *entry = floored(*entry * above * inverse);
                }
                *long = updated;
            }
        })
    }
}

/// Unlike `f32::max`, one instruction.
#[inline(always)]
fn floored(x: f32) -> f32 {
    if x > FLOOR { x } else { FLOOR }
}

#[inline(always)]
fn flat(strips: &[Strip]) -> &[f32] {
    bytemuck::cast_slice(strips)
}

#[inline(always)]
fn flat_mut(strips: &mut [Strip]) -> &mut [f32] {
    bytemuck::cast_slice_mut(strips)
}
