//! Takes logarithms, clusters the genes, and tests them.

use super::plan::{TestPlan, check_scale};
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::plan::Context;
use crate::error::{Error, Result};
use crate::kernel::MAX_RANK;
use crate::matrix::{Names, StoredMatrix, largest};
use crate::method::preparation::{Quantiles, Transform, ValueScale};
use crate::method::two_sided::{Anova, Calls, Depths, LEAST_MEAN_COUNT, Lists, Logs, TestSettings};
use crate::preprocess::guess_scale;

/// The results of a test. Here `row` indexes the matrix, and `gene` indexes the tested genes.
pub struct Tested {
    pub input: ValueScale,
    /// What is added before the logarithm is taken. There is none for values that are logarithms.
    pub offset: Option<f32>,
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
}

impl Tested {
    /// The compared group in which a row changes most, and that change.
    pub fn largest_change(&self, row: usize) -> (usize, f64) {
        let changes = self.logs.changes.row(row);
        let at = largest(changes.iter().map(|change| change.abs()));
        (at, changes[at])
    }

    pub fn change(&self, gene: usize) -> f64 {
        self.largest_change(self.logs.tested[gene]).1
    }

    /// Gives the ends of the 95% interval of a gene's change in one of the compared groups.
    pub fn interval(&self, compared: usize, gene: usize) -> [f64; 2] {
        let change = self.logs.changes[(self.logs.tested[gene], compared)];
        let margin = self.anova.margins[(gene, compared)];
        [change - margin, change + margin]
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
    let offset = log_offset(&matrix, input)?;
    let transform = offset.map(|offset| Transform::Log { offset });
    if let Some(replicates) = &plan.replicates {
        let values = matrix.to_dense()?;
        matrix = match input {
            ValueScale::Counts => replicates.add_up(&values),
            _ => replicates.average(&values, transform),
        }
        .to_stored()?;
    }
    let logs = logs(&matrix, plan, input, transform)?;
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
    let levels: Vec<f64> = logs.tested.iter().map(|&row| logs.levels[row]).collect();
    let anova = Anova::of(z, design.clone(), plan.is_moderated.then_some(&levels));
    let rank = options.rank.unwrap_or(plan.known.names().len().min(levels.len()).min(MAX_RANK));
    let rounds = options.rounds.settings(rank, seed);
    let lists = options.ordering.lists(
        &anova.z,
        &rounds,
        options.unit_scale,
        context.isa(),
        &control.part(0.0, 0.4),
    )?;

    let settings = TestSettings {
        procedure: plan.procedure,
        alpha: options.alpha,
        eta: plan.eta,
        permutations: options.permutations,
        seed,
    };
    let calls = settings.decide(&anova, &lists.genes, executor, &control.part(0.4, 0.9))?;
    Ok(Tested { input, offset, logs, shift, names, enricher, rank, lists, anova, calls })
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

/// Zeros have no logarithm, so a low value is added where there are any. A stray zero takes only the
/// least value, which leaves the other genes' changes as they are.
fn log_offset(matrix: &StoredMatrix, input: ValueScale) -> Result<Option<f32>> {
    Ok(match input {
        ValueScale::Log2 => None,
        ValueScale::Counts => Some(1.0),
        ValueScale::Linear if !matrix.row_stats()?.iter().any(|gene| gene.min == 0.0) => Some(0.0),
        ValueScale::Linear => {
            let values = Quantiles::of(matrix)?;
            let low = values.of_positive(if values.has_zeros() { 0.1 } else { 0.0 });
            Some(low.max(f32::MIN_POSITIVE))
        }
    })
}

fn logs(
    matrix: &StoredMatrix,
    plan: &TestPlan,
    input: ValueScale,
    transform: Option<Transform>,
) -> Result<Logs> {
    let depths = if input == ValueScale::Counts { Depths::of(matrix)? } else { None };
    if input == ValueScale::Counts && depths.is_none() {
        let message = "a sample has no counts, so the samples' depths cannot be compared; leave it out with `dropSamples`";
        return Err(Error::unsuitable(message).for_option("input"));
    }
    let logs = Logs::of(&matrix.to_dense()?, transform, depths, &plan.model.design);
    if logs.tested.is_empty() {
        let message = format!(
            "no gene can be tested: {} are constant, {} lack too many values, and {} have a mean \
             count under {LEAST_MEAN_COUNT}; check `input`",
            logs.constant.len(),
            logs.incomplete.len(),
            logs.scarce.len()
        );
        return Err(Error::unsuitable(message));
    }
    Ok(logs)
}
