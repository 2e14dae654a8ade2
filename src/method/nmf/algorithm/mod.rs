//! The registry of algorithms. Each is an objective, and an iteration that lowers it.

mod divergence;
mod gradient;
mod least_squares;
mod nnls;

pub use nnls::Nnls;

use super::factors::Factors;
use crate::kernel::{FLOOR, Loss};

/// One iteration: it updates L, then S from the new L. It may remember the one before.
type Solver = Box<dyn FnMut(&mut Factors)>;

pub struct Algorithm {
    pub name: &'static str,
    pub loss: Loss,
    /// The multiplicative ones can mask missing cells, and cannot leave a start of zero.
    pub multiplicative: bool,
    /// Whether the model is W S H, with a smoothing matrix S.
    pub smooths: bool,
    pub(super) solver: fn() -> Solver,
}

const DIVERGENCE: Algorithm = Algorithm {
    name: "kl",
    loss: Loss::KullbackLeibler,
    multiplicative: true,
    smooths: false,
    solver: || Box::new(divergence::iterate),
};

const HALS: Algorithm = Algorithm {
    name: "hals",
    loss: Loss::Frobenius,
    multiplicative: false,
    smooths: false,
    solver: || Box::new(least_squares::hals),
};

pub const ALGORITHMS: &[Algorithm] = &[
    DIVERGENCE,
    Algorithm {
        name: "kl-1999",
        solver: || Box::new(divergence::iterate_normalised),
        ..DIVERGENCE
    },
    Algorithm {
        name: "nsnmf",
        smooths: true,
        solver: || Box::new(divergence::iterate_normalised),
        ..DIVERGENCE
    },
    Algorithm {
        name: "frobenius",
        multiplicative: true,
        solver: || Box::new(least_squares::multiplicative),
        ..HALS
    },
    HALS,
    Algorithm { name: "als", solver: || Box::new(least_squares::exact), ..HALS },
    Algorithm { name: "projected-gradient", solver: || Box::new(gradient::solver()), ..HALS },
];

impl Algorithm {
    pub fn named(name: &str) -> Option<&'static Algorithm> {
        ALGORITHMS.iter().find(|algorithm| algorithm.name == name)
    }
}

/// `short *= numerator / denominator`, from the sums of a sweep. The denominator may be one row.
fn multiply_short(short: &mut [f32], sums: &[f64]) {
    let (numerator, denominator) = sums.split_at(short.len());
    for (entry, (above, below)) in
        short.iter_mut().zip(numerator.iter().zip(denominator.iter().cycle()))
    {
        *entry = ((f64::from(*entry) * above / below.max(FLOOR.into())) as f32).max(FLOOR);
    }
}
