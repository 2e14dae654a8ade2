//! The scale on which programs are fitted, where every gene has a variance of 1, and the way back.

use crate::error::Result;
use crate::matrix::{Dense, Scratch, Stats, StoredMatrix};

/// Each program gets this share of the mean cell, or one stray count would rule a program out.
const BACKGROUND: f64 = 0.01;

pub struct UnitVariance {
    counts: StoredMatrix,
    rows: Vec<usize>,
    genes: Vec<Stats>,
}

impl UnitVariance {
    /// Each of these `rows` of `counts` must vary.
    pub fn fit(counts: &StoredMatrix, rows: &[usize]) -> Result<Self> {
        let all = counts.row_stats()?;
        let genes = rows.iter().map(|&row| all[row]).collect();
        Ok(Self { counts: counts.clone(), rows: rows.to_vec(), genes })
    }

    /// Gives the scaled counts of these `cells`, each multiplied by its weight.
    pub fn apply(
        &self,
        cells: &[usize],
        cell_weights: &[f64],
        scratch: Scratch,
    ) -> Result<StoredMatrix> {
        let gene_weights =
            Vec::from_iter(self.genes.iter().map(|gene| gene.variance().sqrt().recip()));
        let scale = |gene: usize, cell: usize| (gene_weights[gene] * cell_weights[cell]) as f32;
        self.counts.part([&self.rows, cells], scale, scratch)
    }

    /// Turns scaled programs, genes x programs, into each program's shares of counts.
    pub fn undo(&self, w: &Dense) -> Dense {
        let genes = &self.genes;
        let scaled_total: f64 = genes.iter().map(|gene| gene.mean() / gene.variance().sqrt()).sum();
        let counts = Dense::from_fn(w.rows(), w.columns(), |i, a| {
            let count = f64::from(w[(i, a)]) * genes[i].variance().sqrt();
            (count + BACKGROUND * genes[i].mean() / scaled_total) as f32
        });
        let sums = counts.column_sums();
        counts.map(|a, count| count / sums[a])
    }
}
