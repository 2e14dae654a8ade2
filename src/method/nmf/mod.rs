//! Non-negative matrix factorisation: V (genes x samples) ~ W H.
//!
//! A [`Problem`] is this process's block of V. [`fit`] factorises it once; [`survey`] does so for
//! many ranks and runs. A result depends on the seed, the rank, the run's number and the
//! instruction set, and never on the number of threads.

mod algorithm;
mod factors;
mod fit;
mod panel;
mod problem;
mod projection;
mod start;
mod stop;
mod survey;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;

pub use algorithm::Algorithm;
pub use factors::smoothed;
pub use fit::{Convergence, Fit, FitSettings, Run, Scaling, fit};
pub use problem::Problem;
pub use projection::{Projection, project};
pub use start::{Start, Zeros};
pub use stop::{Ending, Stop, StopRule};
pub use survey::{Plan, RankSurvey, Split, survey};
