//! The tables of one rank: the best run's factors, and how each run ended.

use crate::analysis::output::Output;
use crate::error::Result;
use crate::matrix::Names;
use crate::nmf::RankSurvey;

pub fn write_rank<T>(survey: &RankSurvey<T>, names: &Names, output: &Output) -> Result<()> {
    let (rank, fit) = (survey.rank, &survey.best);
    let factors: Vec<String> = (1..=rank).map(|a| format!("factor{a}")).collect();

    let mut w = output.table(&format!("k{rank}/w.tsv"), headed("gene", &factors))?;
    for (gene, weights) in names.genes.iter().zip(fit.genes.each_row()) {
        w.labelled_row(gene, weights.iter().copied())?;
    }
    w.finish()?;

    let mut h = output.table(&format!("k{rank}/h.tsv"), headed("factor", &names.samples))?;
    for (a, factor) in factors.iter().enumerate() {
        h.labelled_row(factor, fit.samples.column(a))?;
    }
    h.finish()?;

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

pub fn headed<'a>(corner: &'a str, names: &'a [String]) -> impl Iterator<Item = &'a str> {
    [corner].into_iter().chain(names.iter().map(String::as_str))
}
