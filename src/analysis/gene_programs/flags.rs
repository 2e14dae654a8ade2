//! Signs that a program may be technical, not biology.

use std::collections::BTreeMap;

use crate::analysis::common::known_classes::KnownClasses;
use crate::analysis::common::sheet_column::numbered;
use crate::error::{Error, Result};
use crate::stats::{explained_share, mean_and_deviation};

/// Of a usage with the logarithm of the cells' counts. Types of cell differ in size, so a little is usual.
const DEPTH_CORRELATION: f64 = 0.7;
/// Of a usage's variance.
const BATCH_SHARE: f64 = 0.3;
/// So many top genes are looked at. There are only 13 mitochondrial proteins.
const LOOKED_AT: usize = 20;
const RIBOSOMAL_GENES: usize = 8;
const MITOCHONDRIAL_GENES: usize = 4;

/// Each cell's.
pub struct Batches(Vec<Option<usize>>);

#[derive(Clone, Copy)]
pub enum Flag {
    Depth,
    Ribosomal,
    Mitochondrial,
    Batch,
}

impl Batches {
    pub fn read(heading: &str, known: Option<&KnownClasses>) -> Result<Self> {
        let message = "`batchColumn` names a column of `classes`; give that file too";
        let known = known.ok_or_else(|| Error::bad_option("batchColumn", message))?;
        if known.heading().eq_ignore_ascii_case(heading.trim()) {
            return Ok(Self(known.members().to_vec()));
        }
        Ok(Self(numbered(&known.column(heading, "batchColumn")?.cells)))
    }

    /// `usage` is of these `cells`.
    pub fn explain(&self, cells: &[usize], usage: &[f64]) -> bool {
        let mut groups = BTreeMap::<usize, Vec<f64>>::new();
        for (batch, &usage) in
            cells.iter().zip(usage).filter_map(|(&cell, own)| Some((self.0[cell]?, own)))
        {
            groups.entry(batch).or_default().push(usage);
        }
        groups.len() > 1 && explained_share(&Vec::from_iter(groups.into_values())) >= BATCH_SHARE
    }
}

impl Flag {
    /// `top_genes` come by falling score.
    pub fn all(
        top_genes: &[&str],
        usage: &[f64],
        log_depths: &[f64],
        follows_batch: bool,
    ) -> Vec<Self> {
        let count = |test: fn(&str) -> bool| {
            top_genes.iter().take(LOOKED_AT).filter(|gene| test(gene)).count()
        };
        let flags = [
            (Self::Depth, correlation(usage, log_depths).abs() >= DEPTH_CORRELATION),
            (Self::Ribosomal, count(is_ribosomal) >= RIBOSOMAL_GENES),
            (Self::Mitochondrial, count(is_mitochondrial) >= MITOCHONDRIAL_GENES),
            (Self::Batch, follows_batch),
        ];
        flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Depth => "depth",
            Self::Ribosomal => "ribosomal",
            Self::Mitochondrial => "mitochondrial",
            Self::Batch => "batch",
        }
    }

    /// It follows the program's name.
    pub fn warning(self) -> &'static str {
        match self {
            Self::Depth => {
                "follows how many counts a cell has. That can be a larger or smaller type of cell, but also the quality of the cells, so check its top genes."
            }
            Self::Ribosomal => {
                "is led by ribosomal genes, which often reflect a cell's size or quality. To fit without them, list them in `dropGenes`."
            }
            Self::Mitochondrial => {
                "is led by mitochondrial genes, which mark damaged cells. To leave such cells out, set `maxMitochondrial`."
            }
            Self::Batch => {
                "differs strongly between batches, so it may be technical, unless the batches hold different cells."
            }
        }
    }
}

/// By its symbol, in man, mouse or fly.
pub fn is_mitochondrial(gene: &str) -> bool {
    gene.get(..3).is_some_and(|start| {
        ["mt-", "mt:", "mt."].iter().any(|own| start.eq_ignore_ascii_case(own))
    })
}

/// Such as RPL13A, Rplp0 and RPSA, but not the kinases RPS6K.
fn is_ribosomal(gene: &str) -> bool {
    let gene = gene.to_ascii_uppercase();
    let rest = gene.strip_prefix("RPL").or(gene.strip_prefix("RPS")).unwrap_or("");
    let is_numbered =
        rest.trim_start_matches('P').starts_with(|first: char| first.is_ascii_digit());
    (is_numbered || rest == "A") && !rest.starts_with("6K")
}

fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let [(a, spread_a), (b, spread_b)] =
        [first, second].map(|own| mean_and_deviation(own.iter().copied()));
    let products: f64 = first.iter().zip(second).map(|(x, y)| (x - a) * (y - b)).sum();
    products / ((first.len() - 1) as f64 * spread_a * spread_b)
}
