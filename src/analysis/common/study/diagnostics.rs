//! Warnings about a study: data left out, runs cut short, and factors that do nothing.

use super::compute::{Rank, Study};
use super::options::{DEFAULT_SMOOTHING, StopOn};
use super::plan::StudyPlan;
use crate::analysis::common::preprocessing::report_preprocessing;
use crate::analysis::output::Output;
use crate::analysis::prose::listed;
use crate::error::{Result, counted, some_of};
use crate::matrix::{Names, StoredMatrix};
use crate::method::classification::MAX_CONSENSUS_SAMPLES;
use crate::method::nmf::Ending;

pub fn report(plan: &StudyPlan, study: &Study, output: &mut Output) -> Result<()> {
    let Study { options, prepared, .. } = study;
    if !options.algorithm.smooths() && options.smoothing != DEFAULT_SMOOTHING {
        output.warnings.push("`smoothing` did nothing, as `algorithm` is not nsnmf.".to_owned());
    }
    report_preprocessing(prepared, output)?;
    report_left_out(&prepared.matrix, &study.names, output)?;
    if let Some(known) = &plan.known {
        known.report_unmatched(&prepared.unnormalised.names()?.samples, output)?;
    }
    if let Some(enricher) = &study.enricher {
        enricher.report_unmatched(output)?;
    }
    output.warnings.extend(runs_cut_short(study));
    output.warnings.extend(study.ranks.iter().filter_map(idle_factors));
    let samples = prepared.matrix.columns() - prepared.matrix.description().empty_columns;
    if study.choice.is_some() && samples > MAX_CONSENSUS_SAMPLES {
        output.warnings.push(format!(
            "The consensus matrices, their maps, the cophenetic coefficient and the dispersion are \
             of {MAX_CONSENSUS_SAMPLES} samples drawn at random. Clusters and their confidence are \
             of all {samples}."
        ));
    }
    Ok(())
}

fn report_left_out(matrix: &StoredMatrix, names: &Names, output: &mut Output) -> Result<()> {
    let description = matrix.description();
    if description.missing > 0 {
        let count = counted(description.missing, "missing cell");
        output.warnings.push(format!("The fit ignores {count}; none is read as zero."));
    }
    if description.empty_rows + description.empty_columns == 0 {
        return Ok(());
    }
    for (kind, stats, names, fate) in [
        ("gene", matrix.row_stats()?, &names.genes, "W has zeros there"),
        (
            "sample",
            matrix.column_stats()?,
            &names.samples,
            "H has zeros there, and no cluster is assigned",
        ),
    ] {
        let empty: Vec<usize> = (0..stats.len()).filter(|&at| stats[at].is_empty()).collect();
        for &at in &empty {
            let reason = if stats[at].observed == 0 { "all missing" } else { "all zero" };
            output.list_left_out(kind, &names[at], Some(at), reason)?;
        }
        if !empty.is_empty() {
            output.warnings.push(format!(
                "Left {} with only zeros or missing values out of the fit: {}. {fate}; see \
                 left-out.tsv.",
                counted(empty.len(), kind),
                some_of(empty.iter().map(|&at| &names[at])),
            ));
        }
    }
    Ok(())
}

fn runs_cut_short(study: &Study) -> Option<String> {
    let stopping = &study.options.stopping;
    let runs = study.ranks.iter().flat_map(|rank| &rank.survey.runs);
    let cut_short =
        runs.clone().filter(|run| run.convergence.ending == Ending::IterationLimit).count();
    if cut_short == 0 || stopping.on == StopOn::Never {
        return None;
    }
    Some(format!(
        "{cut_short} of {} reached `maxIterations` ({}) before settling; raise it for a closer fit. \
         Each rank's runs.tsv shows which.",
        counted(runs.count(), "run"),
        stopping.max_iterations,
    ))
}

fn idle_factors(rank: &Rank) -> Option<String> {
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
    if faults.is_empty() {
        return None;
    }
    Some(format!(
        "Rank {} may be more than the data holds: {}.",
        rank.survey.rank,
        faults.join("; ")
    ))
}
