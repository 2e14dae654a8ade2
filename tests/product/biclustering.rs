//! Biclustering on planted data, and on Golub.

use std::collections::HashSet;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::support::data::{golub, normal, table};
use crate::support::{Run, Table};

/// Bicluster b is the b-th run of `genes` genes in the b-th third of the samples.
fn planted(total: usize, genes: usize, seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let levels: Vec<f64> = (0..total).map(|_| 100.0 * (0.5 * normal(&mut random)).exp()).collect();
    table(total, 24, |i, j| {
        let raised = if i / genes == j / 8 { 5.0 } else { 1.0 };
        format!("{:.2}", levels[i] * raised * (0.3 * normal(&mut random)).exp())
    })
}

fn members(biclusters: &Table, number: usize, kind: &str) -> HashSet<String> {
    let rows = biclusters.rows.iter().filter(|row| row[0] == number.to_string() && row[1] == kind);
    rows.map(|row| row[2].clone()).collect()
}

#[test]
fn planted_biclusters_come_back_whether_they_hold_few_genes_or_all() {
    for (total, genes) in [(600, 30), (300, 50), (200, 55), (150, 50)] {
        let run = Run::done(&planted(total, genes, 1), "biclustering");
        assert_eq!(run.summary()["recommendedRank"], 3, "{genes} of {total}");
        let biclusters = run.table("k3/biclusters.tsv");
        for b in 0..3 {
            let named = |letter: &str, size: usize| -> HashSet<String> {
                (b * size..(b + 1) * size).map(|at| format!("{letter}{}", at + 1)).collect()
            };
            let (found, truth) = (members(&biclusters, b + 1, "gene"), named("g", genes));
            let jaccard = (&found & &truth).len() as f64 / (&found | &truth).len() as f64;
            assert!(jaccard >= 0.8, "{genes} of {total}: {jaccard}");
            assert_eq!(members(&biclusters, b + 1, "sample"), named("s", 8));
        }
        assert_eq!(run.table("k3/consistency.tsv").column("consistent"), ["true"; 3]);
    }
}

#[test]
fn submatrix_holds_the_values_from_before_normalising() {
    let matrix = planted(200, 20, 2);
    let run = Run::done(
        &matrix,
        "biclustering --rank 3 --runs 1 --normalise centre-columns --make-positive subtract-min --smoothing 0.2",
    );
    let (input, part) = (Table::parse(&matrix), run.table("k3/bicluster1.tsv"));
    assert!(!part.rows.is_empty() && run.path("k3/bicluster1.png").exists());
    for (i, row) in part.rows.iter().enumerate() {
        let gene: usize = row[0][1..].parse().unwrap();
        part.header[1..].iter().for_each(|sample| {
            assert_eq!(part.numbers(sample)[i], input.numbers(sample)[gene - 1])
        });
    }
    assert_eq!(run.table("k3/consistency.tsv").column("consistency"), ["NA"; 3]);
}

#[test]
fn golub_gives_the_reference_counts_under_both_gene_rules() {
    // One gene can end a leading list, so that rule needs the reference's own updates and stop.
    let leading = "leading --acceleration false --stop connectivity";
    for (rule, expected) in [("markers", [95.0, 174.0, 238.0]), (leading, [2.0, 9.0, 16.0])] {
        let run =
            Run::done(&golub(), &format!("biclustering --rank 3 --runs 5 --gene-rule {rule}"));
        let mut counts = run.table("k3/consistency.tsv").numbers("genes");
        counts.sort_by(f64::total_cmp);
        // Runs stop at slightly different points.
        assert!(
            counts
                .iter()
                .zip(expected)
                .all(|(got, expected)| (got - expected).abs() <= 0.1 * expected + 1.0),
            "{counts:?}"
        );
    }
}

#[test]
fn samples_may_be_in_two_biclusters_or_in_none() {
    let (mut random, spans) = (ChaCha8Rng::seed_from_u64(1), [0..10, 7..17, 20..28]);
    let matrix = table(400, 40, |i, j| {
        let raised =
            if spans.get(i / 30).is_some_and(|span| span.contains(&j)) { 5.0 } else { 1.0 };
        format!("{:.2}", (50 + i % 7 * 20) as f64 * raised * (0.3 * normal(&mut random)).exp())
    });
    for rank in [3, 4] {
        let run = Run::done(&matrix, &format!("biclustering --rank {rank} --runs 3"));
        let biclusters = run.table(&format!("k{rank}/biclusters.tsv"));
        for span in spans.clone() {
            let truth: HashSet<String> = span.map(|j| format!("s{}", j + 1)).collect();
            assert!(
                (1..=rank).any(|b| members(&biclusters, b, "sample") == truth),
                "rank {rank}: {truth:?}"
            );
        }
    }
}
