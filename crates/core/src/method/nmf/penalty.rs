//! L1 and L2 penalties on the factors, for the squared error.
//!
//! With V of m genes by n samples, a fit lowers
//!
//! ```text
//! |V - W H|^2 / 2  +  n (l1_W sum(W) + l2_W |W|^2 / 2)  +  m (l1_H sum(H) + l2_H |H|^2 / 2)
//! ```
//!
//! An entry of W bears on n cells and an entry of H on m, so a penalty keeps its effect as the
//! matrix grows. This is the convention of scikit-learn's `NMF`.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

/// The solvers work in f32, which a larger weight could overflow. On V of mean 1, a weight of this
/// size has long since sent every entry to the floor.
const LARGEST_WEIGHT: f64 = 1e20;

/// Adds `l1 x + l2 x^2 / 2` to the objective for each entry x of one factor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Penalty {
    pub l1: f64,
    pub l2: f64,
}

/// The penalties on W and on H, in the units of V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Penalties {
    pub w: Penalty,
    pub h: Penalty,
}

/// The sum of one column of a factor, and its sum of squares.
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnSize {
    pub sum: f64,
    pub squares: f64,
}

impl Penalties {
    pub fn is_none(&self) -> bool {
        self.w.is_none() && self.h.is_none()
    }

    /// A penalty on one side alone has no minimum: that side shrinks for ever, and the other grows.
    pub fn is_one_sided(&self) -> bool {
        self.w.is_none() != self.h.is_none()
    }
}

impl Penalty {
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }

    /// Gives the penalty that does the same to a factor divided by `unit`, where V is divided by
    /// `scale` and each entry bears on `cells` cells.
    pub(super) fn rescaled(self, cells: usize, unit: f64, scale: f64) -> Self {
        let ratio = unit / scale;
        Self {
            l1: (self.l1 * cells as f64 * ratio / scale).min(LARGEST_WEIGHT),
            l2: (self.l2 * cells as f64 * ratio * ratio).min(LARGEST_WEIGHT),
        }
    }

    pub(super) fn value(self, column: ColumnSize) -> f64 {
        self.l1 * column.sum + self.l2 * column.squares / 2.0
    }

    pub(super) fn gradient(self, entry: f64) -> f64 {
        self.l1 + self.l2 * entry
    }

    /// Gives `gram + l2 I`, the Hessian of one row's penalised least squares.
    pub(super) fn add_to_gram(self, mut gram: DMatrix<f64>) -> DMatrix<f64> {
        for a in 0..gram.nrows() {
            gram[(a, a)] += self.l2;
        }
        gram
    }

    /// Gives the derivative of the penalty on c times a column, with respect to ln c.
    fn growth(self, column: ColumnSize, c: f64) -> f64 {
        self.l1 * column.sum * c + self.l2 * column.squares * c * c
    }
}

/// Finds the c for which c times the first column and 1/c times the second have the least penalty.
/// Their product stays the same. The penalty is convex in ln c, so bisection finds its minimum.
pub(super) fn least_penalised_scale(
    (first_penalty, first): (Penalty, ColumnSize),
    (second_penalty, second): (Penalty, ColumnSize),
) -> f64 {
    // A step of e^20 either way keeps the squares within f32. The next check can go further.
    let (mut low, mut high) = (-20.0f64, 20.0f64);
    while high - low > f32::EPSILON.into() {
        let middle = low.midpoint(high);
        let c = middle.exp();
        if first_penalty.growth(first, c) > second_penalty.growth(second, c.recip()) {
            high = middle;
        } else {
            low = middle;
        }
    }
    low.midpoint(high).exp()
}
