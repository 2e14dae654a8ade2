//! Group Factor Analysis: a Gibbs sampler for several views of the same samples (Klami et al. 2015;
//! Bunte et al. 2016).
//!
//! For N samples n, D features d and K components k, the model is
//!
//! ```text
//! y[n, d]    ~ N(offset[d] + sum over k of x[k][n] w[k][d], 1 / tau[d])
//! w[k][d]    ~ N(0, 1 / alpha) with probability r, and otherwise 0
//! x[k][n]    ~ N(0, 1), or if sparse N(0, 1 / beta) with probability rho, and otherwise 0
//! offset[d]  ~ N(0, 1 / offset precision)
//! alpha, beta, tau ~ Gamma;  r, rho ~ Beta
//! ```
//!
//! `steps` and `scores` have the conditionals, in which e is the residual: y less the whole fit.
//!
//! The views lie side by side in a [`Side`], samples as rows. A loading w, and in a sparse model a
//! score x, is either exactly 0 or normal, so its indicator needs no storage of its own. Data
//! paired in two modes has a second side, whose rows are the first view's features and whose first
//! view is that view transposed.
//!
//! [`sample`] runs one [`Chain`]. Its draws give [`Component`]s, [`Predictor`]s and the checks.

mod artefacts;
mod axes;
mod batch;
mod chain;
mod comparison;
mod condense;
mod convergence;
mod data;
mod diagonal;
mod extension;
mod grid;
mod guide;
mod information;
mod mixture;
mod mode;
mod noise;
mod normalise;
mod overlaps;
mod posterior;
mod predict;
mod random;
mod regression;
mod relatedness;
mod robust;
mod sampler;
mod scores;
mod settings;
mod steps;
#[cfg(test)]
mod tests;

pub use artefacts::Artefact;
pub use batch::{infer_batch, misfit};
pub use chain::{Chain, Halt, sample};
pub use comparison::ChainComparison;
pub use condense::condensed;
pub use convergence::{LEAST_DRAWS, MOST_DRIFTING};
pub use data::Side;
pub use extension::extend;
pub use grid::Grid;
pub use noise::has_uneven_noise;
pub use normalise::{Constants, Normalisation, normalise};
pub use posterior::{Component, Draw};
pub use predict::{Predictor, Spread};
pub use relatedness::unrelated_views;
pub use settings::{Gamma, GfaSettings, NoisePrior, Per, Priors, Schedule, Sparsity};
