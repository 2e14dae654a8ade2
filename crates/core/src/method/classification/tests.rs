use nalgebra::DMatrix;

use super::*;
use crate::control::Control;
use crate::method::preparation::Batches;
use crate::stats::{normal, random_stream};

const GENES: usize = 300;

/// Samples x genes: one population with five strong normal factors, and noise of each sample's own.
fn population(samples: usize, seed: u64, noise: impl Fn(usize) -> f64) -> DMatrix<f64> {
    let mut random = random_stream(seed, 0, 0);
    let mut draw = |rows, columns| DMatrix::from_fn(rows, columns, |_, _| normal(&mut random));
    let loadings = draw(5, GENES).map_with_location(|a, _, x| x / (1 + a) as f64);
    draw(samples, 5) * loadings + draw(samples, GENES).map_with_location(|j, _, x| x * noise(j))
}

fn space(logs: DMatrix<f64>) -> SampleSpace {
    let batches = Batches::new(vec![0; logs.nrows()]);
    SampleSpace::of_logs(logs, batches)
}

fn test(space: &SampleSpace) -> RotationTest {
    RotationTest::of(space, 8, &Control::default()).unwrap().unwrap()
}

/// Raises its own tenth of the genes in each class.
fn with_classes(logs: DMatrix<f64>, size: f64, class: impl Fn(usize) -> usize) -> DMatrix<f64> {
    logs.map_with_location(|j, i, x| if i % 10 == class(j) { x + size } else { x })
}

/// With each rank's clusters given by `cluster(rank, sample)`.
fn choice(
    space: &SampleSpace,
    highest: usize,
    cluster: impl Fn(usize, usize) -> usize,
) -> ClassChoice {
    let candidate = |rank: usize| {
        let clusters = Vec::from_iter((0..space.population).map(|j| Some(cluster(rank, j))));
        let size = |wanted| clusters.iter().filter(|&&cluster| cluster == Some(wanted)).count();
        let classes = (0..rank).filter(|&cluster| size(cluster) >= LEAST_CLASS).count();
        Candidate {
            rank,
            classes,
            stability: 1.0,
            separation: Separation::of(space, &clusters, rank),
        }
    };
    let candidates: Vec<Candidate> = (2..=highest).map(candidate).collect();
    ClassChoice::of(Some(&test(space)), &candidates, space.typical)
}

#[test]
fn p_is_even_for_one_population_of_correlated_genes_whatever_each_samples_noise() {
    for uneven in [0.0, 0.7] {
        let noise = |j: usize| (uneven * (j as f64).sin()).exp();
        let p: Vec<f64> =
            (0..100).map(|seed| test(&space(population(24, seed, noise))).p).collect();
        let count = |limit: f64| p.iter().filter(|&&p| p <= limit).count();
        // Three binomial deviations about 5 and 50.
        assert!(count(0.05) <= 12 && (35..=65).contains(&count(0.5)), "{uneven}: {p:?}");
    }
}

#[test]
fn shares_left_are_those_of_plain_sums_of_squares() {
    let space = space(with_classes(population(18, 1, |_| 1.0), 20.0, |j| j % 3));
    let squares = |rows: &[usize]| {
        let points = space.points.select_rows(rows);
        points.row_variance().sum() * rows.len() as f64
    };
    let within: f64 = (0..3).map(|class| squares(&Vec::from_iter((class..18).step_by(3)))).sum();
    let expected = within / squares(&Vec::from_iter(0..18));
    let found = test(&space).cut(3).unwrap().left;
    assert!(
        (found / expected - 1.0).abs() < 1e-4,
        "{found}, not {expected}: {:?}",
        space.outliers()
    );
}

#[test]
fn small_class_beside_a_large_one_is_clear() {
    let class = |j: usize| usize::from(j >= 40);
    let space = space(with_classes(population(43, 1, |_| 1.0), 12.0, class));
    assert_eq!(choice(&space, 2, |_, j| class(j)).verdict, Verdict::Clear);
}

#[test]
fn nested_classes_are_both_supported_and_the_rank_between_is_not() {
    let coarse = with_classes(population(32, 1, |_| 1.0), 16.0, |j| 8 + j / 16);
    let space = space(with_classes(coarse, 12.0, |j| j / 8));
    let found = choice(&space, 5, |rank, j| match rank {
        2 => j / 16,
        3 => (j / 8).min(2),
        4 => j / 8,
        _ => {
            if j >= 28 {
                4
            } else {
                j / 8
            }
        }
    });
    assert_eq!((found.recommended, found.supported), (Some(4), vec![2, 4]));
}

#[test]
fn even_gradient_has_no_gap() {
    let logs =
        population(120, 1, |_| 1.0).map_with_location(|j, i, x| x + (j * (i % 2)) as f64 / 4.0);
    let found = choice(&space(logs), 2, |_, j| j / 60);
    assert!(found.verdict == Verdict::Borderline && found.doubts.contains(&Doubt::NoGap));
}

#[test]
fn class_of_one_is_never_recommended() {
    let space = space(with_classes(population(20, 1, |_| 1.0), 12.0, |j| j % 2));
    let found = choice(&space, 2, |_, j| usize::from(j == 0));
    assert_eq!((found.verdict, found.doubts), (Verdict::None, vec![Doubt::SmallClasses]));
}

#[test]
fn far_sample_is_set_apart_but_one_without_a_replicate_is_not() {
    assert_eq!(space(population(20, 1, |j| if j == 7 { 5.0 } else { 1.0 })).outliers(), [7]);
    let distinct = population(12, 1, |_| 3.0);
    let twice = DMatrix::from_fn(22, GENES, |j, i| distinct[(j % 12, i)]);
    assert_eq!(space(&twice + population(22, 2, |_| 1.0) / 3.0).set_apart(), [0; 0]);
    assert_eq!(space(twice).copies(), Vec::from_iter(12..22));
}

#[test]
fn batches_that_are_taken_out_leave_one_population() {
    let p = |seed| {
        let logs = with_classes(population(30, seed, |_| 1.0), 12.0, |j| j % 3);
        test(&SampleSpace::of_logs(logs, Batches::new((0..30).map(|j| j % 3).collect()))).p
    };
    assert!((0..20).filter(|&seed| p(seed) <= 0.05).count() <= 4);
}
