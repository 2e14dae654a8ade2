//! A W and an H in which factor i is class i.
//!
//! Column i of W is the mean profile of class i. H has each sample's non-negative least squares on
//! those profiles, just as a projection works it out. A typical member of a class so has 1 for its
//! class and 0 for the others, and projecting the same samples gives the same clusters.

use nalgebra::{DMatrix, DVector};

use super::class_sums::Sums;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::nmf::{Convergence, Ending, Fit, Nnls};

/// W has a row for every gene of `all`. H is fitted to `chosen`, which has its rows at `kept`.
pub fn fit_to_classes(
    classes: &[Option<usize>],
    rank: usize,
    all: &StoredMatrix,
    (chosen, kept): (&StoredMatrix, &[usize]),
) -> Result<Fit> {
    let is_empty = Vec::from_iter((0..rank).map(|class| !classes.contains(&Some(class))));
    let mut profiles = Vec::new();
    Sums::scan(
        all,
        classes,
        rank,
        |entry| entry.value,
        |_, sums| {
            let overall = Sums::total(sums).mean().max(0.0);
            profiles.extend(sums.iter().zip(&is_empty).map(|(class, &is_empty)| match is_empty {
                true => 0.0,
                false if class.count == 0.0 => overall as f32,
                false => class.mean() as f32,
            }));
        },
    )?;
    let genes = Dense::new(rank, profiles);
    let (samples, convergence) = least_squares(
        &DMatrix::from_fn(rank, kept.len(), |a, i| genes[(kept[i], a)].into()),
        chosen,
    )?;
    Ok(Fit { genes, samples, smoothing: 0.0, convergence })
}

/// For each sample v, the h ≥ 0 with the least |v - W h|² = v'v - 2 h'W'v + h'W'W h, over the genes
/// that it has. `w` is transposed.
fn least_squares(w: &DMatrix<f64>, matrix: &StoredMatrix) -> Result<(Dense, Convergence)> {
    let rank = w.nrows();
    let mut products = DMatrix::zeros(rank, matrix.columns());
    let mut missing = vec![Vec::new(); matrix.columns()];
    matrix.scan_entries(0..matrix.rows(), |gene, entries| {
        for entry in entries {
            let sample = entry.column as usize;
            if entry.value.is_nan() {
                missing[sample].push(gene);
            } else {
                products.column_mut(sample).axpy(entry.value.into(), &w.column(gene), 1.0);
            }
        }
        Ok(())
    })?;
    let whole_gram = w * w.transpose();
    let mut h = Vec::new();
    let mut explained = 0.0;
    for (products, missing) in products.column_iter().zip(missing) {
        let unseen = w.select_columns(&missing);
        let gram = &whole_gram - &unseen * unseen.transpose();
        let mut weights = DVector::zeros(rank);
        if matrix.rows() - missing.len() >= rank {
            Nnls::new(&gram).improve(weights.as_mut_slice(), products.as_slice());
        }
        explained += 2.0 * weights.dot(&products) - weights.dot(&(&gram * &weights));
        h.extend(weights.iter().map(|&weight| weight.max(0.0) as f32));
    }
    let squares: f64 = matrix.row_stats()?.iter().map(|gene| gene.sum_of_squares()).sum();
    let objective = (squares - explained).max(0.0);
    let relative_error = (objective / squares).sqrt();
    let convergence = Convergence {
        objective: objective / 2.0,
        relative_error,
        iterations: 0,
        ending: Ending::StableObjective,
    };
    Ok((Dense::new(rank, h), convergence))
}
