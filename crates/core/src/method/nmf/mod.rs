//! Non-negative matrix factorisation: V (genes x samples) ~ W H.
//!
//! A [`Problem`] is this process's block of V. [`fit`] factorises it once; a [`Survey`] does so for
//! many ranks and runs. A result depends on the seed, the rank, the run's number and the
//! instruction set, and never on the number of threads.

mod algorithm;
mod cohort;
mod factors;
mod fit;
mod gene_draws;
mod misfit;
mod objective;
mod panel;
mod penalty;
mod problem;
mod projection;
mod resample;
mod runaway;
mod settings;
mod sketch;
mod solver;
mod stand_in;
mod start;
mod stop;
mod sums;
mod survey;
mod sweep;
#[cfg(test)]
mod tests;

pub use algorithm::Algorithm;
pub use cohort::{GeneSpread, LEAST_COHORT, MOST_JUDGED, Reproduction, Shift};
pub(super) use factors::{Factors, unfloored};
pub use fit::{Convergence, Fit, fit, fit_resuming};
pub use gene_draws::{GeneDraws, MOST_DRAWN};
pub use misfit::{MOST_REFERENCES, Misfit, errors_within_cohort};
pub(super) use objective::Objective;
pub use penalty::{Penalties, Penalty};
pub use problem::Problem;
pub use projection::{Basis, Projection};
pub use resample::Resample;
pub use settings::{
    FitSettings, Run, Scaling, Start, Stop, StopRule, Zeros, default_max_iterations,
};
pub use sketch::{Sketch, polished, principal_components};
pub(super) use solver::{HalfSteps, LeastSquares, Nnls, NormalEquations};
pub(super) use stand_in::LEAST_SAVING;
pub use stand_in::stand_in_pays;
pub use stop::Ending;
pub use survey::{GeneRule, Keep, RankSurvey, Runs, Split, Survey, best_of_runs};
