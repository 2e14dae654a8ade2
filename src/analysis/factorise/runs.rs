//! Does the runs that the options ask for, and keeps a digest of each.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::AFTER_RUNS;
use super::scope::{Scope, algorithm};
use super::split::{self, Load};
use super::supplied::Supplied;
use crate::analysis::team::Order;
use crate::analysis::{Saved, Sharing, Team, Work};
use crate::comm::Alone;
use crate::control::Control;
use crate::error::{Result, counted};
use crate::matrix::StoredMatrix;
use crate::method::nmf::{
    self, Fit, FitSettings, Plan, Problem, RankSurvey, Scaling, Split, Start, Stop, StopRule, Zeros,
};
use crate::options::Options;
use crate::stats::{Label, Markers, leading_genes};

pub type Survey = RankSurvey<Digest>;

/// What is kept of every run, besides its clusters.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Keep {
    pub genes: Option<GeneRule>,
    pub factors: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum GeneRule {
    Markers,
    Leading,
}

#[derive(Serialize, Deserialize)]
pub struct Digest {
    /// Of the samples that have one.
    pub clusters: Vec<Label>,
    /// Each factor's.
    pub genes: Vec<Vec<usize>>,
    pub fit: Option<Fit>,
}

impl Keep {
    fn digest(self, fit: &Fit) -> Digest {
        Digest {
            clusters: fit.clusters().into_iter().flatten().map(|c| c as Label).collect(),
            genes: match self.genes {
                Some(GeneRule::Markers) => Markers::of(&fit.genes).genes,
                Some(GeneRule::Leading) => leading_genes(&fit.genes),
                None => Vec::new(),
            },
            fit: self.factors.then(|| fit.clone()),
        }
    }
}

/// All that a process needs to do its part of the runs.
#[derive(Clone, Serialize, Deserialize)]
pub struct SurveyOrder {
    /// Empty, if no other process needs it.
    matrix: PathBuf,
    journal: Option<PathBuf>,
    options: Options,
    ranks: RangeInclusive<usize>,
    supplied: Option<Supplied>,
    keep: Keep,
}

pub fn survey(
    work: &mut Work,
    matrix: &StoredMatrix,
    scope: &Scope,
    supplied: Option<Supplied>,
    keep: Keep,
) -> Result<Vec<Survey>> {
    let (team, options) = (work.team, &mut work.options);
    options.set("instructionSet", team.instruction_set(options.value("instructionSet"))?.name());
    let (processes, threads) = (team.processes(), team.threads());
    // An entry takes the room of two values.
    let values = if matrix.description().is_sparse() {
        2 * matrix.description().nonzero
    } else {
        (matrix.rows() * matrix.columns()) as u64
    };
    let load = Load {
        runs: scope.ranks.clone().count() * scope.runs,
        values,
        processes,
        threads,
        memory_each: team.memory_each(),
    };
    let (split, reason) = split::choose(options.value("split"), &load);
    let (name, words) = if split == Split::Runs {
        ("runs", "as whole runs")
    } else {
        ("blocks", "in blocks of rows")
    };
    options.set("split", name);
    let among = if processes > 1 { format!("{processes} processes and ") } else { String::new() };
    let how = format!("The work went to {among}{} {words}, {reason}.", counted(threads, "thread"));
    work.sharing = Some(Sharing { processes, threads, how });

    work.control.report(0.0, "loading the matrix")?;
    let shared = (processes > 1).then(|| matrix.share(work.scratch)).transpose()?;
    let path = shared.as_ref().map(|shared| shared.path().to_owned()).unwrap_or_default();
    // Only blocks over several processes round differently.
    let mut deciding = options.clone();
    deciding.set("split", if split == Split::Blocks { processes } else { 1 });
    let deciding = serde_json::to_vec(&(deciding, &supplied, keep))?;
    let open = |saved: &Saved| -> Result<PathBuf> {
        let (rows, columns) = (matrix.row_stats()?, matrix.column_stats()?);
        Ok(std::path::absolute(saved.open(&[
            &deciding,
            bytemuck::cast_slice(&rows),
            bytemuck::cast_slice(&columns),
        ])?)?)
    };
    let order = SurveyOrder {
        journal: work.saved.map(open).transpose()?,
        matrix: path,
        options: options.clone(),
        ranks: scope.ranks.clone(),
        supplied,
        keep,
    };
    let control = work.control.part(0.0, AFTER_RUNS);
    team.together(|| Order::Survey(order.clone()), || order.carry_out(matrix, team, &control))
}

impl SurveyOrder {
    pub fn assist(&self, team: &Team, control: &Control) -> Result<()> {
        let matrix = StoredMatrix::open(&self.matrix)
            .map_err(|error| Team::unshared(&self.matrix, error))?;
        self.carry_out(&matrix, team, control).map(drop)
    }

    fn carry_out(
        &self,
        matrix: &StoredMatrix,
        team: &Team,
        control: &Control,
    ) -> Result<Vec<Survey>> {
        let options = &self.options;
        let split = options.choice("split", &[("runs", Split::Runs), ("blocks", Split::Blocks)]);
        let plan = Plan {
            ranks: self.ranks.clone(),
            runs: options.value("runs"),
            split,
            journal: self.journal.as_deref(),
            settings: settings(options, self.supplied.as_ref()),
        };
        let isa = team.instruction_set(options.value("instructionSet"))?;
        let problem =
            Problem::load(matrix, isa, if split == Split::Blocks { team.comm } else { &Alone })?;
        nmf::survey(&problem, &plan, team.comm, control, |_, fit| Ok(self.keep.digest(fit)))
    }
}

pub fn stop(options: &Options) -> Stop {
    let rule = match options.value("stop") {
        "connectivity" => StopRule::Connectivity { checks: options.value("stableChecks") },
        "objective" => StopRule::Objective { tolerance: options.value("tolerance") },
        _ => StopRule::Never,
    };
    Stop { rule, max_iterations: options.value("maxIterations") }
}

fn settings(options: &Options, supplied: Option<&Supplied>) -> FitSettings {
    let start = match (supplied, options.value("start")) {
        (Some(Supplied { genes, samples }), _) => {
            Start::Supplied { genes: genes.clone(), samples: samples.clone() }
        }
        (None, "nndsvd") => Start::Nndsvd(Zeros::Kept),
        (None, "nndsvd-mean") => Start::Nndsvd(Zeros::Mean),
        (None, "nndsvd-random") => Start::Nndsvd(Zeros::Random),
        (None, _) => Start::Random,
    };
    FitSettings {
        algorithm: algorithm(options),
        smoothing: options.value("smoothing"),
        start,
        stop: stop(options),
        scaling: if options.get("scaling") == Some("none") {
            Scaling::Raw
        } else {
            Scaling::UnitSum
        },
        seed: options.value::<usize>("seed") as u64,
    }
}
