//! Products on plain rows that have the same digits on every instruction set.
//!
//! A sampler turns one changed bit into another chain. So no loop here fuses a multiplication with
//! an addition, and a sum has the same lanes whatever the width of a vector.

use std::ops::Range;

use pulp::Simd;

use super::Isa;
use super::isa::dispatch;

/// An inner product has this many partial sums, which fill the widest vector of f32.
const LANES: usize = 16;
/// This many terms share one pass over a sum.
const TERMS: usize = 4;
/// A second-level cache holds this many numbers with room to spare.
const CACHED: usize = 1 << 16;
/// The widest vector of f64 has this many lanes.
const OCTET: usize = 8;
/// This many rows share one pass over a Gram matrix.
const GRAM_BATCH: usize = 32;

/// A matrix X, stored row by row.
#[derive(Clone, Copy)]
pub struct RowMajor<'a> {
    pub cells: &'a [f32],
    pub columns: usize,
}

/// Cuts long vectors into pieces, so that one piece of all `count` of them stays in the cache.
pub fn pieces(length: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
    let size = (CACHED / count.max(1)).next_multiple_of(LANES).max(512);
    (0..length).step_by(size).map(move |first| first..length.min(first + size))
}

/// Gives the number of columns, padded with zeros, that [`Isa::gram_of_rows`] needs for `count`.
pub fn padded_for_gram(count: usize) -> usize {
    count.max(1).next_multiple_of(OCTET)
}

impl Isa {
    pub fn dot(self, a: &[f32], b: &[f32]) -> f64 {
        dispatch!(self, |simd| inner_product(simd, a, b)).into()
    }

    /// `sum += weight * term`
    pub fn add_scaled(self, sum: &mut [f32], weight: f32, term: &[f32]) {
        dispatch!(self, |_simd| accumulate(sum, weight, term));
    }

    /// Gives u' X for each vector u of `weights`, over the columns in `part`.
    pub fn vectors_times_matrix(
        self,
        weights: &[&[f32]],
        matrix: RowMajor,
        part: Range<usize>,
    ) -> Vec<Vec<f32>> {
        let rows = matrix.cells.len() / matrix.columns;
        let mut sums = vec![vec![0.0; part.len()]; weights.len()];
        dispatch!(self, |_simd| for piece in pieces(part.len(), weights.len()) {
            let columns = part.start + piece.start..part.start + piece.end;
            for first in (0..rows).step_by(TERMS) {
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    let row = |at: usize| &matrix.cells[at * matrix.columns..][columns.clone()];
                    let term = |at: usize| (weights[at], row(at));
                    accumulate_terms(&mut sum[piece.clone()], first..rows.min(first + TERMS), term);
                }
            }
        });
        sums
    }

    /// Gives X u for each vector u of `weights`.
    pub fn matrix_times_vectors(self, matrix: RowMajor, weights: &[&[f32]]) -> Vec<Vec<f32>> {
        let mut sums = vec![vec![0.0; matrix.cells.len() / matrix.columns]; weights.len()];
        dispatch!(self, |simd| for piece in pieces(matrix.columns, weights.len()) {
            for (at, row) in matrix.cells.chunks_exact(matrix.columns).enumerate() {
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    sum[at] += inner_product(simd, &row[piece.clone()], &weights[piece.clone()]);
                }
            }
        });
        sums
    }

    /// Gives each column's sum of squares.
    pub fn column_squares(self, matrix: RowMajor) -> Vec<f32> {
        let mut sums = vec![0.0; matrix.columns];
        dispatch!(self, |_simd| for row in matrix.cells.chunks_exact(matrix.columns) {
            for (sum, cell) in sums.iter_mut().zip(row) {
                *sum += cell * cell;
            }
        });
        sums
    }

    /// `X = (X - sum over k of lefts[k] rights[k]') * mask`, where the mask is laid out like X.
    pub fn subtract_outer_products(
        self,
        cells: &mut [f32],
        columns: usize,
        [lefts, rights]: [&[&[f32]]; 2],
        mask: Option<&[f32]>,
    ) {
        dispatch!(self, |_simd| for piece in pieces(columns, rights.len()) {
            for (at, row) in cells.chunks_exact_mut(columns).enumerate() {
                let row = &mut row[piece.clone()];
                let term = |k: usize| (-lefts[k][at], &rights[k][piece.clone()]);
                for first in (0..lefts.len()).step_by(TERMS) {
                    accumulate_terms(row, first..lefts.len().min(first + TERMS), term);
                }
                if let Some(mask) = mask {
                    for (cell, observed) in row.iter_mut().zip(&mask[at * columns..][piece.clone()])
                    {
                        *cell *= observed;
                    }
                }
            }
        });
    }

    /// Gives the sum of x x' over the `chosen` rows x, in f64 and column by column. Only the lower
    /// triangle of the first `count` columns is whole; see [`padded_for_gram`] for the others.
    pub fn gram_of_rows(self, matrix: RowMajor, count: usize, chosen: &[u32]) -> Vec<f64> {
        dispatch!(self, |simd| gram_of_rows(simd, matrix, count, chosen))
    }
}

#[inline(always)]
fn accumulate(sum: &mut [f32], weight: f32, term: &[f32]) {
    if weight != 0.0 {
        for (sum, term) in sum.iter_mut().zip(term) {
            *sum += weight * term;
        }
    }
}

/// Adds the weighted terms in order. `TERMS` of them share one pass over the sum.
#[inline(always)]
fn accumulate_terms<'a>(
    sum: &mut [f32],
    numbers: Range<usize>,
    term: impl Fn(usize) -> (f32, &'a [f32]),
) {
    if numbers.len() < TERMS {
        for number in numbers {
            let (weight, values) = term(number);
            accumulate(sum, weight, values);
        }
        return;
    }
    let first = numbers.start;
    let [(p, a), (q, b), (r, c), (s, d)] =
        [term(first), term(first + 1), term(first + 2), term(first + 3)];
    for ((((sum, a), b), c), d) in sum.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *sum = *sum + p * a + q * b + r * c + s * d;
    }
}

#[inline(always)]
fn inner_product<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [simd.splat_f32s(0.0); LANES];
    for (a, b) in a.iter().zip(b) {
        let (a, b) = (S::as_simd_f32s(a).0, S::as_simd_f32s(b).0);
        for at in 0..LANES / S::F32_LANES {
            sums[at] = simd.add_f32s(sums[at], simd.mul_f32s(a[at], b[at]));
        }
    }
    let lanes: &[f32] = bytemuck::cast_slice(&sums);
    let quarter = |at: usize| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    let mut rest = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        rest += a * b;
    }
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3)) + rest
}

#[inline(always)]
fn gram_of_rows<S: Simd>(simd: S, matrix: RowMajor, count: usize, chosen: &[u32]) -> Vec<f64> {
    let padded = matrix.columns;
    let mut sums = vec![0.0; padded * padded];
    let mut rows = Vec::with_capacity(GRAM_BATCH * padded);
    for batch in chosen.chunks(GRAM_BATCH) {
        rows.clear();
        for &row in batch {
            for octet in matrix.cells[row as usize * padded..][..padded].as_chunks::<OCTET>().0 {
                rows.extend_from_slice(&octet.map(f64::from));
            }
        }
        for k in (0..count).step_by(OCTET) {
            for j in (k..count).step_by(S::F64_LANES) {
                let mut block = [simd.splat_f64s(0.0); OCTET];
                for row in rows.chunks_exact(padded) {
                    let lanes = S::as_simd_f64s(&row[j..][..S::F64_LANES]).0[0];
                    for (sum, &weight) in block.iter_mut().zip(&row[k..][..OCTET]) {
                        *sum = simd.add_f64s(*sum, simd.mul_f64s(lanes, simd.splat_f64s(weight)));
                    }
                }
                for (column, block) in (k..).zip(block) {
                    let sum = &mut S::as_mut_simd_f64s(&mut sums[column * padded + j..]).0[0];
                    *sum = simd.add_f64s(*sum, block);
                }
            }
        }
    }
    sums
}
