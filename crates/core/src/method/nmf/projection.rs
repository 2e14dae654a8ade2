//! One new sample's column of H, with W held fixed.
//!
//! A sample is a problem of its own, on just the genes that it has. So it cannot depend on any
//! other sample, and least squares stays exact where cells are missing.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::factors::{Factors, smoothed, unfloored};
use super::objective::Objective;
use super::penalty::Penalty;
use super::problem::{Problem, Side};
use super::settings::{Stop, StopRule};
use super::stop::{Ending, fit_free_side};
use crate::kernel::{Isa, Loss};
use crate::matrix::Dense;

/// The W of a finished fit, and how to fit a sample to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Basis {
    /// W, genes x rank, already smoothed.
    w: Dense,
    loss: Loss,
    penalty: Penalty,
    stop: Stop,
    isa: Isa,
}

#[derive(Serialize, Deserialize)]
pub struct Projection {
    pub weights: Vec<f64>,
    /// |v - W h| / |v| over the genes used.
    pub relative_error: f64,
    pub settled: bool,
}

impl Basis {
    /// `smoothing` is the theta of nsNMF, and otherwise 0. `tolerance` and `max_iterations` count
    /// only for the divergence, as least squares is solved exactly.
    pub fn new(
        w: &Dense,
        smoothing: f64,
        loss: Loss,
        tolerance: f64,
        max_iterations: usize,
    ) -> Self {
        let w = Dense::new(w.columns(), smoothed(w.values(), w.columns(), smoothing).into());
        let stop = Stop { rule: StopRule::Objective { tolerance }, max_iterations };
        Self { w, loss, penalty: Penalty::default(), stop, isa: Isa::fastest() }
    }

    /// Repeats a fit's penalty on H. It is multiplied by the number of genes that a sample has.
    pub fn with_penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    pub fn on(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    pub(super) fn w(&self) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.w.rows(), self.w.columns(), self.w.values()).cast()
    }

    /// Gives one gene of W h.
    pub(super) fn rebuilt(&self, gene: usize, h: &[f32]) -> f64 {
        self.w.row(gene).iter().zip(h).map(|(&w, &h)| f64::from(w) * f64::from(h)).sum()
    }

    /// Gives |W h|² for each h.
    pub(super) fn squared_lengths<'a>(
        &self,
        samples: impl Iterator<Item = &'a [f32]>,
    ) -> impl Iterator<Item = f64> {
        let w = self.w();
        let gram = w.tr_mul(&w);
        samples.map(move |h| {
            let h = DVector::from_row_slice(h).cast::<f64>();
            h.dot(&(&gram * &h))
        })
    }

    /// Uses the genes that the sample has and the basis knows. Gives none if those are all zero,
    /// or if gaps leave the sample fewer values than the rank.
    pub fn project(&self, sample: &[f32]) -> Option<Projection> {
        let rank = self.w.columns();
        let mut genes: Vec<usize> = (0..sample.len()).filter(|&i| !sample[i].is_nan()).collect();
        let observed = genes.len();
        genes.retain(|&i| self.w.row(i).iter().any(|&entry| entry > 0.0));
        if observed < rank.min(sample.len()) || genes.iter().all(|&i| sample[i] <= 0.0) {
            return None;
        }

        // A column of W that has nothing on these genes is left out, or the floor would make it a
        // flat factor.
        let units = self.column_units(&genes);
        let present: Vec<usize> = (0..rank).filter(|&a| units[a] > 0.0).collect();
        let scaled = |i: usize, a: usize| (f64::from(self.w[(i, a)]) / units[a]) as f32;
        let problem = Problem::from_fn(genes.len(), 1, self.isa, |i, _| sample[genes[i]].into());
        let h_unit = problem.scale / units[present[0]];
        let short = self.penalty.rescaled(observed, h_unit, problem.scale);
        let objective =
            Objective { short, ..Objective::unpenalised(self.loss) }.holding(Side::Long);
        let mut factors = Factors::new(&problem, objective, present.len(), false);
        factors
            .set_long_block(genes.iter().flat_map(|&i| present.iter().map(move |&a| scaled(i, a))));
        // The weights start equal, in W's own units.
        let total: f64 = units.iter().sum();
        factors.set_short(present.iter().map(|&a| (units[a] / total) as f32));

        let ended = fit_free_side(&mut factors, self.stop, |_| Ok(()));
        let settled = matches!(ended, Ok((_, Ending::StableObjective)));
        let mut weights = vec![0.0; rank];
        for (&a, &entry) in present.iter().zip(&factors.short) {
            weights[a] = unfloored(entry.into()) * problem.scale / units[a];
        }
        let relative_error = factors.relative_error();
        Some(Projection { weights, relative_error, settled })
    }

    /// Gives what each column of W is divided by to have mean 1 on these genes, like V. A penalty
    /// has one weight for all factors, so with one they share the largest unit.
    fn column_units(&self, genes: &[usize]) -> Vec<f64> {
        let mean = |a: usize| {
            genes.iter().map(|&i| f64::from(self.w[(i, a)])).sum::<f64>() / genes.len() as f64
        };
        let means: Vec<f64> = (0..self.w.columns()).map(mean).collect();
        if self.penalty.is_none() {
            return means;
        }
        vec![means.iter().copied().fold(0.0, f64::max); means.len()]
    }
}
