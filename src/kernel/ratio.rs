//! The two products of a KL iteration, with Q = V / (L S'): Q S and Q' L.
//!
//! At small ranks a tile of L stays in registers and Q is never stored. At larger ones the
//! products cost more than storing does, so Q goes through the first-level cache, a block at a time.

use std::ops::Range;

use super::isa::{dispatch, with_constant};
use super::vector::{Pair, Vector};
use super::{FLOOR, Isa, LaneSums, Model, Strip};

/// How many columns of Q are formed at a time: of one tile, and of a panel's several.
const TILE_COLUMNS: usize = 24;
const PANEL_COLUMNS: usize = 48;

fn blocks(width: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..width).step_by(size).map(move |first| first..width.min(first + size))
}

impl Isa {
    /// `out = Q S`, tiled like L. `buffer` is as long as the tiles of V.
    pub fn ratio_times_short(self, model: Model, buffer: &mut [Strip], out: &mut [Strip]) {
        if model.rank > self.pairs_in_registers() {
            out.fill(Strip::ZERO);
            for (tile, out) in out.chunks_exact_mut(model.rank).enumerate() {
                for columns in blocks(model.width(), TILE_COLUMNS) {
                    let (part, buffer) =
                        (model.part(tile, columns.clone()), &mut buffer[..columns.len()]);
                    self.ratio(part, buffer);
                    self.add_times_short(buffer, part.short, model.rank, out);
                }
            }
            return;
        }
        with_constant!(model.rank, |RANK| dispatch!(self, |simd| {
            times_short::<_, RANK>(simd, model, out)
        }))
    }

    /// Adds `Q' L` to the first rows of `sums`.
    pub fn ratio_times_long(self, model: Model, buffer: &mut [Strip], sums: &mut LaneSums) {
        if model.rank > self.pairs_in_registers() {
            for columns in blocks(model.width(), PANEL_COLUMNS) {
                let buffer = &mut buffer[..columns.len() * model.long.len() / model.rank];
                for (tile, out) in buffer.chunks_exact_mut(columns.len()).enumerate() {
                    self.ratio(model.part(tile, columns.clone()), out);
                }
                self.times_long(buffer, model.long, sums, columns.start);
            }
            return;
        }
        with_constant!(model.rank, |RANK| dispatch!(self, |simd| {
            times_long::<_, RANK>(simd, model, sums)
        }))
    }
}

#[inline(always)]
fn times_short<S: Vector, const RANK: usize>(simd: S, model: Model, out: &mut [Strip]) {
    let short = model.short.as_chunks::<RANK>().0;
    let tiles = model.values.chunks_exact(short.len()).zip(model.long.as_chunks::<RANK>().0);
    for ((values, long), out) in tiles.zip(out.as_chunks_mut::<RANK>().0) {
        for pair in 0..S::PAIRS {
            let long = load_all(simd, long, pair);
            let mut sums = [simd.fill(0.0); RANK];
            for_each_ratio(
                simd,
                values,
                pair,
                &long,
                short,
                #[inline(always)]
                |j, ratio| {
                    for a in 0..RANK {
                        sums[a] = simd.add_scaled(ratio, short[j][a], sums[a]);
                    }
                },
            );
            for a in 0..RANK {
                simd.store(&mut out[a], pair, sums[a]);
            }
        }
    }
}

#[inline(always)]
fn times_long<S: Vector, const RANK: usize>(simd: S, model: Model, sums: &mut LaneSums) {
    let short = model.short.as_chunks::<RANK>().0;
    let sums = &mut sums.vectors::<S>().as_chunks_mut::<RANK>().0[..short.len()];
    for (values, long) in model.values.chunks_exact(short.len()).zip(model.long.as_chunks().0) {
        for pair in 0..S::PAIRS {
            let long = load_all(simd, long, pair);
            for_each_ratio(
                simd,
                values,
                pair,
                &long,
                short,
                #[inline(always)]
                |j, ratio| {
                    for a in 0..RANK {
                        let half = simd.mul_add_e_f32s(ratio[0], long[a][0], sums[j][a]);
                        sums[j][a] = simd.mul_add_e_f32s(ratio[1], long[a][1], half);
                    }
                },
            );
        }
    }
}

/// Gives `take` each column of a tile of Q.
///
/// Fitting, dividing and taking each wait for the one before, longer than the processor can look
/// ahead. So each turn of the loop does them for three different columns.
#[inline(always)]
fn for_each_ratio<S: Vector, const RANK: usize>(
    simd: S,
    values: &[Strip],
    pair: usize,
    long: &[Pair<S>; RANK],
    short: &[[f32; RANK]],
    mut take: impl FnMut(usize, Pair<S>),
) {
    let last = short.len() - 1;
    let values = &values[..=last];
    let mut ratio = simd.divide(simd.load(&values[0], pair), fitted(simd, long, &short[0]));
    if last > 0 {
        let mut model = fitted(simd, long, &short[1]);
        for j in 2..short.len() {
            let next = simd.divide(simd.load(&values[j - 1], pair), model);
            model = fitted(simd, long, &short[j]);
            take(j - 2, ratio);
            ratio = next;
        }
        take(last - 1, ratio);
        ratio = simd.divide(simd.load(&values[last], pair), model);
    }
    take(last, ratio);
}

#[inline(always)]
fn load_all<S: Vector, const RANK: usize>(
    simd: S,
    tile: &[Strip; RANK],
    pair: usize,
) -> [Pair<S>; RANK] {
    let mut pairs = [simd.fill(0.0); RANK];
    for a in 0..RANK {
        pairs[a] = simd.load(&tile[a], pair);
    }
    pairs
}

#[inline(always)]
fn fitted<S: Vector, const RANK: usize>(
    simd: S,
    long: &[Pair<S>; RANK],
    short: &[f32; RANK],
) -> Pair<S> {
    let mut sum = simd.fill(FLOOR);
    for a in 0..RANK {
        sum = simd.add_scaled(long[a], short[a], sum);
    }
    sum
}
