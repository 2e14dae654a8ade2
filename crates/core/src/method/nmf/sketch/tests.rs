use rand::RngExt;
use rand_distr::Poisson;

use super::*;
use crate::comm::Alone;
use crate::matrix::StoredMatrix;
use crate::method::nmf::{Algorithm, Run, Stop, StopRule, fit};

const GENES: usize = 200;

/// Sample j is of the kind `kind(j)`, in which every tenth gene is eight times as high or more.
fn counts(samples: usize, kind: impl Fn(usize) -> usize) -> StoredMatrix {
    let mut random = random_stream(1, 0, 0);
    let count = |i: usize, j: usize| {
        let mean = if i % 10 == kind(j) { 8.0 + kind(j) as f64 } else { 1.0 };
        random.sample::<f64, _>(Poisson::new(mean).unwrap()) as f32
    };
    StoredMatrix::from_dense(&Dense::from_fn(GENES, samples, count)).unwrap()
}

fn settings() -> FitSettings {
    let stop = Stop { rule: StopRule::Objective { tolerance: 1e-6 }, max_iterations: 2000 };
    FitSettings::new(Algorithm::Hals, stop, 1)
}

fn best_on_sketch(problem: &Problem, rank: usize) -> Fit {
    let sketch = Sketch::of(problem, Sketch::columns_for(rank), false).unwrap();
    let run = |number| {
        sketch.fit(&settings(), Run { rank, number, threaded: false }, |_| Ok(())).unwrap()
    };
    (0..4)
        .map(run)
        .min_by(|a, b| a.convergence.objective.total_cmp(&b.convergence.objective))
        .unwrap()
}

#[test]
fn polished_run_has_the_objective_of_an_exact_fit_whichever_side_is_longer() {
    for (isa, samples) in Isa::available().into_iter().flat_map(|isa| [(isa, 150), (isa, 500)]) {
        let problem = Problem::load(&counts(samples, |j| j % 4), isa, &Alone).unwrap();
        let run = Run { rank: 4, number: 0, threaded: false };
        let exact = fit(&problem, &settings(), run, |_| Ok(())).unwrap().convergence.objective;
        let sketched = best_on_sketch(&problem, 4);
        let finished = polished(&problem, &sketched.genes, &settings(), false);
        // Each fit stops within about ten times its tolerance of the optimum.
        for objective in [sketched.convergence.objective, finished.convergence.objective] {
            assert!((objective / exact - 1.0).abs() < 1e-4, "{samples}: {objective}, not {exact}");
        }
    }
}

#[test]
fn kind_of_three_samples_in_a_thousand_outlasts_the_draw() {
    let matrix = counts(20_000, |j| if j % 333 == 7 { 9 } else { j % 2 });
    let w = best_on_sketch(&Problem::load(&matrix, Isa::fastest(), &Alone).unwrap(), 3).genes;
    let share = |a: usize| w.column(a).skip(9).step_by(10).sum::<f32>();
    // Its own genes hold 17 of 26 parts of its counts, and a tenth of an even profile's.
    assert!((0..3).any(|a| share(a) > 0.5), "{:?}", Vec::from_iter((0..3).map(share)));
}

#[test]
fn exact_product_of_a_lower_rank_is_fitted_with_no_overflow() {
    let values = Dense::from_fn(GENES, 300, |i, j| ((1 + i % 3) * (1 + j % 5)) as f32);
    let problem =
        Problem::load(&StoredMatrix::from_dense(&values).unwrap(), Isa::fastest(), &Alone).unwrap();
    let fit = best_on_sketch(&problem, 6);
    assert!(
        fit.convergence.relative_error < 2e-3 && fit.genes.values().iter().all(|x| x.is_finite())
    );
}
