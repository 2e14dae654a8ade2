//! Many runs at each of several ranks, as units for the executor.
//!
//! Every analysis that repeats an NMF does so here. Only a digest of each run is kept, and the whole
//! fit of each rank's best.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::fit::{Convergence, Fit, fit, fit_resuming};
use super::problem::Problem;
use super::resample::{Resample, Source, redrawn_counts};
use super::settings::{FitSettings, Run, Start};
use crate::comm::Comm;
use crate::control::Control;
use crate::error::Result;
use crate::executor::{DoUnit, Executor, SharedMatrix, Standing, Unit, Units};
use crate::kernel::Isa;
use crate::matrix::Dense;
use crate::stats::{Label, Markers, leading_genes};

#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub matrix: SharedMatrix,
    pub settings: FitSettings,
    pub isa: Isa,
    pub split: Split,
    pub keep: Keep,
    pub resample: Resample,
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
        ranks: &RangeInclusive<usize>,
        runs: usize,
        executor: Executor,
        control: &Control,
    ) -> Result<Vec<RankSurvey>> {
        // Ranks take turns, so that the pace so far foretells the rest.
        let tasks = (0..runs).flat_map(|number| ranks.clone().map(move |rank| (rank, number)));
        let mut finished = executor.run(self, tasks, control)?;
        let mut by_rank = BTreeMap::<usize, Vec<RunDigest>>::new();
        for ((rank, _), digest) in finished.digests {
            by_rank.entry(rank).or_default().push(digest);
        }
        // Saved work may have other ranks too, from a range that was widened.
        let surveys = ranks.clone().filter_map(|rank| {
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
        }
    }
}

impl RankSurvey {
    pub fn votes(&self) -> Vec<&Vec<Label>> {
        self.runs.iter().flat_map(|run| &run.votes).collect()
    }
}

impl Units for Survey {
    const NOUNS: [&str; 2] = ["run", "runs"];
    /// A rank, and the run's number.
    type Task = (usize, usize);
    type Digest = RunDigest;
    type Whole = Fit;

    fn prepare<'a>(&'a self, comm: &'a dyn Comm) -> Result<impl DoUnit<Self> + 'a> {
        let source = self.resample.load(&self.matrix.open()?, self.isa, comm)?;
        Ok(move |unit: Unit<Self::Task>| {
            let (rank, number) = unit.task;
            let run = Run { rank, number, threaded: unit.has_spare_threads };
            let progress =
                |iterations| unit.control.advance(self.settings.stop.share_done(iterations));
            let fit_to = |problem: &Problem, rank: usize| {
                fit_resuming(
                    problem,
                    &self.settings,
                    Run { rank, ..run },
                    unit.checkpoint,
                    progress,
                )
            };
            let mut fit = match &source {
                Source::Whole(problem) => fit_to(problem, rank)?,
                Source::Sketch(sketch) => sketch.fit(&self.settings, run, progress)?,
                Source::Genes { logs, draws } => {
                    let (drawn, factors) = draws.draw(logs, run)?;
                    let fit = fit_to(&Problem::load(&drawn, self.isa, comm)?, factors)?;
                    return Ok((
                        RunDigest { votes: draws.votes(&fit, run), ..self.digest(&fit) },
                        fit,
                    ));
                }
                Source::Counts { counts, weights } => fit_to(
                    &redrawn_counts(counts, weights, self.settings.seed, run, self.isa),
                    rank,
                )?,
            };
            if !self.keep.w && !matches!(self.settings.start, Start::Supplied { .. }) {
                fit = fit.in_sample_order();
            }
            Ok((self.digest(&fit), fit))
        })
    }

    fn standing(&(rank, _): &Self::Task, digest: &RunDigest) -> Option<Standing> {
        Some(Standing { contest: rank, cost: digest.convergence.objective })
    }

    fn is_joint(&self) -> bool {
        self.split == Split::Blocks
    }

    fn variant(&self) -> String {
        self.isa.name().to_owned()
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
    let run = |number| fit(problem, settings, Run { rank, number, threaded }, |_| Ok(()));
    let mut best = run(0)?;
    for number in 1..runs {
        let next = run(number)?;
        if next.convergence.objective < best.convergence.objective {
            best = next;
        }
    }
    Ok(best.in_sample_order())
}
