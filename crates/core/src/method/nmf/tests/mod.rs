//! The solvers against plain f64 code, and the promises of repeatability.

use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::*;
use crate::comm::{Alone, Comm, threads};
use crate::control::Control;
use crate::executor::{Executor, SharedMatrix, unit_kind};
use crate::kernel::Isa;
use crate::matrix::{Dense, StoredMatrix};
use crate::stats::random_stream;

mod accelerated;
mod penalties;
mod reference;
mod sparse;

type Matrix = DMatrix<f64>;

/// Log-normal values, with some zeros and the given share of missing cells.
fn data(genes: usize, samples: usize, missing: f64) -> Dense {
    let mut random = random_stream(7, 0, genes * samples);
    Dense::from_fn(genes, samples, |i, j| match random.random::<f64>() {
        _ if i == 0 || j == 0 => 50.0,
        chance if chance < missing => f32::NAN,
        chance if chance > 0.9 => 0.0,
        _ => 100.0 * random.random_range(-2.0..2.0f32).exp(),
    })
}

fn settings(rule: StopRule, max_iterations: usize) -> FitSettings {
    let stop = Stop { rule, max_iterations };
    FitSettings {
        accelerated: false,
        smoothing: 0.5,
        scaling: Scaling::Raw,
        ..FitSettings::new(Algorithm::Kl, stop, 3)
    }
}

fn fit_on(values: &Dense, isa: Isa, comm: &dyn Comm, settings: &FitSettings, rank: usize) -> Fit {
    let problem = Problem::load(&StoredMatrix::from_dense(values).unwrap(), isa, comm).unwrap();
    fit(&problem, settings, Run { rank, number: 0, threaded: false }, |_| Ok(())).unwrap()
}

fn fit_alone(values: &Dense, settings: &FitSettings, rank: usize) -> Fit {
    fit_on(values, Isa::fastest(), &Alone, settings, rank)
}

fn wide(dense: &Dense) -> Matrix {
    Matrix::from_fn(dense.rows(), dense.columns(), |i, j| dense[(i, j)].into())
}

fn distance(got: &Dense, expected: &Matrix) -> f64 {
    (wide(got) - expected).norm() / expected.norm()
}

/// One KL update of `a` in v ~ a b'.
fn reference_update(v: &Matrix, a: &Matrix, b: &Matrix) -> Matrix {
    let mask = v.map(|x| if x.is_nan() { 0.0 } else { 1.0 });
    let ratio = v.zip_map(&(a * b.transpose()), |v, p| if v > 0.0 { v / p } else { 0.0 });
    a.component_mul(&(ratio * b)).component_div(&(mask * b))
}

fn check_against_reference(genes: usize, samples: usize, rank: usize, missing: f64) {
    const ITERATIONS: usize = 20;
    let values = data(genes, samples, missing);
    let v = wide(&values);
    for isa in Isa::available() {
        let start = fit_on(&values, isa, &Alone, &settings(StopRule::Never, 0), rank);
        let (mut w, mut h) = (wide(&start.genes), wide(&start.samples));
        for _ in 0..ITERATIONS {
            if genes < samples {
                h = reference_update(&v.transpose(), &h, &w);
            }
            w = reference_update(&v, &w, &h);
            if genes >= samples {
                h = reference_update(&v.transpose(), &h, &w);
            }
        }
        let fit = fit_on(&values, isa, &Alone, &settings(StopRule::Never, ITERATIONS), rank);
        let case = format!("{genes} x {samples}, rank {rank}, {missing} missing, {}", isa.name());
        // Each iteration adds a few roundings of 6e-8, and may double those before it.
        let worst = distance(&fit.genes, &w).max(distance(&fit.samples, &h));
        assert!(worst < 1e-5, "{case}: factors are {worst} off");

        let fitted = w * h.transpose();
        let cells = || v.iter().zip(&fitted).filter(|(v, _)| !v.is_nan());
        let kl: f64 =
            cells().map(|(&v, &p)| if v > 0.0 { v * (v / p).ln() - v + p } else { p }).sum();
        let squares: f64 = cells().map(|(v, p)| (v - p).powi(2)).sum();
        let error = (squares / cells().map(|(v, _)| v * v).sum::<f64>()).sqrt();
        assert!(
            (fit.convergence.objective - kl).abs() < 1e-5 * kl + 1e-6,
            "{case}: {:?}, not {kl}",
            fit.convergence
        );
        assert!(
            (fit.convergence.relative_error - error).abs() < 1e-5,
            "{case}: {:?}, not {error}",
            fit.convergence
        );
    }
}

#[test]
fn awkward_shapes_agree_with_f64_on_every_instruction_set() {
    for (genes, samples, rank) in [
        (2, 2, 1),
        (31, 3, 2),
        (32, 32, 3),
        (33, 7, 5),
        (129, 13, 12),
        (1025, 14, 13),
        (5, 1030, 4),
        (47, 161, 25),
        (2100, 45, 41),
    ] {
        check_against_reference(genes, samples, rank, 0.0);
        check_against_reference(genes, samples, rank, 0.2);
    }
}

/// Each algorithm with each share of missing cells that it takes.
fn every_algorithm() -> impl Iterator<Item = (Algorithm, f64)> {
    let masked = Algorithm::ALL.into_iter().filter(|algorithm| algorithm.is_multiplicative());
    Algorithm::ALL
        .into_iter()
        .map(|algorithm| (algorithm, 0.0))
        .chain(masked.map(|algorithm| (algorithm, 0.2)))
}

#[test]
fn objective_never_rises() {
    // Rescaling W without H, as the other two do, may raise it.
    for (algorithm, missing) in
        every_algorithm().filter(|(a, _)| !["nsnmf", "kl-1999"].contains(&a.name()))
    {
        let values = data(90, 12, missing);
        let after = |count| {
            fit_alone(&values, &FitSettings { algorithm, ..settings(StopRule::Never, count) }, 4)
                .convergence
                .objective
        };
        let objectives: Vec<f64> = (0..40).map(after).collect();
        let falls = objectives.is_sorted_by(|before, after| *after <= before * (1.0 + 1e-6));
        assert!(
            falls && objectives[39] < 0.8 * objectives[0],
            "{}: {objectives:?}",
            algorithm.name()
        );
    }
}

#[test]
fn blocks_agree_with_one_process_to_rounding() {
    for ((algorithm, missing), (genes, samples, processes)) in every_algorithm()
        .flat_map(|case| [(300, 20, 2), (20, 300, 3), (40, 9, 4)].map(|shape| (case, shape)))
    {
        let values = data(genes, samples, missing);
        for (rule, start) in [
            (StopRule::Never, Start::Random),
            (StopRule::Connectivity { checks: 2 }, Start::Random),
            (StopRule::Objective { tolerance: 1e-2 }, Start::Nndsvd(Zeros::Random)),
        ] {
            let settings =
                FitSettings { algorithm, start, scaling: Scaling::UnitSum, ..settings(rule, 100) };
            let alone = fit_alone(&values, &settings, 3);
            let fits = threads::on_each(processes, |comm| {
                fit_on(&values, Isa::fastest(), comm, &settings, 3)
            });
            assert!(fits.iter().all(|fit| *fit == fits[0]));
            assert_eq!(fits[0].convergence.iterations, alone.convergence.iterations);
            let worst = distance(&fits[0].genes, &wide(&alone.genes))
                .max(distance(&fits[0].samples, &wide(&alone.samples)));
            assert!(
                worst < 1e-4,
                "{}, {genes} x {samples}, {rule:?}: {worst} off",
                algorithm.name()
            );
        }
    }
}

#[test]
fn threads_and_split_never_change_a_bit() {
    let matrix = StoredMatrix::from_dense(&data(3500, 9, 0.0)).unwrap();
    let survey = |split, executor: Executor| {
        let survey = Survey {
            matrix: SharedMatrix::new(&matrix, executor.team, &std::env::temp_dir()).unwrap(),
            settings: FitSettings { accelerated: true, ..settings(StopRule::Never, 30) },
            isa: Isa::fastest(),
            split,
            keep: Keep { w: false, factors: true, genes: None },
            resample: Resample::None,
        };
        let fits = |rank: RankSurvey| {
            (rank.best_run, Vec::from_iter(rank.runs.into_iter().map(|run| run.fit)))
        };
        Vec::from_iter(
            survey.run(&[2, 3], 4, executor, &Control::default()).unwrap().into_iter().map(fits),
        )
    };
    let results =
        [(1, Split::Runs), (3, Split::Runs), (3, Split::Blocks)].map(|(threads, split)| {
            Executor::alone(threads, unit_kind::<Runs>(), |executor| survey(split, executor))
        });
    assert!(results[0] == results[1] && results[0] == results[2]);
    assert!(results[0][0].1[0] != results[0][0].1[1], "runs start apart");
}

#[test]
fn empty_gene_and_sample_change_nothing_else() {
    let values = data(40, 6, 0.0);
    let padded = Dense::from_fn(41, 7, |i, j| match (i, j) {
        (3, 0) | (0, 2) => f32::NAN,
        (3, _) | (_, 2) => 0.0,
        _ => values[(i - usize::from(i > 3), j - usize::from(j > 2))],
    });
    let [plain, padded] =
        [&values, &padded].map(|values| fit_alone(values, &settings(StopRule::Never, 30), 2));
    assert_eq!((padded.genes.row(3), padded.samples.row(2)), (&[0.0; 2][..], &[0.0; 2][..]));
    assert_eq!(
        (padded.genes.row(40), padded.samples.row(6)),
        (plain.genes.row(39), plain.samples.row(5))
    );
    assert_eq!(padded.clusters()[2], None);
}

#[test]
fn negative_value_is_refused() {
    let matrix = StoredMatrix::from_dense(&Dense::new(2, vec![1.0, 2.0, -0.5, 4.0])).unwrap();
    let error = Problem::load(&matrix, Isa::fastest(), &Alone).err().unwrap();
    assert!(error.message.starts_with("-0.5 is negative"), "{error}");
}

#[test]
fn connectivity_stops_at_420_iterations_at_the_earliest() {
    let blocks = Dense::from_fn(40, 6, |i, j| if (i < 20) == (j < 3) { 100.0 } else { 0.0 });
    let Convergence { iterations, ending, .. } =
        fit_alone(&blocks, &settings(StopRule::Connectivity { checks: 40 }, 2000), 2).convergence;
    assert_eq!((iterations, ending), (420, Ending::StableClusters));
}

#[test]
fn long_run_on_sparse_data_breeds_no_denormal() {
    let blocks = Dense::from_fn(64, 8, |i, j| if i % 4 == j % 4 { 1.0 + i as f32 } else { 1e-30 });
    for accelerated in [false, true] {
        let fit =
            fit_alone(&blocks, &FitSettings { accelerated, ..settings(StopRule::Never, 1000) }, 6);
        assert!(fit.genes.values().iter().chain(fit.samples.values()).all(|x| (x * x).is_normal()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_shape_agrees_with_f64(genes in 2..150usize, samples in 2..150usize, rank in 1..20usize, masked: bool) {
        check_against_reference(genes, samples, rank.min(genes.min(samples) - 1), if masked { 0.1 } else { 0.0 });
    }

    #[test]
    fn units_change_neither_clusters_nor_error(exponent in -25..25i32) {
        let values = data(60, 10, 0.0);
        let settings = FitSettings { scaling: Scaling::UnitSum, ..settings(StopRule::Never, 50) };
        let plain = fit_alone(&values, &settings, 3);
        let scaled = fit_alone(&values.map(|_, x| x * 10f64.powi(exponent)), &settings, 3);
        prop_assert_eq!(scaled.clusters(), plain.clusters());
        prop_assert!((scaled.convergence.relative_error - plain.convergence.relative_error).abs() < 1e-6);
    }
}
