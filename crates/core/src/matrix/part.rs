//! Some genes and samples of a stored matrix, as a stored matrix of their own.

use std::path::Path;

use super::{Entry, Storage, StoredMatrix, Writer};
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

    /// These genes in these samples, both rising. `change` gets each value that is not 0, after its
    /// new row and column.
    pub fn part(
        &self,
        [genes, samples]: [&[usize]; 2],
        change: impl Fn(usize, usize, f32) -> f32,
        scratch: Scratch,
    ) -> Result<StoredMatrix> {
        let mut places = vec![None; self.columns()];
        (0..).zip(samples).for_each(|(place, &sample)| places[sample] = Some(place));
        let file = tempfile::tempfile_in(scratch.folder)?;
        let mut writer = Writer::new(file, self.storage(), samples.len(), None)?;
        let mut row = Vec::new();
        self.scan_rows(genes, |gene, entries| {
            let moved = |entry: &Entry| {
                let column: u32 = places[entry.column as usize]?;
                Some(Entry { column, value: change(gene, column as usize, entry.value) })
            };
            row.clear();
            row.extend(entries.iter().filter_map(moved));
            writer.push_entries(None, &row).and(scratch.control.check())
        })?;
        writer.finish(None, "preprocessed", Vec::new())
    }

    /// Gives a sparse row for each sample, with these genes.
    pub fn by_sample(&self, genes: &[usize], scratch: Scratch) -> Result<StoredMatrix> {
        let file = tempfile::tempfile_in(scratch.folder)?;
        let mut writer = Writer::new(file, Storage::Sparse, genes.len(), None)?;
        writer.push_turned(self, genes, |_| None, || scratch.control.check())?;
        writer.finish(None, "preprocessed", Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Dense;

    #[test]
    fn rows_by_sample_have_the_chosen_genes_however_many_bands_they_take() {
        let dense = Dense::from_fn(40, 70, |i, j| (i * j % 3 * (i + j)) as f32);
        let genes = Vec::from_iter((0..40).filter(|gene| gene % 5 != 2));
        let scratch = Scratch { folder: &std::env::temp_dir(), control: &Control::default() };
        let stored = StoredMatrix::store(&dense, Storage::Sparse).unwrap();
        let turned = stored.by_sample(&genes, scratch).unwrap();
        let expected = Dense::from_fn(70, genes.len(), |j, i| dense[(genes[i], j)]);
        assert_eq!(turned.to_dense().unwrap(), expected);
    }
}
