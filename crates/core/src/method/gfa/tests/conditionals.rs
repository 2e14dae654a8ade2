//! Each step, repeated from one state, against its conditional worked out from the data in f64.

use nalgebra::{DMatrix, DVector};

use super::super::data::Layout;
use super::super::mode::{Factor, Mode, draw_normal, factorised};
use super::super::overlaps::Overlaps;
use super::super::sampler::Sampler;
use super::*;

const REPEATS: usize = 8000;

/// Five samples, views of two and three features with three cells missing, and two components.
struct Case {
    side: Side,
    layout: Layout,
    settings: GfaSettings,
}

impl Case {
    fn new(settings: GfaSettings) -> Self {
        let side = noise(5, &[2, 3], 9, &mut Random::new(3, 0));
        Self { layout: Layout::of(&side, Isa::fastest()), side, settings }
    }

    fn state(&self) -> Mode<'_> {
        let mut random = Random::new(4, 0);
        let mut mode = Mode::new(&self.layout, &self.settings, self.side.zero_filled());
        for _ in 0..2 {
            let mut factor = Factor::new(random.normals(5), random.normals(5), 2);
            factor.x[3] = 0.0;
            factor.w[4] = 0.0;
            factor.r = vec![0.4, 0.6];
            factor.rho = 0.7;
            factor.alpha = vec![2.0, 2.0, 3.0, 3.0, 3.0];
            factor.beta = vec![1.5; 5];
            mode.factors.push(factor);
        }
        mode.tau = vec![0.5, 0.5, 0.8, 0.8, 0.8];
        mode.offsets = vec![0.3; 5];
        mode.explain(self.side.zero_filled());
        mode
    }

    fn after(&self, step: impl Fn(&mut Mode, &mut Random)) -> Vec<Mode<'_>> {
        let mut random = Random::new(5, 0);
        let mut modes: Vec<Mode> = (0..REPEATS).map(|_| self.state()).collect();
        modes.iter_mut().for_each(|mode| step(mode, &mut random));
        modes
    }

    /// The observed ones of these cells: sample, feature, and the value less the offset and all
    /// components but the first `skipped`.
    fn cells(
        &self,
        wanted: impl Fn(usize, usize) -> bool,
        skipped: usize,
    ) -> Vec<(usize, usize, f64)> {
        let mode = self.state();
        let left = |(n, d): (usize, usize)| {
            let fit: f32 = mode.factors[skipped..].iter().map(|one| one.x[n] * one.w[d]).sum();
            (n, d, f64::from(self.side.values.at(n, d) - mode.offsets[d] - fit))
        };
        let all = (0..25).map(|at| (at / 5, at % 5)).filter(|&(n, d)| wanted(n, d));
        all.map(left).filter(|cell| !cell.2.is_nan()).collect()
    }

    /// For cells = `by` x coefficient + noise, conditions their joint normal distribution: the log
    /// Bayes factor against a coefficient of 0, and the coefficient's mean and variance.
    fn regression(
        &self,
        cells: &[(usize, usize, f64)],
        by: impl Fn(usize, usize) -> f32,
        prior: f64,
    ) -> [f64; 3] {
        let tau = self.state().tau;
        let column = |pick: &dyn Fn(usize, usize, f64) -> f64| {
            DVector::from_iterator(cells.len(), cells.iter().map(|&(n, d, y)| pick(n, d, y)))
        };
        let (x, y) = (column(&|n, d, _| by(n, d).into()), column(&|_, _, y| y));
        let off = DMatrix::from_diagonal(&column(&|_, d, _| f64::from(tau[d]).recip()));
        let on = &off + &x * x.transpose() / prior;
        let inverse = |matrix: &DMatrix<f64>| matrix.clone().cholesky().unwrap().inverse();
        let density = |matrix: &DMatrix<f64>| {
            -(matrix.determinant().ln() + y.dot(&(inverse(matrix) * &y))) / 2.0
        };
        let gain = inverse(&on) * &x / prior;
        [density(&on) - density(&off), gain.dot(&y), (1.0 - gain.dot(&x)) / prior]
    }
}

#[track_caller]
fn assert_spike_and_slab(values: Vec<f32>, rate: f64, [evidence, mean, variance]: [f64; 3]) {
    let on = rate / (rate + (1.0 - rate) * (-evidence).exp());
    assert_mean("share on", values.iter().map(|&value| f64::from(value != 0.0)), on);
    assert_mean("mean", values.iter().map(|&value| value.into()), on * mean);
    let squares = values.iter().map(|&value| f64::from(value * value));
    assert_mean("square", squares, on * (variance + mean * mean));
}

#[track_caller]
fn assert_gamma(values: Vec<f32>, shape: f64, rate: f64) {
    assert_mean("mean", values.iter().map(|&value| value.into()), shape / rate);
    let squares = values.iter().map(|&value| (f64::from(value) - shape / rate).powi(2));
    assert_mean("variance", squares, shape / rate / rate);
}

fn each(modes: &[Mode], pick: impl Fn(&Mode) -> f32) -> Vec<f32> {
    modes.iter().map(pick).collect()
}

#[test]
fn loadings_follow_the_marginal_likelihood() {
    for sparsity in [Sparsity::Group, Sparsity::Element] {
        let case = Case::new(GfaSettings { sparsity, ..settings(&[2]) });
        let (first, drawn) = (
            case.state().factors.remove(0),
            case.after(|mode, random| mode.draw_loadings(true, random)),
        );
        let of = |d: usize| {
            case.regression(
                &case.cells(|_, feature| feature == d, 1),
                |n, _| first.x[n],
                first.alpha[d].into(),
            )
        };
        for (view, &rate) in case.side.views.iter().zip(&first.r) {
            for d in view.clone() {
                let mut expected = of(d);
                if sparsity == Sparsity::Group {
                    expected[0] = view.clone().map(|d| of(d)[0]).sum();
                }
                assert_spike_and_slab(each(&drawn, |mode| mode.factors[0].w[d]), rate, expected);
            }
        }
    }
}

#[test]
fn sparse_scores_follow_the_marginal_likelihood() {
    let case = Case::new(settings(&[2]));
    let (first, drawn) = (
        case.state().factors.remove(0),
        case.after(|mode, random| mode.draw_sparse_scores(random)),
    );
    for n in 0..5 {
        let expected =
            case.regression(&case.cells(|sample, _| sample == n, 1), |_, d| first.w[d], 1.5);
        assert_spike_and_slab(each(&drawn, |mode| mode.factors[0].x[n]), first.rho, expected);
    }
}

#[test]
fn offsets_are_normal_about_the_shrunken_mean() {
    let case = Case::new(settings(&[2]));
    let drawn = case.after(|mode, random| mode.draw_offsets(random));
    for d in 0..5 {
        let mut cells = case.cells(|_, feature| feature == d, 0);
        cells.iter_mut().for_each(|cell| cell.2 += 0.3);
        assert_spike_and_slab(
            each(&drawn, |mode| mode.offsets[d]),
            1.0,
            case.regression(&cells, |_, _| 1.0, 2.0),
        );
    }
}

#[test]
fn dense_scores_have_the_full_covariance_and_ignore_missing_cells() {
    let side = Side {
        values: Grid { columns: 4, cells: vec![1.0, 2.0, 3.0, f32::NAN] },
        views: vec![0..3, 3..4],
    };
    let layout = Layout::of(&side, Isa::fastest());
    let settings = settings(&[2]);
    let mut random = Random::new(1, 0);
    let mut mode = Mode { tau: vec![1.0; 4], ..Mode::new(&layout, &settings, side.zero_filled()) };
    mode.add(vec![0.5], vec![2.0, 1.0, 0.0, 9.0]);
    mode.add(vec![-1.0], vec![2.0, 0.5, 1.0, 9.0]);
    // P = [6, 4.5; 4.5, 6.25], with determinant 17.25, and W'y = (4, 6).
    let (covariance, mean) =
        ([6.25, -4.5, -4.5, 6.0].map(|x| x / 17.25), [-2.0 / 17.25, 18.0 / 17.25]);
    assert!(
        (&mode.score_covariances()[0] - DMatrix::from_row_slice(2, 2, &covariance)).amax() < 1e-6
    );
    let draw = |_| {
        mode.draw_dense_scores(|| random.normal());
        [0, 1].map(|k| f64::from(mode.factors[k].x[0]) - mean[k])
    };
    let drawn: Vec<[f64; 2]> = (0..REPEATS).map(draw).collect();
    for (at, expected) in covariance.into_iter().enumerate() {
        assert_mean("mean", drawn.iter().map(|x| x[at % 2]), 0.0);
        assert_mean("covariance", drawn.iter().map(|x| x[at / 2] * x[at % 2]), expected);
    }
}

#[test]
fn draws_without_noise_solve_the_system_whether_side_by_side_or_left_over() {
    let mut random = Random::new(1, 0);
    let root = DMatrix::from_fn(9, 5, |_, _| random.normal());
    let (precision, pulls) = (root.tr_mul(&root), DMatrix::from_fn(5, 19, |_, _| random.normal()));
    for isa in Isa::available() {
        let means = draw_normal(isa, &factorised(precision.clone()), pulls.clone(), || 0.0);
        assert!((&precision * means - &pulls).amax() < 1e-12, "{}", isa.name());
    }
}

#[test]
fn score_covariances_are_of_the_observed_features_whichever_are_missing() {
    let mut random = Random::new(1, 0);
    let settings = settings(&[3]);
    let mut side = noise(12, &[20, 9], 7, &mut random);
    // One sample lacks a view, one most of it, and some the feature that outweighs all others.
    side.values.row_mut(0)[20..].fill(f32::NAN);
    side.values.row_mut(1)[..17].fill(f32::NAN);
    let layout = Layout::of(&side, Isa::fastest());
    let mut mode = Mode::new(&layout, &settings, side.zero_filled());
    for _ in 0..3 {
        mode.add(random.normals(12), random.normals(29));
    }
    mode.tau = (0..29).map(|d| if d == 1 { 1e8 } else { 1.0 + d as f32 }).collect();
    let all = layout.patterns.iter().zip(mode.score_covariances());
    let lacking: Vec<_> = all.filter(|(pattern, _)| pattern.gaps.contains(&1)).collect();
    assert!(lacking.len() >= 3);
    mode.tau[1] = 2.0;
    for (pattern, found) in
        lacking.into_iter().chain(layout.patterns.iter().zip(mode.score_covariances()))
    {
        let mut precision = DMatrix::identity(3, 3);
        for d in (0..29).filter(|&d| !side.values.at(pattern.samples[0], d).is_nan()) {
            let w = DVector::from_fn(3, |k, _| f64::from(mode.factors[k].w[d]));
            precision += f64::from(mode.tau[d]) * &w * w.transpose();
        }
        let error = (found * precision - DMatrix::identity(3, 3)).amax();
        assert!(error < 1e-4, "samples {:?}: off by {error}", pattern.samples);
    }
}

#[test]
fn precisions_are_gamma_in_the_entries_that_are_on() {
    let half_square = |values: &[f32]| values.iter().map(|&x| f64::from(x * x)).sum::<f64>() / 2.0;
    for (per, features, on, samples, scores_on) in [
        (Per::View, 2..5, 2.0, 0..5, 4.0),
        (Per::All, 0..5, 4.0, 0..5, 4.0),
        (Per::Feature, 2..3, 1.0, 2..3, 1.0),
    ] {
        let precision_per_sample = per == Per::Feature;
        let case = Case::new(GfaSettings {
            loading_precision: per,
            precision_per_sample,
            sparse_scores: true,
            ..settings(&[2])
        });
        let (factor, drawn) = (
            case.state().factors.remove(1),
            case.after(|mode, random| mode.draw_precisions(random)),
        );
        assert_gamma(
            each(&drawn, |mode| mode.factors[1].alpha[2]),
            10.0 + on / 2.0,
            5.0 + half_square(&factor.w[features]),
        );
        assert_gamma(
            each(&drawn, |mode| mode.factors[1].beta[2]),
            8.0 + scores_on / 2.0,
            6.0 + half_square(&factor.x[samples]),
        );
    }
}

#[test]
fn noise_precision_is_gamma_in_the_observed_cells() {
    for (per, features, is_informative) in
        [(Per::View, 2..5, false), (Per::Feature, 4..5, false), (Per::View, 2..5, true)]
    {
        let mut case = Case::new(GfaSettings { noise_precision: per, ..settings(&[2]) });
        let cells = case.cells(|_, d| features.contains(&d), 0);
        let (count, misfit) =
            (cells.len() as f64, cells.iter().map(|cell| cell.2 * cell.2).sum::<f64>());
        let mut prior = (6.0, 4.0);
        if is_informative {
            case.settings.priors.noise = NoisePrior::Informative { share: 0.3, confidence: 2.0 };
            let squares =
                cells.iter().map(|&(n, d, _)| f64::from(case.side.values.at(n, d)).powi(2));
            prior = (count, 0.3 * squares.sum::<f64>());
        }
        let drawn = case.after(|mode, random| assert!(mode.draw_noise(0, None, random) < 0.0));
        assert_gamma(
            each(&drawn, |mode| mode.tau[4]),
            prior.0 + count / 2.0,
            prior.1 + misfit / 2.0,
        );
    }
}

#[test]
fn rates_are_the_conditional_means() {
    for (sparsity, expected) in [
        (Sparsity::Group, [0.75; 2]),
        (Sparsity::Element, [0.75, 0.6]),
        (Sparsity::Shared, [5.0 / 7.0; 2]),
    ] {
        let case = Case::new(GfaSettings { sparsity, ..settings(&[2]) });
        let mut mode = case.state();
        mode.set_rates();
        assert_eq!((&mode.factors[0].r[..], mode.factors[0].rho), (&expected[..], 5.0 / 7.0));
    }
}

#[test]
fn shortcut_for_complete_data_changes_only_rounding() {
    let sides = [noise(20, &[17, 23], 0, &mut Random::new(1, 0))];
    let settings = GfaSettings { sparse_scores: true, ..settings(&[6]) };
    let residuals = [None, Some(Grid::filled(20, 40, 1.0))].map(|mask| {
        let layouts = [Layout { mask, ..Layout::of(&sides[0], Isa::fastest()) }];
        let mut sampler = Sampler::start(&sides, &layouts, &settings, Random::new(2, 0));
        for sweep in 0..3 {
            assert!(sampler.sweep(sweep == 0, false, None).is_finite());
        }
        DVector::from_vec(sampler.modes.remove(0).residual.cells)
    });
    assert!((&residuals[0] - &residuals[1]).amax() < 1e-4);
}

#[test]
fn overlaps_give_the_sums_that_a_fresh_pass_would() {
    let mut random = Random::new(1, 0);
    for gap in [0, 4] {
        let side = noise(9, &[6, 5], gap, &mut random);
        let layout = Layout::of(&side, Isa::fastest());
        let mut residual = side.zero_filled();
        let [xs, changes] =
            [9, 11].map(|length| Vec::from_iter((0..4).map(|_| random.normals(length))));
        let mut sums = residual.down(Isa::fastest(), &xs).remove(3);
        Overlaps::down(&layout, &xs).allow_for(Isa::fastest(), &changes[..3], &mut sums);
        residual.subtract(Isa::fastest(), &xs[..3], &changes[..3], layout.mask.as_ref());
        let fresh = residual.down(Isa::fastest(), &xs).remove(3);
        assert!(sums.iter().zip(&fresh).all(|(a, b)| (a - b).abs() < 1e-4), "{sums:?} {fresh:?}");
    }
}
