//! Each step against a hand calculation.

mod automatic;

use super::*;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};

const NA: f32 = f32::NAN;

fn steps(options: &str) -> Steps {
    let pairs = options.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    let given = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    Steps::declare(true).parse(&given).unwrap()
}

fn stored<const N: usize>(rows: &[[f32; N]]) -> StoredMatrix {
    StoredMatrix::from_dense(&Dense::new(N, rows.concat())).unwrap()
}

fn with_scratch<T>(work: impl FnOnce(Scratch) -> T) -> T {
    work(Scratch { folder: &std::env::temp_dir(), control: &Control::default() })
}

fn prepare<const N: usize>(rows: &[[f32; N]], options: &str) -> Result<Prepared> {
    with_scratch(|scratch| steps(options).apply(&stored(rows), scratch))
}

#[track_caller]
fn assert_values<const N: usize>(matrix: &StoredMatrix, expected: &[[f32; N]]) {
    let (got, expected) = (matrix.to_dense().unwrap(), expected.concat());
    let same =
        |(a, b): (&f32, &f32)| a.is_nan() && b.is_nan() || (a - b).abs() <= 1e-6 * (1.0 + b.abs());
    assert!(
        got.values().len() == expected.len() && got.values().iter().zip(&expected).all(same),
        "{got:?}"
    );
}

#[test]
fn each_normalisation_matches_a_hand_calculation() {
    let (half, rows) = (0.5f32.sqrt(), [[1.0, 2.0, 6.0], [3.0, 10.0, 2.0]]);
    let (a, b) = (7f32.sqrt(), 19f32.sqrt());
    // Divided by the means 2, 6 and 4, the first row is 1/2, 1/3, 3/2: in 18ths, -5, -8, 13 off its mean.
    let c = 258f32.sqrt();
    for (name, expected) in [
        ("centre", [[-3.0, -2.0, 2.0], [-1.0, 6.0, -2.0]]),
        ("centre-rows", [[-2.0, -1.0, 3.0], [-2.0, 5.0, -3.0]]),
        ("centre-columns", [[-1.0, -4.0, 2.0], [1.0, 4.0, -2.0]]),
        ("centre-rows-columns", [[0.0, -3.0, 3.0], [0.0, 3.0, -3.0]]),
        ("standardise-rows", [[-2.0 / a, -1.0 / a, 3.0 / a], [-2.0 / b, 5.0 / b, -3.0 / b]]),
        ("standardise-columns", [[-half, -half, half], [half, half, -half]]),
        (
            "scale-columns-normalise-rows",
            [[-5.0 / c, -8.0 / c, 13.0 / c], [5.0 / c, 8.0 / c, -13.0 / c]],
        ),
    ] {
        let prepared =
            prepare(&rows, &format!("normalise={name} makePositive=exponentiate")).unwrap();
        assert_values(&prepared.matrix, &expected.map(|row| row.map(f32::exp)));
        assert_values(&prepared.unnormalised, &rows);
    }
}

#[test]
fn each_way_to_make_positive_keeps_missing_cells_and_labels() {
    let rows = [[1.0, -2.0], [NA, 3.0]];
    let made = |way: &str| prepare(&rows, &format!("makePositive={way}")).unwrap().matrix;
    assert_values(&made("subtract-min"), &[[3.0, 0.0], [NA, 5.0]]);
    assert_values(&made("fold-rows"), &[[1.0, 0.0], [0.0, 2.0], [NA, 3.0], [NA, 0.0]]);
    assert_values(&made("fold-columns"), &[[1.0, 0.0, 0.0, 2.0], [NA, NA, 3.0, 0.0]]);
    assert_eq!(
        made("fold-rows").names().unwrap().genes,
        ["row1_up", "row1_down", "row2_up", "row2_down"]
    );
    assert_values(
        &prepare(&[[1.0, 2.0]], "makePositive=exponentiate").unwrap().matrix,
        &[[1.0, 2.0]],
    );
}

#[test]
fn steps_run_in_their_order() {
    // In counts per million the second gene is constant, though its raw counts vary most.
    let samples = [[1.0, 500_000.0, 499_999.0], [14.0, 1e6, 999_986.0]];
    let prepared = prepare(&samples, "transpose=1 cpm=1 log2=1 topGenes=2").unwrap();
    assert_values(&prepared.matrix, &[[1.0, 3.0], [500_000f32.log2(), 499_994f32.log2()]]);
    assert_eq!(prepared.matrix.names().unwrap().genes, ["column1", "column3"]);
    assert_eq!(prepared.done.len(), 4);
}

#[test]
fn transposing_in_bands_loses_nothing() {
    let dense = Dense::from_fn(2100, 2050, |i, j| (i * 2050 + j) as f32);
    let turned =
        with_scratch(|scratch| transposed(&StoredMatrix::from_dense(&dense).unwrap(), scratch));
    assert!(
        turned.unwrap().to_dense().unwrap() == Dense::from_fn(2050, 2100, |j, i| dense[(i, j)])
    );
}

#[test]
fn sample_of_mean_zero_cannot_be_scaled() {
    let error = prepare(&[[1.0, 1.0], [2.0, -1.0]], "normalise=scale-columns-normalise-rows")
        .err()
        .unwrap();
    assert!(error.message.contains("\"column2\" has mean 0"), "{error}");
}

#[test]
fn new_samples_get_the_genes_statistics_of_the_first() {
    let first = [[1.0, 3.0], [5.0, 5.0], [10.0, 20.0], [0.0, 8.0]];
    let recipe = prepare(&first, "topGenes=3 normalise=centre-rows makePositive=subtract-min")
        .unwrap()
        .recipe;
    let new = stored(&[[9.0, 19.0], [4.0, 2.0]]);
    let repeated = with_scratch(|scratch| {
        recipe.repeat(&new, &[Some(1), Some(0), None], None, scratch).and_then(|new| {
            let values = new.values(None, scratch)?;
            Ok(new.prepared(values))
        })
    })
    .unwrap();
    assert_values(&repeated.matrix, &[[7.0, 5.0], [0.0, 9.0], [NA, NA]]);
    assert!(repeated.warnings[0].contains("Raised 1 value"));
}

#[test]
fn foreseen_shape_is_the_one_that_comes() {
    let rows = [[1.0, -2.0, 3.0], [4.0, 5.0, -6.0], [-1.0, 1.0, 9.0], [2.0, -7.0, 1.0]];
    for options in [
        "transpose=1 makePositive=fold-rows",
        "topGenes=2 makePositive=fold-columns",
        "topGenes=9 makePositive=subtract-min",
    ] {
        let foreseen = steps(options).foresee(stored(&rows).description()).unwrap();
        let matrix = prepare(&rows, options).unwrap().matrix;
        assert_eq!(
            (foreseen.rows, foreseen.columns),
            (matrix.rows(), matrix.columns()),
            "{options}"
        );
    }
}
