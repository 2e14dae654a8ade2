//! What a factorisation is asked to do.

use serde::{Deserialize, Serialize};

use super::algorithm::Algorithm;
use super::penalty::Penalties;
use crate::matrix::Dense;

/// What all the runs of a job share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitSettings {
    pub algorithm: Algorithm,
    /// Only an algorithm that takes penalties may have any, and then on both sides.
    pub penalties: Penalties,
    /// Whether to add momentum. It counts only if the algorithm accelerates.
    pub accelerated: bool,
    /// The theta of nsNMF. It counts only if the algorithm smooths.
    pub smoothing: f64,
    pub start: Start,
    pub stop: Stop,
    /// A penalised fit ignores this; see [`Self::effective_scaling`].
    pub scaling: Scaling,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub rank: usize,
    /// The run's number, from 0.
    pub number: usize,
    /// Whether threads share its passes over V. The result is the same.
    pub threaded: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    /// Entries are uniform on (0, 1], and scaled so that the mean of W H is the mean of V.
    Random,
    /// The factors come from V's leading singular vectors (Boutsidis and Gallopoulos 2008).
    Nndsvd(Zeros),
    /// W and H transposed, for all of V's genes and samples. Neither is all zero.
    Supplied { genes: Dense, samples: Dense },
}

/// What becomes of the many zeros of NNDSVD.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Zeros {
    Kept,
    Mean,
    /// Each becomes a uniform number, up to a hundredth of the mean.
    Random,
}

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

impl FitSettings {
    /// Gives the settings for accelerated runs from random starts, with no penalty and no smoothing.
    pub fn new(algorithm: Algorithm, stop: Stop, seed: u64) -> Self {
        Self {
            algorithm,
            penalties: Penalties::default(),
            accelerated: true,
            smoothing: 0.0,
            start: Start::Random,
            stop,
            scaling: Scaling::UnitSum,
            seed,
        }
    }

    /// Says whether only a run's optimum is asked for, and not the way that the updates take to it.
    pub fn allows_stand_in(&self) -> bool {
        self.accelerated
            && self.start == Start::Random
            && self.effective_scaling() == Scaling::UnitSum
            && matches!(self.stop.rule, StopRule::Objective { .. })
    }

    /// Gives the same settings with a tolerance of at least `least`.
    pub fn loosened(&self, least: f64) -> Self {
        let mut settings = self.clone();
        if let StopRule::Objective { tolerance } = &mut settings.stop.rule {
            *tolerance = tolerance.max(least);
        }
        settings
    }

    /// Gives the same settings with only the iterations that are left after so many.
    pub fn after(mut self, iterations: usize) -> Self {
        self.stop.max_iterations = self.stop.max_iterations.saturating_sub(iterations);
        self
    }

    /// Penalties decide how a factor's size is shared between W and H, so such a fit stays as it is.
    pub fn effective_scaling(&self) -> Scaling {
        if self.penalties.is_none() { self.scaling } else { Scaling::Raw }
    }
}

impl Stop {
    /// Guesses the share of a run that is done, for the progress bar. Most runs that stop on the
    /// objective end far below the limit.
    pub fn share_done(&self, iterations: usize) -> f64 {
        let of_limit = iterations as f64 / self.max_iterations as f64;
        match self.rule {
            StopRule::Objective { .. } => {
                of_limit.max(iterations as f64 / (iterations + 150) as f64)
            }
            StopRule::Connectivity { .. } | StopRule::Never => of_limit,
        }
    }
}

/// An accelerated fit seldom gets near its limit, except on small tables, where it costs little.
pub fn default_max_iterations(algorithm: Algorithm, acceleration: bool, rule: StopRule) -> usize {
    let ends_itself = matches!(rule, StopRule::Objective { .. });
    if acceleration && algorithm.accelerates() && ends_itself { 10_000 } else { 2000 }
}

/// W H does not say how a factor's size is shared between W and H, yet clusters are read from H.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scaling {
    /// Each column of W sums to 1, so H is how much of each sample a factor explains.
    UnitSum,
    /// The factors stay as the updates left them.
    Raw,
}
