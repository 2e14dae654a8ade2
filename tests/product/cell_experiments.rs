//! Gene Programs on experiments: several samples, batches, conditions and empty droplets.

use std::process::Command;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;

use crate::formats::anndata;
use crate::support::data::{right, table};
use crate::support::{BINARY, Run, Table, assert_mentions};

const GENES: usize = 300;

/// Type t has the genes 20t to 20t + 19 ten times as high. `more` is a further fold, by gene and cell.
fn cells(types: &[usize], seed: u64, more: impl Fn(usize, usize) -> f64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    table(GENES, types.len(), |gene, cell| {
        let fold = if gene / 20 == types[cell] { 10.0 } else { 1.0 };
        let level = (1 + gene % 3) as f64 * fold * more(gene, cell);
        random.sample::<f64, _>(Poisson::new(level).unwrap())
    })
}

/// Each batch has its own seventh of the genes five times as high.
fn batch_effect(gene: usize, batch: usize) -> f64 {
    if gene % 7 == batch { 5.0 } else { 1.0 }
}

fn sheet(header: &str, cells: usize, line: impl Fn(usize) -> String) -> String {
    let lines = (0..cells).map(|cell| format!("s{}\t{}\n", cell + 1, line(cell)));
    format!("cell\t{header}\n{}", String::from_iter(lines))
}

fn programs(files: &[(&str, &str)], flags: &str) -> Run {
    Run::attempt_with(files, &format!("gene-programs --runs 6 {flags}"))
}

fn leading(run: &Run, file: &str) -> Vec<String> {
    Vec::from_iter(run.table(file).matrix().column_iter().map(|cell| cell.imax().to_string()))
}

fn cells_right(run: &Run, file: &str, types: &[usize]) -> usize {
    right(&Vec::from_iter(leading(run, file).iter().map(String::as_str)), types)
}

#[test]
fn batches_are_named_then_taken_out_and_a_type_of_one_batch_survives() {
    let types = Vec::from_iter((0..600).map(|cell| cell % if cell < 300 { 2 } else { 3 }));
    let counts = cells(&types, 1, |gene, cell| batch_effect(gene, cell / 300));
    let days = sheet("day\ttype", 600, |cell| format!("d{}\tt{}", cell / 300, types[cell]));
    let files = [("m.tsv", &*counts), ("sheet", &days)];
    let plain = programs(&files, "--rank-max 6 --classes sheet").succeeded();
    assert_mentions(&plain.stdout, &["column \"day\"", "--batch-column"]);
    let run = programs(&files, "--rank-max 6 --classes sheet --batch-column day").succeeded();
    assert_mentions(&run.stdout, &["600 cells run 3 programs"]);
    assert_eq!(cells_right(&run, "k3/h.tsv", &types), 600);

    let new_types = Vec::from_iter((0..150).map(|cell| cell % 3));
    let new = cells(&new_types, 2, |gene, _| batch_effect(gene, 4));
    let files = [("m.tsv", &*new), ("model.json", &run.text("k3/model.json"))];
    let placed = Run::attempt_with(&files, "projection --basis model.json").succeeded();
    assert_eq!(leading(&placed, "h.tsv")[..3], leading(&run, "k3/h.tsv")[300..303]);
    assert_eq!(cells_right(&placed, "h.tsv", &new_types), 150);
    assert!(!placed.table("clusters.tsv").column("fits").contains(&"false"));
}

#[test]
fn one_population_in_batches_runs_no_programs() {
    let counts = cells(&[0; 450], 1, |gene, cell| batch_effect(gene, cell % 3));
    let batches = sheet("batch", 450, |cell| format!("b{}", cell % 3));
    let flags = "--rank-max 4 --classes sheet --batch-column batch";
    let run = programs(&[("m.tsv", &counts), ("sheet", &batches)], flags).succeeded();
    assert_mentions(&run.stdout, &["No clear programs"]);
}

#[test]
fn default_range_goes_on_while_ranks_gain_and_programs_keep_their_numbers() {
    let types = Vec::from_iter((0..700).map(|cell| cell % 14));
    let run = programs(&[("m.tsv", &cells(&types, 1, |_, _| 1.0))], "").succeeded();
    assert_mentions(&run.stdout, &["run 14 programs"]);
    assert_eq!(cells_right(&run, "k14/h.tsv", &types), 700);
    let (at_14, at_16) = (leading(&run, "k14/h.tsv"), leading(&run, "k16/h.tsv"));
    assert!(at_14.iter().zip(&at_16).filter(|(lower, higher)| lower == higher).count() > 630);
}

#[test]
fn conditions_are_compared_by_their_samples_within_each_type() {
    let types = Vec::from_iter((0..640).map(|cell| cell % 2));
    let is_treated = |cell: usize| cell >= 320;
    let responds = |gene, cell| gene >= 270 && is_treated(cell) && types[cell] == 0;
    let counts = cells(&types, 1, |gene, cell| if responds(gene, cell) { 6.0 } else { 1.0 });
    let design = sheet("type\tcondition\tmouse", 640, |cell| {
        let drug = if is_treated(cell) { "given" } else { "untreated" };
        format!("{}\t{drug}\tm{}", ["B", "T"][types[cell]], cell / 80)
    });
    let files = [("m.tsv", &*counts), ("sheet", &design)];
    let flags = "--rank 3 --classes sheet --condition-column condition";
    let run = programs(&files, &format!("{flags} --replicate-column mouse")).succeeded();
    assert_mentions(&run.stdout, &["the samples in the column \"mouse\" bear out"]);
    let changes = run.table("k3/conditions.tsv");
    assert_eq!(changes.column("control")[0], "untreated");
    assert_eq!(changes.numbers("samples"), [4.0; 6]);
    assert!(changes.numbers("difference")[0].abs() > 0.5 && changes.numbers("q")[0] < 0.001);
    let mut tests = changes.column("type").into_iter().zip(changes.numbers("q"));
    assert!(tests.all(|(kind, q)| kind == "B" || q > 0.05));

    let alone = programs(&files, flags).succeeded();
    assert_mentions(&alone.stdout, &["no p-values", "--replicate-column"]);
    assert_eq!(alone.table("k3/conditions.tsv").column("p"), ["NA"; 6]);
    programs(&files, &format!("{flags} --batch-column condition")).assert_refused(&["not as both"]);
}

#[test]
fn several_matrices_are_joined_by_gene_and_take_a_sheet_of_samples() {
    let types = Vec::from_iter((0..150).map(|cell| cell % 3));
    let [first, second] = [1, 2].map(|seed| cells(&types, seed, |_, _| 1.0));
    let mut lines = Vec::from_iter(second.lines().take(GENES));
    lines[1..].reverse();
    let design = "sample\tdiet\nm\tcontrol\nother\tfat\n";
    let files = [("m.tsv", &*first), ("other.tsv", &lines.join("\n")), ("sheet", design)];
    let mut command = Command::new("sh");
    command.args(["-c", r#""$0" "$@" other.tsv"#, BINARY]);
    let flags = "gene-programs --runs 6 --rank 3 --classes sheet --condition-column diet";
    let run = Run::attempt_by(command, &files, flags).succeeded();
    assert_eq!(cells_right(&run, "k3/h.tsv", &types.repeat(2)), 300);
    assert_mentions(&run.text("k3/h.tsv"), &["\tm_s1\t", "\tother_s1\t"]);
    assert_mentions(&run.warnings(), &["Only the 299 genes"]);
    assert_eq!(run.table("k3/conditions.tsv").column("condition"), ["fat"; 3]);
}

#[test]
fn empty_droplets_are_left_out_and_estimated_counts_need_no_option() {
    let types = Vec::from_iter((0..1500).map(|cell| if cell < 150 { cell % 3 } else { 99 }));
    let counts = cells(&types, 1, |_, cell| if cell < 150 { 1.0 } else { 0.02 });
    let run = programs(&[("m.tsv", &counts)], "--rank-max 4").succeeded();
    assert_mentions(&run.stdout, &["empty droplets", "1350 were left out", "150 cells run 3"]);

    let estimated =
        cells(&types[..150], 1, |_, cell| (2 + cell % 2) as f64).replace("7\t", "7.25\t");
    let estimated = estimated.replace(".25\ts", "\ts");
    let run = programs(&[("m.tsv", &estimated)], "--rank-max 4").succeeded();
    assert_mentions(&run.stdout, &["run 3 programs"]);
}

#[test]
fn usages_are_drawn_on_the_umap_and_written_for_every_cell() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    anndata("mapped", &[&path("cells.h5ad")]);
    let arguments = "run gene-programs cells.h5ad --rank 2 --write-h5ad --seed 1 --out out";
    let output = Command::new(BINARY).current_dir(&folder).args(arguments.split(' ')).output();
    assert!(output.unwrap().status.success());
    let figure = std::fs::read_to_string(path("out/k2/usages-umap.svg")).unwrap();
    assert_mentions(&figure, &["on the UMAP", "h.01"]);
    anndata("check_programs", &[&path("out/k2/programs.h5ad"), &path("cells.h5ad")]);
}

#[test]
fn folder_of_samples_keeps_each_once_with_its_types_and_refuses_logarithms_among_counts() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    anndata("samples", &[&path("all")]);
    std::fs::write(path("sheet"), "sample\tdiet\na\tcontrol\nb\tfat\nc\tfat\n").unwrap();
    let run = |flags: &str| {
        let arguments = format!("run gene-programs all --rank 2 --classes sheet {flags}");
        let output = Command::new(BINARY).current_dir(&folder).args(arguments.split(' ')).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert_mentions(&run("--out no"), &["\"logged.h5ad\" are small and not whole"]);
    std::fs::remove_file(path("all/logged.h5ad")).unwrap();
    for (out, more) in [("unasked", ""), ("named", " --class-column cell_type")] {
        let said = run(&format!("--condition-column diet --out {out}{more}"));
        assert_mentions(&said, &["3 samples: \"a\", \"b\", \"c\""]);
        let text = std::fs::read_to_string(path(out).join("k2/conditions.tsv")).unwrap();
        let changes = Table::parse(&text);
        assert!(changes.column("type").iter().all(|kind| ["B", "T"].contains(kind)));
        assert_eq!(changes.numbers("samples"), [1.0; 4], "the cells of c have no type");
    }
}
