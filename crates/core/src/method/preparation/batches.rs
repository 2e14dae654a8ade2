//! Takes the effect of batches out of the samples' values, or out of their logarithms.

use nalgebra::DMatrix;

use crate::matrix::Entry;

#[derive(Clone)]
pub struct Batches {
    /// Each sample's batch, numbered from 0.
    members: Vec<usize>,
    sizes: Vec<usize>,
}

impl Batches {
    pub fn new(members: Vec<usize>) -> Self {
        let mut sizes = vec![0; members.iter().max().map_or(0, |last| last + 1)];
        for &batch in &members {
            sizes[batch] += 1;
        }
        Self { members, sizes }
    }

    /// The batches of these `samples` alone.
    pub fn among(&self, samples: &[usize]) -> Self {
        Self::new(samples.iter().map(|&sample| self.members[sample]).collect())
    }

    pub fn count(&self) -> usize {
        self.sizes.iter().filter(|&&size| size > 0).count()
    }

    /// Scales a gene's intensities so that their square roots have the same mean in every batch.
    ///
    /// That mean is the harmonic mean of the batches' means. Zeros cannot rise, so it has to be low
    /// for a gene that a batch lacks. A lack may be chance, so each batch counts as having at least
    /// one `faint` value.
    pub fn even_out(&self, gene: &mut [Entry], faint: f64) {
        let mut counts = self.sizes.clone();
        let mut sums = vec![0.0; counts.len()];
        for entry in gene.iter() {
            let batch = self.members[entry.column as usize];
            if entry.value.is_nan() {
                counts[batch] -= 1;
            } else {
                sums[batch] += f64::from(entry.value).sqrt();
            }
        }
        let mean = |batch: usize| sums[batch] / counts[batch] as f64;
        let seen = (0..counts.len()).filter(|&batch| counts[batch] > 0);
        let inverse = |batch: usize| (counts[batch] as f64).powi(2) / sums[batch].max(faint.sqrt());
        let common = counts.iter().sum::<usize>() as f64 / seen.map(inverse).sum::<f64>();
        for entry in gene.iter_mut().filter(|entry| entry.value.is_normal()) {
            entry.value *= (common / mean(self.members[entry.column as usize])).powi(2) as f32;
        }
    }

    /// Subtracts each batch's mean from each column. The rows are the samples.
    pub fn centre(&self, columns: &mut DMatrix<f64>) {
        for mut column in columns.column_iter_mut() {
            let mut sums = vec![0.0; self.sizes.len()];
            for (value, &batch) in column.iter().zip(&self.members) {
                sums[batch] += value;
            }
            for (value, &batch) in column.iter_mut().zip(&self.members) {
                *value -= sums[batch] / self.sizes[batch] as f64;
            }
        }
    }

    /// Turns the samples' inner products into those of the samples less their batches' means.
    pub fn centre_both_ways(&self, products: &mut DMatrix<f64>) {
        self.centre(products);
        products.transpose_mut();
        self.centre(products);
    }
}
