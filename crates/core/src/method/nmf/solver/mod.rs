//! The iteration of each algorithm. It updates L and then S, but never the side that is held fixed.

mod accelerated;
mod divergence;
mod gradient;
mod half_steps;
mod least_squares;
mod momentum;
mod nnls;
mod updates;

use serde::{Deserialize, Serialize};

pub use half_steps::HalfSteps;
pub use least_squares::{LeastSquares, NormalEquations, times};
pub use nnls::Nnls;

use super::algorithm::Algorithm;
use super::factors::Factors;
use accelerated::Accelerated;
use least_squares::Effort;
use updates::Updates;

/// An algorithm, and what it remembers from one iteration to the next.
#[derive(Serialize, Deserialize)]
pub enum Solver {
    Plain { updates: Updates, last_objective: Option<f64> },
    Accelerated(Accelerated),
}

/// What the iterations between two checks did to the objective.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Unmeasured,
    /// Plain updates moved it. The first check has no earlier value.
    Plain {
        before: Option<f64>,
        after: f64,
    },
    /// An accelerated solver lowered it, so its guard kept the iterations.
    Kept {
        before: f64,
        after: f64,
    },
    /// Momentum raised it, so the factors are back where they were.
    Undone,
    /// Even plain updates raised it, and were undone: only rounding is left.
    Stuck,
}

impl Solver {
    pub fn plain(algorithm: Algorithm) -> Self {
        Self::Plain { updates: Updates::new(algorithm), last_objective: None }
    }

    /// Starts an algorithm that `accelerates` from `factors` as they are. Neither side may be
    /// fixed.
    pub fn accelerated(algorithm: Algorithm, factors: &mut Factors) -> Self {
        Self::Accelerated(Accelerated::new(Updates::new(algorithm), factors))
    }

    pub fn iterate(&mut self, factors: &mut Factors) {
        match self {
            Self::Plain { updates, .. } => drop(updates.iterate(factors, Effort::Usual)),
            Self::Accelerated(accelerated) => accelerated.iterate(factors),
        }
    }

    /// Reviews the iterations since the last check. Plain updates find the objective only if it is
    /// wanted.
    pub fn check(&mut self, factors: &mut Factors, is_wanted: bool) -> Check {
        factors.balance_penalties();
        match self {
            Self::Plain { .. } if !is_wanted => Check::Unmeasured,
            Self::Plain { last_objective, .. } => {
                let after = factors.objective_value();
                Check::Plain { before: last_objective.replace(after), after }
            }
            Self::Accelerated(accelerated) => accelerated.check(factors),
        }
    }
}
