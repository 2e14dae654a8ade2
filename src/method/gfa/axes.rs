//! The axes in which dense components are reported.
//!
//! Any mixture of them fits alike, and on real data, where no loading is truly 0, each chain keeps a
//! mixture of its own. What chains do share is the fit. So the axes are taken from that alone: those
//! whose loadings are nearest to orthogonal in every view at once, with scores that hardly
//! correlate. A component that is truly off in a view comes out so, since the cost is a logarithm.

use nalgebra::{DMatrix, DVector};

use super::diagonal::{Spread, diagonalise};
use super::grid::add_scaled;
use super::mode::{Mode, gram};
use super::posterior::Draw;
use super::regression::Regression;

/// How much more the scores' correlations cost than the loadings' do in all views together. With
/// less, the axes of real data differ more between chains.
const STIFFNESS: f64 = 3.0;
/// Of the largest. Scores with a combination of less variance cannot be made orthogonal.
const LEAST_VARIANCE: f64 = 1e-6;

/// For each component, whether it stands above the noise of each view.
pub type Activity = Vec<Vec<bool>>;

/// Sums over some of a chain's draws.
pub struct Evidence {
    draws: f64,
    /// X' X over the number of samples.
    scores: DMatrix<f64>,
    views: Vec<ViewSums>,
}

/// As in [`Regression`].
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
        self.draws += 1.0;
        self.scores += gram(&mode.scores(), &mode.scores()) / mode.layout.samples as f64;
        for (view, sums) in self.views.iter_mut().enumerate() {
            let own = Regression::of(mode, view, (0..mode.factors.len()).collect());
            sums.loadings += gram(&own.loadings, &own.loadings);
            sums.signal += own.signal;
            sums.spread += own.spread;
            sums.allowance += own.allowance;
        }
    }

    /// Turns all draws alike, which changes no fit. None, with the draws as they were, if there is
    /// nothing to turn.
    pub fn turn(&self, draws: &mut [Draw]) -> Option<Activity> {
        let of_loadings = self.axes()?;
        let of_scores = of_loadings.clone().try_inverse()?.transpose();
        for Draw { parts, .. } in draws {
            let xs = mixed(&Vec::from_iter(parts.iter().map(|part| &part.x[..])), &of_scores);
            let ws = mixed(&Vec::from_iter(parts.iter().map(|part| &part.w[..])), &of_loadings);
            for (part, (x, w)) in parts.iter_mut().zip(xs.into_iter().zip(ws)) {
                part.x = x;
                part.w = w;
            }
        }
        let activity = |axis: DVector<f64>| {
            let square = |matrix: &DMatrix<f64>| axis.dot(&(matrix * &axis));
            let is_active = |own: &ViewSums| {
                square(&own.signal) / square(&own.spread) > own.allowance / self.draws
            };
            self.views.iter().map(is_active).collect()
        };
        Some(of_loadings.column_iter().map(|axis| activity(axis.into_owned())).collect())
    }

    /// What the loadings are multiplied by. The scores then have a mean square of 1.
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
        let spread = |own: &ViewSums| {
            let products = &root * &own.loadings * &root;
            // A view may have fewer features than there are components.
            let floor = 1e-6 * products.trace() + 1e-30;
            Spread(products + DMatrix::identity(count, count) * floor, own.features as f64)
        };
        let features: usize = self.views.iter().map(|own| own.features).sum();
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

/// The vectors as columns, times `matrix`.
fn mixed(vectors: &[&[f32]], matrix: &DMatrix<f64>) -> Vec<Vec<f32>> {
    let column = |k: usize| {
        let mut sum = vec![0.0; vectors[0].len()];
        for (j, vector) in vectors.iter().enumerate() {
            add_scaled(&mut sum, matrix[(j, k)] as f32, vector);
        }
        sum
    };
    (0..matrix.ncols()).map(column).collect()
}
