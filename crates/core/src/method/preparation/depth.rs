//! Size factors: how deep, or how bright, each sample is beside the mean sample.
//!
//! Each rule sets a sample's values beside its genes' means. So a gene that is missing or absent
//! does not count as a zero, and new samples are brought to the depth of the first ones.

use serde::{Deserialize, Serialize};

use super::intensities::Reading;
use crate::error::Result;
use crate::matrix::{Entry, Stats, StoredMatrix};
use crate::stats::{mean_and_deviation, median};

/// In a smaller panel, the markers themselves would set a sample's size factor.
pub const LEAST_GENES_FOR_DEPTH: usize = 50;
/// The highest one in this many genes that every sample has may hold most of the reads.
const GENES_PER_DOMINANT: usize = 100;

/// With x a sample's values and m the genes' means of the same term, the size factor is:
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DepthRule {
    /// Σ x / Σ m, as for counts per million.
    Sum,
    /// (Σ √x / Σ m)², in which a few huge genes have less say.
    SumOfRoots,
    /// 2^mean(log2 x - m). It is linear in the logarithms, so it adds no pattern to them.
    MeanLog,
    /// median(x / m), over the genes with no zero and with m their geometric mean (Anders and Huber
    /// 2010). Genes that differ between samples have no say while they are under half.
    MedianRatio,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Depth {
    pub reading: Reading,
    pub rule: DepthRule,
    /// Each gene's m. A gene whose m is 0 has no say.
    pub gene_means: Vec<f32>,
    /// False where a sample's level is kept, and size factors only check the units of new samples.
    pub rescales: bool,
}

impl Depth {
    /// Also gives each sample's size factor, which is 0 for a sample with no value to go by.
    pub fn fit(
        matrix: &StoredMatrix,
        reading: Reading,
        rule: DepthRule,
    ) -> Result<(Self, Vec<f64>)> {
        let mut depth = Self { reading, rule, gene_means: Vec::new(), rescales: true };
        let mut gene_means = Vec::new();
        let size_factors = depth.measure(matrix, |_, mean| {
            gene_means.push(mean);
            mean
        })?;
        depth.gene_means = gene_means;
        Ok((depth, size_factors))
    }

    /// Goes by the sum of the counts, but for the highest genes where enough others are always seen.
    /// Haemoglobin alone can hold from a tenth to four fifths of a blood sample's reads.
    pub fn fit_to_usual_genes(counts: &StoredMatrix, reading: Reading) -> Result<(Self, Vec<f64>)> {
        let genes = counts.row_stats()?;
        let mut means =
            Vec::from_iter(genes.iter().filter(|gene| gene.min > 0.0).map(|gene| gene.mean()));
        means.sort_by(|a, b| b.total_cmp(a));
        let highest = match means.len() / GENES_PER_DOMINANT {
            0 => f64::MAX,
            dominant => means[dominant],
        };
        let is_usual = |gene: &Stats| gene.mean() <= highest && !reading.is_wild(gene.max);
        let usual = |gene: &Stats| if is_usual(gene) { gene.mean() as f32 } else { 0.0 };
        let depth = Self {
            reading,
            rule: DepthRule::Sum,
            gene_means: genes.iter().map(usual).collect(),
            rescales: true,
        };
        let size_factors = depth.size_factors(counts, &depth.gene_means)?;
        Ok((depth, size_factors))
    }

    /// Goes by the sum of all the counts, for size factors that bring each sample's sum to a million.
    pub fn per_million(matrix: &StoredMatrix) -> Result<Self> {
        let means = Vec::from_iter(matrix.row_stats()?.iter().map(|gene| gene.mean()));
        let total = means.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let gene_means = means.iter().map(|mean| (mean / total * 1e6) as f32).collect();
        Ok(Self { reading: Reading::COUNTS, rule: DepthRule::Sum, gene_means, rescales: true })
    }

    /// Measures new samples. `gene_means` has the fitted mean for each row of their `matrix`.
    pub fn size_factors(&self, matrix: &StoredMatrix, gene_means: &[f32]) -> Result<Vec<f64>> {
        self.measure(matrix, |gene, _| gene_means[gene])
    }

    /// Reads one cell as an intensity, and divides it by its sample's size factor.
    pub fn divide(&self, value: f32, size_factor: f64) -> f32 {
        let intensity = self.reading.intensity(value);
        match (self.rescales, size_factor > 0.0) {
            (true, true) => (f64::from(intensity) / size_factor) as f32,
            (true, false) if !value.is_nan() => 0.0,
            _ => intensity,
        }
    }

    /// `mean_of` gets each gene with its mean in this matrix, and gives the mean to go by.
    fn measure(
        &self,
        matrix: &StoredMatrix,
        mean_of: impl FnMut(usize, f32) -> f32,
    ) -> Result<Vec<f64>> {
        match self.rule {
            DepthRule::Sum => self.ratios_of_sums(matrix, mean_of, |x| x),
            DepthRule::SumOfRoots => {
                let ratios = self.ratios_of_sums(matrix, mean_of, f32::sqrt)?;
                Ok(ratios.into_iter().map(|ratio| ratio * ratio).collect())
            }
            DepthRule::MeanLog => self.geometric_means(matrix, mean_of),
            DepthRule::MedianRatio => median_ratios(matrix, mean_of),
        }
    }

    fn ratios_of_sums(
        &self,
        matrix: &StoredMatrix,
        mut mean_of: impl FnMut(usize, f32) -> f32,
        term: impl Fn(f32) -> f32,
    ) -> Result<Vec<f64>> {
        let term = |entry: &Entry| f64::from(term(entry.value));
        let mut sums = vec![0.0; matrix.columns()];
        let mut unseen = vec![0.0; matrix.columns()];
        let mut total = 0.0;
        self.reading.scan(matrix, 0..matrix.rows(), |gene, entries| {
            let observed = || entries.iter().filter(|entry| !entry.value.is_nan());
            let count = matrix.columns() - (entries.len() - observed().count());
            let mean = observed().map(term).sum::<f64>() / count.max(1) as f64;
            let mean = f64::from(mean_of(gene, mean as f32));
            total += mean;
            for entry in entries.iter().filter(|_| mean > 0.0) {
                if entry.value.is_nan() {
                    unseen[entry.column as usize] += mean;
                } else {
                    sums[entry.column as usize] += term(entry);
                }
            }
            Ok(())
        })?;
        let ratios = sums.iter().zip(&unseen).map(|(sum, unseen)| sum / (total - unseen));
        Ok(ratios.map(|ratio| if ratio.is_normal() { ratio } else { 0.0 }).collect())
    }

    fn geometric_means(
        &self,
        matrix: &StoredMatrix,
        mut mean_of: impl FnMut(usize, f32) -> f32,
    ) -> Result<Vec<f64>> {
        let mut sums = vec![(0.0, 0.0); matrix.columns()];
        let mut logs = Vec::new();
        matrix.scan_all(|gene, row| {
            logs.clear();
            logs.extend(row.iter().map(|&value| f64::from(self.reading.intensity(value)).log2()));
            let observed = logs.iter().filter(|log| !log.is_nan());
            let mean = observed.clone().sum::<f64>() / observed.count().max(1) as f64;
            let mean = f64::from(mean_of(gene, mean as f32));
            for ((sum, count), log) in sums.iter_mut().zip(&logs) {
                if mean != 0.0 && !log.is_nan() {
                    *sum += log - mean;
                    *count += 1.0;
                }
            }
            Ok(())
        })?;
        Ok(sums.into_iter().map(|(sum, count)| (sum / f64::max(count, 1.0)).exp2()).collect())
    }
}

fn median_ratios(
    matrix: &StoredMatrix,
    mut mean_of: impl FnMut(usize, f32) -> f32,
) -> Result<Vec<f64>> {
    let mut log_ratios = vec![Vec::new(); matrix.columns()];
    matrix.scan_all(|gene, row| {
        let has_no_zero = row.iter().all(|&count| count > 0.0 || count.is_nan());
        let logs = Vec::from_iter(row.iter().map(|&count| f64::from(count).ln()));
        let mean = if has_no_zero { mean_and_deviation(logs.iter().copied()).0.exp() } else { 0.0 };
        let mean = f64::from(mean_of(gene, if mean.is_nan() { 0.0 } else { mean as f32 }));
        if has_no_zero && mean > 0.0 {
            let log_mean = mean.ln();
            let observed = log_ratios.iter_mut().zip(logs).filter(|(_, log)| !log.is_nan());
            observed.for_each(|(sample, log)| sample.push(log - log_mean));
        }
        Ok(())
    })?;
    let size_factor =
        |mut logs: Vec<f64>| if logs.is_empty() { 0.0 } else { median(&mut logs).exp() };
    Ok(log_ratios.into_iter().map(size_factor).collect())
}
