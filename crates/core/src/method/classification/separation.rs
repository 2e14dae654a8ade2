//! How well the clusters of one rank lie apart among the samples' points.

use nalgebra::{DMatrix, RowDVector};

use super::rank_choice::LEAST_CLASS;
use super::sample_space::SampleSpace;
use crate::stats::{mean, mean_and_deviation};

/// A gap is the distance between two clusters' centres, over the sum of their deviations along
/// that line. The halves of a normal cloud have 1.3, and those of an even gradient 1.7.
const LEAST_GAP: f64 = 2.2;

#[derive(Clone, Default)]
pub struct Separation {
    /// The samples' mean silhouette width (Rousseeuw 1987), by the directions in which they lie
    /// from the centre. By distance, a few far samples would outscore every real class.
    pub score: f64,
    /// The pairs of clusters with no gap between them.
    pub touching: Vec<(usize, usize)>,
}

impl Separation {
    /// `clusters` has all the samples of the matrix. Outlying ones do not count.
    pub fn of(space: &SampleSpace, clusters: &[Option<usize>], rank: usize) -> Self {
        let mut members = vec![Vec::new(); rank];
        for (at, &sample) in space.samples[..space.typical].iter().enumerate() {
            if let Some(cluster) = clusters[sample] {
                members[cluster].push(at);
            }
        }
        let points = space.typical_points();
        let groups: Vec<DMatrix<f64>> =
            members.iter().map(|samples| points.select_rows(samples)).collect();
        let pairs = (0..rank).flat_map(|b| (0..b).map(move |a| (a, b)));
        let seen = pairs.filter(|&(a, b)| members[a].len().min(members[b].len()) >= LEAST_CLASS);
        let touching = seen.filter(|&(a, b)| !has_gap(&groups[a], &groups[b])).collect();
        Self { score: silhouette(points, &members), touching }
    }
}

fn has_gap(first: &DMatrix<f64>, second: &DMatrix<f64>) -> bool {
    let line: RowDVector<f64> = second.row_mean() - first.row_mean();
    let spread = |group: &DMatrix<f64>| {
        let along = group * line.transpose();
        mean_and_deviation(along.iter().copied()).1
    };
    line.norm_squared() > LEAST_GAP * (spread(first) + spread(second))
}

fn silhouette(mut points: DMatrix<f64>, members: &[Vec<usize>]) -> f64 {
    for mut point in points.row_iter_mut() {
        point.try_normalize_mut(0.0);
    }
    let cosines = &points * points.transpose();
    let distance = |i: usize, j: usize| (2.0 - 2.0 * cosines[(i, j)]).max(0.0).sqrt();
    let mean_distance = |i: usize, group: &[usize]| {
        let others = group.iter().filter(|&&j| j != i);
        others.clone().map(|&j| distance(j, i)).sum::<f64>() / others.count() as f64
    };
    let mut widths = Vec::new();
    for (cluster, samples) in members.iter().enumerate() {
        for &i in samples {
            let within = mean_distance(i, samples);
            let others = members.iter().enumerate().filter(|&(other, _)| other != cluster);
            let nearest = others.map(|(_, group)| mean_distance(i, group)).fold(f64::NAN, f64::min);
            // A sample on its own, or in the only cluster, has no width.
            let width = (nearest - within) / nearest.max(within);
            widths.push(if width.is_nan() { 0.0 } else { width });
        }
    }
    if widths.is_empty() { 0.0 } else { mean(&widths) }
}
