//! Products on plain rows that have the same digits on every instruction set.
//!
//! A sampler turns one changed bit into another chain. So no loop here fuses a multiplication with
//! an addition, and a sum has the same lanes whatever the width of a vector.

use std::ops::Range;

use pulp::Simd;

use super::Isa;
use super::blocked::{LANES, add_combinations, inner_product, inner_products};
use super::isa::dispatch;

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

    /// `sums[m] += sum over t of weight(m, t) * terms[t]`. No term is shorter than the sums.
    pub fn add_combinations(
        self,
        sums: &mut [&mut [f32]],
        terms: &[&[f32]],
        weight: impl Fn(usize, usize) -> f32,
    ) {
        dispatch!(self, |simd| add_combinations(simd, sums, terms, weight));
    }

    /// Gives the inner product of each of `rights` with each of `lefts`, as `[right][left]`.
    pub fn inner_products(self, lefts: &[&[f32]], rights: &[&[f32]]) -> Vec<Vec<f32>> {
        dispatch!(self, |simd| inner_products(simd, lefts, rights))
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

    /// `values *= factors`, entry by entry.
    pub fn multiply_entries(self, values: &mut [f32], factors: &[f32]) {
        dispatch!(self, |_simd| for (value, factor) in values.iter_mut().zip(factors) {
            *value *= factor;
        });
    }

    /// Replaces the `rows` of B by those of L^-1 B. The lower triangular L is column by column.
    pub fn solve_lower<const WIDTH: usize>(self, lower: &[f64], rows: &mut [[f64; WIDTH]]) {
        dispatch!(self, |_simd| for (k, column) in lower.chunks_exact(rows.len()).enumerate() {
            rows[k].iter_mut().for_each(|entry| *entry /= column[k]);
            let solved = rows[k];
            for (row, &weight) in rows[k + 1..].iter_mut().zip(&column[k + 1..]) {
                *row = less_scaled(*row, weight, solved);
            }
        });
    }

    /// Replaces the `rows` of B by those of L'^-1 B. The lower triangular L is column by column.
    pub fn solve_lower_transposed<const WIDTH: usize>(
        self,
        lower: &[f64],
        rows: &mut [[f64; WIDTH]],
    ) {
        dispatch!(
            self,
            |_simd| for (k, column) in lower.chunks_exact(rows.len()).enumerate().rev() {
                let mut rest = rows[k];
                for (&solved, &weight) in rows[k + 1..].iter().zip(&column[k + 1..]).rev() {
                    rest = less_scaled(rest, weight, solved);
                }
                rest.iter_mut().for_each(|entry| *entry /= column[k]);
                rows[k] = rest;
            }
        );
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

#[inline(always)]
fn less_scaled<const WIDTH: usize>(
    mut row: [f64; WIDTH],
    weight: f64,
    other: [f64; WIDTH],
) -> [f64; WIDTH] {
    for at in 0..WIDTH {
        row[at] -= weight * other[at];
    }
    row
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
