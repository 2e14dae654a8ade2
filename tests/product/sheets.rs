//! The sample sheet: its roles, its rules for missing cells and numbers, and an h5ad file's obs.

use std::fs;
use std::process::Command;

use crate::formats::anndata;
use crate::support::data::planted;
use crate::support::server::Server;
use crate::support::{BINARY, Run, Table, assert_mentions};

/// Runs on two classes of 14 samples, with a `line` of the sheet for each sample.
fn with_sheet(header: &str, line: impl Fn(usize) -> String, arguments: &str) -> Run {
    let lines = String::from_iter((0..28).map(|at| format!("s{},{}\n", at + 1, line(at))));
    let (matrix, sheet) = (planted(60, &[14, 14], 1), format!("{header}\n{lines}"));
    let files = [("m.tsv", &*matrix), ("sheet.csv", &*sheet)];
    Run::attempt_with(&files, &format!("{arguments} --classes sheet.csv"))
}

#[test]
fn sheet_needs_no_classes_unless_the_method_does() {
    let line = |at: usize| format!("{},{},{}", at / 14, 100 + at * 37 % 90, 201 + at % 14);
    let header = "sample,site,days,donor";
    let run = with_sheet(header, line, "sample-classification --rank 2 --runs 3").succeeded();
    let links = run.table("k2/sheet.tsv");
    assert_eq!(links.column("column"), ["site", "days", "donor"]);
    assert_eq!((links.numbers("p")[0], links.numbers("q")[0]), (0.001, 0.003));
    assert_mentions(&run.stdout, &["follow the sheet's column \"site\";"]);
    let map = run.text("k2/consensus.svg");
    assert!(map.contains("100 to ") && !map.contains("201 to "));
    with_sheet(header, line, "two-sided-test").assert_refused(&["--class-column", "\"site\""]);
}

#[test]
fn marks_of_missing_cells_are_no_class() {
    let line =
        |at: usize| if at == 3 { "[Not Available]".to_owned() } else { (at / 14).to_string() };
    let test = with_sheet("sample,class", line, "two-sided-test").succeeded();
    assert_mentions(&test.warnings(), &["1 sample whose class is missing", "\"s4\""]);
    let dropped = with_sheet("sample,class", line, "two-sided-test --drop-samples s4").succeeded();
    assert_eq!(test.text("genes.tsv"), dropped.text("genes.tsv"));
    let run = with_sheet("sample,class", line, "standard-nmf --rank 2").succeeded();
    assert_eq!(run.table("k2/agreement.tsv").column("class"), ["0", "1"]);
}

#[test]
fn percentages_get_a_slope_and_numbered_batches_get_levels() {
    let p_values = |heading: &str, cell: fn(usize) -> String| {
        let line = |at: usize| format!("{},{}", at / 14, cell(at));
        let arguments = format!("two-sided-test --procedure holm --covariates {heading}");
        let run = with_sheet(&format!("sample,class,{heading}"), line, &arguments);
        run.succeeded().table("genes.tsv").numbers("p")
    };
    let agree = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-4 * b);
    let plain = p_values("purity", |at| (30 + at * 11 % 28).to_string());
    assert!(agree(p_values("purity", |at| format!("{}%", 30 + at * 11 % 28)), plain));
    let worded = p_values("batch", |at| format!("b{}", at % 4));
    assert!(agree(p_values("batch", |at| (at % 4).to_string()), worded));
}

#[test]
fn column_of_no_sheet_is_refused() {
    let run = Run::attempt(&planted(60, &[4, 4], 1), "standard-nmf --rank 2 --class-column type");
    run.assert_refused(&["--class-column", "--classes"]);
}

#[test]
fn obs_is_the_sheet_unasked_and_its_unused_columns_do_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    let atlas = folder.path().join("atlas.h5ad");
    anndata("atlas", &[&atlas]);
    let run = |out: &str, arguments: &str| {
        let mut command = Command::new(BINARY);
        command.current_dir(folder.path()).arg("run").args(arguments.split(' '));
        let output = command.args(["atlas.h5ad", "--seed", "1", "--out", out]).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let text = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();

    run("some", "standard-nmf --rank 2 --drop-samples c1*");
    let clusters = Table::parse(&text("some/k2/clusters.tsv"));
    assert_eq!(clusters.column("knownClass").concat(), "T".repeat(9) + &"B".repeat(20));
    assert_mentions(&text("some/report.html"), &["SYM3 (ENSG00000000003)"]);
    run("paired", "two-sided-test --input log2 --block-column donor");
    assert_mentions(&text("paired/summary.json"), &["\"control\": \"T\""]);
    assert_mentions(
        &run("no", "standard-nmf --class-column note"),
        &["\"note\" of obs cannot be used"],
    );
    assert_mentions(&run("no", "gene-programs"), &["--layer", "among \"counts\""]);

    let server = Server::start();
    let posted = server.post("/matrices", &[], &fs::read(&atlas).unwrap()[..]).json();
    assert_knows_types_and_symbols(&server, posted["matrixId"].as_str().unwrap());
}

fn assert_knows_types_and_symbols(server: &Server, matrix_id: &str) {
    let job = server.launch(matrix_id, "standardNmf", "<rank>2</rank>");
    server.wait_until(&job, "finished");
    assert_eq!(server.call("getResults", &job).get("rank/adjustedRand"), "1");
    assert_mentions(&server.download(&job, "report.html").text(), &["SYM3 (ENSG00000000003)"]);
}

/// The fixtures hold the atlas as it was first stored, by gene and by cell. They are never made again.
#[test]
fn stored_matrix_opens_with_its_sheet_and_symbols() {
    let mut server = Server::start();
    for fixture in ["data-format-2-sheet.zip", "data-format-3.zip"] {
        let ids = server.restore(fixture);
        assert_knows_types_and_symbols(&server, ids["atlas"].as_str().unwrap());
    }
}
