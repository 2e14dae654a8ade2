//! Where the factors start: k-means of the genes scaled to length 1, or random profiles.

use rand::distr::{Distribution, weighted::WeightedIndex};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::profiles::{Matrix, Profiles, columns, standardise_rows};
use crate::control::Control;
use crate::error::Result;
use crate::matrix::largest;
use crate::stats::normal;

/// k-means stops in a local minimum, so the best of this many starts is kept.
const TRIES: usize = 5;
/// k-means ends once no gene changes cluster. This limit only bounds its time.
const MAX_ROUNDS: usize = 100;

pub fn random(count: usize, samples: usize, random: &mut impl Rng) -> Matrix {
    let mut factors = Matrix::from_fn(count, samples, |_, _| normal(random));
    standardise_rows(&mut factors);
    factors
}

/// Gives the centres of the tightest of a few clusterings.
pub fn k_means(
    profiles: &Profiles,
    count: usize,
    random: &mut impl Rng,
    control: &Control,
) -> Result<Matrix> {
    let mut unit = Profiles { chunks: profiles.chunks.clone(), ..*profiles };
    for chunk in &mut unit.chunks {
        chunk.column_iter_mut().for_each(|mut gene| gene.unscale_mut(gene.norm()));
    }
    let mut best = (f64::INFINITY, Matrix::zeros(0, 0));
    for attempt in 0..TRIES {
        control.advance(attempt as f64 / TRIES as f64)?;
        let mut centres = spread_centres(&unit, count, random, control)?;
        let squares = settle(&unit, &mut centres, control)?;
        if squares < best.0 {
            best = (squares, centres);
        }
    }
    standardise_rows(&mut best.1);
    Ok(best.1)
}

/// Chooses first centres by k-means++ (Arthur and Vassilvitskii 2007).
fn spread_centres(
    unit: &Profiles,
    count: usize,
    random: &mut impl Rng,
    control: &Control,
) -> Result<Matrix> {
    let mut centres = Matrix::zeros(count, unit.samples);
    let mut distances = vec![4.0; unit.genes];
    for mut row in centres.row_iter_mut() {
        control.check()?;
        // The weights are all 0 once every gene is the same as some centre.
        let gene = match WeightedIndex::new(&distances) {
            Ok(weighted) => weighted.sample(random),
            Err(_) => random.random_range(0..unit.genes),
        };
        let centre = unit.gene(gene);
        row.tr_copy_from(&centre);
        let closer = |(gene, distance): (usize, &mut f64)| {
            *distance = distance.min((2.0 - 2.0 * unit.gene(gene).dot(&centre)).max(0.0))
        };
        distances.par_iter_mut().enumerate().with_min_len(1024).for_each(closer);
    }
    Ok(centres)
}

/// Does Lloyd's rounds of k-means, and gives the sum of squared distances.
fn settle(unit: &Profiles, centres: &mut Matrix, control: &Control) -> Result<f64> {
    let mut nearest: Vec<(usize, f64)> = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let before = std::mem::take(&mut nearest);
        let halves: Vec<f64> = centres.row_iter().map(|row| row.norm_squared() / 2.0).collect();
        let assign = |chunk: &Matrix, _: &mut ()| -> Vec<(usize, f64)> {
            let closest = |products: &[f64]| {
                let centre =
                    largest(products.iter().zip(&halves).map(|(product, half)| product - half));
                (centre, 1.0 - 2.0 * (products[centre] - halves[centre]))
            };
            columns(&(&*centres * chunk)).map(closest).collect()
        };
        unit.sweep(&mut vec![(); unit.chunks.len()], control, assign, |found| {
            nearest.extend(found)
        })?;
        if nearest.iter().map(|pick| pick.0).eq(before.iter().map(|pick| pick.0)) {
            break;
        }
        let mut sums = Matrix::zeros(unit.samples, centres.nrows());
        let mut sizes = vec![0; centres.nrows()];
        for (gene, &(centre, _)) in nearest.iter().enumerate() {
            sums.column_mut(centre).axpy(1.0, &unit.gene(gene), 1.0);
            sizes[centre] += 1;
        }
        for (centre, &size) in sizes.iter().enumerate() {
            if size == 0 {
                let farthest = largest(nearest.iter().map(|pick| pick.1));
                nearest[farthest].1 = 0.0;
                sums.set_column(centre, &unit.gene(farthest));
            }
            centres.row_mut(centre).tr_copy_from(&(sums.column(centre) / f64::from(size.max(1))));
        }
    }
    Ok(nearest.iter().map(|pick| pick.1).sum())
}
