//! Matrix products of any rank on tiles: L S', X S and X' L, where X is tiled like V.

use std::ops::Range;

use pulp::Simd;

use super::isa::{dispatch, with_constant};
use super::vector::Vector;
use super::{FLOOR, Isa, Model, Strip, TILE_ROWS};

/// A `rows` x `rank` matrix of running sums, each still spread over the lanes of a vector.
///
/// Adding up lanes is slow, so it waits until many tiles have been added.
pub struct LaneSums {
    isa: Isa,
    rank: usize,
    lanes: usize,
    strips: Vec<Strip>,
}

impl LaneSums {
    pub fn new(isa: Isa, rows: usize, rank: usize) -> Self {
        let lanes = dispatch!(isa, |simd| lanes_of(simd));
        let strips = vec![Strip::ZERO; (rows * rank * lanes).div_ceil(TILE_ROWS)];
        Self { isa, rank, lanes, strips }
    }

    /// Grows until it has a sum for each of `totals`.
    pub fn make_room_for(&mut self, totals: &[f64]) {
        let needed = (totals.len() * self.lanes).div_ceil(TILE_ROWS);
        if needed > self.strips.len() {
            self.strips.resize(needed, Strip::ZERO);
        }
    }

    /// Adds the leading sums to `totals`, and clears them.
    pub fn drain_into(&mut self, totals: &mut [f64]) {
        dispatch!(self.isa, |simd| self.drain(simd, totals))
    }

    #[inline(always)]
    fn drain<S: Simd>(&mut self, simd: S, totals: &mut [f64]) {
        for (total, lanes) in totals.iter_mut().zip(self.vectors::<S>()) {
            *total += f64::from(simd.reduce_sum_f32s(*lanes));
            *lanes = simd.splat_f32s(0.0);
        }
    }

    #[inline(always)]
    pub(super) fn vectors<S: Simd>(&mut self) -> &mut [S::f32s] {
        bytemuck::cast_slice_mut(&mut self.strips)
    }
}

impl Isa {
    /// `out = L S'`, and never under the floor.
    pub fn fitted(self, model: Model, out: &mut [Strip]) {
        dispatch!(self, |simd| fitted::<_, false>(simd, model, out))
    }

    /// `out = V / (L S')`
    pub(super) fn ratio(self, model: Model, out: &mut [Strip]) {
        dispatch!(self, |simd| fitted::<_, true>(simd, model, out))
    }

    /// `out = X S`, tiled like L.
    pub fn times_short(self, cells: &[Strip], short: &[f32], rank: usize, out: &mut [Strip]) {
        out.fill(Strip::ZERO);
        self.add_times_short(cells, short, rank, out);
    }

    /// `out += X S`
    pub(super) fn add_times_short(
        self,
        cells: &[Strip],
        short: &[f32],
        rank: usize,
        out: &mut [Strip],
    ) {
        let width = short.len() / rank;
        for (cells, out) in cells.chunks_exact(width).zip(out.chunks_exact_mut(rank)) {
            for factors in self.register_blocks(rank) {
                with_constant!(factors.len(), |BLOCK| dispatch!(self, |simd| {
                    times_short::<_, BLOCK>(simd, cells, short, factors.start, out)
                }))
            }
        }
    }

    /// Adds `X' L` to the rows of `sums` from `first_row` on.
    pub fn times_long(
        self,
        cells: &[Strip],
        long: &[Strip],
        sums: &mut LaneSums,
        first_row: usize,
    ) {
        for factors in self.register_blocks(sums.rank) {
            with_constant!(factors.len(), |BLOCK| dispatch!(self, |simd| {
                times_long::<_, BLOCK>(simd, cells, long, factors.start, sums, first_row)
            }))
        }
    }

    /// Adds the sums of L's columns to the first row of `sums`.
    pub fn column_sums(self, long: &[Strip], sums: &mut LaneSums) {
        dispatch!(self, |simd| column_sums(simd, long, sums))
    }

    pub(super) fn pairs_in_registers(self) -> usize {
        dispatch!(self, |simd| pairs_in_registers(simd))
    }

    /// Cuts the factors into even blocks whose pairs of sums fit the registers.
    fn register_blocks(self, rank: usize) -> impl Iterator<Item = Range<usize>> {
        let blocks = rank.div_ceil(self.pairs_in_registers());
        (0..blocks).map(move |block| block * rank / blocks..(block + 1) * rank / blocks)
    }
}

#[inline(always)]
fn lanes_of<S: Simd>(_: S) -> usize {
    S::F32_LANES
}

#[inline(always)]
fn pairs_in_registers<S: Simd>(_: S) -> usize {
    if S::REGISTER_COUNT >= 32 { 12 } else { 6 }
}

#[inline(always)]
fn column_sums<S: Simd>(simd: S, long: &[Strip], sums: &mut LaneSums) {
    let rank = sums.rank;
    let sums = &mut sums.vectors::<S>()[..rank];
    for (a, sum) in sums.iter_mut().enumerate() {
        let mut total = *sum;
        for tile in long.chunks_exact(rank) {
            let vectors = S::as_simd_f32s(&tile[a].0).0;
            let mut strip_sum = vectors[0];
            for &vector in &vectors[1..] {
                strip_sum = simd.add_f32s(strip_sum, vector);
            }
            total = simd.add_f32s(total, strip_sum);
        }
        *sum = total;
    }
}

#[inline(always)]
fn fitted<S: Vector, const RATIO: bool>(simd: S, model: Model, out: &mut [Strip]) {
    // The pairs of sums of this many columns fit in sixteen registers beside their operands.
    const COLUMNS: usize = 6;
    let (width, rank) = (model.width(), model.rank);
    let tiles = model.values.chunks_exact(width).zip(model.long.chunks_exact(rank));
    for ((values, long), out) in tiles.zip(out.chunks_exact_mut(width)) {
        let whole = width - width % COLUMNS;
        for j in (0..whole).step_by(COLUMNS) {
            let short = &model.short[j * rank..];
            fitted_columns::<S, RATIO, COLUMNS>(simd, &values[j..], long, short, &mut out[j..]);
        }
        for j in whole..width {
            let short = &model.short[j * rank..];
            fitted_columns::<S, RATIO, 1>(simd, &values[j..], long, short, &mut out[j..]);
        }
    }
}

#[inline(always)]
fn fitted_columns<S: Vector, const RATIO: bool, const COLUMNS: usize>(
    simd: S,
    values: &[Strip],
    long: &[Strip],
    short: &[f32],
    out: &mut [Strip],
) {
    let rank = long.len();
    let (values, out) = (&values[..COLUMNS], &mut out[..COLUMNS]);
    let mut rows = [&short[..rank]; COLUMNS];
    for (j, row) in rows.iter_mut().enumerate() {
        *row = &short[j * rank..][..rank];
    }
    for pair in 0..S::PAIRS {
        let mut sums = [simd.fill(FLOOR); COLUMNS];
        for (a, long) in long.iter().enumerate() {
            let long = simd.load(long, pair);
            for j in 0..COLUMNS {
                sums[j] = simd.add_scaled(long, rows[j][a], sums[j]);
            }
        }
        for j in 0..COLUMNS {
            let cells =
                if RATIO { simd.divide(simd.stream(&values[j], pair), sums[j]) } else { sums[j] };
            simd.store(&mut out[j], pair, cells);
        }
    }
}

/// Adds `X S` for one tile, and for the `BLOCK` factors from `first` on.
#[inline(always)]
fn times_short<S: Vector, const BLOCK: usize>(
    simd: S,
    cells: &[Strip],
    short: &[f32],
    first: usize,
    out: &mut [Strip],
) {
    let rank = out.len();
    for pair in 0..S::PAIRS {
        let mut sums = [simd.fill(0.0); BLOCK];
        for a in 0..BLOCK {
            sums[a] = simd.load(&out[first + a], pair);
        }
        for (cells, short) in cells.iter().zip(short.chunks_exact(rank)) {
            let (cells, short) = (simd.stream(cells, pair), &short[first..][..BLOCK]);
            for a in 0..BLOCK {
                sums[a] = simd.add_scaled(cells, short[a], sums[a]);
            }
        }
        for a in 0..BLOCK {
            simd.store(&mut out[first + a], pair, sums[a]);
        }
    }
}

#[inline(always)]
fn times_long<S: Vector, const BLOCK: usize>(
    simd: S,
    cells: &[Strip],
    long: &[Strip],
    first: usize,
    sums: &mut LaneSums,
    first_row: usize,
) {
    let rank = sums.rank;
    let width = cells.len() / (long.len() / rank);
    let sums = &mut sums.vectors::<S>()[first_row * rank + first..];
    let operands = Operands { cells, width, long: &long[first..], rank };
    for j in (0..width - width % 2).step_by(2) {
        operands.add_columns::<S, BLOCK, 2>(simd, j, &mut sums[j * rank..]);
    }
    if width % 2 == 1 {
        operands.add_columns::<S, BLOCK, 1>(simd, width - 1, &mut sums[(width - 1) * rank..]);
    }
}

struct Operands<'a> {
    cells: &'a [Strip],
    width: usize,
    long: &'a [Strip],
    rank: usize,
}

impl Operands<'_> {
    /// Keeps a few columns' sums in registers over all the tiles.
    #[inline(always)]
    fn add_columns<S: Vector, const BLOCK: usize, const COLUMNS: usize>(
        &self,
        simd: S,
        first_column: usize,
        sums: &mut [S::f32s],
    ) {
        let mut block = [[simd.splat_f32s(0.0); BLOCK]; COLUMNS];
        for (cells, long) in self.cells.chunks(self.width).zip(self.long.chunks(self.rank)) {
            let (cells, long) = (&cells[first_column..][..COLUMNS], &long[..BLOCK]);
            for vector in 0..2 * S::PAIRS {
                for a in 0..BLOCK {
                    let long = S::as_simd_f32s(&long[a].0).0[vector];
                    for j in 0..COLUMNS {
                        let cells = S::as_simd_f32s(&cells[j].0).0[vector];
                        block[j][a] = simd.mul_add_e_f32s(cells, long, block[j][a]);
                    }
                }
            }
        }
        for (j, block) in block.iter().enumerate() {
            let sums = &mut sums[j * self.rank..][..BLOCK];
            for a in 0..BLOCK {
                sums[a] = simd.add_f32s(sums[a], block[a]);
            }
        }
    }
}
