//! The options, tables and words that the analyses which fit a consensus NMF share.

use super::factor_tables::{factor_names, write_h};
use crate::analysis::output::Output;
use crate::error::{Result, counted};
use crate::method::consensus_nmf::{ConsensusFit, ConsensusSettings};
use crate::options::{integer, number, options};

options! {
    pub struct RoundOptions() {
        /// The most rounds of the consensus.
        max_iterations: usize = integer("maxIterations", 1, 1_000_000).or(60).rare(),
        /// The consensus ends once no entry of H moves by more than this.
        tolerance: f64 = number("tolerance", 0.0, 1.0).or(1e-6).rare(),
    }
}

impl RoundOptions {
    pub fn settings(&self, rank: usize, seed: u64) -> ConsensusSettings {
        let Self { max_iterations, tolerance } = *self;
        ConsensusSettings { rank, max_iterations, tolerance, seed }
    }
}

/// Writes each W, to its file with its genes, and `h.tsv`.
pub fn write_factors<'a>(
    fit: &ConsensusFit,
    files: impl IntoIterator<Item = (String, &'a [String])>,
    samples: &[String],
    output: &Output,
) -> Result<()> {
    let factors = factor_names(fit.samples.columns());
    for ((file, genes), w) in files.into_iter().zip(&fit.genes) {
        output.matrix(&file, "gene", [genes, &factors], |i, a| w[(i, a)])?;
    }
    write_h("h.tsv", &[&fit.samples], &factors, samples, output)
}

pub fn ending(fit: &ConsensusFit) -> String {
    let rounds = counted(fit.rounds, "round");
    if fit.settled {
        return format!("The fit settled in {rounds}.");
    }
    format!(
        "The fit ended at its limit of {rounds}, which is usual. More `maxIterations` would refine it."
    )
}
