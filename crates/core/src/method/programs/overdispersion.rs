//! The genes that vary more among cells than their level explains.
//!
//! With m a gene's mean share of a cell, its variance over m is expected to be A² m + B². A is the
//! least coefficient of variation among the highest genes, and B² the median among middling ones.

use super::scan_shares;
use crate::error::Result;
use crate::matrix::StoredMatrix;
use crate::stats::{median, members_of};

/// A is taken from this many of the highest genes, in which sampling adds the least.
const HIGHEST_GENES: usize = 20;
/// In a smaller batch, most genes are seen too seldom to have a variance.
const LEAST_CELLS: f64 = 30.0;

/// Gives each gene's variance over the expected one. It is 0 for a gene with no count.
pub fn overdispersions(counts: &StoredMatrix) -> Result<Vec<f64>> {
    let mut all = Vec::new();
    scan_shares(counts, |_, mean, variance| {
        all.push(with_fano(mean, variance));
        Ok(())
    })?;
    Ok(ratios(all))
}

/// Gives each gene's median overdispersion within the cells' `batches`, so that a gene which only
/// differs between them is not chosen. A batch with few cells has no say.
pub fn overdispersions_within(counts: &StoredMatrix, batches: &[usize]) -> Result<Vec<f64>> {
    let sizes = Vec::from_iter(members_of(batches).iter().map(|cells| cells.len() as f64));
    let mut moments = vec![Vec::new(); sizes.len()];
    scan_shares(counts, |shares, _, _| {
        let mut sums = vec![(0.0, 0.0); sizes.len()];
        for entry in shares {
            let (sum, squares) = &mut sums[batches[entry.column as usize]];
            *sum += f64::from(entry.value);
            *squares += f64::from(entry.value).powi(2);
        }
        for ((moments, (sum, squares)), size) in moments.iter_mut().zip(sums).zip(&sizes) {
            moments.push(with_fano(sum / size, (squares / size - (sum / size).powi(2)).max(0.0)));
        }
        Ok(())
    })?;
    let enough = sizes.iter().copied().fold(0.0, f64::max).min(LEAST_CELLS);
    let large = moments.into_iter().zip(sizes).filter(|&(_, size)| size >= enough);
    let by_batch = Vec::from_iter(large.map(|(moments, _)| ratios(moments)));
    let of_gene =
        |gene: usize| median(&mut Vec::from_iter(by_batch.iter().map(|ratios| ratios[gene])));
    Ok((0..counts.rows()).map(of_gene).collect())
}

/// Gives a gene's mean, and its variance over that.
fn with_fano(mean: f64, variance: f64) -> (f64, f64) {
    (mean, if mean > 0.0 { variance / mean } else { 0.0 })
}

fn ratios(all: Vec<(f64, f64)>) -> Vec<f64> {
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
