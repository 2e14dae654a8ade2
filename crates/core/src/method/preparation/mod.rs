//! The mathematics of the steps that make samples comparable: depth, batches, a transform, clipping
//! and a choice of genes. A recipe in `bionmf-io` strings them together.
//!
//! Any scale is first read as intensities, so that a matrix and its logarithms are prepared alike.
//! Every step works on a gene's entries, so that sparse data costs only what it holds.

mod batches;
mod clip;
mod depth;
mod gene_choice;
mod intensities;
mod kind;
mod scale;
#[cfg(test)]
mod tests;
mod thinning;
mod transform;

pub use batches::Batches;
pub use clip::Limits;
pub use depth::{Depth, DepthRule, LEAST_GENES_FOR_DEPTH};
pub use gene_choice::{RankedGene, genes_needed, spread_of_logs, top_genes};
pub use intensities::{Intensities, Reading};
pub use kind::ValueKind;
pub use scale::{Quantiles, ScaleDoubt, ValueScale};
pub use thinning::{counts_behind, thinned};
pub use transform::Transform;
