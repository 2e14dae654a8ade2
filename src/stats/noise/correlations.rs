//! The spectrum of the samples' correlations, whether the genes are dense or sparse.

use nalgebra::DVector;

use crate::matrix::leading_eigenpairs;

/// Products are summed in f32, so a smaller eigenvalue, or share of a sample's squares, is
/// rounding.
const ROUNDING: f64 = 1e-4;

/// The first `count` eigenvalues of the samples' correlation matrix.
///
/// With X the genes: `times` multiplies by X'X, whose diagonal is `squares`; `sums` are X's
/// columns'.
pub fn of_correlations(
    times: impl Fn(&DVector<f64>) -> DVector<f64>,
    squares: DVector<f64>,
    sums: DVector<f64>,
    genes: f64,
    count: usize,
) -> Vec<f64> {
    let means = &sums / genes.max(1.0);
    let scales = squares.zip_map(&sums.component_mul(&means), |squares, of_mean| {
        let spread = squares - of_mean;
        if spread > (ROUNDING * squares).max(1e-9) { spread.sqrt().recip() } else { 0.0 }
    });
    let correlations = |x: &DVector<f64>| {
        let x = x.component_mul(&scales);
        (times(&x) - &means * sums.dot(&x)).component_mul(&scales)
    };
    let cleaned = |(value, _)| if value < ROUNDING { 0.0 } else { value };
    leading_eigenpairs(sums.len(), count, correlations).into_iter().map(cleaned).collect()
}
