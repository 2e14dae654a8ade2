//! A small matrix in memory, such as a factor.

use std::ops::Index;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::{Storage, StoredMatrix, Writer};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dense {
    columns: usize,
    /// The values, row by row.
    values: Vec<f32>,
}

impl Dense {
    pub fn new(columns: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len() % columns, 0, "whole rows");
        Self { columns, values }
    }

    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let values = (0..rows * columns).map(|at| value(at / columns, at % columns));
        Self::new(columns, values.collect())
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn each_row(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        self.values.chunks_exact(self.columns)
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> + Clone {
        self.each_row().map(move |row| row[column])
    }

    /// Gives a changed copy. `change` gets each value's column and the value.
    pub fn map(&self, change: impl Fn(usize, f64) -> f64) -> Self {
        Self::from_fn(self.rows(), self.columns, |i, j| change(j, self[(i, j)].into()) as f32)
    }

    /// Gives each row divided by its sum; NaN where that is 0.
    pub fn row_shares(&self) -> Self {
        let shares = self.each_row().flat_map(|row| {
            let sum: f64 = row.iter().copied().map(f64::from).sum();
            row.iter().map(move |&value| (f64::from(value) / sum) as f32)
        });
        Self::new(self.columns, shares.collect())
    }

    /// Gives the column of each row's largest value; none for a row of zeros.
    pub fn leading_columns(&self) -> Vec<Option<usize>> {
        self.each_row().map(|row| Some(largest(row.iter())).filter(|&at| row[at] > 0.0)).collect()
    }

    pub fn to_f64(&self) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.rows(), self.columns(), self.values()).cast()
    }

    /// Stores it in memory, without labels.
    pub fn to_stored(&self) -> Result<StoredMatrix> {
        let mut writer = Writer::in_memory(Storage::Dense, self.rows(), self.columns(), 0)?;
        self.each_row().try_for_each(|row| writer.push(None, row, None))?;
        writer.finish(None, "", Vec::new())
    }

    pub fn column_sums(&self) -> Vec<f64> {
        (0..self.columns).map(|column| self.column(column).map(f64::from).sum()).collect()
    }

    pub fn columns_by_falling_sum(&self) -> Vec<usize> {
        let sums = self.column_sums();
        let mut order = Vec::from_iter(0..sums.len());
        order.sort_by(|&a, &b| sums[b].total_cmp(&sums[a]));
        order
    }
}

impl Index<(usize, usize)> for Dense {
    type Output = f32;

    fn index(&self, (row, column): (usize, usize)) -> &f32 {
        &self.row(row)[column]
    }
}

/// Gives the position of the largest; the first, in a tie.
pub fn largest<T: PartialOrd>(values: impl Iterator<Item = T>) -> usize {
    let larger = values.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
    larger.map_or(0, |(at, _)| at)
}
