//! The linear model of every gene: the groups, on top of the blocks and covariates.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use statrs::function::factorial::ln_factorial;

use super::nuisance::Nuisance;
use crate::stats::f_test_p;

#[derive(Clone, Serialize, Deserialize)]
pub struct Design {
    /// Each sample's group, from 0.
    pub groups: Vec<usize>,
    pub control: usize,
    /// The groups but the control.
    pub compared: Vec<usize>,
    pub nuisance: Nuisance,
    /// Samples by compared groups: an orthonormal basis of what the groups add to the nuisance.
    basis: DMatrix<f64>,
    /// Samples by compared groups: a gene times this gives its changes against the control.
    contrasts: DMatrix<f64>,
}

#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// The blocks and the covariates could explain this group's difference from the others.
    Confounded(usize),
    /// The model fits any values exactly.
    NoResiduals,
}

/// What is tested of each gene.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hypothesis {
    /// Orthonormal directions, samples by degrees of freedom. If the hypothesis is true, a gene has
    /// only noise in these.
    pub directions: DMatrix<f64>,
    /// If the hypothesis is true, the samples of a stratum could swap their labels.
    strata: Vec<Vec<usize>>,
}

impl Design {
    pub fn new(groups: Vec<usize>, control: usize, nuisance: Nuisance) -> Result<Self, Flaw> {
        let count = groups.iter().max().map_or(0, |last| last + 1);
        let compared = Vec::from_iter((0..count).filter(|&group| group != control));
        let indicators = DMatrix::from_fn(groups.len(), compared.len(), |sample, at| {
            f64::from(groups[sample] == compared[at])
        });
        let mut basis = Vec::new();
        for (indicator, &group) in indicators.column_iter().zip(&compared) {
            let direction = nuisance.orthogonal_direction(indicator.into_owned(), &basis);
            basis.push(direction.ok_or(Flaw::Confounded(group))?);
        }
        if nuisance.dimension() + compared.len() >= nuisance.samples().count() {
            return Err(Flaw::NoResiduals);
        }
        // With the indicators' own parts as Q R, the least-squares changes of y are R⁻¹ Q' y.
        let basis = DMatrix::from_columns(&basis);
        let triangle = basis.tr_mul(&indicators);
        let solved = triangle.solve_upper_triangular(&basis.transpose());
        let contrasts = solved.expect("each group has a part of its own").transpose();
        Ok(Self { groups, control, compared, nuisance, basis, contrasts })
    }

    /// Gives the model of a gene that is `missing` in some samples. There is none if a group is left
    /// with under two values, or if the model then has a flaw.
    pub(super) fn without(&self, missing: &[usize]) -> Option<Self> {
        let nuisance = self.nuisance.without(missing);
        let mut sizes = vec![0; self.compared.len() + 1];
        nuisance.samples().for_each(|sample| sizes[self.groups[sample]] += 1);
        if sizes.iter().any(|&size| size < 2) {
            return None;
        }
        Self::new(self.groups.clone(), self.control, nuisance).ok()
    }

    pub fn residual_freedom(&self) -> usize {
        self.nuisance.samples().count() - self.nuisance.dimension() - self.compared.len()
    }

    /// Gives each gene's change against the control, genes by compared groups.
    pub fn changes(&self, logs: &DMatrix<f64>) -> DMatrix<f64> {
        logs * &self.contrasts
    }

    /// Gives the standard error of each compared group's change, where the noise has variance 1.
    pub(super) fn unit_errors(&self) -> Vec<f64> {
        self.contrasts.column_iter().map(|contrast| contrast.norm()).collect()
    }

    /// Gives for each gene, the chance that it fits so much better than in a `smaller` design.
    pub fn p_against(&self, smaller: &Self, genes: &DMatrix<f64>) -> Vec<f64> {
        let (freedom, before) = (self.residual_freedom(), smaller.residual_freedom());
        if freedom >= before {
            return Vec::new();
        }
        let p = |(residual, other): (f64, f64)| {
            f_test_p((1.0 - residual / other).max(0.0), (before - freedom) as f64, freedom as f64)
        };
        self.residuals(genes).into_iter().zip(smaller.residuals(genes)).map(p).collect()
    }

    /// Gives each gene's residual sum of squares.
    fn residuals(&self, genes: &DMatrix<f64>) -> Vec<f64> {
        let mut left = genes.clone();
        self.nuisance.remove_from_rows(&mut left);
        left -= &left * &self.basis * self.basis.transpose();
        left.row_iter().map(|row| row.norm_squared()).collect()
    }

    /// Lists the hypothesis that all groups are alike, and with more than two also that each is
    /// like the control.
    pub fn hypotheses(&self) -> Vec<Hypothesis> {
        let strata = self.nuisance.blocks.clone();
        let mut hypotheses = vec![Hypothesis { directions: self.basis.clone(), strata }];
        if self.compared.len() > 1 {
            hypotheses.extend((0..self.compared.len()).map(|at| self.comparison(at)));
        }
        hypotheses
    }

    fn comparison(&self, at: usize) -> Hypothesis {
        let is_in_pair =
            |&sample: &usize| [self.control, self.compared[at]].contains(&self.groups[sample]);
        let stratum = |block: &Vec<usize>| block.iter().copied().filter(is_in_pair).collect();
        Hypothesis {
            directions: self.contrasts.columns(at, 1).normalize(),
            strata: self.nuisance.blocks.iter().map(stratum).collect(),
        }
    }

    /// Counts the ways to label the samples of each stratum anew. Groups with as many samples as
    /// each other in every stratum could swap names, which changes nothing.
    pub fn partitions(&self, hypothesis: &Hypothesis) -> f64 {
        let ln = |count: usize| ln_factorial(count as u64);
        let mut ways = 0.0;
        let mut sizes = BTreeMap::<usize, Vec<usize>>::new();
        for (at, stratum) in hypothesis.strata.iter().enumerate() {
            ways += ln(stratum.len());
            for &sample in stratum {
                let of_group = sizes.entry(self.groups[sample]);
                of_group.or_insert_with(|| vec![0; hypothesis.strata.len()])[at] += 1;
            }
        }
        let mut sizes = Vec::from_iter(sizes.into_values());
        sizes.sort_unstable();
        ways -= sizes.iter().flatten().map(|&size| ln(size)).sum::<f64>();
        ways -= sizes.chunk_by(|a, b| a == b).map(|equal| ln(equal.len())).sum::<f64>();
        ways.exp().round()
    }

    /// Gives the hypothesis's directions after the samples have swapped labels within their strata.
    pub fn shuffled(&self, hypothesis: &Hypothesis, random: &mut impl Rng) -> DMatrix<f64> {
        let tested = &hypothesis.directions;
        let mut sources = Vec::from_iter(0..self.groups.len());
        for stratum in &hypothesis.strata {
            let mut drawn = stratum.clone();
            drawn.shuffle(random);
            for (&sample, source) in stratum.iter().zip(drawn) {
                sources[sample] = source;
            }
        }
        let mut shuffled = tested.select_rows(&sources);
        if !self.nuisance.has_covariates() {
            return shuffled;
        }
        // Shuffled labels go with the covariates, and the groups that are not tested, by chance.
        shuffled -= &self.basis * self.basis.tr_mul(&shuffled) - tested * tested.tr_mul(&shuffled);
        let mut directions = Vec::new();
        for column in shuffled.column_iter() {
            let direction = self.nuisance.orthogonal_direction(column.into_owned(), &directions);
            directions.push(direction.unwrap_or_else(|| DVector::zeros(sources.len())));
        }
        DMatrix::from_columns(&directions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digits(text: &str) -> Vec<usize> {
        text.bytes().map(|digit| usize::from(digit - b'0')).collect()
    }

    fn design(groups: &str, blocks: &str) -> Result<Design, Flaw> {
        Design::new(digits(groups), 0, Nuisance::of_blocks(&digits(blocks)))
    }

    #[test]
    fn partitions_keep_within_blocks_and_do_not_tell_equal_groups_apart() {
        let partitions = |groups, blocks| {
            let design = design(groups, blocks).unwrap();
            Vec::from_iter(design.hypotheses().iter().map(|tested| design.partitions(tested)))
        };
        assert_eq!(partitions("111000", "000000"), [10.0]);
        assert_eq!(partitions("2211000", "0000000"), [105.0, 10.0, 10.0]);
        assert_eq!(partitions("01010101", "00112233"), [8.0]);
        assert_eq!(partitions("001011", "000111"), [9.0]);
    }

    #[test]
    fn groups_that_cannot_be_told_from_the_blocks_are_a_flaw() {
        assert_eq!(design("0011", "0011").err(), Some(Flaw::Confounded(1)));
        assert_eq!(design("010122", "001122").err(), Some(Flaw::Confounded(2)));
        assert_eq!(design("0101", "0012").err(), Some(Flaw::NoResiduals));
    }
}
