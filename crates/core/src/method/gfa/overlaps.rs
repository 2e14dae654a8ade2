//! Lets several components, drawn in turn, share one pass over the residual.
//!
//! A change in component j's loadings moves component k's sums by the overlap of their scores: the
//! sum of x_j x_k over each feature's observed cells. Likewise for scores, the other way round.

use nalgebra::DMatrix;

use super::data::Layout;
use super::grid::{Grid, product, slices};
use super::mode::gram;
use crate::kernel::Isa;

/// With missing cells only this many components share a pass, since each pair takes a product with
/// the mask, which soon outweighs the passes saved.
const MASKED_BATCH: usize = 4;

pub enum Overlaps {
    /// With no missing cell, one matrix of overlaps serves all the features or samples, whose
    /// number follows.
    Even(DMatrix<f64>, usize),
    /// With missing cells, each pair j <= k has a vector of overlaps. They are ordered by k and
    /// then j.
    Uneven(Vec<Vec<f32>>),
}

impl Overlaps {
    /// Gives how many of `count` components to take together.
    pub fn batch_size(layout: &Layout, count: usize) -> usize {
        if layout.mask.is_some() { MASKED_BATCH } else { count.max(1) }
    }

    /// Gives the overlaps of the scores, for each feature.
    pub fn down(layout: &Layout, xs: &[Vec<f32>]) -> Self {
        Self::of(layout, [xs, xs], layout.features(), Grid::down)
    }

    /// Gives the overlaps of the loadings with the loadings times tau, for each sample.
    pub fn along(layout: &Layout, ws: &[Vec<f32>], weighted: &[Vec<f32>]) -> Self {
        Self::of(layout, [ws, weighted], layout.samples, Grid::along)
    }

    /// Gives a component's overlap with itself.
    pub fn diagonal(&self, k: usize) -> Vec<f32> {
        match self {
            Self::Even(overlaps, length) => vec![overlaps[(k, k)] as f32; *length],
            Self::Uneven(overlaps) => overlaps[place(k, k)].clone(),
        }
    }

    /// Brings the next component's sums up to date with the `changes` of all before it.
    pub fn allow_for(&self, isa: Isa, changes: &[Vec<f32>], sums: &mut [f32]) {
        let k = changes.len();
        match self {
            Self::Even(overlaps, _) => {
                isa.add_combinations(&mut [sums], &slices(changes), |_, j| {
                    -overlaps[(j, k)] as f32
                });
            }
            Self::Uneven(overlaps) => {
                for (j, change) in changes.iter().enumerate() {
                    isa.add_scaled(sums, -1.0, &product(&overlaps[place(j, k)], change));
                }
            }
        }
    }

    fn of(
        layout: &Layout,
        [a, b]: [&[Vec<f32>]; 2],
        length: usize,
        sums: impl Fn(&Grid, Isa, &[Vec<f32>]) -> Vec<Vec<f32>>,
    ) -> Self {
        let isa = layout.isa;
        let Some(mask) = &layout.mask else { return Self::Even(gram(isa, a, b), length) };
        let pairs = (0..a.len()).flat_map(|k| (0..=k).map(move |j| product(&a[j], &b[k])));
        Self::Uneven(sums(mask, isa, &Vec::from_iter(pairs)))
    }
}

fn place(j: usize, k: usize) -> usize {
    k * (k + 1) / 2 + j
}
