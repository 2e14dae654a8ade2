//! What every report has around an analysis's own part, and the last two files of a result.

use std::fs;

use super::Analysis;
use super::file_notes::notes_on_files;
use super::lookup::{groups_of_genes, groups_of_samples};
use super::output::Output;
use super::summary::Summary;
use crate::error::{Result, counted};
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
    let in_folder =
        |stem: &&str| [format!("k{}/{stem}.svg", rank.unwrap_or(0)), format!("{stem}.svg")];
    report
        .append(body.take_figure(&Vec::from_iter(analysis.key_figures.iter().flat_map(in_folder))));
    report.append(body);

    let [row, column] = analysis.nouns;
    let genes = output.every_gene.take().map_or_else(
        || groups_of_genes(row, matrix, further_genes, summary, &output.symbols),
        |table| Ok(Some(table)),
    )?;
    let samples = output
        .every_sample
        .take()
        .map_or_else(|| groups_of_samples(column, matrix, summary), |table| Ok(Some(table)))?;
    let tables = Vec::from_iter(genes.into_iter().chain(samples));
    if !tables.is_empty() {
        report.heading("Look up a name");
        tables.into_iter().for_each(|table| report.add_table(table));
    }

    report.heading("Files");
    report.files(notes_on_files(analysis, &output)?);
    report.heading("Methods");
    report.paragraph("This paragraph can go into a paper. It is also in `methods.txt`.");
    report.code(methods.trim_end());
    describe_job(analysis, summary, &mut report);
    report.lead_with(rank);
    fs::write(output.path("report.html")?, report.html(analysis.title))?;
    fs::write(output.path("summary.json")?, serde_json::to_string_pretty(summary)? + "\n")?;
    Ok(report)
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
