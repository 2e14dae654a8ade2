//! The conditional precision of a sample's dense scores: P = I + W' tau W, over the features that
//! it has.
//!
//! Few cells are missing as a rule, so P is that of all features, less its gaps' share. The sums
//! are in f64, since one feature that a sample lacks may outweigh all that it has.

use nalgebra::{Cholesky, DMatrix, Dyn};

use super::data::{Layout, Pattern};
use super::mode::{Mode, factorised};
use crate::kernel::{RowMajor, padded_for_gram};

pub struct Information<'a> {
    layout: &'a Layout,
    count: usize,
    padded: usize,
    /// sqrt(tau) w, feature by feature.
    loadings: Vec<f32>,
    /// W' tau W of all features, by columns. Only the lower triangle is whole.
    whole: Vec<f64>,
}

impl<'a> Information<'a> {
    pub fn of(mode: &Mode<'a>) -> Self {
        let (layout, count) = (mode.layout, mode.factors.len());
        let padded = padded_for_gram(count);
        let mut loadings = vec![0.0; layout.features() * padded];
        for (d, (row, tau)) in loadings.chunks_exact_mut(padded).zip(&mode.tau).enumerate() {
            let root = tau.sqrt();
            row.iter_mut()
                .zip(&mode.factors)
                .for_each(|(entry, factor)| *entry = root * factor.w[d]);
        }
        let mut information = Self { layout, count, padded, loadings, whole: Vec::new() };
        information.whole = information.of_features(&Vec::from_iter(0..layout.features() as u32));
        information
    }

    /// Gives the Cholesky factor of P for each pattern of missing cells.
    pub fn precisions(&self) -> impl Iterator<Item = Cholesky<f64, Dyn>> {
        self.layout.patterns.iter().map(|pattern| {
            let sums = self.of_pattern(pattern);
            factorised(DMatrix::from_fn(self.count, self.count, |j, k| {
                sums[j.min(k) * self.padded + j.max(k)] + f64::from(j == k)
            }))
        })
    }

    fn of_pattern(&self, Pattern { gaps, .. }: &Pattern) -> Vec<f64> {
        if 2 * gaps.len() <= self.layout.features() {
            let lost = self.of_features(gaps);
            return self.whole.iter().zip(lost).map(|(whole, lost)| whole - lost).collect();
        }
        let mut gaps = gaps.iter().peekable();
        let observed = (0..self.layout.features() as u32).filter(|d| gaps.next_if_eq(&d).is_none());
        self.of_features(&Vec::from_iter(observed))
    }

    fn of_features(&self, features: &[u32]) -> Vec<f64> {
        let loadings = RowMajor { cells: &self.loadings, columns: self.padded };
        self.layout.isa.gram_of_rows(loadings, self.count, features)
    }
}
