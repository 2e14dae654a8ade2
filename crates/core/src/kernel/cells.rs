//! Cell-by-cell steps on tiles. Most are plain loops, which the compiler vectorises.

use super::isa::dispatch;
use super::vector::Vector;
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

    /// Sets `cells` to 0 where `values` is missing.
    pub fn keep_observed(self, values: &[Strip], cells: &mut [Strip]) {
        dispatch!(self, |_simd| {
            for (cell, value) in flat_mut(cells).iter_mut().zip(flat(values)) {
                *cell = if value.is_sign_positive() { *cell } else { 0.0 };
            }
        })
    }

    /// The HALS update. For each factor a in turn: `L_a += (A_a - L G_a) / G_aa`.
    pub fn descend_by_factor(
        self,
        long: &mut [Strip],
        products: &[Strip],
        gram: &[f32],
        rank: usize,
    ) {
        dispatch!(self, |simd| {
            // Tiles take turns, so that one's chain of sums overlaps the next one's.
            for (a, gram) in gram.chunks_exact(rank).enumerate() {
                let inverse = gram[a].recip();
                for (long, products) in long.chunks_exact_mut(rank).zip(products.chunks_exact(rank))
                {
                    descend(simd, long, &products[a], gram, a, inverse);
                }
            }
        })
    }

    /// `L_a *= scales[a]`
    pub fn scale(self, long: &mut [Strip], scales: &[f32]) {
        dispatch!(self, |_simd| {
            for (long, &scale) in long.iter_mut().zip(scales.iter().cycle()) {
                for entry in &mut long.0 {
                    *entry = floored(*entry * scale);
                }
            }
        })
    }

    /// `sums += constant + slope * L`
    pub fn add_linear(self, sums: &mut [Strip], constant: f32, slope: f32, long: &[Strip]) {
        dispatch!(self, |_simd| {
            for (sum, entry) in flat_mut(sums).iter_mut().zip(flat(long)) {
                *sum += constant + slope * entry;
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

    /// Does the multiplicative update where the denominator is one number a factor, given as its
    /// inverse.
    pub fn multiply_by_factor(self, long: &mut [Strip], numerator: &[Strip], inverses: &[f32]) {
        dispatch!(self, |simd| {
            let rank = inverses.len();
            for (long, above) in long.chunks_exact_mut(rank).zip(numerator.chunks_exact(rank)) {
                for ((long, above), &inverse) in long.iter_mut().zip(above).zip(inverses) {
                    multiply(simd, long, above, inverse);
                }
            }
        })
    }
}

/// As a plain loop, the compiler makes this ten times as slow.
#[inline(always)]
fn multiply<S: Vector>(simd: S, long: &mut Strip, above: &Strip, inverse: f32) {
    for pair in 0..S::PAIRS {
        let product = simd.times(simd.load(long, pair), simd.load(above, pair));
        simd.store(long, pair, simd.floored(simd.times(product, simd.fill(inverse))));
    }
}

#[inline(always)]
fn descend<S: Vector>(
    simd: S,
    tile: &mut [Strip],
    products: &Strip,
    gram: &[f32],
    a: usize,
    inverse: f32,
) {
    for pair in 0..S::PAIRS {
        let mut residual = simd.load(products, pair);
        for (long, &weight) in tile.iter().zip(gram) {
            residual = simd.add_scaled(simd.load(long, pair), -weight, residual);
        }
        let updated = simd.add_scaled(residual, inverse, simd.load(&tile[a], pair));
        simd.store(&mut tile[a], pair, simd.floored(updated));
    }
}

/// Raises `x` to the floor in one instruction, which `f32::max` does not.
#[inline(always)]
pub(super) fn floored(x: f32) -> f32 {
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
