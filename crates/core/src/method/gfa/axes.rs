//! The axes in which dense components are reported.
//!
//! Any mixture of them fits alike, and on real data, where no loading is truly 0, each chain keeps a
//! mixture of its own. What chains do share is the fit. So the axes are taken from that alone: those
//! whose loadings are nearest to orthogonal in every view at once, with scores that hardly
//! correlate. A component that is truly off in a view comes out so, since the cost is a logarithm.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::diagonal::{Spread, diagonalise};
use super::grid::combinations;
use super::mode::{Mode, gram};
use super::posterior::Draw;
use super::regression::Regression;
use crate::kernel::Isa;
use crate::matrix::largest;

/// How much more the scores' correlations cost than the loadings' do in all views together. With
/// less, the axes of real data differ more between chains.
const STIFFNESS: f64 = 3.0;
/// An axis is active in a view only with this many times the signal that scores unrelated to the
/// view would explain.
const BEYOND_CHANCE: f64 = 4.0;
/// Scores cannot be made orthogonal if a combination of them has less than this share of the
/// largest variance.
const LEAST_VARIANCE: f64 = 1e-6;

/// For each component, whether it stands above the noise of each view.
pub type Activity = Vec<Vec<bool>>;

/// Sums over some of a chain's draws.
#[derive(Serialize, Deserialize)]
pub struct Evidence {
    draws: f64,
    /// X' X over the number of samples.
    scores: DMatrix<f64>,
    views: Vec<ViewSums>,
}

/// The sums over the draws of one view's [`Regression`].
#[derive(Serialize, Deserialize)]
struct ViewSums {
    /// B' B
    loadings: DMatrix<f64>,
    signal: DMatrix<f64>,
    spread: DMatrix<f64>,
    allowance: f64,
    features: usize,
}

impl Evidence {
    pub fn new(mode: &Mode) -> Self {
        let zeros = || DMatrix::zeros(mode.factors.len(), mode.factors.len());
        let sums = |features| ViewSums {
            loadings: zeros(),
            signal: zeros(),
            spread: zeros(),
            allowance: 0.0,
            features,
        };
        let views = mode.layout.views.iter().map(|view| sums(view.len())).collect();
        Self { draws: 0.0, scores: zeros(), views }
    }

    pub fn add(&mut self, mode: &Mode) {
        let isa = mode.layout.isa;
        self.draws += 1.0;
        self.scores += gram(isa, &mode.scores(), &mode.scores()) / mode.layout.samples as f64;
        for (view, sums) in self.views.iter_mut().enumerate() {
            let regression = Regression::of(mode, view, (0..mode.factors.len()).collect());
            sums.loadings += gram(isa, &regression.loadings, &regression.loadings);
            sums.signal += regression.signal;
            sums.spread += regression.spread;
            sums.allowance += regression.allowance;
        }
    }

    /// Rotates all draws alike, which changes no fit. Gives none, and leaves the draws, if there is
    /// nothing to rotate.
    pub fn turn(&self, isa: Isa, draws: &mut [Draw]) -> Option<Activity> {
        let of_loadings = self.axes()?;
        let samples = draws[0].parts[0].x.len();
        let of_scores = of_loadings.clone().try_inverse()?.transpose();
        for Draw { parts, .. } in draws {
            let xs = mixed(isa, &Vec::from_iter(parts.iter().map(|part| &part.x[..])), &of_scores);
            let ws =
                mixed(isa, &Vec::from_iter(parts.iter().map(|part| &part.w[..])), &of_loadings);
            for (part, (x, w)) in parts.iter_mut().zip(xs.into_iter().zip(ws)) {
                part.x = x;
                part.w = w;
            }
        }
        let by_view = Vec::from_iter(
            self.views.iter().map(|view| view.active(&of_loadings, self.draws, samples)),
        );
        let views_of = |k: usize| by_view.iter().map(|active| active[k]).collect();
        Some((0..of_loadings.ncols()).map(views_of).collect())
    }

    /// Gives the matrix by which the loadings are multiplied. The scores then have a mean square of
    /// 1.
    fn axes(&self) -> Option<DMatrix<f64>> {
        let count = self.scores.nrows();
        if count < 2 {
            return None;
        }
        let scores = &self.scores / self.draws;
        let mut eigen = scores.clone().symmetric_eigen();
        if eigen.eigenvalues.min() < LEAST_VARIANCE * eigen.eigenvalues.max() {
            return None;
        }
        eigen.eigenvalues.apply(|variance| *variance = variance.sqrt());
        let root = eigen.recompose();
        let spread = |view: &ViewSums| {
            let products = &root * &view.loadings * &root;
            // A view may have fewer features than there are components.
            let floor = 1e-6 * products.trace() + 1e-30;
            Spread(products + DMatrix::identity(count, count) * floor, view.features as f64)
        };
        let features: usize = self.views.iter().map(|view| view.features).sum();
        let spreads = self.views.iter().map(spread).collect();
        let mut axes = &root * diagonalise(spreads, STIFFNESS * features as f64);
        let inverse = axes.clone().try_inverse()?;
        let sizes = (&inverse * scores * inverse.transpose()).diagonal();
        for (mut axis, square) in axes.column_iter_mut().zip(&sizes) {
            axis *= square.sqrt();
        }
        Some(axes)
    }
}

impl ViewSums {
    /// Says whether each axis stands above the view's noise, and is more than a chance copy of
    /// others.
    fn active(&self, axes: &DMatrix<f64>, draws: f64, samples: usize) -> Vec<bool> {
        let is_distinct = self.with_distinct_loadings(axes, draws);
        let squares = (axes.tr_mul(&self.loadings) * axes).diagonal();
        let by_chance = squares.sum() / (samples - 1) as f64;
        let is_large = |k: usize| {
            self.is_above_noise(&axes.column(k).into_owned(), draws)
                && squares[k] > BEYOND_CHANCE * by_chance
        };
        (0..axes.ncols()).map(|k| is_distinct[k] || is_large(k)).collect()
    }

    /// Says which axes have loadings of their own in this view. Scores that correlate by chance
    /// leave a faint copy of one component's loadings in another, which is no sharing. So the
    /// strongest goes first, and the others are judged without what they have of it.
    fn with_distinct_loadings(&self, axes: &DMatrix<f64>, draws: f64) -> Vec<bool> {
        let mut is_active = vec![false; axes.ncols()];
        let mut left = Vec::from_iter(axes.column_iter().map(|axis| axis.into_owned()).enumerate());
        loop {
            left.retain(|(_, axis)| self.is_above_noise(axis, draws));
            if left.is_empty() {
                return is_active;
            }
            let (k, strongest) = left.remove(largest(left.iter().map(|(_, axis)| self.wald(axis))));
            is_active[k] = true;
            let pull = &self.signal * &strongest;
            for (_, axis) in &mut left {
                axis.axpy(-axis.dot(&pull) / strongest.dot(&pull), &strongest, 1.0);
            }
        }
    }

    fn is_above_noise(&self, axis: &DVector<f64>, draws: f64) -> bool {
        self.wald(axis) > self.allowance / draws
    }

    fn wald(&self, axis: &DVector<f64>) -> f64 {
        axis.dot(&(&self.signal * axis)) / axis.dot(&(&self.spread * axis))
    }
}

/// Multiplies the vectors, as columns, by `matrix`.
fn mixed(isa: Isa, vectors: &[&[f32]], matrix: &DMatrix<f64>) -> Vec<Vec<f32>> {
    combinations(isa, [matrix.ncols(), vectors[0].len()], vectors, |k, j| matrix[(j, k)] as f32)
}
