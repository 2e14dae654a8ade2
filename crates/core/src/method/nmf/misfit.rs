//! Whether new samples fit a basis as well as the samples that it was made from.

use serde::{Deserialize, Serialize};

use super::cohort::LEAST_COHORT;
use super::projection::Basis;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::stats::median;

/// A model stores the misfits of at most this many evenly spaced samples, which bounds its size.
pub const MOST_REFERENCES: usize = 500;
/// A new sample is compared with at most this many references, those nearest to it in depth.
const NEIGHBOURS: usize = 25;
/// A cluster with fewer samples borrows from the others.
const LEAST_NEIGHBOURS: usize = 5;
/// The basis must explain this share of the differences among new samples, beyond chance.
const LEAST_FOLLOWED: f64 = 0.1;

/// How well one sample fits. Those of the basis's own samples are stored in `model.json`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Misfit {
    pub cluster: usize,
    /// The logarithm of its values' root mean square.
    pub depth: f32,
    /// |v - W h| / |v|
    pub error: f32,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    cells: f64,
    squares: f64,
    errors: f64,
}

impl Misfit {
    /// Measures the samples that a basis was fitted to, or an evenly spaced part of them.
    pub fn references(matrix: &StoredMatrix, basis: &Basis, h: &Dense) -> Result<Vec<Self>> {
        let step = h.rows().div_ceil(MOST_REFERENCES);
        Ok(Self::of_every(step, matrix, basis, h)?.into_iter().flatten().collect())
    }

    /// Gives |V - W H| / |V| over these samples together.
    pub fn pooled_error(samples: &[Self]) -> f64 {
        let squares = |sample: &Self| (2.0 * f64::from(sample.depth)).exp();
        let errors = samples.iter().map(|sample| f64::from(sample.error).powi(2) * squares(sample));
        (errors.sum::<f64>() / samples.iter().map(squares).sum::<f64>().max(f64::MIN_POSITIVE))
            .sqrt()
    }

    /// Measures every `step`th sample, and gives none for one with nothing in it. The time follows
    /// the entries of sparse data: the error starts as that of a sample of zeros, and each entry
    /// corrects it.
    pub fn of_every(
        step: usize,
        matrix: &StoredMatrix,
        basis: &Basis,
        h: &Dense,
    ) -> Result<Vec<Option<Self>>> {
        let samples = (0..h.rows()).step_by(step);
        let of_zeros = |errors| Sums { cells: matrix.rows() as f64, squares: 0.0, errors };
        let mut sums: Vec<Sums> =
            basis.squared_lengths(samples.clone().map(|j| h.row(j))).map(of_zeros).collect();
        matrix.scan_entries(0..matrix.rows(), |gene, entries| {
            for entry in entries.iter().filter(|entry| (entry.column as usize).is_multiple_of(step))
            {
                let sample = entry.column as usize;
                let (value, fit) = (f64::from(entry.value), basis.rebuilt(gene, h.row(sample)));
                let sums = &mut sums[sample / step];
                sums.errors -= fit * fit;
                if value.is_nan() {
                    sums.cells -= 1.0;
                } else {
                    sums.squares += value * value;
                    sums.errors += (value - fit).powi(2);
                }
            }
            Ok(())
        })?;
        let clusters = h.leading_columns();
        let misfit = |(sample, sums): (usize, Sums)| {
            let cluster = clusters[sample].filter(|_| sums.squares > 0.0)?;
            let depth = ((sums.squares / sums.cells).ln() / 2.0) as f32;
            Some(Self {
                cluster,
                depth,
                error: (sums.errors.max(0.0) / sums.squares).sqrt() as f32,
            })
        };
        Ok(samples.zip(sums).map(misfit).collect())
    }

    /// Gives the largest error that is usual, by the `references` of its cluster that are nearest
    /// in depth.
    pub fn limit(&self, references: &[Self], rank: usize) -> f64 {
        let is_kin = |other: &Self| other.cluster == self.cluster;
        let kin = references.iter().filter(|other| is_kin(other)).count();
        let mut nearest: Vec<&Self> = references.iter().collect();
        let gap = |other: &Self| (other.depth - self.depth).abs();
        nearest.sort_by(|a, b| is_kin(b).cmp(&is_kin(a)).then(gap(a).total_cmp(&gap(b))));
        nearest.truncate(kin.clamp(LEAST_NEIGHBOURS, NEIGHBOURS));
        let mut errors = Vec::from_iter(nearest.iter().map(|other| f64::from(other.error)));
        let worst = errors.iter().copied().fold(0.0, f64::max);
        // W has taken up some of its own samples' noise, and passes that on to new ones.
        let (count, rank) = (references.len() as f64, rank as f64);
        let usual = median(&mut errors) * ((count + rank) / (count - rank).max(1.0)).sqrt();
        // The limit is well above the usual error, but at most halfway from it to the error of no
        // fit at all, and always above the worst reference.
        (1.6 * usual + 0.05).min(usual.midpoint(1.0)).max(1.1 * worst)
    }
}

/// Gives each new sample's relative error, apart from what most of them share, as those from
/// another platform do. It gives none unless the basis explains how they differ among themselves:
/// if it does not, they are simply unlike it.
pub fn errors_within_cohort(
    matrix: &StoredMatrix,
    basis: &Basis,
    h: &Dense,
    misfits: &[Option<Misfit>],
) -> Result<Option<Vec<f64>>> {
    let size = |(sample, misfit): (usize, &Option<Misfit>)| {
        Some((sample, f64::from(misfit.as_ref()?.depth).exp()))
    };
    let sizes: Vec<(usize, f64)> = misfits.iter().enumerate().filter_map(size).collect();
    if sizes.len() < LEAST_COHORT {
        return Ok(None);
    }
    let mut sums = vec![Sums::default(); misfits.len()];
    let mut spread = 0.0;
    let mut genes = 0.0;
    matrix.scan_all(|gene, values| {
        let observed = sizes.iter().filter(|&&(sample, _)| !values[sample].is_nan());
        let scaled = observed.clone().map(|&(sample, size)| f64::from(values[sample]) / size);
        let fits = observed.clone().map(|&(j, size)| basis.rebuilt(gene, h.row(j)) / size);
        let residuals: Vec<f64> =
            scaled.clone().zip(fits).map(|(value, fit)| value - fit).collect();
        if residuals.is_empty() {
            return Ok(());
        }
        let shared = median(&mut residuals.clone());
        for (&(sample, _), residual) in observed.zip(&residuals) {
            sums[sample].cells += 1.0;
            sums[sample].errors += (residual - shared).powi(2);
        }
        let usual = median(&mut Vec::from_iter(scaled.clone()));
        spread += scaled.map(|value| (value - usual).powi(2)).sum::<f64>();
        genes += 1.0;
        Ok(())
    })?;
    let followed = 1.0 - sums.iter().map(|sums| sums.errors).sum::<f64>() / spread;
    let by_chance = 2.0 * h.columns() as f64 / genes;
    let errors = sums.iter().map(|sums| (sums.errors / sums.cells.max(1.0)).sqrt());
    Ok((followed > LEAST_FOLLOWED + by_chance).then(|| errors.collect()))
}
