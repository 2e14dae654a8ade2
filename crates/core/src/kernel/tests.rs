//! Every kernel, on every instruction set of this machine, against loops in f64.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::matrix::Entry;

fn at(strips: &[Strip], width: usize, i: usize, j: usize) -> f64 {
    f64::from(strips[i / TILE_ROWS * width + j].0[i % TILE_ROWS])
}

/// Sums of up to 150 positive terms, each a few roundings off, stay within this.
fn assert_close(what: &str, isa: Isa, got: f64, expected: f64) {
    assert!(
        (got - expected).abs() <= 4e-6 * expected,
        "{what} on {}: {got}, not {expected}",
        isa.name()
    );
}

/// The cells above 0, as `Rows` has them.
fn entries_of(values: &[Strip], width: usize) -> (Vec<usize>, Vec<Entry>) {
    let (mut starts, mut entries) = (vec![0], Vec::new());
    for i in 0..values.len() / width * TILE_ROWS {
        let entry = |j: usize| Entry { column: j as u32, value: at(values, width, i, j) as f32 };
        entries.extend((0..width).map(entry).filter(|entry| entry.value > 0.0));
        starts.push(entries.len());
    }
    (starts, entries)
}

fn check_kernels(tiles: usize, width: usize, rank: usize, seed: u64) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut positive = move || 10f32.powf(random.random_range(-3.0..2.0));
    let mut short: Vec<f32> = (0..width * rank).map(|_| positive()).collect();
    let mut strips = |count: usize, special: fn(f32) -> f32| -> Vec<Strip> {
        (0..count).map(|_| Strip(std::array::from_fn(|_| special(positive())))).collect()
    };
    let mut long = strips(tiles * rank, |x| x);
    let values = strips(tiles * width, |x| {
        if x < 0.003 {
            MISSING
        } else if x < 0.01 {
            0.0
        } else {
            x
        }
    });
    // Rows are divided by their first entries, which a long run may have brought to the floor.
    if rank > 1 {
        for first in short.iter_mut().step_by(3 * rank) {
            *first = FLOOR;
        }
        long[0].0[..TILE_ROWS / 2].fill(FLOOR);
    }
    let (starts, entries) = entries_of(&values, width);
    let (rows, padded) = (Rows { starts: &starts, entries: &entries }, Padded::of(&short, rank));
    let sparse = SparseModel { rows, long: &long, short: &padded };
    let model = Model { values: &values, long: &long, short: &short, rank };

    let rows = tiles * TILE_ROWS;
    let (v, l) = (|i, j| at(&values, width, i, j), |i, a| at(&long, rank, i, a));
    let s = |j: usize, a: usize| f64::from(short[j * rank + a]);
    let fitted: Vec<f64> = (0..rows * width)
        .map(|c| (0..rank).map(|a| l(c / width, a) * s(c % width, a)).sum())
        .collect();
    let p = |i: usize, j: usize| fitted[i * width + j];

    for isa in Isa::available() {
        let mut buffer = values.clone();
        let mut products = [(); 4].map(|()| long.clone());
        isa.times_short(&values, &short, rank, &mut products[0]);
        isa.ratio_times_short(model, &Relative::of(&short, rank), &mut buffer, &mut products[1]);
        isa.sparse_times_short::<false>(sparse, &mut products[2]);
        isa.sparse_times_short::<true>(sparse, &mut products[3]);
        for [plain, ratio] in products.as_chunks().0 {
            for (i, a) in (0..rows * rank).map(|c| (c / rank, c % rank)) {
                let terms = (0..width).map(|j| (v(i, j) * s(j, a), p(i, j)));
                assert_close("V S", isa, at(plain, rank, i, a), terms.clone().map(|t| t.0).sum());
                assert_close("Q S", isa, at(ratio, rank, i, a), terms.map(|t| t.0 / t.1).sum());
            }
        }

        let mut totals = [(); 2].map(|()| vec![0.0; 2 * width * rank]);
        let (mut sums, mut padded) =
            (LaneSums::new(isa, 2 * width, rank), Padded::zeros(width, rank));
        isa.ratio_times_long(model, &mut buffer, &mut sums);
        isa.times_long(&values, &long, &mut sums, width);
        sums.drain_into(&mut totals[0]);
        isa.sparse_times_long::<true>(sparse, &mut padded);
        padded.drain_into(&mut totals[1]);
        isa.sparse_times_long::<false>(sparse, &mut padded);
        padded.drain_into(&mut totals[1][width * rank..]);
        for (totals, c) in totals.iter().flat_map(|all| (0..width * rank).map(move |c| (all, c))) {
            let terms = (0..rows).map(|i| (v(i, c / rank) * l(i, c % rank), p(i, c / rank)));
            assert_close("V' L", isa, totals[width * rank + c], terms.clone().map(|t| t.0).sum());
            assert_close("Q' L", isa, totals[c], terms.map(|t| t.0 / t.1).sum());
        }

        isa.fitted(model, &mut buffer);
        let cells = (0..rows * width).map(|c| (v(c / width, c % width), fitted[c]));
        let observed = cells.filter(|(v, _)| v.is_sign_positive());
        let kl = |(v, p): (f64, f64)| if v > 0.0 { v * (v / p).ln() - v + p } else { p };
        let divergence = isa.loss(Loss::KullbackLeibler, &values, &buffer);
        assert_close("KL", isa, divergence, observed.clone().map(kl).sum());
        let squares = observed.map(|(v, p)| (v - p).powi(2) / 2.0).sum();
        assert_close("F", isa, isa.loss(Loss::Frobenius, &values, &buffer), squares);
    }
}

#[test]
fn every_rank_up_to_thirty_agrees_with_f64() {
    for rank in 1..=30 {
        check_kernels(2, 7, rank, rank as u64);
    }
}

#[test]
fn rows_of_several_blocks_agree_with_f64() {
    for rank in [2, 5, 6, 12, 20] {
        check_kernels(1, 150, rank, rank as u64);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_shape_agrees_with_f64(tiles in 1..5usize, width in 1..70usize, rank in 1..50usize, seed: u64) {
        check_kernels(tiles, width, rank, seed);
    }
}
