//! Warnings about a study: data left out, runs cut short, and factors that do nothing.

use super::compute::{Rank, Study};
use super::options::DEFAULT_SMOOTHING;
use super::plan::StudyPlan;
use crate::analysis::common::preprocessing::report_preprocessing;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, pick};
use crate::error::{Result, counted};
use crate::matrix::{Names, StoredMatrix};
use crate::method::classification::MAX_CONSENSUS_SAMPLES;
use crate::method::nmf::{Ending, StopRule};

pub fn report(plan: &StudyPlan, study: &Study, output: &mut Output) -> Result<()> {
    let Study { options, prepared, .. } = study;
    if !options.algorithm.smooths() && options.smoothing != DEFAULT_SMOOTHING {
        output.warn("`smoothing` did nothing, as `algorithm` is not nsnmf.");
    }
    report_preprocessing(prepared, output)?;
    report_left_out(&prepared.matrix, &study.names, output)?;
    if let Some(known) = &plan.known {
        known.report_unmatched(&prepared.unnormalised.names()?.samples, output)?;
    }
    if let Some(enricher) = &study.enricher {
        enricher.report_unmatched(output)?;
    }
    warn_of_runs_cut_short(study, output);
    for rank in &study.ranks {
        warn_of_idle_factors(rank, output);
    }
    let samples = prepared.matrix.columns() - prepared.matrix.description().empty_columns;
    if study.choice.is_some() && samples > MAX_CONSENSUS_SAMPLES {
        output.warn(format!(
            "The consensus matrices, their maps, the cophenetic coefficient and the dispersion are \
             of {MAX_CONSENSUS_SAMPLES} samples drawn at random. Clusters and their confidence are \
             of all {samples}."
        ));
    }
    Ok(())
}

fn report_left_out(matrix: &StoredMatrix, names: &Names, output: &mut Output) -> Result<()> {
    let description = matrix.description();
    output.warn_of_missing(description.missing);
    if description.empty_rows + description.empty_columns == 0 {
        return Ok(());
    }
    let unassigned = "H has zeros there, and no cluster is assigned";
    for (kind, stats, names, fate) in [
        ("gene", matrix.row_stats()?, &names.genes, "W has zeros there"),
        ("sample", matrix.column_stats()?, &names.samples, unassigned),
    ] {
        let empty: Vec<usize> = (0..stats.len()).filter(|&at| stats[at].is_empty()).collect();
        for &at in &empty {
            let reason = if stats[at].observed == 0 { "all missing" } else { "all zero" };
            output.list_left_out(kind, &names[at], Some(at), reason)?;
        }
        output.warn_of(kind, &pick(names, &empty), |count, names| {
            format!(
                "Left {count} with only zeros or missing values out of the fit: {names}. {fate}; \
                 see left-out.tsv."
            )
        });
    }
    Ok(())
}

fn warn_of_runs_cut_short(study: &Study, output: &mut Output) {
    let stop = study.options.stop();
    let runs = study.ranks.iter().flat_map(|rank| &rank.survey.runs);
    let cut_short =
        runs.clone().filter(|run| run.convergence.ending == Ending::IterationLimit).count();
    if cut_short > 0 && stop.rule != StopRule::Never {
        output.warn(format!(
            "{cut_short} of {} reached `maxIterations` ({}) before settling; raise it for a closer \
             fit. Each rank's runs.tsv shows which.",
            counted(runs.count(), "run"),
            stop.max_iterations,
        ));
    }
}

fn warn_of_idle_factors(rank: &Rank, output: &mut Output) {
    let idle = &rank.factors.idle;
    let mut faults = Vec::new();
    for (fault, factors) in [
        ("empty factors", &idle.empty),
        ("twin factors", &idle.twins),
        ("empty classes, whose factor leads in no sample", &idle.sampleless),
    ] {
        if !factors.is_empty() {
            faults.push(format!("{fault} ({})", listed(factors.iter().map(|a| a + 1))));
        }
    }
    if !faults.is_empty() {
        let (rank, faults) = (rank.survey.rank, faults.join("; "));
        output.warn(format!("Rank {rank} may be more than the data holds: {faults}."));
    }
}
