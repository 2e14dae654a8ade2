//! The streams that a job's seed stands for, and draws that `rand` itself lacks.

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Gives the job's random numbers for one purpose. Rank 0 is free for purposes other than a run.
pub fn random_stream(seed: u64, rank: usize, run: usize) -> ChaCha8Rng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    let mut random = ChaCha8Rng::from_seed(key);
    random.set_stream((rank as u64) << 32 | run as u64);
    random
}

/// Draws a standard normal number, by the method of Box and Muller.
pub fn normal(random: &mut impl Rng) -> f64 {
    let (u, v): (f64, f64) = random.random();
    (-2.0 * (1.0 - u).ln()).sqrt() * (std::f64::consts::TAU * v).cos()
}

/// All the `items`, or `most` of them in their order. The draw is fixed, so no seed changes it.
pub fn drawn_at_most(items: Vec<usize>, most: usize) -> Vec<usize> {
    if items.len() <= most {
        return items;
    }
    let mut drawn =
        rand::seq::index::sample(&mut random_stream(0, 0, 0), items.len(), most).into_vec();
    drawn.sort_unstable();
    drawn.into_iter().map(|at| items[at]).collect()
}
