//! Each gene's shares of its cells' counts, summed over the cells of a batch.

use crate::error::Result;
use crate::matrix::StoredMatrix;

#[derive(Clone, Copy, Default)]
pub struct ShareSums {
    /// The number of cells in which the gene is seen.
    pub seen: usize,
    sum: f64,
    squares: f64,
}

pub struct BatchShares {
    pub genes: Vec<ShareSums>,
    /// The number of cells that are not empty.
    pub cells: usize,
}

impl ShareSums {
    #[inline]
    pub fn add(&mut self, share: f32) {
        self.seen += 1;
        self.sum += f64::from(share);
        self.squares += f64::from(share).powi(2);
    }

    pub fn mean_and_variance(&self, cells: usize) -> (f64, f64) {
        let mean = self.sum / cells as f64;
        (mean, (self.squares / cells as f64 - mean * mean).max(0.0))
    }
}

impl BatchShares {
    /// `batches` has each cell's, numbered from 0. Without them, all cells are one batch.
    pub fn of(counts: &StoredMatrix, batches: Option<&[usize]>) -> Result<Vec<Self>> {
        let batch_of = |cell: usize| batches.map_or(0, |batches| batches[cell]);
        let count = batches.and_then(|batches| batches.iter().max()).map_or(1, |last| last + 1);
        let empty = |_| Self { genes: vec![ShareSums::default(); counts.rows()], cells: 0 };
        let mut all = Vec::from_iter((0..count).map(empty));
        let per_count = shares_per_count(counts)?;
        for cell in (0..per_count.len()).filter(|&cell| per_count[cell].is_finite()) {
            all[batch_of(cell)].cells += 1;
        }
        counts.for_each_entry(|gene, cell, count| {
            if count > 0.0 {
                all[batch_of(cell)].genes[gene].add(count * per_count[cell]);
            }
        })?;
        Ok(all)
    }
}

/// Gives the share of each cell that one count is. It is infinite in an empty cell.
pub fn shares_per_count(counts: &StoredMatrix) -> Result<Vec<f32>> {
    Ok(counts.column_stats()?.iter().map(|cell| cell.sum.recip() as f32).collect())
}
