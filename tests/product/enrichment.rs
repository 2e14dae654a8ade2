//! Enrichment, by itself and as an option of the NMF analyses.

use crate::support::data::{planted, table};
use crate::support::server::Server;
use crate::support::{Run, assert_mentions};

const ARGUMENTS: &str = "enrichment --clusters c.tsv --gene-sets sets";

/// A GMT line.
pub fn gene_set(name: &str, genes: impl IntoIterator<Item = usize>) -> String {
    genes
        .into_iter()
        .fold(format!("{name}\tabout {name}"), |line, gene| line + &format!("\tg{gene}"))
        + "\n"
}

/// Ten sets, the first with genes 1, 11, 21 and so on.
pub fn tenths(genes: usize) -> String {
    (1..=10).map(|first| gene_set(&format!("tenth{first}"), (first..=genes).step_by(10))).collect()
}

fn enrich(sets: &str, more: &[(&str, &str)], flags: &str) -> Run {
    let (matrix, clusters) =
        (table(25, 2, |i, j| i + j), "g1\tx\ng2\tx\ng3\tx\ng4\tx\ng6\tx\ng7\tx\ng25\tx\nzz\tx\n");
    let files = [&[("m.tsv", &*matrix), ("c.tsv", clusters), ("sets", sets)], more].concat();
    Run::attempt_with(&files, &format!("{ARGUMENTS} {flags}"))
}

#[test]
fn universe_is_the_annotated_genes_of_the_matrix() {
    let sets = gene_set("<b>", [1, 2, 3, 4, 5, 90, 91])
        + &gene_set("rest", 6..=20)
        + &gene_set("apart", 18..=20)
        + &gene_set("small", [1, 2]);
    let run = enrich(&sets, &[], "").succeeded();
    let found = run.table("enrichment.tsv");
    assert_eq!(found.header[..5], ["cluster", "term", "overlap", "p", "q"]);
    assert_eq!(found.column("term"), ["<b>", "rest"]);
    assert_eq!(found.rows[0][7..], ["6", "5", "20", "2.6667", "g1, g2, g3, g4"]);
    // The term that shares no gene counts among the three tests.
    let p = 540.0 / 38_760.0;
    assert!(
        (found.numbers("p")[0] - p).abs() < 1e-14
            && (found.numbers("q")[0] - 3.0 * p).abs() < 1e-13
    );
    assert_mentions(&run.warnings(), &["5 genes of 25", "\"zz\""]);
    assert!(!run.text("report.html").contains("<b>"));
    assert_eq!(enrich(&sets, &[], "--list-terms all").table("enrichment.tsv").rows.len(), 3);
}

#[test]
fn genes_count_for_ancestors_and_probes_count_once() {
    let line = |gene: &str, qualifier: &str, term: usize| {
        format!("D\tid{gene}\t{gene}\t{qualifier}\tGO:{term}\tr\tIDA\t\tP\t\t\tg\tt\td\tD\n")
    };
    let gaf =
        [line("A", "", 1), line("g3", "NOT|enables", 1), line("g3", "", 9), line("g9", "", 4)]
            .concat();
    let obo = "[Term]\nid: GO:1\nis_a: GO:2\nrelationship: regulates GO:4\n[Term]\nid: GO:2\nrelationship: part_of GO:3\n\
        [Term]\nid: GO:3\nname: top\n[Term]\nid: GO:4\n";
    let files = [("go.obo", obo), ("aliases", "g1\tnothing\ng1\tA\ng2\tA\n")];
    let run = enrich(&gaf, &files, "--ontology go.obo --gene-aliases aliases --min-term-size 1")
        .succeeded();
    let found = run.table("enrichment.tsv");
    assert_eq!(found.column("term"), ["GO:1", "GO:2", "GO:3"]);
    assert_eq!(found.rows[2][5..], ["top", "", "1", "1", "2", "2", "g1"]);
    assert_mentions(&run.warnings(), &["Dropped 1 annotation", "GO:9"]);
}

#[test]
fn annotations_that_cannot_serve_are_refused_with_the_way_out() {
    enrich("set\t\tTP53\tMYC\n", &[], "").assert_refused(&[
        "annotates none",
        "\"g1\"",
        "\"TP53\"",
        "--gene-aliases",
    ]);
    enrich(&gene_set("small", [1, 2]), &[], "").assert_refused(&["--min-term-size"]);
    enrich(&tenths(25), &[("o", "[Term]\nid: A\n")], "--ontology o")
        .assert_refused(&["--ontology has none of the terms"]);
    Run::attempt(&table(3, 2, |i, _| i), "enrichment").assert_refused(&["needs --gene-sets"]);
}

#[test]
fn markers_and_biclusters_are_enriched_for_what_was_planted() {
    let (matrix, sets) = (planted(200, &[5, 5], 3), tenths(200));
    for analysis in [
        "standard-nmf",
        "biclustering --runs 2",
        "standard-nmf --normalise centre-rows --make-positive fold-rows",
    ] {
        let run = Run::attempt_with(
            &[("m.tsv", &matrix), ("sets", &sets)],
            &format!("{analysis} --rank 2 --gene-sets sets --list-terms enriched"),
        );
        let found = run.succeeded().table("k2/enrichment.tsv");
        let mut terms = found.column("term");
        terms.sort();
        terms.dedup();
        assert_eq!(terms, ["tenth1", "tenth2"], "{analysis}");
    }
}

#[test]
fn soap_gives_the_enriched_terms() {
    let server = Server::start();
    let clusters = server.upload_file("g1\tx\ng11\tx\ng21\tx\ng31\tx\n");
    let options = format!("clusters={clusters} geneSets={}", server.upload_file(&tenths(50)));
    let results = server.results(&table(50, 2, |i, j| i + j), "enrichment", &options);
    assert_eq!(results.get("group/name"), "x: tenth1");
}

#[test]
fn clusters_that_are_spelled_almost_alike_are_named() {
    let clusters = [("c.tsv", "g1\tup\ng2\tUp\ng3\tup.\ng4\tdown\ng5\t\u{e9}\ng6\te\u{301}\n")];
    let run = enrich(&gene_set("all", 1..=20), &clusters, "").succeeded();
    assert_mentions(
        &run.warnings(),
        &["spelled almost alike", "\"up\"", "\"Up\"", "\"up.\"", "\"\u{e9}\""],
    );
}
