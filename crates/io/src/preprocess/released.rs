//! Reads the preparation of a `model.json` of any released format as a [`Recipe`].

use serde::Deserialize;

use super::normalise::{Normalise, Shift};
use super::positive::MakePositive;
use super::recipe::{Recipe, Step};
use crate::method::preparation::{
    Depth, DepthRule, LEAST_GENES_FOR_DEPTH, Limits, Reading, Transform,
};

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum StoredRecipe {
    /// Format 3.
    Listed { transpose: bool, genes: Vec<String>, steps: Vec<Step> },
    /// An NMF model of format 1 or 2. Only format 2 can be automatic.
    Flagged {
        steps: Flags,
        genes: Vec<String>,
        kept: Vec<usize>,
        shares: Vec<f64>,
        shifts: Vec<Shift>,
        least: Option<f64>,
        automatic: Option<Roots>,
    },
    /// A view of a GFA model of format 2.
    Logarithms {
        reading: Reading,
        offset: f32,
        floor: f32,
        genes: Vec<String>,
        gene_means: Vec<f32>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Flags {
    transpose: bool,
    cpm: bool,
    log2: bool,
    normalise: Normalise,
    make_positive: MakePositive,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Roots {
    reading: Reading,
    gene_means: Vec<f32>,
    limits: Vec<Limits>,
}

impl From<StoredRecipe> for Recipe {
    fn from(stored: StoredRecipe) -> Self {
        match stored {
            StoredRecipe::Listed { transpose, genes, steps } => Self { transpose, genes, steps },
            StoredRecipe::Flagged { steps: flags, genes, kept, automatic: Some(roots), .. } => {
                let Roots { reading, gene_means, limits } = roots;
                let depth =
                    Depth { reading, rule: reading.depth_rule(), gene_means, rescales: true };
                let root = Step::Transform(Transform::Root);
                let steps = vec![Step::Depth(depth), Step::Genes(kept), root, Step::Clip(limits)];
                Self { transpose: flags.transpose, genes, steps }
            }
            StoredRecipe::Flagged { steps: flags, genes, kept, shares, shifts, least, .. } => {
                let gene_means = shares.iter().map(|share| (share * 1e6) as f32).collect();
                let depth = Depth {
                    reading: Reading::COUNTS,
                    rule: DepthRule::Sum,
                    gene_means,
                    rescales: true,
                };
                let steps = [
                    flags.cpm.then_some(Step::PerMillion(depth)),
                    flags.log2.then_some(Step::Transform(Transform::Log1p { unit: 1.0 })),
                    Some(Step::Genes(kept)),
                    Some(Step::Normalise(flags.normalise, shifts)),
                    least.map(|least| Step::MakePositive(flags.make_positive, least)),
                ];
                Self {
                    transpose: flags.transpose,
                    genes,
                    steps: steps.into_iter().flatten().collect(),
                }
            }
            StoredRecipe::Logarithms { reading, offset, floor, genes, gene_means } => {
                let (reading, rule) = if offset > 0.0 {
                    (reading, reading.depth_rule())
                } else {
                    (reading.with_floor(floor), DepthRule::MeanLog)
                };
                let rescales = genes.len() >= LEAST_GENES_FOR_DEPTH;
                Self::of_logs(genes, Depth { reading, rule, gene_means, rescales }, offset)
            }
        }
    }
}
