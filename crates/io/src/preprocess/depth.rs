//! A sample's total count, where some of its genes are missing or absent.
//!
//! A plain sum would read them as zeros. They are taken to hold their usual share instead.

use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix};

/// Each gene's share of the mean sample.
pub fn mean_shares(matrix: &StoredMatrix) -> Result<Vec<f64>> {
    let means: Vec<f64> = matrix.row_stats()?.iter().map(Stats::mean).collect();
    let total = means.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    Ok(means.into_iter().map(|mean| mean / total).collect())
}

/// Only genes with a share count. The shares fall short of 1 by those of the absent genes.
pub fn of_samples(matrix: &StoredMatrix, shares: &[f64]) -> Result<Vec<f64>> {
    let present: f64 = shares.iter().sum();
    let mut seen = vec![(0.0, present); matrix.columns()];
    matrix.scan_entries(0..matrix.rows(), |i, entries| {
        for entry in entries.iter().filter(|_| shares[i] > 0.0) {
            let (sum, share) = &mut seen[entry.column as usize];
            if entry.value.is_nan() { *share -= shares[i] } else { *sum += f64::from(entry.value) }
        }
        Ok(())
    })?;
    Ok(seen.into_iter().map(|(sum, share)| if sum > 0.0 { sum / share } else { 0.0 }).collect())
}
