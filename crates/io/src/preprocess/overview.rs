//! What a matrix looks like, for a user who is about to choose how to prepare it.

use serde::{Deserialize, Serialize};

use super::measured::{PrepareOptions, describe};
use crate::error::{Result, cell_value, quoted};
use crate::matrix::StoredMatrix;

/// A longer list of samples could not be read on the page.
const MOST_LISTED: usize = 300;

#[derive(Serialize, Deserialize)]
pub struct Overview {
    /// The scale, the range and the samples' totals, as sentences.
    pub values: String,
    /// What the automatic preparation would do, or why it cannot.
    pub preparation: String,
    /// The first samples, with their totals.
    pub samples: Vec<(String, String)>,
}

impl Overview {
    pub fn of(matrix: &StoredMatrix) -> Result<Self> {
        let (names, stats) = (matrix.names()?.samples, matrix.column_stats()?);
        let observed = stats.iter().filter(|sample| sample.observed > 0);
        let lowest = observed.clone().map(|sample| sample.min).fold(f32::MAX, f32::min);
        let highest = observed.map(|sample| sample.max).fold(f32::MIN, f32::max);
        let mut by_total = Vec::from_iter(0..stats.len());
        by_total.sort_by(|&a, &b| stats[a].sum.total_cmp(&stats[b].sum));
        let [least, middle, most] = [0, 1, 2].map(|half| by_total[(stats.len() - 1) * half / 2]);
        let total = |sample: usize| short_total(stats[sample].sum);

        let measured = PrepareOptions { is_automatic: true, input: None }.measure(matrix);
        let words = measured.map(|measured| describe(measured.kind));
        let kind =
            words.as_ref().map_or(String::new(), |(kind, _)| format!("look like {kind}, and "));
        let values = format!(
            "The values {kind}run from {} to {}. The samples' totals run from {} in {} to {} in {}, \
             with a median of {}.",
            cell_value(lowest),
            cell_value(highest),
            total(least),
            quoted(&names[least]),
            total(most),
            quoted(&names[most]),
            total(middle)
        );
        let for_counts = match words {
            Ok(("counts", _)) => {
                " Standard NMF and Biclustering fit counts as they are; there, a good start is CPM, the logarithm and the top 2000 genes."
            }
            _ => "",
        };
        let preparation = match words {
            Ok((_, done)) => format!(
                "If you choose nothing here, Sample Classification prepares them itself: {done}. \
                 It finds the classes in the most variable genes.{for_counts}"
            ),
            Err(doubt) => {
                format!("The values cannot be prepared for you, since {}.", doubt.message)
            }
        };
        let samples = names.into_iter().zip(stats.iter().map(|sample| short_total(sample.sum)));
        Ok(Self { values, preparation, samples: samples.take(MOST_LISTED).collect() })
    }
}

/// Shares and log ratios have small totals, which need their decimals.
fn short_total(total: f64) -> String {
    let scale = if total.abs() < 100.0 { 100.0 } else { 1.0 };
    ((total * scale).round() / scale + 0.0).to_string()
}
