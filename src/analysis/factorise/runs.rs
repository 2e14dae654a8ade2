//! Does the runs that the options ask for, and keeps a digest of each.

use serde::{Deserialize, Serialize};

use super::AFTER_RUNS;
use super::scope::{Scope, algorithm};
use super::supplied::Supplied;
use crate::analysis::Work;
use crate::error::{Error, Result};
use crate::kernel::Isa;
use crate::matrix::StoredMatrix;
use crate::nmf::{
    self, Fit, Plan, Problem, RankSurvey, Rule, Scaling, Settings, Split, Start, Stop, Zeros,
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

pub fn survey(
    work: &mut Work,
    matrix: &StoredMatrix,
    scope: &Scope,
    supplied: Option<&Supplied>,
    keep: Keep,
) -> Result<Vec<Survey>> {
    let isa = instruction_set(work.options.value("instructionSet"))?;
    work.options.set("instructionSet", isa.name());
    let few_runs = scope.ranks.clone().count() * scope.runs < rayon::current_num_threads();
    let split = match work.options.value("split") {
        "blocks" => Split::Blocks,
        "auto" if few_runs => Split::Blocks,
        _ if work.comm.processes() > 1 => Split::Blocks,
        _ => Split::Runs,
    };
    let plan = Plan {
        ranks: scope.ranks.clone(),
        runs: scope.runs,
        split,
        settings: settings(&work.options, supplied),
    };
    work.control.report(0.0, "loading the matrix")?;
    let problem = Problem::load(matrix, isa, work.comm)?;
    nmf::survey(&problem, &plan, &work.control.part(0.0, AFTER_RUNS), |_, fit| Ok(keep.digest(fit)))
}

pub fn stop(options: &Options) -> Stop {
    let rule = match options.value("stop") {
        "connectivity" => Rule::Connectivity { checks: options.value("stableChecks") },
        "objective" => Rule::Objective { tolerance: options.value("tolerance") },
        _ => Rule::Never,
    };
    Stop { rule, max_iterations: options.value("maxIterations") }
}

fn settings<'a>(options: &Options, supplied: Option<&'a Supplied>) -> Settings<'a> {
    let start = match (supplied, options.value("start")) {
        (Some(Supplied { genes, samples }), _) => Start::Supplied { genes, samples },
        (None, "nndsvd") => Start::Nndsvd(Zeros::Kept),
        (None, "nndsvd-mean") => Start::Nndsvd(Zeros::Mean),
        (None, "nndsvd-random") => Start::Nndsvd(Zeros::Random),
        (None, _) => Start::Random,
    };
    Settings {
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

/// Only the worker can tell, since it may run on another machine than the server.
fn instruction_set(name: &str) -> Result<Isa> {
    let available = Isa::available();
    available.iter().copied().find(|isa| name == "auto" || name == isa.name()).ok_or_else(|| {
        let names: Vec<&str> = available.iter().map(|isa| isa.name()).collect();
        let message =
            format!("`instructionSet` is {name}, but this processor has only {}", names.join(", "));
        Error::bad_option("instructionSet", message)
    })
}
