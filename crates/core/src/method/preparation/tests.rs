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
    Intensities::of(&matrix, scale.into(), &Quantiles::of(&matrix).unwrap()).unwrap()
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
fn only_a_cell_beyond_a_wide_gap_is_wild() {
    let logs = drawn(7.0, 2.0, |x| x);
    let wild =
        |values: &Dense| read(values, Storage::Dense, ValueScale::Log2).wild_cells().unwrap();
    let ribosomal = Dense::from_fn(400, 12, |i, j| logs[(i, j)] + if i == 0 { 20.0 } else { 0.0 });
    assert_eq!([wild(&logs), wild(&with_cell(&logs, 15.0)), wild(&ribosomal)], [[]; 3]);
    for value in [-99.0, 30.0, 3e38] {
        let values = with_cell(&logs, value);
        assert_eq!(wild(&values), [(5, 3, value)]);
    }
}

#[test]
fn absent_genes_leave_a_new_samples_level_as_it_is() {
    let values = Dense::from_fn(50, 4, |i, j| ((1 + i) * (1 + j)) as f32);
    let data = read(&values, Storage::Dense, ValueScale::Linear);
    let (depth, known) = Depth::fit(&data.matrix, data.reading, DepthRule::SumOfRoots).unwrap();
    let part = Dense::from_fn(50, 1, |i, _| if i % 3 == 0 { values[(i, 2)] } else { f32::NAN });
    let part = StoredMatrix::from_dense(&part).unwrap();
    let level = depth.size_factors(&part, &depth.gene_means).unwrap()[0];
    assert!((level / known[2] - 1.0).abs() < 1e-5);
    assert!((known[2] / known[0] - 3.0).abs() < 1e-5);
}
