//! Statistics that the analyses share.

mod agreement;
mod association;
mod averages;
mod consensus;
mod cox;
mod kmeans;
mod linkage;
mod markers;
mod matching;
mod poisson;
mod random;
mod significance;
mod survival;

use nalgebra::{DMatrix, RealField};

pub use agreement::Agreement;
pub use association::{
    Link, MOST_Q, Outcome, depth_ratio, explained_share, scores_by_group, test_links,
};
pub use averages::{mean, mean_and_deviation, median};
pub use consensus::{Consensus, Label};
pub use cox::Hazard;
pub use kmeans::kmeans;
pub use linkage::{Fork, Tree};
pub use markers::{Markers, leading_genes, sparseness, top_genes, two_groups};
pub use matching::{group_numbers, match_groups, members_of};
pub use poisson::poisson;
pub use random::{drawn_at_most, normal, random_stream, weighted_draw};
pub use significance::{
    Binomials, anova_p, benjamini_hochberg, f_test_p, rising, t_quantile, upper_quantile,
};
pub use survival::{FollowUp, Step, kaplan_meier, log_rank_p, median_time};

/// Gives Tukey's upper fence of the samples' totals, and at least twice their median.
pub fn usual_cap(totals: &[f64]) -> f64 {
    let mut sorted = Vec::from_iter(totals.iter().copied().filter(|&total| total > 0.0));
    sorted.sort_by(f64::total_cmp);
    let [low, middle, high] = [1, 2, 3].map(|quarter| sorted[(sorted.len() - 1) * quarter / 4]);
    (high + 1.5 * (high - low)).max(2.0 * middle).ceil()
}

/// Gives Pearson's statistic of a row's values that are not 0, each with its expected share of the
/// row's total t. That is Σ x² / (share t) - t. Missing values are passed over.
pub fn pearson_distance(row: impl Iterator<Item = (f32, f64)>) -> f64 {
    let (mut total, mut squares) = (0.0, 0.0);
    for (value, share) in row.filter(|&(value, share)| value > 0.0 && share > 0.0) {
        total += f64::from(value);
        squares += f64::from(value).powi(2) / share;
    }
    if total > 0.0 { (squares / total - total).max(0.0) } else { 0.0 }
}

/// Brings each column to length 1, so that their products are cosines. A column of zeros stays.
pub fn unit_columns<T: RealField>(mut matrix: DMatrix<T>) -> DMatrix<T> {
    for mut column in matrix.column_iter_mut() {
        column.try_normalize_mut(T::zero());
    }
    matrix
}
