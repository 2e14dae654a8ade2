//! The conditionals of the scores X, dense and sparse.

use nalgebra::{Cholesky, DMatrix, Dyn};

use super::grid::{add_scaled, dot, product};
use super::mode::{Mode, draw_normal, factorised, gram};
use super::random::{Random, Slab};
use super::steps::{replace, slabs};

impl Mode<'_> {
    /// Draws each sample's scores together. With no `noise`, they become their means.
    ///
    /// It solves for the change, P^-1 (W' tau e - x), so that rounding in P does not bias them.
    pub fn draw_dense_scores(&mut self, mut noise: impl FnMut() -> f64) {
        let (count, weighted) = (self.factors.len(), self.weighted_loadings());
        let sums = self.residual.along(&weighted);
        let mut changes = vec![vec![0.0; self.layout.samples]; count];
        for samples in &self.layout.patterns {
            let pull = |k: usize, at: usize| {
                f64::from(sums[k][samples[at]]) - f64::from(self.factors[k].x[samples[at]])
            };
            let pulls = DMatrix::from_fn(count, samples.len(), pull);
            let drawn =
                draw_normal(&self.score_precision(&weighted, samples[0]), pulls, &mut noise);
            for (k, changes) in changes.iter_mut().enumerate() {
                for (at, &sample) in samples.iter().enumerate() {
                    changes[sample] = drawn[(k, at)] as f32;
                }
            }
        }
        for (factor, change) in self.factors.iter_mut().zip(&changes) {
            add_scaled(&mut factor.x, 1.0, change);
        }
        let ws: Vec<&[f32]> = self.factors.iter().map(|factor| &factor.w[..]).collect();
        self.residual.subtract(&changes, &ws, self.layout.mask.as_ref());
    }

    /// The conditional covariance of dense scores, for each pattern of missing cells.
    pub fn score_covariances(&self) -> Vec<DMatrix<f64>> {
        let weighted = self.weighted_loadings();
        let patterns = self.layout.patterns.iter();
        patterns.map(|samples| self.score_precision(&weighted, samples[0]).inverse()).collect()
    }

    pub fn draw_sparse_scores(&mut self, random: &mut Random) {
        let (layout, size) = (self.layout, self.batch_size());
        let weighted = self.weighted_loadings();
        for (batch, weighted) in self.factors.chunks_mut(size).zip(weighted.chunks(size)) {
            let ws: Vec<Vec<f32>> = batch.iter().map(|factor| factor.w.clone()).collect();
            let mut changes: Vec<Vec<f32>> = Vec::new();
            for (k, mut pulls) in self.residual.along(weighted).into_iter().enumerate() {
                for (w, change) in ws.iter().zip(&changes) {
                    add_scaled(&mut pulls, -dot(w, &weighted[k]) as f32, change);
                }
                let factor = &mut batch[k];
                let information = layout.observed_along(&product(&weighted[k], &factor.w));
                let slabs = slabs(&factor.beta, &information, &pulls, &factor.x);
                let mut drawn = vec![0.0; slabs.len()];
                for (slab, out) in slabs.chunks(1).zip(drawn.chunks_mut(1)) {
                    Slab::draw_together(slab, factor.rho, out, random);
                }
                changes.push(replace(&mut factor.x, drawn));
            }
            self.residual.subtract(&changes, &ws, layout.mask.as_ref());
        }
    }

    fn weighted_loadings(&self) -> Vec<Vec<f32>> {
        self.factors.iter().map(|factor| product(&self.tau, &factor.w)).collect()
    }

    /// P = I + W' tau W, over the features that the sample has.
    fn score_precision(&self, weighted: &[Vec<f32>], sample: usize) -> Cholesky<f64, Dyn> {
        let ws = self.factors.iter().map(|factor| &factor.w);
        let information = match &self.layout.mask {
            Some(mask) => {
                gram(weighted, &ws.map(|w| product(w, mask.row(sample))).collect::<Vec<_>>())
            }
            None => gram(weighted, &ws.collect::<Vec<_>>()),
        };
        factorised(information + DMatrix::identity(weighted.len(), weighted.len()))
    }
}
