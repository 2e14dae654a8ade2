//! Genes that lack some values. Each is fitted to the samples that have it, and nothing is filled in.

use nalgebra::{DMatrix, DMatrixView, DVector};
use serde::{Deserialize, Serialize};

use super::nuisance::Nuisance;

/// A direction that keeps less of its squared length than this lies wholly in the missing samples.
const LEAST_KEPT: f64 = 1e-9;

#[derive(Clone, Serialize, Deserialize)]
pub struct Gap {
    pub gene: usize,
    /// The samples in which the gene is missing, in rising order.
    pub missing: Vec<usize>,
}

impl Gap {
    /// Finds the genes that have a NaN, and writes 0 in its place.
    pub fn take_from(genes: &mut DMatrix<f64>) -> Vec<Self> {
        let mut gaps =
            Vec::from_iter((0..genes.nrows()).map(|gene| Self { gene, missing: vec![] }));
        for (sample, mut column) in genes.column_iter_mut().enumerate() {
            for (value, gap) in column.iter_mut().zip(&mut gaps).filter(|(value, _)| value.is_nan())
            {
                *value = 0.0;
                gap.missing.push(sample);
            }
        }
        gaps.retain(|gap| !gap.missing.is_empty());
        gaps
    }

    /// Gives the gene's sum of squares in each set of `width` orthonormal directions, as a fit to
    /// its observed samples would.
    ///
    /// `directions` is D', directions by samples, and `projections` is the gene's b = z D. Among the
    /// observed samples, and at right angles to their nuisance, D'D is no longer I but G = I - L'L.
    /// The sum of squares is then b G⁻¹ b'.
    pub fn squares_between(
        &self,
        nuisance: &Nuisance,
        directions: &DMatrix<f64>,
        mut projections: Vec<f64>,
        width: usize,
    ) -> Vec<f64> {
        let lost = self.lost_parts(nuisance, directions);
        let mut gram = DMatrix::zeros(width, width);
        let between = |(at, projection): (usize, &mut [f64])| {
            fill_gram(&mut gram, lost.columns(at * width, width));
            inverse_form(&mut gram, projection)
        };
        projections.chunks_mut(width).enumerate().map(between).collect()
    }

    /// Gives L. It has a row for each missing sample, and for each block and covariate of the others.
    fn lost_parts(&self, nuisance: &Nuisance, directions: &DMatrix<f64>) -> DMatrix<f64> {
        let column = |&sample: &usize| directions.column(sample).into_owned();
        let mut parts: Vec<DVector<f64>> = self.missing.iter().map(column).collect();
        // A direction sums to 0 in each block, so the missing samples give the sum of the others.
        for block in &nuisance.blocks {
            let missing = block.iter().filter(|sample| self.missing.binary_search(sample).is_ok());
            let observed = block.len() - missing.clone().count();
            if (1..block.len()).contains(&observed) {
                let zeros = DVector::zeros(directions.nrows());
                let sum = missing.fold(zeros, |sum, &sample| sum + directions.column(sample));
                parts.push(sum / (observed as f64).sqrt());
            }
        }
        let among_observed = nuisance.without(&self.missing);
        parts.extend(among_observed.covariates().iter().map(|covariate| directions * covariate));
        DMatrix::from_columns(&parts).transpose()
    }
}

/// Writes the lower triangle of I - L'L.
fn fill_gram(gram: &mut DMatrix<f64>, lost: DMatrixView<f64>) {
    for i in 0..gram.nrows() {
        for j in 0..=i {
            gram[(i, j)] = f64::from(i == j) - lost.column(i).dot(&lost.column(j));
        }
    }
}

/// Gives b G⁻¹ b' by elimination in place. It passes over the directions in which G is singular, as
/// when shuffled labels leave a group with no value.
fn inverse_form(gram: &mut DMatrix<f64>, b: &mut [f64]) -> f64 {
    let mut form = 0.0;
    for i in 0..b.len() {
        let pivot = gram[(i, i)];
        if pivot < LEAST_KEPT {
            continue;
        }
        form += b[i] * b[i] / pivot;
        for j in i + 1..b.len() {
            let factor = gram[(j, i)] / pivot;
            b[j] -= factor * b[i];
            for k in i + 1..=j {
                gram[(j, k)] -= factor * gram[(k, i)];
            }
        }
    }
    form
}
