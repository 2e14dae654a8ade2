//! From values as users have them to ones that can be compared between samples.
//!
//! Any scale is first read as intensities, so that a matrix and its logarithms are prepared alike.
//! Every pass goes by a row's entries, so that sparse data costs what it holds.

mod filled;
mod intensities;
mod levels;
mod roots;
mod scale;
#[cfg(test)]
mod tests;

pub use filled::genes_needed;
pub use intensities::{Intensities, Reading};
pub use levels::{LEAST_GENES_FOR_LEVELS, Levels};
pub use roots::{Limits, Roots, spread_of_logs};
pub use scale::{Quantiles, ScaleDoubt, ValueScale};
