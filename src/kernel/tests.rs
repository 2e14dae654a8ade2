//! Every kernel, on every instruction set of this machine, against loops in f64.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

fn at(strips: &[Strip], width: usize, i: usize, j: usize) -> f64 {
    f64::from(strips[i / TILE_ROWS * width + j].0[i % TILE_ROWS])
}

/// Sums of up to 128 positive terms, each a few roundings off, stay within this.
fn assert_close(what: &str, isa: Isa, got: f64, expected: f64) {
    assert!(
        (got - expected).abs() <= 4e-6 * expected,
        "{what} on {}: {got}, not {expected}",
        isa.name()
    );
}

fn check_kernels(tiles: usize, width: usize, rank: usize, seed: u64) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut positive = move || 10f32.powf(random.random_range(-3.0..2.0));
    let short: Vec<f32> = (0..width * rank).map(|_| positive()).collect();
    let mut strips = |count: usize, special: fn(f32) -> f32| -> Vec<Strip> {
        (0..count).map(|_| Strip(std::array::from_fn(|_| special(positive())))).collect()
    };
    let long = strips(tiles * rank, |x| x);
    let values = strips(tiles * width, |x| {
        if x < 0.003 {
            MISSING
        } else if x < 0.01 {
            0.0
        } else {
            x
        }
    });
    let model = Model { values: &values, long: &long, short: &short, rank };

    let rows = tiles * TILE_ROWS;
    let (v, l) = (|i, j| at(&values, width, i, j), |i, a| at(&long, rank, i, a));
    let s = |j: usize, a: usize| f64::from(short[j * rank + a]);
    let fitted: Vec<f64> = (0..rows * width)
        .map(|c| (0..rank).map(|a| l(c / width, a) * s(c % width, a)).sum())
        .collect();
    let p = |i: usize, j: usize| fitted[i * width + j];

    for isa in Isa::available() {
        let (mut buffer, mut plain, mut ratio) = (values.clone(), long.clone(), long.clone());
        isa.times_short(&values, &short, rank, &mut plain);
        isa.ratio_times_short(model, &Relative::of(&short, rank), &mut buffer, &mut ratio);
        for (i, a) in (0..rows * rank).map(|c| (c / rank, c % rank)) {
            let terms = (0..width).map(|j| (v(i, j) * s(j, a), p(i, j)));
            assert_close("V S", isa, at(&plain, rank, i, a), terms.clone().map(|t| t.0).sum());
            assert_close("Q S", isa, at(&ratio, rank, i, a), terms.map(|t| t.0 / t.1).sum());
        }

        let (mut sums, mut totals) =
            (LaneSums::new(isa, 2 * width, rank), vec![0.0; 2 * width * rank]);
        isa.ratio_times_long(model, &mut buffer, &mut sums);
        isa.times_long(&values, &long, &mut sums, width);
        sums.drain_into(&mut totals);
        for c in 0..width * rank {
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

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_shape_agrees_with_f64(tiles in 1..5usize, width in 1..70usize, rank in 1..50usize, seed: u64) {
        check_kernels(tiles, width, rank, seed);
    }
}
