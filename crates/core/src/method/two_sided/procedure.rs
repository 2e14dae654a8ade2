//! The procedures that call genes significant, and what each guarantees.

use std::borrow::Cow;

use super::anova::{Anova, Test};
use super::design::{Design, Hypothesis};
use super::ordering::Ordering;
use super::step_down::{Permutations, holm};
use crate::control::Control;
use crate::error::Result;
use crate::executor::Executor;
use crate::stats::benjamini_hochberg;

/// With fewer ways to label the samples, the permutation test could hardly call a gene.
const LEAST_PARTITIONS: f64 = 1000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Procedure {
    Permutation,
    Holm,
    Bh,
    Sequential,
    Fisher,
    ClusterBh,
}

pub struct TestSettings {
    pub procedure: Procedure,
    pub alpha: f64,
    pub eta: f64,
    pub permutations: usize,
    pub seed: u64,
}

pub struct Calls {
    pub significant: Vec<bool>,
    /// Each gene's adjusted p, from the procedures that give one.
    pub adjusted: Option<Vec<f64>>,
    /// With more than two groups: each gene's adjusted p for each group against the control.
    pub comparisons: Vec<Vec<f64>>,
    /// Whether Holm's bound stood in for permutation in any of those.
    pub has_holm_comparisons: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guarantee {
    /// Strong control of the family-wise error rate.
    StrongFwer,
    /// Strong control of the family-wise error rate, if the noise is normal.
    StrongFwerNormal,
    /// Control of the family-wise error rate only if no gene differs.
    WeakFwer,
    Fdr,
    None,
}

impl Procedure {
    /// Gives the procedure that runs for this hypothesis: Holm's, where there are too few
    /// permutations.
    pub fn for_hypothesis(self, design: &Design, hypothesis: &Hypothesis) -> Self {
        match self {
            Self::Permutation if design.partitions(hypothesis) < LEAST_PARTITIONS => Self::Holm,
            asked => asked,
        }
    }

    pub fn goes_by_list(self) -> bool {
        matches!(self, Self::Sequential | Self::Fisher | Self::ClusterBh)
    }

    pub fn guarantee(self, ordering: Ordering) -> Guarantee {
        match self {
            Self::Permutation => Guarantee::StrongFwer,
            Self::Bh => Guarantee::Fdr,
            Self::Sequential if ordering != Ordering::Squares => Guarantee::WeakFwer,
            Self::Holm | Self::Sequential => Guarantee::StrongFwerNormal,
            Self::Fisher | Self::ClusterBh => Guarantee::None,
        }
    }
}

impl TestSettings {
    pub fn decide(
        &self,
        anova: &Anova,
        lists: &[Vec<usize>],
        executor: Executor,
        control: &Control,
    ) -> Result<Calls> {
        let permuted = self.permuted_tests(anova);
        let has_holm_comparisons = (1..anova.tests.len()).contains(&permuted.len());
        let mut adjusted = self.adjusted_p(anova, &permuted, executor, control)?;
        let mut comparisons = adjusted.split_off(1);
        // The chance of any false gene is shared among the comparisons.
        let sharing = if self.procedure == Procedure::Bh { 1 } else { comparisons.len() };
        for p in comparisons.iter_mut().flatten() {
            *p = (*p * sharing as f64).min(1.0);
        }
        if self.procedure.goes_by_list() {
            let significant = self.by_list(anova.p(), lists);
            return Ok(Calls { significant, adjusted: None, comparisons, has_holm_comparisons });
        }
        let significant = adjusted[0].iter().map(|&p| p <= self.alpha).collect();
        Ok(Calls { significant, adjusted: adjusted.pop(), comparisons, has_holm_comparisons })
    }

    fn permuted_tests(&self, anova: &Anova) -> Vec<usize> {
        let Self { procedure, alpha, permutations, .. } = *self;
        let comparisons = anova.tests.len() - 1;
        let can_share_alpha = comparisons as f64 <= alpha * (permutations + 1) as f64;
        // Missing values would let a group that is not compared leak into a shuffled comparison.
        let can_compare = can_share_alpha && anova.gaps.is_empty();
        let is_permuted = |&at: &usize| {
            let runs = procedure.for_hypothesis(&anova.design, &anova.tests[at].hypothesis);
            runs == Procedure::Permutation && (at == 0 || can_compare)
        };
        (0..=comparisons).filter(is_permuted).collect()
    }

    /// Gives every gene's adjusted p for each test. Holm's stands in where the procedure has none.
    fn adjusted_p(
        &self,
        anova: &Anova,
        permuted: &[usize],
        executor: Executor,
        control: &Control,
    ) -> Result<Vec<Vec<f64>>> {
        let Self { procedure, eta, permutations, seed, .. } = *self;
        let units = Permutations { anova: Cow::Borrowed(anova), eta, seed };
        let mut by_permutation = units.adjusted_p(permuted, permutations, executor, control)?;
        let adjusted = |(at, test)| match permuted.binary_search(&at) {
            Ok(place) => std::mem::take(&mut by_permutation[place]),
            Err(_) if procedure == Procedure::Bh => weighted_bh(test, eta),
            Err(_) => holm(test, eta),
        };
        Ok(anova.tests.iter().enumerate().map(adjusted).collect())
    }

    fn by_list(&self, p: &[f64], lists: &[Vec<usize>]) -> Vec<bool> {
        let mut significant = vec![false; p.len()];
        let level = self.alpha / lists.len() as f64;
        for list in lists {
            let p: Vec<f64> = list.iter().map(|&gene| p[gene]).collect();
            if self.procedure == Procedure::ClusterBh {
                for (&gene, q) in list.iter().zip(benjamini_hochberg(&p)) {
                    significant[gene] = q <= self.alpha;
                }
                continue;
            }
            // Fisher's combination of a gene's p with the next one's.
            let pooled = |at: usize| {
                let product = p[at] * p.get(at + 1)?;
                Some(product * (1.0 - product.max(1e-300).ln()))
            };
            let pools = self.procedure == Procedure::Fisher;
            let passes =
                |&at: &usize| p[at] <= level || pools && pooled(at).is_some_and(|p| p <= level);
            for at in (0..list.len()).take_while(passes) {
                significant[list[at]] = true;
            }
        }
        significant
    }
}

fn weighted_bh(test: &Test, eta: f64) -> Vec<f64> {
    benjamini_hochberg(&test.weighted_p(&test.weights(eta)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_tested_as_each_procedure_says() {
        let (p, lists) = ([0.02, 0.1, 0.001, 0.03, 0.04], [vec![0, 1, 2], vec![3, 4]]);
        let passed = |procedure| {
            let rule = TestSettings { procedure, alpha: 0.05, eta: 1.0, permutations: 0, seed: 0 };
            rule.by_list(&p, &lists).into_iter().map(u8::from).collect::<Vec<_>>()
        };
        assert_eq!(passed(Procedure::Sequential), [1, 0, 0, 0, 0]);
        assert_eq!(passed(Procedure::Fisher), [1, 1, 1, 1, 0]);
        assert_eq!(passed(Procedure::ClusterBh), [1, 0, 1, 1, 1]);
    }
}
