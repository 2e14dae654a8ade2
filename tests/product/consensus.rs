//! Consensus NMF of several sources.

use crate::support::data::{classes, planted, right, shallow_counts, table};
use crate::support::{Run, Table, assert_mentions};

#[test]
fn sources_are_joined_by_sample_name() {
    let reversed = |line: &str| {
        let mut cells: Vec<&str> = line.split('\t').collect();
        cells[1..].reverse();
        cells.join("\t") + "\n"
    };
    let (first, second) = (planted(200, &[4, 5, 6], 1), planted(60, &[4, 5, 6], 2));
    let fit = |second: &str| {
        Run::attempt_with(
            &[("m.tsv", &first), ("b.tsv", second)],
            "consensus-nmf --rank 3 --sources b.tsv",
        )
    };
    let run = fit(&second).succeeded();
    assert_eq!(right(&run.table("clusters.tsv").column("cluster"), &classes(&[4, 5, 6])), 15);
    assert_eq!(run.tables(), fit(&second.lines().map(reversed).collect::<String>()).tables());
    fit(&second.replace("s15", "other")).assert_refused(&["b.tsv", "\"s15\""]);
    fit(&planted(9, &[16], 1)).assert_refused(&["b.tsv", "\"s16\""]);
}

fn fit(first: &str, second: &str, third: &str) -> Run {
    let files = [("m.tsv", first), ("b.tsv", second), ("c.tsv", third)];
    Run::attempt_with(&files, "consensus-nmf --rank 3 --sources b.tsv --sources c.tsv")
}

#[test]
fn source_of_noise_or_of_shuffled_samples_is_named_and_gets_no_markers() {
    let [first, second, third] = [1, 2, 3].map(|seed| planted(200, &[8, 8, 8], seed));
    let run = fit(&first, &second, &third).succeeded();
    assert_mentions(&run.stdout, &["Factors 1, 2 and 3 are supported by every source"]);
    assert_eq!(run.warnings(), "");

    let values = Table::parse(&third).matrix();
    let shuffled = table(200, 24, |i, j| values[(i, j % 3 * 8 + j / 3)]);
    for (third, verdict, words) in [
        (shuffled, "apart", "The patterns in \"c.tsv\" are in no other source"),
        (planted(200, &[24], 3), "noise", "\"c.tsv\" look like pure noise"),
    ] {
        let run = fit(&first, &second, &third).succeeded();
        assert_eq!(run.table("sources.tsv").column("verdict"), ["agrees", "agrees", verdict]);
        assert_mentions(&run.stdout, &[words, "supported by \"m.tsv\" and \"b.tsv\""]);
        let markers = run.table("markers.tsv");
        assert!(markers.rows.len() > 100 && !markers.column("source").contains(&"3"));
    }
}

#[test]
fn sources_with_nothing_in_them_have_no_consensus() {
    let [first, second, third] = [1, 2, 3].map(|seed| planted(200, &[24], seed));
    let run = fit(&first, &second, &third).succeeded();
    assert_mentions(&run.stdout, &["share no pattern", "should not be used"]);
    fit(&first, &second, &table(9, 24, |i, _| i + 1)).assert_refused(&["c.tsv", "every sample"]);
}

#[test]
fn counts_that_share_only_their_depths_do_not_agree() {
    let [first, second, third] = [1, 2, 3].map(shallow_counts);
    let run = fit(&first, &second, &third).succeeded();
    assert_eq!(run.table("sources.tsv").column("verdict"), ["noise"; 3]);
}

#[test]
fn logarithms_and_missing_cells_are_prepared_and_the_rank_is_found() {
    let [first, second] = [1, 2].map(|seed| Table::parse(&planted(200, &[8, 8, 8], seed)).matrix());
    let ratios = table(200, 24, |i, j| (first[(i, j)] / first.row(i).mean()).log2());
    let gapped =
        table(
            200,
            24,
            |i, j| if (3 * i + j) % 7 == 0 || j == 5 { f64::NAN } else { second[(i, j)] },
        );
    let attempt = |flags| {
        Run::attempt_with(
            &[("m.tsv", &ratios), ("b.tsv", &gapped)],
            &format!("consensus-nmf --sources b.tsv {flags}"),
        )
    };
    let run = attempt("").succeeded();
    assert_eq!(run.summary()["recommendedRank"], 3);
    assert_eq!(right(&run.table("clusters.tsv").column("cluster"), &classes(&[8, 8, 8])), 24);
    assert_eq!(run.table("w/2.tsv").rows.len(), 200);
    attempt("--prepare none").assert_refused(&["is negative", "--prepare"]);
    attempt("--rank 2 --rank-max 3").assert_refused(&["not both"]);
}

#[test]
fn counts_whose_groups_follow_their_depths_agree() {
    let counts = |seed| {
        let values = Table::parse(&planted(200, &[12, 12], seed)).matrix();
        table(200, 24, |i, j| (values[(i, j)] * if j < 12 { 1.0 } else { 10.0 }).round())
    };
    let run = Run::attempt_with(
        &[("m.tsv", &counts(1)), ("b.tsv", &counts(2))],
        "consensus-nmf --sources b.tsv",
    )
    .succeeded();
    assert_eq!(run.table("sources.tsv").column("verdict"), ["agrees"; 2]);
    assert_eq!(right(&run.table("clusters.tsv").column("cluster"), &classes(&[12, 12])), 24);
}
