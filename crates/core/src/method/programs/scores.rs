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
    // With all ranks' usages side by side, an entry takes one long loop in place of many short ones.
    let width: usize = usages.iter().map(|usages| usages.columns()).sum();
    let of_cell = |cell| usages.iter().flat_map(move |usages| usages.row(cell)).copied();
    let joined = Dense::new(width, (0..counts.columns()).flat_map(of_cell).collect());
    scan_shares(counts, |shares, mean, variance| {
        let mut products = vec![0.0; width];
        for &(cell, share) in shares {
            for (product, &usage) in products.iter_mut().zip(joined.row(cell)) {
                *product += share * f64::from(usage);
            }
        }
        let mut rest = &products[..];
        for regression in &mut regressions {
            let (own, others) = rest.split_at(regression.sums.len());
            regression.add(own, mean, variance);
            rest = others;
        }
        control.check()
    })?;
    Ok(regressions.into_iter().map(|fit| Dense::new(fit.sums.len(), fit.scores)).collect())
}

struct Regression {
    sums: DVector<f64>,
    inverse_gram: DMatrix<f64>,
    scores: Vec<f32>,
}

impl Regression {
    fn on(usages: &Dense) -> Self {
        let turned = DMatrix::from_column_slice(usages.columns(), usages.rows(), usages.values())
            .cast::<f64>();
        let gram = &turned * turned.transpose();
        // Twin programs, or one that no cell uses, leave it singular.
        let inverse_gram = gram.pseudo_inverse(1e-9).expect("a tolerance above 0");
        Self { sums: turned.column_sum(), inverse_gram, scores: Vec::new() }
    }

    /// `products` are those of a gene's shares with each program's usages.
    fn add(&mut self, products: &[f64], mean: f64, variance: f64) {
        let products = DVector::from_column_slice(products) - &self.sums * mean;
        let scale = if variance > 1e-12 * mean * mean { variance.sqrt().recip() } else { 0.0 };
        self.scores.extend(
            (&self.inverse_gram * products).iter().map(|score| (score * scale) as f32 + 0.0),
        );
    }
}
