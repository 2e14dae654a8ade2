//! Reads a matrix by row or by column, whichever way it is stored.
//!
//! Single cells come cell by cell, and Gene Programs reads them so. They are stored as they come,
//! and turned only for work that asks for a gene's row.

use std::sync::PoisonError;

use serde::{Deserialize, Serialize};

use super::medium::Medium;
use super::{Dense, Entry, Spool, Storage, StoredMatrix, Writer};
use crate::error::Result;

/// Says whether a matrix's lines, which lie one after the other, are its rows or its columns.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Order {
    #[default]
    ByRow,
    /// Such a matrix is sparse, and the `column` of each [`Entry`] holds its row.
    ByColumn,
}

impl Order {
    /// Turns a pair for rows and columns into one for the lines and the places in a line, or back.
    pub fn orient<T>(self, [first, second]: [T; 2]) -> [T; 2] {
        match self {
            Self::ByRow => [first, second],
            Self::ByColumn => [second, first],
        }
    }
}

impl StoredMatrix {
    /// Shows `visit` the entries of each of `columns`, with its place among them.
    pub fn scan_columns(
        &self,
        columns: &[usize],
        visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        self.in_order(Order::ByColumn)?.scan_chosen_lines(columns, visit)
    }

    /// Shows `visit` each value that is not 0, after its row and its column. Nothing is turned, and
    /// either way round a row's values come from left to right, and a column's from the top down.
    pub fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, f32)) -> Result<()> {
        let [lines, _] = self.lines_and_length();
        self.scan_lines(0..lines, |line, entries| {
            for entry in entries {
                let [row, column] = self.order().orient([line, entry.column as usize]);
                visit(row, column, entry.value);
            }
            Ok(())
        })
    }

    /// Reads the first rows of the first columns, and little else.
    pub fn corner(&self, rows: usize, columns: usize) -> Result<Dense> {
        let mut values = vec![0.0; rows * columns];
        let [lines, length] = self.order().orient([rows, columns]);
        self.scan_lines(0..lines, |line, entries| {
            for entry in entries.iter().take_while(|entry| (entry.column as usize) < length) {
                let [row, column] = self.order().orient([line, entry.column as usize]);
                values[row * columns + column] = entry.value;
            }
            Ok(())
        })?;
        Ok(Dense::new(columns, values))
    }

    /// Gives the matrix itself, or else a turned copy without labels. All clones share one copy.
    pub fn in_order(&self, order: Order) -> Result<StoredMatrix> {
        if self.order() == order {
            return Ok(self.clone());
        }
        let mut turned = self.turned.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(turned) = &*turned {
            return Ok(turned.clone());
        }
        let shape = [self.rows(), self.columns()];
        let storage = match order {
            Order::ByRow => Storage::smallest(shape, self.description().nonzero),
            Order::ByColumn => Storage::Sparse,
        };
        let [_, length] = order.orient(shape);
        let mut writer = Writer::on(self.scratch_medium()?, storage, order, length, None)?;
        self.scan_across(|| Ok(()), |_, entries| writer.push_entries(None, entries))?;
        let copy = writer.finish(None, "turned", Vec::new())?;
        Ok(turned.insert(copy.with_scratch(&self.scratch)).clone())
    }

    /// Shows `visit` each line that the matrix would have in the other order.
    pub(super) fn scan_across(
        &self,
        check: impl Fn() -> Result<()>,
        mut visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        let [lines, length] = self.lines_and_length();
        let mut spool = Spool::on(self.scratch_medium()?);
        self.scan_lines(0..lines, |line, entries| {
            for entry in entries {
                spool.push(entry.column, line as u32, entry.value)?;
            }
            check()
        })?;
        spool.each_row(length, |line, entries| check().and_then(|()| visit(line, entries)))
    }

    /// The library's matrices are in memory, and it writes no file.
    fn scratch_medium(&self) -> Result<Medium> {
        Ok(match *self.medium {
            Medium::File(_) => Medium::File(tempfile::tempfile_in(&self.scratch)?),
            Medium::Memory(_) => Medium::Memory(Vec::new()),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::control::Control;
    use crate::matrix::{Description, Scratch};

    fn by_column(dense: &Dense) -> StoredMatrix {
        StoredMatrix::from_dense(dense).unwrap().in_order(Order::ByColumn).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 40, ..ProptestConfig::default() })]

        #[test]
        fn matrix_reads_alike_in_either_order(rows in 2..12usize, columns in 2..12usize, gap in 2..9usize) {
            let value = |i: usize, j: usize| if (i * j) % gap == 1 { i as f32 - 1.5 } else { 0.0 };
            let dense = Dense::from_fn(rows, columns, value);
            let by_row = StoredMatrix::store(&dense, Storage::Sparse).unwrap();
            let by_column = by_column(&dense);
            prop_assert_eq!(&by_column.to_dense().unwrap(), &dense);
            prop_assert_eq!(by_column.row_stats(), by_row.row_stats());
            prop_assert_eq!(by_column.column_stats(), by_row.column_stats());
            let counts = |matrix: &StoredMatrix| Description {
                format: String::new(),
                first_negative: None,
                ..matrix.description().clone()
            };
            prop_assert_eq!(counts(&by_column), counts(&by_row));

            let scratch = Scratch { folder: &std::env::temp_dir(), control: &Control::default() };
            let [genes, samples] = [rows, columns].map(|count| Vec::from_iter((1..count).step_by(2)));
            let change = |gene: usize, sample: usize, value: f32| value * (1 + gene + 2 * sample) as f32;
            let part = Dense::from_fn(genes.len(), samples.len(), |i, j| change(i, j, value(genes[i], samples[j])));
            for matrix in [by_row, by_column] {
                prop_assert_eq!(matrix.corner(2, 2).unwrap(), Dense::from_fn(2, 2, value));
                let found = matrix.part([&genes, &samples], change, scratch).unwrap();
                prop_assert_eq!(&found.to_dense().unwrap(), &part);
                let mut sum = 0.0;
                matrix.for_each_entry(|i, j, value| sum += change(i, j, value)).unwrap();
                let changed = Dense::from_fn(rows, columns, |i, j| change(i, j, value(i, j)));
                prop_assert_eq!(sum, changed.values().iter().sum::<f32>());
            }
        }
    }
}
