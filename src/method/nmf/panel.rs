//! A few tiles' rows of V and L, and the products that a solver can ask of them, dense or sparse.

use crate::kernel::{Isa, LaneSums, Loss, Model, Padded, Relative, Rows, SparseModel, Strip};

pub struct Panel<'a> {
    pub isa: Isa,
    pub rank: usize,
    /// Empty if V is sparse, which it never is with missing cells.
    pub values: &'a [Strip],
    pub long: &'a mut [Strip],
    pub short: &'a [f32],
    /// Tiled like V.
    pub cells: &'a mut [Strip],
    /// Tiled like L.
    pub numerator: &'a mut [Strip],
    pub denominator: &'a mut [Strip],
    pub sums: &'a mut LaneSums,
    pub(super) sparse: Option<Sparse<'a>>,
    pub(super) loss: &'a mut f64,
}

pub(super) struct Sparse<'a> {
    pub rows: Rows<'a>,
    pub short: &'a Padded,
    /// The first `sum_rows` rows of the sums. The panel's own are the rest.
    pub sums: &'a mut Padded,
    pub sum_rows: usize,
}

impl<'a> Sparse<'a> {
    fn model<'l>(&self, long: &'l [Strip]) -> SparseModel<'l>
    where
        'a: 'l,
    {
        SparseModel { rows: self.rows, long, short: self.short }
    }
}

/// A macro, so that the panel's other fields stay free to be borrowed.
macro_rules! model {
    ($panel:expr) => {
        Model { values: $panel.values, long: $panel.long, short: $panel.short, rank: $panel.rank }
    };
}

impl Panel<'_> {
    /// `numerator = V S`
    pub fn values_times_short(&mut self) {
        match &self.sparse {
            Some(sparse) => {
                self.isa.sparse_times_short::<false>(sparse.model(self.long), self.numerator)
            }
            None => self.isa.times_short(self.values, self.short, self.rank, self.numerator),
        }
    }

    /// `L = V S`, for one who uses L's tiles to carry that out of the sweep.
    pub fn replace_long_by_product(&mut self) {
        self.values_times_short();
        self.long.copy_from_slice(self.numerator);
    }

    /// `numerator = Q S`, where Q = V / (L S').
    pub fn ratio_times_short(&mut self, relative: &Relative) {
        match &self.sparse {
            Some(sparse) => {
                self.isa.sparse_times_short::<true>(sparse.model(self.long), self.numerator)
            }
            None => self.isa.ratio_times_short(model!(self), relative, self.cells, self.numerator),
        }
    }

    /// Adds `V' L` to the first rows of the sums.
    pub fn add_values_times_long(&mut self) {
        match &mut self.sparse {
            Some(sparse) => {
                self.isa.sparse_times_long::<false>(sparse.model(self.long), sparse.sums)
            }
            None => self.isa.times_long(self.values, self.long, self.sums, 0),
        }
    }

    /// Adds `Q' L` to the first rows of the sums.
    pub fn add_ratio_times_long(&mut self) {
        match &mut self.sparse {
            Some(sparse) => {
                self.isa.sparse_times_long::<true>(sparse.model(self.long), sparse.sums)
            }
            None => self.isa.ratio_times_long(model!(self), self.cells, self.sums),
        }
    }

    /// Adds `L' L` to the sums, from this row on.
    pub fn add_gram(&mut self, row: usize) {
        self.isa.times_long(self.long, self.long, self.sums, self.own_row(row));
    }

    /// Adds the sums of L's columns to one row of the sums.
    pub fn add_column_sums(&mut self, row: usize) {
        self.isa.column_sums(self.long, self.sums, self.own_row(row));
    }

    /// `cells = L S'`
    pub fn fit_cells(&mut self) {
        self.isa.fitted(model!(self), self.cells);
    }

    /// Of a sparse V, it leaves out the loss that a V of zeros would have.
    pub fn add_loss(&mut self, loss: Loss) {
        *self.loss += match &self.sparse {
            Some(sparse) => self.isa.sparse_loss(loss, sparse.model(self.long)),
            None => {
                self.fit_cells();
                self.isa.loss(loss, self.values, self.cells)
            }
        };
    }

    fn own_row(&self, row: usize) -> usize {
        row - self.sparse.as_ref().map_or(0, |sparse| sparse.sum_rows)
    }
}
