//! Keeps a cluster's number from one rank to the next.

use crate::method::nmf::Fit;
use crate::stats::group_numbers;

/// `fit`, with its factors numbered after the clusters of a `lower` rank that they overlap most.
/// Where a cluster splits, its larger part keeps the number.
pub fn numbered_after(fit: &Fit, lower: &Fit) -> Fit {
    let both = fit.clusters().into_iter().zip(lower.clusters());
    let (clusters, others): (Vec<usize>, Vec<usize>) =
        both.filter_map(|(clusters, other)| clusters.zip(other)).unzip();
    let numbers = group_numbers(&clusters, &others, fit.rank());
    let mut order: Vec<usize> = (0..fit.rank()).collect();
    order.sort_by_key(|&factor| numbers[factor]);
    fit.reordered(&order)
}
