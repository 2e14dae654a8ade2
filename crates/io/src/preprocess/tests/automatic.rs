//! The automatic recipe against a plain calculation.

use rand::RngExt;

use super::*;
use crate::matrix::Storage;
use crate::method::preparation::ValueScale;
use crate::stats::{normal, random_stream};

/// Normal around each gene's own level, which `change` turns into a value.
fn drawn(level: f64, spread: f64, change: impl Fn(f64) -> f64) -> Dense {
    let mut random = random_stream(1, 0, 0);
    let levels: Vec<f64> = (0..400).map(|_| level + spread * normal(&mut random)).collect();
    Dense::from_fn(400, 12, |i, _| change(levels[i] + 0.5 * normal(&mut random)) as f32)
}

fn prepared(
    values: &Dense,
    storage: Storage,
    scale: ValueScale,
    batches: Option<&[usize]>,
) -> Dense {
    let matrix = StoredMatrix::store(values, storage).unwrap();
    let measured = Measured::leniently(&matrix, Some(scale)).unwrap();
    let batches =
        batches.map(|members| BatchColumn { heading: "batch".into(), members: members.to_vec() });
    let prepared = with_scratch(|scratch| measured.prepare(&steps(""), batches.as_ref(), scratch));
    prepared.unwrap().unwrap().matrix.to_dense().unwrap()
}

#[track_caller]
fn assert_close(found: &Dense, expected: &Dense) {
    let pairs = found.values().iter().zip(expected.values());
    let worst = pairs.map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
    assert!(worst < 1e-3, "off by {worst}");
}

#[test]
fn dense_and_sparse_counts_match_the_plain_recipe() {
    let mut random = random_stream(2, 0, 0);
    let counts = Dense::from_fn(60, 9, |i, j| (random.random_range(0..4 + i) / 3 * (1 + j)) as f32);
    let sums = counts.column_sums();
    let mean_sum = sums.iter().sum::<f64>() / 9.0;
    let logs = counts.map(|j, count| (1.0 + count * mean_sum / sums[j] / 5.0).log2());
    let expected = Dense::from_fn(60, 9, |i, j| {
        let mut sorted = logs.row(i).to_vec();
        sorted.sort_by(f32::total_cmp);
        logs[(i, j)].clamp(sorted[1], sorted[7]) - sorted[1]
    });
    for storage in [Storage::Dense, Storage::Sparse] {
        assert_close(&prepared(&counts, storage, ValueScale::Counts, None), &expected);
    }
}

#[test]
fn logarithms_are_prepared_as_their_intensities_are() {
    let of = |change: fn(f64) -> f64, scale| {
        prepared(&drawn(7.0, 2.0, change), Storage::Dense, scale, None)
    };
    assert_close(&of(|x| x, ValueScale::Log2), &of(f64::exp2, ValueScale::Linear));
}

#[test]
fn wild_cell_is_replaced() {
    let logs = drawn(7.0, 2.0, |x| x);
    for wild in [-99.0, 30.0, 3e38] {
        let values =
            Dense::from_fn(400, 12, |i, j| if (i, j) == (5, 3) { wild } else { logs[(i, j)] });
        let found = prepared(&values, Storage::Dense, ValueScale::Log2, None);
        let highest = found.row(5).iter().copied().fold(0.0, f32::max);
        assert!(0.0 < found[(5, 3)] && found[(5, 3)] < highest, "{wild}");
    }
}

#[test]
fn batches_that_differ_only_by_their_effect_come_out_the_same() {
    let first = drawn(7.0, 1.0, f64::exp2);
    let effect = |i: usize, j: usize| if j >= 12 && i.is_multiple_of(2) { 5.0 } else { 1.0 };
    let both = Dense::from_fn(400, 24, |i, j| first[(i, j % 12)] * effect(i, j));
    let batches: Vec<usize> = (0..24).map(|j| j / 12).collect();
    let difference = |batches| {
        let found = prepared(&both, Storage::Dense, ValueScale::Linear, batches);
        let apart =
            |i: usize| (0..12).map(|j| (found[(i, j)] - found[(i, j + 12)]).abs()).sum::<f32>();
        (0..400).map(apart).sum::<f32>()
    };
    assert!(difference(Some(&batches)) < 0.02 * difference(None));
}

#[test]
fn rare_genes_outlast_batches_that_lack_them_by_chance() {
    let mut random = random_stream(3, 0, 0);
    let counts = Dense::from_fn(300, 200, |_, _| f32::from(random.random_bool(0.05)));
    let batches: Vec<usize> = (0..200).map(|j| j % 10).collect();
    let entries = |batches| {
        prepared(&counts, Storage::Sparse, ValueScale::Counts, batches)
            .values()
            .iter()
            .filter(|&&x| x > 0.0)
            .count()
    };
    assert_eq!(entries(Some(&batches)), entries(None));
}
