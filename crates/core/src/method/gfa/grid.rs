//! A matrix of samples by features, and its products with a few vectors at a time.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::kernel::{Isa, RowMajor};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grid {
    pub columns: usize,
    /// The cells, row by row.
    #[serde(with = "packed")]
    pub cells: Vec<f32>,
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

    /// Gives u' X for each vector u of `weights`: its weighted sum down each column.
    pub(super) fn down(&self, isa: Isa, weights: &[impl AsRef<[f32]>]) -> Vec<Vec<f32>> {
        self.down_part(isa, weights, 0..self.columns)
    }

    /// Gives u' X for each vector u of `weights`, over the columns in `part`.
    pub(super) fn down_part(
        &self,
        isa: Isa,
        weights: &[impl AsRef<[f32]>],
        part: Range<usize>,
    ) -> Vec<Vec<f32>> {
        let rows = Vec::from_iter(self.each_row().map(|row| &row[part.clone()]));
        let weights = slices(weights);
        combinations(isa, [weights.len(), part.len()], &rows, |k, n| weights[k][n])
    }

    /// Gives X u for each vector u of `weights`: its weighted sum along each row.
    pub(super) fn along(&self, isa: Isa, weights: &[impl AsRef<[f32]>]) -> Vec<Vec<f32>> {
        isa.inner_products(&Vec::from_iter(self.each_row()), &slices(weights))
    }

    /// Gives the sum of squares down each column.
    pub(super) fn squares(&self, isa: Isa) -> Vec<f32> {
        isa.column_squares(RowMajor { cells: &self.cells, columns: self.columns })
    }

    /// Takes away each left vector times its right one, and then clears the cells that `mask`
    /// lacks.
    pub(super) fn subtract(
        &mut self,
        isa: Isa,
        lefts: &[impl AsRef<[f32]>],
        rights: &[impl AsRef<[f32]>],
        mask: Option<&Grid>,
    ) {
        let (lefts, rights) = (slices(lefts), slices(rights));
        let mut rows = Vec::from_iter(self.cells.chunks_exact_mut(self.columns));
        isa.add_combinations(&mut rows, &rights, |n, k| -lefts[k][n]);
        if let Some(mask) = mask {
            isa.multiply_entries(&mut self.cells, &mask.cells);
        }
    }

    fn each_row(&self) -> impl Iterator<Item = &[f32]> {
        self.cells.chunks_exact(self.columns)
    }
}

/// Gives `count` vectors of this `length`. Vector m is the sum over t of `weight(m, t) * terms[t]`.
pub fn combinations(
    isa: Isa,
    [count, length]: [usize; 2],
    terms: &[&[f32]],
    weight: impl Fn(usize, usize) -> f32,
) -> Vec<Vec<f32>> {
    let mut sums = vec![vec![0.0; length]; count];
    isa.add_combinations(
        &mut Vec::from_iter(sums.iter_mut().map(|sum| &mut sum[..])),
        terms,
        weight,
    );
    sums
}

/// Multiplies two vectors entry by entry.
pub fn product(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

pub fn total(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}

pub fn slices(vectors: &[impl AsRef<[f32]>]) -> Vec<&[f32]> {
    vectors.iter().map(AsRef::as_ref).collect()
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
    use crate::kernel::pieces;
    use crate::method::gfa::random::Random;

    #[test]
    fn products_taken_in_pieces_are_those_of_plain_loops() {
        let mut random = Random::new(1, 0);
        let rows = 7;
        let columns = 1300;
        let count = 121;
        assert_eq!(pieces(columns, count).count(), 3);
        let grid = Grid { columns, cells: random.normals(rows * columns) };
        let [lefts, rights] = [rows, columns]
            .map(|length| Vec::from_iter((0..count).map(|_| random.normals(length))));
        let isa = Isa::fastest();
        let down = grid.down(isa, &lefts);
        let along = grid.along(isa, &rights);
        let mut rest = grid.clone();
        rest.subtract(isa, &lefts, &rights, Some(&grid.map(|cell| f32::from(cell > 0.0))));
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
    fn every_instruction_set_gives_the_same_digits() {
        for columns in [5, 16, 121] {
            let mut random = Random::new(1, 0);
            let grid = Grid { columns, cells: random.normals(6 * columns) };
            let [lefts, rights] =
                [6, columns].map(|length| Vec::from_iter((0..5).map(|_| random.normals(length))));
            let results = |isa: Isa| {
                let mut rest = grid.clone();
                rest.subtract(isa, &lefts, &rights, None);
                let products = [grid.down(isa, &lefts), grid.along(isa, &rights)];
                (products, grid.squares(isa), rest.cells, isa.dot(&rights[0], &rights[1]))
            };
            for isa in Isa::available() {
                assert_eq!(results(isa), results(Isa::fastest()), "{}, {columns}", isa.name());
            }
        }
    }
}
