//! Finds a matrix that was given twice.

use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix};

/// Finds the first matrix that was given twice, and gives the places of the original and the copy.
pub fn first_copy(matrices: &[&StoredMatrix]) -> Result<Option<(usize, usize)>> {
    let prints = matrices.iter().map(|matrix| fingerprint(matrix)).collect::<Result<Vec<_>>>()?;
    let original = |copy: usize| prints[..copy].iter().position(|earlier| *earlier == prints[copy]);
    Ok((0..prints.len()).find_map(|copy| Some((original(copy)?, copy))))
}

/// Each sample's name and statistics, whatever the order of the rows and the columns.
fn fingerprint(matrix: &StoredMatrix) -> Result<Vec<(String, [u32; 4])>> {
    let digest = |stats: Stats| {
        [stats.min, stats.max, stats.sum as f32, stats.deviance as f32].map(f32::to_bits)
    };
    let digests = matrix.column_stats()?.into_iter().map(digest);
    let mut samples = Vec::from_iter(matrix.names()?.samples.into_iter().zip(digests));
    samples.sort_unstable();
    Ok(samples)
}
