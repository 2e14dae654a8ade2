//! The library, through its public names alone.

use bionmf::{Algorithm, DMatrix, Error, Matrix, Nmf};

use crate::support::data::{low_rank, planted, table};
use crate::support::{Run, Table, assert_mentions};

fn narrow(table: &Table) -> DMatrix<f32> {
    table.matrix().map(|value| value as f32)
}

/// Counts in one cell of thirteen.
fn scattered() -> DMatrix<f32> {
    DMatrix::from_fn(
        90,
        70,
        |i, j| if (i + 3 * j) % 13 == 0 { (1 + i * j % 7) as f32 } else { 0.0 },
    )
}

#[test]
fn fit_has_the_digits_of_the_command_line() {
    let (values, counts) = (low_rank(12, 70, 4, 1), scattered());
    let gaps = table(12, 70, |i, j| if (i + j) % 9 == 0 { f64::NAN } else { values[(i, j)] });
    let dense = planted(80, &[4, 4, 4], 1);
    let nmf = || Nmf::new(3).seed(1);
    for (text, nmf, flags) in [
        (&dense, nmf(), ""),
        (&dense, nmf().runs(4).threads(2), "--runs 4"),
        (&dense, nmf().algorithm(Algorithm::Hals).nndsvd(), "--algorithm hals --start nndsvd"),
        (
            &dense,
            nmf().algorithm(Algorithm::Nsnmf).smoothing(0.2),
            "--algorithm nsnmf --smoothing 0.2",
        ),
        (&dense, nmf().acceleration(false), "--acceleration false"),
        (&gaps, nmf().max_iterations(35), "--max-iterations 35"),
        (&table(90, 70, |i, j| counts[(i, j)]), nmf().tolerance(1e-3), "--tolerance 1e-3"),
    ] {
        let run = Run::done(text, &format!("standard-nmf --rank 3 {flags}"));
        let fit = nmf.fit(&Table::parse(text).matrix()).unwrap();
        assert_eq!(fit.w(), &narrow(&run.table("k3/w.tsv")), "{flags}");
        assert_eq!(fit.h(), &narrow(&run.table("k3/h.tsv")), "{flags}");
        assert_eq!(run.summary()["ranks"][0]["objective"], fit.objective(), "{flags}");
    }
}

#[test]
fn error_and_objective_are_those_of_the_factors() {
    let values = low_rank(40, 9, 5, 1);
    let nmf = Nmf::new(2).algorithm(Algorithm::Als);
    let fit = nmf.fit(&values).unwrap();
    let residual = ((fit.w() * fit.h()).cast::<f64>() - &values).norm();
    assert!((fit.relative_error() * values.norm() / residual - 1.0).abs() < 1e-5);
    assert!((2.0 * fit.objective() / residual.powi(2) - 1.0).abs() < 1e-5);
    assert!(fit.converged());
    let cut_short = nmf.max_iterations(3).fit(&values).unwrap();
    assert_eq!((cut_short.iterations(), cut_short.converged()), (3, false));
}

#[test]
fn every_layout_gives_the_same_fit() {
    let (counts, nmf) = (scattered(), Nmf::new(2).max_iterations(50));
    let expected = nmf.fit(&counts).unwrap();
    let by_rows = counts.transpose().map(|count| count as u32);
    assert_eq!(nmf.fit(Matrix::from_rows(90, 70, by_rows.as_slice())).unwrap(), expected);

    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in counts.row_iter() {
        for j in (0..70).filter(|&j| row[j] > 0.0 || j == 5) {
            indices.push(j);
            values.push(row[j]);
        }
        starts.push(values.len());
    }
    let sparse = Matrix::from_sparse_rows(90, 70, &starts, &indices, &values);
    let fit = nmf.fit(sparse).unwrap();
    assert_eq!((fit.w(), fit.h()), (expected.w(), expected.h()));
    assert_eq!(nmf.project(fit.w(), sparse), nmf.project(fit.w(), &counts));
}

#[test]
fn calls_from_many_threads_agree_on_any_number_of_their_own() {
    let (values, nmf) = (low_rank(2500, 9, 4, 1), Nmf::new(3).max_iterations(20));
    let both = |threads| {
        let nmf = nmf.clone().threads(threads);
        let fit = nmf.fit(&values).unwrap();
        (nmf.project(fit.w(), &values).unwrap(), fit)
    };
    let expected = both(1);
    std::thread::scope(|scope| {
        for caller in [0, 1, 2, 3].map(|threads| scope.spawn(move || both(threads))) {
            assert!(caller.join().unwrap() == expected);
        }
    });
    // It can be built only once, and its first use builds it.
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok(), "the global pool was used");
}

#[test]
fn projection_recovers_known_weights_despite_missing_cells() {
    let w = DMatrix::from_fn(60, 3, |i, a| if i % 3 == a { 2.0 + (i % 7) as f32 } else { 0.5 });
    let h = DMatrix::from_row_slice(3, 3, &[5.0, 1.0, 0.0, 2.0, 0.5, 0.0, 1.0, 9.0, 0.0]);
    let mut samples = &w * &h;
    samples.view_mut((10, 1), (25, 1)).fill(f32::NAN);
    for algorithm in [Algorithm::Kl, Algorithm::Hals] {
        let placed = Nmf::new(3).algorithm(algorithm).project(&w, &samples).unwrap();
        assert!((placed.h() - &h).norm() < 1e-5 * h.norm(), "{algorithm:?}: {}", placed.h());
        let errors = placed.relative_errors();
        assert!(placed.converged() && errors[1].unwrap() < 1e-5 && errors[2].is_none());
    }
}

#[test]
fn bad_value_is_refused_with_its_place() {
    let hals = Nmf::new(1).algorithm(Algorithm::Hals);
    let refusal =
        |value| hals.fit(Matrix::from_rows(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, value])).unwrap_err();
    assert_eq!(refusal(-0.3), Error::BadValue { row: 1, column: 2, value: -0.3 });
    for (value, words) in [
        (-0.3, "-0.3 is negative; shift"),
        (f64::INFINITY, "inf is infinite; replace"),
        (1e60, "1e60 is too large"),
        (f64::NAN, "missing, and Hals cannot"),
    ] {
        assert_mentions(&refusal(value).to_string(), &["row 1, column 2", words]);
    }
}

#[test]
fn bad_shape_or_setting_is_refused_with_a_remedy() {
    let (values, one) = (DMatrix::repeat(4, 3, 1f32), Nmf::new(1));
    let sparse =
        |starts, indices| one.fit(Matrix::from_sparse_rows(2, 3, starts, indices, &[1, 2]));
    for (refusal, words) in [
        (one.fit(&DMatrix::<f64>::zeros(0, 3)).err(), "empty: 0 x 3"),
        (one.fit(&DMatrix::<f64>::zeros(4, 3)).err(), "every value is zero"),
        (one.fit(Matrix::from_rows(2, 3, &[1.0; 5])).err(), "5 values, which is not 2 x 3"),
        (sparse(&[0, 2], &[0, 1]).err(), "one more than the 2 rows"),
        (sparse(&[0, 1, 2], &[0]).err(), "each of the 2 values"),
        (sparse(&[0, 1, 2], &[0, 3]).err(), "row 1: its indices"),
        (sparse(&[0, 2, 2], &[1, 1]).err(), "row 0: its indices"),
        (Nmf::new(0).fit(&values).err(), "from 1 to 500"),
        (Nmf::new(3).fit(&values).err(), "it must be below 3"),
        (Nmf::new(1).runs(0).fit(&values).err(), "runs is 0"),
        (Nmf::new(1).nndsvd().runs(2).fit(&values).err(), "every run from nndsvd is the same"),
        (Nmf::new(1).tolerance(f64::NAN).fit(&values).err(), "tolerance is NaN"),
        (one.project(&DMatrix::repeat(5, 1, 1.0), &values).err(), "it must be 4 x 1"),
        (one.project(&DMatrix::repeat(4, 1, -1.0), &values).err(), "W, row 0, column 0: -1"),
    ] {
        assert_mentions(&refusal.expect(words).to_string(), &[words]);
    }
}
