//! The options, tables and words that the analyses which fit a consensus NMF share.

use super::factorise::tables::{factor_names, write_h};
use super::output::Output;
use super::prose::headed;
use crate::error::{Result, counted};
use crate::method::consensus_nmf::{ConsensusFit, ConsensusSettings};
use crate::options::{Declaration, Options};

pub const PROGRESS: &str = "fitting the consensus NMF";

pub fn declarations() -> [Declaration; 2] {
    let rounds = "The most rounds of the consensus.";
    let tolerance = "The consensus ends once no entry of H moves by more than this.";
    [
        Declaration::integer("maxIterations", 1, 1_000_000, rounds).or(60).rare(),
        Declaration::number("tolerance", 0.0, 1.0, tolerance).or(1e-6).rare(),
    ]
}

pub fn settings(options: &Options) -> ConsensusSettings {
    ConsensusSettings {
        rank: options.value("rank"),
        max_iterations: options.value("maxIterations"),
        tolerance: options.value("tolerance"),
        seed: options.value::<usize>("seed") as u64,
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
        let mut table = output.table(&file, headed("gene", &factors))?;
        for (gene, row) in genes.iter().zip(w.each_row()) {
            table.labelled_row(gene, row.iter().copied())?;
        }
        table.finish()?;
    }
    write_h("h.tsv", &[&fit.samples], &factors, samples, output)
}

pub fn ending(fit: &ConsensusFit) -> String {
    let rounds = counted(fit.rounds, "round");
    match fit.settled {
        true => format!("H settled in {rounds}."),
        false => format!("H still moved by more than `tolerance` after {rounds}."),
    }
}
