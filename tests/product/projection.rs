//! Projection onto a finished fit, from the command line and over SOAP.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::data::{class_file, low_rank, planted, table};
use crate::support::server::{Server, launch_fields};
use crate::support::{Run, Table, assert_mentions, in_repository};

fn project(basis: &Run, folder: &str, matrix: &str) -> Run {
    Run::attempt(matrix, &format!("projection --basis {}", basis.path(folder).display()))
}

/// The genes in reverse, without each seventh.
fn shuffled(matrix: &str) -> String {
    let (header, genes) = matrix.split_once('\n').unwrap();
    let kept = genes.lines().rev().enumerate().filter(|(at, _)| at % 7 != 0);
    kept.fold(header.to_owned(), |text, (_, line)| text + "\n" + line)
}

#[test]
fn new_samples_of_exact_data_are_rebuilt_on_every_gene() {
    let exact = low_rank(140, 36, 3, 2);
    let new = shuffled(&table(140, 6, |i, j| exact[(i, 30 + j)]));
    for algorithm in ["kl", "hals"] {
        let basis = Run::done(
            &table(140, 30, |i, j| exact[(i, j)]),
            &format!("standard-nmf --rank 3 --algorithm {algorithm}"),
        );
        let run = project(&basis, "k3", &new).succeeded();
        let rebuilt = basis.table("k3/w.tsv").matrix() * run.table("h.tsv").matrix();
        let error = (rebuilt - exact.columns(30, 6)).norm() / exact.columns(30, 6).norm();
        assert!(error < 0.03, "{algorithm}: {error}");
        assert_mentions(&run.stdout, &["120 of its 140 genes"]);
        assert_eq!(run.table("left-out.tsv").rows.len(), 20);
    }
}

#[test]
fn training_samples_recover_their_h_under_any_preprocessing() {
    let matrix = planted(120, &[4, 4, 4], 1);
    for flags in [
        "--cpm --log2 --top-genes 60",
        "--algorithm nsnmf",
        "--algorithm als --normalise standardise-rows --make-positive fold-rows",
        "--algorithm frobenius --normalise centre-rows-columns --make-positive subtract-min --scaling none",
    ] {
        let basis = Run::done(
            &matrix,
            &format!("standard-nmf --rank 3 --tolerance 1e-8 --max-iterations 9000 {flags}"),
        );
        let (h, expected) = (
            project(&basis, "", &matrix).succeeded().table("h.tsv").matrix(),
            basis.table("k3/h.tsv").matrix(),
        );
        assert!((&h - &expected).norm() < 0.02 * expected.norm(), "{flags}: {h} {expected}");
    }
}

#[test]
fn one_sample_is_projected_alike_alone_or_lying_across() {
    let matrix = planted(50, &[4, 4], 1);
    let basis =
        Run::done(&matrix, "standard-nmf --normalise centre-rows --make-positive subtract-min");
    let (values, all) =
        (Table::parse(&matrix).matrix(), project(&basis, "k2", &matrix).succeeded());
    let across = table(1, 50, |_, i| values[(i, 0)]).replace("\ts", "\tg").replace("\ng1", "\ns1");
    for one in [table(50, 1, |i, _| values[(i, 0)]), across] {
        assert_eq!(
            project(&basis, "k2", &one).succeeded().table("h.tsv").column("s1"),
            all.table("h.tsv").column("s1")
        );
    }
}

#[test]
fn what_cannot_be_matched_is_refused() {
    let matrix = planted(20, &[3, 3], 1);
    let basis = Run::done(&matrix, "standard-nmf");
    project(&basis, "k2", &matrix.replace("\ng", "\nx")).assert_refused(&[
        "0 of the basis's genes",
        "\"x1\"",
        "\"g1\"",
    ]);
    project(&basis, "k2", &matrix.replace("\ng2\t", "\ng1\t"))
        .assert_refused(&["more than one gene \"g1\""]);
    project(&basis, "k2", "1.5\t2\n3.5\t4\n").assert_refused(&["2 genes without names"]);
    project(&basis, "k2", &table(20, 6, |i, j| (i + j) as f64 % 3.0 - 1.0))
        .assert_refused(&["-1 is negative"]);
    project(&basis, "summary.json", &matrix).assert_refused(&["no model.json"]);
    Run::attempt(&matrix, "projection").assert_refused(&["needs --basis"]);
}

#[test]
fn soap_takes_classes_as_a_file_and_a_basis_as_a_job() {
    let (server, matrix) = (Server::start(), planted(200, &[4, 4], 1));
    let classes: String =
        (1..=8).map(|j| format!("s{j}\t{}\n", if j < 5 { "A" } else { "B" })).collect();
    let upload = |text: &str| {
        server
            .call("uploadFile", &format!("<name>f</name><text>{text}</text>"))
            .get("fileId")
            .to_owned()
    };
    let (matrix_id, file_id) = (server.upload(&matrix), upload(&classes));
    let basis = server.launch(
        &matrix_id,
        "biclustering",
        &format!("seed=1 rankMax=3 runs=4 log2=false classes={file_id}"),
    );
    server.call("deleteUpload", &format!("<id>{file_id}</id>"));
    server.wait_until(&basis, "finished");
    let results = server.call("getResults", &basis);
    assert_eq!((results.get("rank/adjustedRand"), results.get("group/sampleCount")), ("1", "4"));
    assert!(!server.download(&basis, "summary.json").text().contains(&file_id));
    let local = Run::done(&matrix, "biclustering --rank-max 3 --runs 4");
    assert_eq!(
        server.download(&basis, "k2/biclusters.tsv").text(),
        local.text("k2/biclusters.tsv")
    );

    let job_id = basis.trim_start_matches("<jobId>").trim_end_matches("</jobId>");
    let model_id = upload(&server.download(&basis, "k3/model.json").text());
    for options in [format!("basis={job_id} basisRank=3"), format!("basis={model_id}")] {
        let job = server.launch(&matrix_id, "projection", &options);
        server.wait_until(&job, "finished");
        assert_eq!(
            server.download(&job, "h.tsv").text(),
            project(&local, "k3", &matrix).succeeded().text("h.tsv")
        );
        assert_eq!(server.call("getResults", &job).all("sample").len(), 8);
        assert!(!server.download(&job, "report.html").text().contains(job_id));
    }
    for (options, code, option) in [
        (format!("basis={job_id} basisRank=7"), "badOption", "basisRank"),
        (format!("basis={matrix_id}"), "notFound", "basis"),
        (format!("basis={job_id} classes=examples/golub-classes.tsv"), "notFound", "classes"),
    ] {
        let fault = server.fault(
            "launchAnalysis",
            &launch_fields(&matrix_id, "projection", &options),
            code,
        );
        assert_eq!(fault.get("detail/error/option"), option);
    }
}

#[test]
fn absent_and_missing_genes_do_not_inflate_counts_per_million() {
    let values = low_rank(600, 12, 3, 1);
    let fit = Run::done(&table(600, 12, |i, j| values[(i, j)]), "standard-nmf --rank 3 --cpm");
    let part =
        table(400, 12, |i, j| if j == 0 && i % 2 == 0 { f64::NAN } else { 7.0 * values[(i, j)] });
    let run = Run::done(&part, &format!("projection --basis {}", fit.path("").display()));
    let (got, expected) = (run.table("h.tsv").matrix(), fit.table("k3/h.tsv").matrix());
    assert!((got - &expected).norm() < 0.03 * expected.norm());
}

#[test]
fn sample_that_the_basis_does_not_fit_is_named() {
    let values = low_rank(60, 12, 3, 1);
    let fit = Run::done(&table(60, 12, |i, j| values[(i, j)]), "standard-nmf --rank 3");
    let new = table(60, 3, |i, j| {
        [values[(i, 0)], (i % 5) as f64, if i == 0 { 1.0 } else { f64::NAN }][j]
    });
    let run = Run::done(&new, &format!("projection --basis {}", fit.path("").display()));
    crate::support::assert_mentions(
        &run.warnings(),
        &["does not fit 1 sample", ": \"s2\". Do not", "fewer values than the rank"],
    );
    assert_eq!(run.table("clusters.tsv").column("cluster")[2], "unassigned");
}

#[test]
fn one_deep_sample_does_not_set_the_standard() {
    let values = Table::parse(&planted(300, &[7, 7, 7], 1)).matrix();
    let matrix = table(300, 21, |i, j| values[(i, j)] * if j == 0 { 500.0 } else { 1.0 });
    let fit = Run::done(&matrix, "standard-nmf --rank 3");
    assert_eq!(project(&fit, "", &matrix).succeeded().warnings(), "");
}

/// Samples 1, 3, ... are one cohort, and 2, 4, ... another, whose cells go through `change`.
fn cohorts(change: impl Fn(usize, f64) -> f64) -> [String; 2] {
    let values = Table::parse(&planted(300, &[20, 20, 20], 1)).matrix();
    [
        table(300, 30, |i, j| values[(i, 2 * j)]),
        table(300, 30, |i, j| change(i, values[(i, 2 * j + 1)])),
    ]
}

#[test]
fn second_cohort_gets_the_fits_classes_across_a_shift_of_platform() {
    let platform = |i: usize, x: f64| x * [0.3, 0.7, 1.0, 2.0, 1.4, 4.0, 0.5][i % 7] - 3.0;
    let [first, second] = cohorts(platform);
    let names = class_file(&[10, 10, 10]);
    for analysis in ["standard-nmf", "sample-classification --runs 5"] {
        let files = [("m.tsv", &*first), ("c.tsv", &*names)];
        let flags = format!("{analysis} --rank 3 --classes c.tsv");
        let fit = Run::attempt_with(&files, &flags).succeeded();
        let run = project(&fit, "", &second).succeeded();
        let expected = [["class1"; 10], ["class2"; 10], ["class3"; 10]].concat();
        assert_eq!(run.table("clusters.tsv").column("predictedClass"), expected, "{analysis}");
        assert_mentions(&run.stdout, &["the fit of \"m.tsv\" (30 samples)", "(class2)"]);
        assert!(!run.warnings().contains("Do not trust"), "{analysis}: {}", run.warnings());

        let values = Table::parse(&cohorts(|_, x| x)[1]).matrix();
        let mislabelled = table(300, 30, |i, j| values[((i * i * 7 + i / 3) % 300, j)]);
        let run = project(&fit, "", &mislabelled).succeeded();
        let fits = run.table("clusters.tsv").column("fits").concat();
        assert!(fits.matches("false").count() >= 27, "{analysis}: {fits}");
    }
}

#[test]
fn rows_that_share_a_name_are_not_joined_by_position() {
    let values = low_rank(40, 8, 2, 1);
    let named = |cell: &dyn Fn(usize, usize) -> f64| table(40, 8, cell).replace("\ng2\t", "\ng1\t");
    let fit = Run::done(&named(&|i, j| values[(i, j)]), "standard-nmf --rank 2");
    let same = project(&fit, "", &named(&|i, j| values[(i, j)])).succeeded();
    let swapped = named(&|i, j| values[(if i < 2 { 1 - i } else { i }, j)]);
    assert_eq!(same.text("h.tsv"), project(&fit, "", &swapped).succeeded().text("h.tsv"));
    assert_mentions(&same.warnings(), &["2 genes whose names repeat"]);
}

#[test]
fn no_table_holds_an_infinity() {
    let values = low_rank(40, 12, 2, 1);
    let fit = Run::done(&table(40, 12, |i, j| values[(i, j)]), "standard-nmf --rank 2");
    let huge = table(40, 12, |i, j| format!("{:e}", values[(i, j)] / values.max() * 3e38));
    project(&fit, "", &huge).assert_refused(&["3.4e38"]);
    let files = [("m.tsv", &*huge), ("b.tsv", &planted(30, &[6, 6], 1))];
    Run::attempt_with(&files, "consensus-nmf --sources b.tsv --prepare none --rank 2")
        .assert_refused(&["3.4e38"]);
}

/// The fixture is never made again. These are two of its own samples, and their columns of its H.
#[test]
fn model_of_format_2_prepares_new_samples_as_it_did_its_own() {
    let model = in_repository("tests/fixtures/model-format-2.json");
    let matrix =
        "gene\ta\tf\ng1\t9.1\t5.5\ng2\t4.9\t9.0\ng3\t7.0\t7.3\ng4\t8.2\t5.9\ng5\t6.0\t8.1\n";
    let h = Run::done(matrix, &format!("projection --basis {}", model.display())).table("h.tsv");
    let expected = nalgebra::DMatrix::from_row_slice(2, 2, &[25.81, 0.24, 0.00, 26.20]);
    assert!((h.matrix() - expected).norm() < 0.05, "{}", h.matrix());
}

fn with_classes(matrix: &str, classes: &str, flags: &str) -> Run {
    Run::attempt_with(&[("m.tsv", matrix), ("c.tsv", classes)], &format!("{flags} --classes c.tsv"))
        .succeeded()
}

#[test]
fn platform_that_favours_one_class_is_corrected_and_a_cohort_of_one_class_is_not() {
    let [first, plain] = cohorts(|_, x| x);
    let classes = class_file(&[10, 10, 10]);
    for analysis in ["sample-classification", "standard-nmf"] {
        let fit = with_classes(&first, &classes, &format!("{analysis} --rank 3"));
        let w = fit.table("k3/w.tsv").matrix();
        let favour = |i: usize| if w.row(i).transpose().imax() == 0 { 3.0 } else { 1.0 };
        let [_, second] =
            cohorts(|i, x| x * favour(i) * [0.1, 0.5, 1.0, 3.0, 1.4, 9.0, 0.3][i % 7]);
        let flags = format!("projection --basis {}", fit.path("").display());
        let run = with_classes(&second, &classes, &flags);
        assert_mentions(
            &run.stdout,
            &["another platform", "Classes 1, 2 and 3 reproduce", "30 of 30"],
        );
        let uncorrected = with_classes(&second, &classes, &format!("{flags} --platform same"));
        assert_ne!(uncorrected.text("h.tsv"), run.text("h.tsv"));

        let values = Table::parse(&plain).matrix();
        let alike = project(&fit, "", &table(300, 10, |i, j| values[(i, j)])).succeeded();
        assert_eq!(alike.table("clusters.tsv").column("predictedClass"), ["class1"; 10]);
        assert!(!alike.stdout.contains("platform"), "{}", alike.stdout);
    }
}

#[test]
fn classes_do_not_reproduce_in_noise_and_one_without_a_cluster_is_named() {
    let [first, second] = cohorts(|_, x| x);
    let classes = class_file(&[10, 10, 10]);
    let fit = with_classes(&first, &classes, "sample-classification --rank 3");
    let flags = format!("projection --basis {}", fit.path("").display());
    let values = Table::parse(&second).matrix();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let noise = table(300, 30, |i, _| values[(i, random.random_range(0..30))]);
    let run = with_classes(&noise, &classes, &flags);
    assert!(!run.table("reproduction.tsv").column("reproduces").contains(&"true"));
    assert_mentions(&run.stdout, &["not reproduce"]);

    let renamed = with_classes(&second, &classes.replace("class3", "Her2"), &flags);
    assert_mentions(&renamed.stdout, &["20 of 30 samples"]);
    assert_mentions(&renamed.warnings(), &["No class of the basis is called \"Her2\""]);
}

#[test]
fn counts_and_logarithms_project_onto_a_fit_of_shares() {
    let [first, second] = cohorts(|_, x| x).map(|cohort| Table::parse(&cohort).matrix());
    let classes = class_file(&[10, 10, 10]);
    let shares = table(300, 30, |i, j| first[(i, j)] / first.column(j).sum());
    let fit = with_classes(&shares, &classes, "sample-classification --rank 3");
    let units: [fn(f64) -> f64; 2] = [|x| (50.0 * x).round(), |x| (50.0 * x).log2()];
    for unit in units {
        let new = table(300, 30, |i, j| unit(second[(i, j)]));
        let run =
            with_classes(&new, &classes, &format!("projection --basis {}", fit.path("").display()));
        assert_mentions(&run.stdout, &["30 of 30"]);
        assert!(!run.stdout.contains("does not fit"), "{}", run.stdout);
    }
}
