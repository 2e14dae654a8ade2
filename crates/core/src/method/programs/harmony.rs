//! Soft clusters of like cells that are pushed to hold every batch (Harmony, Korsunsky et al. 2019).
//!
//! With z a cell's direction, y a cluster's, and O and E how many cells of its batch the cluster has
//! and would have by chance, a cell's membership is
//!
//! ```text
//! R ∝ exp(-|z - y|² / σ) (E + 1) / (O + 1)
//! ```
//!
//! Each round then moves a cell by its batch's offsets in its clusters. Harmony squares the push, which
//! can join unlike cells. Here a type that only some batches have keeps clusters of its own.

use nalgebra::{DMatrix, DVector};

use crate::control::Control;
use crate::error::Result;
use crate::matrix::Dense;
use crate::stats::{drawn_at_most, kmeans, members_of, random_stream, unit_columns};

/// These are Harmony's defaults: σ, the cells for each cluster, and the blocks in which
/// memberships are renewed.
const SOFTNESS: f32 = 0.1;
const CELLS_EACH: usize = 30;
const BLOCKS: usize = 20;
/// The clusters only have to tell types apart, for which half of Harmony's hundred are enough.
const MOST_CLUSTERS: usize = 50;
/// The clusters go on from those of the round before, so they settle in few updates.
const UPDATES: usize = 2;
/// The weaker push takes half as many rounds again as Harmony's ten.
const ROUNDS: usize = 15;
/// A smaller membership counts as none, which saves most of the work.
const LEAST_MEMBERSHIP: f32 = 1e-3;

/// `points` has a row for each cell, around 0. Gives the memberships, as clusters x cells.
pub fn mixed_clusters(
    points: &Dense,
    batches: &[usize],
    control: &Control,
) -> Result<DMatrix<f32>> {
    let cells = points.rows();
    let given = DMatrix::from_column_slice(points.columns(), cells, points.values());
    let count = (cells / CELLS_EACH).clamp(1, MOST_CLUSTERS);
    let mut directions = unit_columns(given.clone());
    let placing = drawn_at_most((0..cells).collect(), CELLS_EACH * MOST_CLUSTERS);
    let rows = Dense::new(points.columns(), directions.as_slice().to_vec());
    let first = kmeans(&rows, &placing, count, &mut random_stream(0, 0, 0));
    let mut memberships =
        DMatrix::from_fn(count, cells, |cluster, cell| f32::from(first[cell] == cluster));
    let members = members_of(batches);
    for round in 0..ROUNDS {
        control.check()?;
        if round > 0 {
            directions = unit_columns(without_offsets(&given, &memberships, &members));
        }
        for _ in 0..UPDATES {
            let centres = unit_columns(weighted_sums(&directions, &memberships, 0..cells));
            renew(&mut memberships, centres.transpose() * &directions, batches, &members);
        }
    }
    Ok(memberships)
}

/// Renews a block of cells at a time, so that they do not all flee a crowded cluster together.
fn renew(
    memberships: &mut DMatrix<f32>,
    cosines: DMatrix<f32>,
    batches: &[usize],
    members: &[Vec<usize>],
) {
    let (count, cells) = memberships.shape();
    let mut observed = DMatrix::zeros(count, members.len());
    for (cell, &batch) in batches.iter().enumerate() {
        observed.column_mut(batch).axpy(1.0, &memberships.column(cell), 1.0);
    }
    for block in (0..BLOCKS).map(|first| (first..cells).step_by(BLOCKS)) {
        for cell in block.clone() {
            observed.column_mut(batches[cell]).axpy(-1.0, &memberships.column(cell), 1.0);
        }
        let sizes = observed.column_sum();
        let pushes = DMatrix::from_fn(count, members.len(), |cluster, batch| {
            let expected = sizes[cluster] * members[batch].len() as f32 / cells as f32;
            (expected + 1.0) / (observed[(cluster, batch)] + 1.0)
        });
        for cell in block {
            let (cosines, push) = (cosines.column(cell), pushes.column(batches[cell]));
            let mut shares = memberships.column_mut(cell);
            for ((share, cosine), push) in shares.iter_mut().zip(cosines).zip(push) {
                *share = (2.0 * (cosine - 1.0) / SOFTNESS).exp() * push;
            }
            shares /= shares.sum();
            observed.column_mut(batches[cell]).axpy(1.0, &shares, 1.0);
        }
    }
}

/// In each cluster, a ridge regression on the batches gives their offsets. With n a batch's cells
/// there and m their sum, the cluster lies at c = Σ m / (n + 1) / Σ n / (n + 1), and the offset is
/// (m - n c) / (n + 1).
fn without_offsets(
    points: &DMatrix<f32>,
    memberships: &DMatrix<f32>,
    members: &[Vec<usize>],
) -> DMatrix<f32> {
    let of_batch = |cells: &Vec<usize>| {
        let mut sizes = DVector::zeros(memberships.nrows());
        cells.iter().for_each(|&cell| sizes += memberships.column(cell));
        (sizes, weighted_sums(points, memberships, cells.iter().copied()))
    };
    let mut batches = Vec::from_iter(members.iter().map(of_batch));
    for cluster in 0..memberships.nrows() {
        let mut centre = DVector::zeros(points.nrows());
        let mut weight = f32::MIN_POSITIVE;
        for (sizes, sums) in &batches {
            centre += sums.column(cluster) / (sizes[cluster] + 1.0);
            weight += sizes[cluster] / (sizes[cluster] + 1.0);
        }
        for (sizes, sums) in &mut batches {
            let size = sizes[cluster];
            sums.column_mut(cluster).axpy(
                -size / (weight * (size + 1.0)),
                &centre,
                (size + 1.0).recip(),
            );
        }
    }
    let mut moved = points.clone();
    for (cells, (_, offsets)) in members.iter().zip(&batches) {
        for &cell in cells {
            for (cluster, share) in clusters_of(memberships, cell) {
                moved.column_mut(cell).axpy(-share, &offsets.column(cluster), 1.0);
            }
        }
    }
    moved
}

/// Gives a column for each cluster: the sum of these cells' points, each by its membership.
fn weighted_sums(
    points: &DMatrix<f32>,
    memberships: &DMatrix<f32>,
    cells: impl Iterator<Item = usize>,
) -> DMatrix<f32> {
    let mut sums = DMatrix::zeros(points.nrows(), memberships.nrows());
    for cell in cells {
        for (cluster, share) in clusters_of(memberships, cell) {
            sums.column_mut(cluster).axpy(share, &points.column(cell), 1.0);
        }
    }
    sums
}

pub fn clusters_of(memberships: &DMatrix<f32>, cell: usize) -> impl Iterator<Item = (usize, f32)> {
    let count = memberships.nrows();
    let shares = memberships.as_slice()[cell * count..][..count].iter().copied();
    shares.enumerate().filter(|&(_, share)| share >= LEAST_MEMBERSHIP)
}
