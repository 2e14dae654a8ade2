//! One iteration of each algorithm, as it was published.

use serde::{Deserialize, Serialize};

use super::divergence::{self, Divergence};
use super::gradient::{self, StepSizes};
use super::half_steps::HalfSteps;
use super::least_squares::{Effort, LeastSquares, MaskedLeastSquares};
use crate::method::nmf::algorithm::Algorithm;
use crate::method::nmf::factors::Factors;
use crate::method::nmf::sums::Totals;

#[derive(Serialize, Deserialize)]
pub struct Updates {
    algorithm: Algorithm,
    step_sizes: StepSizes,
}

impl Updates {
    pub fn new(algorithm: Algorithm) -> Self {
        Self { algorithm, step_sizes: StepSizes::FIRST }
    }

    /// Does one iteration. Gives the sums that S was updated from, if it was.
    pub fn iterate(&mut self, factors: &mut Factors, effort: Effort) -> Totals {
        match self.algorithm {
            Algorithm::Kl => Divergence::of(factors).iterate(factors),
            Algorithm::Kl1999 | Algorithm::Nsnmf => divergence::iterate_normalised(factors),
            Algorithm::Frobenius if factors.problem.has_missing => {
                MaskedLeastSquares { penalty: factors.objective.long }.iterate(factors)
            }
            Algorithm::Frobenius => LeastSquares::multiplicative(factors).iterate(factors),
            Algorithm::Hals => LeastSquares::hals(factors, effort).iterate(factors),
            Algorithm::Als => LeastSquares::exact(factors).iterate(factors),
            Algorithm::ProjectedGradient => gradient::iterate(factors, &mut self.step_sizes),
        }
    }
}
