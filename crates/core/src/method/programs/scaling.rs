//! The scale on which programs are fitted, where every gene has a variance of 1, and the way back.

use crate::error::Result;
use crate::kernel::FLOOR;
use crate::matrix::{Dense, Scratch, Stats, StoredMatrix};

/// The programs are found in a draw of this many cells, which bounds the time and the memory. It
/// still has 50 cells of a type that is one in a thousand.
pub const MOST_FITTED_CELLS: usize = 50_000;
/// Each program gets this share of the mean cell, or one stray count would rule a program out.
const BACKGROUND: f64 = 0.01;
/// Values are cut at this many standard deviations, as is usual for single cells. Otherwise a few
/// extreme cells would each take a program.
const HIGHEST: f32 = 10.0;

pub struct UnitVariance {
    genes: Vec<Stats>,
}

impl UnitVariance {
    /// Also gives the scaled values.
    pub fn fit(values: &StoredMatrix, scratch: Scratch) -> Result<(Self, StoredMatrix)> {
        let genes = values.row_stats()?;
        let deviations = Vec::from_iter(genes.iter().map(|gene| deviation(gene) as f32));
        let scaled =
            values.changed(|gene, _, value| (value / deviations[gene]).min(HIGHEST), scratch)?;
        Ok((Self { genes }, scaled))
    }

    /// Scales these `genes` in these `cells`. Each cell is first divided by the root of its depth,
    /// which gives deep and shallow cells the same noise of counting.
    pub fn of_counts(
        counts: &StoredMatrix,
        [genes, cells]: [&[usize]; 2],
        scratch: Scratch,
    ) -> Result<(Self, StoredMatrix)> {
        let all = counts.column_stats()?;
        let roots = Vec::from_iter(cells.iter().map(|&cell| all[cell].sum.sqrt() as f32));
        Self::fit(
            &counts.part([genes, cells], |_, cell, count| count / roots[cell], scratch)?,
            scratch,
        )
    }

    /// Turns scaled programs, genes x programs, into each program's shares of counts.
    pub fn undo(&self, w: &Dense) -> Dense {
        let genes = &self.genes;
        let scaled_total: f64 = genes.iter().map(|gene| gene.mean() / deviation(gene)).sum();
        let counts = Dense::from_fn(w.rows(), w.columns(), |i, a| {
            let count = f64::from(w[(i, a)]) * deviation(&genes[i]);
            (count + BACKGROUND * genes[i].mean() / scaled_total) as f32
        });
        let sums = counts.column_sums();
        counts.map(|a, count| (count / sums[a]).max(FLOOR.into()))
    }
}

fn deviation(gene: &Stats) -> f64 {
    gene.variance().sqrt().max(FLOOR.into())
}
