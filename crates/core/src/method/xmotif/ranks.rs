//! The rank test: the chance that k random samples of n span at most a ranks is
//! ((n - a) C(a-1, k-1) + C(a, k)) / C(n, k).
//!
//! A set's span follows from its two lowest and two highest ranks whichever sample leaves it. So
//! one pass over the genes serves every change, and only the few genes that could pass are seen
//! again.

use std::sync::OnceLock;

use nalgebra::DMatrix;

use super::scores::{Change, Cut, GeneTest, Presence, Scored};
use crate::matrix::Dense;
use crate::stats::Binomials;

/// The samples are limited, since ranks are kept in 16 bits and the tables of z grow with their
/// number squared.
pub const MAX_SAMPLES: usize = 5000;
/// A missing value reaches this far to both sides, so no set that has it passes.
const BEYOND: i16 = 2 * MAX_SAMPLES as i16;

pub struct Ranks {
    /// For each sample and gene: how many of the gene's values are below it, and how many not
    /// above.
    low: Vec<Vec<i16>>,
    high: Vec<Vec<i16>>,
    presence: Presence,
    cut: Cut,
    binomials: Binomials,
    /// The z of each span that passes, by set size, then kind of gene, then span.
    tables: Vec<OnceLock<Vec<Vec<f64>>>>,
}

/// A gene's ends in a set, the outermost first.
#[derive(Clone, Copy)]
struct Ends {
    gene: usize,
    kind: usize,
    low: [i16; 2],
    high: [i16; 2],
}

impl Ranks {
    pub fn new(values: &Dense, cut: Cut) -> Self {
        let samples = values.columns();
        let mut low = vec![vec![-BEYOND; values.rows()]; samples];
        let mut high = vec![vec![BEYOND; values.rows()]; samples];
        for (gene, row) in values.each_row().enumerate() {
            let mut order: Vec<usize> =
                (0..samples).filter(|&sample| !row[sample].is_nan()).collect();
            order.sort_unstable_by(|&a, &b| row[a].total_cmp(&row[b]));
            let mut below = 0;
            for tied in order.chunk_by(|&a, &b| row[a] == row[b]) {
                let through = below + tied.len() as i16;
                for &sample in tied {
                    low[sample][gene] = below;
                    high[sample][gene] = through;
                }
                below = through;
            }
        }
        let (binomials, tables) = (Binomials::up_to(samples), vec![OnceLock::new(); samples + 2]);
        Self { low, high, presence: Presence::of(values), cut, binomials, tables }
    }

    /// Gives the cosine of each two samples' ranks, each gene's centred. A missing value is
    /// central.
    pub fn similarities(&self) -> DMatrix<f32> {
        let Presence { counts, kinds } = &self.presence;
        let centred_rank = |gene: usize, sample: usize| match self.low[sample][gene] {
            ..0 => 0.0,
            low => f32::from(low + self.high[sample][gene]) / counts[kinds[gene]] as f32 - 1.0,
        };
        let mut centred = DMatrix::from_fn(kinds.len(), self.low.len(), centred_rank);
        for mut sample in centred.column_iter_mut() {
            sample.unscale_mut(sample.norm().max(1e-9));
        }
        centred.transpose() * centred
    }

    fn table(&self, size: usize) -> &[Vec<f64>] {
        let of_count = |&present: &usize| {
            let p = (size..=present).map(|span| span_p(&self.binomials, present, size, span));
            // No set spans fewer ranks than it has samples.
            let unused = std::iter::repeat_n(0.0, size);
            unused.chain(p.take_while(|&p| self.cut.passes(p)).map(|p| self.cut.z(p))).collect()
        };
        self.tables[size].get_or_init(|| self.presence.counts.iter().map(of_count).collect())
    }

    /// Gives the genes that could pass as the set is or with one sample more, and with one less.
    fn candidates(&self, members: &[usize]) -> [Vec<Ends>; 2] {
        let [low, second_low] = two_outermost(&self.low, members, i16::MAX, i16::min, i16::max);
        let [high, second_high] = two_outermost(&self.high, members, i16::MIN, i16::max, i16::min);
        let reach = |size: usize| self.table(size).iter().map(Vec::len).max().unwrap_or(0) as i16;
        let size = members.len();
        let (grown, shrunk) = (reach(size).max(reach(size + 1)), reach(size - 1));
        let mut candidates = [Vec::new(), Vec::new()];
        for (gene, &kind) in self.presence.kinds.iter().enumerate() {
            let ends = Ends {
                gene,
                kind,
                low: [low[gene], second_low[gene]],
                high: [high[gene], second_high[gene]],
            };
            let (low, high) = (ends.low, ends.high);
            // Only a missing value is at both ends at once.
            let least = if low[0] < 0 {
                high[1] - low[1]
            } else {
                (high[0] - low[1]).min(high[1] - low[0])
            };
            if high[0] - low[0] < grown {
                candidates[0].push(ends);
            }
            if least < shrunk {
                candidates[1].push(ends);
            }
        }
        candidates
    }
}

impl GeneTest for Ranks {
    fn passing(
        &self,
        members: &[usize],
        changes: &[Change],
        visit: &mut dyn FnMut(Change, &mut Vec<Scored>),
    ) {
        let ([growing, shrinking], mut passing) = (self.candidates(members), Vec::new());
        for &change in changes {
            let table = self.table(change.size_from(members));
            let mut test = |ends: &Ends, span: i16| {
                if let Some(&z) = table[ends.kind].get(span as usize) {
                    passing.push((ends.gene, z));
                }
            };
            match change {
                Change::None => {
                    for ends in &growing {
                        test(ends, ends.high[0] - ends.low[0]);
                    }
                }
                Change::Add(sample) => {
                    let (low, high) = (&self.low[sample], &self.high[sample]);
                    for ends in &growing {
                        let top = ends.high[0].max(high[ends.gene]);
                        test(ends, top - ends.low[0].min(low[ends.gene]));
                    }
                }
                Change::Remove(sample) => {
                    let (low, high) = (&self.low[sample], &self.high[sample]);
                    let without = |ends: [i16; 2], rank: i16| ends[usize::from(ends[0] == rank)];
                    for ends in &shrinking {
                        let top = without(ends.high, high[ends.gene]);
                        test(ends, top - without(ends.low, low[ends.gene]));
                    }
                }
            }
            visit(change, &mut passing);
            passing.clear();
        }
    }
}

/// Gives for each gene, the outermost rank among the members, and the next.
fn two_outermost(
    ranks: &[Vec<i16>],
    members: &[usize],
    none: i16,
    outer: impl Fn(i16, i16) -> i16,
    inner: impl Fn(i16, i16) -> i16,
) -> [Vec<i16>; 2] {
    let mut first = vec![none; ranks[0].len()];
    let mut second = vec![none; ranks[0].len()];
    for &sample in members {
        for ((first, second), &rank) in first.iter_mut().zip(&mut second).zip(&ranks[sample]) {
            *second = outer(*second, inner(*first, rank));
            *first = outer(*first, rank);
        }
    }
    [first, second]
}

/// Gives the chance that k random samples of n span at most a ranks, for k <= a <= n. As C(a, k) =
/// C(a-1, k-1) a / k, one coefficient serves both terms.
pub fn span_p(binomials: &Binomials, n: usize, k: usize, a: usize) -> f64 {
    (binomials.ln(a - 1, k - 1) - binomials.ln(n, k)).exp() * ((n - a) as f64 + a as f64 / k as f64)
}
