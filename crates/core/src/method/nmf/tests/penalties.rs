//! Penalised fits against plain f64 code, in the units of the data.

use super::reference::best_subset;
use super::*;
use crate::kernel::Loss;

const RANK: usize = 3;
const SHAPES: [(usize, usize); 2] = [(70, 19), (19, 70)];
/// All four differ, so that a swap would show. Each is a few percent of the objective on `data`.
const PENALTIES: Penalties =
    Penalties { w: Penalty { l1: 30.0, l2: 2.0 }, h: Penalty { l1: 10.0, l2: 5.0 } };

/// Gives each algorithm that takes penalties, with each share of missing cells and each shape.
fn cases() -> impl Iterator<Item = (Algorithm, Dense)> {
    let algorithms = every_algorithm().filter(|(algorithm, _)| algorithm.takes_penalties());
    algorithms.flat_map(|(algorithm, missing)| {
        SHAPES.map(|(genes, samples)| (algorithm, data(genes, samples, missing)))
    })
}

/// It asks for unit sums, which a penalised fit must ignore.
fn penalised(algorithm: Algorithm, iterations: usize) -> FitSettings {
    let plain = settings(StopRule::Never, iterations);
    FitSettings { algorithm, penalties: PENALTIES, scaling: Scaling::UnitSum, ..plain }
}

/// Gives a b' - v, with 0 in the missing cells.
fn residual(v: &Matrix, a: &Matrix, b: &Matrix) -> Matrix {
    (a * b.transpose() - v).map(|cell| if cell.is_nan() { 0.0 } else { cell })
}

fn objective(v: &Matrix, w: &Matrix, h: &Matrix) -> f64 {
    let cost = |x: &Matrix, Penalty { l1, l2 }| l1 * x.sum() + l2 * x.norm_squared() / 2.0;
    residual(v, w, h).norm_squared() / 2.0
        + v.ncols() as f64 * cost(w, PENALTIES.w)
        + v.nrows() as f64 * cost(h, PENALTIES.h)
}

/// Gives the objective's gradient for `a` in v ~ a b'.
fn gradient(v: &Matrix, a: &Matrix, b: &Matrix, Penalty { l1, l2 }: Penalty) -> Matrix {
    residual(v, a, b) * b + a.map(|entry| b.nrows() as f64 * (l1 + l2 * entry))
}

/// Does one update of `a` in v ~ a b', exactly or multiplicatively.
fn update(is_exact: bool, v: &Matrix, a: &Matrix, b: &Matrix, penalty: Penalty) -> Matrix {
    let products = v.map(|cell| cell.max(0.0)) * b;
    if !is_exact {
        return a.component_mul(&products).component_div(&(gradient(v, a, b, penalty) + &products));
    }
    let count = b.nrows() as f64;
    let gram = b.tr_mul(b) + Matrix::identity(RANK, RANK) * (count * penalty.l2);
    let products = products.add_scalar(-count * penalty.l1);
    let rows = products.row_iter().map(|row| best_subset(&gram, &row.transpose()).transpose());
    Matrix::from_rows(&Vec::from_iter(rows))
}

#[test]
fn first_iterations_agree_with_f64() {
    const ITERATIONS: usize = 5;
    let has_reference = |algorithm| [Algorithm::Frobenius, Algorithm::Als].contains(&algorithm);
    for (algorithm, values) in cases().filter(|case| has_reference(case.0)) {
        let (v, is_exact) = (wide(&values), algorithm == Algorithm::Als);
        let start = fit_alone(&values, &penalised(algorithm, 0), RANK);
        let (mut w, mut h) = (wide(&start.genes), wide(&start.samples));
        for _ in 0..ITERATIONS {
            if v.nrows() < v.ncols() {
                h = update(is_exact, &v.transpose(), &h, &w, PENALTIES.h);
            }
            w = update(is_exact, &v, &w, &h, PENALTIES.w);
            if v.nrows() >= v.ncols() {
                h = update(is_exact, &v.transpose(), &h, &w, PENALTIES.h);
            }
        }
        // The fit ends by balancing its factors, which leaves only their product as it was.
        let expected = w * h.transpose();
        for isa in Isa::available() {
            let fit = fit_on(&values, isa, &Alone, &penalised(algorithm, ITERATIONS), RANK);
            let product = wide(&fit.genes) * wide(&fit.samples).transpose();
            let off = (product - &expected).norm() / expected.norm();
            // The exact solver magnifies f32's 6e-8 by the condition number of the Gram matrix.
            assert!(off < 1e-4, "{algorithm:?}, {:?}, {}: {off} off", v.shape(), isa.name());
        }
    }
}

#[test]
fn reported_objective_is_that_of_the_reported_factors_and_never_rises() {
    for (algorithm, values) in cases() {
        let v = wide(&values);
        let mut before = f64::INFINITY;
        for iterations in 0..25 {
            let fit = fit_alone(&values, &penalised(algorithm, iterations), RANK);
            let expected = objective(&v, &wide(&fit.genes), &wide(&fit.samples));
            let case = format!("{algorithm:?}, {:?}, {iterations} iterations", v.shape());
            // Each term is a few roundings of 6e-8 off.
            let off = (fit.convergence.objective / expected - 1.0).abs();
            assert!(off < 1e-6, "{case}: {off} off");
            assert!(expected <= before * (1.0 + 1e-6), "{case}: {before} rose to {expected}");
            before = expected;
        }
    }
}

/// At a minimum no gradient is negative, and that of each positive entry is 0.
#[test]
fn long_fit_meets_the_karush_kuhn_tucker_conditions() {
    for (algorithm, values) in cases() {
        let v = wide(&values);
        let iterations = if algorithm.is_multiplicative() { 20_000 } else { 1000 };
        let settings = FitSettings { accelerated: true, ..penalised(algorithm, iterations) };
        let fit = fit_alone(&values, &settings, RANK);
        let (w, h) = (wide(&fit.genes), wide(&fit.samples));
        for (v, a, b, penalty) in [(&v, &w, &h, PENALTIES.w), (&v.transpose(), &h, &w, PENALTIES.h)]
        {
            // A step of each entry to its own minimum is 0 exactly where both conditions hold.
            let mut step = gradient(v, a, b, penalty);
            for (mut column, other) in step.column_iter_mut().zip(b.column_iter()) {
                column /= other.norm_squared() + b.nrows() as f64 * penalty.l2;
            }
            let worst = step.zip_map(a, f64::min).amax() / a.max();
            // The guard of momentum sees the objective to f32's 6e-8, and so the factors to its root.
            assert!(worst < 3e-4, "{algorithm:?}, {:?}: {worst}", v.shape());
            assert!(a.min() < 1e-6 * a.max(), "{algorithm:?}: no bound is met");
        }
    }
}

#[test]
fn projection_gives_back_the_h_of_the_fit() {
    for (genes, samples) in SHAPES {
        let (values, settings) = (data(genes, samples, 0.0), penalised(Algorithm::Als, 1000));
        let fit = fit_alone(&values, &settings, RANK);
        let basis = Basis::new(&fit.genes, 0.0, Loss::Frobenius, 0.0, 1).with_penalty(PENALTIES.h);
        let project = |j| basis.project(&Vec::from_iter(values.column(j))).unwrap().weights;
        let h = Matrix::from_row_iterator(samples, RANK, (0..samples).flat_map(project));
        let off = distance(&fit.samples, &h);
        assert!(off < 1e-4, "{genes} x {samples}: {off} off");
    }
}

#[test]
fn penalised_blocks_agree_with_one_process_to_rounding() {
    for (algorithm, values) in cases() {
        let settings = penalised(algorithm, 25);
        let alone = fit_alone(&values, &settings, RANK);
        let fit_block = |comm: &dyn Comm| fit_on(&values, Isa::fastest(), comm, &settings, RANK);
        let off = distance(&threads::on_each(2, fit_block)[0].genes, &wide(&alone.genes));
        assert!(off < 1e-4, "{algorithm:?}: {off} off");
    }
}

#[test]
fn overwhelming_penalty_empties_the_fit_without_overflow() {
    for (algorithm, values) in cases() {
        for penalty in [Penalty { l1: 1e30, l2: 0.0 }, Penalty { l1: 0.0, l2: 1e30 }] {
            let penalties = Penalties { w: penalty, h: Penalty { l1: 1.0, l2: 0.0 } };
            let settings = FitSettings { penalties, accelerated: true, ..penalised(algorithm, 30) };
            let Convergence { objective, relative_error, .. } =
                fit_alone(&values, &settings, RANK).convergence;
            let is_empty = (relative_error - 1.0).abs() < 1e-5;
            assert!(
                objective.is_finite() && is_empty,
                "{algorithm:?}, {penalty:?}: {relative_error}"
            );
        }
    }
}
