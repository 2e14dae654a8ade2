//! Quality control of single cells, and the choice of the genes to fit.

use super::overdispersion::overdispersions_within;
use super::shares::BatchShares;
use crate::error::Result;
use crate::matrix::{Scratch, StoredMatrix};
use crate::method::preparation::top_genes;
use crate::stats::{mean, median, pearson_distance};

/// This many counts usually show a cell's type, however much deeper another batch is.
const ENOUGH_COUNTS: f64 = 500.0;
/// Most empty droplets have far fewer counts than this, even in a deep library.
const MOST_AMBIENT_COUNTS: f64 = 200.0;
/// The soup's highest genes have enough counts for Pearson's statistic.
const AMBIENT_GENES: usize = 100;
/// Sampling alone gives 1, and real soup is a little more uneven (Lun et al. 2019).
const MOST_AMBIENT_DISPERSION: f64 = 2.0;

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
    /// Each cell's batch, if those are to be taken out.
    pub batches: Option<&'a [usize]>,
}

/// The counts that a cell needs.
#[derive(Clone, Copy)]
pub struct LeastCounts {
    pub counts: usize,
    /// Whether most barcodes have fewer, and are empty droplets.
    pub is_unfiltered: bool,
}

impl LeastCounts {
    /// A droplet with under a tenth of a typical cell's counts is most likely empty, as in Cell
    /// Ranger's rule of one order of magnitude. Where most are, the median is no cell.
    pub fn usual(counts: &StoredMatrix, scratch: Scratch) -> Result<Self> {
        let totals = Vec::from_iter(counts.column_stats()?.iter().map(|cell| cell.sum));
        let mut filled = Vec::from_iter(totals.iter().copied().filter(|&total| total > 0.0));
        filled.sort_by(f64::total_cmp);
        // Weighted by their squares, even a million empty droplets count for little.
        let mut left = filled.iter().map(|total| total * total).sum::<f64>() / 2.0;
        let deep = filled.iter().find(|&total| {
            left -= total * total;
            left <= 0.0
        });
        let of_deep = deep.map_or(0.0, |deep| deep / 10.0);
        let middle = median(&mut filled);
        let is_unfiltered = middle < of_deep.min(MOST_AMBIENT_COUNTS)
            && are_ambient(counts, &totals, of_deep, scratch)?;
        let least = if is_unfiltered { of_deep } else { (middle / 10.0).min(ENOUGH_COUNTS) };
        Ok(Self { counts: least.ceil() as usize, is_unfiltered })
    }
}

/// Empty droplets all sample one soup, so their counts vary about as sampling alone would make
/// them. The cells of a shallow batch vary far more.
fn are_ambient(
    counts: &StoredMatrix,
    totals: &[f64],
    under: f64,
    scratch: Scratch,
) -> Result<bool> {
    let shallow = Vec::from_iter(
        (0..totals.len()).filter(|&cell| totals[cell] > 0.0 && totals[cell] < under),
    );
    let (barcodes, all) =
        (shallow.len() as f64, shallow.iter().map(|&cell| totals[cell]).sum::<f64>());
    let mut genes = Vec::new();
    counts.with_samples(&shallow, scratch)?.scan_entries(0..counts.rows(), |_, entries| {
        let shares =
            entries.iter().map(|entry| (entry.value, totals[shallow[entry.column as usize]] / all));
        genes
            .push((entries.iter().map(|entry| entry.value).sum::<f32>(), pearson_distance(shares)));
        Ok(())
    })?;
    genes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let dispersions = genes.iter().take(AMBIENT_GENES).map(|(_, distance)| distance / barcodes);
    Ok(mean(&Vec::from_iter(dispersions)) < MOST_AMBIENT_DISPERSION)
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
        let deep_enough = (0..totals.len()).filter(|&cell| totals[cell] >= self.min_counts as f64);
        // A cell with a count has a gene, so the usual filter needs no pass over the counts.
        if self.min_genes <= 1 && self.max_mitochondrial >= 1.0 {
            return Ok(deep_enough.filter(|&cell| totals[cell] > 0.0).collect());
        }
        let (mut mitochondrial, mut genes_seen) = (vec![0.0; totals.len()], vec![0; totals.len()]);
        counts.for_each_entry(|gene, cell, count| {
            genes_seen[cell] += 1;
            mitochondrial[cell] += f64::from(is_mitochondrial[gene]) * f64::from(count);
        })?;
        let passes = |&cell: &usize| {
            genes_seen[cell] >= self.min_genes
                && mitochondrial[cell] / totals[cell] <= self.max_mitochondrial + ROUNDING
        };
        Ok(deep_enough.filter(passes).collect())
    }
}

impl GeneFilter<'_> {
    /// Gives the genes in the order of the matrix.
    pub fn passing(&self, counts: &StoredMatrix) -> Result<Vec<usize>> {
        let batches = BatchShares::of(counts, self.batches)?;
        let cells_seen_in =
            |gene: usize| batches.iter().map(|batch| batch.genes[gene].seen).sum::<usize>();
        let stats = counts.row_stats()?;
        let fittable =
            (0..counts.rows()).filter(|&gene| stats[gene].variance() > 0.0 && !self.dropped[gene]);
        let candidates = fittable.clone().filter(|&gene| cells_seen_in(gene) >= self.min_cells);
        let ratios = overdispersions_within(&batches);
        let mut genes = top_genes(&ratios, candidates, self.overdispersed);
        genes.extend(fittable.filter(|&gene| self.kept[gene]));
        genes.sort_unstable();
        genes.dedup();
        Ok(genes)
    }
}
