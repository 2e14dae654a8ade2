//! Each algorithm and start, written again as plainly as its paper gives it.

use nalgebra::DVector;

use super::*;
use crate::kernel::Loss;
use crate::method::nmf::factors::widened;
use crate::method::nmf::problem::Side;
use crate::method::nmf::solver::Solver;

const EPSILON: f64 = f64::EPSILON;

/// One update of `a` in v ~ a b'. `step` is projected gradient's last step size.
fn update(name: &str, v: &Matrix, a: &Matrix, b: &Matrix, step: &mut f64) -> Matrix {
    let (mask, filled) = (v.map(|x| f64::from(!x.is_nan())), v.map(|x| x.max(0.0)));
    let (products, gram, rank) = (&filled * b, b.tr_mul(b), a.ncols());
    match name {
        "kl" | "kl-1999" => reference_update(v, a, b),
        "nsnmf" => reference_update(v, a, &(b * smoothing(rank))),
        "frobenius" => a
            .component_mul(&products)
            .component_div(&(mask.component_mul(&(a * b.transpose())) * b)),
        "hals" => (0..20.min(1 + b.nrows() / (2 * rank))).flat_map(|_| 0..rank).fold(
            a.clone(),
            |mut a, f| {
                let moved = a.column(f) + (products.column(f) - &a * gram.column(f)) / gram[(f, f)];
                a.set_column(f, &moved.map(|x| x.max(EPSILON)));
                a
            },
        ),
        "als" => Matrix::from_rows(
            &products
                .row_iter()
                .map(|row| best_subset(&gram, &row.transpose()).transpose())
                .collect::<Vec<_>>(),
        ),
        "projected-gradient" => descend(a.clone(), &products, &gram, step),
        _ => panic!("{name} has no reference"),
    }
}

fn smoothing(rank: usize) -> Matrix {
    Matrix::identity(rank, rank) * 0.5 + Matrix::repeat(rank, rank, 0.5 / rank as f64)
}

/// Non-negative least squares, by trying every set of free variables.
pub(super) fn best_subset(gram: &Matrix, products: &DVector<f64>) -> DVector<f64> {
    let solve = |set: usize| {
        let free: Vec<usize> = (0..products.len()).filter(|a| set >> a & 1 == 1).collect();
        let part = gram
            .select_rows(&free)
            .select_columns(&free)
            .lu()
            .solve(&products.select_rows(&free))?;
        let mut x = DVector::zeros(products.len());
        for (&a, &value) in free.iter().zip(&part) {
            x[a] = value;
        }
        (x.min() >= 0.0).then_some(x)
    };
    let cost = |x: &DVector<f64>| x.dot(&(gram * x)) / 2.0 - x.dot(products);
    let feasible =
        (1..1 << products.len()).filter_map(solve).chain([DVector::zeros(products.len())]);
    feasible.min_by(|x, y| cost(x).total_cmp(&cost(y))).unwrap()
}

fn descend(mut a: Matrix, products: &Matrix, gram: &Matrix, step: &mut f64) -> Matrix {
    let slope = |a: &Matrix| {
        (a * gram - products).zip_map(a, |g, x| if g < 0.0 || x > 1e-12 { g } else { 0.0 }).norm()
    };
    let first = slope(&a);
    for _ in 0..20 {
        if slope(&a) <= first / 10.0 {
            break;
        }
        let gradient = &a * gram - products;
        let moved = |step: f64| (&a - &gradient * step).map(|x| x.max(0.0)) - &a;
        let passes = |d: Matrix| 0.99 * gradient.dot(&d) + d.dot(&(&d * gram)) / 2.0 <= 0.0;
        while passes(moved(*step))
            && passes(moved(*step * 10.0))
            && moved(*step * 10.0) != moved(*step)
        {
            *step *= 10.0;
        }
        while !passes(moved(*step)) {
            *step /= 10.0;
        }
        a += moved(*step);
    }
    a
}

fn unit_sums(w: &Matrix) -> Matrix {
    w * Matrix::from_diagonal(&w.row_sum_tr().map(f64::recip))
}

#[test]
fn each_algorithm_agrees_with_f64_over_its_first_iterations() {
    const ITERATIONS: usize = 5;
    for ((algorithm, missing), isa) in
        every_algorithm().flat_map(|case| Isa::available().into_iter().map(move |isa| (case, isa)))
    {
        for (genes, samples, rank) in [(131, 17, 3), (19, 70, 4), (1100, 30, 7)] {
            let (values, name) = (data(genes, samples, missing), algorithm.name());
            let after = |count| {
                fit_on(
                    &values,
                    isa,
                    &Alone,
                    &FitSettings { algorithm, ..settings(StopRule::Never, count) },
                    rank,
                )
            };
            // Step sizes are powers of ten, so they depend on the units: those of mean 1.
            let observed = || values.values().iter().filter(|x| !x.is_nan());
            let mean = observed().map(|&x| f64::from(x)).sum::<f64>() / observed().count() as f64;
            let (v, start) = (wide(&values) / mean, after(0));
            let (mut w, mut h) =
                (wide(&start.genes) / mean.sqrt(), wide(&start.samples) / mean.sqrt());
            let (mut w_step, mut h_step) = (1.0, 1.0);
            for _ in 0..ITERATIONS {
                if genes < samples {
                    h = update(name, &v.transpose(), &h, &w, &mut h_step);
                }
                w = update(name, &v, &w, &h, &mut w_step);
                if ["nsnmf", "kl-1999"].contains(&name) {
                    w = unit_sums(&w);
                }
                if genes >= samples {
                    h = update(name, &v.transpose(), &h, &w, &mut h_step);
                }
            }
            let (fit, case) = (
                after(ITERATIONS),
                format!("{name}, {genes} x {samples}, {missing} missing, {}", isa.name()),
            );
            let fitted =
                if algorithm.smooths() { &w * smoothing(rank) } else { w.clone() } * h.transpose();
            let model = (wide(&fit.basis()) * wide(&fit.samples).transpose() / mean - &fitted)
                .norm()
                / fitted.norm();
            let worst = model.max(distance(&fit.with_unit_sums().genes, &unit_sums(&w)));
            // The exact solvers magnify f32's 6e-8 by the condition number of the Gram matrix.
            assert!(worst < 1e-4, "{case}: {worst} off");
            let residual = v.zip_map(&fitted, |v, p| if v.is_nan() { 0.0 } else { v - p });
            let error = residual.norm() / v.map(|x| x.max(0.0)).norm();
            assert!(
                (fit.convergence.relative_error - error).abs() < 1e-5,
                "{case}: {:?}, not {error}",
                fit.convergence
            );
        }
    }
}

#[test]
fn either_side_can_be_held_while_the_other_agrees_with_f64() {
    const RANK: usize = 3;
    let cases = [(70, 19), (19, 70)].map(|shape| [(shape, Side::Long), (shape, Side::Short)]);
    for (algorithm, missing) in every_algorithm() {
        for ((genes, samples), fixed) in cases.concat() {
            let values = data(genes, samples, missing);
            let matrix = StoredMatrix::from_dense(&values).unwrap();
            let problem = Problem::load(&matrix, Isa::fastest(), &Alone).unwrap();
            let settings = FitSettings { algorithm, ..settings(StopRule::Never, 0) };
            let run = Run { rank: RANK, number: 0, threaded: false };
            let mut factors = start::begin(&problem, &settings, run);
            factors.objective = factors.objective.holding(fixed);
            let held_and_free = |factors: &Factors| {
                let long = widened(&factors.long_block(), RANK).transpose();
                let short = widened(&factors.short, RANK).transpose();
                if fixed == Side::Long { (long, short) } else { (short, long) }
            };
            let (held, mut expected) = held_and_free(&factors);
            let v = wide(&values) / problem.scale;
            let v = if fixed == problem.gene_side { v.transpose() } else { v };
            let (mut solver, mut step) = (Solver::plain(algorithm), 1.0);
            for _ in 0..2 {
                solver.iterate(&mut factors);
                expected = update(algorithm.name(), &v, &expected, &held, &mut step);
            }
            let (still_held, free) = held_and_free(&factors);
            let case = format!("{algorithm:?}, {genes} x {samples}, {missing} missing, {fixed:?}");
            assert_eq!(still_held, held, "{case}");
            let off = (free - &expected).norm() / expected.norm();
            assert!(off < 1e-5, "{case}: {off} off");
        }
    }
}

#[test]
fn projection_agrees_with_f64_on_the_genes_that_a_sample_has() {
    const ITERATIONS: usize = 15;
    // The last factor has nothing but the second gene, which the sample lacks.
    let full = data(90, 4, 0.0);
    let w = Dense::from_fn(90, 5, |i, a| if a < 4 { full[(i, a)] } else { f32::from(i == 1) });
    let value = |i: usize| (3.0 * w[(i, 1)] + w[(i, 3)] - w[(i, 2)]).max(0.0);
    let sample: Vec<f32> = (0..90).map(|i| if i % 4 == 1 { f32::NAN } else { value(i) }).collect();
    let genes: Vec<usize> = (0..90).filter(|i| i % 4 != 1).collect();
    let used = wide(&full).select_rows(&genes);
    let v = DVector::from_iterator(genes.len(), genes.iter().map(|&i| f64::from(sample[i])));

    let least_squares = best_subset(&used.tr_mul(&used), &used.tr_mul(&v));
    assert_eq!(least_squares[2], 0.0, "a bound is met");
    let mut divergence = DVector::repeat(4, 1.0);
    for _ in 0..ITERATIONS {
        let ratio = v.component_div(&(&used * &divergence));
        divergence.component_mul_assign(&used.tr_mul(&ratio).component_div(&used.row_sum_tr()));
    }
    for (loss, h) in [(Loss::Frobenius, least_squares), (Loss::KullbackLeibler, divergence)] {
        let got = Basis::new(&w, 0.0, loss, 0.0, ITERATIONS).project(&sample).unwrap();
        let off = (DVector::from_row_slice(&got.weights[..4]) - &h).norm() / h.norm();
        assert!(off < 1e-5, "{loss:?}: {off} off");
        assert_eq!((got.weights[2] == 0.0, got.weights[4]), (h[2] == 0.0, 0.0));
        assert!((got.relative_error - (&used * h - &v).norm() / v.norm()).abs() < 1e-5);
    }
}

#[test]
fn nndsvd_agrees_with_a_full_decomposition() {
    for (genes, samples) in [(70, 12), (12, 70)] {
        let (values, hals) = (data(genes, samples, 0.0), Algorithm::named("hals").unwrap());
        let svd = wide(&values).svd(true, true);
        let part = |a: usize| {
            let halves = [1.0, -1.0].map(|sign| {
                let positive = |x: f64| (sign * x).max(0.0);
                svd.u.as_ref().unwrap().column(a).map(positive)
                    * svd.v_t.as_ref().unwrap().row(a).map(positive)
            });
            halves.into_iter().max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap()
                * svd.singular_values[a]
        };
        let expected: Matrix = (0..4).map(part).sum();
        let start = |algorithm| {
            fit_alone(
                &values,
                &FitSettings {
                    algorithm,
                    start: Start::Nndsvd(Zeros::Kept),
                    ..settings(StopRule::Never, 0)
                },
                4,
            )
        };
        let fit = start(hals);
        assert!(
            (wide(&fit.genes) * wide(&fit.samples).transpose() - &expected).norm()
                < 1e-4 * expected.norm()
        );
        assert!(
            start(Algorithm::Kl).genes.values().iter().all(|&x| x > 1e-9),
            "kl would stick at a zero"
        );
    }
}
