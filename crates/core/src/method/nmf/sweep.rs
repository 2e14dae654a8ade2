//! One pass over V, which ends in one allreduce.
//!
//! A solver says what to do with a panel: a few tiles, which stay in the cache while it works.
//! Panels fall into chunks that the shape alone decides, and the chunks' sums are added in index
//! order, so the result is the same whether one thread or many did the chunks.

use std::sync::Mutex;

use rayon::prelude::*;

use super::panel::Panel;
use super::problem::{Problem, Values};
use super::sums::{PartialSums, Sum, Totals};
use crate::kernel::{Padded, Rows, Strip, TILE_ROWS};

/// How one run's passes are cut up, and the buffers that they keep between them.
pub struct Sweeper<'a> {
    problem: &'a Problem<'a>,
    rank: usize,
    threaded: bool,
    panel_tiles: usize,
    chunk_tiles: usize,
    /// The buffers that are not in use: one for each thread that has been at work.
    idle: Mutex<Vec<Scratch>>,
}

struct Scratch {
    cells: Vec<Strip>,
    numerator: Vec<Strip>,
    denominator: Vec<Strip>,
    sums: PartialSums,
}

impl<'a> Sweeper<'a> {
    pub fn new(problem: &'a Problem, rank: usize, threaded: bool) -> Self {
        let (tiles, width) = (problem.tiles(), problem.width());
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
        let chunk_tiles = tiles.div_ceil(chunks.max(1)).max(1);
        Self { problem, rank, threaded, panel_tiles, chunk_tiles, idle: Mutex::default() }
    }

    /// Shows `visit` every panel. It may change L, and add to the `wanted` sums and the loss.
    pub fn sweep(
        &self,
        long: &mut [Strip],
        short: &[f32],
        wanted: &[Sum],
        visit: &(dyn Fn(&mut Panel) + Sync),
    ) -> Totals {
        let (problem, rank) = (self.problem, self.rank);
        let padded_short = problem.is_sparse().then(|| Padded::of(short, rank));
        let add_chunk = |chunk: usize, long: &mut [Strip], totals: &mut Totals| {
            let mut scratch = self.take_scratch();
            scratch.sums.make_room_for(totals);
            for (panel, long) in long.chunks_mut(self.panel_tiles * rank).enumerate() {
                let first = chunk * self.chunk_tiles + panel * self.panel_tiles;
                let (values, rows) = self.values_of(first, first + long.len() / rank);
                visit(&mut Panel {
                    isa: problem.isa,
                    rank,
                    values,
                    sparse: rows.zip(padded_short.as_ref()),
                    short,
                    cells: &mut scratch.cells[..values.len()],
                    numerator: &mut scratch.numerator[..long.len()],
                    denominator: &mut scratch.denominator[..long.len()],
                    long,
                    sums: &mut scratch.sums,
                });
            }
            scratch.sums.drain_into(totals);
            self.idle.lock().expect("no panic in a sweep").push(scratch);
        };

        let mut totals = Totals::zeros(wanted, problem.width(), rank);
        if self.threaded {
            let chunks = long.par_chunks_mut(self.chunk_tiles * rank).enumerate().with_max_len(1);
            let parts = chunks.map(|(chunk, long)| {
                let mut part = Totals::zeros(wanted, problem.width(), rank);
                add_chunk(chunk, long, &mut part);
                part
            });
            totals.add_in_order(&parts.collect::<Vec<_>>());
        } else {
            for (chunk, long) in long.chunks_mut(self.chunk_tiles * rank).enumerate() {
                add_chunk(chunk, long, &mut totals);
            }
        }
        totals.sum_over(problem.comm);
        totals
    }

    /// Gives the tiles of V from `first` up to `end`, or else the same rows of a sparse V.
    fn values_of(&self, first: usize, end: usize) -> (&[Strip], Option<Rows<'_>>) {
        let width = self.problem.width();
        match &self.problem.values {
            Values::Tiles(tiles) => (&tiles[first * width..end * width], None),
            Values::Sparse { starts, entries } => {
                let starts = &starts[first * TILE_ROWS..starts.len().min(end * TILE_ROWS + 1)];
                (&[], Some(Rows { starts, entries }))
            }
        }
    }

    fn take_scratch(&self) -> Scratch {
        if let Some(scratch) = self.idle.lock().expect("no panic in a sweep").pop() {
            return scratch;
        }
        let (width, is_sparse) = (self.problem.width(), self.problem.is_sparse());
        let strips = |columns| vec![Strip::ZERO; self.panel_tiles * columns];
        Scratch {
            cells: strips(if is_sparse { 0 } else { width }),
            numerator: strips(self.rank),
            denominator: strips(self.rank),
            sums: PartialSums::new(self.problem.isa, self.rank, is_sparse.then_some(width)),
        }
    }
}
