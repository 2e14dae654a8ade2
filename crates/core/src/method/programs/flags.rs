//! Signs that a program may be technical, not biology.

use crate::stats::{Link, mean, mean_and_deviation, scores_by_group};

/// At this correlation, the log of the cells' counts explains half of a usage's variance. Types of
/// cell differ in size, so some is usual.
const DEPTH_CORRELATION: f64 = 0.7;
/// Batches that explain this share of a usage's variance rival the types of cell.
const BATCH_SHARE: f64 = 0.3;
/// One type's program in one batch explains little variance, since most cells use none of it. But
/// that batch uses it this many times more than the rest, which uneven sampling seldom causes.
const BATCH_FOLD: f64 = 3.0;
/// So many top genes are looked at. A genome's 80 ribosomal proteins must fill two fifths of them,
/// and its 13 mitochondrial ones a fifth.
const LOOKED_AT: usize = 20;
const RIBOSOMAL_GENES: usize = 8;
const MITOCHONDRIAL_GENES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    Depth,
    Ribosomal,
    Mitochondrial,
}

impl Flag {
    /// `top_genes` are symbols, by falling score.
    pub fn all<'a>(
        top_genes: impl Iterator<Item = &'a str> + Clone,
        usage: &[f64],
        log_depths: &[f64],
    ) -> Vec<Self> {
        let count = |test: fn(&str) -> bool| {
            top_genes.clone().take(LOOKED_AT).filter(|gene| test(gene)).count()
        };
        let flags = [
            (Self::Depth, correlation(usage, log_depths).abs() >= DEPTH_CORRELATION),
            (Self::Ribosomal, count(is_ribosomal) >= RIBOSOMAL_GENES),
            (Self::Mitochondrial, count(is_mitochondrial) >= MITOCHONDRIAL_GENES),
        ];
        flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect()
    }
}

/// `link` is the test of `usage` against the cells' `batches`, which may be any groups.
pub fn follows_groups(usage: &[f64], batches: &[Option<usize>], link: Link) -> bool {
    let groups = scores_by_group(usage, batches);
    let total: f64 = groups.iter().flatten().sum();
    let cells: usize = groups.iter().map(Vec::len).sum();
    let stands_out = |batch: &Vec<f64>| {
        let elsewhere = (total - batch.iter().sum::<f64>()) / (cells - batch.len()) as f64;
        mean(batch) >= BATCH_FOLD * elsewhere
    };
    link.is_significant() && (link.strength >= Some(BATCH_SHARE) || groups.iter().any(stands_out))
}

/// Tells a mitochondrial gene by its symbol, as spelled in man, mouse or fly.
pub fn is_mitochondrial(gene: &str) -> bool {
    gene.get(..3).is_some_and(|start| {
        ["mt-", "mt:", "mt."].iter().any(|prefix| start.eq_ignore_ascii_case(prefix))
    })
}

/// Tells a ribosomal protein, such as RPL13A, Rplp0 or RPSA, but not the kinases RPS6K.
pub fn is_ribosomal(gene: &str) -> bool {
    let gene = gene.to_ascii_uppercase();
    let rest = gene.strip_prefix("RPL").or(gene.strip_prefix("RPS")).unwrap_or("");
    let is_numbered =
        rest.trim_start_matches('P').starts_with(|first: char| first.is_ascii_digit());
    (is_numbered || rest == "A") && !rest.starts_with("6K")
}

fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let [(a, spread_a), (b, spread_b)] =
        [first, second].map(|values| mean_and_deviation(values.iter().copied()));
    let products: f64 = first.iter().zip(second).map(|(x, y)| (x - a) * (y - b)).sum();
    products / ((first.len() - 1) as f64 * spread_a * spread_b)
}
