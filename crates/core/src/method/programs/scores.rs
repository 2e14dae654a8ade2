//! How far each gene rises with each program.

use nalgebra::{DMatrix, DVector};

use super::scan_shares;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};

/// Gives for each of the `usages` (cells x programs), the coefficients (genes x programs) of the
/// least squares of each gene's standardised shares on them. So a score is how many standard
/// deviations the gene lies above its mean in a cell that uses that program alone. No cell is
/// empty.
pub fn gene_scores(
    counts: &StoredMatrix,
    usages: &[&Dense],
    control: &Control,
) -> Result<Vec<Dense>> {
    let mut regressions = Vec::from_iter(usages.iter().copied().map(Regression::on));
    scan_shares(counts, |shares, mean, variance| {
        regressions.iter_mut().for_each(|regression| regression.add(shares, mean, variance));
        control.check()
    })?;
    Ok(regressions.into_iter().map(|fit| Dense::new(fit.usages.columns(), fit.scores)).collect())
}

struct Regression<'a> {
    usages: &'a Dense,
    sums: DVector<f64>,
    inverse_gram: DMatrix<f64>,
    scores: Vec<f32>,
}

impl<'a> Regression<'a> {
    fn on(usages: &'a Dense) -> Self {
        let turned = DMatrix::from_column_slice(usages.columns(), usages.rows(), usages.values())
            .cast::<f64>();
        let gram = &turned * turned.transpose();
        // Twin programs, or one that no cell uses, leave it singular.
        let inverse_gram = gram.pseudo_inverse(1e-9).expect("a tolerance above 0");
        Self { usages, sums: turned.column_sum(), inverse_gram, scores: Vec::new() }
    }

    fn add(&mut self, shares: &[(usize, f64)], mean: f64, variance: f64) {
        let mut products = &self.sums * -mean;
        for &(cell, share) in shares {
            for (product, &usage) in products.as_mut_slice().iter_mut().zip(self.usages.row(cell)) {
                *product += share * f64::from(usage);
            }
        }
        let scale = if variance > 1e-12 * mean * mean { variance.sqrt().recip() } else { 0.0 };
        self.scores.extend(
            (&self.inverse_gram * products).iter().map(|score| (score * scale) as f32 + 0.0),
        );
    }
}
