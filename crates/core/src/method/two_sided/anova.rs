//! Each gene's F test of each hypothesis, and its weight (Westfall, Kropf and Finos 2004).
//!
//! A weight depends on its gene's values but not on the labels, so it costs no level. That holds
//! only for plain variances: a moderated p is not independent of the gene's sum of squares.

use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::design::{Design, Hypothesis};
use super::moderation::Prior;
use crate::stats::{f_test_p, mean};

#[derive(Clone, Serialize, Deserialize)]
pub struct Anova {
    /// The logarithms, genes by samples, with the nuisance taken out. No row is all 0.
    pub z: DMatrix<f64>,
    pub design: Design,
    /// The degrees of freedom that moderation added.
    pub prior_freedom: f64,
    /// One test for each of the design's hypotheses.
    pub tests: Vec<Test>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub hypothesis: Hypothesis,
    /// The degrees of freedom of the noise, the prior's included.
    freedom: f64,
    /// Each gene's sum of squares under the hypothesis, the prior's included.
    squares: Vec<f64>,
    /// The share of each gene's sum of squares that lies in the hypothesis's directions.
    explained: Vec<f64>,
    pub p: Vec<f64>,
}

impl Anova {
    /// With `levels`, which are the genes' means, the variances are moderated.
    pub fn of(z: DMatrix<f64>, design: Design, levels: Option<&[f64]>) -> Self {
        let hypotheses = design.hypotheses();
        let between: Vec<Vec<f64>> = hypotheses
            .iter()
            .map(|tested| row_squares((&z * &tested.directions).as_view()))
            .collect();
        let total = row_squares(z.as_view());
        let left = |(total, between): (&f64, &f64)| (total - between).max(0.0);
        let residuals: Vec<f64> = total.iter().zip(&between[0]).map(left).collect();
        let prior = match levels {
            Some(levels) => Prior::fit(&residuals, design.residual_freedom(), levels),
            None => Prior::none(z.nrows()),
        };
        let freedom = design.residual_freedom() as f64 + prior.freedom;
        let test = |(hypothesis, between): (Hypothesis, Vec<f64>)| {
            // Rounding must not pass for a change where only some other group differs.
            let squares = (0..z.nrows()).map(|gene| {
                (between[gene] + residuals[gene] + prior.squares[gene]).max(1e-14 * total[gene])
            });
            let squares = squares.collect();
            let mut test = Test { hypothesis, freedom, squares, explained: vec![], p: vec![] };
            test.explained = test.shares(between);
            test.p = test.explained.iter().map(|&share| test.p_of(share)).collect();
            test
        };
        let tests = hypotheses.into_iter().zip(between).map(test).collect();
        Self { z, design, prior_freedom: prior.freedom, tests }
    }

    /// Gives each gene's p for the hypothesis that all groups are alike.
    pub fn p(&self) -> &[f64] {
        &self.tests[0].p
    }
}

impl Test {
    pub fn f(&self, gene: usize) -> f64 {
        let share = self.explained[gene];
        share / self.hypothesis.directions.ncols() as f64 / ((1.0 - share) / self.freedom)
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

    pub(super) fn p_of(&self, share: f64) -> f64 {
        f_test_p(share, self.hypothesis.directions.ncols() as f64, self.freedom)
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
