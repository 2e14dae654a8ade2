//! What the NMF analyses share: their options, the survey of ranks, and the choice among them.

mod classes;
mod diagnostics;
mod options;
mod selection;
mod tables;

pub use classes::{Classes, MAX_CONSENSUS_SAMPLES, check_consensus};
pub use options::{MAX_TOTAL_RUNS, check, declarations};
pub use selection::Selection;
pub use tables::write_rank;

use super::{RankSummary, Work};
use crate::error::Result;
use crate::matrix::Names;
use crate::nmf::{self, Fit, Problem, RankSurvey};
use crate::stats::Label;

/// The share of a job's time, roughly, that is over when its runs are.
const AFTER_RUNS: f64 = 0.93;

/// Each run's clusters, for the samples that have one.
pub type Survey = RankSurvey<Vec<Label>>;

/// Fits every rank and run, and warns of what was left out or went wrong.
pub fn survey(work: &mut Work, names: &Names) -> Result<Vec<Survey>> {
    let matrix = &work.inputs.matrix;
    let (plan, isa) = options::plan(&mut work.options, matrix.description(), work.comm)?;
    diagnostics::report_left_out(matrix, names, &mut work.output)?;
    work.control.report(0.0, "loading the matrix")?;
    let problem = Problem::load(matrix, isa, work.comm)?;
    let labels =
        |_, fit: &Fit| Ok(fit.clusters().into_iter().flatten().map(|c| c as Label).collect());
    let mut surveys = nmf::survey(&problem, &plan, &work.control.part(0.0, AFTER_RUNS), labels)?;
    for survey in &mut surveys {
        survey.best = survey.best.in_sample_order();
    }
    diagnostics::report_faults(&surveys, &plan.settings.stop, &mut work.output);
    Ok(surveys)
}

pub fn summarise(survey: &Survey, classes: &Classes, names: &Names) -> RankSummary {
    let iterations: usize = survey.outcomes.iter().map(|outcome| outcome.iterations).sum();
    RankSummary {
        rank: survey.rank,
        objective: survey.best.outcome.objective,
        relative_error: survey.best.outcome.relative_error,
        mean_iterations: iterations as f64 / survey.outcomes.len() as f64,
        cophenetic: classes.scores.map(|scores| scores.cophenetic),
        dispersion: classes.scores.map(|scores| scores.dispersion),
        silhouette: classes.scores.map(|scores| scores.silhouette),
        samples: classes.summarise(names),
    }
}
