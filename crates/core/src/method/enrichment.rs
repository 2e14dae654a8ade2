//! Which terms a list of genes holds more of than chance would give it, by the hypergeometric tail.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::RangeInclusive;

use crate::stats::{Binomials, benjamini_hochberg};

/// The terms that are tested among a universe of genes.
pub struct TermIndex {
    /// The number of genes in the universe.
    pub universe: usize,
    /// The terms of an allowed size.
    pub tested: Vec<usize>,
    term_sizes: Vec<usize>,
    /// The tested terms of each gene.
    terms_of: Vec<Vec<usize>>,
    binomials: Binomials,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Correction {
    /// The false discovery rate of Benjamini and Hochberg (1995).
    Bh,
    Bonferroni,
}

/// The tests of one list.
pub struct ListTests {
    /// The number of the list's genes that are in the universe.
    pub size: usize,
    pub terms: Vec<TermTest>,
}

pub struct TermTest {
    pub term: usize,
    pub term_size: usize,
    /// One row for each gene that list and term share.
    pub shared: Vec<usize>,
    pub fold: f64,
    pub p: f64,
    pub q: f64,
}

impl TermIndex {
    /// `direct` has each gene's own terms. A gene counts for their ancestors too.
    pub fn new(
        genes: &BTreeSet<usize>,
        direct: &[Vec<usize>],
        parents: &[Vec<usize>],
        allowed_sizes: RangeInclusive<usize>,
    ) -> Self {
        let mut term_sizes = vec![0; parents.len()];
        propagate(genes, direct, parents, |_, term| term_sizes[term] += 1);
        let is_tested = |&term: &usize| allowed_sizes.contains(&term_sizes[term]);
        let mut terms_of = vec![Vec::new(); direct.len()];
        propagate(genes, direct, parents, |gene, term| {
            if is_tested(&term) {
                terms_of[gene].push(term);
            }
        });
        let tested = (0..parents.len()).filter(is_tested).collect();
        let binomials = Binomials::up_to(genes.len());
        Self { universe: genes.len(), tested, term_sizes, terms_of, binomials }
    }

    /// `list` has rows of a matrix, each with its gene. Rows of one gene count once.
    pub fn test(
        &self,
        list: impl Iterator<Item = (usize, usize)>,
        correction: Correction,
    ) -> ListTests {
        let mut seen = HashSet::new();
        let mut rows_with = BTreeMap::<usize, Vec<usize>>::new();
        for (row, gene) in list.filter(|&(_, gene)| seen.insert(gene)) {
            for &term in &self.terms_of[gene] {
                rows_with.entry(term).or_default().push(row);
            }
        }
        let size = seen.len();
        let test = |&term: &usize| {
            let shared = rows_with.remove(&term).unwrap_or_default();
            let term_size = self.term_sizes[term];
            let p =
                self.binomials.hypergeometric_tail(self.universe, term_size, size, shared.len());
            let fold = (shared.len() * self.universe) as f64 / (size * term_size) as f64;
            let q = (p * self.tested.len() as f64).min(1.0);
            TermTest { term, term_size, shared, fold, p, q }
        };
        let mut terms: Vec<TermTest> = self.tested.iter().map(test).collect();
        if correction == Correction::Bh {
            let p: Vec<f64> = terms.iter().map(|test| test.p).collect();
            for (test, q) in terms.iter_mut().zip(benjamini_hochberg(&p)) {
                test.q = q;
            }
        }
        ListTests { size, terms }
    }
}

/// Shows `visit` each gene with each of its terms and their ancestors, once.
fn propagate(
    genes: &BTreeSet<usize>,
    direct: &[Vec<usize>],
    parents: &[Vec<usize>],
    mut visit: impl FnMut(usize, usize),
) {
    let mut last_gene = vec![None; parents.len()];
    for &gene in genes {
        let mut waiting = direct[gene].clone();
        while let Some(term) = waiting.pop() {
            if last_gene[term].replace(gene) != Some(gene) {
                visit(gene, term);
                waiting.extend(&parents[term]);
            }
        }
    }
}
