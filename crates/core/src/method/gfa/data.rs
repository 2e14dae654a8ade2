//! The views of one mode, and which of their cells are observed.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::grid::{Grid, total};
use super::settings::Per;
use crate::kernel::Isa;
use crate::stats::{mean_and_deviation, rising};

/// Views side by side, samples as rows. NaN is a missing cell.
#[derive(Clone, Serialize, Deserialize)]
pub struct Side {
    pub values: Grid,
    /// The columns of each view.
    pub views: Vec<Range<usize>>,
}

/// What all chains need to know of a side, worked out once.
pub(super) struct Layout {
    pub isa: Isa,
    pub samples: usize,
    pub views: Vec<Range<usize>>,
    /// The mask is 1 for an observed cell and 0 for a missing one. There is none if all are
    /// observed.
    pub mask: Option<Grid>,
    /// The number of each feature's observed cells, and then their sum of squares.
    pub counts: Vec<f32>,
    pub squares: Vec<f32>,
    pub patterns: Vec<Pattern>,
}

/// Samples that lack the same cells.
pub(super) struct Pattern {
    pub samples: Vec<usize>,
    /// The features that they lack, in order.
    pub gaps: Vec<u32>,
}

impl Side {
    pub(super) fn zero_filled(&self) -> Grid {
        self.values.map(|value| if value.is_nan() { 0.0 } else { value })
    }

    /// Lists, in order, up to `count` features of each view: those with the largest sums of squares
    /// about their means.
    pub fn most_variable(&self, count: usize) -> Vec<usize> {
        let calmness = |d: usize| {
            let observed = self.values.column(d).filter(|value| !value.is_nan()).map(f64::from);
            -mean_and_deviation(observed.clone()).1.powi(2) * observed.count() as f64
        };
        let of_view = |view: &Range<usize>| {
            let mut kept = rising(&Vec::from_iter(view.clone().map(calmness)));
            kept.truncate(count);
            kept.sort_unstable();
            Vec::from_iter(kept.into_iter().map(|at| view.start + at))
        };
        self.views.iter().flat_map(of_view).collect()
    }

    /// Keeps only these features, which are in order.
    pub fn select(&self, features: &[usize]) -> Self {
        let place = |bound: usize| features.partition_point(|&d| d < bound);
        let row = |n: usize| features.iter().map(move |&d| self.values.at(n, d));
        let cells = (0..self.values.rows()).flat_map(row).collect();
        Self {
            values: Grid { columns: features.len(), cells },
            views: self.views.iter().map(|view| place(view.start)..place(view.end)).collect(),
        }
    }

    /// Gives the mean variance of each view's features.
    pub fn view_variances(&self, isa: Isa) -> Vec<f64> {
        let sums = self.variances(isa).into_iter().zip(&self.views);
        sums.map(|(sum, view)| sum / view.len() as f64).collect()
    }

    pub fn mean_square(&self, isa: Isa) -> f64 {
        let observed = self.values.cells.iter().filter(|value| !value.is_nan()).count();
        total(&self.zero_filled().squares(isa)) / observed as f64
    }

    /// Gives for each view, the sum of its features' mean squares.
    pub fn variances(&self, isa: Isa) -> Vec<f64> {
        let Layout { counts, squares, .. } = Layout::of(self, isa);
        let variance = |d: usize| f64::from(squares[d] / counts[d].max(1.0));
        self.views.iter().map(|view| view.clone().map(variance).sum()).collect()
    }
}

impl Layout {
    pub fn of(side: &Side, isa: Isa) -> Self {
        let mask = side.values.map(|value| f32::from(!value.is_nan()));
        let mut patterns: BTreeMap<Vec<u32>, Vec<usize>> = BTreeMap::new();
        for sample in 0..mask.rows() {
            let gaps = (0..).zip(mask.row(sample)).filter(|(_, cell)| **cell == 0.0);
            patterns.entry(gaps.map(|(d, _)| d).collect()).or_default().push(sample);
        }
        Self {
            isa,
            samples: mask.rows(),
            views: side.views.clone(),
            counts: mask.squares(isa),
            squares: side.zero_filled().squares(isa),
            patterns: patterns
                .into_iter()
                .map(|(gaps, samples)| Pattern { samples, gaps })
                .collect(),
            mask: mask.cells.contains(&0.0).then_some(mask),
        }
    }

    pub fn features(&self) -> usize {
        self.counts.len()
    }

    /// Gives the ranges of features that share a parameter.
    pub fn groups(&self, per: Per) -> Vec<Range<usize>> {
        match per {
            Per::All => std::iter::once(0..self.features()).collect(),
            Per::View => self.views.clone(),
            Per::Feature => (0..self.features()).map(|feature| feature..feature + 1).collect(),
        }
    }

    /// Gives the share of these features that each sample has.
    pub fn presence(&self, features: &Range<usize>) -> Vec<f32> {
        let share = |sample| {
            let row = |mask: &Grid| total(&mask.row(sample)[features.clone()]);
            self.mask.as_ref().map_or(1.0, |mask| row(mask) as f32 / features.len() as f32)
        };
        (0..self.samples).map(share).collect()
    }

    /// Gives for each feature, the sum of the samples' `weights` over its observed cells.
    pub fn observed_down(&self, weights: &[f32]) -> Vec<f32> {
        let isa = self.isa;
        match &self.mask {
            Some(mask) => mask.down(isa, &[weights]).remove(0),
            None => vec![total(weights) as f32; self.features()],
        }
    }
}
