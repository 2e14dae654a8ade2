//! The genes that vary more among cells than their level explains.
//!
//! With m a gene's mean share of a cell, its variance over m is expected to be A² m + B². A is the
//! least coefficient of variation among the highest genes, and B² the median among middling ones.

use super::shares::{BatchShares, ShareSums};
use crate::error::Result;
use crate::matrix::StoredMatrix;
use crate::stats::median;

/// A is taken from this many of the highest genes, in which sampling adds the least.
const HIGHEST_GENES: usize = 20;
/// In a smaller batch, most genes are seen too seldom to have a variance.
const LEAST_CELLS: usize = 30;

/// Gives each gene's variance over the expected one. It is 0 for a gene with no count.
pub fn overdispersions(counts: &StoredMatrix) -> Result<Vec<f64>> {
    Ok(overdispersions_within(&BatchShares::of(counts, None)?))
}

/// Gives each gene's median overdispersion within the batches, so that a gene which only differs
/// between them is not chosen. A batch with few cells has no say.
pub fn overdispersions_within(batches: &[BatchShares]) -> Vec<f64> {
    let enough = batches.iter().map(|batch| batch.cells).max().unwrap_or(0).min(LEAST_CELLS);
    let by_batch = Vec::from_iter(batches.iter().filter(|batch| batch.cells >= enough).map(ratios));
    let of_gene =
        |gene: usize| median(&mut Vec::from_iter(by_batch.iter().map(|ratios| ratios[gene])));
    (0..batches[0].genes.len()).map(of_gene).collect()
}

fn ratios(batch: &BatchShares) -> Vec<f64> {
    let mean_and_fano = |gene: &ShareSums| {
        let (mean, variance) = gene.mean_and_variance(batch.cells);
        (mean, if mean > 0.0 { variance / mean } else { 0.0 })
    };
    let all = Vec::from_iter(batch.genes.iter().map(mean_and_fano));
    let mut seen = Vec::from_iter(all.iter().copied().filter(|&(mean, _)| mean > 0.0));
    seen.sort_by(|a, b| b.0.total_cmp(&a.0));
    let slope =
        seen.iter().take(HIGHEST_GENES).map(|(mean, fano)| fano / mean).fold(f64::MAX, f64::min);
    let tenth = seen.len() / 10;
    let mut fanos = Vec::from_iter(seen.iter().map(|&(_, fano)| fano));
    fanos.sort_by(f64::total_cmp);
    let is_middling = |fano: &f64| (fanos[tenth]..=fanos[fanos.len() - 1 - tenth]).contains(fano);
    let middling =
        seen[tenth..seen.len() - tenth].iter().map(|&(_, fano)| fano).filter(is_middling);
    let mut middling = Vec::from_iter(middling);
    let floor = if middling.is_empty() { 0.0 } else { median(&mut middling) };
    let ratio = |(mean, fano): (f64, f64)| fano / (slope * mean + floor).max(f64::MIN_POSITIVE);
    all.into_iter().map(ratio).collect()
}
