//! Warnings about a factorisation: data left out, runs cut short, and factors that do nothing.

use crate::analysis::output::Output;
use crate::analysis::prose::listed;
use crate::error::{Result, counted, some_of};
use crate::matrix::{Dense, Names, StoredMatrix};
use crate::method::nmf::{Ending, Fit, RankSurvey, Stop, StopRule};
use crate::preprocess::Prepared;

/// A factor that explains less than this share of the data is empty.
const EMPTY_SHARE: f64 = 1e-6;
/// Two factors whose gene weights have a cosine above this are twins.
const TWIN_COSINE: f64 = 0.999;

pub fn report_preprocessing(prepared: &Prepared, output: &mut Output) -> Result<()> {
    output.warnings.extend(prepared.warnings.iter().cloned());
    let mut zeroed = prepared.zeroed.iter();
    zeroed.try_for_each(|(kind, name)| {
        output.list_left_out(kind, name, None, "constant, so normalised to zeros")
    })
}

pub fn report_left_out(matrix: &StoredMatrix, names: &Names, output: &mut Output) -> Result<()> {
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

pub fn report_faults<T>(surveys: &[RankSurvey<T>], stop: &Stop, output: &mut Output) {
    let outcomes = || surveys.iter().flat_map(|survey| &survey.outcomes);
    let cut_short = outcomes().filter(|outcome| outcome.ending == Ending::IterationLimit).count();
    if cut_short > 0 && !matches!(stop.rule, StopRule::Never) {
        output.warnings.push(format!(
            "{cut_short} of {} reached `maxIterations` ({}) before settling; raise it for a closer \
             fit. Each rank's runs.tsv shows which.",
            counted(outcomes().count(), "run"),
            stop.max_iterations,
        ));
    }
    for survey in surveys {
        let faults = idle_factors(&survey.best);
        if !faults.is_empty() {
            let (rank, faults) = (survey.rank, faults.join("; "));
            output.warnings.push(format!("Rank {rank} may be more than the data holds: {faults}."));
        }
    }
}

fn idle_factors(fit: &Fit) -> Vec<String> {
    let factors = || 0..fit.rank();
    let sizes: Vec<f64> =
        fit.genes.column_sums().iter().zip(fit.samples.column_sums()).map(|(w, h)| w * h).collect();
    let is_empty = |a: usize| sizes[a] < EMPTY_SHARE * sizes.iter().sum::<f64>();
    let cosines = cosines(&fit.genes);
    let is_twin = |a: usize| {
        !is_empty(a) && factors().any(|b| b != a && !is_empty(b) && cosines[(a, b)] > TWIN_COSINE)
    };
    let clusters = fit.clusters();
    let flagged = |fault: &str, test: &dyn Fn(usize) -> bool| {
        let numbers: Vec<usize> = factors().filter(|&a| test(a)).map(|a| a + 1).collect();
        (!numbers.is_empty()).then(|| format!("{fault} ({})", listed(numbers)))
    };
    let faults = [
        flagged("empty factors", &is_empty),
        flagged("twin factors", &is_twin),
        flagged("empty classes, whose factor leads in no sample", &|a| {
            !clusters.contains(&Some(a))
        }),
    ];
    faults.into_iter().flatten().collect()
}

fn cosines(columns: &Dense) -> nalgebra::DMatrix<f64> {
    let mut units = nalgebra::DMatrix::from_fn(columns.rows(), columns.columns(), |i, a| {
        f64::from(columns[(i, a)])
    });
    for mut column in units.column_iter_mut() {
        column.try_normalize_mut(0.0);
    }
    units.tr_mul(&units)
}
