//! How well each factor comes back in other fits.
//!
//! The fits' columns of W are matched one to one, by their cosines with the groups' running means.
//! A factor's stability is then its group's mean silhouette. All is on the square roots of W, or a
//! few huge genes that every factor has would decide.

use nalgebra::DMatrix;
use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use crate::matrix::Dense;

const ROUNDS: usize = 3;

/// Of each factor of the first of `fits`, from -1 to 1. There are at least two fits and two
/// factors.
pub fn stabilities(fits: &[&Dense]) -> Vec<f64> {
    let roots =
        |w: &&Dense| DMatrix::from_fn(w.rows(), w.columns(), |i, a| f64::from(w[(i, a)]).sqrt());
    let mut fits: Vec<DMatrix<f64>> = fits.iter().map(roots).map(unit_columns).collect();
    let mut sums = fits[0].clone();
    for _ in 0..ROUNDS {
        let centres = unit_columns(sums);
        for fit in &mut fits[1..] {
            *fit = fit.select_columns(&best_matches(&centres.tr_mul(fit)));
        }
        sums = fits.iter().sum();
    }

    let (count, rank) = (fits.len() as f64, sums.ncols());
    let mut widths = vec![0.0; rank];
    for fit in &fits {
        let totals = sums.tr_mul(fit);
        for (a, width) in widths.iter_mut().enumerate() {
            let within = 1.0 - (totals[(a, a)] - fit.column(a).norm_squared()) / (count - 1.0);
            let others = (0..rank).filter(|&b| b != a).map(|b| 1.0 - totals[(b, a)] / count);
            let nearest = others.fold(f64::MAX, f64::min);
            *width += (nearest - within) / nearest.max(within).max(1e-9) / count;
        }
    }
    widths
}

fn unit_columns(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    for mut column in matrix.column_iter_mut() {
        column.try_normalize_mut(0.0);
    }
    matrix
}

/// A column for each row, so that the sum of their cosines is largest.
fn best_matches(cosines: &DMatrix<f64>) -> Vec<usize> {
    let whole = |(row, column): (usize, usize)| (cosines[(row, column)] * 1e12) as i64;
    kuhn_munkres(&Matrix::from_fn(cosines.nrows(), cosines.ncols(), whole)).1
}
