//! Preprocesses the matrix, does the runs, and compares them.

use super::options::{StartFrom, StudyOptions};
use super::plan::StudyPlan;
use super::scope::{Scope, matrix_bytes};
use super::split::Load;
use crate::analysis::common::enrichment::Enricher;
use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::plan::Context;
use crate::error::{Error, Result};
use crate::executor::Team;
use crate::kernel::Isa;
use crate::matrix::{Names, StoredMatrix};
use crate::method::classification::{Classes, RankVerdict, choose_rank};
use crate::method::factor_summary::FactorSummary;
use crate::method::nmf::{FitSettings, Keep, RankSurvey, Start, Survey};
use crate::preprocess::Prepared;
use crate::stats::{Direction, directions_above_noise, random_stream};

/// The share of a job's time, roughly, that is over when its runs are.
const AFTER_RUNS: f64 = 0.93;

/// A matrix that has been preprocessed and fitted at each rank.
pub struct Study {
    /// With the values that were chosen for the user.
    pub options: StudyOptions,
    pub prepared: Prepared,
    /// Of the preprocessed matrix, like the known classes.
    pub names: Names,
    pub known: Option<KnownClasses>,
    pub enricher: Option<Enricher>,
    pub ranks: Vec<Rank>,
    /// If there is a consensus.
    pub choice: Option<RankChoice>,
    pub(super) load: Load,
}

pub struct Rank {
    pub survey: RankSurvey,
    /// Of the best run.
    pub factors: FactorSummary,
    /// If there is a consensus.
    pub classes: Option<Classes>,
}

pub struct RankChoice {
    pub directions: Vec<Direction>,
    pub above_noise: usize,
    pub verdict: RankVerdict,
}

impl Study {
    pub fn compute(plan: &StudyPlan, keep: Keep, context: &Context) -> Result<Self> {
        let Context { seed, executor, control, .. } = *context;
        let options = &plan.options;
        let prepared = options.steps.apply(&plan.matrix, context.scratch())?;
        let matrix = &prepared.matrix;
        let names = matrix.names()?;
        let (start, supplied_rank) = start(plan, &names, context)?;
        let scope = Scope::of(matrix.description(), options, plan.purpose, supplied_rank)?;
        let folds = matrix.columns() / prepared.unnormalised.columns();
        let known = plan.known.as_ref().map(|known| known.repeated(folds));
        let enricher = Enricher::read(&options.enrichment, &prepared.input_genes())?;

        let isa = instruction_set(executor.team, options.instruction_set)?;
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
            accelerated: options.acceleration,
            smoothing: options.smoothing,
            start,
            stop: options.stop(),
            scaling: options.scaling,
            seed,
        };
        control.report(0.0, "loading the matrix")?;
        let shared = context.share(matrix)?;
        let survey = Survey { matrix: shared, settings, isa, split: load.split(), keep };
        let surveys =
            survey.run(&scope.ranks, scope.runs, executor, &control.part(0.0, AFTER_RUNS))?;

        let mut ranks = Vec::new();
        for survey in surveys {
            control.report(AFTER_RUNS, format!("comparing the runs of rank {}", survey.rank))?;
            let factors = FactorSummary::of(&survey.best, matrix)?;
            let classes = scope.consensus.then(|| Classes::of(&survey, seed));
            ranks.push(Rank { survey, factors, classes });
        }
        let choice =
            scope.consensus.then(|| RankChoice::of(&ranks, matrix, isa, context)).transpose()?;
        let options = options_used(options, &scope, &survey);
        Ok(Self { options, prepared, names, known, enricher, ranks, choice, load })
    }

    pub fn recommended_rank(&self) -> Option<usize> {
        self.choice.as_ref()?.verdict.rank()
    }

    pub fn recommended(&self) -> Option<&Rank> {
        self.ranks.iter().find(|rank| Some(rank.survey.rank) == self.recommended_rank())
    }

    /// The recommended rank, or else the lowest that has more than one factor.
    pub fn featured(&self) -> &Rank {
        let lowest = self.ranks.iter().find(|rank| rank.survey.rank > 1);
        self.recommended().or(lowest).unwrap_or(&self.ranks[0])
    }
}

impl RankChoice {
    fn of(ranks: &[Rank], matrix: &StoredMatrix, isa: Isa, context: &Context) -> Result<Self> {
        let control = context.control.part(AFTER_RUNS, 0.97);
        control.report(0.0, "comparing with shuffled data")?;
        let highest = ranks[ranks.len() - 1].survey.rank;
        let stream = |copy| random_stream(context.seed, 0, copy);
        let directions = directions_above_noise(matrix, highest, stream, isa, &control)?;
        let above_noise = directions.iter().take_while(|direction| direction.stands_out()).count();
        let scored =
            |rank: &Rank| Some((rank.survey.rank, rank.classes.as_ref()?.scores?.dispersion));
        let dispersions: Vec<(usize, f64)> = ranks.iter().filter_map(scored).collect();
        Ok(Self { directions, above_noise, verdict: choose_rank(&dispersions, above_noise) })
    }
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

/// The one of that name, or else the fastest.
fn instruction_set(team: &Team, name: Option<&str>) -> Result<Isa> {
    let common = team.instruction_sets();
    let Some(name) = name else { return Ok(common[0]) };
    common.iter().copied().find(|isa| isa.name() == name).ok_or_else(|| {
        let names: Vec<&str> = common.iter().map(|isa| isa.name()).collect();
        let names = names.join(", ");
        let message =
            format!("`instructionSet` is {name}, but the job's processors have only {names}");
        Error::bad_option("instructionSet", message)
    })
}

fn options_used(given: &StudyOptions, scope: &Scope, survey: &Survey) -> StudyOptions {
    let mut used = given.clone();
    used.runs = Some(scope.runs);
    used.stopping = given.stopping.completed(survey.settings.stop);
    used.split = Some(survey.split);
    used.instruction_set = Some(survey.isa.name());
    let (lowest, highest) = scope.ranks.clone().into_inner();
    if lowest < highest || given.rank_min.or(given.rank_max).is_some() {
        used.rank_min = Some(lowest);
        used.rank_max = Some(highest);
    } else {
        used.rank = Some(lowest);
    }
    used
}
