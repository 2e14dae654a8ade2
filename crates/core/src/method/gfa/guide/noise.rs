//! A view's noise variance from its median singular value (Gavish and Donoho 2014).

use std::f64::consts::PI;
use std::ops::Range;

use crate::kernel::Isa;
use crate::method::gfa::grid::Grid;
use crate::method::gfa::mode::gram;

/// The shorter side is thinned to this, since the eigenvalues cost its cube.
const MOST_VECTORS: usize = 500;

/// Estimates a view's noise variance as s^2 / (n m), where s is its median singular value, n its
/// longer side, and m the median of the Marchenko-Pastur law. Missing cells count as 0, but samples
/// that lack the whole view do not count.
pub fn variance(isa: Isa, values: &Grid, view: Range<usize>) -> f64 {
    let rows = (0..values.rows()).map(|row| &values.row(row)[view.clone()]);
    let rows: Vec<&[f32]> = rows.filter(|row| row.iter().any(|cell| !cell.is_nan())).collect();
    let (short, long) = (rows.len().min(view.len()), rows.len().max(view.len()));
    let cell = |i: usize, j: usize| if rows.len() == short { rows[i][j] } else { rows[j][i] };
    let mut vectors: Vec<Vec<f32>> = (0..short)
        .step_by(short.div_ceil(MOST_VECTORS).max(1))
        .map(|i| (0..long).map(|j| cell(i, j)).collect())
        .collect();
    let mut missing = 0;
    for cell in vectors.iter_mut().flatten().filter(|cell| cell.is_nan()) {
        *cell = 0.0;
        missing += 1;
    }
    let (count, products) = (vectors.len(), gram(isa, &vectors, &vectors));
    if count == 0 || !products.sum().is_finite() {
        return 0.0;
    }
    let mut squares: Vec<f64> = products.symmetric_eigenvalues().iter().copied().collect();
    squares.sort_by(f64::total_cmp);
    let root = |at: usize| squares[at].max(0.0).sqrt();
    let median = (root(count / 2) + root((count - 1) / 2)) / 2.0;
    let observed = 1.0 - missing as f64 / (count * long) as f64;
    median * median / (long as f64 * marchenko_pastur_median(count as f64 / long as f64) * observed)
}

/// Integrates the Marchenko-Pastur law up to its median. With x = 1 + ratio - 2 sqrt(ratio) cos t,
/// the density is 2 sin^2 t / (pi x) on 0 < t < pi.
fn marchenko_pastur_median(ratio: f64) -> f64 {
    const STEPS: usize = 4000;
    let mut mass = 0.0;
    let mut points = (0..STEPS).map(|step| {
        let t = PI * (step as f64 + 0.5) / STEPS as f64;
        let x = 1.0 + ratio - 2.0 * ratio.sqrt() * t.cos();
        mass += 2.0 * t.sin().powi(2) / (x * STEPS as f64);
        (x, mass)
    });
    points.find(|&(_, mass)| mass >= 0.5).map_or(1.0, |(x, _)| x)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::gfa::random::Random;

    #[test]
    fn median_of_the_square_case_is_the_published_one() {
        // Gavish and Donoho's threshold for a square matrix: 2.858 = (4 / sqrt 3) / sqrt(median).
        assert!((4.0 / (3.0 * marchenko_pastur_median(1.0)).sqrt() - 2.858).abs() < 0.003);
    }

    #[test]
    fn variance_of_noise_is_found_despite_missing_cells_and_samples() {
        let mut values =
            Grid { columns: 80, cells: Random::new(1, 0).normals(80 * 300) }.map(|x| 3.0 * x);
        values.cells[..80 * 100].fill(f32::NAN);
        values.cells.iter_mut().step_by(7).for_each(|cell| *cell = f32::NAN);
        assert!((variance(Isa::fastest(), &values, 0..80) / 9.0 - 1.0).abs() < 0.06);
    }
}
