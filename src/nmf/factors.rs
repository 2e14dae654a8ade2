//! The factors while they are being fitted, as V ~ L S' (see `kernel`).
//!
//! A process holds its block of L and a copy of all of S. Whichever of W and H' is the longer
//! plays L, so a solver is written once for tall and wide matrices.

use super::Problem;
use super::sweep::Workspace;
use crate::kernel::{Loss, Strip, TILE_ROWS};
use crate::matrix::Dense;

pub struct Factors<'a> {
    pub problem: &'a Problem<'a>,
    pub rank: usize,
    pub long: Vec<Strip>,
    pub short: Vec<f32>,
    pub(super) workspace: Workspace,
}

impl<'a> Factors<'a> {
    /// `long` is this block's rows of L and `short` is S, both row by row.
    pub fn new(problem: &'a Problem, long: &[f32], short: Vec<f32>, threaded: bool) -> Self {
        let rank = short.len() / problem.width();
        let mut strips = vec![Strip::ZERO; problem.block.len().div_ceil(TILE_ROWS) * rank];
        for (at, &value) in long.iter().enumerate() {
            let (i, a) = (at / rank, at % rank);
            strips[i / TILE_ROWS * rank + a].0[i % TILE_ROWS] = value;
        }
        Self { problem, rank, long: strips, short, workspace: Workspace::new(threaded) }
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
        self.sweep(0, |panel| panel.add_loss(loss)).loss
    }

    /// W and H', from all blocks, with zeros for the genes and samples that were left out.
    pub fn collect(&self) -> (Dense, Dense) {
        let (problem, rank) = (self.problem, self.rank);
        let block: Vec<f32> = (0..problem.block.len()).flat_map(|i| self.long_row(i)).collect();
        let blocks = problem.comm.gather(bytemuck::cast_slice(&block).to_vec()).concat();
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
