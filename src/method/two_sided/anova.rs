//! Each gene's one-way ANOVA, and its weight (Westfall, Kropf and Finos 2004).
//!
//! A weight depends on its gene's values but not on the labels, so it costs no level.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use statrs::function::factorial::ln_factorial;

use crate::stats::{anova_p, mean};

/// Each sample's group, from 0.
#[derive(Clone, Serialize, Deserialize)]
pub struct Design {
    pub groups: Vec<usize>,
    pub sizes: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Anova {
    /// Genes by samples. Each row sums to 0, and none is all 0.
    pub z: DMatrix<f64>,
    pub design: Design,
    /// Each gene's sum of squares, and the share of it that lies between the groups.
    pub squares: Vec<f64>,
    pub explained: Vec<f64>,
    pub p: Vec<f64>,
}

impl Design {
    pub fn new(groups: Vec<usize>, count: usize) -> Self {
        let mut sizes = vec![0; count];
        for &group in &groups {
            sizes[group] += 1;
        }
        Self { groups, sizes }
    }

    /// The ways to part the samples into groups of these sizes. Swapping equal groups changes
    /// nothing.
    pub fn partitions(&self) -> f64 {
        let mut sizes = self.sizes.clone();
        sizes.sort_unstable();
        let ln = |count: usize| ln_factorial(count as u64);
        let alike: f64 = sizes
            .chunk_by(|a, b| a == b)
            .map(|equal| ln(equal.len()) + equal.len() as f64 * ln(equal[0]))
            .sum();
        (ln(self.groups.len()) - alike).exp().round()
    }

    /// Genes by groups.
    fn means(&self, z: &DMatrix<f64>) -> DMatrix<f64> {
        let genes = z.nrows();
        let mut means = DMatrix::zeros(genes, self.sizes.len());
        for (sample, &group) in z.as_slice().chunks_exact(genes).zip(&self.groups) {
            let share = 1.0 / self.sizes[group] as f64;
            means.as_mut_slice()[group * genes..][..genes]
                .iter_mut()
                .zip(sample)
                .for_each(|(mean, z)| *mean += share * z);
        }
        means
    }

    /// For each gene: every other group's mean, less that of the `control`.
    pub fn differences(&self, z: &DMatrix<f64>, control: usize) -> Vec<Vec<f64>> {
        let means = self.means(z);
        let others = (0..self.sizes.len()).filter(|&group| group != control);
        let of_gene = |gene| {
            others.clone().map(|group| means[(gene, group)] - means[(gene, control)]).collect()
        };
        (0..z.nrows()).map(of_gene).collect()
    }

    pub(super) fn explained(&self, z: &DMatrix<f64>, squares: &[f64]) -> Vec<f64> {
        let mut between = vec![0.0; squares.len()];
        for (means, &size) in self.means(z).as_slice().chunks_exact(z.nrows()).zip(&self.sizes) {
            between.iter_mut().zip(means).for_each(|(sum, mean)| *sum += size as f64 * mean * mean);
        }
        between.iter().zip(squares).map(|(between, all)| (between / all).min(1.0)).collect()
    }

    pub(super) fn p(&self, explained: f64) -> f64 {
        anova_p(explained, self.groups.len(), self.sizes.len())
    }
}

impl Anova {
    pub fn of(z: DMatrix<f64>, design: Design) -> Self {
        let squares: Vec<f64> = z.row_iter().map(|row| row.norm_squared()).collect();
        let explained = design.explained(&z, &squares);
        let p = explained.iter().map(|&share| design.p(share)).collect();
        Self { z, design, squares, explained, p }
    }

    pub fn f(&self, gene: usize) -> f64 {
        let (samples, groups, share) =
            (self.design.groups.len(), self.design.sizes.len(), self.explained[gene]);
        share / (groups - 1) as f64 / ((1.0 - share) / (samples - groups) as f64)
    }

    /// The sums of squares to the power `eta`, scaled to a mean of 1.
    pub fn weights(&self, eta: f64) -> Vec<f64> {
        let largest = self.squares.iter().copied().fold(0.0, f64::max);
        let weights: Vec<f64> =
            self.squares.iter().map(|squares| (squares / largest).powf(eta).max(1e-200)).collect();
        let mean = mean(&weights);
        weights.iter().map(|weight| weight / mean).collect()
    }

    pub fn weighted_p(&self, weights: &[f64]) -> Vec<f64> {
        self.p.iter().zip(weights).map(|(p, weight)| p / weight).collect()
    }
}
