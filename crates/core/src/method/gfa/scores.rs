//! The conditionals of the scores X, dense and sparse.

use nalgebra::DMatrix;

use super::data::Pattern;
use super::grid::product;
use super::information::Information;
use super::mode::{Mode, draw_normal};
use super::overlaps::Overlaps;
use super::random::{Random, Slabs};
use super::steps::replace;

impl Mode<'_> {
    /// Draws each sample's K scores together. If `noise` gives only 0, they become their means.
    /// With W the D x K loadings, over the features that the sample has:
    ///
    /// ```text
    /// x ~ N(P^-1 W' tau (y - offset), P^-1)      P = I + W' tau W, K x K
    /// ```
    ///
    /// It solves for the change, P^-1 (W' tau e - x), so that rounding in P does not bias them.
    pub fn draw_dense_scores(&mut self, mut noise: impl FnMut() -> f64) {
        let isa = self.layout.isa;
        let (count, information) = (self.factors.len(), Information::of(self));
        let sums = self.residual.along(isa, &self.weighted_loadings());
        let mut changes = vec![vec![0.0; self.layout.samples]; count];
        for (Pattern { samples, .. }, precision) in
            self.layout.patterns.iter().zip(information.precisions())
        {
            let pull = |k: usize, at: usize| {
                f64::from(sums[k][samples[at]]) - f64::from(self.factors[k].x[samples[at]])
            };
            let pulls = DMatrix::from_fn(count, samples.len(), pull);
            let drawn = draw_normal(isa, &precision, pulls, &mut noise);
            for (k, changes) in changes.iter_mut().enumerate() {
                for (at, &sample) in samples.iter().enumerate() {
                    changes[sample] = drawn[(k, at)] as f32;
                }
            }
        }
        for (factor, change) in self.factors.iter_mut().zip(&changes) {
            isa.add_scaled(&mut factor.x, 1.0, change);
        }
        let ws: Vec<&[f32]> = self.factors.iter().map(|factor| &factor.w[..]).collect();
        self.residual.subtract(isa, &changes, &ws, self.layout.mask.as_ref());
    }

    /// Gives the conditional covariance of dense scores, for each pattern of missing cells.
    pub fn score_covariances(&self) -> Vec<DMatrix<f64>> {
        Information::of(self).precisions().map(|precision| precision.inverse()).collect()
    }

    /// Draws one component's scores at a time, each on or off by itself with the prior probability
    /// rho. If on, a score is one of [`Slabs`], with prior precision beta, information the sum of
    /// tau w^2 and pull that of tau w e, over the sample's observed features.
    pub fn draw_sparse_scores(&mut self, random: &mut Random) {
        let isa = self.layout.isa;
        let (layout, size) = (self.layout, Overlaps::batch_size(self.layout, self.factors.len()));
        let weighted = self.weighted_loadings();
        for (batch, weighted) in self.factors.chunks_mut(size).zip(weighted.chunks(size)) {
            let ws: Vec<Vec<f32>> = batch.iter().map(|factor| factor.w.clone()).collect();
            let overlaps = Overlaps::along(layout, &ws, weighted);
            let mut changes = Vec::new();
            for (factor, mut pulls) in batch.iter_mut().zip(self.residual.along(isa, weighted)) {
                overlaps.allow_for(isa, &changes, &mut pulls);
                let information = overlaps.diagonal(changes.len());
                let slabs = Slabs::new(&factor.beta, &information, &pulls, &factor.x);
                let mut drawn = vec![0.0; pulls.len()];
                for sample in 0..pulls.len() {
                    slabs.draw_together(sample..sample + 1, factor.rho, &mut drawn, random);
                }
                changes.push(replace(&mut factor.x, drawn));
            }
            self.residual.subtract(isa, &changes, &ws, layout.mask.as_ref());
        }
    }

    fn weighted_loadings(&self) -> Vec<Vec<f32>> {
        self.factors.iter().map(|factor| product(&self.tau, &factor.w)).collect()
    }
}
