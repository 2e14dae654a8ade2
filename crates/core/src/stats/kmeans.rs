//! k-means (Lloyd 1982), from the starts of k-means++ (Arthur and Vassilvitskii 2007).

use rand::{Rng, RngExt};

use crate::matrix::Dense;

/// One start often ends in a poor optimum. Callers pool many results, so a few are enough.
const STARTS: usize = 4;
/// Only a few points at the borders still move after this many rounds.
const MOST_ROUNDS: usize = 30;

/// The nearest of `k` centres for each row of `points`. Only the `fitted` rows place the centres.
pub fn kmeans(points: &Dense, fitted: &[usize], k: usize, random: &mut impl Rng) -> Vec<usize> {
    let fitted = Vec::from_iter(fitted.iter().map(|&row| points.row(row)));
    let tries = (0..STARTS).map(|_| settled(spread_centres(&fitted, k, random), &fitted));
    let (_, centres) = tries.min_by(|a, b| a.0.total_cmp(&b.0)).expect("at least one start");
    points.each_row().map(|point| nearest(&centres, point).0).collect()
}

/// Each centre is a point, drawn in proportion to its squared distance from the earlier centres.
fn spread_centres(points: &[&[f32]], k: usize, random: &mut impl Rng) -> Vec<Vec<f32>> {
    let mut centres = vec![points[random.random_range(0..points.len())].to_vec()];
    let mut distances = vec![f32::MAX; points.len()];
    while centres.len() < k {
        for (distance, point) in distances.iter_mut().zip(points) {
            *distance = distance.min(squared_distance(point, &centres[centres.len() - 1]));
        }
        let mut left = random.random::<f32>() * distances.iter().sum::<f32>();
        let drawn = distances.iter().position(|distance| {
            left -= distance;
            left <= 0.0
        });
        centres.push(points[drawn.unwrap_or(points.len() - 1)].to_vec());
    }
    centres
}

/// Moves each centre to the mean of its points until none changes sides. Gives their sum of squares.
fn settled(mut centres: Vec<Vec<f32>>, points: &[&[f32]]) -> (f32, Vec<Vec<f32>>) {
    let mut squares = f32::MAX;
    for _ in 0..MOST_ROUNDS {
        let mut sums = vec![(0.0, vec![0.0; points[0].len()]); centres.len()];
        let before = std::mem::take(&mut squares);
        for point in points {
            let (centre, distance) = nearest(&centres, point);
            let (count, sum) = &mut sums[centre];
            squares += distance;
            *count += 1.0;
            sum.iter_mut().zip(*point).for_each(|(sum, x)| *sum += x);
        }
        if squares >= before {
            break;
        }
        for (centre, (count, sum)) in
            centres.iter_mut().zip(sums).filter(|(_, (count, _))| *count > 0.0)
        {
            centre.iter_mut().zip(sum).for_each(|(x, sum)| *x = sum / count);
        }
    }
    (squares, centres)
}

fn nearest(centres: &[Vec<f32>], point: &[f32]) -> (usize, f32) {
    let distances = centres.iter().map(|centre| squared_distance(centre, point)).enumerate();
    distances.fold((0, f32::MAX), |best, next| if next.1 < best.1 { next } else { best })
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::random_stream;

    #[test]
    fn far_point_that_is_not_fitted_joins_a_group_and_takes_no_centre() {
        let points = Dense::new(1, vec![0.0, 0.2, 0.1, 5.0, 5.3, 900.0]);
        let groups = kmeans(&points, &[0, 1, 2, 3, 4], 2, &mut random_stream(1, 0, 0));
        let same_as_first = Vec::from_iter(groups.iter().map(|&group| group == groups[0]));
        assert_eq!(same_as_first, [true, true, true, false, false, false]);
    }
}
