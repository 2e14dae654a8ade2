//! The leading eigenpairs of a large symmetric matrix, by the Lanczos method.
//!
//! A full decomposition costs size^3. This takes at most about a hundred products with a vector,
//! and never needs the matrix itself.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// An eigenpair has converged once its residual is at most this share of its eigenvalue.
const TOLERANCE: f64 = 1e-4;

/// Gives up to `count` eigenvalues with their unit vectors, largest first. `times` multiplies a
/// vector by the matrix, which is positive semi-definite.
pub fn leading_eigenpairs(
    size: usize,
    count: usize,
    mut times: impl FnMut(&DVector<f64>) -> DVector<f64>,
) -> Vec<(f64, DVector<f64>)> {
    let steps = size.min(3 * count + 80);
    // Any start will do; a fixed one keeps the result free of the job's seed.
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut basis = DMatrix::zeros(size, steps);
    let mut images = DMatrix::zeros(size, steps);
    let mut next = DVector::zeros(size);
    for step in 0..steps {
        let direction = loop {
            let (known, before) = (basis.columns(0, step), next.norm());
            // Twice, since once leaves rounding errors that grow.
            for _ in 0..2 {
                next -= known * known.tr_mul(&next);
            }
            match next.try_normalize(1e-6 * before) {
                Some(direction) => break direction,
                // Nothing new is reached from here, as when eigenvalues repeat: start elsewhere.
                None => next = DVector::from_fn(size, |_, _| random.random_range(-1.0..1.0)),
            }
        };
        next = times(&direction);
        basis.set_column(step, &direction);
        images.set_column(step, &next);
        let done = step + 1;
        if done >= count + 10 && done % 10 == 0 {
            let (pairs, residual) = estimate(&basis, &images, done, count);
            if residual < TOLERANCE {
                return pairs;
            }
        }
    }
    estimate(&basis, &images, steps, count).0
}

/// Gives the best pairs within the first `steps` directions, and the worst of their residuals.
fn estimate(
    basis: &DMatrix<f64>,
    images: &DMatrix<f64>,
    steps: usize,
    count: usize,
) -> (Vec<(f64, DVector<f64>)>, f64) {
    let (basis, images) = (basis.columns(0, steps), images.columns(0, steps));
    let small = basis.tr_mul(&images).symmetric_eigen();
    let mut order: Vec<usize> = (0..steps).collect();
    order.sort_by(|&a, &b| small.eigenvalues[b].total_cmp(&small.eigenvalues[a]));
    let mut worst = 0f64;
    let pair = |at: usize| {
        let (value, weights) = (small.eigenvalues[at].max(0.0), small.eigenvectors.column(at));
        let vector = basis * weights;
        worst =
            worst.max((images * weights - &vector * value).norm() / value.max(f64::MIN_POSITIVE));
        (value, vector)
    };
    (order.into_iter().take(count).map(pair).collect(), worst)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn close_eigenvalues_of_noise_match_a_full_decomposition() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let noise = DMatrix::from_fn(500, 400, |_, _| random.random_range(-1.0..1.0));
        let matrix: DMatrix<f64> = noise.transpose() * noise;
        let mut all: Vec<f64> = matrix.symmetric_eigenvalues().iter().copied().collect();
        all.sort_by(|a, b| b.total_cmp(a));
        let pairs = leading_eigenpairs(400, 6, |x| &matrix * x);
        assert_eq!(pairs.len(), 6);
        for ((value, vector), exact) in pairs.iter().zip(all) {
            assert!((value / exact - 1.0).abs() < 1e-6, "{value}, not {exact}");
            assert!((&matrix * vector - vector * *value).norm() < 1e-3 * value);
        }
    }

    #[test]
    fn repeated_and_zero_eigenvalues_are_found() {
        let diagonal = DVector::from_fn(300, |i, _| if i % 100 == 0 { 7.0 } else { 0.0 });
        let pairs = leading_eigenpairs(300, 4, |x| diagonal.component_mul(x));
        let values: Vec<f64> = pairs.iter().map(|(value, _)| (value * 1e6).round() / 1e6).collect();
        assert_eq!(values, [7.0, 7.0, 7.0, 0.0]);
    }
}
