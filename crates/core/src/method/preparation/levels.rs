//! How deep, or how bright, each sample is beside the mean sample.
//!
//! Counts go by their sums. Other values go by the sums of their square roots, in which a few huge
//! genes have less say. A gene that is missing or absent is taken to have its usual share.

use super::intensities::Reading;
use super::scale::ValueScale;
use crate::error::Result;
use crate::matrix::{Entry, StoredMatrix};

/// In a smaller panel, the markers themselves set a sample's level.
pub const LEAST_GENES_FOR_LEVELS: usize = 50;

pub struct Levels {
    /// What each sample's intensities are divided by; 0 for a sample with none.
    pub samples: Vec<f64>,
    /// Each gene's mean term of those sums.
    pub gene_means: Vec<f32>,
}

impl Levels {
    /// New samples are set beside the `known` means of their genes, where 0 leaves a gene out.
    pub fn of(matrix: &StoredMatrix, reading: Reading, known: Option<&[f32]>) -> Result<Self> {
        let is_counts = reading.scale == ValueScale::Counts;
        let term =
            |entry: &Entry| f64::from(if is_counts { entry.value } else { entry.value.sqrt() });
        let mut sums = vec![0.0; matrix.columns()];
        let mut unseen = vec![0.0; matrix.columns()];
        let mut gene_means = Vec::new();
        reading.scan(matrix, 0..matrix.rows(), |gene, entries| {
            let observed = || entries.iter().filter(|entry| !entry.value.is_nan());
            let count = matrix.columns() - (entries.len() - observed().count());
            let own_mean = || (observed().map(term).sum::<f64>() / count.max(1) as f64) as f32;
            let mean = known.map_or_else(own_mean, |means| means[gene]);
            gene_means.push(mean);
            for entry in entries.iter().filter(|_| mean > 0.0) {
                if entry.value.is_nan() {
                    unseen[entry.column as usize] += f64::from(mean);
                } else {
                    sums[entry.column as usize] += term(entry);
                }
            }
            Ok(())
        })?;
        let total: f64 = gene_means.iter().copied().map(f64::from).sum();
        let level = |(&sum, unseen): (&f64, &f64)| {
            let ratio = sum / (total - unseen);
            if ratio.is_normal() { ratio.powi(if is_counts { 1 } else { 2 }) } else { 0.0 }
        };
        Ok(Self { samples: sums.iter().zip(&unseen).map(level).collect(), gene_means })
    }
}
