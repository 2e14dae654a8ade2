//! Samples that would pass for a class: those far from all the others, and copies.
//!
//! Both are found from the products of the samples' centred logarithms.

use nalgebra::DMatrix;

use crate::stats::median;

/// A copy lies within this share of the median distance. Even technical replicates differ by more.
const COPY: f64 = 0.03;
/// Fewer do not show what is usual.
const LEAST_SAMPLES: usize = 6;

/// The distinct samples, and those that repeat an earlier one. Where over half do, the data is made
/// up and free of noise, and its repeats are its classes.
pub fn without_copies(products: &DMatrix<f64>) -> (Vec<usize>, Vec<usize>) {
    let count = products.nrows();
    let limit = if count < LEAST_SAMPLES { 0.0 } else { COPY * median_distance(products) };
    let is_distinct = |&j: &usize| (0..j).all(|i| distance(products, i, j) >= limit);
    let (distinct, copies): (Vec<usize>, Vec<usize>) = (0..count).partition(is_distinct);
    if copies.len() > distinct.len() {
        ((0..count).collect(), Vec::new())
    } else {
        (distinct, copies)
    }
}

/// A sample is outlying if even its nearest neighbour is far: well beyond the other samples'
/// nearest, and further than the median pair, which replicates cannot shrink.
pub fn outlying(products: &DMatrix<f64>) -> Vec<bool> {
    let count = products.nrows();
    if count < LEAST_SAMPLES {
        return vec![false; count];
    }
    let to_nearest = |i: usize| {
        (0..count).filter(|&j| j != i).map(|j| distance(products, j, i)).fold(f64::MAX, f64::min)
    };
    let nearest: Vec<f64> = (0..count).map(to_nearest).collect();
    let usual = median(&mut nearest.clone());
    let mut deviations: Vec<f64> =
        nearest.iter().map(|distance| (distance - usual).abs()).collect();
    let deviation = 1.4826 * median(&mut deviations);
    let limit = (usual + 4.0 * deviation).max(1.5 * usual).max(median_distance(products));
    nearest.into_iter().map(|distance| distance > limit).collect()
}

fn median_distance(products: &DMatrix<f64>) -> f64 {
    let pairs = (0..products.nrows()).flat_map(|j| (0..j).map(move |i| distance(products, i, j)));
    median(&mut Vec::from_iter(pairs))
}

fn distance(products: &DMatrix<f64>, i: usize, j: usize) -> f64 {
    (products[(i, i)] + products[(j, j)] - 2.0 * products[(i, j)]).max(0.0).sqrt()
}
