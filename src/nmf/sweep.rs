//! One pass over V, which ends in one allreduce.
//!
//! A solver says what to do with a panel: a few tiles, which stay in the cache while it works.
//! Panels fall into chunks of a fixed size, and the chunks' sums are added in index order, so the
//! result is the same whether one thread or many did the chunks.

use std::sync::Mutex;

use rayon::prelude::*;

use super::factors::{Factors, smoothed};
use crate::kernel::{Isa, LaneSums, Loss, Model, Strip, TILE_ROWS};

const PANEL_TILES: usize = 4;
const CHUNK_TILES: usize = 32;

/// The same tiles of V and L, with room to work in.
pub struct Panel<'a> {
    pub isa: Isa,
    pub rank: usize,
    pub values: &'a [Strip],
    pub long: &'a mut [Strip],
    pub short: &'a [f32],
    /// Tiled like V.
    pub cells: &'a mut [Strip],
    /// Tiled like L.
    pub numerator: &'a mut [Strip],
    pub denominator: &'a mut [Strip],
    pub sums: &'a mut LaneSums,
    loss: &'a mut f64,
}

/// What the panels of all processes added up.
pub struct Totals {
    /// Row by row, `rank` to a row.
    pub sums: Vec<f64>,
    pub loss: f64,
}

/// Buffers that are kept from one pass to the next, one set for each thread at work.
pub struct Workspace {
    threaded: bool,
    idle: Mutex<Vec<Scratch>>,
}

struct Scratch {
    cells: Vec<Strip>,
    numerator: Vec<Strip>,
    denominator: Vec<Strip>,
    sums: LaneSums,
    sum_rows: usize,
}

impl Factors<'_> {
    /// Shows `visit` every panel. It may change L, and add to the first `sum_rows` rows of sums.
    pub fn sweep(&mut self, sum_rows: usize, visit: impl Fn(&mut Panel) + Sync) -> Totals {
        let (problem, rank, workspace) = (self.problem, self.rank, &self.workspace);
        let mixed = (self.smoothing > 0.0).then(|| smoothed(&self.short, rank, self.smoothing));
        let short = mixed.as_ref().unwrap_or(&self.short);
        let (isa, width) = (problem.isa, problem.width());
        // The loss rides at the end of the sums, to share their allreduce.
        let no_totals = || vec![0.0; sum_rows * rank + 1];
        let add_chunk = |values: &[Strip], long: &mut [Strip], totals: &mut [f64]| {
            let mut scratch = workspace.take(isa, width, rank, sum_rows);
            let mut loss = 0.0;
            let panels =
                values.chunks(PANEL_TILES * width).zip(long.chunks_mut(PANEL_TILES * rank));
            for (values, long) in panels {
                let cells = &mut scratch.cells[..values.len()];
                let numerator = &mut scratch.numerator[..long.len()];
                let denominator = &mut scratch.denominator[..long.len()];
                let (sums, loss) = (&mut scratch.sums, &mut loss);
                visit(&mut Panel {
                    isa,
                    rank,
                    values,
                    long,
                    short,
                    cells,
                    numerator,
                    denominator,
                    sums,
                    loss,
                });
            }
            scratch.sums.drain_into(&mut totals[..sum_rows * rank]);
            totals[sum_rows * rank] += loss;
            workspace.idle.lock().expect("no panic in a sweep").push(scratch);
        };

        let mut totals = no_totals();
        let (chunk, long_chunk) = (CHUNK_TILES * width, CHUNK_TILES * rank);
        if workspace.threaded {
            let chunks = problem.tiles.par_chunks(chunk).zip(self.long.par_chunks_mut(long_chunk));
            let parts = chunks.with_max_len(1).map(|(values, long)| {
                let mut part = no_totals();
                add_chunk(values, long, &mut part);
                part
            });
            for part in parts.collect::<Vec<_>>() {
                totals.iter_mut().zip(part).for_each(|(total, part)| *total += part);
            }
        } else {
            for (values, long) in problem.tiles.chunks(chunk).zip(self.long.chunks_mut(long_chunk))
            {
                add_chunk(values, long, &mut totals);
            }
        }
        problem.comm.sum(&mut totals);
        Totals { loss: totals.pop().expect("the loss"), sums: totals }
    }
}

impl Panel<'_> {
    /// `numerator = V S`
    pub fn values_times_short(&mut self) {
        self.isa.times_short(self.values, self.short, self.rank, self.numerator);
    }

    /// `numerator = Q S`, where Q = V / (L S').
    pub fn ratio_times_short(&mut self) {
        let model =
            Model { values: self.values, long: self.long, short: self.short, rank: self.rank };
        self.isa.ratio_times_short(model, self.cells, self.numerator);
    }

    /// Adds `Q' L` to the first rows of the sums.
    pub fn add_ratio_times_long(&mut self) {
        let model =
            Model { values: self.values, long: self.long, short: self.short, rank: self.rank };
        self.isa.ratio_times_long(model, self.cells, self.sums);
    }

    /// `cells = L S'`
    pub fn fit_cells(&mut self) {
        let model =
            Model { values: self.values, long: self.long, short: self.short, rank: self.rank };
        self.isa.fitted(model, self.cells);
    }

    /// Adds the sums of L's columns to one row of the sums.
    pub fn add_column_sums(&mut self, row: usize) {
        const ONES: &[Strip] = &[Strip([1.0; TILE_ROWS]); PANEL_TILES];
        self.isa.times_long(&ONES[..self.long.len() / self.rank], self.long, self.sums, row);
    }

    pub fn add_loss(&mut self, loss: Loss) {
        self.fit_cells();
        *self.loss += self.isa.loss(loss, self.values, self.cells);
    }
}

impl Workspace {
    pub fn new(threaded: bool) -> Self {
        Self { threaded, idle: Mutex::default() }
    }

    fn take(&self, isa: Isa, width: usize, rank: usize, sum_rows: usize) -> Scratch {
        let idle = self.idle.lock().expect("no panic in a sweep").pop();
        idle.filter(|scratch| scratch.sum_rows >= sum_rows).unwrap_or_else(|| Scratch {
            cells: vec![Strip::ZERO; PANEL_TILES * width],
            numerator: vec![Strip::ZERO; PANEL_TILES * rank],
            denominator: vec![Strip::ZERO; PANEL_TILES * rank],
            sums: LaneSums::new(isa, sum_rows, rank),
            sum_rows,
        })
    }
}
