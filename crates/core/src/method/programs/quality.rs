//! Quality control of single cells, and the choice of the genes to fit.

use super::overdispersions;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::StoredMatrix;
use crate::method::preparation::top_genes;
use crate::stats::median;

/// What a cell needs to take part.
pub struct CellFilter {
    pub min_counts: usize,
    pub min_genes: usize,
    /// The largest share of its counts that mitochondrial genes may have.
    pub max_mitochondrial: f64,
}

/// Which genes are fitted. The lists have a flag for each gene.
pub struct GeneFilter<'a> {
    pub overdispersed: usize,
    pub min_cells: usize,
    pub kept: &'a [bool],
    pub dropped: &'a [bool],
}

/// A droplet with under a tenth of the median's counts is most likely empty, as in Cell Ranger's
/// rule of one order of magnitude.
pub fn usual_min_counts(counts: &StoredMatrix) -> Result<usize> {
    let totals = counts.column_stats()?.into_iter().map(|cell| cell.sum);
    let mut filled = Vec::from_iter(totals.filter(|&total| total > 0.0));
    Ok((median(&mut filled) / 10.0).ceil() as usize)
}

/// It is one cell in 200, within bounds: under 3 cells give no variance, and over 50 would lose the
/// markers of a rare type.
pub fn usual_min_cells(cells: usize) -> usize {
    (cells / 200).clamp(3, 50)
}

impl CellFilter {
    /// `is_mitochondrial` has a flag for each gene.
    pub fn passing(&self, counts: &StoredMatrix, is_mitochondrial: &[bool]) -> Result<Vec<usize>> {
        /// A share that equals the limit must pass, however it is rounded.
        const ROUNDING: f64 = 1e-9;
        let totals = Vec::from_iter(counts.column_stats()?.iter().map(|cell| cell.sum));
        let mut mitochondrial = vec![0.0; totals.len()];
        // A cell with a count has a gene, so the usual filter needs no pass over the counts.
        let is_usual = self.min_genes <= 1 && self.max_mitochondrial >= 1.0;
        let mut genes_seen = vec![usize::from(is_usual); totals.len()];
        counts.scan_entries(0..if is_usual { 0 } else { counts.rows() }, |gene, entries| {
            let weight = f64::from(is_mitochondrial[gene]);
            for entry in entries {
                genes_seen[entry.column as usize] += 1;
                mitochondrial[entry.column as usize] += weight * f64::from(entry.value);
            }
            Ok(())
        })?;
        let passes = |&cell: &usize| {
            totals[cell] >= self.min_counts as f64
                && genes_seen[cell] >= self.min_genes
                && mitochondrial[cell] / totals[cell] <= self.max_mitochondrial + ROUNDING
        };
        Ok((0..totals.len()).filter(passes).collect())
    }
}

impl GeneFilter<'_> {
    /// Gives the genes in the order of the matrix.
    pub fn passing(&self, counts: &StoredMatrix, control: &Control) -> Result<Vec<usize>> {
        let mut cells_seen_in = Vec::new();
        counts.scan_entries(0..counts.rows(), |_, entries| {
            cells_seen_in.push(entries.len());
            control.check()
        })?;
        let stats = counts.row_stats()?;
        let fittable =
            (0..counts.rows()).filter(|&gene| stats[gene].variance() > 0.0 && !self.dropped[gene]);
        let candidates = fittable.clone().filter(|&gene| cells_seen_in[gene] >= self.min_cells);
        let mut genes = top_genes(&overdispersions(counts)?, candidates, self.overdispersed);
        genes.extend(fittable.filter(|&gene| self.kept[gene]));
        genes.sort_unstable();
        genes.dedup();
        Ok(genes)
    }
}
