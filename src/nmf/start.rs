//! Where a run starts.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Problem;
use super::factors::Factors;

/// The job's random numbers for one purpose. Rank 0 is free for purposes other than a run.
pub fn random_stream(seed: u64, rank: usize, run: usize) -> ChaCha8Rng {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    let mut random = ChaCha8Rng::from_seed(key);
    random.set_stream((rank as u64) << 32 | run as u64);
    random
}

/// Uniform on (0, 1], then scaled so that the mean of L S' is the mean of V.
///
/// Each entry has its own place in the stream, so a block starts as it would in one process.
pub fn random<'a>(
    problem: &'a Problem,
    mut stream: ChaCha8Rng,
    rank: usize,
    threaded: bool,
) -> Factors<'a> {
    let mut draw = |rows: Range<usize>| -> Vec<f32> {
        stream.set_word_pos((rows.start * rank) as u128);
        (0..rows.len() * rank)
            .map(|_| ((stream.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32)
            .collect()
    };
    let width = problem.width();
    let short = draw(0..width);
    let long = draw(width + problem.block.start..width + problem.block.end);
    let mut factors = Factors::new(problem, &long, short, threaded);

    let total: f64 = factors.long_sums().iter().zip(factors.short_sums()).map(|(l, s)| l * s).sum();
    let scale = (problem.cells() / total).sqrt() as f32;
    let long = factors.long.iter_mut().flat_map(|strip| &mut strip.0);
    long.chain(&mut factors.short).for_each(|entry| *entry *= scale);
    factors
}
