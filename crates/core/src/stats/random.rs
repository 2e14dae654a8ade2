//! The streams that a job's seed stands for, and draws that `rand` itself lacks.

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::mean;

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

/// Draws about `count` places, with chances that follow their `sizes`. Each comes with a weight, by
/// which a mean over the drawn places estimates that over all. The draw is fixed.
pub fn weighted_draw(sizes: &[f64], count: usize) -> Vec<(usize, f64)> {
    if sizes.len() <= count {
        return (0..sizes.len()).map(|place| (place, 1.0)).collect();
    }
    // Every place keeps some chance, so that no weight is much above ten.
    let least = (0.1 * mean(sizes)).max(f64::MIN_POSITIVE.sqrt());
    let mut falling = Vec::from_iter(sizes.iter().map(|size| size + least));
    falling.sort_by(|a, b| b.total_cmp(a));
    let mut rest: f64 = falling.iter().sum();
    let mut sure = 0;
    while sure + 1 < count && falling[sure] * (count - sure) as f64 > rest {
        rest -= falling[sure];
        sure += 1;
    }
    // One running sum spreads the draws evenly, where independent ones would leave gaps.
    let mut due: f64 = random_stream(0, 0, 1).random();
    let mut drawn = Vec::new();
    for (place, size) in sizes.iter().enumerate() {
        let chance = ((size + least) * (count - sure) as f64 / rest).min(1.0);
        due += chance;
        if due >= 1.0 {
            due -= 1.0;
            drawn.push((place, count as f64 / (sizes.len() as f64 * chance)));
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    #[test]
    fn weighted_draw_has_every_large_place_and_estimates_the_mean() {
        let size = |place: usize| if place % 500 == 3 { 1e4 } else { (1 + place % 7) as f64 };
        let drawn = super::weighted_draw(&Vec::from_iter((0..5000).map(size)), 400);
        assert_eq!(drawn.iter().filter(|(place, _)| place % 500 == 3).count(), 10);
        let estimate =
            drawn.iter().map(|&(place, weight)| weight * size(place)).sum::<f64>() / 400.0;
        let mean = (0..5000).map(size).sum::<f64>() / 5000.0;
        assert!(
            drawn.len().abs_diff(400) <= 1 && (estimate / mean - 1.0).abs() < 0.01,
            "{estimate}"
        );
    }
}
