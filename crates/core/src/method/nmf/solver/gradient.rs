//! Alternating projected gradient for the squared error (Lin 2007).
//!
//! With A and G as in `least_squares`, and X the factor transposed: the gradient is g = G X - A,
//! and a step of size s moves by D = max(0, X - s g) - X. One size serves all rows, so the
//! processes that share L add up each test, and its update cannot be done a panel at a time.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::least_squares::{NormalEquations, gram_for_long, set_balanced_short, times};
use crate::comm::{Alone, Comm};
use crate::kernel::FLOOR;
use crate::method::nmf::factors::{Factors, widened};
use crate::method::nmf::problem::Side;
use crate::method::nmf::sums::Totals;

/// One side takes at most this many gradient steps in an iteration, since the other side will move
/// its minimum anyway.
const MOST_STEPS: usize = 20;
/// A line search tries at most this many sizes, each ten times the last or a tenth of it.
const MOST_TRIALS: usize = 20;

/// The last step size that was tried for each factor.
#[derive(Serialize, Deserialize)]
pub struct StepSizes {
    long: f64,
    short: f64,
}

impl StepSizes {
    pub const FIRST: Self = Self { long: 1.0, short: 1.0 };
}

struct Trial {
    step: DMatrix<f64>,
    lowers_enough: bool,
    squared_length: f64,
}

pub fn iterate(factors: &mut Factors, sizes: &mut StepSizes) -> Totals {
    if factors.objective.fixed != Some(Side::Long) {
        long_step(factors, &mut sizes.long);
    }
    if factors.objective.fixed == Some(Side::Short) {
        return Totals::default();
    }
    short_step(factors, &mut sizes.short)
}

fn long_step(factors: &mut Factors, size: &mut f64) {
    let mut long = widened(&factors.long_block(), factors.rank);
    // L is safe in `long`, so its tiles can carry A out of the sweep.
    factors.sweep(&[], |panel| panel.replace_long_by_product());
    let mut products = widened(&factors.long_block(), factors.rank);
    products.add_scalar_mut(-factors.objective.long.l1);
    descend(&mut long, &products, &gram_for_long(factors), size, factors.problem.comm);
    factors.set_long_block(long.iter().map(|&entry| entry as f32));
}

fn short_step(factors: &mut Factors, size: &mut f64) -> Totals {
    let totals = factors.sweep(NormalEquations::SUMS, NormalEquations::add_sums);
    let equations = NormalEquations::of(&totals, factors.rank);
    let long_squares = equations.gram.diagonal();
    let NormalEquations { products, gram } = equations.penalised(factors.objective.short);
    let mut short = widened(&factors.short, factors.rank);
    descend(&mut short, &products, &gram, size, &Alone);
    set_balanced_short(factors, short, &long_squares);
    totals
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
        let try_size = |size: f64| {
            let step = x.zip_map(&gradient, |x, g| (x - size * g).max(0.0) - x);
            // Armijo's rule: the objective must fall by a hundredth of what the gradient foretells.
            let excess = 0.99 * gradient.dot(&step) + step.dot(&times(gram, &step)) / 2.0;
            let mut sums = [excess, step.norm_squared()];
            comm.sum(&mut sums);
            let [excess, squared_length] = sums;
            Trial { step, lowers_enough: excess <= 0.0, squared_length }
        };
        let mut trial = try_size(*size);
        let growing = trial.lowers_enough;
        for _ in 1..MOST_TRIALS {
            if growing {
                let further = try_size(*size * 10.0);
                if !further.lowers_enough || further.squared_length == trial.squared_length {
                    break;
                }
                *size *= 10.0;
                trial = further;
            } else if !trial.lowers_enough {
                *size /= 10.0;
                trial = try_size(*size);
            }
        }
        if trial.lowers_enough {
            *x += trial.step;
        }
    }
}
