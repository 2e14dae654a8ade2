//! Genes that have both an id and a symbol.

use std::fs;
use std::process::Command;

use crate::support::data::example_file;
use crate::support::{BINARY, Run, Table, assert_mentions};

/// The example's cells, whose beta genes are mitochondrial. `names` gives a line's first cells.
fn cells(header: &str, names: fn(String, &str) -> String) -> String {
    let example = example_file("cells.tsv").replace("\nbeta", "\nMT-");
    let line = |(at, line): (usize, &str)| {
        let (symbol, counts) = line.split_once('\t').unwrap();
        let names =
            if at == 0 { header.to_owned() } else { names(format!("ENSG{at:011}"), symbol) };
        format!("{names}\t{counts}\n")
    };
    example.lines().enumerate().map(line).collect()
}

const PROGRAMS: &str = "gene-programs --runs 4 --rank 2 --max-mitochondrial 0.12";

#[test]
fn lists_sets_and_filters_match_either_name_and_tables_keep_their_labels() {
    let by_id = cells("gene_id\tgene_name", |id, symbol| format!("{id}\t{symbol}"));
    let by_symbol = cells("symbol\tensembl_id", |id, symbol| format!("{symbol}\t{id}"));
    let (sets, list) = (example_file("cell-gene-sets.gmt"), "alpha2\nENSG00000000001.7\nnowhere\n");
    let [by_id, by_symbol] = [by_id, by_symbol].map(|matrix| {
        let files = [("m.tsv", &*matrix), ("sets", &sets), ("list", list)];
        Run::attempt_with(&files, &format!("{PROGRAMS} --gene-sets sets --drop-genes list"))
            .succeeded()
    });
    assert_eq!(by_id.text("k2/h.tsv"), by_symbol.text("k2/h.tsv"));
    assert_mentions(&by_id.text("left-out.tsv"), &["cell2\t"]);
    assert_mentions(&by_id.warnings(), &["names 1 gene that the matrix lacks: \"nowhere\""]);
    let [ids, symbols] = [&by_id, &by_symbol].map(|run| run.table("k2/w.tsv"));
    assert_eq!((ids.column("gene")[0], symbols.column("gene")[0]), ("ENSG00000000003", "alpha3"));
    let [first, second] =
        [&by_id, &by_symbol].map(|run| run.table("k2/enrichment.tsv").numbers("p"));
    assert!(first == second && first[0] < 1e-9);
    assert_eq!(by_id.summary()["answer"], by_symbol.summary()["answer"]);
}

#[test]
fn filter_that_can_match_no_gene_is_refused() {
    Run::attempt(&cells("gene", |id, _| id), PROGRAMS)
        .assert_refused(&["--max-mitochondrial", "MT-"]);
}

#[test]
fn ten_x_symbols_stay_with_their_genes_when_antibodies_are_set_aside() {
    let folder = tempfile::tempdir().unwrap();
    let features = "A1\tCD3\tAntibody Capture\nE1\tTP53\tGene Expression\nE2\tMYC\tGene Expression\n\
                    E3\tACTB\tGene Expression\n";
    for (name, text) in [
        ("matrix.mtx", "%%MatrixMarket matrix array integer general\n4 1\n1\n2\n3\n4\n"),
        ("features.tsv", features),
        ("barcodes.tsv", "AAC-1\n"),
        ("clusters", "TP53\tup\nE2\tup\n"),
        ("sets", "growth\tna\tTP53\tMYC\nshape\tna\tACTB\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let arguments = "run enrichment matrix.mtx --clusters clusters --gene-sets sets --min-term-size 1 --out out";
    let output =
        Command::new(BINARY).current_dir(&folder).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tests =
        Table::parse(&fs::read_to_string(folder.path().join("out/enrichment.tsv")).unwrap());
    assert_eq!((tests.column("term"), tests.column("genes")), (vec!["growth"], vec!["E1, E2"]));
}
