//! The procedures that call genes significant, and what each guarantees.

use super::anova::Anova;
use super::ordering::Ordering;
use crate::control::Control;
use crate::error::Result;
use crate::stats::benjamini_hochberg;

pub const PROCEDURES: [(&str, Procedure); 6] = [
    ("permutation", Procedure::Permutation),
    ("holm", Procedure::Holm),
    ("bh", Procedure::Bh),
    ("sequential", Procedure::Sequential),
    ("fisher", Procedure::Fisher),
    ("cluster-bh", Procedure::ClusterBh),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Procedure {
    Permutation,
    Holm,
    Bh,
    Sequential,
    Fisher,
    ClusterBh,
}

pub struct Rule {
    pub procedure: Procedure,
    pub alpha: f64,
    pub eta: f64,
    pub permutations: usize,
    pub seed: u64,
}

pub struct Verdict {
    pub significant: Vec<bool>,
    /// From the procedures that give one.
    pub adjusted: Option<Vec<f64>>,
}

pub struct Guarantee {
    pub name: &'static str,
    pub meaning: String,
    /// Whether it bounds the errors when some genes do differ.
    pub protects: bool,
}

impl Rule {
    pub fn decide(
        &self,
        anova: &Anova,
        lists: &[Vec<usize>],
        control: &Control,
    ) -> Result<Verdict> {
        let weights = anova.weights(self.eta);
        let adjusted = match self.procedure {
            Procedure::Permutation => {
                anova.step_down(&weights, self.permutations, self.seed, control)?
            }
            Procedure::Holm => anova.holm(&weights),
            Procedure::Bh => benjamini_hochberg(&anova.weighted_p(&weights)),
            _ => return Ok(Verdict { significant: self.by_list(&anova.p, lists), adjusted: None }),
        };
        let significant = adjusted.iter().map(|&p| p <= self.alpha).collect();
        Ok(Verdict { significant, adjusted: Some(adjusted) })
    }

    pub fn guarantee(&self, ordering: Ordering) -> Guarantee {
        let alpha = self.alpha;
        let any_false = format!("the chance of any false gene is at most {alpha}");
        let (name, meaning) = match self.procedure {
            Procedure::Permutation => (
                "strong-fwer",
                format!("{any_false}, if the samples are neither paired nor in batches"),
            ),
            Procedure::Bh => (
                "fdr",
                format!(
                    "the expected share of false genes is at most {alpha}, if genes are independent"
                ),
            ),
            Procedure::Sequential if ordering != Ordering::Squares => {
                ("weak-fwer", format!("{any_false} only if no gene at all differs"))
            }
            Procedure::Holm | Procedure::Sequential => (
                "strong-fwer-normal",
                format!("{any_false}, if the noise is normal and alike in all groups"),
            ),
            Procedure::Fisher | Procedure::ClusterBh => {
                ("none", "nothing bounds the false genes".to_owned())
            }
        };
        Guarantee { name, meaning, protects: !["weak-fwer", "none"].contains(&name) }
    }

    fn by_list(&self, p: &[f64], lists: &[Vec<usize>]) -> Vec<bool> {
        let (mut significant, level) = (vec![false; p.len()], self.alpha / lists.len() as f64);
        for list in lists {
            let p: Vec<f64> = list.iter().map(|&gene| p[gene]).collect();
            let pooled = |at: usize| {
                p.get(at + 1).map(|next| p[at] * next).map(|t| t * (1.0 - t.max(1e-300).ln()))
            };
            let passes = |&at: &usize| {
                p[at] <= level
                    || self.procedure == Procedure::Fisher && pooled(at).is_some_and(|p| p <= level)
            };
            if self.procedure == Procedure::ClusterBh {
                list.iter()
                    .zip(benjamini_hochberg(&p))
                    .for_each(|(&gene, q)| significant[gene] = q <= self.alpha);
            } else {
                (0..list.len()).take_while(passes).for_each(|at| significant[list[at]] = true);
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
            let rule = Rule { procedure, alpha: 0.05, eta: 1.0, permutations: 0, seed: 0 };
            rule.by_list(&p, &lists).into_iter().map(u8::from).collect::<Vec<_>>()
        };
        assert_eq!(passed(Procedure::Sequential), [1, 0, 0, 0, 0]);
        assert_eq!(passed(Procedure::Fisher), [1, 1, 1, 1, 0]);
        assert_eq!(passed(Procedure::ClusterBh), [1, 0, 1, 1, 1]);
    }
}
