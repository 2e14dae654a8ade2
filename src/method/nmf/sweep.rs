//! One pass over V, which ends in one allreduce.
//!
//! A solver says what to do with a panel: a few tiles, which stay in the cache while it works.
//! Panels fall into chunks that the shape alone decides, and the chunks' sums are added in index
//! order, so the result is the same whether one thread or many did the chunks.

use std::sync::Mutex;

use rayon::prelude::*;

use super::factors::{Factors, smoothed};
use super::panel::{Panel, Sparse};
use super::problem::{Problem, Values};
use crate::kernel::{LaneSums, Padded, Rows, Strip, TILE_ROWS};

/// What the panels of all processes added up.
pub struct Totals {
    /// Row by row, `rank` to a row.
    pub sums: Vec<f64>,
    pub loss: f64,
}

/// Buffers that are kept from one pass to the next, one set for each thread at work.
pub struct Workspace {
    threaded: bool,
    panel_tiles: usize,
    chunk_tiles: usize,
    idle: Mutex<Vec<Scratch>>,
}

struct Scratch {
    cells: Vec<Strip>,
    numerator: Vec<Strip>,
    denominator: Vec<Strip>,
    sums: LaneSums,
    sum_rows: usize,
    sparse_sums: Padded,
}

impl Factors<'_> {
    /// Shows `visit` every panel. It may change L, and add to the first `sum_rows` rows of sums.
    pub fn sweep(&mut self, sum_rows: usize, visit: impl Fn(&mut Panel) + Sync) -> Totals {
        self.sweep_with(sum_rows, &visit)
    }

    fn sweep_with(&mut self, sum_rows: usize, visit: &(dyn Fn(&mut Panel) + Sync)) -> Totals {
        let (problem, rank, workspace) = (self.problem, self.rank, &self.workspace);
        let (short, width) = (&*smoothed(&self.short, rank, self.smoothing), problem.width());
        let padded = Padded::of(if problem.is_sparse() { short } else { &[] }, rank);
        let sparse_rows = if problem.is_sparse() && sum_rows >= width { width } else { 0 };
        let Workspace { panel_tiles, chunk_tiles, .. } = *workspace;
        // The loss rides at the end of the sums, to share their allreduce.
        let no_totals = || vec![0.0; sum_rows * rank + 1];
        let add_chunk = |chunk: usize, long: &mut [Strip], totals: &mut [f64]| {
            let (mut scratch, mut loss) =
                (workspace.take(problem, rank, sum_rows - sparse_rows), 0.0);
            for (first, long) in (chunk * chunk_tiles..)
                .step_by(panel_tiles)
                .zip(long.chunks_mut(panel_tiles * rank))
            {
                let end = first + long.len() / rank;
                let (values, sparse) = match &problem.values {
                    Values::Tiles(tiles) => (&tiles[first * width..end * width], None),
                    Values::Sparse { starts, entries } => {
                        let rows = Rows {
                            starts: &starts
                                [first * TILE_ROWS..starts.len().min(end * TILE_ROWS + 1)],
                            entries,
                        };
                        (
                            &[][..],
                            Some(Sparse {
                                rows,
                                short: &padded,
                                sums: &mut scratch.sparse_sums,
                                sum_rows: sparse_rows,
                            }),
                        )
                    }
                };
                visit(&mut Panel {
                    isa: problem.isa,
                    rank,
                    values,
                    short,
                    cells: &mut scratch.cells[..values.len()],
                    numerator: &mut scratch.numerator[..long.len()],
                    denominator: &mut scratch.denominator[..long.len()],
                    long,
                    sums: &mut scratch.sums,
                    sparse,
                    loss: &mut loss,
                });
            }
            scratch.sparse_sums.drain_into(&mut totals[..sparse_rows * rank]);
            scratch.sums.drain_into(&mut totals[sparse_rows * rank..sum_rows * rank]);
            totals[sum_rows * rank] += loss;
            workspace.idle.lock().expect("no panic in a sweep").push(scratch);
        };

        let mut totals = no_totals();
        if workspace.threaded {
            let chunks = self.long.par_chunks_mut(chunk_tiles * rank).enumerate().with_max_len(1);
            let parts = chunks.map(|(chunk, long)| {
                let mut part = no_totals();
                add_chunk(chunk, long, &mut part);
                part
            });
            let parts: Vec<Vec<f64>> = parts.collect();
            totals.par_chunks_mut(1 << 13).enumerate().for_each(|(piece, totals)| {
                parts.iter().for_each(|part| {
                    totals
                        .iter_mut()
                        .zip(&part[piece << 13..])
                        .for_each(|(total, part)| *total += part)
                });
            });
        } else {
            self.long
                .chunks_mut(chunk_tiles * rank)
                .enumerate()
                .for_each(|(chunk, long)| add_chunk(chunk, long, &mut totals));
        }
        problem.comm.sum(&mut totals);
        Totals { loss: totals.pop().expect("the loss"), sums: totals }
    }
}

impl Workspace {
    pub fn new(problem: &Problem, rank: usize, threaded: bool) -> Self {
        let (tiles, width) = (problem.block.len().div_ceil(TILE_ROWS), problem.width());
        // Each chunk ends in adding up width x rank sums, which its own work must dwarf.
        let chunks = match &problem.values {
            Values::Sparse { entries, .. } => {
                (entries.len() / (128 * width)).next_power_of_two().clamp(2, 64)
            }
            Values::Tiles(_) if tiles * width < 1 << 15 => tiles.div_ceil(64),
            Values::Tiles(_) => tiles.div_ceil(32).next_multiple_of(4),
        };
        // A panel reads and writes all the sums, so at a high rank it takes more tiles. At a low one
        // it matters more that V stays in the cache.
        let panel_tiles = match (width, rank) {
            (..64, _) => 8,
            (1024.., ..=3) => 1,
            _ => (rank / 2).clamp(4, 24),
        };
        Self {
            threaded,
            panel_tiles,
            chunk_tiles: tiles.div_ceil(chunks.max(1)).max(1),
            idle: Mutex::default(),
        }
    }

    fn take(&self, problem: &Problem, rank: usize, sum_rows: usize) -> Scratch {
        let idle = self.idle.lock().expect("no panic in a sweep").pop();
        let (dense_width, sparse_width) =
            if problem.is_sparse() { (0, problem.width()) } else { (problem.width(), 0) };
        idle.filter(|scratch| scratch.sum_rows >= sum_rows).unwrap_or_else(|| Scratch {
            cells: vec![Strip::ZERO; self.panel_tiles * dense_width],
            numerator: vec![Strip::ZERO; self.panel_tiles * rank],
            denominator: vec![Strip::ZERO; self.panel_tiles * rank],
            sums: LaneSums::new(problem.isa, sum_rows, rank),
            sum_rows,
            sparse_sums: Padded::zeros(sparse_width, rank),
        })
    }
}
