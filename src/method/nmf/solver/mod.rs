//! The iteration of each algorithm. It updates L and then S, but never the side that is held fixed.

mod divergence;
mod gradient;
mod half_steps;
mod least_squares;
mod nnls;

pub use half_steps::HalfSteps;
pub use least_squares::{LeastSquares, NormalEquations};

use super::algorithm::Algorithm;
use super::factors::Factors;
use divergence::Divergence;
use gradient::StepSizes;
use least_squares::MaskedLeastSquares;

/// An algorithm, and what it remembers from one iteration to the next.
pub struct Solver {
    algorithm: Algorithm,
    step_sizes: StepSizes,
}

impl Solver {
    pub fn new(algorithm: Algorithm) -> Self {
        Self { algorithm, step_sizes: StepSizes::FIRST }
    }

    pub fn iterate(&mut self, factors: &mut Factors) {
        match self.algorithm {
            Algorithm::Kl => Divergence::of(factors).iterate(factors),
            Algorithm::Kl1999 | Algorithm::Nsnmf => divergence::iterate_normalised(factors),
            Algorithm::Frobenius if factors.problem.has_missing => {
                MaskedLeastSquares.iterate(factors)
            }
            Algorithm::Frobenius => LeastSquares::multiplicative(factors).iterate(factors),
            Algorithm::Hals => LeastSquares::hals(factors).iterate(factors),
            Algorithm::Als => LeastSquares::exact(factors).iterate(factors),
            Algorithm::ProjectedGradient => gradient::iterate(factors, &mut self.step_sizes),
        }
    }
}
