//! Updates for the squared error |V - L S'|^2 / 2.
//!
//! With A = V S and G = S'S, a row l of L lowers l G l'/2 - a l' over l >= 0, where a is its row of
//! A. S is updated alike, from A = V'L and G = L'L. The algorithms differ in how far they go.

use nalgebra::DMatrix;

use super::{Nnls, multiply_short};
use crate::kernel::{FLOOR, LaneSums, Strip, TILE_ROWS};
use crate::method::nmf::factors::Factors;
use crate::method::nmf::panel::Panel;

/// Columns of L and S may differ this much in length before they are evened out.
const IMBALANCE: f64 = 1e4;

/// Of HALS, on one side in one iteration.
const MOST_ROUNDS: usize = 20;

/// The problem for S. Like S itself, A is transposed here: one column for each of its rows.
pub struct ShortProblem {
    pub products: DMatrix<f64>,
    pub gram: DMatrix<f64>,
}

/// `L <- L * A / (L G)` (Lee and Seung 2001). With missing cells, L G is (M * L S') S.
pub fn multiplicative(factors: &mut Factors) {
    if factors.problem.has_missing {
        return masked_multiplicative(factors);
    }
    let gram = narrow(&short_gram(factors));
    let problem = pass(factors, |panel| {
        panel.values_times_short();
        panel.isa.times_short(panel.long, &gram, panel.rank, panel.denominator);
        panel.isa.multiply(panel.long, panel.numerator, panel.denominator);
    });
    update_short(factors, &problem, |short| {
        let below = times(&problem.gram, short).map(|x| x.max(FLOOR.into()));
        *short = short.component_mul(&problem.products).component_div(&below);
    });
}

/// One factor at a time goes to its own minimum (Cichocki et al. 2007). A round of that costs far
/// less than A does, so each A serves several (Gillis and Glineur 2012).
pub fn hals(factors: &mut Factors) {
    let (isa, rank) = (factors.problem.isa, factors.rank);
    let (length, width) = (factors.problem.long.kept.len(), factors.problem.width());
    let [in_a_row, in_a_column] =
        [length, width].map(|count| (factors.problem.entries / count as u64) as usize);
    let descend = |rows: &mut [Strip], products: &[Strip], gram: &[f32], entries: usize| {
        for _ in 0..MOST_ROUNDS.min(1 + entries / (2 * rank)) {
            isa.descend_by_factor(rows, products, gram, rank);
        }
    };
    let gram = narrow(&short_gram(factors));
    let problem = pass(factors, |panel| {
        panel.values_times_short();
        descend(panel.long, panel.numerator, &gram, in_a_row);
    });
    let gram = narrow(&problem.gram);
    update_short(factors, &problem, |short| {
        let (mut tiles, products) = (
            tiled(short.as_slice(), rank, |x| x as f32),
            tiled(problem.products.as_slice(), rank, |x| x as f32),
        );
        for (rows, products) in tiles.chunks_mut(4 * rank).zip(products.chunks(4 * rank)) {
            descend(rows, products, &gram, in_a_column);
        }
        *short = DMatrix::from_fn(rank, width, |a, j| {
            tiles[j / TILE_ROWS * rank + a].0[j % TILE_ROWS].into()
        });
    });
}

/// Rows like those of S, laid out like L.
fn tiled<T: Copy>(rows: &[T], rank: usize, narrow: impl Fn(T) -> f32) -> Vec<Strip> {
    let mut tiles = vec![Strip::ZERO; (rows.len() / rank).div_ceil(TILE_ROWS) * rank];
    for (j, row) in rows.chunks_exact(rank).enumerate() {
        for (strip, &entry) in tiles[j / TILE_ROWS * rank..].iter_mut().zip(row) {
            strip.0[j % TILE_ROWS] = narrow(entry);
        }
    }
    tiles
}

/// Each row goes to its exact minimum (Kim and Park 2008).
pub fn exact(factors: &mut Factors) {
    let (gram, rank) = (short_gram(factors), factors.rank);
    let problem = pass(factors, |panel| {
        panel.values_times_short();
        let (mut solver, mut row, mut products) =
            (Nnls::new(&gram), vec![0.0; rank], vec![0.0; rank]);
        for (long, above) in
            panel.long.chunks_exact_mut(rank).zip(panel.numerator.chunks_exact(rank))
        {
            for i in 0..TILE_ROWS {
                (0..rank).for_each(|a| {
                    (row[a], products[a]) = (long[a].0[i].into(), above[a].0[i].into())
                });
                solver.improve(&mut row, &products);
                (0..rank).for_each(|a| long[a].0[i] = (row[a] as f32).max(FLOOR));
            }
        }
    });
    update_short(factors, &problem, |short| {
        let mut solver = Nnls::new(&problem.gram);
        let rows = short
            .as_mut_slice()
            .chunks_exact_mut(rank)
            .zip(problem.products.as_slice().chunks_exact(rank));
        rows.for_each(|(row, products)| solver.improve(row, products));
    });
}

/// One pass over V, in which each panel's rows of L are updated and add their share for S.
pub fn pass(factors: &mut Factors, update_long: impl Fn(&mut Panel) + Sync) -> ShortProblem {
    let (width, rank) = (factors.problem.width(), factors.rank);
    let totals = factors.sweep(width + rank, |panel| {
        update_long(panel);
        panel.add_values_times_long();
        panel.add_gram(width);
    });
    let (products, gram) = totals.sums.split_at(width * rank);
    ShortProblem {
        products: DMatrix::from_column_slice(rank, width, products),
        gram: DMatrix::from_column_slice(rank, rank, gram),
    }
}

/// Lets `update` change S, transposed and in f64.
///
/// A factor that fell to the floor in L comes back as a huge one in S, and would soon overflow. So
/// the two are evened out, by a power of two, which changes no digit.
pub fn update_short(
    factors: &mut Factors,
    problem: &ShortProblem,
    update: impl FnOnce(&mut DMatrix<f64>),
) {
    let mut short = wide_short(factors);
    update(&mut short);
    short.apply(|entry| *entry = entry.max(FLOOR.into()));
    let mut scales = vec![1.0; factors.rank];
    for (a, scale) in scales.iter_mut().enumerate() {
        let imbalance = short.row(a).norm() / problem.gram[(a, a)].sqrt();
        if !(IMBALANCE.recip()..IMBALANCE).contains(&imbalance) {
            *scale = (imbalance.log2() / 2.0).round().exp2() as f32;
            short.row_mut(a).unscale_mut((*scale).into());
        }
    }
    factors.short = short.iter().map(|&entry| (entry as f32).max(FLOOR)).collect();
    if scales.iter().any(|&scale| scale != 1.0) {
        factors.scale_long(&scales);
    }
}

pub fn short_gram(factors: &Factors) -> DMatrix<f64> {
    let (isa, rank) = (factors.problem.isa, factors.rank);
    let (mut gram, mut sums) = (DMatrix::zeros(rank, rank), LaneSums::new(isa, rank, rank));
    for tiles in tiled(&factors.short, rank, |x| x).chunks(16 * rank) {
        isa.times_long(tiles, tiles, &mut sums, 0);
        sums.drain_into(gram.as_mut_slice());
    }
    gram
}

fn masked_multiplicative(factors: &mut Factors) {
    let width = factors.problem.width();
    let fit_observed = |panel: &mut Panel| {
        panel.fit_cells();
        panel.isa.keep_observed(panel.values, panel.cells);
    };
    let totals = factors.sweep(2 * width, |panel| {
        let isa = panel.isa;
        panel.values_times_short();
        fit_observed(panel);
        isa.times_short(panel.cells, panel.short, panel.rank, panel.denominator);
        isa.multiply(panel.long, panel.numerator, panel.denominator);
        fit_observed(panel);
        isa.times_long(panel.values, panel.long, panel.sums, 0);
        isa.times_long(panel.cells, panel.long, panel.sums, width);
    });
    multiply_short(&mut factors.short, &totals.sums);
}

fn wide_short(factors: &Factors) -> DMatrix<f64> {
    DMatrix::from_iterator(
        factors.rank,
        factors.problem.width(),
        factors.short.iter().map(|&x| x.into()),
    )
}

fn narrow(matrix: &DMatrix<f64>) -> Vec<f32> {
    matrix.iter().map(|&x| x as f32).collect()
}

/// `gram * rows`, column by column. nalgebra's whole product picks its own instruction set.
pub fn times(gram: &DMatrix<f64>, rows: &DMatrix<f64>) -> DMatrix<f64> {
    let rank = gram.nrows();
    let mut product = DMatrix::zeros(rank, rows.ncols());
    for (out, row) in
        product.as_mut_slice().chunks_exact_mut(rank).zip(rows.as_slice().chunks_exact(rank))
    {
        for (column, weight) in gram.as_slice().chunks_exact(rank).zip(row) {
            out.iter_mut().zip(column).for_each(|(sum, entry)| *sum += entry * weight);
        }
    }
    product
}
