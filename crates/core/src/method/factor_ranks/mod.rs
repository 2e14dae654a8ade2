//! How many factors a matrix holds, where samples may be mixtures of them.
//!
//! Each rank is fitted again to parts of the samples. A true factor comes back in every part, and
//! helps to predict the samples that were left out.

mod choice;
mod trials;

pub use choice::{FactorRanks, RELIABLE_STABILITY, RankScores};
pub use trials::{TRIALS, Trials, trial_shape};
