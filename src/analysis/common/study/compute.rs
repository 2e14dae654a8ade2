//! Preprocesses the matrix, does the runs, and compares them.

use std::ops::RangeInclusive;

use super::options::{Purpose, StartFrom, StudyOptions};
use super::plan::StudyPlan;
use super::scope::{Scope, matrix_bytes};
use super::split::Load;
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::plan::Context;
use crate::comm::Alone;
use crate::error::Result;
use crate::matrix::Names;
use crate::method::classification::{Classes, TESTED_RANKS, numbered_after};
use crate::method::dominance::Dominant;
use crate::method::factor_ranks::{FactorRanks, Trials};
use crate::method::factor_summary::FactorSummary;
use crate::method::nmf::{Fit, FitSettings, Keep, Problem, RankSurvey, Resample, Start, Survey};
use crate::preprocess::Prepared;

/// The share of a job's time, roughly, that is over when its fits are.
const AFTER_FITS: f64 = 0.93;

/// A matrix that has been preprocessed and fitted at each rank.
pub struct Study {
    /// With the values that were chosen for the user.
    pub options: StudyOptions,
    pub(super) input_name: Option<String>,
    pub prepared: Prepared,
    /// Of the preprocessed matrix, like the known classes.
    pub names: Names,
    pub sheet: Sheet,
    pub enricher: Option<Enricher>,
    pub ranks: Vec<Rank>,
    /// By the trials. Sample Classification has none, and sets its own.
    pub recommended_rank: Option<usize>,
    pub(super) trials: Option<FactorRanks>,
    pub(super) dominant: Option<Dominant>,
    pub(super) load: Load,
}

pub struct Rank {
    pub survey: RankSurvey,
    /// The best run with every gene, where only some were fitted.
    extended: Option<Fit>,
    /// Of the best run.
    pub factors: FactorSummary,
    /// If there is a consensus.
    pub classes: Option<Classes>,
}

impl Study {
    /// With the options' own steps of preprocessing.
    pub fn compute(plan: &StudyPlan, keep: Keep, context: &Context) -> Result<Self> {
        let prepared = plan.options.steps.apply(&plan.matrix, context.scratch())?;
        Self::of(prepared, plan, keep, context)
    }

    pub fn of(prepared: Prepared, plan: &StudyPlan, keep: Keep, context: &Context) -> Result<Self> {
        let Context { seed, executor, control, .. } = *context;
        let options = &plan.options;
        let matrix = prepared.fitted();
        let names = prepared.matrix.names()?;
        let (start, supplied_rank) = start(plan, &names, context)?;
        let scope = Scope::of(matrix.description(), options, plan.purpose, supplied_rank)?;
        let folds = matrix.columns() / prepared.unnormalised.columns();
        let sheet = plan.sheet.repeated(folds);
        let enricher =
            Enricher::read(&options.enrichment, &prepared.input_genes(), &[&plan.matrix])?;

        let isa = context.isa();
        let load = Load {
            asked: options.split,
            runs: scope.total_runs(),
            bytes: matrix_bytes(matrix.description()),
            processes: executor.team.processes(),
            threads: executor.team.threads(),
            memory_each: executor.team.memory_each(),
        };
        let settings = FitSettings {
            algorithm: options.algorithm,
            penalties: options.penalties.penalties(),
            accelerated: options.acceleration,
            smoothing: options.smoothing,
            start,
            stop: options.stop(),
            scaling: options.scaling,
            seed,
        };
        control.report(0.0, "loading the matrix")?;
        let shared = context.share(matrix)?;
        let survey = Survey {
            matrix: shared,
            settings,
            isa,
            split: load.split(),
            keep,
            resample: Resample::None,
        };
        let after_runs = AFTER_FITS * scope.share_of_runs();
        let fitted = fitted_ranks(&scope, &prepared);
        let mut surveys =
            survey.run(&fitted, scope.runs, executor, &control.part(0.0, after_runs))?;
        if plan.purpose == Purpose::Classes {
            for at in 1..surveys.len() {
                surveys[at].best = numbered_after(&surveys[at].best, &surveys[at - 1].best);
            }
        }
        surveys.retain(|survey| scope.ranks.contains(&survey.rank));
        surveys.iter().try_for_each(|survey| options.penalties.check_fit(&survey.best))?;
        let options = options_used(options, &scope, &survey);

        let mut trials = None;
        if scope.has_trials {
            let best = Vec::from_iter(surveys.iter().map(|survey| survey.best.basis()));
            let units = Trials::new(survey.matrix, &survey.settings, isa)?;
            let control = control.part(after_runs, AFTER_FITS);
            trials = Some(FactorRanks::of(&units, &best, executor, &control)?);
        }
        let all_genes = prepared
            .chosen
            .as_ref()
            .map(|_| Problem::load(&prepared.matrix, isa, &Alone))
            .transpose()?;
        let mut ranks = Vec::new();
        for own in surveys {
            control.report(AFTER_FITS, format!("comparing the runs of rank {}", own.rank))?;
            let extend =
                |all| own.best.extended(all, prepared.recipe.kept(), &survey.settings, control);
            let extended = all_genes.as_ref().map(extend).transpose()?;
            let factors =
                FactorSummary::of(extended.as_ref().unwrap_or(&own.best), &prepared.matrix)?;
            let classes = scope.consensus.then(|| Classes::of(&own, seed));
            ranks.push(Rank { survey: own, extended, factors, classes });
        }
        let dominant = if prepared.chosen.is_none() { Dominant::of(matrix)? } else { None };
        let recommended_rank = trials.as_ref().and_then(|trials| trials.recommended);
        Ok(Self {
            options,
            input_name: plan.matrix.description().name.clone(),
            prepared,
            names,
            sheet,
            enricher,
            ranks,
            recommended_rank,
            trials,
            dominant,
            load,
        })
    }

    pub fn recommended(&self) -> Option<&Rank> {
        self.ranks.iter().find(|rank| Some(rank.survey.rank) == self.recommended_rank)
    }

    /// The lowest and the highest rank.
    pub fn range(&self) -> (usize, usize) {
        (self.ranks[0].survey.rank, self.ranks[self.ranks.len() - 1].survey.rank)
    }

    /// The recommended rank, or else the lowest that has more than one factor.
    pub fn featured(&self) -> &Rank {
        let lowest = self.ranks.iter().find(|rank| rank.survey.rank > 1);
        self.recommended().or(lowest).unwrap_or(&self.ranks[0])
    }
}

impl Rank {
    /// The best run, with a row of W for every gene of the results.
    pub fn fit(&self) -> &Fit {
        self.extended.as_ref().unwrap_or(&self.survey.best)
    }
}

/// A cluster is numbered after those of the rank below. Where runs are cheap the lower ranks are
/// fitted unasked, so that a rank alone has the numbers that it has in a range.
fn fitted_ranks(scope: &Scope, prepared: &Prepared) -> RangeInclusive<usize> {
    let (lowest, highest) = scope.ranks.clone().into_inner();
    let is_cheap = prepared.chosen.is_some() && lowest <= TESTED_RANKS;
    if is_cheap { lowest.min(2)..=highest } else { lowest..=highest }
}

/// With its rank, if it has one of its own.
fn start(plan: &StudyPlan, names: &Names, context: &Context) -> Result<(Start, Option<usize>)> {
    Ok(match plan.options.start {
        StartFrom::Random => (Start::Random, None),
        StartFrom::Nndsvd(zeros) => (Start::Nndsvd(zeros), None),
        StartFrom::Supplied => {
            let supplied = plan.supplied.as_ref().expect("the plan has its files");
            let (genes, samples) = supplied.read(names, context.folder)?;
            let rank = genes.columns();
            (Start::Supplied { genes, samples }, Some(rank))
        }
    })
}

fn options_used(given: &StudyOptions, scope: &Scope, survey: &Survey) -> StudyOptions {
    let mut used = given.clone();
    used.runs = Some(scope.runs);
    used.stopping = given.stopping.completed(survey.settings.stop);
    used.scaling = survey.settings.effective_scaling();
    used.split = Some(survey.split);
    let (lowest, highest) = scope.ranks.clone().into_inner();
    if lowest < highest || given.rank_min.or(given.rank_max).is_some() {
        used.rank_min = Some(lowest);
        used.rank_max = Some(highest);
    } else {
        used.rank = Some(lowest);
    }
    used
}
