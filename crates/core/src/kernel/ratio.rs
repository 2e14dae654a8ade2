//! The two products of a KL iteration, with Q = V / (L S'): Q S and Q' L.
//!
//! At small ranks a tile of L stays in registers. At larger ones Q goes through the first-level
//! cache, a block at a time, between the general products.
//!
//! Q S is the same when a row of S is scaled, and Q' L when a row of L is. So each row is divided
//! by its first entry, which saves a small rank one factor's multiplications in every cell.

use std::ops::Range;

use super::isa::{dispatch, with_constant};
use super::vector::{Pair, Vector};
use super::{Isa, LaneSums, Model, Strip};

/// Q is formed a few columns at a time, so that they stay in the first-level cache. The three
/// counts are for one tile, for a panel's several tiles, and for a tile whose L is in registers.
const TILE_COLUMNS: usize = 24;
const PANEL_COLUMNS: usize = 48;
const SMALL_RANK_COLUMNS: usize = 64;

/// S with each row divided by its first entry.
pub struct Relative(Vec<f32>);

impl Relative {
    /// No entry of `short` is under the floor.
    pub fn of(short: &[f32], rank: usize) -> Self {
        let mut rows = short.to_vec();
        for row in rows.chunks_exact_mut(rank) {
            let inverse = row[0].recip();
            for entry in row {
                *entry *= inverse;
            }
        }
        Self(rows)
    }
}

impl Isa {
    /// `out = Q S`, tiled like L. `buffer` is as long as the tiles of V.
    pub fn ratio_times_short(
        self,
        model: Model,
        relative: &Relative,
        buffer: &mut [Strip],
        out: &mut [Strip],
    ) {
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
        let model = Model { short: &relative.0, ..model };
        with_constant!(model.rank, |RANK| dispatch!(self, |simd| {
            times_short::<_, RANK>(simd, model, buffer, out)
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

fn blocks(width: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..width).step_by(size).map(move |first| first..width.min(first + size))
}

/// Sets `out = Q S`, for a model whose S is [`Relative`].
#[inline(always)]
fn times_short<S: Vector, const RANK: usize>(
    simd: S,
    model: Model,
    buffer: &mut [Strip],
    out: &mut [Strip],
) {
    let short = model.short.as_chunks::<RANK>().0;
    let tiles = model.values.chunks_exact(short.len()).zip(model.long.as_chunks::<RANK>().0);
    for ((values, long), out) in tiles.zip(out.as_chunks_mut::<RANK>().0) {
        // Otherwise L and the sums do not fit the registers together.
        if const { RANK > S::REGISTER_COUNT / 6 } {
            *out = [Strip::ZERO; RANK];
            let size = SMALL_RANK_COLUMNS;
            for (values, short) in values.chunks(size).zip(short.chunks(size)) {
                store_ratios(simd, values, long, short, buffer);
                add_stored(simd, buffer, short, out);
            }
            continue;
        }
        for pair in 0..S::PAIRS {
            let (long, mut sums) = (load_long(simd, long, pair), [simd.fill(0.0); RANK]);
            for_each_ratio(
                simd,
                &values[..short.len()],
                pair,
                #[inline(always)]
                |j| fitted(simd, long[0], &long, &short[j]),
                #[inline(always)]
                |j, ratio| add_column(simd, ratio, &short[j], &mut sums),
            );
            store_all(simd, out, pair, sums);
        }
    }
}

#[inline(always)]
fn store_ratios<S: Vector, const RANK: usize>(
    simd: S,
    values: &[Strip],
    long: &[Strip; RANK],
    relative: &[[f32; RANK]],
    out: &mut [Strip],
) {
    for pair in 0..S::PAIRS {
        let long = load_long(simd, long, pair);
        for ((values, row), out) in values.iter().zip(relative).zip(&mut *out) {
            let model = fitted(simd, long[0], &long, row);
            simd.store(out, pair, simd.divide(simd.stream(values, pair), model));
        }
    }
}

#[inline(always)]
fn add_stored<S: Vector, const RANK: usize>(
    simd: S,
    ratios: &[Strip],
    relative: &[[f32; RANK]],
    out: &mut [Strip; RANK],
) {
    for pair in 0..S::PAIRS {
        let mut sums = load_all(simd, out, pair);
        for (ratios, row) in ratios.iter().zip(relative) {
            add_column(simd, simd.load(ratios, pair), row, &mut sums);
        }
        store_all(simd, out, pair, sums);
    }
}

#[inline(always)]
fn add_column<S: Vector, const RANK: usize>(
    simd: S,
    ratio: Pair<S>,
    relative: &[f32; RANK],
    sums: &mut [Pair<S>; RANK],
) {
    sums[0] = simd.plus(ratio, sums[0]);
    for a in 1..RANK {
        sums[a] = simd.add_scaled(ratio, relative[a], sums[a]);
    }
}

#[inline(always)]
fn times_long<S: Vector, const RANK: usize>(simd: S, model: Model, sums: &mut LaneSums) {
    let short = model.short.as_chunks::<RANK>().0;
    let sums = &mut sums.vectors::<S>().as_chunks_mut::<RANK>().0[..short.len()];
    for (values, long) in model.values.chunks_exact(short.len()).zip(model.long.as_chunks().0) {
        for pair in 0..S::PAIRS {
            let mut relative = load_long::<S, RANK>(simd, long, pair);
            let inverse = simd.divide(simd.fill(1.0), relative[0]);
            for entry in &mut relative[1..] {
                *entry = simd.times(*entry, inverse);
            }
            for_each_ratio(
                simd,
                &values[..short.len()],
                pair,
                #[inline(always)]
                |j| fitted(simd, simd.fill(short[j][0]), &relative, &short[j]),
                #[inline(always)]
                |j, ratio| {
                    sums[j][0] = simd.add_f32s(simd.add_f32s(ratio[0], ratio[1]), sums[j][0]);
                    for a in 1..RANK {
                        let half = simd.mul_add_e_f32s(ratio[0], relative[a][0], sums[j][a]);
                        sums[j][a] = simd.mul_add_e_f32s(ratio[1], relative[a][1], half);
                    }
                },
            );
        }
    }
}

/// Gives `take` each column of a tile of V, divided by what is `fitted` for it.
///
/// Fitting, dividing and taking each wait for the one before, longer than the processor can look
/// ahead. So each turn of the loop does them for three different columns.
#[inline(always)]
fn for_each_ratio<S: Vector>(
    simd: S,
    values: &[Strip],
    pair: usize,
    fitted: impl Fn(usize) -> Pair<S>,
    mut take: impl FnMut(usize, Pair<S>),
) {
    let last = values.len() - 1;
    let mut ratio = simd.divide(simd.load(&values[0], pair), fitted(0));
    if last > 0 {
        let mut model = fitted(1);
        for j in 2..values.len() {
            let next = simd.divide(simd.stream(&values[j - 1], pair), model);
            model = fitted(j);
            take(j - 2, ratio);
            ratio = next;
        }
        take(last - 1, ratio);
        ratio = simd.divide(simd.load(&values[last], pair), model);
    }
    take(last, ratio);
}

/// Gives one column of L S'. `first` is the first factor's term, of which one side is 1.
#[inline(always)]
fn fitted<S: Vector, const RANK: usize>(
    simd: S,
    first: Pair<S>,
    long: &[Pair<S>; RANK],
    short: &[f32; RANK],
) -> Pair<S> {
    let mut sum = first;
    for a in 1..RANK {
        sum = simd.add_scaled(long[a], short[a], sum);
    }
    sum
}

/// Loads a tile of L with its first factor floored, since the last tile's padding starts as 0 and
/// is divided by.
#[inline(always)]
fn load_long<S: Vector, const RANK: usize>(
    simd: S,
    tile: &[Strip; RANK],
    pair: usize,
) -> [Pair<S>; RANK] {
    let mut pairs = load_all(simd, tile, pair);
    pairs[0] = simd.floored(pairs[0]);
    pairs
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
fn store_all<S: Vector, const RANK: usize>(
    simd: S,
    tile: &mut [Strip; RANK],
    pair: usize,
    pairs: [Pair<S>; RANK],
) {
    for a in 0..RANK {
        simd.store(&mut tile[a], pair, pairs[a]);
    }
}
