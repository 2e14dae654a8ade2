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

pub use algorithm::{ALGORITHMS, Algorithm};
pub use factors::smoothed;
pub use fit::{Fit, Outcome, Run, Scaling, Settings, fit};
pub use problem::{Problem, is_sparse};
pub use projection::{Projection, project};
pub use start::{Start, Zeros};
pub use stop::{Ending, Rule, Stop};
pub use survey::{Plan, RankSurvey, Split, survey};
