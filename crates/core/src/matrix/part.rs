//! Some genes and samples of a stored matrix, as a stored matrix of their own.

use std::fs::File;
use std::path::Path;

use super::medium::Medium;
use super::{Entry, Labels, Order, StoredMatrix, Writer};
use crate::control::Control;
use crate::error::Result;

/// Where work keeps the matrices that it makes on the way, and how it is cancelled.
#[derive(Clone, Copy)]
pub struct Scratch<'a> {
    pub folder: &'a Path,
    pub control: &'a Control,
}

impl StoredMatrix {
    /// Gives every gene in these samples, which rise. With all the samples, that is the matrix itself.
    pub fn with_samples(&self, samples: &[usize], scratch: Scratch) -> Result<StoredMatrix> {
        if samples.len() == self.columns() {
            return Ok(self.clone());
        }
        self.part([&Vec::from_iter(0..self.rows()), samples], |_, _, value| value, scratch)
    }

    /// Gives the whole matrix, with each value changed as for [`Self::part`].
    pub fn changed(
        &self,
        change: impl Fn(usize, usize, f32) -> f32,
        scratch: Scratch,
    ) -> Result<StoredMatrix> {
        let [genes, samples] = [self.rows(), self.columns()].map(|count| Vec::from_iter(0..count));
        self.part([&genes, &samples], change, scratch)
    }

    /// Gives these genes in these samples, both rising, in the order that this matrix has. `change` gets each value that is not 0, after its
    /// new row and column.
    pub fn part(
        &self,
        [genes, samples]: [&[usize]; 2],
        change: impl Fn(usize, usize, f32) -> f32,
        scratch: Scratch,
    ) -> Result<StoredMatrix> {
        let order = self.order();
        let [lines, places] = order.orient([genes, samples]);
        let file = Medium::File(tempfile::tempfile_in(scratch.folder)?);
        let writer = Writer::on(file, self.storage(), order, places.len(), None)?;
        let change = |line, place, value| {
            let [gene, sample] = order.orient([line, place]);
            change(gene, sample, value)
        };
        self.copy_lines([lines, places], change, writer, scratch)
    }

    /// Gives a sparse row for each sample, with these genes.
    pub fn by_sample(&self, genes: &[usize], scratch: Scratch) -> Result<StoredMatrix> {
        let file = tempfile::tempfile_in(scratch.folder)?;
        let writer = Writer::sparse(file, Order::ByRow, genes.len(), None)?;
        let samples = Vec::from_iter(0..self.columns());
        self.in_order(Order::ByColumn)?.copy_lines(
            [&samples, genes],
            |_, _, value| value,
            writer,
            scratch,
        )
    }

    /// Writes the values to `destination` under these labels, and leaves it to be finished.
    pub fn labelled(&self, labels: Labels, destination: File) -> Result<Writer> {
        let [line_labels, place_labels] = self.order().orient([labels.rows, labels.columns]);
        let [lines, length] = self.lines_and_length();
        let medium = Medium::File(destination);
        let mut writer = Writer::on(medium, self.storage(), self.order(), length, place_labels)?;
        self.scan_lines(0..lines, |line, entries| {
            writer.push_entries(line_labels.as_ref().map(|labels| labels[line].as_str()), entries)
        })?;
        Ok(writer)
    }

    fn copy_lines(
        &self,
        [lines, places]: [&[usize]; 2],
        change: impl Fn(usize, usize, f32) -> f32,
        mut writer: Writer,
        scratch: Scratch,
    ) -> Result<StoredMatrix> {
        const LEFT_OUT: u32 = u32::MAX;
        let mut new_places = vec![LEFT_OUT; self.lines_and_length()[1]];
        (0..).zip(places).for_each(|(new, &old)| new_places[old] = new);
        let mut kept = Vec::new();
        self.scan_chosen_lines(lines, |line, entries| {
            // Each entry is written and then perhaps overwritten, since a branch would be a coin toss.
            kept.resize(entries.len(), Entry { column: 0, value: 0.0 });
            let mut count = 0;
            for entry in entries {
                let column = new_places[entry.column as usize];
                kept[count] = Entry { column, ..*entry };
                count += usize::from(column != LEFT_OUT);
            }
            for entry in &mut kept[..count] {
                entry.value = change(line, entry.column as usize, entry.value);
            }
            writer.push_entries(None, &kept[..count]).and(scratch.control.check())
        })?;
        Ok(writer.finish(None, "preprocessed", Vec::new())?.with_scratch(scratch.folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::{Dense, Storage};

    #[test]
    fn rows_by_sample_have_the_chosen_genes() {
        let dense = Dense::from_fn(40, 70, |i, j| (i * j % 3 * (i + j)) as f32);
        let genes = Vec::from_iter((0..40).filter(|gene| gene % 5 != 2));
        let scratch = Scratch { folder: &std::env::temp_dir(), control: &Control::default() };
        let stored = StoredMatrix::store(&dense, Storage::Sparse).unwrap();
        let turned = stored.by_sample(&genes, scratch).unwrap();
        let expected = Dense::from_fn(70, genes.len(), |j, i| dense[(genes[i], j)]);
        assert_eq!(turned.to_dense().unwrap(), expected);
    }
}
