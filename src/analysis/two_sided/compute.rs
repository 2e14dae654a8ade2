//! Takes logarithms, clusters the genes, and tests them.

use nalgebra::DMatrix;

use super::plan::{TestPlan, check_scale};
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::plan::Context;
use crate::error::{Error, Result};
use crate::kernel::MAX_RANK;
use crate::matrix::{Names, StoredMatrix, largest};
use crate::method::preparation::{Quantiles, ValueScale};
use crate::method::two_sided::{Anova, Calls, Depths, LEAST_MEAN_COUNT, Lists, Logs, TestSettings};
use crate::preprocess::guess_scale;

/// The results of a test. Here `row` indexes the matrix, and `gene` indexes the tested genes.
pub struct Tested {
    pub input: ValueScale,
    pub logs: Logs,
    /// The shift that [`Logs::common_shift`] finds.
    pub shift: Option<f64>,
    /// The names of the tested genes, and of the samples.
    pub names: Names,
    pub enricher: Option<Enricher>,
    pub rank: usize,
    pub lists: Lists,
    pub anova: Anova,
    pub calls: Calls,
    /// The log2 changes against the control, as rows x compared groups.
    pub changes: DMatrix<f64>,
}

impl Tested {
    /// The compared group in which a row changes most, and that change.
    pub fn largest_change(&self, row: usize) -> (usize, f64) {
        let changes = self.changes.row(row);
        let at = largest(changes.iter().map(|change| change.abs()));
        (at, changes[at])
    }

    pub fn change(&self, gene: usize) -> f64 {
        self.largest_change(self.logs.tested[gene]).1
    }

    pub fn adjusted(&self, gene: usize) -> Option<f64> {
        self.calls.adjusted.as_ref().map(|adjusted| adjusted[gene])
    }

    /// Gives a gene's adjusted p for one of the compared groups against the control.
    pub fn adjusted_in(&self, compared: usize, gene: usize) -> Option<f64> {
        self.calls
            .comparisons
            .get(compared)
            .map_or(self.adjusted(gene), |adjusted| Some(adjusted[gene]))
    }
}

pub fn compute(plan: &TestPlan, context: &Context) -> Result<Tested> {
    let Context { seed, executor, control, .. } = *context;
    let (options, design) = (&plan.options, &plan.model.design);
    let mut matrix = plan.matrix.with_samples(&plan.samples, context.scratch())?;
    let input = options.input.map_or_else(|| guessed_scale(&plan.matrix), Ok)?;
    if let Some(replicates) = &plan.replicates {
        matrix = replicates.pool(&matrix.to_dense()?, input).to_stored()?;
    }
    let logs = logs(&matrix, plan, input)?;
    let shift = logs.common_shift(&design.groups);
    if let Some(factor) = shift.filter(|_| options.input.is_none() && input == ValueScale::Linear) {
        let message = format!(
            "{}; set `input` to counts to correct for that, or to linear if the difference is real",
            describe_shift(factor)
        );
        return Err(Error::unsuitable(message).for_option("input"));
    }
    let genes = logs.tested.iter().map(|&row| plan.names.genes[row].clone()).collect();
    let names = Names { genes, samples: plan.names.samples.clone() };
    let enricher = Enricher::read(&options.enrichment, &names.genes, &[&plan.matrix])?;

    control.report(0.0, "clustering the genes")?;
    let z = logs.centred.select_rows(&logs.tested);
    let rank = options.rank.unwrap_or(plan.known.names().len().min(z.nrows()).min(MAX_RANK));
    let rounds = options.rounds.settings(rank, seed);
    let lists = options.ordering.lists(
        &z,
        &rounds,
        options.unit_scale,
        context.isa(),
        &control.part(0.0, 0.4),
    )?;

    let levels: Vec<f64> = logs.tested.iter().map(|&row| logs.levels[row]).collect();
    let anova = Anova::of(z, design.clone(), plan.is_moderated.then_some(&levels));
    let settings = TestSettings {
        procedure: plan.procedure,
        alpha: options.alpha,
        eta: plan.eta,
        permutations: options.permutations,
        seed,
    };
    let calls = settings.decide(&anova, &lists.genes, executor, &control.part(0.4, 0.9))?;
    let changes = design.changes(&logs.centred);
    Ok(Tested { input, logs, shift, names, enricher, rank, lists, anova, calls, changes })
}

pub fn describe_shift(factor: f64) -> String {
    format!(
        "most genes are about {factor:.1} times as high in one group as in another, as when \
         samples differ in depth"
    )
}

fn guessed_scale(matrix: &StoredMatrix) -> Result<ValueScale> {
    let scale = guess_scale(matrix, &Quantiles::of(matrix)?)?;
    check_scale(matrix, scale)?;
    Ok(scale)
}

fn logs(matrix: &StoredMatrix, plan: &TestPlan, input: ValueScale) -> Result<Logs> {
    let depths = if input == ValueScale::Counts { Depths::of(matrix)? } else { None };
    if input == ValueScale::Counts && depths.is_none() {
        let message = "every gene has a count of 0 in some sample, so the samples' depths cannot \
                       be compared; remove nearly empty samples, or normalise the counts yourself \
                       and set `input` to log2";
        return Err(Error::unsuitable(message).for_option("input"));
    }
    let logs = Logs::of(&matrix.to_dense()?, input, depths, &plan.model.design.nuisance);
    if logs.tested.is_empty() {
        let message = format!(
            "no gene can be tested: {} are constant, and {} have a mean count under \
             {LEAST_MEAN_COUNT}; check `input`",
            logs.constant.len(),
            logs.scarce.len()
        );
        return Err(Error::unsuitable(message));
    }
    Ok(logs)
}
