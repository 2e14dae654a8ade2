//! What a search asks of a test of genes, and the score of a set of them.

use crate::matrix::Dense;
use crate::stats::upper_quantile;

/// A change to a set of samples.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    None,
    Add(usize),
    Remove(usize),
}

/// A gene and its z.
pub type Scored = (usize, f64);

pub trait GeneTest: Sync {
    /// For each of `changes` to `members`, shows `visit` the genes that pass, in matrix order.
    fn passing(
        &self,
        members: &[usize],
        changes: &[Change],
        visit: &mut dyn FnMut(Change, &mut Vec<Scored>),
    );
}

/// Bonferroni's correction, and the limit on the corrected p.
#[derive(Clone, Copy)]
pub struct Cut {
    pub genes: usize,
    pub limit: f64,
}

/// Genes with the same number of values share their tables.
pub struct Presence {
    /// Each number of values that some gene has.
    pub counts: Vec<usize>,
    /// The place in `counts` of each gene's number of values.
    pub kinds: Vec<usize>,
}

impl Change {
    pub fn size_from(self, members: &[usize]) -> usize {
        match self {
            Self::None => members.len(),
            Self::Add(_) => members.len() + 1,
            Self::Remove(_) => members.len() - 1,
        }
    }
}

impl Cut {
    pub fn passes(self, p: f64) -> bool {
        p * (self.genes as f64) < self.limit
    }

    pub fn z(self, p: f64) -> f64 {
        upper_quantile((p * self.genes as f64).clamp(1e-300, 1.0 - 1e-16))
    }
}

impl Presence {
    pub fn of(values: &Dense) -> Self {
        let present: Vec<usize> = values
            .each_row()
            .map(|row| row.iter().filter(|value| !value.is_nan()).count())
            .collect();
        let mut counts = present.clone();
        counts.sort_unstable();
        counts.dedup();
        Self {
            kinds: present
                .iter()
                .map(|of_gene| counts.partition_point(|count| count < of_gene))
                .collect(),
            counts,
        }
    }
}

/// Gives Stouffer's Z of the genes, sum(z) / sqrt(count). With `best_prefix`, only the strongest
/// genes that make it greatest are kept.
pub fn select(genes: &mut Vec<Scored>, best_prefix: bool) -> f64 {
    if best_prefix {
        genes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut sum = 0.0;
        let mut best = (0, f64::NEG_INFINITY);
        for (count, (_, z)) in (1..).zip(genes.iter()) {
            sum += z;
            let score = sum / (count as f64).sqrt();
            best = if score > best.1 { (count, score) } else { best };
        }
        genes.truncate(best.0);
    }
    genes.iter().map(|gene| gene.1).sum::<f64>() / (genes.len() as f64).sqrt()
}
