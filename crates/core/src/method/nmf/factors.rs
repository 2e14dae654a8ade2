//! The factors while they are being fitted, as V ~ L S' (see `kernel`).
//!
//! A process holds its block of L and a copy of all of S. Whichever of W and H' is the longer
//! plays L, so a solver is written once for tall and wide matrices.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::objective::Objective;
use super::panel::Panel;
use super::problem::{Problem, Side};
use super::sums::{Sum, Totals};
use super::sweep::Sweeper;
use crate::kernel::{FLOOR, Strip, TILE_ROWS};
use crate::matrix::Dense;

pub struct Factors<'a> {
    pub problem: &'a Problem<'a>,
    pub rank: usize,
    pub long: Vec<Strip>,
    pub short: Vec<f32>,
    /// The theta of nsNMF, and otherwise 0. A sweep sees S already smoothed.
    pub smoothing: f64,
    pub objective: Objective,
    sweeper: Sweeper<'a>,
}

impl<'a> Factors<'a> {
    /// Makes factors that are all zeros.
    pub fn new(problem: &'a Problem, objective: Objective, rank: usize, threaded: bool) -> Self {
        Self {
            problem,
            rank,
            long: vec![Strip::ZERO; problem.tiles() * rank],
            short: vec![0.0; problem.width() * rank],
            smoothing: 0.0,
            objective,
            sweeper: Sweeper::new(problem, rank, threaded),
        }
    }

    /// Shows `visit` every panel. It may change L, and add to the `wanted` sums and the loss.
    pub fn sweep(&mut self, wanted: &[Sum], visit: impl Fn(&mut Panel) + Sync) -> Totals {
        let short = smoothed(&self.short, self.rank, self.smoothing);
        self.sweeper.sweep(&mut self.long, &short, wanted, &visit)
    }

    /// Gives this block of L, row by row.
    pub fn long_block(&self) -> Vec<f32> {
        (0..self.problem.block.len()).flat_map(|i| self.long_row(i)).collect()
    }

    /// Gives row `i` of this block of L.
    pub fn long_row(&self, i: usize) -> impl Iterator<Item = f32> {
        let tile = &self.long[i / TILE_ROWS * self.rank..][..self.rank];
        tile.iter().map(move |strip| strip.0[i % TILE_ROWS])
    }

    /// Sets this block of L. The entries come row by row, and are raised to the floor.
    pub fn set_long_block(&mut self, entries: impl IntoIterator<Item = f32>) {
        let rank = self.rank;
        for (at, entry) in entries.into_iter().enumerate() {
            let (i, a) = (at / rank, at % rank);
            self.long[i / TILE_ROWS * rank + a].0[i % TILE_ROWS] = entry.max(FLOOR);
        }
    }

    /// Sets S. The entries come row by row, and are raised to the floor.
    pub fn set_short(&mut self, entries: impl IntoIterator<Item = f32>) {
        for (target, entry) in self.short.iter_mut().zip(entries) {
            *target = entry.max(FLOOR);
        }
    }

    pub fn scale_long(&mut self, scales: &[f32]) {
        self.problem.isa.scale(&mut self.long, scales);
    }

    pub fn scale_short(&mut self, scales: &[f32]) {
        for (entry, scale) in self.short.iter_mut().zip(scales.iter().cycle()) {
            *entry = (*entry * scale).max(FLOOR);
        }
    }

    /// Gives the sum of each column of L, over all blocks.
    pub fn long_sums(&mut self) -> Vec<f64> {
        self.sweep(&[Sum::ColumnSums], |panel| panel.add_column_sums()).column_sums
    }

    pub fn short_sums(&self) -> Vec<f64> {
        column_sums(&self.short, self.rank)
    }

    /// Gives the sum of each column of W.
    pub fn gene_sums(&mut self) -> Vec<f64> {
        match self.problem.gene_side {
            Side::Long => self.long_sums(),
            Side::Short => self.short_sums(),
        }
    }

    /// Gives W and H', from all blocks, with zeros for the genes and samples that were left out.
    pub fn collect(&self) -> (Dense, Dense) {
        let problem = self.problem;
        let local_block = bytemuck::cast_slice(&self.long_block()).to_vec();
        let blocks = problem.comm.gather(local_block).concat();
        let long: Vec<f32> = blocks.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
        let long = problem.long.spread(&long, self.rank);
        let short = problem.short.spread(&self.short, self.rank);
        problem.oriented(long, short)
    }
}

/// Gives a factor's rows as the columns of a matrix in f64.
pub fn widened(rows: &[f32], rank: usize) -> DMatrix<f64> {
    DMatrix::from_iterator(rank, rows.len() / rank, rows.iter().map(|&entry| entry.into()))
}

/// Gives each sample a point, as far from the others as the columns of W H are. With W'W = U E U',
/// that is H' U √E.
pub fn points_of(w: DMatrix<f64>, samples: &Dense) -> Dense {
    let eigen = w.tr_mul(&w).symmetric_eigen();
    let points = widened(samples.values(), samples.columns()).transpose() * eigen.eigenvectors;
    let lengths = eigen.eigenvalues.map(|value| value.max(0.0).sqrt());
    Dense::from_fn(points.nrows(), points.ncols(), |j, a| (points[(j, a)] * lengths[a]) as f32)
}

/// Lays rows like those of S out in tiles, like L.
pub fn tiled<T: Copy>(rows: &[T], rank: usize, narrow: impl Fn(T) -> f32) -> Vec<Strip> {
    let mut tiles = vec![Strip::ZERO; (rows.len() / rank).div_ceil(TILE_ROWS) * rank];
    for (j, row) in rows.chunks_exact(rank).enumerate() {
        for (strip, &entry) in tiles[j / TILE_ROWS * rank..].iter_mut().zip(row) {
            strip.0[j % TILE_ROWS] = narrow(entry);
        }
    }
    tiles
}

/// Gives the entries of tiles row by row, and then their padding.
pub fn untiled(tiles: &[Strip], rank: usize) -> impl Iterator<Item = f32> {
    let tiles = tiles.chunks_exact(rank);
    tiles
        .flat_map(|tile| (0..TILE_ROWS).flat_map(move |i| tile.iter().map(move |strip| strip.0[i])))
}

/// Turns an entry at the floor into the 0 that it stands for.
pub fn unfloored(entry: f64) -> f64 {
    if entry > FLOOR.into() { entry } else { 0.0 }
}

/// Multiplies a factor's row by nsNMF's matrix (1 - theta) I + (theta / rank) 11'.
pub fn smooth(row: &mut [f64], theta: f64) {
    let mean = row.iter().sum::<f64>() / row.len() as f64;
    for entry in row {
        *entry = (1.0 - theta) * *entry + theta * mean;
    }
}

/// Multiplies each row of a factor by nsNMF's smoothing matrix.
pub fn smoothed(rows: &[f32], rank: usize, theta: f64) -> Cow<'_, [f32]> {
    if theta == 0.0 {
        return rows.into();
    }
    let mut wide: Vec<f64> = rows.iter().map(|&entry| entry.into()).collect();
    for row in wide.chunks_exact_mut(rank) {
        smooth(row, theta);
    }
    wide.into_iter().map(|entry| entry as f32).collect()
}

pub fn column_sums(rows: &[f32], rank: usize) -> Vec<f64> {
    let mut sums = vec![0.0; rank];
    for row in rows.chunks_exact(rank) {
        for (sum, &entry) in sums.iter_mut().zip(row) {
            *sum += f64::from(entry);
        }
    }
    sums
}
