//! Two-sided testing.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::enrichment::tenths;
use crate::support::data::{class_file, normal, planted, table};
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
    assert_mentions(&run.stdout, &["10 go up and 10 go down in \"class2\"", "any false gene"]);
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
    let estimated = changed(|x, j| x * if j < 8 { 1.0 } else { 2.0 });
    test(&estimated, &[8, 8], "").assert_refused(&["differ in depth", "--input"]);
    let run = test(&counts, &[8, 8], "--control class2").succeeded();
    assert_eq!(calls(&run), "1down 2up ".repeat(10));
}

#[test]
fn scale_and_control_need_no_option() {
    let sheet = class_file(&[8, 8]).replace("class1", "tumour").replace("class2", "Normal");
    let counts = changed(|x, j| (x / 10.0 * if j < 8 { 1.0 } else { 1.2 }).round());
    for (matrix, scale) in [
        (changed(|x, _| (1e4 * x).round()), "linear"),
        (changed(|x, _| x.round()), "counts"),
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
    test(&changed(|x, j| if j == 2 { -1.0 } else { x }), &[8, 8], "--input linear")
        .assert_refused(&["\"g1\"", "\"s3\"", "-1 has no logarithm"]);
}

#[test]
fn missing_values_and_zeros_are_tested_and_each_change_has_its_interval() {
    let values = crate::support::Table::parse(&changed(|x, _| x)).matrix();
    let gapped = table(100, 16, |i, j| {
        let is_missing = (i + j) % 7 == 0 || i == 99 && j > 8 || i == 98;
        if is_missing { f64::NAN } else { values[(i, j)] }
    });
    let run = test(&gapped, &[8, 8], "").succeeded();
    assert_eq!(calls(&run), "1up 2down ".repeat(10));
    assert_mentions(&run.text("left-out.tsv"), &["g100\t", "too few values"]);
    let genes = run.table("genes.tsv");
    assert_eq!(genes.column("class2 - class1")[99], "NA");
    let [lower, upper] =
        ["lower", "upper"].map(|end| genes.column(&format!("{end} class2 - class1")));
    let covers = |&i: &usize| {
        let truth = [2.0, -2.0].get(i % 10).unwrap_or(&0.0);
        (lower[i].parse().unwrap()..upper[i].parse().unwrap()).contains(truth)
    };
    assert!((89..98).contains(&(0..98).filter(covers).count()));

    let with_zeros =
        table(100, 16, |i, j| if i % 10 == 1 && j >= 8 { 0.0 } else { values[(i, j)] });
    assert_eq!(calls(&test(&with_zeros, &[8, 8], "").succeeded()), "1up 2down ".repeat(10));
}

/// Four donors, each treated and not. A donor moves each gene far more than the treatment, which
/// doubles genes 1, 11, ... and halves genes 2, 12, ....
fn paired() -> (String, String) {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let donors = Vec::from_iter((0..4000).map(|_| normal(&mut random)));
    let matrix = table(1000, 8, |i, j| {
        let effect = if j % 2 == 1 && i % 10 < 2 { [1.0, -1.0][i % 10] } else { 0.0 };
        8.0 + donors[4 * i + j / 2] + effect + 0.15 * normal(&mut random)
    });
    let line = |j: usize| {
        format!("s{}\t{}\t{}\t{}\n", j + 1, ["control", "drug"][j % 2], j / 2, 30 + j / 2)
    };
    (matrix, format!("sample\tclass\tDonor\tage\n{}", String::from_iter((0..8).map(line))))
}

fn test_with_sheet(matrix: &str, sheet: &str, flags: &str) -> Run {
    let files = [("m.tsv", matrix), ("c.tsv", sheet)];
    Run::attempt_with(&files, &format!("two-sided-test --classes c.tsv --alpha 0.005 {flags}"))
}

#[test]
fn pairs_and_moderation_find_what_four_donors_hide() {
    let (matrix, sheet) = paired();
    let run = |flags| test_with_sheet(&matrix, &sheet, flags).succeeded();
    let by_donor = run("--block-column donor");
    assert_eq!(calls(&by_donor), "1up 2down ".repeat(100));
    assert!(calls(&run("--block-column donor --moderate false")).len() < 100);
    let unpaired = run("");
    assert_eq!(calls(&unpaired), "");
    assert_mentions(&unpaired.warnings(), &["\"Donor\"", "blockColumn"]);
    assert_mentions(&run("--covariates donor").warnings(), &["blockColumn"]);
    let uneven = test_with_sheet(&matrix, &sheet.replace("drug\t3\t33", "drug\t9\t39"), "");
    assert_mentions(&uneven.succeeded().warnings(), &["\"Donor\"", "blockColumn"]);
    assert!(!by_donor.warnings().contains("blockColumn"));
    let [blocks, words] = [by_donor, {
        let worded = sheet.replace("l\t", "l\td").replace("g\t", "g\td");
        test_with_sheet(&matrix, &worded, "--covariates donor").succeeded()
    }];
    assert_eq!(calls(&blocks), calls(&words));
}

#[test]
fn covariate_takes_away_the_genes_that_only_follow_it() {
    let age = |j: usize| (40 + 3 * (j % 12) + 30 * (j / 12)) as f64;
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let matrix = table(100, 24, |i, j| {
        let effect = [2.0 * (j / 12) as f64, age(j) / 15.0].get(i % 10).copied();
        8.0 + effect.unwrap_or(0.0) + 0.2 * normal(&mut random)
    });
    let line = |j: usize| format!("s{};{};{},0\n", j + 1, ["a", "b"][j / 12], age(j));
    let sheet = format!("id;group;Age\n{}", String::from_iter((0..24).map(line)));
    let run = |sheet: &str, flags| test_with_sheet(&matrix, sheet, flags);
    assert_eq!(calls(&run(&sheet, "").succeeded()), "1up 2up ".repeat(10));
    assert_eq!(calls(&run(&sheet, "--covariates age").succeeded()), "1up ".repeat(10));
    run(&sheet.replace("43,0", "old"), "--covariates age").assert_refused(&["\"old\" for \"s2\""]);
}

#[test]
fn model_that_cannot_be_fitted_is_refused_by_name() {
    let (matrix, sheet) = paired();
    let refused = |sheet: &str, flags, words: &[&str]| {
        test_with_sheet(&matrix, sheet, flags).assert_refused(words);
    };
    refused(&sheet, "--block-column day", &["no column \"day\"", "\"Donor\", \"age\""]);
    refused(&sheet, "--block-column donor --covariates age", &["\"age\"", "leave it out"]);
    refused(&sheet.replace("drug\t2", "drug\t"), "--block-column donor", &["empty for \"s6\""]);
    let apart = sheet.replace("drug\t", "drug\t1");
    refused(&apart, "--block-column donor", &["\"drug\"", "cannot be told from", "\"Donor\""]);
    refused(&sheet, "--moderate true --eta 1", &["--moderate"]);
}

#[test]
fn each_group_is_compared_with_the_control() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    // Genes 1, 11, ... rise in the first group, and genes 2, 12, ... fall in the third.
    let matrix = table(100, 24, |i, j| {
        let effect =
            2.0 * f64::from(i % 10 == 0 && j < 8) - 2.0 * f64::from(i % 10 == 1 && j >= 16);
        8.0 + effect + 0.25 * normal(&mut random)
    });
    let sheet = class_file(&[8, 8, 8]).replace("class2", "WT");
    let run = test_with_sheet(&matrix, &sheet, "").succeeded();
    let each = "10 go up and 0 go down in \"class1\"; 0 go up and 10 go down in \"class3\"";
    assert_mentions(&run.stdout, &["20 differ", "Against \"WT\"", each]);
    let genes = run.table("genes.tsv");
    assert_eq!(genes.column("directionIn")[..2], ["class1", "class3"]);
    let adjusted = genes.numbers("adjustedP class3 - WT");
    assert!(adjusted[0] > 0.05 && adjusted[1] <= 0.005);
    assert!((genes.numbers("class3 - WT")[1] + 2.0).abs() < 0.4);
    assert_mentions(&run.text("report.html"), &["class3: <a", "log2 change</a>", "down in class3"]);
    let volcano = run.text("volcano.svg");
    assert!((0..10).any(|ten| volcano.contains(&format!(">g{}<", 10 * ten + 1))));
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

/// Twelve subjects in two groups have three lanes each, and differ only from one another.
fn lanes(headings: &str, flags: &str) -> Run {
    lanes_numbered_to(12, headings, flags)
}

fn lanes_numbered_to(highest: usize, headings: &str, flags: &str) -> Run {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let subjects = Vec::from_iter((0..200 * 12).map(|_| normal(&mut random)));
    let matrix = table(200, 36, |i, j| 8.0 + subjects[12 * i + j / 3] + 0.1 * normal(&mut random));
    let line =
        |(j, name)| format!("{name}\t{}\tm{}\tL{}\n", ["WT", "KO"][j / 18], j / 3 % highest, j % 3);
    let names = matrix.lines().next().unwrap().split('\t').skip(1).enumerate();
    let sheet = format!("sample\t{headings}\tlane\n{}", String::from_iter(names.map(line)));
    let flags = format!("two-sided-test --classes c.tsv --input log2 {flags}");
    Run::attempt_with(&[("m.tsv", &matrix), ("c.tsv", &sheet)], &flags)
}

#[test]
fn repeats_of_a_subject_are_no_further_evidence() {
    let pooled = lanes("group\tMouse ID", "").succeeded();
    assert_eq!(calls(&pooled), "");
    assert_mentions(&pooled.warnings(), &["Averaged", "12 samples"]);
    let unnamed = lanes("group\tflask", "").succeeded();
    assert_ne!(calls(&unnamed), "");
    assert_mentions(&unnamed.warnings(), &["\"flask\" are more alike"]);
    let named = lanes("group\tflask", "--replicate-column flask").succeeded();
    assert_eq!(named.text("genes.tsv"), pooled.text("genes.tsv"));
    let apart = lanes("group\tmouse", "--replicate-column none").succeeded();
    assert_eq!(apart.text("genes.tsv"), unnamed.text("genes.tsv"));
    lanes("group\tmouse", "--replicate-column mouse --covariates lane")
        .assert_refused(&["differ in \"lane\""]);
}

#[test]
fn subjects_may_be_numbered_anew_in_each_group() {
    for flags in ["", "--block-column mouse"] {
        assert_eq!(calls(&lanes_numbered_to(6, "group\tmouse", flags).succeeded()), "");
    }
    let warnings = lanes_numbered_to(6, "group\tflask", "").succeeded().warnings();
    assert!(
        warnings.contains("`replicateColumn`") && !warnings.contains("`blockColumn`"),
        "{warnings}"
    );
}

#[test]
fn counts_in_which_every_gene_has_a_zero_go_by_their_totals() {
    let count = |i: usize, j: usize| (100 + (i * j) % 7) * (1 + j % 2) * usize::from(i % 16 != j);
    let run = test(&table(32, 16, count), &[8, 8], "--input counts").succeeded();
    let factors = run.table("size-factors.tsv").numbers("sizeFactor");
    assert!((factors[1] / factors[0] - 2.0).abs() < 0.1, "{factors:?}");
    assert!(!run.text("methods.txt").contains("Anders"));
}

#[test]
fn clusters_get_no_guarantee() {
    let guarantee = |heading| {
        lanes(heading, "").succeeded().table("procedure.tsv").column("guarantee").concat()
    };
    assert_eq!(["cluster\tmouse", "group\tmouse"].map(guarantee), ["none", "strong-fwer-normal"]);
}
