//! The sums over the rows of V and L from which S is updated.
//!
//! A thread gathers one chunk's share in f32, as [`PartialSums`]. Chunks and processes are then
//! added in f64, as [`Totals`].

use rayon::prelude::*;

use crate::comm::Comm;
use crate::kernel::{Isa, LaneSums, Padded};

/// Names a field of [`Totals`] that a pass is to fill.
#[derive(Clone, Copy, PartialEq)]
pub enum Sum {
    Numerator,
    Denominator,
    ColumnSums,
    Gram,
}

/// The sums of one pass. Each is stored row by row, and is empty unless it was asked for.
#[derive(Clone, Default)]
pub struct Totals {
    /// V' L, or Q' L for the divergence: width x rank.
    pub numerator: Vec<f64>,
    /// The denominator of the update of S where cells are missing: width x rank.
    pub denominator: Vec<f64>,
    /// 1' L: 1 x rank.
    pub column_sums: Vec<f64>,
    /// L' L: rank x rank.
    pub gram: Vec<f64>,
    pub loss: f64,
}

/// The sums of [`Totals`], as the kernels keep them.
pub struct PartialSums {
    pub numerator: LaneSums,
    /// Takes the place of `numerator` if V is sparse.
    pub sparse_numerator: Option<Padded>,
    pub denominator: LaneSums,
    pub column_sums: LaneSums,
    pub gram: LaneSums,
    pub loss: f64,
}

impl Totals {
    pub fn zeros(wanted: &[Sum], width: usize, rank: usize) -> Self {
        let zeros = |sum, rows| vec![0.0; if wanted.contains(&sum) { rows * rank } else { 0 }];
        Self {
            numerator: zeros(Sum::Numerator, width),
            denominator: zeros(Sum::Denominator, width),
            column_sums: zeros(Sum::ColumnSums, 1),
            gram: zeros(Sum::Gram, rank),
            loss: 0.0,
        }
    }

    /// Gives the denominator of the divergence's update of S. With nothing missing it is one row,
    /// which serves all.
    pub fn divergence_denominator(&self) -> &[f64] {
        if self.denominator.is_empty() { &self.column_sums } else { &self.denominator }
    }

    /// Adds the parts in their order. Threads share the places of a long sum.
    pub fn add_in_order(&mut self, parts: &[Totals]) {
        const PIECE: usize = 1 << 13;
        for (field, totals) in self.fields_mut().into_iter().enumerate() {
            totals.par_chunks_mut(PIECE).enumerate().for_each(|(piece, totals)| {
                for part in parts {
                    let terms = &part.fields()[field][piece * PIECE..];
                    for (total, term) in totals.iter_mut().zip(terms) {
                        *total += term;
                    }
                }
            });
        }
    }

    /// Sums all the fields over the processes, in one allreduce.
    pub fn sum_over(&mut self, comm: &dyn Comm) {
        if comm.processes() == 1 {
            return;
        }
        let mut joined = self.fields().concat();
        comm.sum(&mut joined);
        for (total, sum) in self.fields_mut().into_iter().flatten().zip(joined) {
            *total = sum;
        }
    }

    fn fields(&self) -> [&[f64]; 5] {
        let Self { numerator, denominator, column_sums, gram, loss } = self;
        [numerator, denominator, column_sums, gram, std::slice::from_ref(loss)]
    }

    fn fields_mut(&mut self) -> [&mut [f64]; 5] {
        let Self { numerator, denominator, column_sums, gram, loss } = self;
        [numerator, denominator, column_sums, gram, std::slice::from_mut(loss)]
    }
}

impl PartialSums {
    /// Makes empty sums. `sparse_width` is the width of V, if V is sparse.
    pub fn new(isa: Isa, rank: usize, sparse_width: Option<usize>) -> Self {
        let empty = || LaneSums::new(isa, 0, rank);
        Self {
            numerator: empty(),
            sparse_numerator: sparse_width.map(|width| Padded::zeros(width, rank)),
            denominator: empty(),
            column_sums: empty(),
            gram: empty(),
            loss: 0.0,
        }
    }

    pub fn make_room_for(&mut self, totals: &Totals) {
        if self.sparse_numerator.is_none() {
            self.numerator.make_room_for(&totals.numerator);
        }
        self.denominator.make_room_for(&totals.denominator);
        self.column_sums.make_room_for(&totals.column_sums);
        self.gram.make_room_for(&totals.gram);
    }

    /// Adds these sums to `totals`, and clears them.
    pub fn drain_into(&mut self, totals: &mut Totals) {
        match &mut self.sparse_numerator {
            Some(sparse) => sparse.drain_into(&mut totals.numerator),
            None => self.numerator.drain_into(&mut totals.numerator),
        }
        self.denominator.drain_into(&mut totals.denominator);
        self.column_sums.drain_into(&mut totals.column_sums);
        self.gram.drain_into(&mut totals.gram);
        totals.loss += std::mem::take(&mut self.loss);
    }
}
