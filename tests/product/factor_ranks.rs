//! How many factors Standard NMF and Biclustering recommend, and what they say dominates a fit.

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Poisson};

use crate::support::data::{low_rank, normal, planted, table};
use crate::support::{Run, Table, assert_mentions};

/// Counts in which every sample mixes all the factors, and those have half their weight in common.
fn look_alike_mixtures(rank: usize, seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut draw = |rows, columns, power| {
        DMatrix::from_fn(rows, columns, |_, _| (-random.random::<f64>().ln()).powi(power))
    };
    let common = draw(96, 1, 1);
    let means = draw(96, rank, 2).map_with_location(|i, _, specific| specific + 2.0 * common[i])
        * draw(rank, 60, 1);
    let depths: Vec<f64> = (0..60).map(|_| 3.0 * (0.7 * normal(&mut random)).exp()).collect();
    table(96, 60, |i, j| Poisson::new(means[(i, j)] * depths[j]).unwrap().sample(&mut random))
}

#[test]
fn mixtures_get_their_number_of_factors_each_with_its_stability() {
    for (rank, algorithm) in [(3, "kl"), (6, "kl"), (4, "hals")] {
        let flags = format!("standard-nmf --rank-max 7 --runs 4 --algorithm {algorithm}");
        let run = Run::done(&look_alike_mixtures(rank, 1), &flags);
        assert_eq!(run.summary()["recommendedRank"], rank, "{}", run.text("ranks.tsv"));
        let stabilities = run.table(&format!("k{rank}/factors.tsv")).numbers("stability");
        assert!(stabilities.iter().all(|&stability| stability > 0.5), "{stabilities:?}");
        assert!(run.table("ranks.tsv").numbers("heldOutGain")[rank - 2] > 0.05);
        assert!(!run.stdout.contains('%') && !run.warnings().contains("rankMax"));
    }
}

#[test]
fn range_that_misses_the_number_says_which_way_to_look() {
    let matrix = look_alike_mixtures(4, 2);
    let run = |flags: &str| Run::done(&matrix, &format!("standard-nmf --runs 3 {flags}"));
    assert_mentions(&run("--rank-max 3").warnings(), &["raise `rankMax`"]);
    assert_mentions(
        &run("--rank-min 5 --rank-max 6").stdout,
        &["better than rank 4, so try lower"],
    );
}

#[test]
fn exact_data_with_gaps_gets_its_rank_and_noise_gets_none() {
    let exact = low_rank(80, 30, 3, 1);
    let gaps =
        table(80, 30, |i, j| if (i * 7 + j * 3) % 11 == 0 { f64::NAN } else { exact[(i, j)] });
    assert_eq!(
        Run::done(&gaps, "standard-nmf --rank-max 5 --runs 3").summary()["recommendedRank"],
        3
    );
    for (analysis, samples) in [("standard-nmf", 8), ("standard-nmf", 40), ("biclustering", 20)] {
        let run =
            Run::done(&planted(300, &[samples], 1), &format!("{analysis} --rank-max 4 --runs 3"));
        assert_mentions(&run.stdout, &["No clear structure"]);
    }
}

#[test]
fn cell_or_sample_that_dominates_is_named_in_the_answer() {
    let values = low_rank(60, 20, 3, 1);
    let run = |times: fn(usize, usize) -> f64| {
        Run::done(&table(60, 20, |i, j| (1.0 + values[(i, j)]) * times(i, j)), "standard-nmf")
    };
    let deep = run(|_, j| if j == 4 { 30.0 } else { 1.0 });
    assert_mentions(&deep.stdout, &["Sample \"s5\"", "dominates the fit"]);
    assert_mentions(&deep.warnings(), &["`cpm`"]);
    let wild = run(|i, j| if (i, j) == (9, 2) { 500.0 } else { 1.0 });
    assert_mentions(&wild.stdout, &["gene \"g10\" in sample \"s3\"", "dominates the fit"]);
    assert!(!run(|_, j| 1.0 + j as f64 / 5.0).stdout.contains("dominates"));
}

#[test]
fn few_huge_genes_do_not_hide_stable_factors() {
    let values = Table::parse(&planted(600, &[8, 8, 8], 1)).matrix();
    let matrix = table(600, 24, |i, j| values[(i, j)] * if i % 100 == 9 { 60.0 } else { 1.0 });
    let run = Run::done(&matrix, "standard-nmf --rank-max 4 --runs 4");
    assert_eq!(run.summary()["recommendedRank"], 3, "{}", run.text("ranks.tsv"));
}
