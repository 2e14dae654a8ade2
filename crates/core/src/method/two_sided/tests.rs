//! Error rates and power on simulated sets, and the tests against their plain definitions.

use std::borrow::Cow;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::ordering::Ordering;
use super::step_down::holm;
use super::{Anova, Calls, Design, Logs, Nuisance, Permutations, Procedure, TestSettings};
use crate::control::Control;
use crate::executor::{Executor, unit_kind};
use crate::kernel::Isa;
use crate::matrix::Dense;
use crate::method::consensus_nmf::ConsensusSettings;
use crate::method::preparation::Transform;
use crate::stats::{f_test_p, normal, random_stream, rising, t_quantile};

fn alone<T: Send>(work: impl FnOnce(Executor) -> T + Send) -> T {
    Executor::alone(1, unit_kind::<Permutations>(), work)
}

fn design(
    samples: usize,
    group: impl Fn(usize) -> usize,
    block: impl Fn(usize) -> usize,
) -> Design {
    let nuisance = Nuisance::of_blocks(&Vec::from_iter((0..samples).map(block)));
    Design::new((0..samples).map(group).collect(), 0, nuisance).unwrap()
}

fn three_tens() -> Design {
    design(30, |sample| sample / 10, |_| 0)
}

fn fitted(logs: &DMatrix<f64>, design: &Design) -> Logs {
    let values = Dense::from_fn(logs.nrows(), logs.ncols(), |i, j| logs[(i, j)] as f32);
    Logs::of(&values, None, None, design)
}

fn anova_of(logs: &Logs, design: &Design, is_moderated: bool) -> Anova {
    let levels = Vec::from_iter(logs.tested.iter().map(|&gene| logs.levels[gene]));
    Anova::of(
        logs.centred.select_rows(&logs.tested),
        design.clone(),
        is_moderated.then_some(&levels),
    )
}

fn anova(logs: DMatrix<f64>, design: &Design, is_moderated: bool) -> Anova {
    anova_of(&fitted(&logs, design), design, is_moderated)
}

/// Every odd gene lacks up to four of its thirty values.
fn with_gaps(logs: DMatrix<f64>) -> DMatrix<f64> {
    let is_missing = |i: usize, j: usize| i % 2 == 1 && (i / 2 + j * j + j / 4).is_multiple_of(11);
    logs.map_with_location(|i, j, x| if is_missing(i, j) { f64::NAN } else { f64::from(x as f32) })
}

fn decide(anova: &Anova, procedure: Procedure, lists: &[Vec<usize>], seed: u64) -> Calls {
    let rule = TestSettings { procedure, alpha: 0.05, eta: 0.0, permutations: 199, seed };
    alone(|executor| rule.decide(anova, lists, executor, &Control::default())).unwrap()
}

/// Runs of ten genes correlate by 0.5. Of the first 40 genes, the odd tens go up by two standard
/// deviations in one group, and the even tens go down.
fn simulated(seed: u64) -> DMatrix<f64> {
    let mut random = random_stream(seed, 999, 0);
    let shared = DMatrix::from_fn(20, 30, |_, _| normal(&mut random));
    DMatrix::from_fn(200, 30, |gene, sample| {
        let effect = if gene < 40 && sample / 10 == 1 + gene / 20 {
            [2.0, -2.0][gene / 10 % 2]
        } else {
            0.0
        };
        0.25 * (effect + (shared[(gene / 10, sample)] + normal(&mut random)) / 2f64.sqrt())
    })
}

/// The shares of sets with a false gene and with a false comparison, and the power upwards and
/// downwards.
fn rates(sets: u64, procedure: Procedure, ordering: Ordering) -> [f64; 4] {
    let mut rates = [0.0; 4];
    for seed in 0..sets {
        let anova = anova(simulated(seed), &three_tens(), !procedure.goes_by_list());
        let settings = ConsensusSettings { rank: 3, max_iterations: 60, tolerance: 1e-6, seed };
        let lists = ordering
            .lists(&anova.z, &settings, false, Isa::fastest(), &Control::default())
            .unwrap();
        let calls = decide(&anova, procedure, &lists.genes, seed);
        rates[0] += f64::from(calls.significant[40..].contains(&true));
        let is_false =
            |at: usize, gene: usize| gene / 20 != at && calls.comparisons[at][gene] <= 0.05;
        rates[1] += f64::from((0..200).any(|gene| is_false(0, gene) || is_false(1, gene)));
        for gene in 0..40 {
            rates[2 + gene / 10 % 2] += f64::from(calls.significant[gene]) / 20.0;
        }
    }
    println!(
        "false genes and comparisons, power up and down: {:.3?}",
        rates.map(|sum| sum / sets as f64)
    );
    rates.map(|sum| sum / sets as f64)
}

#[test]
fn default_holds_its_level_and_finds_both_directions() {
    let [genes, comparisons, up, down] = rates(1000, Procedure::Permutation, Ordering::Squares);
    assert!(genes < 0.075 && comparisons < 0.075 && up > 0.75 && down > 0.75);
}

#[test]
fn sequential_testing_of_clusters_buys_power_with_false_genes() {
    let [genes, _, up, down] = rates(100, Procedure::Sequential, Ordering::Consensus);
    assert!(genes > 0.15 && up > 0.78 && down > 0.78);
}

/// Of 1,000 sets in which no gene differs, both the default and `bh` may call a gene in one of 20.
/// The bound is three standard errors above that.
#[track_caller]
fn assert_level_holds(name: &str, null_set: impl Fn(&mut ChaCha8Rng) -> Anova) {
    let mut rates = [0.0; 2];
    for seed in 0..1000 {
        let anova = null_set(&mut random_stream(seed, 999, 0));
        for (rate, procedure) in rates.iter_mut().zip([Procedure::Permutation, Procedure::Bh]) {
            let called = decide(&anova, procedure, &[], seed).significant;
            *rate += f64::from(called.contains(&true)) / 1000.0;
        }
    }
    println!("{name}: a false gene in {rates:.3?} of the sets, by default and by bh");
    assert!(rates.iter().all(|&rate| rate < 0.071), "{name}: {rates:?}");
}

/// Each block moves each gene by three times the usual noise.
fn in_blocks(design: &Design, noise: &[f64], random: &mut ChaCha8Rng) -> DMatrix<f64> {
    let mut logs = DMatrix::zeros(noise.len(), design.groups.len());
    for (gene, noise) in noise.iter().enumerate() {
        for block in &design.nuisance.blocks {
            let level = 3.0 * normal(random);
            for &sample in block {
                logs[(gene, sample)] = level + noise * normal(random);
            }
        }
    }
    logs
}

#[test]
fn level_holds_in_pairs_and_uneven_batches() {
    for (name, design) in [
        ("3 + 3", design(6, |j| j % 2, |_| 0)),
        ("3 pairs", design(6, |j| j % 2, |j| j / 2)),
        ("12 pairs", design(24, |j| j % 2, |j| j / 2)),
        ("uneven batches", design(24, |j| j / 12, |j| usize::from((9..21).contains(&j)))),
    ] {
        assert_level_holds(name, |random| {
            let noise = Vec::from_iter((0..200).map(|_| (0.3 * normal(random)).exp()));
            anova(in_blocks(&design, &noise, random), &design, true)
        });
    }
}

#[test]
fn level_holds_with_a_covariate_that_goes_with_the_groups() {
    assert_level_holds("a covariate", |random| {
        let ages = DVector::from_fn(20, |j, _| 50.0 + 10.0 * ((j % 2) as f64 + normal(random)));
        let mut nuisance = Nuisance::of_blocks(&Vec::from_iter((0..20).map(|j| j / 10)));
        assert!(nuisance.add_covariate(ages.clone()));
        let design = Design::new((0..20).map(|j| j % 2).collect(), 0, nuisance).unwrap();
        let slopes = DVector::from_fn(200, |_, _| 0.3 * normal(random));
        anova(in_blocks(&design, &[1.0; 200], random) + slopes * ages.transpose(), &design, true)
    });
}

#[test]
fn few_noisy_genes_do_not_pass_as_changed() {
    let noise = Vec::from_iter((0..1000).map(|gene| if gene % 50 == 0 { 4.0 } else { 1.0 }));
    for (name, design) in [
        ("noisy genes, 3 pairs", design(6, |j| j % 2, |j| j / 2)),
        ("noisy genes, 3 + 3", design(6, |j| j % 2, |_| 0)),
    ] {
        assert_level_holds(name, |random| anova(in_blocks(&design, &noise, random), &design, true));
    }
}

#[test]
fn level_holds_where_low_values_are_missing() {
    for (name, design) in [
        ("missing cells, 4 + 4", design(8, |j| j % 2, |_| 0)),
        ("missing cells, 8 + 16", design(24, |j| usize::from(j % 3 > 0), |_| 0)),
    ] {
        assert_level_holds(name, |random| {
            let noise = Vec::from_iter((0..200).map(|_| (0.3 * normal(random)).exp()));
            let logs = in_blocks(&design, &noise, random);
            let observed = logs.map(|x| if x + 2.0 * normal(random) < -3.0 { f64::NAN } else { x });
            anova(observed, &design, true)
        });
    }
}

/// The count that has `chance` of the distribution below it.
fn poisson(mean: f64, mut chance: f64) -> f32 {
    let mut count = 0.0;
    let mut mass = (-mean).exp();
    while chance > mass && mass > 0.0 {
        chance -= mass;
        count += 1.0;
        mass *= mean / count;
    }
    count as f32
}

#[test]
fn level_holds_for_counts_of_twofold_depth() {
    for (name, design) in [
        ("counts, 10 + 10", design(20, |j| j % 2, |_| 0)),
        ("counts, 3 pairs", design(6, |j| j % 2, |j| j / 2)),
    ] {
        assert_level_holds(name, |random| {
            let logs = in_blocks(&design, &[2.5; 300], random) * 0.1;
            let counts = Dense::from_fn(300, design.groups.len(), |gene, sample| {
                let level = 5.0 * 20f64.powf(gene as f64 / 300.0) * (1 + sample % 2) as f64;
                poisson(level * logs[(gene, sample)].exp2(), random.random())
            });
            let stored = crate::matrix::StoredMatrix::from_dense(&counts).unwrap();
            let depths = super::Depths::of(&stored).unwrap();
            let logs = Logs::of(&counts, Some(Transform::Log { offset: 1.0 }), depths, &design);
            anova_of(&logs, &design, true)
        });
    }
}

#[test]
fn p_changes_and_intervals_equal_a_plain_regression() {
    let (group, block) = (|j: usize| j * j % 5 % 3 + usize::from(j > 25), |j: usize| j / 11);
    let age = |j: usize| (j * 7 % 13) as f64;
    let mut nuisance = Nuisance::of_blocks(&Vec::from_iter((0..30).map(block)));
    nuisance.add_covariate(DVector::from_fn(30, |j, _| age(j)));
    let design = Design::new((0..30).map(group).collect(), 1, nuisance).unwrap();
    let logs = with_gaps(simulated(1));
    let fits = fitted(&logs, &design);
    let anova = anova_of(&fits, &design, false);

    // Three blocks, the age, and groups 0 and 2.
    let model = DMatrix::from_fn(30, 6, |j, term| match term {
        0..3 => f64::from(block(j) == term),
        3 => age(j),
        _ => f64::from(group(j) == 2 * (term - 4)),
    });
    for gene in [0, 25, 100, 101] {
        let observed = Vec::from_iter((0..30).filter(|&j| !logs[(gene, j)].is_nan()));
        assert_eq!(observed.len() < 30, gene % 2 == 1);
        let y = logs.row(gene).transpose().select_rows(&observed);
        let (model, freedom) = (model.select_rows(&observed), (observed.len() - 6) as f64);
        let fit = |terms: &[usize]| {
            let x = model.select_columns(terms);
            let coefficients = x.tr_mul(&x).try_inverse().unwrap() * x.tr_mul(&y);
            ((&y - x * &coefficients).norm_squared(), coefficients)
        };
        let (residual, coefficients) = fit(&[0, 1, 2, 3, 4, 5]);
        let smaller: [&[usize]; 3] = [&[0, 1, 2, 3], &[0, 1, 2, 3, 5], &[0, 1, 2, 3, 4]];
        for (test, terms) in anova.tests.iter().zip(smaller) {
            let p = f_test_p(1.0 - residual / fit(terms).0, (6 - terms.len()) as f64, freedom);
            assert!((test.p[gene] / p - 1.0).abs() < 1e-8, "{} is not {p}", test.p[gene]);
        }
        assert!((fits.changes.row(gene).transpose() - coefficients.rows(4, 2)).amax() < 1e-12);
        let variance = model.tr_mul(&model).try_inverse().unwrap()[(5, 5)] * residual / freedom;
        let margin = t_quantile(0.975, freedom) * variance.sqrt();
        assert!((anova.margins[(gene, 1)] - margin).abs() < 1e-10);
    }
}

#[test]
fn step_down_equals_its_definition_with_labels_shuffled_within_blocks() {
    let blocked = design(30, |j| j / 10, |j| j % 2);
    let observed = anova(with_gaps(simulated(1)), &blocked, false);
    let weights = observed.tests[0].weights(1.0);
    let q = observed.tests[0].weighted_p(&weights);
    let order = rising(&q);
    let mut counts = [1.0; 200];
    for number in 0..49 {
        let mut random = random_stream(7, 0, number);
        let mut labels = [0, 1].map(|odd| Vec::from_iter((0..15).map(|at| (2 * at + odd) / 10)));
        for of_block in &mut labels {
            of_block.shuffle(&mut random);
        }
        let shuffled = design(30, |j| labels[j % 2][j / 2], |j| j % 2);
        let permuted =
            anova(with_gaps(simulated(1)), &shuffled, false).tests[0].weighted_p(&weights);
        for (at, &gene) in order.iter().enumerate() {
            counts[at] += f64::from(order[at..].iter().any(|&later| permuted[later] <= q[gene]));
        }
    }
    let units = Permutations { anova: Cow::Borrowed(&observed), eta: 1.0, seed: 7 };
    let adjusted = alone(|executor| units.adjusted_p(&[0], 49, executor, &Control::default()));
    let adjusted = adjusted.unwrap().remove(0);
    for (at, &gene) in order.iter().enumerate() {
        assert_eq!(adjusted[gene], counts[..=at].iter().copied().fold(0.0, f64::max) / 50.0);
    }
}

#[test]
fn holm_multiplies_by_the_weight_that_is_left() {
    let logs = DMatrix::from_fn(3, 4, |gene, j| [1.0, 2f64.sqrt(), 1.0][gene] * j as f64);
    let mut test = anova(logs, &design(4, |j| j % 2, |_| 0), false).tests.remove(0);
    test.p = vec![0.0625, 0.015625, 0.03125];
    let adjusted = DVector::from_vec(holm(&test, 1.0));
    assert!((adjusted - DVector::from_vec(vec![0.0625, 0.03125, 0.0625])).amax() < 1e-7);
}
