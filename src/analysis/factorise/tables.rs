//! The tables of one rank: the best run's factors, and how each run ended.

use super::Known;
use crate::analysis::output::Output;
use crate::analysis::prose::{headed, rounded};
use crate::error::Result;
use crate::matrix::{Dense, Names};
use crate::method::nmf::{Fit, RankSurvey};

pub fn write_rank<T>(survey: &RankSurvey<T>, names: &Names, output: &Output) -> Result<()> {
    let (rank, fit) = (survey.rank, &survey.best);
    write_factors(&format!("k{rank}/"), &[fit], &factor_names(rank), names, output)?;

    let header = ["run", "objective", "relativeError", "iterations", "stoppedBy", "best"];
    let mut runs = output.table(&format!("k{rank}/runs.tsv"), header)?;
    for (run, outcome) in survey.outcomes.iter().enumerate() {
        let best = (run == survey.best_run).to_string();
        let ending = outcome.ending.name();
        runs.row(&[
            &(run + 1),
            &outcome.objective,
            &outcome.relative_error,
            &outcome.iterations,
            &ending,
            &best,
        ])?;
    }
    runs.finish()
}

pub fn factor_names(rank: usize) -> Vec<String> {
    (1..=rank).map(|a| format!("factor{a}")).collect()
}

/// `w.tsv` and `h.tsv` after `prefix`, with the fits' factors side by side.
pub fn write_factors(
    prefix: &str,
    fits: &[&Fit],
    factors: &[String],
    names: &Names,
    output: &Output,
) -> Result<()> {
    let mut w = output.table(&format!("{prefix}w.tsv"), headed("gene", factors))?;
    for (i, gene) in names.genes.iter().enumerate() {
        w.labelled_row(gene, fits.iter().flat_map(|fit| fit.genes.row(i)).copied())?;
    }
    w.finish()?;
    let parts: Vec<&Dense> = fits.iter().map(|fit| &fit.samples).collect();
    write_h(&format!("{prefix}h.tsv"), &parts, factors, &names.samples, output)
}

/// Each of `parts` is transposed.
pub fn write_h(
    file: &str,
    parts: &[&Dense],
    factors: &[String],
    samples: &[String],
    output: &Output,
) -> Result<()> {
    let mut h = output.table(file, headed("factor", samples))?;
    let rows = parts.iter().flat_map(|part| (0..part.columns()).map(|a| part.column(a)));
    factors.iter().zip(rows).try_for_each(|(factor, row)| h.labelled_row(factor, row))?;
    h.finish()
}

/// Each sample's cluster and margin, then `more` columns, then its known class.
pub fn write_clusters(
    file: &str,
    (samples, h): (&[String], &Dense),
    more: &[(&str, Vec<Option<f64>>)],
    known: Option<&Known>,
    output: &Output,
) -> Result<()> {
    let headings = more.iter().map(|(heading, _)| *heading).chain(known.map(|_| "knownClass"));
    let mut table =
        output.table(file, ["sample", "cluster", "margin"].into_iter().chain(headings))?;
    for (j, (name, cluster)) in samples.iter().zip(h.leading_columns()).enumerate() {
        table.cell(name)?;
        table
            .cell(&cluster.map_or("unassigned".to_owned(), |cluster| (cluster + 1).to_string()))?;
        table.cell(&cluster.map(|cluster| rounded(margin(h.row(j), cluster))))?;
        more.iter().try_for_each(|(_, values)| table.cell(&values[j].map(rounded)))?;
        known.iter().try_for_each(|known| table.cell(&known.class_of(j)))?;
        table.row(&[])?;
    }
    table.finish()
}

/// 1 - second largest / largest.
pub fn margin(weights: &[f32], cluster: usize) -> f64 {
    let second =
        (0..weights.len()).filter(|&a| a != cluster).map(|a| weights[a]).fold(0.0, f32::max);
    1.0 - f64::from(second) / f64::from(weights[cluster])
}
