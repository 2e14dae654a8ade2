//! Vector inner loops on plain slices, written once and compiled for each instruction set.
//!
//! The kernels see V ~ L S', where L (long x rank) belongs to V's longer side and S (width x rank)
//! to its shorter. S is stored row by row. V and L are cut into tiles of 32 rows, and a tile is
//! stored column by column, one [`Strip`] a column:
//!
//! ```text
//! V: | rows 0..32 of column 0 | ... of column width-1 | rows 32..64 of column 0 | ...
//! L: | rows 0..32 of factor 0 | ... of factor rank-1  | rows 32..64 of factor 0 | ...
//! ```
//!
//! A missing cell, like the padding of the last tile, is -0.0: it adds nothing to any product, so
//! only the loops that count observed cells need look at its sign.
//!
//! Denormal numbers are many times slower than others. Rust does not allow changing the
//! processor's mode, so they are kept out by [`FLOOR`] instead.

mod blocked;
mod cells;
mod isa;
mod loss;
mod momentum;
mod products;
mod ratio;
mod sparse;
#[cfg(test)]
mod tests;
mod unfused;
mod vector;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub use isa::{Isa, run_once};
pub use loss::{Loss, divergence};
pub use products::LaneSums;
pub use ratio::Relative;
pub use sparse::{Padded, Rows, SparseModel};
pub use unfused::{RowMajor, padded_for_gram, pieces};

/// A column of a tile is then two vectors of AVX-512, the widest pair that the kernels use.
pub const TILE_ROWS: usize = 32;

/// The sparse kernels are compiled for rows of up to 512 factors.
pub const MAX_RANK: usize = 500;

/// A missing cell adds nothing to a product, yet its sign tells it from a zero.
pub const MISSING: f32 = -0.0;

/// The least factor entry and denominator, for V of mean 1. Its square is a normal f32.
pub const FLOOR: f32 = f64::EPSILON as f32;

/// One column of one tile.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C, align(64))]
pub struct Strip(pub [f32; TILE_ROWS]);

impl Strip {
    pub const ZERO: Strip = Strip([0.0; TILE_ROWS]);
}

/// A few tiles of V, the tiles of L for those rows, and all of S.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub values: &'a [Strip],
    pub long: &'a [Strip],
    pub short: &'a [f32],
    pub rank: usize,
}

impl Model<'_> {
    fn width(&self) -> usize {
        self.short.len() / self.rank
    }

    /// Gives some columns of one tile.
    fn part(&self, tile: usize, columns: std::ops::Range<usize>) -> Self {
        let rank = self.rank;
        let short = &self.short[columns.start * rank..columns.end * rank];
        Self {
            values: &self.values[tile * self.width()..][columns],
            long: &self.long[tile * rank..][..rank],
            short,
            rank,
        }
    }
}
