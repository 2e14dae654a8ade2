use rand::RngExt;

use super::FactorGroups;
use crate::matrix::Dense;
use crate::stats::random_stream;

#[test]
fn stability_matches_a_hand_calculation_whatever_the_order_and_size_of_the_factors() {
    // The first factors' roots have a cosine of 0.6, and the second is the same in both fits.
    let first = Dense::new(2, vec![1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    let second = Dense::new(2, vec![0.0, 9.0, 0.0, 16.0, 7.0, 0.0]);
    let found = FactorGroups::of(&[&first, &second]).stabilities();
    assert!((found[0] - 0.6).abs() < 1e-9 && (found[1] - 1.0).abs() < 1e-9, "{found:?}");
}

#[test]
fn factor_that_is_drawn_anew_each_time_is_the_unstable_one() {
    let mut random = random_stream(1, 0, 0);
    let mut fit = |turn: usize| {
        Dense::from_fn(90, 3, |i, a| match (a + turn) % 3 {
            2 => random.random::<f32>().powi(20),
            factor => f32::from(i % 2 == factor) + 0.1 * random.random::<f32>(),
        })
    };
    let fits: Vec<Dense> = (0..8).map(&mut fit).collect();
    let found = FactorGroups::of(&Vec::from_iter(&fits)).stabilities();
    assert!(found[0] > 0.9 && found[1] > 0.9 && found[2] < 0.25, "{found:?}");
}

#[test]
fn factors_are_matched_in_any_order_and_a_stray_one_is_left_out_of_the_median() {
    let fit = |columns: [[f32; 4]; 2]| Dense::from_fn(4, 2, |i, a| columns[a][i]);
    let (first, second) = ([0.6, 0.4, 0.0, 0.0], [0.0, 0.0, 0.5, 0.5]);
    let stray = [0.0, 0.9, 0.1, 0.0];
    let fits = [[first, second], [second, first], [first, second], [first, stray]].map(fit);
    let fits = Vec::from_iter(&fits);
    let groups = FactorGroups::of(&fits);
    assert_eq!(groups.typical(), [vec![0, 1, 2, 3], vec![0, 1, 2]]);
    assert_eq!(groups.medians(&fits, &groups.typical()), *fits[0]);
    let stabilities = groups.stabilities();
    assert!(stabilities[0] > 0.99 && stabilities[1] < 0.5, "{stabilities:?}");
}
