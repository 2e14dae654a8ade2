//! Preprocessing: from a user's values to a matrix that can be fitted.
//!
//! Every preparation is a [`Recipe`]: a list of steps with what they learnt, which a model stores
//! and repeats for new samples. The user's options, the automatic preparation and the logarithms of
//! GFA and xMotif only choose the list. Steps stream the matrix, so none holds it in memory.

mod automatic;
mod logs;
mod measured;
mod new_samples;
mod normalise;
mod overview;
mod positive;
mod recipe;
mod released;
mod stage;
mod steps;
#[cfg(test)]
mod tests;

pub use automatic::BatchColumn;
pub use measured::{Measured, PrepareOptions, VALUE_SCALES, describe_for_paper, guess_scale};
pub use new_samples::NewSamples;
pub use overview::Overview;
pub use recipe::{Prepared, Recipe};
pub use stage::{Scratch, transposed, without_genes};
pub use steps::{MAX_FILLED_BYTES, Steps, make_positive_option, transpose_option};
