//! Two-sided testing, and consensus NMF of several sources.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::enrichment::tenths;
use crate::support::data::{class_file, classes, normal, planted, right, table};
use crate::support::server::Server;
use crate::support::{Run, assert_mentions};

/// In the last eight samples, genes 1, 11, ... are raised fourfold and genes 2, 12, ... lowered.
fn changed(value: impl Fn(f64, usize) -> f64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    table(100, 16, |i, j| {
        let effect = if j >= 8 && i % 10 < 2 { [2.0, -2.0][i % 10] } else { 0.0 };
        value((8.0 + effect + 0.25 * normal(&mut random)).exp2(), j)
    })
}

fn test(matrix: &str, sizes: &[usize], flags: &str) -> Run {
    let files = [("m.tsv", matrix), ("c.tsv", &class_file(sizes)), ("sets", &tenths(100))];
    // The tests expect no false gene, which the usual level would allow one time in twenty.
    Run::attempt_with(&files, &format!("two-sided-test --classes c.tsv --alpha 0.005 {flags}"))
}

/// Of the significant genes: the last digit of the name, and the direction.
fn calls(run: &Run) -> String {
    let rows = run.table("genes.tsv").rows.into_iter().filter(|row| row[3] == "true");
    rows.map(|row| format!("{}{} ", &row[0][row[0].len() - 1..], row[1])).collect()
}

#[test]
fn both_directions_are_found_alike_on_any_threads_and_flip_with_the_values() {
    let run =
        test(&changed(|x, _| x), &[8, 8], "--gene-sets sets --list-terms enriched --threads 1")
            .succeeded();
    assert_eq!(run.table("genes.tsv").header[..4], ["gene", "direction", "p", "significant"]);
    assert_eq!(calls(&run), "1up 2down ".repeat(10));
    assert_mentions(&run.stdout, &["10 go up and 10 go down", "strong-fwer:"]);
    assert_eq!(run.table("enrichment.tsv").column("term")[..2], ["tenth1", "tenth2"]);

    let flipped = test(&changed(|x, _| 1e5 / x), &[8, 8], "--threads 3").succeeded();
    assert_eq!(calls(&flipped), "1down 2up ".repeat(10));
    let [before, after] = [&run, &flipped].map(|run| run.table("genes.tsv"));
    assert_eq!(before.column("adjustedP"), after.column("adjustedP"));
    assert!(
        before.numbers("p").iter().zip(after.numbers("p")).all(|(a, b)| (a / b - 1.0).abs() < 1e-3)
    );
}

#[test]
fn depth_is_not_mistaken_for_a_change() {
    let counts = changed(|x, j| (x * if j < 8 { 1.0 } else { 2.0 }).round());
    test(&counts, &[8, 8], "").assert_refused(&["differ in depth", "--input"]);
    let run = test(&counts, &[8, 8], "--input counts --control class2").succeeded();
    assert_eq!(calls(&run), "1down 2up ".repeat(10));
}

#[test]
fn scale_and_control_need_no_option() {
    let sheet = class_file(&[8, 8]).replace("class1", "tumour").replace("class2", "Normal");
    let counts = changed(|x, j| (x / 10.0 * if j < 8 { 1.0 } else { 1.2 }).round());
    for (matrix, scale) in [
        (changed(|x, _| x.round()), "linear"),
        (changed(|x, _| x.log2()), "log2"),
        (counts, "counts"),
    ] {
        let files = [("m.tsv", &*matrix), ("c.tsv", &*sheet)];
        let run =
            Run::attempt_with(&files, "two-sided-test --classes c.tsv --alpha 0.005").succeeded();
        let options = &run.summary()["options"];
        assert_eq!([&options["input"], &options["control"]], [scale, "Normal"]);
        assert_eq!(calls(&run), "1down 2up ".repeat(10), "{scale}");
    }
}

#[test]
fn weak_procedure_and_few_samples_are_owned_up_to() {
    let run =
        test(&changed(|x, _| x), &[8, 8], "--procedure sequential --ordering svd").succeeded();
    assert_eq!(run.table("procedure.tsv").rows[0][..2], ["sequential", "weak-fwer"]);
    assert_mentions(&run.warnings(), &["only if no gene at all differs"]);
    let run =
        test("gene\ts1\ts2\ts3\ts4\na\t1\t3\t7\t9\nflat\t5\t5\t5\t5\n", &[2, 2], "--input log2")
            .succeeded();
    assert_eq!(run.table("procedure.tsv").rows[0][..2], ["holm", "strong-fwer-normal"]);
    assert_mentions(&run.warnings(), &["only 3 ways", "\"flat\""]);
    let p = run.table("genes.tsv").numbers("p");
    assert!((p[0] - (1.0 - 0.9f64.sqrt())).abs() < 1e-12 && p[1] == 1.0, "{p:?}");
}

#[test]
fn what_cannot_be_tested_is_refused_by_name() {
    let matrix = changed(|x, _| x);
    test(&matrix, &[8, 7], "").assert_refused(&["no class for", "\"s16\""]);
    test(&matrix, &[8, 7, 1], "").assert_refused(&["fewer than two samples in \"class3\""]);
    test(&matrix, &[8, 8], "--permutations 9").assert_refused(&["at least 199"]);
    test(&matrix, &[8, 8], "--input log2").assert_refused(&["too large for a log2"]);
    test(&changed(|x, j| if j < 3 { x.log2() } else { x }), &[8, 8], "")
        .assert_refused(&["cannot be told", "--input"]);
    for (value, words) in [(0.0, "0 has no logarithm"), (f64::NAN, "missing")] {
        test(&changed(|x, j| if j == 2 { value } else { x }), &[8, 8], "")
            .assert_refused(&["\"g1\"", "\"s3\"", words]);
    }
}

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

#[test]
fn soap_gives_the_genes_and_the_consensus() {
    let (server, matrix) = (Server::start(), changed(|x, _| x));
    let results = server.results(
        &matrix,
        "twoSidedTest",
        &format!("alpha=0.005 seed=1 classes={}", server.upload_file(&class_file(&[8, 8]))),
    );
    assert_eq!([results.get("group/name"), results.get("group/geneCount")], ["up", "10"]);
    let results = server.results(
        &matrix,
        "consensusNmf",
        &format!("sources={}", server.upload(&planted(50, &[8, 8], 1))),
    );
    assert_eq!(results.all("sample").len(), 16);
}

#[test]
fn groups_of_unlike_depth_are_refused_until_the_input_is_named() {
    let values =
        crate::support::Table::parse(&crate::support::data::planted(300, &[8], 1)).matrix();
    let matrix =
        crate::support::data::table(300, 8, |i, j| values[(i, j)] * if j < 4 { 1.0 } else { 3.0 });
    let classes: String = (0..8).map(|j| format!("s{}\t{}\n", j + 1, ["a", "b"][j / 4])).collect();
    let run = |flags: &str| {
        Run::attempt_with(
            &[("m.tsv", &matrix), ("c.tsv", &classes)],
            &format!("two-sided-test --classes c.tsv {flags}"),
        )
    };
    run("").assert_refused(&["differ in depth", "--input"]);
    assert!(
        !run("--input counts")
            .succeeded()
            .table("genes.tsv")
            .column("significant")
            .contains(&"true")
    );
}
