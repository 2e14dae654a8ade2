//! The products with a sparse V, which visit only its entries.
//!
//! Here a vector runs along the factors, so rows of S are padded to whole vectors. They are eight
//! wide even under AVX-512, since ranks are small and S must stay in the cache.

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

use super::isa::{dispatch, with_constant};
use super::vector::Vector;
use super::{FLOOR, Isa, Loss, Strip, TILE_ROWS};
use crate::matrix::Entry;

/// The kernels are compiled for rows of these many vectors of eight, and a rank is padded up to the
/// next.
const OCTETS: [usize; 10] = [1, 2, 3, 4, 5, 7, 10, 13, 24, 64];
/// A row's sum is split into at most this many chains of additions, which hide each other's
/// latency.
const MOST_CHAINS: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Octet([f32; 8]);

/// Rows of `rank` numbers, like those of S.
pub struct Padded {
    rank: usize,
    octets: usize,
    values: Vec<Octet>,
}

/// Some rows of V. Row i has the entries from `starts[i]` up to `starts[i + 1]`.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub starts: &'a [usize],
    pub entries: &'a [Entry],
}

#[derive(Clone, Copy)]
pub struct SparseModel<'a> {
    pub rows: Rows<'a>,
    /// The tiles of L for the same rows.
    pub long: &'a [Strip],
    pub short: &'a Padded,
}

impl Padded {
    pub fn zeros(rows: usize, rank: usize) -> Self {
        let octets =
            OCTETS.into_iter().find(|octets| 8 * octets >= rank).expect("a rank up to 512");
        Self { rank, octets, values: vec![Octet::zeroed(); rows * octets] }
    }

    pub fn of(rows: &[f32], rank: usize) -> Self {
        let mut padded = Self::zeros(rows.len() / rank, rank);
        for (padded_row, row) in padded.rows_mut().zip(rows.chunks_exact(rank)) {
            padded_row.copy_from_slice(row);
        }
        padded
    }

    /// Adds these sums to the leading `totals`, and clears them.
    pub fn drain_into(&mut self, totals: &mut [f64]) {
        let rank = self.rank;
        for (row, totals) in self.rows_mut().zip(totals.chunks_exact_mut(rank)) {
            for (total, sum) in totals.iter_mut().zip(row) {
                *total += f64::from(std::mem::take(sum));
            }
        }
    }

    fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let rank = self.rank;
        self.values
            .chunks_exact_mut(self.octets)
            .map(move |row| &mut bytemuck::cast_slice_mut(row)[..rank])
    }
}

macro_rules! for_octets {
    ($isa:expr, $model:expr, |$simd:ident, $name:ident| $body:expr) => {
        with_constant!($model.short.octets, [1 2 3 4 5 7 10 13 24 64], |$name| dispatch!(narrow $isa, |$simd| $body))
    };
}

impl Isa {
    /// `out = X S`, tiled like L. X is V / (L S') with `RATIO`, and otherwise V.
    pub fn sparse_times_short<const RATIO: bool>(self, model: SparseModel, out: &mut [Strip]) {
        out.fill(Strip::ZERO);
        for_octets!(self, model, |simd, N| times_short::<_, N, RATIO>(simd, model, out))
    }

    /// Adds `X' L` to `sums`.
    pub fn sparse_times_long<const RATIO: bool>(self, model: SparseModel, sums: &mut Padded) {
        for_octets!(self, model, |simd, N| times_long::<_, N, RATIO>(simd, model, sums))
    }

    /// Adds `V' L` to `sums`, which needs no S.
    pub fn sparse_sums_by_column(self, rows: Rows, long: &[Strip], sums: &mut Padded) {
        let short = &Padded::zeros(sums.values.len() / sums.octets, sums.rank);
        self.sparse_times_long::<false>(SparseModel { rows, long, short }, sums);
    }

    /// Gives what the entries add to the loss, over what zeros in their places would.
    pub fn sparse_loss(self, loss: Loss, model: SparseModel) -> f64 {
        let entries = model.rows.all();
        let mut ratios = vec![0.0; entries.len()];
        for_octets!(self, model, |simd, N| find_ratios::<_, N>(simd, model, &mut ratios));
        self.loss_over_zeros(loss, entries, &ratios)
    }
}

impl<'a> Rows<'a> {
    fn all(self) -> &'a [Entry] {
        &self.entries[self.starts[0]..self.starts[self.starts.len() - 1]]
    }

    #[inline(always)]
    fn each(self) -> impl Iterator<Item = (usize, &'a [Entry])> {
        self.starts.windows(2).map(move |ends| &self.entries[ends[0]..ends[1]]).enumerate()
    }
}

impl SparseModel<'_> {
    #[inline(always)]
    fn row<const N: usize>(&self, i: usize) -> [Octet; N] {
        let mut row = [Octet::zeroed(); N];
        let tile = &self.long[i / TILE_ROWS * self.short.rank..][..self.short.rank];
        for (entry, strip) in bytemuck::cast_slice_mut(&mut row).iter_mut().zip(tile) {
            *entry = strip.0[i % TILE_ROWS];
        }
        row
    }
}

#[inline(always)]
fn times_short<S: Vector, const N: usize, const RATIO: bool>(
    simd: S,
    model: SparseModel,
    out: &mut [Strip],
) {
    let (short, rank) = (model.short.values.as_chunks::<N>().0, model.short.rank);
    // A short row is one chain of additions, each waiting for the last, unless several take turns.
    let chains = if RATIO { 1 } else { (MOST_CHAINS / N).max(1) };
    for (i, entries) in model.rows.each() {
        let (long, mut sums) = (model.row::<N>(i), [[Octet::zeroed(); N]; MOST_CHAINS]);
        for_each_cell::<S, N, RATIO>(
            simd,
            entries,
            &long,
            short,
            #[inline(always)]
            |turn, j, cell| add_scaled(simd, &short[j], cell, &mut sums[turn % chains]),
        );
        let mut sum = sums[0];
        for other in &sums[1..chains] {
            add_scaled(simd, other, 1.0, &mut sum);
        }
        // A copy, so that the sum itself can stay in registers.
        let whole = std::hint::black_box(sum);
        for (strip, &sum) in
            out[i / TILE_ROWS * rank..][..rank].iter_mut().zip(bytemuck::cast_slice(&whole))
        {
            strip.0[i % TILE_ROWS] = sum;
        }
    }
}

#[inline(always)]
fn times_long<S: Vector, const N: usize, const RATIO: bool>(
    simd: S,
    model: SparseModel,
    sums: &mut Padded,
) {
    let short = model.short.values.as_chunks::<N>().0;
    let sums = &mut sums.values.as_chunks_mut::<N>().0[..short.len()];
    for (i, entries) in model.rows.each() {
        let long = model.row::<N>(i);
        for_each_cell::<S, N, RATIO>(
            simd,
            entries,
            &long,
            short,
            #[inline(always)]
            |_, j, cell| add_scaled(simd, &long, cell, &mut sums[j]),
        );
    }
}

#[inline(always)]
fn find_ratios<S: Vector, const N: usize>(simd: S, model: SparseModel, out: &mut [f32]) {
    let short = model.short.values.as_chunks::<N>().0;
    let mut next = 0;
    for (i, entries) in model.rows.each() {
        for_each_cell::<S, N, true>(
            simd,
            entries,
            &model.row::<N>(i),
            short,
            #[inline(always)]
            |_, _, ratio| {
                out[next] = ratio;
                next += 1;
            },
        );
    }
}

/// Gives `take` each entry of a row of X: a turn under eight, its column and its value.
///
/// Ratios are found eight at a time, which share their sums across lanes and their division; and
/// several eights before any is taken, so that nothing waits for a division.
#[inline(always)]
fn for_each_cell<S: Vector, const N: usize, const RATIO: bool>(
    simd: S,
    entries: &[Entry],
    long: &[Octet; N],
    short: &[[Octet; N]],
    mut take: impl FnMut(usize, usize, f32),
) {
    let (mut ratios, (eights, rest)) = ([[0.0; 8]; 8], entries.as_chunks::<8>());
    for eights in eights.chunks(ratios.len()) {
        for (eight, ratios) in eights.iter().zip(&mut ratios).filter(|_| RATIO) {
            simd.read_ahead(eight);
            let mut terms = [simd.splat_f32s(0.0); 8];
            for at in 0..8 {
                terms[at] = lane_products(simd, long, &short[eight[at].column as usize]);
            }
            let fitted = simd.sum_each(terms);
            for at in 0..8 {
                ratios[at] = eight[at].value / (fitted[at] + FLOOR);
            }
        }
        for (eight, ratios) in eights.iter().zip(&ratios) {
            if !RATIO {
                simd.read_ahead(eight);
            }
            for at in 0..8 {
                take(
                    at,
                    eight[at].column as usize,
                    if RATIO { ratios[at] } else { eight[at].value },
                );
            }
        }
    }
    for &Entry { column, value } in rest {
        let j = column as usize;
        take(0, j, if RATIO { value / fitted(simd, long, &short[j]) } else { value });
    }
}

#[inline(always)]
fn fitted<S: Simd, const N: usize>(simd: S, long: &[Octet; N], short: &[Octet; N]) -> f32 {
    simd.reduce_sum_f32s(lane_products(simd, long, short)) + FLOOR
}

/// Gives a vector whose lanes add up to the inner product of the two rows.
#[inline(always)]
fn lane_products<S: Simd, const N: usize>(
    simd: S,
    long: &[Octet; N],
    short: &[Octet; N],
) -> S::f32s {
    let (long, short): (&[S::f32s], &[S::f32s]) =
        (bytemuck::cast_slice(long), bytemuck::cast_slice(short));
    let mut sum = simd.mul_f32s(long[0], short[0]);
    for at in 1..long.len() {
        sum = simd.mul_add_e_f32s(long[at], short[at], sum);
    }
    sum
}

#[inline(always)]
fn add_scaled<S: Simd, const N: usize>(
    simd: S,
    row: &[Octet; N],
    weight: f32,
    sums: &mut [Octet; N],
) {
    let (row, sums): (&[S::f32s], &mut [S::f32s]) =
        (bytemuck::cast_slice(row), bytemuck::cast_slice_mut(sums));
    for at in 0..row.len() {
        sums[at] = simd.mul_add_e_f32s(row[at], simd.splat_f32s(weight), sums[at]);
    }
}
