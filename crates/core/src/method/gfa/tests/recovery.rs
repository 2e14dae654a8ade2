//! Whole chains on planted structure.

use super::super::data::Layout;
use super::super::guide::Guide;
use super::super::sampler::Sampler;
use super::*;
use crate::executor::Checkpoint;

const PATTERN: [&[usize]; 5] = [&[0], &[0, 1], &[0, 1, 2], &[1, 2], &[2]];

fn planted(samples: usize, sizes: &[usize], noise_size: f32, gap: usize, seed: u64) -> Side {
    let mut random = Random::new(seed, 9);
    let mut side = noise(samples, sizes, gap, &mut random);
    side.values = side.values.map(|cell| cell * noise_size);
    for views in PATTERN {
        let mut w = vec![0.0; side.values.columns];
        views
            .iter()
            .flat_map(|&view| side.views[view].clone())
            .for_each(|d| w[d] = random.normal() as f32);
        side.values.subtract(Isa::fastest(), &[random.normals(samples)], &[w], None);
    }
    side
}

fn usual(components: &[usize]) -> GfaSettings {
    let mut settings = settings(components);
    settings.priors.noise = NoisePrior::Gamma(Gamma { shape: 0.001, rate: 0.001 });
    settings.priors.loading_precision = Gamma { shape: 10.0, rate: 1.0 };
    settings
}

fn found(side: Side, settings: &GfaSettings) -> Vec<Vec<usize>> {
    let (sides, _) = normalise(&[side], Normalisation::Overall);
    let chain = sample(&sides, settings, 0, &Checkpoint::none(), |_| Ok(())).unwrap();
    let components = chain.components(Isa::fastest(), 0, &sides[0]);
    let mut views: Vec<Vec<usize>> = components.iter().map(|one| one.views().collect()).collect();
    views.sort();
    views
}

#[test]
fn planted_activity_is_found_in_clean_noisy_wide_and_complete_data() {
    for (samples, sizes, noise_size, gap) in [
        (60, [30, 20, 25], 0.02, 0),
        (60, [30, 20, 25], 0.1, 7),
        (80, [30, 20, 25], 2.0, 7),
        (24, [200, 150, 250], 0.2, 0),
        (30, [400, 300, 500], 1.0, 7),
    ] {
        for seed in 0..2 {
            let side = planted(samples, &sizes, noise_size, gap, seed);
            assert_eq!(found(side, &usual(&[12])), PATTERN, "noise {noise_size}, seed {seed}");
        }
    }
}

#[test]
fn noise_leaves_no_component() {
    assert!(found(noise(40, &[30, 20], 7, &mut Random::new(1, 0)), &usual(&[20])).is_empty());
}

#[test]
fn uneven_noise_counts_only_if_it_is_not_negligible() {
    for (most, expected) in [(1.0, true), (0.01, false)] {
        let mut side = planted(60, &[30, 20, 25], 0.0, 7, 1);
        let mut random = Random::new(2, 0);
        for (at, cell) in side.values.cells.iter_mut().enumerate() {
            *cell += most * (1 + at % 5) as f32 / 5.0 * random.normal() as f32;
        }
        let (sides, _) = normalise(&[side], Normalisation::Overall);
        assert_eq!(has_uneven_noise(&sides[0], usual(&[12]), |_| Ok(())).unwrap(), expected);
    }
}

#[test]
fn draws_that_would_not_fit_are_refused_after_burn_in() {
    let settings = GfaSettings { draw_bytes: 1000, ..usual(&[8]) };
    let refusal = sample(
        &[planted(20, &[5, 5, 5], 0.3, 0, 1)],
        &settings,
        0,
        &Checkpoint::none(),
        |_| Ok(()),
    )
    .err()
    .unwrap();
    assert!(matches!(refusal, Halt::NoRoom { bytes: 1001.., room: 1000 }), "{refusal:?}");
}

#[test]
fn steps_and_guide_keep_the_residual_true_in_both_modes() {
    let raw = [planted(30, &[20, 10, 10], 0.3, 7, 1), planted(20, &[30, 8, 8], 0.3, 11, 2)];
    let (sides, _) = normalise(&raw, Normalisation::Features);
    let (layouts, guide) = (
        Vec::from_iter(sides.iter().map(|side| Layout::of(side, Isa::fastest()))),
        Guide::new(Isa::fastest(), &sides, 100),
    );
    for count in [1, 2] {
        for (sparsity, sparse_scores) in [(Sparsity::Group, false), (Sparsity::Element, true)] {
            let settings = GfaSettings { sparsity, sparse_scores, ..usual(&[10, 10]) };
            let mut sampler =
                Sampler::start(&sides[..count], &layouts, &settings, Random::new(1, 0));
            for done in 1..=93 {
                sampler.sweep(done == 1, true, guide.caps(done));
                guide.act(done, &mut sampler);
            }
            let kept: Vec<Grid> = sampler.modes.iter().map(|mode| mode.residual.clone()).collect();
            sampler.refresh();
            for (kept, mode) in kept.iter().zip(&sampler.modes) {
                assert!(
                    kept.cells.iter().zip(&mode.residual.cells).all(|(a, b)| (a - b).abs() < 1e-3)
                );
            }
        }
    }
}

#[test]
fn normalisations_give_unit_deviations_and_are_undone() {
    let mut raw = [planted(12, &[9, 4, 4], 1.0, 7, 1), planted(9, &[12, 3, 3], 5.0, 0, 2)];
    let first = raw[0].values.clone();
    raw[1].values.mirror(&first);
    let deviation = |cells: Vec<f32>| {
        let cells: Vec<f32> = cells.into_iter().filter(|cell| !cell.is_nan()).collect();
        (cells.iter().map(|cell| cell * cell).sum::<f32>() / (cells.len() - 1) as f32).sqrt()
    };
    for (how, shared) in [
        (Normalisation::Overall, 0..17),
        (Normalisation::Views, 9..13),
        (Normalisation::Features, 3..4),
        (Normalisation::CentreOnly, 0..0),
    ] {
        let (sides, constants) = normalise(&raw[..1], how);
        if shared.is_empty() {
            assert_eq!(constants[0].deviations, [1.0; 17]);
        } else {
            assert!(
                (deviation(shared.flat_map(|d| sides[0].values.column(d)).collect()) - 1.0).abs()
                    < 1e-5
            );
        }
        let (sides, constants) = normalise(&raw, how);
        for ((side, constants), raw) in sides.iter().zip(&constants).zip(&raw) {
            for (at, (&cell, &given)) in side.values.cells.iter().zip(&raw.values.cells).enumerate()
            {
                let back =
                    constants.undo(at / side.values.columns, at % side.values.columns, cell.into());
                assert!((back - given).abs() < 1e-5 || back.is_nan() && given.is_nan());
            }
        }
    }
}
