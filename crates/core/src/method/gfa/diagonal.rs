//! Makes several symmetric matrices as nearly diagonal as they can all be (Flury 1984; Pham 2001).
//!
//! The cost is the sum, over the matrices, of a weight times the logarithms of the diagonal.

use std::f64::consts::FRAC_PI_4;

use nalgebra::{DMatrix, Vector2};

/// The rounds end once no step is worth taking. This limit only bounds their time.
const MOST_ROUNDS: usize = 30;
/// A smaller step is not taken. It is a rotation's angle in radians, or a shear of vectors of
/// length 1.
const LEAST_STEP: f64 = 1e-3;

/// A positive definite matrix, and its weight.
pub struct Spread(pub DMatrix<f64>, pub f64);

/// Gives B, for which each B' C B is nearly diagonal. B is first the best rotation. It may then
/// leave right angles, at the same kind of cost, with `stiffness` as the weight, for (B' B)^-1.
pub fn diagonalise(mut spreads: Vec<Spread>, stiffness: f64) -> DMatrix<f64> {
    let count = spreads[0].0.nrows();
    let pairs = Vec::from_iter((0..count).flat_map(|k| (0..k).map(move |j| (j, k))));
    let mut axes = DMatrix::identity(count, count);
    for _ in 0..MOST_ROUNDS {
        let turned = pairs.iter().filter(|&&(j, k)| turn(&mut spreads, &mut axes, j, k));
        if turned.count() == 0 {
            break;
        }
    }
    let mut inverse = Spread(DMatrix::identity(count, count), stiffness);
    for _ in 0..MOST_ROUNDS {
        let both_ways = pairs.iter().flat_map(|&(j, k)| [(j, k), (k, j)]);
        let sheared =
            both_ways.filter(|&(j, k)| shear(&mut spreads, &mut inverse, &mut axes, j, k));
        if sheared.count() == 0 {
            break;
        }
    }
    axes
}

/// Rotates axes `j` and `k` to their best angle, and says whether that was worth a step.
fn turn(spreads: &mut [Spread], axes: &mut DMatrix<f64>, j: usize, k: usize) -> bool {
    let angle = best_angle(spreads, j, k);
    if angle.abs() < LEAST_STEP {
        return false;
    }
    turn_columns(axes, j, k, angle);
    for Spread(matrix, _) in spreads {
        turn_symmetric(matrix, j, k, angle);
    }
    true
}

/// Adds some of axis `j` to axis `k`. The logarithms lie under their tangents, so a step to the
/// tangents' best never raises the cost.
fn shear(
    spreads: &mut [Spread],
    Spread(inverse, stiffness): &mut Spread,
    axes: &mut DMatrix<f64>,
    j: usize,
    k: usize,
) -> bool {
    let mut slope = -*stiffness * inverse[(j, k)] / inverse[(j, j)];
    let mut curvature = *stiffness * inverse[(k, k)] / inverse[(j, j)];
    for Spread(matrix, weight) in spreads.iter() {
        slope += weight * matrix[(j, k)] / matrix[(k, k)];
        curvature += weight * matrix[(j, j)] / matrix[(k, k)];
    }
    // Where a matrix is all but singular, a tiny step may gain much.
    let weights: f64 = spreads.iter().map(|spread| spread.1).sum();
    if slope * slope / curvature < LEAST_STEP * LEAST_STEP * weights {
        return false;
    }
    let step = -slope / curvature;
    add_column(axes, j, k, step);
    for Spread(matrix, _) in spreads {
        shear_symmetric(matrix, j, k, step);
    }
    shear_symmetric(inverse, k, j, -step);
    true
}

fn add_column(matrix: &mut DMatrix<f64>, from: usize, to: usize, step: f64) {
    let (source, mut target) = matrix.columns_range_pair_mut(from, to);
    target.axpy(step, &source, 1.0);
}

fn shear_symmetric(matrix: &mut DMatrix<f64>, from: usize, to: usize, step: f64) {
    add_column(matrix, from, to, step);
    for mut column in matrix.column_iter_mut() {
        column[to] += step * column[from];
    }
}

/// Finds the rotation of least cost. Rotated by t, the two entries of a diagonal are m ± u, where u
/// = v · (cos 2t, sin 2t).
fn best_angle(spreads: &[Spread], j: usize, k: usize) -> f64 {
    let relative = |Spread(products, size): &Spread| {
        let [first, other] = [products[(j, j)], products[(k, k)]];
        (Vector2::new(first - other, 2.0 * products[(j, k)]) / (first + other), *size)
    };
    let terms: Vec<(Vector2<f64>, f64)> = spreads.iter().map(relative).collect();
    let left = |v: &Vector2<f64>, at: &Vector2<f64>| (1.0 - v.dot(at).powi(2)).max(1e-12);
    let cost =
        |at: &Vector2<f64>| terms.iter().map(|(v, size)| size * left(v, at).ln()).sum::<f64>();
    // The cost is concave in the direction, so a step to its tangent's best never raises it.
    let descend = |start: usize| {
        let (sin, cos) = (start as f64 * FRAC_PI_4).sin_cos();
        let mut at = Vector2::new(cos, sin);
        for _ in 0..4 {
            let pull = terms.iter().map(|(v, size)| v * (size * v.dot(&at) / left(v, &at)));
            at = pull.sum::<Vector2<f64>>().try_normalize(1e-12).unwrap_or(at);
        }
        (cost(&at), at)
    };
    let (_, best) = (0..4).map(descend).min_by(|a, b| a.0.total_cmp(&b.0)).expect("four starts");
    (best.y / best.x).atan() / 2.0
}

fn turn_columns(matrix: &mut DMatrix<f64>, j: usize, k: usize, angle: f64) {
    let (sin, cos) = angle.sin_cos();
    let (mut first, mut other) = matrix.columns_range_pair_mut(j, k);
    for (a, b) in first.iter_mut().zip(other.iter_mut()) {
        [*a, *b] = [cos * *a + sin * *b, cos * *b - sin * *a];
    }
}

fn turn_symmetric(matrix: &mut DMatrix<f64>, j: usize, k: usize, angle: f64) {
    turn_columns(matrix, j, k, angle);
    let (sin, cos) = angle.sin_cos();
    for mut column in matrix.column_iter_mut() {
        let [a, b] = [column[j], column[k]];
        column[j] = cos * a + sin * b;
        column[k] = cos * b - sin * a;
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;

    use super::*;
    use crate::method::gfa::random::Random;

    #[test]
    fn mixture_of_diagonal_matrices_is_undone_even_a_little_off_right_angles() {
        let mut random = Random::new(1, 0);
        let mut normals = || DMatrix::from_fn(4, 4, |_, _| random.normal());
        let mixture = normals().qr().q() + normals() * 0.05;
        let spread = |diagonal: [f64; 4]| {
            let diagonal = DMatrix::from_diagonal(&DVector::from_row_slice(&diagonal));
            Spread(mixture.tr_mul(&diagonal) * &mixture, 1.0)
        };
        let spreads = [[1.0, 2.0, 1e-4, 1e-4], [1.0, 1e-4, 3.0, 1e-4], [1e-4, 1.0, 1.0, 2.0]];
        let product = &mixture * diagonalise(spreads.map(spread).into(), 1.0);
        for column in product.column_iter() {
            assert!(column.normalize().amax() > 0.995, "{product}");
        }
    }
}
