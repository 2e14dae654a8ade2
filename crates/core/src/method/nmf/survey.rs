//! Many runs at each of several ranks, as units for the executor.
//!
//! Every analysis that repeats an NMF does so here. Only a digest of each run is kept, and the whole
//! fit of each rank's best.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fit::{Convergence, Fit, fit, fit_resuming, refined};
use super::problem::Problem;
use super::resample::{Resample, Source, redrawn_counts};
use super::settings::{FitSettings, Run, Start};
use super::stand_in::StandIn;
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{Checkpoint, DoUnit, Executor, SharedMatrix, Standing, Unit, Units};
use crate::kernel::Isa;
use crate::matrix::Dense;
use crate::stats::{Label, Markers, leading_genes};

/// Refining the best runs takes about the rest of a survey's time.
const BEFORE_REFINING: f64 = 0.9;

#[derive(Clone, Serialize, Deserialize)]
pub struct Survey {
    pub matrix: SharedMatrix,
    pub settings: FitSettings,
    pub isa: Isa,
    pub split: Split,
    pub keep: Keep,
    pub resample: Resample,
}

/// One stage of a survey. A job lists this among its kinds of unit.
#[derive(Serialize, Deserialize)]
pub struct Runs {
    survey: Survey,
    ranks: Vec<usize>,
    /// One run alone gains nothing from a stand-in.
    are_several: bool,
    /// In the second stage, each rank's best rough fit, which is to get its last digits.
    to_refine: BTreeMap<usize, Fit>,
}

/// How the work is shared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Split {
    /// Each process holds the whole matrix, and does whole runs.
    Runs,
    /// All work on one run at a time, each on its rows.
    Blocks,
}

/// What is kept of every run.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Keep {
    /// W in place of the clusters, for runs whose factors are pooled.
    pub w: bool,
    pub genes: Option<GeneRule>,
    pub factors: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum GeneRule {
    Markers,
    Leading,
}

pub struct RankSurvey {
    pub rank: usize,
    /// The run of lowest objective; the first, in a tie.
    pub best: Fit,
    /// None where `best` has been replaced by a fit that no run made.
    pub best_run: Option<usize>,
    pub runs: Vec<RunDigest>,
}

#[derive(Serialize, Deserialize)]
pub struct RunDigest {
    pub convergence: Convergence,
    /// The cluster of each sample that has one.
    pub clusters: Vec<Label>,
    /// If the run saw genes of its own: the groupings of all samples that it votes for.
    pub votes: Vec<Vec<Label>>,
    pub w: Option<Dense>,
    /// Each factor's genes.
    pub genes: Vec<Vec<usize>>,
    pub fit: Option<Fit>,
    /// Whether it ended before the tolerance was met, as only the best run has to go on.
    is_rough: bool,
}

impl Survey {
    /// A survey whose runs keep only W, to be pooled.
    pub fn of_factors(
        matrix: SharedMatrix,
        settings: FitSettings,
        isa: Isa,
        resample: Resample,
    ) -> Self {
        let keep = Keep { w: true, ..Keep::default() };
        Self { matrix, settings, isa, split: Split::Runs, keep, resample }
    }

    pub fn run(
        &self,
        ranks: &[usize],
        runs: usize,
        executor: Executor,
        control: &Control,
    ) -> Result<Vec<RankSurvey>> {
        // Ranks take turns, so that the pace so far foretells the rest.
        let tasks = (0..runs).flat_map(|number| ranks.iter().map(move |&rank| (rank, number)));
        let mut stage = Runs {
            survey: self.clone(),
            ranks: ranks.to_vec(),
            are_several: runs > 1,
            to_refine: BTreeMap::new(),
        };
        let mut finished = executor.run(&stage, tasks, &control.part(0.0, BEFORE_REFINING))?;
        let mut rough = Vec::new();
        for (&rank, winner) in finished.winners.iter().filter(|(rank, _)| ranks.contains(rank)) {
            if finished.digests[&winner.task].is_rough {
                stage.to_refine.insert(rank, winner.whole.clone());
                rough.push(winner.task);
            }
        }
        if !rough.is_empty() {
            let refined = executor.run(&stage, rough, &control.part(BEFORE_REFINING, 1.0))?;
            finished.digests.extend(refined.digests);
            finished.winners.extend(refined.winners);
        }
        let mut by_rank = BTreeMap::<usize, Vec<RunDigest>>::new();
        for ((rank, _), digest) in finished.digests {
            by_rank.entry(rank).or_default().push(digest);
        }
        // Saved work may have other ranks too, from a range that was widened.
        let surveys = ranks.iter().filter_map(|&rank| {
            let (winner, runs) = finished.winners.remove(&rank).zip(by_rank.remove(&rank))?;
            Some(RankSurvey { rank, best: winner.whole, best_run: Some(winner.task.1), runs })
        });
        Ok(surveys.collect())
    }

    fn digest(&self, fit: &Fit) -> RunDigest {
        let clusters = if self.keep.w { Vec::new() } else { fit.clusters() };
        RunDigest {
            convergence: fit.convergence,
            clusters: clusters.into_iter().flatten().map(|cluster| cluster as Label).collect(),
            votes: Vec::new(),
            w: self.keep.w.then(|| fit.genes.clone()),
            genes: match self.keep.genes {
                Some(GeneRule::Markers) => Markers::of(&fit.genes).genes,
                Some(GeneRule::Leading) => leading_genes(&fit.genes),
                None => Vec::new(),
            },
            fit: self.keep.factors.then(|| fit.clone()),
            is_rough: false,
        }
    }
}

impl RankSurvey {
    pub fn votes(&self) -> Vec<&Vec<Label>> {
        self.runs.iter().flat_map(|run| &run.votes).collect()
    }
}

impl Units for Runs {
    const NOUNS: [&str; 2] = ["run", "runs"];
    /// A rank, and the run's number.
    type Task = (usize, usize);
    type Digest = RunDigest;
    type Whole = Fit;

    fn prepare<'a>(&'a self, comm: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let Survey { matrix, settings, isa, keep, resample, .. } = &self.survey;
        let source = resample.load(&matrix.open()?, *isa, comm)?;
        // Factors that are all kept must all have their last digits.
        let may_be_rough = self.are_several && self.to_refine.is_empty() && !keep.factors;
        let stand_in = match &source {
            Source::Whole(problem) if may_be_rough => {
                StandIn::of(problem, settings, &self.ranks, true)
            }
            _ => None,
        };
        Ok(move |unit: Unit<Self::Task>| {
            let (rank, number) = unit.task;
            let run = Run { rank, number, threaded: unit.has_spare_threads };
            let progress = |iterations| unit.control.advance(settings.stop.share_done(iterations));
            let fit_to = |problem: &Problem, rank: usize| {
                fit_resuming(problem, settings, Run { rank, ..run }, unit.checkpoint, progress)
            };
            let stand_in = stand_in.as_ref().filter(|stand_in| stand_in.serves(rank));
            let mut fit = match &source {
                Source::Whole(problem) => match (self.to_refine.get(&rank), stand_in) {
                    (Some(rough), _) => {
                        refined(problem, rough, settings, run.threaded, unit.checkpoint, progress)?
                    }
                    (None, None) => fit_to(problem, rank)?,
                    // Factors that are pooled need no H, and only their median is polished.
                    (None, Some(stand_in)) => match stand_in.sketch(rank).filter(|_| keep.w) {
                        Some(sketch) => sketch.fit(settings, run, progress)?,
                        None => stand_in.rough_fit(
                            problem,
                            settings,
                            run,
                            keep.genes.is_some(),
                            progress,
                        )?,
                    },
                },
                Source::Genes { logs, draws } => {
                    let (drawn, factors) = draws.draw(logs, run)?;
                    let fit = fit_to(&Problem::load(&drawn, *isa, comm)?, factors)?;
                    let digest =
                        RunDigest { votes: draws.votes(&fit, run), ..self.survey.digest(&fit) };
                    return Ok((digest, fit));
                }
                Source::Counts { counts, weights } => {
                    fit_to(&redrawn_counts(counts, weights, settings.seed, run, *isa), rank)?
                }
            };
            if !keep.w && !matches!(settings.start, Start::Supplied { .. }) {
                fit = fit.in_sample_order();
            }
            let is_rough = stand_in.is_some() && !keep.w;
            Ok((RunDigest { is_rough, ..self.survey.digest(&fit) }, fit))
        })
    }

    fn standing(&(rank, _): &Self::Task, digest: &RunDigest) -> Option<Standing> {
        Some(Standing { contest: rank, cost: digest.convergence.objective })
    }

    fn is_joint(&self) -> bool {
        self.survey.split == Split::Blocks
    }

    fn variant(&self) -> String {
        format!("{} {}", self.survey.isa.name(), self.to_refine.is_empty())
    }
}

/// The best run of a survey of one rank, for a caller that has no executor and does them in turn.
pub fn best_of_runs(
    problem: &Problem,
    settings: &FitSettings,
    rank: usize,
    runs: usize,
    threaded: bool,
) -> Result<Fit> {
    let stand_in = (runs > 1).then(|| StandIn::of(problem, settings, &[rank], threaded)).flatten();
    let stand_in = stand_in.filter(|stand_in| stand_in.serves(rank));
    let run = |number| match (&stand_in, Run { rank, number, threaded }) {
        (Some(stand_in), run) => stand_in.rough_fit(problem, settings, run, false, |_| Ok(())),
        (None, run) => fit(problem, settings, run, |_| Ok(())),
    };
    let mut best = run(0)?;
    for number in 1..runs {
        let next = run(number)?;
        if next.convergence.objective < best.convergence.objective {
            best = next;
        }
    }
    if stand_in.is_some() {
        let rough = best.in_sample_order();
        best = refined(problem, &rough, settings, threaded, &Checkpoint::none(), |_| Ok(()))?;
    }
    Ok(best.in_sample_order())
}
