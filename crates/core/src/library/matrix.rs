//! A caller's matrix: the layouts that it may have, and its checks.

use nalgebra::{DMatrix, Scalar};

use super::error::{Error, refused};
use crate::matrix::{Entry, Storage, StoredMatrix, Writer, check_shape};

/// A borrowed matrix, with genes as rows and samples as columns. NaN is a missing cell.
///
/// A `&DMatrix` converts into one by itself. The values may be `f32`, `f64`, or counts such as
/// `u32`; they are fitted as `f32`, and checked when they are used.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    rows: usize,
    columns: usize,
    values: &'a [T],
    layout: Layout<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Layout<'a> {
    Rows,
    Columns,
    SparseRows { starts: &'a [usize], indices: &'a [usize] },
}

impl<'a, T: Copy + Into<f64>> Matrix<'a, T> {
    /// `values` holds one row after another.
    pub fn from_rows(rows: usize, columns: usize, values: &'a [T]) -> Self {
        Self { rows, columns, values, layout: Layout::Rows }
    }

    /// `values` holds one column after another.
    pub fn from_columns(rows: usize, columns: usize, values: &'a [T]) -> Self {
        Self { rows, columns, values, layout: Layout::Columns }
    }

    /// Compressed sparse rows (CSR). Row `i` has the `values` from `starts[i]` up to
    /// `starts[i + 1]`, in the columns that the same part of `indices` lists in rising order.
    /// Every other cell is 0.
    pub fn from_sparse_rows(
        rows: usize,
        columns: usize,
        starts: &'a [usize],
        indices: &'a [usize],
        values: &'a [T],
    ) -> Self {
        Self { rows, columns, values, layout: Layout::SparseRows { starts, indices } }
    }

    /// A checked copy in memory, and the row and column of its first missing cell.
    pub(super) fn store(&self) -> Result<(StoredMatrix, Option<(usize, usize)>), Error> {
        self.check_layout().map_err(Error::BadMatrix)?;
        check_shape(self.rows as u64, self.columns as u64).map_err(refused)?;
        let storage = match self.layout {
            Layout::Rows | Layout::Columns => Storage::Dense,
            Layout::SparseRows { .. } => Storage::Sparse,
        };
        let mut writer = Writer::in_memory(storage, self.rows, self.columns, self.values.len())
            .map_err(refused)?;
        let mut entries = Vec::new();
        let mut first_missing = None;
        for row in 0..self.rows {
            entries.clear();
            for at in 0..self.row_length(row) {
                let (column, value) = self.cell(row, at);
                if value < 0.0 || (value as f32).is_infinite() {
                    return Err(Error::BadValue { row, column, value });
                }
                if value.is_nan() {
                    first_missing.get_or_insert((row, column));
                }
                if value as f32 != 0.0 {
                    entries.push(Entry { column: column as u32, value: value as f32 });
                }
            }
            writer.push_entries(None, &entries).map_err(refused)?;
        }
        Ok((writer.finish(None, "memory", Vec::new()).map_err(refused)?, first_missing))
    }

    /// How many of `values` belong to a row.
    fn row_length(&self, row: usize) -> usize {
        match self.layout {
            Layout::Rows | Layout::Columns => self.columns,
            Layout::SparseRows { starts, .. } => starts[row + 1] - starts[row],
        }
    }

    /// The column and the value of one of them.
    fn cell(&self, row: usize, at: usize) -> (usize, f64) {
        let (column, position) = match self.layout {
            Layout::Rows => (at, row * self.columns + at),
            Layout::Columns => (at, at * self.rows + row),
            Layout::SparseRows { starts, indices } => (indices[starts[row] + at], starts[row] + at),
        };
        (column, self.values[position].into())
    }

    fn check_layout(&self) -> Result<(), String> {
        let (rows, columns, count) = (self.rows, self.columns, self.values.len());
        if rows == 0 || columns == 0 {
            return Err(format!(
                "the matrix is empty: {rows} x {columns}; give it genes and samples"
            ));
        }
        let Layout::SparseRows { starts, indices } = self.layout else {
            if rows.checked_mul(columns) != Some(count) {
                return Err(format!(
                    "the slice has {count} values, which is not {rows} x {columns}; give one for \
                     each cell"
                ));
            }
            return Ok(());
        };
        if indices.len() != count {
            return Err(format!(
                "there are {} indices; give one for each of the {count} values",
                indices.len()
            ));
        }
        let has_rows = starts.len().checked_sub(1) == Some(rows);
        if !has_rows || starts[0] != 0 || starts[rows] != count || !starts.is_sorted() {
            return Err(format!(
                "the row starts must be one more than the {rows} rows, and rise from 0 to {count}"
            ));
        }
        for row in 0..rows {
            let in_row = &indices[starts[row]..starts[row + 1]];
            if !in_row.is_sorted_by(|a, b| a < b) || in_row.last() >= Some(&columns) {
                return Err(format!(
                    "row {row}: its indices must rise, without repeats, and stay below {columns}"
                ));
            }
        }
        Ok(())
    }
}

impl<'a, T: Scalar + Copy + Into<f64>> From<&'a DMatrix<T>> for Matrix<'a, T> {
    fn from(matrix: &'a DMatrix<T>) -> Self {
        Self::from_columns(matrix.nrows(), matrix.ncols(), matrix.as_slice())
    }
}

impl<'a, T: Copy> From<&Matrix<'a, T>> for Matrix<'a, T> {
    fn from(matrix: &Self) -> Self {
        *matrix
    }
}
