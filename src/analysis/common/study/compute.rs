//! Preprocesses the matrix, does the runs, and compares them.

use super::options::{Purpose, StartFrom, StudyOptions};
use super::plan::StudyPlan;
use super::scope::{Scope, matrix_bytes};
use super::split::Load;
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::common::sheet::Sheet;
use crate::analysis::plan::Context;
use crate::error::Result;
use crate::matrix::{Names, StoredMatrix};
use crate::method::classification::{Classes, numbered_after};
use crate::method::dominance::Dominant;
use crate::method::factor_ranks::{CrossValidation, FactorRanks};
use crate::method::factor_summary::FactorSummary;
use crate::method::nmf::{Fit, Keep, RankSurvey, Resample, Start, Survey};
use crate::preprocess::Prepared;

/// The share of a job's time, roughly, that is over when its fits are.
pub(super) const AFTER_FITS: f64 = 0.93;

/// A matrix that has been preprocessed and fitted at each rank.
pub struct Study {
    /// They include the values that were chosen for the user.
    pub options: StudyOptions,
    pub(super) input_name: Option<String>,
    pub prepared: Prepared,
    /// The names and the sheet follow the preprocessed matrix.
    pub names: Names,
    pub sheet: Sheet,
    pub enricher: Option<Enricher>,
    pub ranks: Vec<Rank>,
    /// Cross-validation decides it, except in Sample Classification, which sets its own.
    pub recommended_rank: Option<usize>,
    pub(super) trials: Option<FactorRanks>,
    pub(super) dominant: Option<Dominant>,
    pub(super) load: Load,
}

pub struct Rank {
    pub survey: RankSurvey,
    /// The fit with a row of W for every gene, where H rests on only some.
    pub(super) all_genes: Option<Fit>,
    /// It describes the fit of the best run, or of the voted classes.
    pub factors: FactorSummary,
    /// Only several random runs give a consensus.
    pub classes: Option<Classes>,
}

impl Study {
    /// Does the steps of preprocessing that the options name, and then the runs.
    pub fn compute(plan: &StudyPlan, keep: Keep, context: &Context) -> Result<Self> {
        let prepared = plan.options.steps.apply(&plan.matrix, context.scratch())?;
        Self::of(prepared, plan, keep, context)
    }

    /// Fits the `prepared` matrix itself in every run, and keeps each rank's best.
    pub fn of(prepared: Prepared, plan: &StudyPlan, keep: Keep, context: &Context) -> Result<Self> {
        let Context { seed, executor, control, .. } = *context;
        let matrix = prepared.fitted().clone();
        let (mut study, scope, survey) = Self::begin(prepared, &matrix, plan, keep, context)?;
        let after_runs = AFTER_FITS * scope.share_of_runs();
        let surveys = survey.run(
            &Vec::from_iter(scope.ranks.clone()),
            scope.runs,
            executor,
            &control.part(0.0, after_runs),
        )?;
        surveys.iter().try_for_each(|survey| plan.options.penalties.check_fit(&survey.best))?;
        if scope.has_trials {
            let best = Vec::from_iter(surveys.iter().map(|survey| survey.best.basis()));
            let mut units = CrossValidation::new(survey.matrix, &survey.settings, survey.isa)?;
            let trials = FactorRanks::of(
                &mut units,
                &best,
                executor,
                &control.part(after_runs, AFTER_FITS),
            )?;
            study.recommended_rank = trials.recommended;
            study.trials = Some(trials);
        }
        for mut survey in surveys {
            control.report(AFTER_FITS, format!("comparing the runs of rank {}", survey.rank))?;
            if let Some(lower) = study.ranks.last().filter(|_| plan.purpose == Purpose::Classes) {
                survey.best = numbered_after(&survey.best, &lower.survey.best);
            }
            let factors = FactorSummary::of(&survey.best, &matrix)?;
            let classes = scope.consensus.then(|| Classes::of(&survey, None, seed));
            study.ranks.push(Rank { survey, all_genes: None, factors, classes });
        }
        study.dominant = Dominant::of(&matrix)?;
        Ok(study)
    }

    /// Gives a study that has no ranks yet, and the survey of the matrix `surveyed` that is to find them.
    pub(super) fn begin(
        prepared: Prepared,
        surveyed: &StoredMatrix,
        plan: &StudyPlan,
        keep: Keep,
        context: &Context,
    ) -> Result<(Self, Scope, Survey)> {
        let Context { seed, executor, control, .. } = *context;
        let options = &plan.options;
        let matrix = prepared.fitted();
        let names = prepared.matrix.names()?;
        let (start, supplied_rank) = start(plan, &names, context)?;
        let mut description = matrix.description().clone();
        // Runs that see different genes fill the missing cells in.
        description.first_missing.take_if(|_| prepared.chosen.is_some());
        let scope = Scope::of(&description, options, plan.purpose, supplied_rank)?;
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
        let settings = options.settings(start, seed);
        control.report(0.0, "loading the matrix")?;
        let shared = context.share(surveyed)?;
        let survey = Survey {
            matrix: shared,
            settings,
            isa,
            split: load.split(),
            keep,
            resample: Resample::None,
        };
        let study = Self {
            options: options_used(options, &scope, &survey),
            input_name: plan.matrix.description().name.clone(),
            prepared,
            names,
            sheet,
            enricher,
            ranks: Vec::new(),
            recommended_rank: None,
            trials: None,
            dominant: None,
            load,
        };
        Ok((study, scope, survey))
    }

    /// Whether the classes come from the votes of runs that saw different genes.
    pub fn is_voted(&self) -> bool {
        self.prepared.chosen.is_some()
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
        self.all_genes.as_ref().unwrap_or(&self.survey.best)
    }
}

/// Gives the start, with its rank if it was supplied.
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
    used.algorithm = Some(given.algorithm());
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
