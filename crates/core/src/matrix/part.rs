//! Some genes and samples of a stored matrix, as a stored matrix of their own.

use std::path::Path;

use super::{Entry, StoredMatrix, Writer};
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
        self.part([&Vec::from_iter(0..self.rows()), samples], |_, _| 1.0, scratch)
    }

    /// These genes in these samples, both rising. `scale` gives each value's factor, by its new place.
    pub fn part(
        &self,
        [genes, samples]: [&[usize]; 2],
        scale: impl Fn(usize, usize) -> f32,
        scratch: Scratch,
    ) -> Result<StoredMatrix> {
        let mut places = vec![None; self.columns()];
        (0..).zip(samples).for_each(|(place, &sample)| places[sample] = Some(place));
        let file = tempfile::tempfile_in(scratch.folder)?;
        let mut writer = Writer::new(file, self.storage(), samples.len(), None)?;
        let mut row = Vec::new();
        for run in genes.chunk_by(|a, b| a + 1 == *b) {
            self.scan_entries(run[0]..run[0] + run.len(), |_, entries| {
                let gene = writer.rows();
                let moved = |entry: &Entry| {
                    let column: u32 = places[entry.column as usize]?;
                    Some(Entry { column, value: entry.value * scale(gene, column as usize) })
                };
                row.clear();
                row.extend(entries.iter().filter_map(moved));
                writer.push_entries(None, &row).and(scratch.control.check())
            })?;
        }
        writer.finish(None, "preprocessed", Vec::new())
    }
}
