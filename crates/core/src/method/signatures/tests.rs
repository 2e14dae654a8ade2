use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};
use rand_distr::{Gamma, Poisson};

use super::chain::Chain;
use super::likelihood::{Likelihood, Noise};
use super::prior::{Prior, Tally};
use super::selection::Subset;
use super::*;
use crate::control::Control;
use crate::matrix::Dense;
use crate::stats::random_stream;

fn catalogue(signatures: usize) -> Dense {
    let mut random = random_stream(1, 0, 0);
    let peaks = Dense::from_fn(96, signatures, |_, _| random.random::<f32>().powi(4));
    let sums = peaks.column_sums();
    peaks.map(|a, peak| peak / sums[a])
}

/// Draws counts about the `means`, which are channels x samples.
fn counts(means: &DMatrix<f64>, dispersion: f64, random: &mut impl Rng) -> Dense {
    Dense::from_fn(means.nrows(), means.ncols(), |i, j| {
        let stray: f64 = random.sample(Gamma::new(dispersion.recip(), dispersion).unwrap());
        random.sample(Poisson::new(1e-9 + means[(i, j)] * stray).unwrap()) as f32
    })
}

fn assign(tumours: &Tumours, draws: usize) -> Vec<Option<Assignment>> {
    let control = Control::default();
    let settings = CohortSettings { penalty: 6.5, always_allowed: Vec::new(), draws, seed: 1 };
    let cohort =
        Cohort::learn(tumours, &tumours.fit_all(&control).unwrap(), settings, &control).unwrap();
    (0..tumours.opportunities.len()).map(|j| cohort.assign(tumours, j)).collect()
}

#[test]
fn false_signatures_are_rare_and_intervals_hold_however_deep_or_dispersed_the_counts() {
    let (known, mut random) = (catalogue(30), random_stream(2, 0, 0));
    let shares = known.to_f64().columns(0, 3) * DVector::from_column_slice(&[0.5, 0.3, 0.2]);
    for (total, dispersion) in [(2000.0, 1e-9), (200_000.0, 1e-9), (200_000.0, 0.04)] {
        let counts =
            counts(&DMatrix::from_fn(96, 60, |i, _| total * shares[i]), dispersion, &mut random);
        let (mut false_ones, mut covered) = (0, 0);
        for (found, sum) in
            assign(&Tumours::new(&counts, &known), 200).iter().zip(counts.column_sums())
        {
            let parts = &found.as_ref().unwrap().parts;
            assert!(
                (parts.iter().map(|part| part.mutations).sum::<f64>() - sum).abs() < 1e-6 * sum
            );
            false_ones += parts.iter().filter(|part| part.signature > 2).count();
            let [low, high] =
                parts.iter().find(|part| part.signature == 2).unwrap().doubt.unwrap().interval;
            covered += usize::from((low..=high).contains(&(0.2 * sum)));
        }
        assert!(false_ones == 0 && covered >= 51, "{total} {dispersion}: {false_ones} {covered}");
    }
}

#[test]
fn false_signatures_do_not_pile_up_with_the_cohort_and_a_rare_one_stays() {
    let (known, mut random) = (catalogue(60), random_stream(3, 0, 0));
    for (samples, dispersion) in [(1, 1e-9), (30, 0.01), (1000, 0.01)] {
        let exposures = DMatrix::from_fn(60, samples, |a, j| match a {
            0..7 if j == 0 || random.random_bool(0.5) => 1000.0,
            7 if j == 0 => 1000.0,
            _ => 0.0,
        });
        let counts = counts(&(known.to_f64() * exposures), dispersion, &mut random);
        let found = assign(&Tumours::new(&counts, &known), 0);
        let used =
            found.iter().flatten().flat_map(|sample| &sample.parts).map(|part| part.signature);
        assert!(std::collections::BTreeSet::from_iter(used).into_iter().eq(0..8), "{samples}");
    }
}

#[test]
fn interval_reaches_zero_where_a_twin_could_stand_in() {
    let known = catalogue(3);
    let twins = Dense::from_fn(96, 3, |i, a| {
        if a == 2 { 0.98 * known[(i, 1)] + 0.02 * known[(i, 2)] } else { known[(i, a)] }
    });
    let counts =
        Dense::from_fn(96, 1, |i, _| (300.0 * known[(i, 0)] + 300.0 * known[(i, 1)]).round());
    let found = assign(&Tumours::new(&counts, &twins), 2000).remove(0).unwrap();
    for Part { signature, doubt, .. } in found.parts {
        let doubt = doubt.unwrap();
        assert_eq!(
            doubt.interval[0] == 0.0 && doubt.probability < 0.95,
            signature > 0,
            "{signature}"
        );
    }
}

#[test]
fn chain_agrees_with_a_posterior_summed_on_a_grid() {
    let signatures = &catalogue(2).to_f64();
    let counts = &(signatures * DVector::from_column_slice(&[90.0, 10.0])).map(f64::round);
    let likelihood = Likelihood { signatures, counts, noise: Noise::POISSON };
    let priors = [0.99, 0.3].map(|chance| Prior::of(Tally::default(), 1, chance, 100.0));
    let weight = |a: usize, amount: f64| {
        if amount > 0.0 { priors[a].odds * priors[a].density(amount) * 0.5 } else { 1.0 }
    };
    let [mut all, mut with_second, mut first] = [0.0; 3];
    for amounts in
        (1..400 * 200).map(|cell| [f64::from(cell % 400) / 2.0, f64::from(cell / 400) / 2.0])
    {
        let fit = likelihood.of(&(signatures * DVector::from_column_slice(&amounts))).exp();
        let mass = fit * weight(0, amounts[0]) * weight(1, amounts[1]);
        all += mass;
        with_second += mass * f64::from(amounts[1] > 0.0);
        first += mass * amounts[0];
    }
    let quadratic = likelihood.near(&counts.add_scalar(0.5), &[0, 1]);
    let mut chain = Chain::new(&likelihood, &quadratic, &priors, &Subset::of(&[100.0, 0.0]));
    let mut random = random_stream(1, 0, 0);
    let draw = |_| {
        chain.sweep(&[0, 1], &mut random);
        DVector::from_column_slice(&[chain.exposures[0], f64::from(chain.exposures[1] > 0.0)])
    };
    let means = (0..40_000).map(draw).sum::<DVector<f64>>() / 40_000.0;
    assert!((0.05..0.95).contains(&(with_second / all)), "{}", with_second / all);
    // These are about five standard errors.
    assert!((means[0] - first / all).abs() < 0.5, "{means} {}", first / all);
    assert!((means[1] - with_second / all).abs() < 0.02, "{means} {}", with_second / all);
}

#[test]
fn sample_unlike_every_signature_is_called_poor_but_a_small_one_is_not() {
    let counts = Dense::from_fn(96, 3, |i, j| {
        [if i < 6 { 500.0 } else { 5.0 }, f32::from(i % 12 == 0), 0.0][j]
    });
    let found = assign(&Tumours::new(&counts, &catalogue(30)), 0);
    assert_eq!(
        Vec::from_iter(found.iter().map(|sample| sample.as_ref().map(|it| it.is_poor))),
        [Some(true), Some(false), None]
    );
}

#[test]
fn other_opportunities_go_only_to_the_samples_that_have_them() {
    let (known, mut random) = (catalogue(20), random_stream(4, 0, 0));
    let ratios = Vec::from_iter((0..96).map(|i| [0.5, 1.0, 1.0, 2.5][i % 4]));
    for adjusted in [0, 10, 40] {
        let mean = |i, j| {
            500.0
                * f64::from(known[(i, j % 3)] + known[(i, 3)])
                * if j < adjusted { ratios[i] } else { 1.0 }
        };
        let mut tumours =
            Tumours::new(&counts(&DMatrix::from_fn(96, 40, mean), 0.01, &mut random), &known);
        let mut fits = tumours.fit_all(&Control::default()).unwrap();
        tumours.adopt_where_likely(&ratios, &mut fits);
        assert!(
            (0..40).all(|j| tumours.opportunities[j].is_some() == (j < adjusted)),
            "{adjusted}"
        );
    }
}

#[test]
fn found_signature_is_one_or_two_known_ones_or_else_new() {
    let all = catalogue(81);
    let matcher = Matcher::new(&Dense::from_fn(96, 80, |i, a| all[(i, a)]));
    let parts = |mixture: &[(usize, f32)]| {
        let share = |i| mixture.iter().map(|&(a, amount)| f64::from(amount * all[(i, a)])).sum();
        Vec::from_iter(
            matcher.find(&Vec::from_iter((0..96).map(share))).parts.iter().map(|part| part.0),
        )
    };
    assert_eq!(parts(&[(5, 0.93), (80, 0.07)]), [5]);
    assert_eq!(parts(&[(5, 0.4), (9, 0.6)]), [9, 5]);
    assert!(parts(&[(80, 1.0)]).is_empty());
}
