//! What the values are, as far as finding classes has to tell them apart.

use super::scale::{Quantiles, ValueScale};
use crate::error::Result;
use crate::matrix::{Stats, StoredMatrix};

/// A larger table is no panel of qPCR.
const LARGEST_PANEL: usize = 1000;
/// The median Ct lies in this range, since a machine stops at 40 cycles.
const USUAL_CYCLES: std::ops::RangeInclusive<f32> = 15.0..=40.0;
/// Rounding, missing cells and n against n - 1 move a z-score's mean and deviation less than this.
const NEARLY_STANDARD: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    Intensities,
    Logarithms,
    Counts,
    /// Fractions or percentages, such as abundances and methylation betas.
    Shares,
    /// Each gene has mean 0 and standard deviation 1.
    ZScores,
    /// The threshold cycles of qPCR: logarithms that fall as a gene rises.
    Cycles,
}

impl ValueKind {
    /// Goes on from a guess of the `scale`. `Cycles` only says that the values could be such.
    pub fn guess(matrix: &StoredMatrix, values: &Quantiles, scale: ValueScale) -> Result<Self> {
        let samples =
            Vec::from_iter(matrix.column_stats()?.into_iter().filter(|sample| !sample.is_empty()));
        let highest = values.at(0.999);
        // Intensities in a huge unit are under 1 too, but add up to next to nothing.
        let are_fractions = highest <= 1.0 && samples.iter().any(|sample| sample.sum > 0.5);
        let adds_up_to_100 = samples.iter().all(|sample| (sample.sum - 100.0).abs() < 1.0);
        let are_percentages =
            adds_up_to_100 || (90.0..=100.0).contains(&highest) && values.at(1.0) <= 100.0;
        let are_late = USUAL_CYCLES.contains(&values.at(0.5));
        Ok(match scale {
            ValueScale::Counts => Self::Counts,
            _ if !values.has_negatives() && (are_fractions || are_percentages) => Self::Shares,
            ValueScale::Linear if values.are_estimated_counts() => Self::Counts,
            ValueScale::Linear => Self::Intensities,
            ValueScale::Log2 if are_standardised(&matrix.row_stats()?) => Self::ZScores,
            ValueScale::Log2 if matrix.rows() <= LARGEST_PANEL && are_late => Self::Cycles,
            ValueScale::Log2 => Self::Logarithms,
        })
    }

    pub fn scale(self) -> ValueScale {
        match self {
            Self::Intensities | Self::Shares => ValueScale::Linear,
            Self::Logarithms | Self::ZScores | Self::Cycles => ValueScale::Log2,
            Self::Counts => ValueScale::Counts,
        }
    }

    /// Whether a sample's overall level comes from how it was measured. That of shares or z-scores is
    /// a finding: a tumour can be methylated all over.
    pub fn has_depth(self) -> bool {
        !matches!(self, Self::Shares | Self::ZScores)
    }
}

impl From<ValueScale> for ValueKind {
    fn from(scale: ValueScale) -> Self {
        match scale {
            ValueScale::Linear => Self::Intensities,
            ValueScale::Log2 => Self::Logarithms,
            ValueScale::Counts => Self::Counts,
        }
    }
}

fn are_standardised(genes: &[Stats]) -> bool {
    let is_standard = |gene: &Stats| {
        gene.mean().abs().max((gene.variance().sqrt() - 1.0).abs()) < NEARLY_STANDARD
    };
    let varying = genes.iter().filter(|gene| gene.min < gene.max);
    2 * varying.clone().filter(|gene| is_standard(gene)).count() > varying.count()
}
