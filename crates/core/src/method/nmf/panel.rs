//! A few tiles' rows of V and L, and the products that a solver can ask of them, dense or sparse.
//!
//! Q is V / (L S'), and M is 1 where V is observed and 0 elsewhere.

use super::penalty::Penalty;
use super::sums::PartialSums;
use crate::kernel::{Isa, Loss, Model, Padded, Relative, Rows, SparseModel, Strip};

pub struct Panel<'a> {
    pub isa: Isa,
    pub rank: usize,
    /// The tiles of V. They are empty if V is sparse, which it never is with missing cells.
    pub values: &'a [Strip],
    /// The rows of a sparse V, and S as their kernels want it.
    pub sparse: Option<(Rows<'a>, &'a Padded)>,
    pub long: &'a mut [Strip],
    pub short: &'a [f32],
    /// A buffer that is tiled like V.
    pub cells: &'a mut [Strip],
    /// The numerator and the denominator of the update of L, tiled like it.
    pub numerator: &'a mut [Strip],
    pub denominator: &'a mut [Strip],
    /// The sums for the update of S.
    pub sums: &'a mut PartialSums,
}

/// These are macros, so that the panel's other fields stay free to be borrowed.
macro_rules! model {
    ($panel:expr) => {
        Model { values: $panel.values, long: $panel.long, short: $panel.short, rank: $panel.rank }
    };
}

macro_rules! sparse_model {
    ($panel:expr) => {
        $panel.sparse.map(|(rows, short)| SparseModel { rows, long: $panel.long, short })
    };
}

impl Panel<'_> {
    /// `numerator = V S`
    pub fn values_times_short(&mut self) {
        match sparse_model!(self) {
            Some(model) => self.isa.sparse_times_short::<false>(model, self.numerator),
            None => self.isa.times_short(self.values, self.short, self.rank, self.numerator),
        }
    }

    /// `L = V S`, for one who uses L's tiles to carry that out of the sweep.
    pub fn replace_long_by_product(&mut self) {
        self.values_times_short();
        self.long.copy_from_slice(self.numerator);
    }

    /// `numerator = Q S`
    pub fn ratio_times_short(&mut self, relative: &Relative) {
        match sparse_model!(self) {
            Some(model) => self.isa.sparse_times_short::<true>(model, self.numerator),
            None => self.isa.ratio_times_short(model!(self), relative, self.cells, self.numerator),
        }
    }

    /// `denominator = cells S`
    pub fn cells_times_short(&mut self) {
        self.isa.times_short(self.cells, self.short, self.rank, self.denominator);
    }

    /// `numerator -= l1`
    pub fn penalise_numerator(&mut self, penalty: Penalty) {
        if penalty.l1 > 0.0 {
            self.isa.add_linear(self.numerator, -penalty.l1 as f32, 0.0, self.long);
        }
    }

    /// `denominator += l1 + l2 L`
    pub fn penalise_denominator(&mut self, penalty: Penalty) {
        if !penalty.is_none() {
            self.isa.add_linear(self.denominator, penalty.l1 as f32, penalty.l2 as f32, self.long);
        }
    }

    /// `L *= numerator / denominator`
    pub fn multiply_long(&mut self) {
        self.isa.multiply(self.long, self.numerator, self.denominator);
    }

    /// `cells = M`
    pub fn mask_cells(&mut self) {
        self.isa.observed(self.values, self.cells);
    }

    /// `cells = M * L S'`
    pub fn fit_observed_cells(&mut self) {
        self.isa.fitted(model!(self), self.cells);
        self.isa.keep_observed(self.values, self.cells);
    }

    /// `sums.numerator += V' L`
    pub fn add_values_times_long(&mut self) {
        match sparse_model!(self).zip(self.sums.sparse_numerator.as_mut()) {
            Some((model, sums)) => self.isa.sparse_times_long::<false>(model, sums),
            None => self.isa.times_long(self.values, self.long, &mut self.sums.numerator, 0),
        }
    }

    /// `sums.numerator += Q' L`
    pub fn add_ratio_times_long(&mut self) {
        match sparse_model!(self).zip(self.sums.sparse_numerator.as_mut()) {
            Some((model, sums)) => self.isa.sparse_times_long::<true>(model, sums),
            None => self.isa.ratio_times_long(model!(self), self.cells, &mut self.sums.numerator),
        }
    }

    /// `sums.denominator += cells' L`
    pub fn add_cells_times_long(&mut self) {
        self.isa.times_long(self.cells, self.long, &mut self.sums.denominator, 0);
    }

    /// `sums.gram += L' L`
    pub fn add_gram(&mut self) {
        self.isa.times_long(self.long, self.long, &mut self.sums.gram, 0);
    }

    /// `sums.column_sums += 1' L`
    pub fn add_column_sums(&mut self) {
        self.isa.column_sums(self.long, &mut self.sums.column_sums);
    }

    /// Adds the panel's loss to the sums. For a sparse V, it leaves out the loss that a V of zeros
    /// would have.
    pub fn add_loss(&mut self, loss: Loss) {
        self.sums.loss += match sparse_model!(self) {
            Some(model) => self.isa.sparse_loss(loss, model),
            None => {
                self.isa.fitted(model!(self), self.cells);
                self.isa.loss(loss, self.values, self.cells)
            }
        };
    }
}
