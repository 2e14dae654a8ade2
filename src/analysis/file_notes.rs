//! A line on what each result file holds.

use std::collections::BTreeMap;

use super::Analysis;
use super::listing::FileNotes;
use super::output::Output;
use crate::error::{Error, Result};
use crate::format::table_layout::LAYOUTS_FILE;
use crate::report::FileNote;

/// The report has at most this many notes, so that a job with very many files keeps a light page.
const MOST_LISTED: usize = 1000;
/// The files that the shared code writes. An analysis's own note on a file comes before these.
const COMMON_FILES: FileNotes = &[
    ("agreement.tsv", "The samples, counted by known class and cluster."),
    ("clusters.cls", "The clusters, for GSEA and GenePattern."),
    ("clusters.tsv", "Each sample's cluster."),
    ("consensus-order.tsv", "The samples, in the order of the consensus map."),
    ("consensus.tsv", "For each pair of samples, the share of runs that put them together."),
    ("enrichment.tsv", "The terms that each list of genes is enriched for."),
    ("factors.h5ad", "The factors and clusters, for anndata and scanpy."),
    ("factors.tsv", "Each factor's size, and its numbers of samples and markers."),
    ("figure-order.tsv", "The rows and columns, in the order of the figures."),
    ("h.gct", "H, for GSEA and GenePattern."),
    ("h.tsv", "H: how much of each factor each sample holds."),
    ("hazards.tsv", "How each factor goes with survival: its hazard ratio, with a 95% interval."),
    ("left-out.tsv", "Everything that was left out or altered, and why."),
    ("markers.tsv", "Each factor's markers, the most specific first."),
    ("matrix.gct", "The fitted values, for GSEA and GenePattern."),
    ("methods.txt", "What was done, as a paragraph for a paper, with its references."),
    ("model.json", "The fit, to give as the basis for new samples."),
    ("ranks.tsv", "The scores of every rank that was tried."),
    ("report.html", "This report."),
    ("runs.tsv", "How well each run fitted, and why it stopped."),
    ("sheet.tsv", "How closely the result follows each column of the sample sheet."),
    ("summary.json", "The answer, warnings, options and scores, for programs to read."),
    ("survival.tsv", "Each cluster's patients, events and median time."),
    (
        LAYOUTS_FILE,
        "The number of rows and the types of the columns of each table, for programs to read.",
    ),
    ("top-genes.tsv", "The leading genes of each factor or program."),
    ("w.gct", "W, for GSEA and GenePattern."),
    ("w.tsv", "W: each gene's weight in each factor."),
];

/// Lists the result's files, with those outside any folder first. Those that are still to be written
/// are included.
pub fn notes_on_files(analysis: &Analysis, output: &Output) -> Result<Vec<FileNote>> {
    let mut names = Vec::from(["report.html", "summary.json", LAYOUTS_FILE].map(str::to_owned));
    for entry in walkdir::WalkDir::new(&output.folder).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&output.folder).map_err(Error::internal)?;
            names.push(name.to_string_lossy().into_owned());
        }
    }
    let mut notes = BTreeMap::<_, FileNote>::new();
    for name in names {
        let stem = name.strip_suffix(".svg").or(name.strip_suffix(".png"));
        let about = match stem.and_then(|stem| output.figure_titles.get(stem)) {
            Some(title) => format!("The figure \"{title}\"."),
            None => note_on(analysis, &name).to_owned(),
        };
        let folder = name.split_once('/').map_or("", |(folder, _)| folder);
        // Folders are sorted by length first, so that k10 follows k9.
        let place = (folder.len(), folder.to_owned(), stem.unwrap_or(&name).to_owned());
        notes.entry(place).or_insert(FileNote { names: Vec::new(), about }).names.push(name);
    }
    Ok(notes.into_values().take(MOST_LISTED).collect())
}

fn note_on(analysis: &Analysis, path: &str) -> &'static str {
    let without_digits = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let path = without_digits(path);
    let path = path.strip_prefix("k/").unwrap_or(&path);
    let covers = |name: &str| {
        if name.ends_with('/') { path.starts_with(name) } else { path == without_digits(name) }
    };
    let mut notes = analysis.files.iter().chain(COMMON_FILES);
    notes.find(|(name, _)| covers(name)).map_or("", |(_, note)| note)
}
