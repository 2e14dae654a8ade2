//! The factors while they are being fitted, as V ~ L S' (see `kernel`).
//!
//! A process holds its block of L and a copy of all of S. Whichever of W and H' is the longer
//! plays L, so a solver is written once for tall and wide matrices.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::Problem;
use super::sweep::Workspace;
use crate::kernel::{FLOOR, Loss, Strip, TILE_ROWS};
use crate::matrix::Dense;

pub struct Factors<'a> {
    pub problem: &'a Problem<'a>,
    pub rank: usize,
    pub long: Vec<Strip>,
    pub short: Vec<f32>,
    /// The theta of nsNMF, and otherwise 0. A sweep sees S already smoothed.
    pub smoothing: f64,
    pub(super) workspace: Workspace,
}

impl<'a> Factors<'a> {
    /// L starts as zeros.
    pub fn new(problem: &'a Problem, short: Vec<f32>, threaded: bool) -> Self {
        let rank = short.len() / problem.width();
        let long = vec![Strip::ZERO; problem.block.len().div_ceil(TILE_ROWS) * rank];
        Self {
            problem,
            rank,
            long,
            short,
            smoothing: 0.0,
            workspace: Workspace::new(problem, rank, threaded),
        }
    }

    /// This block of L, row by row.
    pub fn long_block(&self) -> Vec<f32> {
        (0..self.problem.block.len()).flat_map(|i| self.long_row(i)).collect()
    }

    pub fn set_long_block(&mut self, rows: impl Iterator<Item = f32>) {
        let rank = self.rank;
        for (at, value) in rows.enumerate() {
            let (i, a) = (at / rank, at % rank);
            self.long[i / TILE_ROWS * rank + a].0[i % TILE_ROWS] = value;
        }
    }

    pub fn scale_long(&mut self, scales: &[f32]) {
        self.problem.isa.scale(&mut self.long, scales);
    }

    pub fn scale_short(&mut self, scales: &[f32]) {
        let entries = self.short.iter_mut().zip(scales.iter().cycle());
        entries.for_each(|(entry, scale)| *entry = (*entry * scale).max(FLOOR));
    }

    /// Row `i` of this block of L.
    pub fn long_row(&self, i: usize) -> impl Iterator<Item = f32> {
        let tile = &self.long[i / TILE_ROWS * self.rank..][..self.rank];
        tile.iter().map(move |strip| strip.0[i % TILE_ROWS])
    }

    /// The sum of each column of L, over all blocks.
    pub fn long_sums(&mut self) -> Vec<f64> {
        self.sweep(1, |panel| panel.add_column_sums(0)).sums
    }

    pub fn short_sums(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.rank];
        for row in self.short.chunks_exact(self.rank) {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        sums
    }

    /// The sum of each column of W.
    pub fn gene_sums(&mut self) -> Vec<f64> {
        if self.problem.genes_are_long { self.long_sums() } else { self.short_sums() }
    }

    /// On the scaled data, over all blocks.
    pub fn loss(&mut self, loss: Loss) -> f64 {
        let swept = self.sweep(0, |panel| panel.add_loss(loss)).loss;
        if self.problem.is_sparse() { (swept + self.loss_of_zeros(loss)).max(0.0) } else { swept }
    }

    /// In f64, since most of it cancels.
    fn loss_of_zeros(&self, loss: Loss) -> f64 {
        let moments = |rows: &[f32]| {
            let rows = DMatrix::from_iterator(
                self.rank,
                rows.len() / self.rank,
                rows.iter().map(|&x| f64::from(x)),
            );
            let mut moments =
                DMatrix::zeros(self.rank, if loss == Loss::Frobenius { self.rank } else { 1 });
            rows.column_iter().for_each(|row| match loss {
                Loss::KullbackLeibler => moments += row,
                Loss::Frobenius => moments.ger(0.5f64.sqrt(), &row, &row, 1.0),
            });
            moments
        };
        let mut total = [moments(&self.long_block()).dot(&moments(&smoothed(
            &self.short,
            self.rank,
            self.smoothing,
        )))];
        self.problem.comm.sum(&mut total);
        total[0]
    }

    /// W and H', from all blocks, with zeros for the genes and samples that were left out.
    pub fn collect(&self) -> (Dense, Dense) {
        let (problem, rank) = (self.problem, self.rank);

        let blocks =
            problem.comm.gather(bytemuck::cast_slice(&self.long_block()).to_vec()).concat();
        let long: Vec<f32> =
            blocks.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect();
        let [long, short] =
            [(&problem.long, &long), (&problem.short, &self.short)].map(|(side, rows)| {
                let mut values = vec![0.0; side.total * rank];
                for (&position, row) in side.kept.iter().zip(rows.chunks_exact(rank)) {
                    values[position * rank..][..rank].copy_from_slice(row);
                }
                Dense::new(rank, values)
            });
        if problem.genes_are_long { (long, short) } else { (short, long) }
    }
}

/// Multiplies a factor's row by nsNMF's matrix (1 - theta) I + (theta / rank) 11'.
pub fn smooth(row: &mut [f64], theta: f64) {
    let mean = row.iter().sum::<f64>() / row.len() as f64;
    row.iter_mut().for_each(|entry| *entry = (1.0 - theta) * *entry + theta * mean);
}

/// The same for each row of a factor.
pub fn smoothed(rows: &[f32], rank: usize, theta: f64) -> Cow<'_, [f32]> {
    if theta == 0.0 {
        return rows.into();
    }
    let mut wide: Vec<f64> = rows.iter().map(|&entry| entry.into()).collect();
    wide.chunks_exact_mut(rank).for_each(|row| smooth(row, theta));
    wide.into_iter().map(|entry| entry as f32).collect()
}
