use rand::RngExt;

use super::stability::stabilities;
use crate::matrix::Dense;
use crate::stats::random_stream;

#[test]
fn stability_matches_a_hand_calculation_whatever_the_order_and_size_of_the_factors() {
    // The first factors' roots have a cosine of 0.6, and the second is the same in both fits.
    let first = Dense::new(2, vec![1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    let second = Dense::new(2, vec![0.0, 9.0, 0.0, 16.0, 7.0, 0.0]);
    let found = stabilities(&[&first, &second]);
    assert!((found[0] - 0.6).abs() < 1e-9 && (found[1] - 1.0).abs() < 1e-9, "{found:?}");
}

#[test]
fn factor_that_is_drawn_anew_each_time_is_the_unstable_one() {
    let mut random = random_stream(1, 0, 0);
    let mut fit = |turn: usize| {
        Dense::from_fn(90, 3, |i, a| match (a + turn) % 3 {
            2 => random.random::<f32>().powi(20),
            own => f32::from(i % 2 == own) + 0.1 * random.random::<f32>(),
        })
    };
    let fits: Vec<Dense> = (0..8).map(&mut fit).collect();
    let found = stabilities(&Vec::from_iter(&fits));
    assert!(found[0] > 0.9 && found[1] > 0.9 && found[2] < 0.25, "{found:?}");
}
