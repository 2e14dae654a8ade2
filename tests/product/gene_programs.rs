//! Gene Programs, on the example's three types of cell and their cycle.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;

use crate::support::data::{example_file, table};
use crate::support::{Run, Table, assert_mentions};

fn programs(cells: &str, more: &[(&str, &str)], flags: &str) -> Run {
    Run::attempt_with(
        &[&[("m.tsv", cells)], more].concat(),
        &format!("gene-programs --runs 8 {flags}"),
    )
}

/// The names of its ten top genes without their numbers, where they agree.
fn kinds(run: &Run, rank: usize) -> Vec<String> {
    let tops = run.table(&format!("k{rank}/top-genes.tsv"));
    let leading = tops.rows.iter().filter(|row| row[1].parse::<usize>().unwrap() <= 10);
    let mut kinds =
        Vec::from_iter(leading.map(|row| row[2].trim_end_matches(char::is_numeric).to_owned()));
    kinds.dedup();
    kinds
}

#[test]
fn finds_the_types_and_the_cycle_and_places_new_cells() {
    let cells = example_file("cells.tsv");
    let (types, sets) = (example_file("cell-types.tsv"), example_file("cell-gene-sets.gmt"));
    let flags =
        "--rank-max 5 --classes types --gene-sets sets --overdispersed-genes 200 --write-h5ad";
    let run = programs(&cells, &[("types", &types), ("sets", &sets)], flags).succeeded();
    assert_mentions(&run.stdout, &["The 450 cells run 4 programs"]);
    assert_eq!(run.warnings(), "");
    let mut found = kinds(&run, 4);
    assert_eq!(run.table("k4/enrichment.tsv").rows[0][1], found[0]);
    found.sort();
    assert_eq!(found, ["alpha", "beta", "cycle", "gamma"]);
    assert_eq!(run.table("k4/gene-scores.tsv").rows.len(), 400);
    assert_eq!(run.table("ranks.tsv").numbers("adjustedRand")[1], 1.0);
    assert!(run.path("k4/programs.h5ad").exists());

    let usages = run.table("k4/h.tsv").matrix();
    assert!(usages.row_sum().iter().all(|sum| (sum - 1.0).abs() < 1e-4));
    let files = [("m.tsv", &*cells), ("model.json", &run.text("k4/model.json"))];
    let placed = Run::attempt_with(&files, "projection --basis model.json").succeeded();
    assert!((placed.table("h.tsv").matrix() - usages).amax() < 0.02);
}

#[test]
fn cells_that_differ_only_in_depth_run_no_programs() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let noise = table(200, 300, |i, j| {
        random.sample::<f64, _>(Poisson::new(0.2 * ((1 + i % 9) * (1 + j % 4)) as f64).unwrap())
    });
    let run = programs(&noise, &[], "--rank-max 4").succeeded();
    assert_mentions(&run.stdout, &["No clear programs"]);
}

#[test]
fn technical_programs_are_flagged_and_their_genes_can_be_left_out() {
    let cells = example_file("cells.tsv").replace("\ncycle", "\nRPL").replace("\nbeta", "\nMT-");
    let batches =
        String::from_iter((0..450).map(|at| format!("cell{}\tany\t{}\n", at + 1, at % 3 == 0)));
    let sheet = format!("cell\ttype\tdonor\n{batches}");
    let flags = "--rank 4 --classes sheet --class-column type";
    let run = programs(&cells, &[("sheet", &sheet)], flags).succeeded();
    let flagged = run.table("k4/programs.tsv");
    let flags_of = |kind: &str| {
        flagged.column("flags")[kinds(&run, 4).iter().position(|found| found == kind).unwrap()]
    };
    assert_eq!(
        [flags_of("RPL"), flags_of("alpha"), flags_of("MT-")],
        ["ribosomal", "donor", "mitochondrial, donor"]
    );
    assert_mentions(&run.stdout, &["column \"donor\"", "--batch-column"]);

    let list = run.text("genes-to-drop.txt").to_lowercase();
    let run = programs(&cells, &[("list", &list)], "--rank 4 --drop-genes list").succeeded();
    assert!(!run.warnings().contains("ribosomal"));
    let flags = "--rank 2 --drop-genes list --max-mitochondrial 0.12";
    let run = programs(&cells, &[("list", &list)], flags).succeeded();
    assert!(!run.text("k2/w.tsv").contains("RPL"));
    assert_mentions(&run.text("left-out.tsv"), &["cell2\t"]);
}

#[test]
fn values_that_are_no_counts_are_refused_with_the_way_out() {
    let logarithms = table(50, 40, |i, j| ((1 + i * j % 7) as f64).ln_1p());
    programs(&logarithms, &[], "").assert_refused(&["--layer", "--fractional-counts"]);
    programs(&logarithms, &[], "--fractional-counts --rank 2").succeeded();
    let cells_as_rows = table(50, 40, |i, j| i * j % 7).replace("\ng", "\nACGTACGTACGTAC-");
    programs(&cells_as_rows, &[], "").assert_refused(&["--genes-in"]);
}

#[test]
fn other_analyses_can_fit_the_overdispersed_genes() {
    let run =
        Run::done(&example_file("cells.tsv"), "standard-nmf --rank 3 --overdispersed-genes 60");
    let fitted = Table::parse(&run.text("k3/w.tsv"));
    assert_eq!(fitted.rows.len(), 60);
    assert!(fitted.rows.iter().all(|row| !row[0].starts_with("other")));
}
