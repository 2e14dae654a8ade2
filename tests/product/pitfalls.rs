//! What trips the users of NMF tools, and the right behaviour for each.

use serde_json::Value;

use crate::support::data::{planted, table};
use crate::support::{Run, Table, assert_mentions};

const QUICK: &str = "sample-classification --runs 4";

/// Two clear classes of two samples each, with one cell or more replaced.
fn small(replace: impl Fn(usize, usize) -> Option<&'static str>) -> String {
    let plain = |i: usize, j: usize| if i % 2 == j / 2 { 20 + i + j } else { 1 + j }.to_string();
    table(6, 4, |i, j| replace(i, j).map_or_else(|| plain(i, j), str::to_owned))
}

#[test]
fn zero_gene_stays_with_zeros_and_is_named() {
    let run = Run::done(&small(|i, _| (i == 2).then_some("0")), QUICK);
    assert_eq!(run.table("k2/w.tsv").rows[2], ["g3", "0", "0"]);
    assert_mentions(&run.warnings(), &["\"g3\""]);
    assert_eq!(run.table("left-out.tsv").rows, [["gene", "g3", "3", "all zero"]]);
}

#[test]
fn zero_sample_is_unassigned_and_out_of_the_consensus() {
    let run = Run::done(&small(|_, j| (j == 1).then_some("0")), QUICK);
    assert_eq!(run.table("k2/clusters.tsv").column("cluster"), ["1", "unassigned", "2", "2"]);
    assert_eq!(run.table("k2/h.tsv").numbers("s2"), [0.0, 0.0]);
    assert_eq!(run.table("k2/consensus.tsv").header, ["sample", "s1", "s3", "s4"]);
}

#[test]
fn missing_cells_are_masked_and_counted() {
    let exact = |i: usize, j: usize| ((i + 1) * (j + 2)) as f64;
    let cell = |i, j| match (i, j) {
        (0, 0) => "NA".to_owned(),
        (1, 2) => "NaN".to_owned(),
        (2, 1) | (4, _) => String::new(),
        _ => exact(i, j).to_string(),
    };
    let run = Run::done(&table(6, 4, cell), &format!("{QUICK} --rank 1 --prepare none"));
    let fitted = run.table("k1/w.tsv").matrix() * run.table("k1/h.tsv").matrix();
    for (i, j) in [(0, 0), (1, 2), (2, 1)] {
        assert!((fitted[(i, j)] / exact(i, j) - 1.0).abs() < 1e-4, "{fitted}");
    }
    assert_mentions(&run.warnings(), &["7 missing cells", "\"g5\""]);
    assert_eq!(run.table("left-out.tsv").column("reason"), ["all missing"]);
}

#[test]
fn negative_cell_is_prepared_or_refused_by_name() {
    let matrix = small(|i, j| (i == 1 && j == 2).then_some("-0.4"));
    assert_mentions(&Run::done(&matrix, QUICK).stderr, &["the negative ones are read as 0"]);
    let run = Run::attempt(&matrix, &format!("{QUICK} --prepare none"));
    run.assert_refused(&[
        "line 3, column 4 (gene \"g2\", sample \"s3\"): -0.4 is negative",
        "1 such cell",
    ]);
}

#[test]
fn bad_cell_is_refused_by_name() {
    for bad in ["1,5", "Inf", "high"] {
        let matrix = small(|i, j| {
            [(0, 0, "0.5"), (0, 1, "2.5"), (3, 1, bad)]
                .iter()
                .find(|c| (c.0, c.1) == (i, j))
                .map(|c| c.2)
        });
        Run::attempt(&matrix, QUICK)
            .assert_refused(&["m.tsv: line 5, column 3 (gene \"g4\", sample \"s2\")", bad]);
    }
    Run::attempt(&(small(|_, _| None) + "g7\t1\t2\n"), QUICK)
        .assert_refused(&["line 8", "3 fields", "has 5"]);
}

#[test]
fn dialect_changes_no_table() {
    let clean = small(|_, _| None).replace("\ng", "\n10");
    let windows = format!("\u{feff}{}", clean.replace("gene\t", "").replace('\n', "\r\n"));
    assert_eq!(Run::done(&windows, QUICK).tables(), Run::done(&clean, QUICK).tables());
}

#[test]
fn duplicate_labels_are_kept_by_position() {
    let matrix = small(|_, _| None).replace("g1", "TP53").replace("g2", "TP53").replace("s3", "s1");
    let run = Run::done(&matrix, QUICK);
    assert_eq!(run.table("k2/w.tsv").column("gene")[..3], ["TP53", "TP53", "g3"]);
    let clusters = run.table("k2/clusters.tsv");
    assert_eq!(
        (clusters.column("sample"), clusters.column("cluster")),
        (vec!["s1", "s2", "s1", "s4"], vec!["1", "1", "2", "2"])
    );
    assert_mentions(&run.warnings(), &["\"TP53\"", "\"s1\""]);
}

#[test]
fn odd_labels_stay_intact_and_stay_text() {
    let matrix = small(|_, _| None).replace("s1\ts2\ts3\ts4", "007\t1-Mar\ta<b&é\t=1+1");
    let run = Run::done(&matrix, QUICK);
    assert_eq!(run.table("k2/clusters.tsv").column("sample"), ["007", "1-Mar", "a<b&é", "'=1+1"]);
    let figure = run.text("k2/consensus.svg");
    let figure = roxmltree::Document::parse(&figure).unwrap();
    assert!(figure.descendants().any(|node| node.text() == Some("a<b&é")));
    assert!(
        run.text("report.html").contains("a&lt;b&amp;é")
            && !run.text("report.html").contains("a<b")
    );
}

#[test]
fn impossible_rank_names_the_option_and_its_range() {
    let matrix = planted(20, &[2, 2], 1);
    for (flags, words) in [
        ("--rank-min 2 --rank-max 6", ["--rank-max is 6", "from 1 to 3"]),
        ("--rank 0", ["--rank is \"0\"", "from 1"]),
        ("--rank-min 3 --rank-max 2", ["--rank-min is 3", "--rank-max, which is 2"]),
        ("--rank 2 --rank-max 3", ["--rank,", "not both"]),
    ] {
        Run::attempt(&matrix, &format!("{QUICK} {flags}")).assert_refused(&words);
    }
    assert_eq!(Run::done(&matrix, QUICK).summary()["options"]["rank"], 2);
    Run::attempt("gene\ts1\ng1\t1\ng2\t2\n", QUICK).assert_refused(&["1 sample", "at least two"]);
    Run::attempt(&small(|_, _| Some("0")), QUICK).assert_refused(&["0 genes", "not all zero"]);
}

#[test]
fn rank_one_fits_exactly_and_never_wins() {
    let run = Run::done("2\t4\t8\n1\t2\t4\n", QUICK);
    assert!(run.table("ranks.tsv").numbers("relativeError")[0] < 1e-6);
    assert!(run.path("k1/consensus.png").exists());
    assert_eq!(run.summary()["recommendedRank"], Value::Null);
    assert_eq!(
        Run::done(&planted(200, &[4, 4], 1), &format!("{QUICK} --rank-min 1")).summary()["recommendedRank"],
        2
    );
}

#[test]
fn needless_factors_are_finite_and_flagged() {
    let matrix = table(30, 8, |i, j| if j < 4 { i + 1 } else { 31 - i } * (j + 1));
    let run = Run::done(&matrix, &format!("{QUICK} --rank 5"));
    let w = run.table("k5/w.tsv").matrix();
    assert!(
        w.ncols() == 5 && w.iter().chain(&run.table("k5/h.tsv").matrix()).all(|x| x.is_finite())
    );
    assert_mentions(&run.warnings(), &["Rank 5 may be more than the data holds", "empty classes"]);
}

#[test]
fn units_change_neither_classes_nor_error() {
    let values = Table::parse(&planted(100, &[4, 3, 4], 1)).matrix();
    let runs = [1.0, 1e-12, 1e12].map(|unit| {
        Run::done(&table(100, 11, |i, j| values[(i, j)] * unit), &format!("{QUICK} --rank 3"))
    });
    for run in &runs[1..] {
        assert_eq!(
            run.table("k3/clusters.tsv").column("cluster"),
            runs[0].table("k3/clusters.tsv").column("cluster")
        );
        let [error, plain] =
            [run, &runs[0]].map(|run| run.table("ranks.tsv").numbers("relativeError")[0]);
        assert!((error - plain).abs() < 1e-6);
        assert_eq!(run.summary()["recommendedRank"], 3);
    }
}

#[test]
fn one_run_is_no_consensus() {
    Run::attempt(&small(|_, _| None), "sample-classification --runs 1")
        .assert_refused(&["--runs is 1"]);
}

#[test]
fn two_samples_have_no_cophenetic_coefficient() {
    let run = Run::done(&planted(20, &[1, 1], 1), QUICK);
    assert_eq!(run.table("ranks.tsv").column("cophenetic"), ["NA"]);
    assert_eq!(run.summary()["ranks"][0]["dispersion"], Value::Null);
    assert_mentions(&run.warnings(), &["undefined at rank 1", "every pair"]);
}

#[test]
fn recommendation_states_its_rule_and_warns_at_the_end_of_the_range() {
    let matrix = planted(300, &[5, 5, 5, 5], 1);
    let run = Run::done(&matrix, "sample-classification --rank-max 3");
    assert_mentions(&run.warnings(), &["raise `rankMax`"]);
    let run = Run::done(&matrix, "sample-classification --rank-max 4");
    assert_mentions(
        &run.summary()["reason"].to_string(),
        &["one population", "Rank 4 is recommended because", "the highest score"],
    );
    assert!(!run.warnings().contains("rankMax"));
    let run = Run::done(&matrix, "sample-classification --rank-min 4 --rank-max 6");
    assert_mentions(&run.warnings(), &["lower `rankMin`"]);
}

#[test]
fn noise_gets_no_rank_even_where_a_high_one_looks_stable() {
    let run = Run::done(
        &planted(100, &[60], 1),
        "sample-classification --rank-min 28 --rank-max 30 --runs 5",
    );
    assert!(
        run.table("ranks.tsv").numbers("dispersion").iter().all(|&dispersion| dispersion > 0.85)
    );
    assert_eq!(run.summary()["recommendedRank"], Value::Null);
}

#[test]
fn even_mixture_has_low_confidence() {
    let pure = Table::parse(&planted(400, &[6, 6], 1)).matrix();
    let mixed = |i, j| {
        if j == 11 {
            pure[(i, 0)] / pure.column(0).mean() + pure[(i, 6)] / pure.column(6).mean()
        } else {
            pure[(i, j)]
        }
    };
    let run = Run::done(&table(400, 12, mixed), "sample-classification --rank 2");
    let (clusters, h) = (run.table("k2/clusters.tsv"), run.table("k2/h.tsv").matrix());
    let confidence = clusters.numbers("confidence");
    assert!(confidence[11] < 0.25 && confidence[..11].iter().all(|&c| c > 0.7), "{confidence:?}");
    let leading: Vec<f64> = h.column_iter().map(|sample| sample.imax() as f64 + 1.0).collect();
    assert_eq!(clusters.numbers("cluster"), leading);
}

#[test]
fn unconverged_run_gives_a_result_and_a_warning() {
    let run = Run::done(
        &small(|_, _| None),
        &format!("{QUICK} --prepare none --rank 2 --max-iterations 3"),
    );
    assert_mentions(&run.stderr, &["4 of 4 runs reached --max-iterations (3)"]);
    let runs = run.table("k2/runs.tsv");
    assert_eq!(runs.column("stoppedBy"), ["max-iterations"; 4]);
    let best = runs.numbers("objective").into_iter().fold(f64::INFINITY, f64::min);
    assert_eq!(run.summary()["ranks"][0]["objective"], best);
}

#[test]
fn step_that_would_fill_a_sparse_matrix_is_refused_with_its_bytes() {
    let entries: String =
        (0..50_000).map(|j| format!("{} {} 1\n", j % 30_000 + 1, j + 1)).collect();
    let matrix =
        format!("%%MatrixMarket matrix coordinate real general\n30000 50000 50000\n{entries}");
    Run::attempt(&matrix, "standard-nmf --normalise centre-rows --make-positive subtract-min")
        .assert_refused(&["6000000000 bytes", "--normalise", "--top-genes"]);
}

#[test]
fn crowded_map_says_that_labels_are_thinned_and_writes_its_order() {
    let long = |line: &str| line.replace("\ts", &format!("\t{}", "x".repeat(57)));
    let run = Run::done(&long(&planted(40, &[300, 300], 1)), &format!("{QUICK} --rank 2"));
    assert_mentions(&run.text("k2/consensus.svg"), &["very", "label"]);
    let order = run.table("k2/consensus-order.tsv");
    let mut positions = order.numbers("position");
    positions.sort_by(f64::total_cmp);
    assert_eq!(positions, Vec::from_iter((1..=600).map(f64::from)));
    assert!(order.numbers("cluster").is_sorted());
    let constant = Run::done(&table(8, 5, |_, _| 7), QUICK);
    assert_eq!(constant.summary()["recommendedRank"], Value::Null);
}
