//! The conditional precision of a sample's dense scores: P = I + W' tau W, over the features that
//! it has.
//!
//! Few cells are missing as a rule, so a view's share is that of the whole view, less its gaps'.

use nalgebra::{Cholesky, DMatrix, Dyn};

use super::data::Layout;
use super::grid::product;
use super::mode::{Mode, factorised, gram};

/// Gaps that hold more of a component's information would leave too few digits of the rest.
const MOST_IN_GAPS: f64 = 0.9;

pub struct Information<'a> {
    layout: &'a Layout,
    /// sqrt(tau) w, for each component.
    loadings: Vec<Vec<f32>>,
    /// For each view, of all its features.
    whole: Vec<DMatrix<f64>>,
}

impl<'a> Information<'a> {
    pub fn of(mode: &Mode<'a>) -> Self {
        let roots: Vec<f32> = mode.tau.iter().map(|tau| tau.sqrt()).collect();
        let loadings: Vec<_> = mode.factors.iter().map(|own| product(&roots, &own.w)).collect();
        let whole = mode.layout.views.iter().map(|view| {
            let parts: Vec<&[f32]> = loadings.iter().map(|w| &w[view.clone()]).collect();
            gram(&parts, &parts)
        });
        Self { layout: mode.layout, whole: whole.collect(), loadings }
    }

    /// For each pattern of missing cells.
    pub fn precisions(&self) -> impl Iterator<Item = Cholesky<f64, Dyn>> {
        self.layout.patterns.iter().map(|pattern| {
            let mut precision = DMatrix::identity(self.loadings.len(), self.loadings.len());
            for (view, gaps) in pattern.gaps.iter().enumerate() {
                precision += self.of_view(view, gaps);
            }
            factorised(precision)
        })
    }

    fn of_view(&self, view: usize, gaps: &[u32]) -> DMatrix<f64> {
        let (features, whole) = (&self.layout.views[view], &self.whole[view]);
        if 2 * gaps.len() < features.len() {
            let lost = self.of_features(gaps);
            if (0..lost.nrows()).all(|k| lost[(k, k)] <= MOST_IN_GAPS * whole[(k, k)]) {
                return whole - lost;
            }
        }
        let mut gaps = gaps.iter().peekable();
        let all = features.start as u32..features.end as u32;
        self.of_features(&Vec::from_iter(all.filter(|d| gaps.next_if_eq(&d).is_none())))
    }

    fn of_features(&self, features: &[u32]) -> DMatrix<f64> {
        let mut picked = Vec::with_capacity(self.loadings.len() * features.len());
        for w in &self.loadings {
            picked.extend(features.iter().map(|&d| w[d as usize]));
        }
        let part = |k: usize| &picked[k * features.len()..][..features.len()];
        let parts: Vec<&[f32]> = (0..self.loadings.len()).map(part).collect();
        gram(&parts, &parts)
    }
}
