//! Both tests of genes against their plain definitions.

use rand::RngExt;

use super::motif::{commonest, interval};
use super::ranks::{Ranks, span_p};
use super::scores::{Change, Cut, GeneTest, select};
use super::search::Grower;
use super::settings::{Expansion, SearchSettings, Seeding};
use super::ttest::TTest;
use crate::control::Control;
use crate::matrix::Dense;
use crate::stats::{Binomials, anova_p, normal, random_stream};

#[test]
fn rank_formula_equals_counting_every_subset() {
    let binomials = Binomials::up_to(60);
    for (n, k) in (1..=12u32).flat_map(|n| (1..=n).map(move |k| (n, k))) {
        let span = |set: u32| 32 - set.leading_zeros() - set.trailing_zeros();
        let spans: Vec<u32> =
            (1..1u32 << n).filter(|set| set.count_ones() == k).map(span).collect();
        for a in k..=n {
            let share = spans.iter().filter(|&&span| span <= a).count() as f64 / spans.len() as f64;
            assert!(
                (span_p(&binomials, n as usize, k as usize, a as usize) - share).abs() < 1e-12,
                "{n} {k} {a}"
            );
        }
    }
    assert!((span_p(&binomials, 60, 10, 20) - 5.14613e-5).abs() < 1e-10);
}

fn plain_rank_p(inside: &[f64], outside: &[f64]) -> f64 {
    let (min, max) =
        inside.iter().fold((f64::MAX, f64::MIN), |(min, max), &x| (min.min(x), max.max(x)));
    let span = inside.len() + outside.iter().filter(|x| (min..=max).contains(x)).count();
    span_p(&Binomials::up_to(20), inside.len() + outside.len(), inside.len(), span)
}

fn plain_t_p(inside: &[f64], outside: &[f64]) -> f64 {
    let mean = |x: &[f64]| x.iter().sum::<f64>() / x.len() as f64;
    let squares = |x: &[f64]| x.iter().map(|value| (value - mean(x)).powi(2)).sum::<f64>();
    let (a, b) = (inside.len() as f64, outside.len() as f64);
    let variance = (squares(inside) + squares(outside)) / (a + b - 2.0) * (1.0 / a + 1.0 / b);
    match (mean(inside) - mean(outside)).powi(2) / variance {
        t2 if t2.is_nan() || b < 2.0 => 1.0,
        t2 => anova_p(1.0 / (1.0 + (a + b - 2.0) / t2), (a + b) as usize, 2),
    }
}

#[test]
fn every_change_scores_as_its_set_would_afresh_with_ties_and_gaps() {
    let cut = Cut { genes: 2, limit: 0.5 };
    let mut compared = 0;
    for seed in 0..12 {
        let mut random = random_stream(seed, 0, 0);
        let values = Dense::from_fn(60, 14, |gene, _| {
            if random.random_bool(0.04) {
                return f32::NAN;
            }
            (normal(&mut random) * (gene % 5) as f64).round() as f32
        });
        let members = Vec::from_iter(0..4 + seed as usize % 7);
        let toggled = (0..14).map(|sample| {
            if members.contains(&sample) { Change::Remove(sample) } else { Change::Add(sample) }
        });
        let changes = Vec::from_iter(toggled.chain([Change::None]));
        let tests: [&dyn GeneTest; 2] = [&Ranks::new(&values, cut), &TTest::new(&values, cut)];
        for (test, plain_p) in tests.into_iter().zip([plain_rank_p, plain_t_p]) {
            test.passing(&members, &changes, &mut |change, found| {
                let is_in = |sample: usize| {
                    change == Change::Add(sample)
                        || members.contains(&sample) && change != Change::Remove(sample)
                };
                for (gene, row) in values.each_row().enumerate() {
                    let side = |wanted| {
                        (0..14)
                            .filter(move |&sample| is_in(sample) == wanted)
                            .map(|sample| f64::from(row[sample]))
                    };
                    let (inside, outside) = (
                        Vec::from_iter(side(true)),
                        Vec::from_iter(side(false).filter(|x| !x.is_nan())),
                    );
                    let p = if inside.iter().any(|x| x.is_nan()) {
                        1.0
                    } else {
                        plain_p(&inside, &outside)
                    };
                    let z = found.iter().find(|scored| scored.0 == gene).map(|scored| scored.1);
                    assert!(
                        z.is_some() == cut.passes(p) || (p - 0.25).abs() < 1e-9,
                        "seed {seed}, gene {gene}"
                    );
                    assert!(
                        z.is_none_or(|z| (z - cut.z(p)).abs() < 1e-4),
                        "seed {seed}, gene {gene}"
                    );
                }
                compared += found.len();
            });
        }
    }
    assert!(compared > 1000);
}

#[test]
fn stouffer_keeps_the_best_prefix() {
    let mut genes = vec![(0, 3.0), (1, 0.1), (2, 3.0), (3, 4.0), (4, 2.0)];
    assert_eq!(select(&mut genes, true), 6.0);
    assert_eq!(Vec::from_iter(genes.iter().map(|gene| gene.0)), [3, 0, 2, 4]);
}

#[test]
fn ties_go_to_the_first_class_and_gaps_stay_out_of_intervals() {
    assert_eq!(commonest(&[0, 1, 0, 1, 0], &[1, 2, 3, 4]), Some(1));
    assert_eq!(interval(&[2.0, f32::NAN, -1.0, 9.0], &[0, 1, 2]), [-1.0, 2.0]);
}

#[test]
fn search_among_many_samples_ends_at_the_planted_set() {
    let mut random = random_stream(1, 0, 0);
    let values = Dense::from_fn(120, 300, |gene, sample| {
        let is_planted = gene < 30 && sample % 3 == 0;
        (normal(&mut random) + if is_planted { 9.0 } else { 0.0 }) as f32
    });
    for by_ranks in [true, false] {
        let settings = SearchSettings {
            seeding: Seeding::All,
            seed_size: None,
            by_ranks,
            threshold: 0.05,
            stouffer: false,
            expansion: Expansion::Search,
            within_class: false,
            tries: 1,
            min_genes: 2,
            min_samples: 3,
        };
        let seed = Vec::from_iter((0..60).step_by(3));
        let grower = Grower::new(&values, None, &settings);
        let motif = grower.grow(&seed, &Control::default()).unwrap().unwrap();
        assert_eq!(motif.genes, Vec::from_iter(0..30));
        assert!(motif.samples.iter().all(|sample| sample % 3 == 0));
        // The t-test's p soon falls below the least that counts, and then nothing more gains.
        assert!(motif.samples.len() == 100 || !by_ranks && motif.samples.len() > 60);
    }
}
