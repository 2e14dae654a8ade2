//! When a run ends.

use serde::{Deserialize, Serialize};

use super::FitSettings;
use super::factors::Factors;
use super::fit::Scaling;
use crate::matrix::largest;

pub const ITERATIONS_PER_CHECK: usize = 10;

/// An objective this small a cell, on data of mean 1, is f32's rounding: the fit is exact.
const EXACT: f64 = 1e-13;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub rule: StopRule,
    pub max_iterations: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StopRule {
    /// No sample has changed cluster for more than this many checks in a row.
    Connectivity {
        checks: usize,
    },
    /// The objective changed by at most this share of itself since the last check.
    Objective {
        tolerance: f64,
    },
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    StableClusters,
    StableObjective,
    IterationLimit,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Ending::StableClusters => "connectivity",
            Ending::StableObjective => "objective",
            Ending::IterationLimit => "max-iterations",
        }
    }
}

/// What one run's checks have seen so far.
#[derive(Default)]
pub struct Watch {
    clusters: Option<Vec<usize>>,
    unchanged: usize,
    objective: Option<f64>,
}

impl Watch {
    /// Gives every process the same answer.
    pub fn check(&mut self, factors: &mut Factors, settings: &FitSettings) -> Option<Ending> {
        match settings.stop.rule {
            StopRule::Connectivity { checks } => {
                let clusters = Some(local_clusters(factors, settings.scaling));
                let mut changed = [f64::from(u8::from(clusters != self.clusters))];
                factors.problem.comm.sum(&mut changed);
                self.clusters = clusters;
                self.unchanged = if changed[0] > 0.0 { 0 } else { self.unchanged + 1 };
                (self.unchanged > checks).then_some(Ending::StableClusters)
            }
            StopRule::Objective { tolerance } => {
                let now = factors.loss(settings.algorithm.loss());
                let before = self.objective.replace(now);
                let settled =
                    before.is_some_and(|before| (before - now).abs() <= tolerance * before);
                (settled || now <= EXACT * factors.problem.cells())
                    .then_some(Ending::StableObjective)
            }
            StopRule::Never => None,
        }
    }
}

/// The cluster of each sample whose row of H' this process holds.
fn local_clusters(factors: &mut Factors, scaling: Scaling) -> Vec<usize> {
    let weights = match scaling {
        Scaling::UnitSum => factors.gene_sums(),
        Scaling::Raw => vec![1.0; factors.rank],
    };
    let weigh = |(entry, weight): (f32, &f64)| f64::from(entry) * weight;
    if factors.problem.genes_are_long {
        let rows = factors.short.chunks_exact(factors.rank);
        rows.map(|row| largest(row.iter().copied().zip(&weights).map(weigh))).collect()
    } else {
        let rows = 0..factors.problem.block.len();
        rows.map(|i| largest(factors.long_row(i).zip(&weights).map(weigh))).collect()
    }
}
