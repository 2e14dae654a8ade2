//! Each gene's one-way ANOVA, and the weighted step-down permutation test of all genes.
//!
//! The step-down is that of Westfall and Young (1993), with the weights of Westfall, Kropf and
//! Finos (2004). A weight depends on its gene's values but not on the labels, so it costs no level.

use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::DMatrix;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use statrs::function::factorial::ln_factorial;

use crate::control::Control;
use crate::error::Result;
use crate::stats::{anova_p, mean, random_stream, rising};

/// Steps in the table of bounds on p.
const BOUNDS: usize = 512;

/// Each sample's group, from 0.
#[derive(Clone)]
pub struct Design {
    pub groups: Vec<usize>,
    pub sizes: Vec<usize>,
}

pub struct Anova<'a> {
    /// Genes by samples. Each row sums to 0, and none is all 0.
    pub z: &'a DMatrix<f64>,
    pub design: &'a Design,
    /// Each gene's sum of squares, and the share of it that lies between the groups.
    pub squares: Vec<f64>,
    pub explained: Vec<f64>,
    pub p: Vec<f64>,
}

impl Design {
    pub fn new(groups: Vec<usize>, count: usize) -> Self {
        let mut sizes = vec![0; count];
        groups.iter().for_each(|&group| sizes[group] += 1);
        Self { groups, sizes }
    }

    /// The ways to part the samples into groups of these sizes. Swapping equal groups changes nothing.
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
    pub fn means(&self, z: &DMatrix<f64>) -> DMatrix<f64> {
        let (genes, mut means) = (z.nrows(), DMatrix::zeros(z.nrows(), self.sizes.len()));
        for (sample, &group) in z.as_slice().chunks_exact(genes).zip(&self.groups) {
            let share = 1.0 / self.sizes[group] as f64;
            means.as_mut_slice()[group * genes..][..genes]
                .iter_mut()
                .zip(sample)
                .for_each(|(mean, z)| *mean += share * z);
        }
        means
    }

    fn explained(&self, z: &DMatrix<f64>, squares: &[f64]) -> Vec<f64> {
        let mut between = vec![0.0; squares.len()];
        for (means, &size) in self.means(z).as_slice().chunks_exact(z.nrows()).zip(&self.sizes) {
            between.iter_mut().zip(means).for_each(|(sum, mean)| *sum += size as f64 * mean * mean);
        }
        between.iter().zip(squares).map(|(between, all)| (between / all).min(1.0)).collect()
    }

    fn p(&self, explained: f64) -> f64 {
        anova_p(explained, self.groups.len(), self.sizes.len())
    }
}

impl<'a> Anova<'a> {
    pub fn of(z: &'a DMatrix<f64>, design: &'a Design) -> Self {
        let squares: Vec<f64> = z.row_iter().map(|row| row.norm_squared()).collect();
        let explained = design.explained(z, &squares);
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

    /// Each gene's adjusted p. Each permutation has its own random stream, and only counts are added.
    pub fn step_down(
        &self,
        weights: &[f64],
        permutations: usize,
        seed: u64,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let q = self.weighted_p(weights);
        let order = rising(&q);
        let bounds: Vec<f64> =
            (0..=BOUNDS).map(|step| self.design.p((step + 1) as f64 / BOUNDS as f64)).collect();
        let (done, none) = (AtomicUsize::new(0), || vec![0u32; q.len()]);
        let permute = |mut counts: Vec<u32>, number: usize| -> Result<Vec<u32>> {
            let done = done.fetch_add(1, Ordering::Relaxed);
            control.report(done as f64 / permutations as f64, "permuting the labels")?;
            let mut design = self.design.clone();
            design.groups.shuffle(&mut random_stream(seed, 0, number));
            let (explained, mut least) = (design.explained(self.z, &self.squares), f64::INFINITY);
            for &gene in order.iter().rev() {
                // An exact p is slow, and matters only where it could be the least so far.
                if bounds[(explained[gene] * BOUNDS as f64) as usize] < least * weights[gene] {
                    least = least.min(design.p(explained[gene]) / weights[gene]);
                }
                counts[gene] += u32::from(least <= q[gene] * (1.0 + 1e-9));
            }
            Ok(counts)
        };
        let add = |a: Vec<u32>, b: Vec<u32>| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect());
        let counts =
            (0..permutations).into_par_iter().try_fold(none, permute).try_reduce(none, add)?;
        Ok(never_falling(&order, |gene| f64::from(counts[gene] + 1) / (permutations + 1) as f64))
    }

    /// Each gene's adjusted p by Holm's weighted step-down.
    pub fn holm(&self, weights: &[f64]) -> Vec<f64> {
        let q = self.weighted_p(weights);
        let (order, mut bound, mut remaining) = (rising(&q), vec![0.0; q.len()], 0.0);
        for &gene in order.iter().rev() {
            remaining += weights[gene];
            bound[gene] = (q[gene] * remaining).min(1.0);
        }
        never_falling(&order, |gene| bound[gene])
    }
}

/// The running maximum along `order`, for each gene.
fn never_falling(order: &[usize], value: impl Fn(usize) -> f64) -> Vec<f64> {
    let (mut raised, mut most) = (vec![0.0; order.len()], 0f64);
    for &gene in order {
        most = most.max(value(gene));
        raised[gene] = most;
    }
    raised
}
