//! From counts to programs, usages and scores, at each rank.

use std::ops::RangeInclusive;

use super::ProgramsPlan;
use super::cells::Filtered;
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::plan::Context;
use crate::comm::Alone;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::factor_consensus::PooledRank;
use crate::method::factor_ranks::{CrossValidation, FactorRanks, TRIALS};
use crate::method::nmf::{
    Algorithm, FitSettings, Problem, Resample, Sketch, Survey, fit_samples, polished,
};
use crate::method::programs::{UnitVariance, gene_scores};
use crate::stats::usual_cap;

pub struct Programs {
    pub filtered: Filtered,
    /// The counts of the fitted genes.
    pub fitted: StoredMatrix,
    pub range: RangeInclusive<usize>,
    pub ranks: Vec<Rank>,
    /// Each rank's scores, as genes x programs, for every gene.
    pub scores: Vec<Dense>,
    /// There is no choice with a single rank.
    pub choice: Option<FactorRanks>,
    pub enricher: Option<Enricher>,
}

pub struct Rank {
    /// The pooled W has each program's shares of counts.
    pub pooled: PooledRank,
    /// H is held as cells x programs, in counts.
    pub h: Dense,
    /// H as shares of each cell. They are 0 in a cell that has none of the fitted genes.
    pub usages: Dense,
    pub relative_error: f64,
}

impl Programs {
    pub fn compute(plan: &ProgramsPlan, context: &Context) -> Result<Self> {
        let Context { executor, control, .. } = *context;
        let pool = &plan.options.pool;
        control.report(0.0, "choosing the cells and genes")?;
        let enricher =
            Enricher::read(&plan.options.enrichment, &plan.names.genes, &[&plan.matrix])?;
        let filtered = Filtered::of(plan, context.scratch())?;
        let range = plan.options.ranks(filtered.genes.len(), filtered.cells.len())?;
        let cells = Vec::from_iter(0..filtered.cells.len());
        let fitted =
            filtered.counts.part([&filtered.genes, &cells], |_, _| 1.0, context.scratch())?;
        let scaling = UnitVariance::fit(&fitted)?;
        let depths = Vec::from_iter(filtered.counts.column_stats()?.iter().map(|cell| cell.sum));
        let scaled = |cap: f64| {
            let weights = Vec::from_iter(depths.iter().map(|depth| (cap / depth).min(1.0)));
            scaling.apply(&weights, context.scratch())
        };
        let (settings, isa) = (pool.settings(Algorithm::Hals, context.seed), context.isa());
        let split = 0.9 * pool.runs as f64 / (pool.runs + TRIALS / 2) as f64;
        let control_of_runs = control.part(0.0, split);
        let pooled = pooled_runs(
            &scaled(f64::MAX)?,
            &range,
            pool.runs,
            &settings,
            &Context { control: &control_of_runs, ..*context },
        )?;
        let mut choice = None;
        if pooled.len() > 1 {
            // Depths are capped, or the noise of one deep cell would take a factor, and one more
            // would seem to be needed.
            let capped = context.share(&scaled(usual_cap(&depths))?)?;
            let trials = CrossValidation::new(capped, &settings, isa)?.of_cells(*range.end());
            let bases = Vec::from_iter(pooled.iter().map(|rank| rank.w.clone()));
            choice = Some(FactorRanks::of(&trials, &bases, executor, &control.part(split, 0.9))?);
        }

        control.report(0.9, "fitting the usages")?;
        let problem = Problem::load(&fitted, isa, &Alone)?;
        let with_usages = |mut pooled: PooledRank| {
            pooled.w = scaling.undo(&pooled.w);
            let fit = fit_samples(&problem, &pooled.w, control)?;
            let h = pooled.sort_by_size(&fit.samples);
            let usages = h.row_shares().map(|_, share| share.max(0.0));
            Ok(Rank { pooled, h, usages, relative_error: fit.convergence.relative_error })
        };
        let ranks: Vec<Rank> = pooled.into_iter().map(with_usages).collect::<Result<_>>()?;
        drop(problem);
        control.report(0.95, "scoring the genes")?;
        let usages = Vec::from_iter(ranks.iter().map(|rank| &rank.usages));
        let scores = gene_scores(&filtered.counts, &usages, control)?;
        Ok(Self { filtered, fitted, range, ranks, scores, choice, enricher })
    }
}

/// Does the runs on a sketch of `matrix` where it is large enough, and polishes what they agree on.
fn pooled_runs(
    matrix: &StoredMatrix,
    ranks: &RangeInclusive<usize>,
    runs: usize,
    settings: &FitSettings,
    context: &Context,
) -> Result<Vec<PooledRank>> {
    let problem = Problem::load(matrix, context.isa(), &Alone)?;
    let sketch = Sketch::of(&problem, *ranks.end(), true, context.control)?;
    let problem = sketch.is_some().then_some(problem);
    let resample = sketch.map_or(Resample::None, Resample::Sketch);
    let survey =
        Survey::of_factors(context.share(matrix)?, settings.clone(), context.isa(), resample);
    let surveys = survey.run(ranks, runs, context.executor, context.control)?;
    let pool = |survey| {
        let mut pooled = PooledRank::of(survey);
        if let Some(problem) = &problem {
            let fit = polished(problem, &pooled.w, settings);
            (pooled.w, pooled.best) = (fit.genes, fit.convergence);
        }
        context.control.check().map(|()| pooled)
    };
    surveys.into_iter().map(pool).collect()
}
