//! The clusters of like cells within which batches are compared.
//!
//! Batches that share no cluster differ by a strong effect, or hold other types, and nothing can tell
//! those apart for sure. They are taken for the same cells if they are alike within: if each holds
//! several types, or none does. So one sorted type beside mixed batches is left as it is.

use nalgebra::{DMatrix, DVector};
use pathfinding::undirected::connected_components::connected_components;

use super::harmony::mixed_clusters;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Dense;
use crate::stats::members_of;

/// Two batches are joined if this share of the smaller is in clusters with the other. The soft
/// memberships of batches that lie apart add up to far less.
const LEAST_OVERLAP: f32 = 0.05;
/// Cells hold several types if their first component has this many times the variance of noise's.
const LEAST_STRUCTURE: f64 = 3.0;

/// `points` has a row for each cell, around 0. Gives the memberships, as clusters x cells.
pub fn like_cells(
    points: &Dense,
    depths: &[f64],
    batches: &[usize],
    control: &Control,
) -> Result<DMatrix<f32>> {
    let members = members_of(batches);
    let within = centred(points, &members);
    if !members.iter().any(|cells| has_types(&within, depths, cells)) {
        return Ok(DMatrix::from_element(1, points.rows(), 1.0));
    }
    let memberships = mixed_clusters(points, batches, control)?;
    let mut islands = islands(batches, &memberships);
    islands.retain(|cells| has_types(&within, depths, cells));
    if islands.len() < 2 {
        return Ok(memberships);
    }
    mixed_clusters(&centred(points, &islands), batches, control)
}

/// Moves the mean of each of these sets of cells to 0.
fn centred(points: &Dense, sets: &[Vec<usize>]) -> Dense {
    let mut values = points.values().to_vec();
    for cells in sets {
        let mean = |a: usize| {
            cells.iter().map(|&cell| points[(cell, a)]).sum::<f32>() / cells.len() as f32
        };
        let means = Vec::from_iter((0..points.columns()).map(mean));
        for &cell in cells {
            let point = &mut values[cell * points.columns()..][..points.columns()];
            point.iter_mut().zip(&means).for_each(|(place, mean)| *place -= mean);
        }
    }
    Dense::new(points.columns(), values)
}

/// Gives the cells of each set of batches that are joined, directly or through others.
fn islands(batches: &[usize], memberships: &DMatrix<f32>) -> Vec<Vec<usize>> {
    let members = members_of(batches);
    let in_clusters =
        Vec::from_iter(members.iter().map(|cells| memberships.select_columns(cells).column_sum()));
    let present = Vec::from_iter((0..members.len()).filter(|&batch| !members[batch].is_empty()));
    let are_joined = |a: usize, b: usize| {
        in_clusters[a].inf(&in_clusters[b]).sum()
            >= LEAST_OVERLAP * members[a].len().min(members[b].len()) as f32
    };
    let joined_to =
        |&a: &usize| Vec::from_iter(present.iter().copied().filter(|&b| are_joined(a, b)));
    let sets = connected_components(&present, joined_to).into_iter();
    let mut islands = Vec::from_iter(sets.map(|set| {
        Vec::from_iter((0..batches.len()).filter(|&cell| set.contains(&batches[cell])))
    }));
    islands.sort();
    islands
}

/// The `points` lie around their batches' means. Depth gives logarithms a direction of their own, so
/// it is regressed out. Noise in d directions has a first component of (1 + √(d / cells))²
/// times the mean one (Marchenko and Pastur 1967).
fn has_types(points: &Dense, depths: &[f64], cells: &[usize]) -> bool {
    if cells.is_empty() {
        return false;
    }
    let mut centred =
        DMatrix::from_fn(points.columns(), cells.len(), |a, at| f64::from(points[(cells[at], a)]));
    let logs = DVector::from_iterator(cells.len(), cells.iter().map(|&cell| depths[cell].ln()));
    if let Some(logs) = logs.add_scalar(-logs.mean()).try_normalize(0.0) {
        centred -= &centred * &logs * logs.transpose();
    }
    let variances = (&centred * centred.transpose()).symmetric_eigenvalues();
    let of_noise =
        variances.mean() * (1.0 + (points.columns() as f64 / cells.len() as f64).sqrt()).powi(2);
    variances.max() > LEAST_STRUCTURE * of_noise
}
