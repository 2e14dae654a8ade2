//! What a fit lowers: a loss, and a penalty on each side that is not held fixed.

use nalgebra::DMatrix;

use super::factors::{Factors, column_sums, smoothed, widened};
use super::penalty::{ColumnSize, Penalties, Penalty, least_penalised_scale};
use super::problem::{Problem, Side};
use super::sums::Sum;
use crate::kernel::Loss;

/// An objective in the solvers' terms: of L and S, for V scaled to mean 1.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    pub loss: Loss,
    pub long: Penalty,
    pub short: Penalty,
    /// The side that the solvers must leave as it is, if any.
    pub fixed: Option<Side>,
}

impl Objective {
    pub fn unpenalised(loss: Loss) -> Self {
        Self { loss, long: Penalty::default(), short: Penalty::default(), fixed: None }
    }

    /// The solvers' W times `w_unit` is W in the units of V. Only the squared error takes penalties.
    pub fn new(problem: &Problem, loss: Loss, penalties: Penalties, w_unit: f64) -> Self {
        assert!(loss == Loss::Frobenius || penalties.is_none(), "the divergence has no penalty");
        let (genes, samples) = problem.oriented(problem.long.total, problem.short.total);
        let w = penalties.w.rescaled(samples, w_unit, problem.scale);
        let h = penalties.h.rescaled(genes, problem.scale / w_unit, problem.scale);
        let (long, short) = problem.oriented(w, h);
        Self { loss, long, short, fixed: None }
    }

    /// Holds one side fixed. Its penalty is then a constant, and is dropped.
    pub fn holding(self, side: Side) -> Self {
        match side {
            Side::Long => Self { fixed: Some(side), long: Penalty::default(), ..self },
            Side::Short => Self { fixed: Some(side), short: Penalty::default(), ..self },
        }
    }

    pub fn is_penalised(&self) -> bool {
        !(self.long.is_none() && self.short.is_none())
    }

    /// Says whether a column of L may be scaled up and that of S down, at no cost.
    pub fn leaves_scale_free(&self) -> bool {
        self.fixed.is_none() && !self.is_penalised()
    }

    /// Converts a value of the objective back to a V whose mean is `scale`.
    pub fn in_units_of_data(&self, value: f64, scale: f64) -> f64 {
        match self.loss {
            Loss::KullbackLeibler => value.max(0.0) * scale,
            Loss::Frobenius => value * scale * scale,
        }
    }
}

impl Factors<'_> {
    /// Gives the loss plus the penalties, on the scaled data and over all blocks.
    pub fn objective_value(&mut self) -> f64 {
        let Objective { loss, long, short, .. } = self.objective;
        let mut value = self.loss(loss);
        if self.objective.is_penalised() {
            for (long_column, short_column) in self.column_sizes() {
                value += long.value(long_column) + short.value(short_column);
            }
        }
        value
    }

    /// Gives |V - L S'| / |V| over the observed cells, whatever the objective.
    pub fn relative_error(&mut self) -> f64 {
        let Problem { scale, sum_of_squares, .. } = *self.problem;
        let squares = self.loss(Loss::Frobenius) * scale * scale;
        (2.0 * squares / sum_of_squares).sqrt()
    }

    /// Shares each factor's size between L and S so that the penalties are least. The updates
    /// alone would get there too, but the weaker the penalties, the more slowly.
    pub fn balance_penalties(&mut self) {
        let Objective { long, short, fixed, .. } = self.objective;
        if fixed.is_some() || !self.objective.is_penalised() {
            return;
        }
        let scale = |(long_column, short_column)| {
            least_penalised_scale((long, long_column), (short, short_column)) as f32
        };
        let scales = Vec::from_iter(self.column_sizes().into_iter().map(scale));
        self.scale_long(&scales);
        self.scale_short(&Vec::from_iter(scales.iter().map(|scale| scale.recip())));
    }

    /// Gives each factor's size in L, over all blocks, and in S.
    fn column_sizes(&mut self) -> Vec<(ColumnSize, ColumnSize)> {
        let rank = self.rank;
        let totals = self.sweep(&[Sum::ColumnSums, Sum::Gram], |panel| {
            panel.add_column_sums();
            panel.add_gram();
        });
        let short = widened(&self.short, rank);
        let sizes = |a: usize| {
            (
                ColumnSize { sum: totals.column_sums[a], squares: totals.gram[a * rank + a] },
                ColumnSize { sum: short.row(a).sum(), squares: short.row(a).norm_squared() },
            )
        };
        (0..rank).map(sizes).collect()
    }

    fn loss(&mut self, loss: Loss) -> f64 {
        let swept = self.sweep(&[], |panel| panel.add_loss(loss)).loss;
        if self.problem.is_sparse() { (swept + self.loss_of_zeros(loss)).max(0.0) } else { swept }
    }

    /// Gives the loss that a V of zeros would have: (1' L) (S' 1) for the divergence, and the inner
    /// product of L' L and S' S, halved, for the squared error. It is in f64, as most of it cancels.
    fn loss_of_zeros(&self, loss: Loss) -> f64 {
        let rank = self.rank;
        let moments = |rows: &[f32]| match loss {
            Loss::KullbackLeibler => DMatrix::from_vec(rank, 1, column_sums(rows, rank)),
            Loss::Frobenius => {
                let mut gram = DMatrix::zeros(rank, rank);
                for row in widened(rows, rank).column_iter() {
                    gram.ger(0.5f64.sqrt(), &row, &row, 1.0);
                }
                gram
            }
        };
        let short = smoothed(&self.short, rank, self.smoothing);
        let mut total = [moments(&self.long_block()).dot(&moments(&short))];
        self.problem.comm.sum(&mut total);
        total[0]
    }
}
