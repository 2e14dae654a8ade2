//! The genes that vary more among cells than their level explains.
//!
//! With m a gene's mean share of a cell, its variance over m is expected to be A² m + B². A is the
//! least coefficient of variation among the highest genes, and B² the median among middling ones.

use super::scan_shares;
use crate::error::Result;
use crate::matrix::StoredMatrix;
use crate::stats::median;

/// A is taken from this many of the highest genes, in which sampling adds the least.
const HIGHEST_GENES: usize = 20;

/// Gives each gene's variance over the expected one. It is 0 for a gene with no count.
pub fn overdispersions(counts: &StoredMatrix) -> Result<Vec<f64>> {
    // Each gene's mean, and its variance over that.
    let mut all = Vec::new();
    scan_shares(counts, |_, mean, variance| {
        all.push((mean, if mean > 0.0 { variance / mean } else { 0.0 }));
        Ok(())
    })?;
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
    Ok(all.into_iter().map(ratio).collect())
}
