//! The inner loops of the unfused products, which hold a small block of the result in registers.
//!
//! Each number that is loaded then serves several sums. The size of a block changes no sum's order,
//! so it may differ between instruction sets.

use std::array::from_fn;
use std::ops::Range;

use pulp::Simd;

use super::isa::with_constant;
use super::unfused::pieces;

/// An inner product has this many partial sums, which fill the widest vector of f32.
pub const LANES: usize = 16;
/// This many sums share each load of a term, which is enough for arithmetic to set the pace.
const SUMS_AT_ONCE: usize = 4;
/// A pass reads at most this many terms side by side, so that long pieces of them stay in the cache.
const TERMS_AT_ONCE: usize = 64;

/// `sums[m] += sum over t of weight(m, t) * terms[t]`, with the terms added in order.
#[inline(always)]
pub fn add_combinations<S: Simd>(
    simd: S,
    sums: &mut [&mut [f32]],
    terms: &[&[f32]],
    weight: impl Fn(usize, usize) -> f32,
) {
    let length = sums.first().map_or(0, |sum| sum.len());
    for (pass, terms) in terms.chunks(TERMS_AT_ONCE).enumerate() {
        for piece in pieces(length, terms.len()) {
            for (block, sums) in sums.chunks_mut(SUMS_AT_ONCE).enumerate() {
                with_constant!(sums.len(), [1 2 3 4], |SUMS| {
                    let mut weights = [[0.0; SUMS]; TERMS_AT_ONCE];
                    for (t, weights) in weights[..terms.len()].iter_mut().enumerate() {
                        let t = pass * TERMS_AT_ONCE + t;
                        *weights = from_fn(|m| weight(block * SUMS_AT_ONCE + m, t));
                    }
                    // Half of the registers hold sums.
                    let rest = if S::REGISTER_COUNT >= 32 {
                        add_strips::<S, SUMS, 4>(simd, sums, terms, &weights, piece.clone())
                    } else {
                        add_strips::<S, SUMS, 2>(simd, sums, terms, &weights, piece.clone())
                    };
                    add_strips::<S, SUMS, 1>(simd, sums, terms, &weights, rest);
                });
            }
        }
    }
}

/// Gives the inner product of each of `rights` with each of `lefts`, as `[right][left]`.
#[inline(always)]
pub fn inner_products<S: Simd>(simd: S, lefts: &[&[f32]], rights: &[&[f32]]) -> Vec<Vec<f32>> {
    // With narrower vectors, each product takes several registers.
    if S::F32_LANES == LANES {
        products_by_blocks::<S, 4>(simd, lefts, rights)
    } else {
        products_by_blocks::<S, 2>(simd, lefts, rights)
    }
}

#[inline(always)]
pub fn inner_product<S: Simd>(simd: S, left: &[f32], right: &[f32]) -> f32 {
    block_of_products(simd, [left], [right], 0..left.len().min(right.len()))[0][0]
}

/// Adds to the `columns` in strips of `VECTORS` vectors, and gives the columns that are left over.
/// Single vectors leave none, since the last may be partly filled.
#[inline(always)]
fn add_strips<S: Simd, const SUMS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [&mut [f32]],
    terms: &[&[f32]],
    weights: &[[f32; SUMS]],
    mut columns: Range<usize>,
) -> Range<usize> {
    let width = VECTORS * S::F32_LANES;
    while columns.len() >= if VECTORS == 1 { 1 } else { width } {
        let end = if VECTORS == 1 {
            columns.end.min(columns.start + width)
        } else {
            columns.start + width
        };
        let strip = columns.start..end;
        let mut block = [[simd.splat_f32s(0.0); VECTORS]; SUMS];
        for m in 0..SUMS {
            block[m] = load(simd, &sums[m][strip.clone()]);
        }
        for (term, weights) in terms.iter().zip(weights) {
            let term = load::<S, VECTORS>(simd, &term[strip.clone()]);
            for m in 0..SUMS {
                let weight = simd.splat_f32s(weights[m]);
                for v in 0..VECTORS {
                    block[m][v] = simd.add_f32s(block[m][v], simd.mul_f32s(weight, term[v]));
                }
            }
        }
        for m in 0..SUMS {
            store(simd, &mut sums[m][strip.clone()], block[m]);
        }
        columns.start = end;
    }
    columns
}

#[inline(always)]
fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    match S::as_simd_f32s(values).0.first_chunk() {
        Some(vectors) => *vectors,
        None => [simd.partial_load_f32s(values); VECTORS],
    }
}

#[inline(always)]
fn store<S: Simd, const VECTORS: usize>(simd: S, values: &mut [f32], vectors: [S::f32s; VECTORS]) {
    match S::as_mut_simd_f32s(values).0.first_chunk_mut() {
        Some(whole) => *whole = vectors,
        None => simd.partial_store_f32s(values, vectors[0]),
    }
}

#[inline(always)]
fn products_by_blocks<S: Simd, const SIDE: usize>(
    simd: S,
    lefts: &[&[f32]],
    rights: &[&[f32]],
) -> Vec<Vec<f32>> {
    // A short block repeats its last vector, and those products are dropped.
    fn filled<'a, const SIDE: usize>(vectors: &[&'a [f32]]) -> [&'a [f32]; SIDE] {
        from_fn(|at| vectors[at.min(vectors.len() - 1)])
    }
    let mut products = vec![vec![0.0; lefts.len()]; rights.len()];
    for piece in pieces(lefts.first().map_or(0, |left| left.len()), rights.len()) {
        for (first, lefts) in (0..).step_by(SIDE).zip(lefts.chunks(SIDE)) {
            for (products, rights) in products.chunks_mut(SIDE).zip(rights.chunks(SIDE)) {
                let block = block_of_products::<S, SIDE>(
                    simd,
                    filled(lefts),
                    filled(rights),
                    piece.clone(),
                );
                for (products, block) in products.iter_mut().zip(block) {
                    for (product, part) in products[first..].iter_mut().zip(block) {
                        *product += part;
                    }
                }
            }
        }
    }
    products
}

#[inline(always)]
fn block_of_products<S: Simd, const SIDE: usize>(
    simd: S,
    lefts: [&[f32]; SIDE],
    rights: [&[f32]; SIDE],
    columns: Range<usize>,
) -> [[f32; SIDE]; SIDE] {
    let vectors = LANES / S::F32_LANES;
    let mut lanes = [[[0.0; LANES]; SIDE]; SIDE];
    let mut sums = [[[simd.splat_f32s(0.0); SIDE]; SIDE]; LANES];
    let whole = columns.end - columns.len() % LANES;
    for first in (columns.start..whole).step_by(LANES) {
        for (v, sums) in sums[..vectors].iter_mut().enumerate() {
            let start = first + v * S::F32_LANES;
            add_products(simd, sums, lefts, rights, start..start + S::F32_LANES);
        }
    }
    for (v, sums) in sums[..vectors].iter_mut().enumerate() {
        let start = columns.end.min(whole + v * S::F32_LANES);
        add_products(simd, sums, lefts, rights, start..columns.end.min(start + S::F32_LANES));
        for r in 0..SIDE {
            for l in 0..SIDE {
                S::as_mut_simd_f32s(&mut lanes[r][l]).0[v] = sums[r][l];
            }
        }
    }
    let mut products = [[0.0; SIDE]; SIDE];
    for r in 0..SIDE {
        for l in 0..SIDE {
            products[r][l] = total(&lanes[r][l]);
        }
    }
    products
}

/// Adds the products over `columns`, which fill at most one vector.
#[inline(always)]
fn add_products<S: Simd, const SIDE: usize>(
    simd: S,
    sums: &mut [[S::f32s; SIDE]; SIDE],
    lefts: [&[f32]; SIDE],
    rights: [&[f32]; SIDE],
    columns: Range<usize>,
) {
    let mut loaded = [simd.splat_f32s(0.0); SIDE];
    for l in 0..SIDE {
        [loaded[l]] = load(simd, &lefts[l][columns.clone()]);
    }
    for r in 0..SIDE {
        let [right] = load(simd, &rights[r][columns.clone()]);
        for l in 0..SIDE {
            sums[r][l] = simd.add_f32s(sums[r][l], simd.mul_f32s(loaded[l], right));
        }
    }
}

#[inline(always)]
fn total(lanes: &[f32; LANES]) -> f32 {
    let quarter = |at: usize| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}
