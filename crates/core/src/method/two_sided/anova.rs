//! Each gene's F test of each hypothesis, and its weight (Westfall, Kropf and Finos 2004).
//!
//! A weight depends on its gene's values but not on the labels, so it costs no level. That holds
//! only for plain variances: a moderated p is not independent of the gene's sum of squares.

use std::collections::HashMap;

use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::design::{Design, Hypothesis};
use super::gaps::Gap;
use super::moderation::Prior;
use crate::stats::{f_test_p, mean, t_quantile};

#[derive(Clone, Serialize, Deserialize)]
pub struct Anova {
    /// The logarithms, genes by samples, with the nuisance taken out. No row is all 0.
    pub z: DMatrix<f64>,
    /// The cells that are missing. They are 0 in `z`.
    pub gaps: Vec<Gap>,
    /// The half width of each change's 95% interval, genes by compared groups.
    pub margins: DMatrix<f64>,
    pub design: Design,
    /// The degrees of freedom that moderation added.
    pub prior_freedom: f64,
    /// One test for each of the design's hypotheses.
    pub tests: Vec<Test>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub hypothesis: Hypothesis,
    /// The degrees of freedom of each gene's noise, the prior's included.
    pub(super) freedom: Vec<f64>,
    /// Each gene's sum of squares under the hypothesis, the prior's included.
    squares: Vec<f64>,
    /// The share of each gene's sum of squares that lies in the hypothesis's directions.
    explained: Vec<f64>,
    pub p: Vec<f64>,
}

/// The least-squares fit of every gene to the samples that have it.
struct Fits {
    /// For each hypothesis, each gene's sum of squares in its directions.
    between: Vec<Vec<f64>>,
    residual_freedom: Vec<usize>,
    /// The standard errors of the changes for noise of variance 1, genes by compared groups.
    unit_errors: DMatrix<f64>,
}

impl Anova {
    /// `z` is the tested rows of [`super::Logs::centred`]. With `levels`, which are the genes' means,
    /// the variances are moderated.
    pub fn of(mut z: DMatrix<f64>, design: Design, levels: Option<&[f64]>) -> Self {
        let gaps = Gap::take_from(&mut z);
        let Fits { between, residual_freedom, unit_errors } = Fits::of(&z, &design, &gaps);
        let total = row_squares(z.as_view());
        let left = |(total, between): (&f64, &f64)| (total - between).max(0.0);
        let residuals: Vec<f64> = total.iter().zip(&between[0]).map(left).collect();
        let prior = match levels {
            Some(levels) => Prior::fit(&residuals, &residual_freedom, levels),
            None => Prior::none(z.nrows()),
        };
        let freedom =
            Vec::from_iter(residual_freedom.iter().map(|&count| count as f64 + prior.freedom));
        let noise =
            Vec::from_iter(residuals.iter().zip(&prior.squares).map(|(gene, prior)| gene + prior));
        let test = |(hypothesis, between): (Hypothesis, Vec<f64>)| {
            // Rounding must not pass for a change where only some other group differs.
            let squares =
                (0..z.nrows()).map(|gene| (between[gene] + noise[gene]).max(1e-14 * total[gene]));
            let (squares, freedom) = (squares.collect(), freedom.clone());
            let mut test = Test { hypothesis, freedom, squares, explained: vec![], p: vec![] };
            test.explained = test.shares(between);
            let p = test
                .explained
                .iter()
                .zip(&test.freedom)
                .map(|(&share, &freedom)| test.p_of(share, freedom));
            test.p = p.collect();
            test
        };
        let tests = design.hypotheses().into_iter().zip(between).map(test).collect();
        let margins = margins(unit_errors, &noise, &freedom);
        Self { z, gaps, margins, design, prior_freedom: prior.freedom, tests }
    }

    /// Gives each gene's p for the hypothesis that all groups are alike.
    pub fn p(&self) -> &[f64] {
        &self.tests[0].p
    }
}

impl Fits {
    fn of(z: &DMatrix<f64>, design: &Design, gaps: &[Gap]) -> Self {
        let mut fits = Self::of_whole_genes(z, design);
        for Gap { gene, missing } in gaps {
            let design = design.without(missing).expect("a tested gene has a model");
            let fit = Self::of_whole_genes(&z.rows(*gene, 1).into_owned(), &design);
            for (all, one) in fits.between.iter_mut().zip(fit.between) {
                all[*gene] = one[0];
            }
            fits.residual_freedom[*gene] = fit.residual_freedom[0];
            fits.unit_errors.row_mut(*gene).copy_from(&fit.unit_errors);
        }
        fits
    }

    fn of_whole_genes(z: &DMatrix<f64>, design: &Design) -> Self {
        let between = |tested: &Hypothesis| row_squares((z * &tested.directions).as_view());
        let errors = design.unit_errors();
        Self {
            between: design.hypotheses().iter().map(between).collect(),
            residual_freedom: vec![design.residual_freedom(); z.nrows()],
            unit_errors: DMatrix::from_fn(z.nrows(), errors.len(), |_, group| errors[group]),
        }
    }
}

/// Multiplies each gene's `unit_errors` by its deviation and by Student's t for a 95% interval.
fn margins(mut unit_errors: DMatrix<f64>, noise: &[f64], freedom: &[f64]) -> DMatrix<f64> {
    // A quantile is slow, and many genes share one.
    let mut quantiles = HashMap::new();
    for (gene, mut errors) in unit_errors.row_iter_mut().enumerate() {
        let freedom = freedom[gene];
        let t = *quantiles.entry(freedom.to_bits()).or_insert_with(|| t_quantile(0.975, freedom));
        errors *= t * (noise[gene] / freedom).sqrt();
    }
    unit_errors
}

impl Test {
    pub fn f(&self, gene: usize) -> f64 {
        let share = self.explained[gene];
        share / self.hypothesis.directions.ncols() as f64 / ((1.0 - share) / self.freedom[gene])
    }

    /// Gives the sums of squares to the power `eta`, scaled to a mean of 1.
    pub fn weights(&self, eta: f64) -> Vec<f64> {
        let largest = self.squares.iter().copied().fold(0.0, f64::max);
        let weights: Vec<f64> =
            self.squares.iter().map(|squares| (squares / largest).powf(eta).max(1e-200)).collect();
        let mean = mean(&weights);
        weights.iter().map(|weight| weight / mean).collect()
    }

    pub fn weighted_p(&self, weights: &[f64]) -> Vec<f64> {
        self.p.iter().zip(weights).map(|(p, weight)| p / weight).collect()
    }

    /// Gives each gene's sum of squares in some directions, as a share of its whole.
    pub(super) fn shares(&self, mut between: Vec<f64>) -> Vec<f64> {
        for (between, all) in between.iter_mut().zip(&self.squares) {
            *between = (*between / all).min(1.0);
        }
        between
    }

    pub(super) fn p_of(&self, share: f64, freedom: f64) -> f64 {
        f_test_p(share, self.hypothesis.directions.ncols() as f64, freedom)
    }
}

pub(super) fn row_squares(matrix: DMatrixView<f64>) -> Vec<f64> {
    let mut sums = vec![0.0; matrix.nrows()];
    for column in matrix.column_iter() {
        for (sum, value) in sums.iter_mut().zip(column.as_slice()) {
            *sum += value * value;
        }
    }
    sums
}
