//! A motif: samples in which each of some genes stays within a narrow interval.

use serde::{Deserialize, Serialize};

use crate::matrix::largest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Motif {
    pub id: String,
    pub genes: Vec<usize>,
    pub samples: Vec<usize>,
    /// Stouffer's Z. A file of motifs does not hold it.
    pub score: Option<f64>,
}

/// Gives the class of most of these samples; in a tie, the one that comes first among them.
pub fn commonest(classes: &[usize], samples: &[usize]) -> Option<usize> {
    let mut counts = vec![0; classes.iter().max()? + 1];
    for &sample in samples {
        counts[classes[sample]] += 1;
    }
    samples
        .get(largest(samples.iter().map(|&sample| counts[classes[sample]])))
        .map(|&sample| classes[sample])
}

/// Gives a gene's least and greatest value in these samples; NaN if it has none.
pub fn interval(row: &[f32], samples: &[usize]) -> [f32; 2] {
    samples
        .iter()
        .fold([f32::NAN; 2], |[min, max], &sample| [min.min(row[sample]), max.max(row[sample])])
}
