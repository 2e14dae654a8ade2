//! Momentum against plain f64 code, its guard, and data that is hard for it.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::method::nmf::solver::{Check, Solver};

const ALGORITHMS: [Algorithm; 4] =
    [Algorithm::Kl, Algorithm::Kl1999, Algorithm::Nsnmf, Algorithm::Hals];

fn accelerated(algorithm: Algorithm, rule: StopRule, max_iterations: usize) -> FitSettings {
    FitSettings { algorithm, accelerated: true, ..settings(rule, max_iterations) }
}

fn product(genes: usize, samples: usize, rank: usize) -> Dense {
    let mut random = random_stream(5, 0, rank);
    let mut factor = |rows| Matrix::from_fn(rows, rank, |_, _| random.random::<f64>().powi(3));
    let whole = factor(genes) * factor(samples).transpose();
    Dense::from_fn(genes, samples, |i, j| whole[(i, j)] as f32)
}

/// Each algorithm on each matrix that it takes, with a rank.
fn hard_cases() -> Vec<(String, Algorithm, Dense, usize)> {
    let tiny_counts = data(120, 15, 0.0).map(|_, value| (value / 300.0).floor());
    let matrices = [
        ("exact low rank", product(80, 14, 3), 3),
        ("needless factors", product(14, 80, 2), 5),
        ("tiny counts", tiny_counts, 4),
        ("half missing", data(90, 20, 0.5), 3),
        ("rank near the samples", data(70, 8, 0.0), 7),
        ("sparse", sparse::scattered(150, 60), 3),
    ];
    let mut cases = Vec::new();
    for (name, values, rank) in matrices {
        for algorithm in ALGORITHMS {
            if algorithm.is_multiplicative() || name != "half missing" {
                cases.push((
                    format!("{}, {name}", algorithm.name()),
                    algorithm,
                    values.clone(),
                    rank,
                ));
            }
        }
    }
    cases
}

fn extrapolated(now: &Matrix, past: &Matrix, weight: f64) -> Matrix {
    now.zip_map(past, |now, past| now * (1.0 + weight * ((now / past).clamp(1.0 / 1.3, 1.3) - 1.0)))
}

fn lifted(now: &Matrix, past: &Matrix, other: &Matrix) -> Matrix {
    let sums = other.row_sum();
    Matrix::from_fn(now.nrows(), now.ncols(), |i, a| {
        let mean = now.row(i).dot(&sums) / now.ncols() as f64;
        let growth = (now[(i, a)] / past[(i, a)] - 1.0).min(1.0);
        now[(i, a)].max(0.2 * growth * mean / sums[a])
    })
}

#[test]
fn momentum_and_lift_agree_with_f64_on_every_instruction_set() {
    const ITERATIONS: usize = 24;
    for (isa, missing) in Isa::available().into_iter().flat_map(|isa| [(isa, 0.0), (isa, 0.2)]) {
        let values = data(75, 11, missing);
        let v = wide(&values);
        let mask = v.map(|x| if x.is_nan() { 0.0 } else { 1.0 });
        let after = |count| {
            fit_on(&values, isa, &Alone, &accelerated(Algorithm::Kl, StopRule::Never, count), 4)
        };
        let start = after(0);
        let (mut w, mut h) = (wide(&start.genes), wide(&start.samples));
        let (mut past_w, mut past_h, mut steps) = (w.clone(), h.clone(), 0.0f64);
        for iteration in 0..ITERATIONS {
            if iteration < 10 {
                steps = 0.0;
            } else if iteration % 10 == 0 {
                (w, h) = (lifted(&w, &past_w, &h), lifted(&h, &past_h, &w));
            }
            let weight = ((steps - 1.0) / (steps + 2.0)).max(0.0);
            let lead_w = extrapolated(&w, &past_w, weight);
            let lead_h = extrapolated(&h, &past_h, weight);
            (past_w, past_h) = (w, h);
            w = reference_update(&v, &lead_w, &lead_h);
            h = reference_update(&v.transpose(), &lead_h, &w);
            let downhill = (&h - &lead_h).component_div(&lead_h).component_mul(&mask.tr_mul(&w));
            steps = if downhill.dot(&(&h - &past_h)) < 0.0 { 0.0 } else { steps + 1.0 };
        }
        let fit = after(ITERATIONS);
        let worst = distance(&fit.genes, &w).max(distance(&fit.samples, &h));
        assert!(worst < 1e-4, "{}, {missing} missing: {worst} off", isa.name());
    }
}

#[test]
fn fit_never_ends_above_a_check_that_it_passed() {
    for (case, algorithm, values, rank) in hard_cases() {
        let after = |count| {
            fit_alone(&values, &accelerated(algorithm, StopRule::Never, count), rank)
                .convergence
                .objective
        };
        let mut passed = after(0);
        for check in (10..=200).step_by(10) {
            let (between, at) = (after(check - 3), after(check));
            assert!(between <= passed && at <= passed, "{case}: {passed}, then {between}, {at}");
            passed = at;
        }
    }
}

#[test]
fn iterations_that_raise_the_objective_are_undone_and_retried() {
    let matrix = StoredMatrix::from_dense(&data(70, 9, 0.0)).unwrap();
    let problem = Problem::load(&matrix, Isa::fastest(), &Alone).unwrap();
    for (algorithm, damage) in ALGORITHMS.into_iter().zip([50.0, f32::NAN, f32::INFINITY, 50.0]) {
        let run = Run { rank: 3, number: 0, threaded: false };
        let mut factors = start::begin(&problem, &accelerated(algorithm, StopRule::Never, 0), run);
        let mut solver = Solver::accelerated(algorithm, &mut factors);
        let mut iterate_and_check = |factors: &mut Factors, damage: f32| {
            (0..10).for_each(|_| solver.iterate(factors));
            factors.short[0] *= damage;
            solver.check(factors, true)
        };
        assert!(matches!(iterate_and_check(&mut factors, 1.0), Check::Kept { .. }));
        let kept = (factors.long.clone(), factors.short.clone());
        assert_eq!(iterate_and_check(&mut factors, damage), Check::Undone);
        assert_eq!(iterate_and_check(&mut factors, damage), Check::Stuck);
        assert!((factors.long.clone(), factors.short.clone()) == kept);
        assert!(matches!(iterate_and_check(&mut factors, 1.0), Check::Kept { .. }));
    }
}

#[test]
fn hard_data_is_fitted_as_well_in_a_third_of_the_iterations() {
    for (case, algorithm, values, rank) in hard_cases() {
        let best_of_seeds = |settings: FitSettings| {
            let of_seed =
                |seed| fit_alone(&values, &FitSettings { seed, ..settings.clone() }, rank);
            (1..=5).map(|seed| of_seed(seed).convergence.objective).fold(f64::NAN, f64::min)
        };
        let start = best_of_seeds(accelerated(algorithm, StopRule::Never, 0));
        let fast = best_of_seeds(accelerated(algorithm, StopRule::Never, 100));
        let plain = best_of_seeds(FitSettings { algorithm, ..settings(StopRule::Never, 300) });
        assert!(fast <= 1.01 * plain + 1e-6 * start, "{case}: {fast}, against {plain}");
    }
}

#[test]
fn default_tolerance_ends_an_ordinary_fit_early_and_near_its_limit() {
    let values = data(200, 20, 0.0);
    for algorithm in ALGORITHMS {
        let rule = StopRule::Objective { tolerance: 1e-6 };
        let [stopped, limit] = [rule, StopRule::Never]
            .map(|rule| fit_alone(&values, &accelerated(algorithm, rule, 2000), 3).convergence);
        assert!(stopped.iterations < 400, "{}: {stopped:?}", algorithm.name());
        assert!(stopped.objective < limit.objective * (1.0 + 1e-4), "{stopped:?}, {limit:?}");
    }
}

#[test]
fn tolerance_of_zero_ends_once_only_rounding_is_left() {
    for algorithm in ALGORITHMS {
        let settings = accelerated(algorithm, StopRule::Objective { tolerance: 0.0 }, 20_000);
        let ending = fit_alone(&data(60, 9, 0.0), &settings, 2).convergence.ending;
        assert_eq!(ending, Ending::StableObjective, "{}", algorithm.name());
    }
}

#[test]
fn blocks_agree_with_each_other_exactly_and_with_one_process_closely() {
    for algorithm in ALGORITHMS {
        for values in [data(300, 20, 0.0), data(20, 300, 0.0), sparse::scattered(301, 90)] {
            // Without a tolerance, a run ends only by undoing iterate_and_checkes.
            let settings = accelerated(algorithm, StopRule::Objective { tolerance: 0.0 }, 5000);
            let alone = fit_alone(&values, &settings, 3).convergence.objective;
            let fits =
                threads::on_each(3, |comm| fit_on(&values, Isa::fastest(), comm, &settings, 3));
            assert!(fits.iter().all(|fit| *fit == fits[0]));
            let gap = (fits[0].convergence.objective / alone - 1.0).abs();
            assert!(gap < 1e-5, "{}: {gap} off", algorithm.name());
        }
    }
}

/// Claims a partner whose every sum is 0.
#[derive(Default)]
struct Counting(AtomicUsize);

impl Comm for Counting {
    fn index(&self) -> usize {
        0
    }

    fn processes(&self) -> usize {
        2
    }

    fn sum(&self, _: &mut [f64]) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    fn gather(&self, bytes: Vec<u8>) -> Vec<Vec<u8>> {
        vec![bytes.clone(), bytes]
    }
}

#[test]
fn iteration_between_checks_is_one_allreduce() {
    for algorithm in [Algorithm::Kl, Algorithm::Hals] {
        let [fewer, more] = [12, 17].map(|count| {
            let comm = Counting::default();
            let settings = accelerated(algorithm, StopRule::Never, count);
            fit_on(&data(128, 9, 0.0), Isa::fastest(), &comm, &settings, 3);
            comm.0.into_inner()
        });
        assert_eq!(more - fewer, 5, "{}", algorithm.name());
    }
}
