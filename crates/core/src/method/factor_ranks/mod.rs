//! How many factors a matrix holds, where samples may be mixtures of them.
//!
//! Each rank is fitted again to parts of the samples. A true factor comes back in every part, and
//! helps to predict the samples that were left out.

mod choice;
mod cross_validation;

pub use choice::{FactorRanks, RankScores};
pub use cross_validation::{CrossValidation, TRIALS, trial_shape};
