//! A matrix of samples by features, and its products with a few vectors at a time.
//!
//! The loops are compiled for each instruction set. None fuses a multiplication with an addition,
//! and a sum always has the same lanes, so all sets give the same digits.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use serde::{Deserialize, Serialize};

use crate::kernel::run_once;

const LANES: usize = 16;
const TERMS: usize = 4;
/// Numbers that a second-level cache holds with room to spare.
const CACHED: usize = 1 << 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grid {
    pub columns: usize,
    /// Row by row.
    #[serde(with = "packed")]
    pub cells: Vec<f32>,
}

/// All that the body calls must be `#[inline(always)]`.
macro_rules! vectorised {
    ($body:expr) => {
        Arch::new().dispatch(run_once(
            #[inline(always)]
            || $body,
        ))
    };
}

impl Grid {
    pub fn filled(rows: usize, columns: usize, value: f32) -> Self {
        Self { columns, cells: vec![value; rows * columns] }
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.columns
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.cells[row * self.columns..][..self.columns]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.cells[row * self.columns..][..self.columns]
    }

    pub fn at(&self, row: usize, column: usize) -> f32 {
        self.cells[row * self.columns + column]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> + Clone {
        self.cells[column..].iter().step_by(self.columns).copied()
    }

    pub fn map(&self, change: impl Fn(f32) -> f32) -> Self {
        Self { columns: self.columns, cells: self.cells.iter().copied().map(change).collect() }
    }

    /// Fills the first columns with the transpose of `other`'s first columns.
    pub fn mirror(&mut self, other: &Grid) {
        for row in 0..self.rows() {
            self.row_mut(row).iter_mut().zip(other.column(row)).for_each(|(to, from)| *to = from);
        }
    }

    /// For each vector, which has a weight for each row: the weighted sum down each column.
    pub(super) fn down(&self, weights: &[impl AsRef<[f32]>]) -> Vec<Vec<f32>> {
        self.down_part(weights, 0..self.columns)
    }

    /// The same for some of the columns.
    pub(super) fn down_part(
        &self,
        weights: &[impl AsRef<[f32]>],
        part: Range<usize>,
    ) -> Vec<Vec<f32>> {
        let mut sums = vec![vec![0.0; part.len()]; weights.len()];
        vectorised!(for piece in pieces(part.len(), weights.len()) {
            let columns = part.start + piece.start..part.start + piece.end;
            for first in (0..self.rows()).step_by(TERMS) {
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    let term = |at: usize| (weights.as_ref()[at], &self.row(at)[columns.clone()]);
                    accumulate_terms(
                        &mut sum[piece.clone()],
                        first..self.rows().min(first + TERMS),
                        term,
                    );
                }
            }
        });
        sums
    }

    /// For each vector, which has a weight for each column: the weighted sum along each row.
    pub(super) fn along(&self, weights: &[impl AsRef<[f32]>]) -> Vec<Vec<f32>> {
        let mut sums = vec![vec![0.0; self.rows()]; weights.len()];
        let arch = Arch::new();
        for piece in pieces(self.columns, weights.len()) {
            for (at, row) in self.cells.chunks_exact(self.columns).enumerate() {
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    sum[at] +=
                        arch.dispatch(Inner(&row[piece.clone()], &weights.as_ref()[piece.clone()]));
                }
            }
        }
        sums
    }

    /// The sum of squares down each column.
    pub(super) fn squares(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.columns];
        vectorised!(for row in self.cells.chunks_exact(self.columns) {
            for (sum, cell) in sums.iter_mut().zip(row) {
                *sum += cell * cell;
            }
        });
        sums
    }

    /// Takes away each left vector times its right one, and then clears the cells that `mask`
    /// lacks.
    pub(super) fn subtract(
        &mut self,
        lefts: &[impl AsRef<[f32]>],
        rights: &[impl AsRef<[f32]>],
        mask: Option<&Grid>,
    ) {
        vectorised!(for piece in pieces(self.columns, rights.len()) {
            for (at, row) in self.cells.chunks_exact_mut(self.columns).enumerate() {
                let row = &mut row[piece.clone()];
                let term = |k: usize| (-lefts[k].as_ref()[at], &rights[k].as_ref()[piece.clone()]);
                for first in (0..lefts.len()).step_by(TERMS) {
                    accumulate_terms(row, first..lefts.len().min(first + TERMS), term);
                }
                if let Some(mask) = mask {
                    for (cell, observed) in row.iter_mut().zip(&mask.row(at)[piece.clone()]) {
                        *cell *= observed;
                    }
                }
            }
        });
    }
}

/// Long vectors are multiplied a stretch at a time, so that all `count` of them stay in the cache.
pub fn pieces(length: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
    let size = (CACHED / count.max(1)).next_multiple_of(LANES).max(512);
    (0..length).step_by(size).map(move |first| first..length.min(first + size))
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    Arch::new().dispatch(Inner(a, b)).into()
}

pub fn add_scaled(sum: &mut [f32], weight: f32, term: &[f32]) {
    vectorised!(accumulate(sum, weight, term));
}

/// Entry by entry.
pub fn product(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

pub fn total(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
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

struct Inner<'a>(&'a [f32], &'a [f32]);

impl WithSimd for Inner<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let ((a, a_rest), (b, b_rest)) = (self.0.as_chunks::<LANES>(), self.1.as_chunks::<LANES>());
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
}

/// Numbers as the base64 of their little-endian bytes: exact, and half the size of decimals.
pub(super) mod packed {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f32], serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<f32>, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = BASE64_STANDARD.decode(text).map_err(D::Error::custom)?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::gfa::random::Random;

    #[test]
    fn products_taken_in_pieces_are_those_of_plain_loops() {
        let mut random = Random::new(1, 0);
        let rows = 3;
        let columns = 1300;
        let count = 120;
        assert_eq!(pieces(columns, count).count(), 3);
        let grid = Grid { columns, cells: random.normals(rows * columns) };
        let [lefts, rights] = [rows, columns]
            .map(|length| Vec::from_iter((0..count).map(|_| random.normals(length))));
        let down = grid.down(&lefts);
        let along = grid.along(&rights);
        let mut rest = grid.clone();
        rest.subtract(&lefts, &rights, Some(&grid.map(|cell| f32::from(cell > 0.0))));
        let assert_sum = |found: f32, terms: Vec<f32>| {
            assert!((f64::from(found) - total(&terms)).abs() < 1e-3, "{found} {}", total(&terms));
        };
        for (n, d) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
            let k = d % count;
            assert_sum(down[k][d], product(&Vec::from_iter(grid.column(d)), &lefts[k]));
            assert_sum(along[k][n], product(grid.row(n), &rights[k]));
            let terms = (0..count).map(|k| -lefts[k][n] * rights[k][d]).chain([grid.at(n, d)]);
            assert_sum(rest.at(n, d), terms.filter(|_| grid.at(n, d) > 0.0).collect());
        }
    }

    #[test]
    fn inner_product_has_the_same_digits_without_vectors() {
        for length in [0, 5, 16, 121] {
            let [a, b] = [0, 1].map(|stream| Random::new(1, stream).normals(length));
            assert!((dot(&a, &b) - total(&product(&a, &b))).abs() < 1e-4);
            assert_eq!(dot(&a, &b), f64::from(Arch::Scalar.dispatch(Inner(&a, &b))));
        }
    }
}
