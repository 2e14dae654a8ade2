//! What every report has around an analysis's own part, and the last two files of a result.

use std::fs;

use super::Analysis;
use super::file_notes::notes_on_files;
use super::lookup::{groups_of_genes, groups_of_samples};
use super::output::Output;
use super::summary::{Ranks, Summary};
use crate::error::{Result, counted};
use crate::format::table_layout::LAYOUTS_FILE;
use crate::matrix::StoredMatrix;
use crate::options::label;
use crate::report::Report;

/// Writes `report.html`, and last of all `summary.json`. Gives the whole report.
pub fn finish(
    mut output: Output,
    analysis: &Analysis,
    matrix: &StoredMatrix,
    further_genes: &[StoredMatrix],
    summary: &Summary,
    methods: &str,
) -> Result<Report> {
    output.close()?;
    fs::write(output.path("methods.txt")?, methods)?;
    let rank = summary.ranks.as_ref().and_then(|ranks| ranks.groups_rank);
    let mut body = std::mem::take(&mut output.report);
    let mut report = opening(analysis, summary, output.grounds.as_deref());
    let stems = featured_paths(analysis.key_figures, summary.ranks.as_ref());
    report.append(body.take_figure(&Vec::from_iter(stems.map(|stem| stem + ".svg"))));
    report.append(body);

    let [row, column] = analysis.nouns;
    let genes = output.every_gene.take().map_or_else(
        || groups_of_genes(row, matrix, further_genes, summary, &output.symbols),
        |table| Ok(Some(table)),
    )?;
    let samples = output.every_sample.take().map_or_else(
        || groups_of_samples(column, matrix, summary, output.group_word.one),
        |table| Ok(Some(table)),
    )?;
    let tables = Vec::from_iter(genes.into_iter().chain(samples));
    if !tables.is_empty() {
        report.heading("Look up a name");
        tables.into_iter().for_each(|table| report.add_table(table));
    }

    report.folded_heading("Files");
    report.files(notes_on_files(analysis, &output)?);
    if let Some(rank) = summary.ranks.as_ref().and_then(Ranks::chosen) {
        copy_recommended(rank, &output, &mut report)?;
    }
    output.json(LAYOUTS_FILE, &output.layouts.to_map())?;
    report.heading("Methods");
    report.paragraph("This paragraph can go into a paper. It is also in `methods.txt`.");
    report.code(methods.trim_end());
    describe_job(analysis, summary, &mut report);
    report.lead_with(rank);
    fs::write(output.path("report.html")?, report.html(analysis.title))?;
    fs::write(output.path("summary.json")?, serde_json::to_string_pretty(summary)? + "\n")?;
    Ok(report)
}

/// Gives the places where each of these files may be: in the featured rank's folder, or else at the top.
pub fn featured_paths(names: &[&str], ranks: Option<&Ranks>) -> impl Iterator<Item = String> {
    let rank = ranks.and_then(|ranks| ranks.groups_rank);
    let in_folder = move |name: &str| rank.map(|rank| format!("k{rank}/{name}"));
    names.iter().flat_map(move |&name| in_folder(name).into_iter().chain([name.to_owned()]))
}

/// A workflow engine must name a file before the job has chosen a rank.
fn copy_recommended(rank: usize, output: &Output, report: &mut Report) -> Result<()> {
    let (folder, mut layouts) = (output.folder.join(format!("k{rank}")), output.layouts.to_map());
    if !folder.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let copy = format!("recommended/{name}");
            fs::copy(entry.path(), output.path(&copy)?)?;
            if let Some(layout) = layouts.remove(&format!("k{rank}/{name}")) {
                output.layouts.insert(copy, layout);
            }
        }
    }
    report.paragraph(&format!(
        "For scripts, the folder `recommended/` has a copy of the files of rank {rank}."
    ));
    Ok(())
}

fn opening(analysis: &Analysis, summary: &Summary, grounds: Option<&str>) -> Report {
    let mut report = Report::default();
    report.answer(&summary.answer);
    report.subheading("How far to trust it");
    report.warnings(&summary.warnings);
    grounds.into_iter().chain([analysis.caution]).for_each(|text| report.paragraph(text));
    let input = &summary.input;
    let missing = match input.missing {
        0 => String::new(),
        count => format!(", with {}", counted(count, "missing value")),
    };
    report.paragraph(&format!(
        "The input{} has {} and {}{missing}.",
        input.name.as_ref().map_or(String::new(), |name| format!(", {name},")),
        counted(input.rows, "row"),
        counted(input.columns, "column"),
    ));
    report
}

fn describe_job(analysis: &Analysis, summary: &Summary, report: &mut Report) {
    report.heading("What was done");
    report.list(&summary.preprocessing);
    let declared = analysis.declarations();
    let options =
        summary.options.iter().filter(|(name, _)| summary.options.played_a_part(name, &declared));
    let options =
        options.map(|(name, value)| vec![label(name), value.to_string(), name.to_owned()]);
    report.table(&["option", "value", "in a script"], &Vec::from_iter(options));
    if let Some(sharing) = &summary.sharing {
        report.paragraph(&sharing.how);
    }
    report.subheading("What went in");
    report.paragraph(&format!("The job was done by bioNMF {}.", summary.version));
    summary.provenance.write(report);
}
