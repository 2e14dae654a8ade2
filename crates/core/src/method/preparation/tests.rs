use rand::RngExt;

use super::*;
use crate::matrix::{Dense, Storage, StoredMatrix};
use crate::stats::{normal, random_stream};

/// Normal around each gene's own level, which `change` turns into a value.
fn drawn(level: f64, spread: f64, change: impl Fn(f64) -> f64) -> Dense {
    let mut random = random_stream(1, 0, 0);
    let levels: Vec<f64> = (0..400).map(|_| level + spread * normal(&mut random)).collect();
    Dense::from_fn(400, 12, |i, _| change(levels[i] + 0.5 * normal(&mut random)) as f32)
}

fn with_cell(values: &Dense, value: f32) -> Dense {
    Dense::from_fn(values.rows(), values.columns(), |i, j| {
        if (i, j) == (5, 3) { value } else { values[(i, j)] }
    })
}

fn guess(values: &Dense) -> Result<ValueScale, ScaleDoubt> {
    let matrix = StoredMatrix::from_dense(values).unwrap();
    ValueScale::guess(&matrix, &Quantiles::of(&matrix).unwrap()).unwrap()
}

fn read(values: &Dense, storage: Storage, scale: ValueScale) -> Intensities {
    let matrix = StoredMatrix::store(values, storage).unwrap();
    Intensities::of(&matrix, scale, &Quantiles::of(&matrix).unwrap()).unwrap()
}

fn prepared(data: &Intensities, batches: Option<&[usize]>) -> Dense {
    let matrix = &data.matrix;
    let levels = Levels::of(matrix, data.reading, None).unwrap();
    let mut roots = Roots::of(data, &levels.samples, batches);
    let mut all = vec![0.0; matrix.rows() * matrix.columns()];
    let place = |gene: usize, values: &[_]| {
        let limits = roots.take(values, None);
        for entry in roots.above_floor(limits) {
            all[gene * matrix.columns() + entry.column as usize] = entry.value;
        }
        Ok(())
    };
    data.reading.scan_values(matrix, 0..matrix.rows(), place).unwrap();
    Dense::new(matrix.columns(), all)
}

#[track_caller]
fn assert_close(found: &Dense, expected: &Dense) {
    let pairs = found.values().iter().zip(expected.values());
    let worst = pairs.map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
    assert!(worst < 1e-3, "off by {worst}");
}

#[test]
fn usual_kinds_of_data_are_told_apart_even_with_a_wild_cell() {
    use ValueScale::{Counts, Linear, Log2};
    for (kind, values, scale) in [
        ("arrays", drawn(7.0, 2.0, f64::exp2), Linear),
        ("their logarithms", drawn(7.0, 2.0, |x| x), Log2),
        ("proteomics", drawn(26.0, 3.0, |x| x), Log2),
        ("log ratios", drawn(0.0, 0.2, |x| x), Log2),
        ("ratios", drawn(0.0, 1.5, f64::exp2), Linear),
        ("less a background", drawn(7.0, 2.0, |x| x.exp2() - 30.0), Linear),
        (
            "whole, with 0 for missing",
            drawn(24.0, 2.0, |x| if x < 22.0 { 0.0 } else { x.exp2().round() }),
            Linear,
        ),
        ("shares", drawn(0.0, 2.0, |x| 1.0 / (1.0 + x.exp())), Linear),
        ("logarithms with a code", drawn(7.0, 2.0, |x| if x < 4.0 { -999.0 } else { x }), Log2),
        ("narrow ratios", drawn(0.0, 0.1, f64::exp2), Linear),
        (
            "even logarithms, a few raised",
            drawn(8.0, 0.0, |x| if x > 8.9 { x + 3.0 } else { x }),
            Log2,
        ),
        ("counts", drawn(3.0, 3.0, |x| x.exp2().floor()), Counts),
        ("log2 of counts + 1", drawn(3.0, 3.0, |x| (x.exp2().floor() + 1.0).log2()), Log2),
    ] {
        assert_eq!(guess(&values), Ok(scale), "{kind}");
        assert_eq!(guess(&with_cell(&values, 1e8)), Ok(scale), "{kind}, with a wild cell");
    }
}

#[test]
fn scale_that_cannot_be_told_is_not_guessed() {
    assert_eq!(guess(&drawn(0.0, 300.0, |x| x)), Err(ScaleDoubt::LargeOfBothSigns));
    let logs = drawn(7.0, 2.0, |x| x);
    let mixed =
        Dense::from_fn(400, 12, |i, j| if j < 4 { logs[(i, j)] } else { logs[(i, j)].exp2() });
    assert!(matches!(guess(&mixed), Err(ScaleDoubt::Mixed { logs: 0, intensities: 4.. })));
}

#[test]
fn dense_and_sparse_counts_match_the_plain_recipe() {
    let mut random = random_stream(2, 0, 0);
    let counts = Dense::from_fn(60, 9, |i, j| (random.random_range(0..4 + i) / 3 * (1 + j)) as f32);
    let sums = counts.column_sums();
    let mean_sum = sums.iter().sum::<f64>() / 9.0;
    let roots = counts.map(|j, count| (count * mean_sum / sums[j]).sqrt());
    let expected = Dense::from_fn(60, 9, |i, j| {
        let mut sorted = roots.row(i).to_vec();
        sorted.sort_by(f32::total_cmp);
        roots[(i, j)].clamp(sorted[1], sorted[7]) - sorted[1]
    });
    for storage in [Storage::Dense, Storage::Sparse] {
        assert_close(&prepared(&read(&counts, storage, ValueScale::Counts), None), &expected);
    }
}

#[test]
fn logarithms_are_prepared_as_their_intensities_are() {
    let of = |change: fn(f64) -> f64, scale| {
        prepared(&read(&drawn(7.0, 2.0, change), Storage::Dense, scale), None)
    };
    assert_close(&of(|x| x, ValueScale::Log2), &of(f64::exp2, ValueScale::Linear));
}

#[test]
fn only_a_cell_beyond_a_wide_gap_is_wild() {
    let logs = drawn(7.0, 2.0, |x| x);
    let wild =
        |values: &Dense| read(values, Storage::Dense, ValueScale::Log2).wild_cells().unwrap();
    let ribosomal = Dense::from_fn(400, 12, |i, j| logs[(i, j)] + if i == 0 { 20.0 } else { 0.0 });
    assert_eq!([wild(&logs), wild(&with_cell(&logs, 15.0)), wild(&ribosomal)], [[]; 3]);
    for value in [-99.0, 30.0, 3e38] {
        let values = with_cell(&logs, value);
        assert_eq!(wild(&values), [(5, 3, value)]);
        let found = prepared(&read(&values, Storage::Dense, ValueScale::Log2), None);
        assert!(found.values().iter().all(|value| (0.0..200.0).contains(value)), "{value}");
    }
}

#[test]
fn absent_genes_leave_a_new_samples_level_as_it_is() {
    let values = Dense::from_fn(50, 4, |i, j| ((1 + i) * (1 + j)) as f32);
    let data = read(&values, Storage::Dense, ValueScale::Linear);
    let known = Levels::of(&data.matrix, data.reading, None).unwrap();
    let part = Dense::from_fn(50, 1, |i, _| if i % 3 == 0 { values[(i, 2)] } else { f32::NAN });
    let part = StoredMatrix::from_dense(&part).unwrap();
    let level = Levels::of(&part, data.reading, Some(&known.gene_means)).unwrap().samples[0];
    assert!((level / known.samples[2] - 1.0).abs() < 1e-5);
    assert!((known.samples[2] / known.samples[0] - 3.0).abs() < 1e-5);
}

#[test]
fn batches_that_differ_only_by_their_effect_come_out_the_same() {
    let first = drawn(7.0, 1.0, f64::exp2);
    let effect = |i: usize, j: usize| if j >= 12 && i.is_multiple_of(2) { 5.0 } else { 1.0 };
    let both = Dense::from_fn(400, 24, |i, j| first[(i, j % 12)] * effect(i, j));
    let batches: Vec<usize> = (0..24).map(|j| j / 12).collect();
    let data = read(&both, Storage::Dense, ValueScale::Linear);
    let difference = |batches| {
        let found = prepared(&data, batches);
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
    let data = read(&counts, Storage::Sparse, ValueScale::Counts);
    let entries = |batches| prepared(&data, batches).values().iter().filter(|&&x| x > 0.0).count();
    assert_eq!(entries(Some(&batches)), entries(None));
}
