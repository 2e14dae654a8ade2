//! Alternating projected gradient for the squared error (Lin 2007).
//!
//! With A and G as in `least_squares`, and X the factor transposed: the gradient is g = G X - A,
//! and a step of size s moves by D = max(0, X - s g) - X. One size serves all rows, so the
//! processes that share L add up each test.

use nalgebra::DMatrix;

use super::least_squares::{pass, short_gram, times, update_short};
use crate::comm::{Alone, Comm};
use crate::kernel::FLOOR;
use crate::method::nmf::factors::Factors;

const MOST_STEPS: usize = 20;
const MOST_TRIALS: usize = 20;

/// It remembers the last step size for each factor.
pub fn solver() -> impl FnMut(&mut Factors) {
    let (mut long_step, mut short_step) = (1.0, 1.0);
    move |factors| {
        let (rank, rows) = (factors.rank, factors.problem.block.len());
        let wide = |values: Vec<f32>| {
            DMatrix::from_iterator(rank, rows, values.into_iter().map(f64::from))
        };
        let mut long = wide(factors.long_block());
        // L is safe in `long`, so its tiles can carry A out of the sweep.
        factors.sweep(0, |panel| panel.replace_long_by_product());
        let products = wide(factors.long_block());
        descend(&mut long, &products, &short_gram(factors), &mut long_step, factors.problem.comm);
        factors.set_long_block(long.iter().map(|&entry| (entry as f32).max(FLOOR)));

        let problem = pass(factors, |_| {});
        update_short(factors, &problem, |short| {
            descend(short, &problem.products, &problem.gram, &mut short_step, &Alone)
        });
    }
}

/// Steps until the projected gradient has fallen tenfold.
fn descend(
    x: &mut DMatrix<f64>,
    products: &DMatrix<f64>,
    gram: &DMatrix<f64>,
    size: &mut f64,
    comm: &dyn Comm,
) {
    let mut first_slope = None;
    for _ in 0..MOST_STEPS {
        let gradient = times(gram, x) - products;
        let free = gradient.iter().zip(x.iter()).filter(|&(&g, &x)| g < 0.0 || x > FLOOR.into());
        let mut slope = [free.map(|(g, _)| g * g).sum::<f64>()];
        comm.sum(&mut slope);
        if slope[0] <= 0.01 * *first_slope.get_or_insert(slope[0]) {
            return;
        }
        // The move, whether it lowers the objective enough, and its squared length.
        let trial = |size: f64| {
            let moved = x.zip_map(&gradient, |x, g| (x - size * g).max(0.0) - x);
            let mut sums = [
                0.99 * gradient.dot(&moved) + moved.dot(&times(gram, &moved)) / 2.0,
                moved.norm_squared(),
            ];
            comm.sum(&mut sums);
            (moved, sums[0] <= 0.0, sums[1])
        };
        let (mut moved, mut passes, mut length) = trial(*size);
        let growing = passes;
        for _ in 1..MOST_TRIALS {
            if growing {
                let further = trial(*size * 10.0);
                if !further.1 || further.2 == length {
                    break;
                }
                (*size, (moved, passes, length)) = (*size * 10.0, further);
            } else if !passes {
                *size /= 10.0;
                (moved, passes, length) = trial(*size);
            }
        }
        if passes {
            *x += moved;
        }
    }
}
