//! Warnings about a study: data left out, runs cut short, and factors that do nothing.

use super::compute::{Rank, Study};
use super::options::DEFAULT_SMOOTHING;
use super::plan::StudyPlan;
use crate::analysis::common::preprocessing::report_preprocessing;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, pick};
use crate::error::{Result, cell_value, counted, quoted};
use crate::matrix::Names;
use crate::method::classification::MAX_CONSENSUS_SAMPLES;
use crate::method::dominance::Dominant;
use crate::method::nmf::{Ending, StopRule};
use crate::preprocess::Prepared;

pub fn report(plan: &StudyPlan, study: &Study, output: &mut Output) -> Result<()> {
    let Study { options, prepared, .. } = study;
    if !options.algorithm().smooths() && options.smoothing != DEFAULT_SMOOTHING {
        output.warn("`smoothing` did nothing, as `algorithm` is not nsnmf.");
    }
    report_preprocessing(prepared, output)?;
    report_left_out(prepared, &study.names, output)?;
    if let Some(dominant) = study.dominant {
        output.warn(format!("{} {}", describe(dominant, &study.names), remedy(dominant)));
    }
    plan.sheet.report_unmatched(&prepared.unnormalised.names()?.samples, output)?;
    if let Some(enricher) = &study.enricher {
        enricher.report_unmatched(output)?;
    }
    warn_of_runs_cut_short(study, output);
    // A range is meant to go past the data, so its other ranks need no warning.
    warn_of_idle_factors(study.featured(), output);
    let (fit, stats) = (study.featured().fit(), prepared.fitted().column_stats()?);
    options.penalties.warn_of_emptied_samples(fit, &stats, &study.names.samples, output);
    let samples = prepared.matrix.columns() - prepared.matrix.description().empty_columns;
    if study.ranks[0].classes.is_some() && samples > MAX_CONSENSUS_SAMPLES {
        output.warn(format!(
            "The consensus matrices, their maps, the cophenetic coefficient and the dispersion are \
             of {MAX_CONSENSUS_SAMPLES} samples drawn at random. Clusters and their confidence are \
             of all {samples}."
        ));
    }
    Ok(())
}

impl Study {
    /// A sentence for the answer, with its space, if one cell or sample outweighs the rest.
    pub fn dominance(&self) -> String {
        self.dominant
            .map_or(String::new(), |dominant| format!(" {}", describe(dominant, &self.names)))
    }
}

fn describe(dominant: Dominant, names: &Names) -> String {
    match dominant {
        Dominant::Cell { gene, sample, value } => format!(
            "One value, {} of gene {} in sample {}, outweighs the rest and dominates the fit.",
            cell_value(value),
            quoted(&names.genes[gene]),
            quoted(&names.samples[sample])
        ),
        Dominant::Sample { sample, share } => format!(
            "Sample {} has far larger values than the rest, with {:.0}% of the matrix's total, and \
             dominates the fit.",
            quoted(&names.samples[sample]),
            100.0 * share
        ),
    }
}

fn remedy(dominant: Dominant) -> &'static str {
    match dominant {
        Dominant::Cell { .. } => {
            "If it is a slip or a code, write NA in its place; if it is real, try `log2`."
        }
        Dominant::Sample { .. } => {
            "To give every sample the same say, use `cpm`; or leave that sample out."
        }
    }
}

fn report_left_out(prepared: &Prepared, names: &Names, output: &mut Output) -> Result<()> {
    output.warn_of_missing(prepared.matrix.description().missing);
    // The automatic preparation makes zeros of every gene that does not vary, which is no news.
    let genes = if prepared.chosen.is_some() { &prepared.unnormalised } else { &prepared.matrix };
    let unassigned = &format!("Such a sample gets no {}", output.group_word.one);
    for (kind, stats, names, fate) in [
        ("gene", genes.row_stats()?, &names.genes, "Such a gene has no weight in any factor"),
        ("sample", prepared.fitted().column_stats()?, &names.samples, unassigned),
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
