//! The joint-distribution test (Geweke 2004). Drawing new data from the model before each sweep
//! must leave every parameter with its prior distribution, whose moments are known.

use super::super::data::Layout;
use super::super::sampler::Sampler;
use super::*;

const SWEEPS: usize = 24_000;

/// r and rho are means and not draws, so they are pinned by their priors.
const R: f64 = 0.6;
const RHO: f64 = 0.7;

fn assert_prior_is_kept(mut settings: GfaSettings, gap: usize) {
    settings.priors.loading_rate = [R * 1e9, (1.0 - R) * 1e9];
    settings.priors.score_rate = [RHO * 1e9, (1.0 - RHO) * 1e9];
    let mut random = Random::new(7, 0);
    let mut sides = vec![noise(4, &[3, 2], gap, &mut random)];
    if settings.components.len() == 2 {
        sides.push(noise(3, &[4, 2], gap, &mut random));
        let first = sides[0].values.clone();
        sides[1].values.mirror(&first);
    }
    let layouts: Vec<Layout> = sides.iter().map(|side| Layout::of(side, Isa::fastest())).collect();
    let mut sampler = Sampler::start(&sides, &layouts, &settings, random);
    let mut seen = vec![Vec::new(); sides.len()];
    for _ in 0..SWEEPS + 100 {
        // The steps see the data only as the residual, so new data is new noise.
        sampler.each_mode(|_, mode, random| {
            let columns = mode.residual.columns;
            for (at, cell) in mode.residual.cells.iter_mut().enumerate() {
                let observed = mode.layout.mask.as_ref().map_or(1.0, |mask| mask.cells[at]);
                *cell = observed * random.normal() as f32 / mode.tau[at % columns].sqrt();
            }
        });
        sampler.sweep(false, false, None);
        for (seen, mode) in seen.iter_mut().zip(&sampler.modes) {
            let (factor, error) = (&mode.factors[1], mode.residual.at(0, 0));
            let (x, w, tau) = (factor.x[2], factor.w[1], mode.tau[0]);
            let (loading_on, score_on) = (f32::from(w != 0.0), f32::from(x != 0.0));
            let other = mode.factors[0].x[2] * mode.factors[0].w[1];
            seen.push([
                tau,
                tau * tau,
                mode.tau[4],
                tau * error * error,
                mode.offsets[1].powi(2),
                factor.alpha[1],
                loading_on,
                w * w,
                factor.alpha[1] * w * w,
                score_on,
                x * x,
                (x * w).powi(2),
                x * w * other,
            ]);
        }
    }
    // For Gamma(a, b), the mean is a / b, and that of the inverse is b / (a - 1).
    let (on, score) = if settings.sparse_scores { (RHO, RHO * 6.0 / 7.0) } else { (1.0, 1.0) };
    let loading = R * 5.0 / 9.0;
    let expected =
        [1.5, 42.0 / 16.0, 1.5, 1.0, 0.5, 2.0, R, loading, R, on, score, score * loading, 0.0];
    for (mode, seen) in seen.iter().enumerate() {
        for (at, expected) in expected.into_iter().enumerate() {
            let series = seen[100..].iter().map(|moments| moments[at].into());
            assert_mean(&format!("mode {mode}, moment {at}"), series, expected);
        }
    }
}

#[test]
fn group_sparse_sampler_keeps_the_prior() {
    assert_prior_is_kept(settings(&[2]), 0);
    assert_prior_is_kept(GfaSettings { noise_precision: Per::Feature, ..settings(&[2]) }, 7);
}

#[test]
fn biclustering_sampler_keeps_the_prior() {
    let sparse = GfaSettings { sparsity: Sparsity::Element, sparse_scores: true, ..settings(&[2]) };
    assert_prior_is_kept(sparse.clone(), 7);
    assert_prior_is_kept(
        GfaSettings { loading_precision: Per::Feature, precision_per_sample: true, ..sparse },
        0,
    );
}

#[test]
fn two_mode_sampler_keeps_the_prior() {
    assert_prior_is_kept(settings(&[2, 2]), 7);
}
