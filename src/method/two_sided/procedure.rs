//! The procedures that call genes significant, and what each guarantees.

use super::anova::Anova;
use super::ordering::Ordering;
use super::step_down::{by_permutation, holm};
use crate::control::Control;
use crate::error::Result;
use crate::executor::Executor;
use crate::stats::benjamini_hochberg;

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
    /// From the procedures that give one.
    pub adjusted: Option<Vec<f64>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guarantee {
    /// Strong control of the family-wise error rate.
    StrongFwer,
    /// The same, if the noise is normal.
    StrongFwerNormal,
    /// The same, only if no gene differs.
    WeakFwer,
    Fdr,
    None,
}

impl Procedure {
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
        let weights = anova.weights(self.eta);
        let adjusted = match self.procedure {
            Procedure::Permutation => {
                by_permutation(anova, &weights, self.permutations, self.seed, executor, control)?
            }
            Procedure::Holm => holm(anova, &weights),
            Procedure::Bh => benjamini_hochberg(&anova.weighted_p(&weights)),
            Procedure::Sequential | Procedure::Fisher | Procedure::ClusterBh => {
                return Ok(Calls { significant: self.by_list(&anova.p, lists), adjusted: None });
            }
        };
        let significant = adjusted.iter().map(|&p| p <= self.alpha).collect();
        Ok(Calls { significant, adjusted: Some(adjusted) })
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
