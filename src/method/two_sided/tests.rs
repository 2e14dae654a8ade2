//! Error rates and power on simulated sets, and the step-down against its plain definition.

use nalgebra::DMatrix;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::anova::{Anova, Design};
use super::logs::Logs;
use super::ordering::Ordering;
use super::procedure::{Procedure, TestSettings};
use super::step_down::{Permutations, by_permutation, holm};
use crate::control::Control;
use crate::executor::{Executor, unit_kind};
use crate::matrix::Dense;
use crate::method::consensus_nmf::ConsensusSettings;
use crate::method::preparation::ValueScale;
use crate::stats::{normal, random_stream, rising};

fn alone<T: Send>(work: impl FnOnce(Executor) -> T + Send) -> T {
    Executor::alone(1, unit_kind::<Permutations>(), work)
}

fn design() -> Design {
    Design::new((0..30).map(|sample| sample / 10).collect(), 3)
}

/// Runs of ten genes correlate by 0.5. Of the first 40 genes, the odd tens go up by two standard
/// deviations in one group, and the even tens go down.
fn simulated(seed: u64) -> DMatrix<f64> {
    let mut random = random_stream(seed, 999, 0);
    let shared = DMatrix::from_fn(20, 30, |_, _| normal(&mut random));
    let mut z = DMatrix::from_fn(200, 30, |gene, sample| {
        let effect = if gene < 40 && sample / 10 == 1 + gene / 20 {
            [2.0, -2.0][gene / 10 % 2]
        } else {
            0.0
        };
        0.25 * (effect + (shared[(gene / 10, sample)] + normal(&mut random)) / 2f64.sqrt())
    });
    z.row_iter_mut().for_each(|mut row| row.add_scalar_mut(-row.mean()));
    z
}

/// The share of sets with a false gene, and the power upwards and downwards.
fn rates(sets: u64, procedure: Procedure, ordering: Ordering) -> [f64; 3] {
    let design = design();
    let control = Control::default();
    let mut rates = [0.0; 3];
    for seed in 0..sets {
        let z = simulated(seed);
        let settings = ConsensusSettings { rank: 3, max_iterations: 60, tolerance: 1e-6, seed };
        let lists = ordering.lists(&z, &settings, false, &control).unwrap();
        let rule = TestSettings { procedure, alpha: 0.05, eta: 1.0, permutations: 199, seed };
        let called = alone(|executor| {
            rule.decide(&Anova::of(z.clone(), design.clone()), &lists.genes, executor, &control)
        })
        .unwrap()
        .significant;
        rates[0] += f64::from(called[40..].contains(&true));
        for gene in 0..40 {
            rates[1 + gene / 10 % 2] += f64::from(called[gene]) / 20.0;
        }
    }
    rates.map(|sum| sum / sets as f64)
}

#[test]
fn default_holds_its_level_and_finds_both_directions() {
    let [error, up, down] = rates(1000, Procedure::Permutation, Ordering::Squares);
    println!("family-wise error {error:.3}, power {up:.3} up and {down:.3} down");
    assert!(error < 0.075 && up > 0.7 && down > 0.7, "{error} {up} {down}");
}

#[test]
fn sequential_testing_of_clusters_buys_power_with_false_genes() {
    let [error, up, down] = rates(100, Procedure::Sequential, Ordering::Consensus);
    println!("family-wise error {error:.3}, power {up:.3} up and {down:.3} down");
    assert!(error > 0.15 && up > 0.78 && down > 0.78, "{error} {up} {down}");
}

/// The count that has `chance` of the distribution below it.
fn poisson(mean: f64, mut chance: f64) -> f32 {
    let mut count = 0.0;
    let mut own = (-mean).exp();
    while chance > own && own > 0.0 {
        chance -= own;
        count += 1.0;
        own *= mean / count;
    }
    count as f32
}

#[test]
fn twofold_depth_gives_no_more_false_genes() {
    let design = Design::new((0..20).map(|sample| sample / 10).collect(), 2);
    let has_false_gene = |&seed: &u64| {
        let mut random = random_stream(seed, 999, 0);
        let counts = Dense::from_fn(200, 20, |gene, sample| {
            let level = 5.0 * 20f64.powf(gene as f64 / 200.0) * (1 + sample / 10) as f64;
            poisson(level * (0.25 * normal(&mut random)).exp(), random.random())
        });
        let logs = Logs::of(&counts, ValueScale::Counts).unwrap();
        let z = logs.centred.select_rows(&logs.tested);
        let rule = TestSettings {
            procedure: Procedure::Permutation,
            alpha: 0.05,
            eta: 1.0,
            permutations: 199,
            seed,
        };
        alone(|executor| {
            rule.decide(&Anova::of(z, design.clone()), &[], executor, &Control::default())
        })
        .unwrap()
        .significant
        .contains(&true)
    };
    let error = (0..1000).filter(has_false_gene).count() as f64 / 1000.0;
    println!("family-wise error {error:.3}");
    assert!(error < 0.075);
}

#[test]
fn step_down_equals_its_definition() {
    let (z, design) = (simulated(1), design());
    let anova = Anova::of(z.clone(), design.clone());
    let q = anova.weighted_p(&anova.squares);
    let order = rising(&q);
    let mut counts = [1.0; 200];
    for number in 0..49 {
        let mut shuffled = design.clone();
        shuffled.groups.shuffle(&mut random_stream(7, 0, number));
        let permuted = Anova::of(z.clone(), shuffled).weighted_p(&anova.squares);
        for (at, &gene) in order.iter().enumerate() {
            counts[at] += f64::from(order[at..].iter().any(|&later| permuted[later] <= q[gene]));
        }
    }
    let adjusted = alone(|executor| {
        by_permutation(&anova, &anova.weights(1.0), 49, 7, executor, &Control::default())
    })
    .unwrap();
    for (at, &gene) in order.iter().enumerate() {
        assert_eq!(adjusted[gene], counts[..=at].iter().copied().fold(0.0, f64::max) / 50.0);
    }
}

#[test]
fn holm_multiplies_by_the_weight_that_is_left() {
    let (z, design) = (simulated(1), design());
    let anova =
        Anova { p: vec![0.0625, 0.015625, 0.03125], ..Anova::of(z.clone(), design.clone()) };
    assert_eq!(holm(&anova, &[1.0, 2.0, 1.0]), [0.0625, 0.03125, 0.0625]);
}

#[test]
fn equal_groups_are_not_told_apart_in_counting_partitions() {
    let partitions = |groups: &[usize]| Design::new(groups.to_vec(), groups[0] + 1).partitions();
    assert_eq!(
        [partitions(&[1, 1, 1, 0, 0, 0]), partitions(&[2, 2, 1, 1, 0, 0, 0])],
        [10.0, 105.0]
    );
}
