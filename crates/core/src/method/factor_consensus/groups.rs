//! The factors of several fits, in groups that each have one factor of every fit.
//!
//! The fits' columns of W are matched one to one, by their cosines with the groups' running means.
//! A factor's stability is then its group's mean silhouette. All is on the square roots of W, or a
//! few huge genes that every factor has would decide.

use nalgebra::DMatrix;
use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use crate::matrix::Dense;
use crate::stats::{drawn_at_most, median, unit_columns};

/// So many rows show which columns are alike, even those that few rows use.
const MOST_COMPARED_ROWS: usize = 20_000;
/// The first round matches with one fit, and the others with the groups' means, which then hardly move.
const ROUNDS: usize = 3;

pub struct FactorGroups {
    /// Each fit's roots at unit length, in the order of the first fit's factors.
    roots: Vec<DMatrix<f64>>,
    /// It says which of each fit's factors stands at each place.
    orders: Vec<Vec<usize>>,
}

impl FactorGroups {
    /// There are at least two fits.
    pub fn of(fits: &[&Dense]) -> Self {
        let root = |w: &&Dense| {
            DMatrix::from_fn(w.rows(), w.columns(), |i, a| f64::from(w[(i, a)]).sqrt())
        };
        let mut roots: Vec<DMatrix<f64>> = fits.iter().map(root).map(unit_columns).collect();
        let mut orders = vec![Vec::from_iter(0..roots[0].ncols()); roots.len()];
        let mut sums = roots[0].clone();
        for _ in 0..ROUNDS {
            let centres = unit_columns(sums).transpose();
            for (fit, order) in roots.iter_mut().zip(&mut orders).skip(1) {
                let matches = best_matches(&(&centres * &*fit));
                *fit = fit.select_columns(&matches);
                *order = matches.iter().map(|&a| order[a]).collect();
            }
            sums = roots.iter().sum();
        }
        Self { roots, orders }
    }

    /// Gives each group's mean silhouette, from -1 to 1. A lone group has 1.
    pub fn stabilities(&self) -> Vec<f64> {
        let sums: DMatrix<f64> = self.roots.iter().sum();
        let (count, rank, sums) = (self.roots.len() as f64, sums.ncols(), sums.transpose());
        let mut widths = vec![0.0; rank];
        for fit in &self.roots {
            let totals = &sums * fit;
            for (a, width) in widths.iter_mut().enumerate() {
                let within = 1.0 - (totals[(a, a)] - fit.column(a).norm_squared()) / (count - 1.0);
                let others = (0..rank).filter(|&b| b != a).map(|b| 1.0 - totals[(b, a)] / count);
                let nearest = others.fold(f64::MAX, f64::min);
                *width += (nearest - within) / nearest.max(within).max(1e-9) / count;
            }
        }
        widths
    }

    /// For each group, the fits whose factor is no outlier. An outlier is at least half as far from
    /// its group's middle as the next group's middle is. The nearest member always stays.
    pub fn typical(&self) -> Vec<Vec<usize>> {
        let (genes, rank) = self.roots[0].shape();
        let middle = |i, a| median(&mut Vec::from_iter(self.roots.iter().map(|fit| fit[(i, a)])));
        let middles = unit_columns(DMatrix::from_fn(genes, rank, middle));
        let between = middles.tr_mul(&middles);
        let members = |a: usize| {
            let distance = |fit: &DMatrix<f64>| 1.0 - fit.column(a).dot(&middles.column(a));
            let distances = Vec::from_iter(self.roots.iter().map(distance));
            let others = (0..rank).filter(|&b| b != a).map(|b| 1.0 - between[(a, b)]);
            let least = distances.iter().copied().fold(f64::MAX, f64::min);
            let limit = least.max(others.fold(1.0, f64::min) / 2.0);
            (0..distances.len()).filter(|&fit| distances[fit] <= limit).collect()
        };
        (0..rank).map(members).collect()
    }

    /// Each group's median over its `members`, scaled to sum to 1.
    pub fn medians(&self, fits: &[&Dense], members: &[Vec<usize>]) -> Dense {
        let medians = Dense::from_fn(fits[0].rows(), members.len(), |i, a| {
            let weight = |&fit: &usize| f64::from(fits[fit][(i, self.orders[fit][a])]);
            median(&mut Vec::from_iter(members[a].iter().map(weight))) as f32
        });
        let sums = medians.column_sums();
        medians.map(|a, weight| weight / sums[a].max(f64::MIN_POSITIVE))
    }

    /// Among the factors of one fit in every `step`, group by group.
    pub fn cosines(&self, step: usize) -> Dense {
        let fits = self.roots.len().div_ceil(step);
        let (genes, rank) = self.roots[0].shape();
        let pooled = DMatrix::from_fn(genes, rank * fits, |i, at| {
            self.roots[at % fits * step][(i, at / fits)] as f32
        });
        Dense::new(rank * fits, (pooled.transpose() * pooled).data.into())
    }
}

/// Gives each column of `fewer` a column of `more` of its own, by their cosines.
pub fn most_alike(fewer: &Dense, more: &Dense) -> Vec<usize> {
    let rows = drawn_at_most((0..fewer.rows()).collect(), MOST_COMPARED_ROWS);
    let [fewer, more] = [fewer, more].map(|factor| {
        unit_columns(DMatrix::from_fn(rows.len(), factor.columns(), |i, a| {
            factor[(rows[i], a)].into()
        }))
    });
    best_matches(&fewer.tr_mul(&more))
}

/// A column for each row, so that the sum of their cosines is largest.
fn best_matches(cosines: &DMatrix<f64>) -> Vec<usize> {
    let whole = |(row, column): (usize, usize)| (cosines[(row, column)] * 1e12) as i64;
    kuhn_munkres(&Matrix::from_fn(cosines.nrows(), cosines.ncols(), whole)).1
}
