//! Logarithms at even levels, for the methods that need normal noise and take negative values.

use serde::{Deserialize, Serialize};

use super::learnt_of;
use super::measured::{Measured, refuse_other_scale};
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::preparation::{LEAST_GENES_FOR_LEVELS, Levels, Quantiles, Reading, ValueScale};
use crate::stats::mean_and_deviation;

/// What it takes to treat new samples like the first. It is stored in `model.json`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogScale {
    reading: Reading,
    /// It is added first where there are zeros. Otherwise it is 0, and a stray zero is the `floor`.
    offset: f32,
    floor: f32,
    genes: Vec<String>,
    /// With an offset, as in [`Levels`]; without, of the logarithms.
    gene_means: Vec<f32>,
}

impl LogScale {
    /// None for values that are best left as they are: logarithms, and whatever lacks their tail.
    pub fn suited_to(matrix: &StoredMatrix, input: Option<ValueScale>) -> Result<Option<Self>> {
        let values = Quantiles::of(matrix)?;
        let guess = ValueScale::guess(matrix, &values)?.ok();
        // Centred values have no logarithms, whatever the user says of their other matrices.
        let is_centred = values.has_negatives() && guess != Some(ValueScale::Linear);
        let are_shares = values.at(1.0) <= 1.0;
        let scale =
            input.or(guess.filter(|_| values.are_skewed() && !are_shares)).filter(|_| !is_centred);
        let Some(scale @ (ValueScale::Linear | ValueScale::Counts)) = scale else {
            return Ok(None);
        };
        let Measured { data, levels, .. } = Measured::leniently(matrix, Some(scale))?;
        let has_offset = data.has_zeros || scale == ValueScale::Counts;
        let mut logs = Self {
            reading: data.reading,
            offset: if has_offset { data.faint as f32 } else { 0.0 },
            floor: values.of_positive(0.0).max(f32::MIN_POSITIVE),
            genes: matrix.names()?.genes,
            gene_means: levels.gene_means,
        };
        if !has_offset {
            let mut means = Vec::new();
            matrix.scan_all(|_, row| {
                let mean = mean_and_deviation(row.iter().map(|&x| logs.log(x, 1.0).into())).0;
                means.push(if mean.is_nan() { 0.0 } else { mean as f32 });
                Ok(())
            })?;
            logs.gene_means = means;
        }
        Ok(Some(logs))
    }

    /// Of the first samples or of new ones, which `option` named.
    pub fn levels(&self, matrix: &StoredMatrix, option: &str) -> Result<Vec<f64>> {
        let means = learnt_of(&self.genes, &self.gene_means, &matrix.names()?.genes);
        let levels = if self.has_offset() {
            Levels::of(matrix, self.reading, Some(&means))?.samples
        } else {
            self.geometric_levels(matrix, &means)?
        };
        refuse_other_scale(self.reading, matrix, &levels, option)?;
        let usable = |level: f64| if self.evens_levels() && level > 0.0 { level } else { 1.0 };
        Ok(levels.into_iter().map(usable).collect())
    }

    /// Missing stays NaN.
    pub fn log(&self, value: f32, level: f64) -> f32 {
        let least = if self.has_offset() { 0.0 } else { self.floor };
        let intensity = if value <= 0.0 { least } else { value };
        (f64::from(intensity) / level + f64::from(self.offset)).log2() as f32
    }

    pub fn value(&self, log: f32, level: f64) -> f32 {
        ((f64::from(log).exp2() - f64::from(self.offset)).max(0.0) * level) as f32
    }

    /// Of a whole matrix, like `levels`.
    pub fn logs(&self, matrix: &StoredMatrix, option: &str) -> Result<Dense> {
        let levels = self.levels(matrix, option)?;
        let log = |sample: usize, value: f64| self.log(value as f32, levels[sample]).into();
        Ok(matrix.to_dense()?.map(log))
    }

    /// The end of a sentence about some values: "were taken as counts, so ...".
    pub fn describe(&self) -> String {
        let (kind, level) = match self.reading.scale {
            ValueScale::Counts => ("counts", "depth"),
            _ => ("intensities", "level"),
        };
        let evened = format!("the samples were brought to one {level} and ");
        let evened = if self.evens_levels() { &evened } else { "" };
        let offset = if self.has_offset() { format!(" + {}", self.offset) } else { String::new() };
        format!("were taken as {kind}, so {evened}log2(x{offset}) was used")
    }

    /// As counts and other values with zeros have.
    pub fn has_offset(&self) -> bool {
        self.offset > 0.0
    }

    /// Whether one that was read from a file can be used.
    pub fn is_sound(&self) -> bool {
        self.offset >= 0.0 && self.floor > 0.0 && self.genes.len() == self.gene_means.len()
    }

    /// A mean of logarithms is linear in them, so taking it out adds no pattern to the data. A gene
    /// whose mean is 0 is left out.
    fn geometric_levels(&self, matrix: &StoredMatrix, means: &[f32]) -> Result<Vec<f64>> {
        let mut sums = vec![(0.0, 0.0); matrix.columns()];
        matrix.scan_all(|gene, row| {
            for ((sum, count), &value) in sums.iter_mut().zip(row) {
                if means[gene] != 0.0 && !value.is_nan() {
                    *sum += f64::from(self.log(value, 1.0) - means[gene]);
                    *count += 1.0;
                }
            }
            Ok(())
        })?;
        Ok(sums.into_iter().map(|(sum, count)| (sum / f64::max(count, 1.0)).exp2()).collect())
    }

    fn evens_levels(&self) -> bool {
        self.genes.len() >= LEAST_GENES_FOR_LEVELS
    }
}
