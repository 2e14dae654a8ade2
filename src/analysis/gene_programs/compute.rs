//! From counts to programs, usages and scores, at each rank.

use super::ProgramsPlan;
use super::cells::Filtered;
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::plan::Context;
use crate::comm::Alone;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::factor_consensus::PooledRank;
use crate::method::factor_ranks::{CrossValidation, FactorRanks, TRIALS};
use crate::method::nmf::{Algorithm, MOST_REFERENCES, Problem, Resample, Survey, polished};
use crate::method::programs::{
    MOST_FITTED_CELLS, ProgramChoice, UnitVariance, Usages, gene_scores,
};
use crate::stats::drawn_at_most;

/// The trials draw their cells from this many, so that they seldom have the same ones.
const MOST_TRIED_CELLS: usize = 10_000;
/// These shares of the time are over, roughly, when the first ranks are found, and then the usages.
const AFTER_PROGRAMS: f64 = 0.7;
const AFTER_USAGES: f64 = 0.9;

pub struct Programs {
    pub filtered: Filtered,
    /// Some of the cells, and their counts of the fitted genes.
    pub references: (Vec<usize>, StoredMatrix),
    pub ranks: Vec<Rank>,
    /// Each rank's scores, as genes x programs, for every gene.
    pub scores: Vec<Dense>,
    /// There is no choice with a single rank.
    pub choice: Option<ProgramChoice>,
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
        let (control, scratch) = (context.control, context.scratch());
        control.report(0.0, "choosing the cells and genes")?;
        let enricher =
            Enricher::read(&plan.options.enrichment, &plan.names.genes, &[&plan.outline])?;
        let filtered = Filtered::of(plan, context)?;
        let Filtered { counts, genes, .. } = &filtered;
        let fitted = draw(counts, MOST_FITTED_CELLS);
        let (scaling, scaled) = UnitVariance::of_counts(counts, [genes, &fitted], scratch)?;
        let (mut pooled, choice) = find_programs(plan, &filtered, &scaled, context)?;
        pooled.iter_mut().for_each(|rank| rank.w = scaling.undo(&rank.w));
        let ranks = with_usages(pooled, &filtered, context)?;

        control.report(AFTER_USAGES, "scoring the genes")?;
        let usages = Vec::from_iter(ranks.iter().map(|rank| &rank.usages));
        let scores = gene_scores(counts, &usages, context.isa(), control)?;
        let measured = draw(counts, MOST_REFERENCES);
        let their_counts = counts.part([genes, &measured], |_, _, count| count, scratch)?;
        Ok(Self { filtered, references: (measured, their_counts), ranks, scores, choice, enricher })
    }

    /// The lowest and the highest rank.
    pub fn range(&self) -> std::ops::RangeInclusive<usize> {
        self.ranks[0].pooled.rank()..=self.ranks[self.ranks.len() - 1].pooled.rank()
    }
}

fn draw(matrix: &StoredMatrix, most_cells: usize) -> Vec<usize> {
    drawn_at_most((0..matrix.columns()).collect(), most_cells)
}

/// Pools the runs of each rank, on the `scaled` counts. The default range goes on while that pays.
fn find_programs(
    plan: &ProgramsPlan,
    filtered: &Filtered,
    scaled: &StoredMatrix,
    context: &Context,
) -> Result<(Vec<PooledRank>, Option<ProgramChoice>)> {
    let (pool, executor, isa) = (&plan.options.pool, context.executor, context.isa());
    let settings = pool.settings(Algorithm::Hals, context.seed);
    let survey = Survey::of_factors(context.share(scaled)?, settings.clone(), isa, Resample::None);
    let pooled_at = |ranks: &[usize], control: &Control| -> Result<Vec<PooledRank>> {
        let surveys = survey.run(ranks, pool.runs, executor, control)?;
        // The runs may have fitted only a sketch, so what they agree on is polished on the values.
        let problem = Problem::load(scaled, isa, &Alone)?;
        let pool = |survey| {
            let mut pooled = PooledRank::of(survey);
            let fit = polished(&problem, &pooled.w, &settings, true);
            (pooled.w, pooled.best) = (fit.genes, fit.convergence);
            control.check().map(|()| pooled)
        };
        surveys.into_iter().map(pool).collect()
    };
    let (genes, cells) = (filtered.genes.len(), filtered.cells.len());
    let mut ranks = Vec::from_iter(plan.options.ranks(genes, cells)?);
    let mut control = context.control.part(0.0, AFTER_PROGRAMS);
    if ranks.len() == 1 {
        return Ok((pooled_at(&ranks, &control)?, None));
    }
    let tried = scaled.with_samples(&draw(scaled, MOST_TRIED_CELLS), context.scratch())?;
    let mut trials = CrossValidation::new(context.share(&tried)?, &settings, isa)?.of_cells();
    let most = if pool.leaves_highest_open() { super::highest_usual_rank(genes, cells) } else { 0 };
    let of_runs = pool.runs as f64 / (pool.runs + TRIALS) as f64;
    let mut pooled = Vec::new();
    loop {
        pooled.extend(pooled_at(&ranks, &control.part(0.0, of_runs))?);
        let bases = Vec::from_iter(pooled.iter().map(|rank| rank.w.clone()));
        let scores = FactorRanks::of(&mut trials, &bases, executor, &control.part(of_runs, 1.0))?;
        let choice = ProgramChoice::of(scores, &mut pooled);
        ranks = choice.further_ranks(most);
        if ranks.is_empty() {
            return Ok((pooled, Some(choice)));
        }
        control = context.control.part(AFTER_PROGRAMS, AFTER_PROGRAMS);
    }
}

/// Also numbers the programs: as at the rank below, and the new ones by their size.
fn with_usages(
    pooled: Vec<PooledRank>,
    filtered: &Filtered,
    context: &Context,
) -> Result<Vec<Rank>> {
    let cells = context.share(&filtered.counts.by_sample(&filtered.genes, context.scratch())?)?;
    let step = (AFTER_USAGES - AFTER_PROGRAMS) / pooled.len() as f64;
    let mut ranks: Vec<Rank> = Vec::new();
    for mut pooled in pooled {
        let done = AFTER_PROGRAMS + step * ranks.len() as f64;
        let units = Usages { cells: cells.clone(), w: pooled.w.clone(), isa: context.isa() };
        let usages = units.fit(context.executor, &context.control.part(done, done + step))?;
        let usages = pooled.renumber(&usages, ranks.last().map(|lower| &lower.usages));
        ranks.push(Rank { pooled, usages });
    }
    Ok(ranks)
}
