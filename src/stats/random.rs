//! Random numbers that `rand` itself does not draw.

use rand::{Rng, RngExt};

/// A standard normal number, by the method of Box and Muller.
pub fn normal(random: &mut impl Rng) -> f64 {
    let (u, v): (f64, f64) = random.random();
    (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos()
}
