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
use crate::method::nmf::{Algorithm, FitSettings, Problem, Resample, Survey, polished};
use crate::method::programs::{UnitVariance, Usages, gene_scores};
use crate::stats::{drawn_at_most, usual_cap};

/// The programs are found in a draw of this many cells, which bounds the time and the memory. It
/// still has 50 cells of a type that is one in a thousand.
pub const MOST_FITTED_CELLS: usize = 50_000;
/// The trials draw their cells from this many, so that they seldom have the same ones.
const MOST_TRIED_CELLS: usize = 10_000;
/// A model keeps how well this many cells fit, as the measure for new ones.
const MOST_REFERENCES: usize = 500;

pub struct Programs {
    pub filtered: Filtered,
    /// Some of the cells, and their counts of the fitted genes.
    pub references: (Vec<usize>, StoredMatrix),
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
    /// Cells x programs, as shares of each cell. They are 0 in a cell that has none of the fitted genes.
    pub usages: Dense,
}

impl Programs {
    pub fn compute(plan: &ProgramsPlan, context: &Context) -> Result<Self> {
        let Context { executor, control, .. } = *context;
        let (pool, scratch) = (&plan.options.pool, context.scratch());
        control.report(0.0, "choosing the cells and genes")?;
        let enricher =
            Enricher::read(&plan.options.enrichment, &plan.names.genes, &[&plan.matrix])?;
        let filtered = Filtered::of(plan, scratch)?;
        let range = plan.options.ranks(filtered.genes.len(), filtered.cells.len())?;
        let draw = |cells: usize, most: usize| drawn_at_most((0..cells).collect(), most);
        let drawn = draw(filtered.cells.len(), MOST_FITTED_CELLS);
        let scaling = UnitVariance::fit(&filtered.counts, &filtered.genes)?;
        let depths = Vec::from_iter(filtered.counts.column_stats()?.iter().map(|cell| cell.sum));
        let scaled = |cells: &[usize], cap: f64| {
            let weights = Vec::from_iter(cells.iter().map(|&cell| (cap / depths[cell]).min(1.0)));
            scaling.apply(cells, &weights, scratch)
        };
        let (settings, isa) = (pool.settings(Algorithm::Hals, context.seed), context.isa());
        let split = 0.7 * pool.runs as f64 / (pool.runs + TRIALS) as f64;
        let pooled = pooled_runs(
            &scaled(&drawn, f64::MAX)?,
            &range,
            pool.runs,
            &settings,
            &Context { control: &control.part(0.0, split), ..*context },
        )?;
        let mut choice = None;
        if pooled.len() > 1 {
            // Depths are capped, or the noise of one deep cell would take a factor, and one more
            // would seem to be needed.
            let tried = draw(filtered.cells.len(), MOST_TRIED_CELLS);
            let capped = context.share(&scaled(&tried, usual_cap(&depths))?)?;
            let trials = CrossValidation::new(capped, &settings, isa)?.of_cells(*range.end());
            let bases = Vec::from_iter(pooled.iter().map(|rank| rank.w.clone()));
            choice = Some(FactorRanks::of(&trials, &bases, executor, &control.part(split, 0.7))?);
        }

        let by_cell = filtered.counts.by_sample(&filtered.genes, |_, _| 1.0, scratch)?;
        let cells = context.share(&by_cell)?;
        let mut ranks = Vec::new();
        let step = 0.2 / pooled.len() as f64;
        for mut pooled in pooled {
            pooled.w = scaling.undo(&pooled.w);
            let done = 0.7 + step * ranks.len() as f64;
            let units = Usages { cells: cells.clone(), w: pooled.w.clone(), isa };
            let usages =
                pooled.sort_by_size(&units.fit(executor, &control.part(done, done + step))?);
            ranks.push(Rank { pooled, usages });
        }
        control.report(0.9, "scoring the genes")?;
        let usages = Vec::from_iter(ranks.iter().map(|rank| &rank.usages));
        let scores = gene_scores(&filtered.counts, &usages, isa, control)?;
        let measured = draw(filtered.cells.len(), MOST_REFERENCES);
        let counts = filtered.counts.part([&filtered.genes, &measured], |_, _| 1.0, scratch)?;
        Ok(Self {
            filtered,
            references: (measured, counts),
            range,
            ranks,
            scores,
            choice,
            enricher,
        })
    }
}

/// Does the runs, which may fit only a sketch of `matrix`, and polishes what they agree on.
fn pooled_runs(
    matrix: &StoredMatrix,
    ranks: &RangeInclusive<usize>,
    runs: usize,
    settings: &FitSettings,
    context: &Context,
) -> Result<Vec<PooledRank>> {
    let survey =
        Survey::of_factors(context.share(matrix)?, settings.clone(), context.isa(), Resample::None);
    let surveys = survey.run(ranks, runs, context.executor, context.control)?;
    let problem = Problem::load(matrix, context.isa(), &Alone)?;
    let pool = |survey| {
        let mut pooled = PooledRank::of(survey);
        let fit = polished(&problem, &pooled.w, settings, true);
        (pooled.w, pooled.best) = (fit.genes, fit.convergence);
        context.control.check().map(|()| pooled)
    };
    surveys.into_iter().map(pool).collect()
}
