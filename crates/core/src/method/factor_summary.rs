//! What the factors of one NMF stand for: their markers, their samples, their share of the data,
//! and which of them do nothing.

use std::collections::BTreeSet;

use nalgebra::DMatrix;

use super::classification::ClassMarkers;
use super::nmf::Fit;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::stats::{Markers, top_genes};

/// A factor that explains less than this share of the data is empty.
const EMPTY_SHARE: f64 = 1e-6;
/// Two factors whose gene weights have a cosine above this are twins.
const TWIN_COSINE: f64 = 0.999;

pub struct FactorSummary {
    /// The fit, with each column of W summing to 1.
    pub fit: Fit,
    pub markers: Markers,
    /// Where the factors are classes, these decide the markers and the order of the genes.
    pub by_class: Option<ClassMarkers>,
    pub clusters: Vec<Option<usize>>,
    /// Genes with no value in any sample of some cluster. Their weight there is a guess.
    pub unmeasured: Vec<usize>,
    pub variance_explained: Vec<f64>,
    pub idle: IdleFactors,
    /// W without the unmeasured genes.
    ranked: Dense,
}

/// Signs of a rank that is more than the data holds.
pub struct IdleFactors {
    pub empty: Vec<usize>,
    pub twins: Vec<usize>,
    /// The factors that lead in no sample.
    pub sampleless: Vec<usize>,
}

impl FactorSummary {
    pub fn of(fit: &Fit, matrix: &StoredMatrix) -> Result<Self> {
        let clusters = fit.clusters();
        let idle = IdleFactors::of(fit, &clusters);
        let fit = fit.with_unit_sums();
        let variance_explained = variance_explained(matrix, &fit.basis(), &fit.samples)?;
        let unmeasured = unmeasured(matrix, &clusters)?;
        let weight = |i: usize, a: usize| {
            if unmeasured.binary_search(&i).is_ok() { 0.0 } else { fit.genes[(i, a)] }
        };
        let mut ranked = Dense::from_fn(fit.genes.rows(), fit.rank(), weight);
        if !unmeasured.is_empty() {
            let sums = ranked.column_sums();
            ranked = ranked.map(|a, weight| weight / sums[a].max(f64::MIN_POSITIVE));
        }
        let markers = Markers::of(&ranked);
        Ok(Self {
            fit,
            markers,
            by_class: None,
            clusters,
            unmeasured,
            variance_explained,
            idle,
            ranked,
        })
    }

    pub fn use_class_markers(&mut self, by_class: ClassMarkers) {
        self.markers.genes = (0..self.fit.rank()).map(|class| by_class.of_class(class)).collect();
        self.by_class = Some(by_class);
    }

    pub fn samples_of(&self, factor: usize) -> impl Iterator<Item = usize> {
        (0..self.clusters.len()).filter(move |&j| self.clusters[j] == Some(factor))
    }

    pub fn top_genes(&self, factor: usize, count: usize) -> Vec<usize> {
        match &self.by_class {
            Some(by_class) => by_class.ordered[factor].iter().copied().take(count).collect(),
            None => top_genes(&self.ranked, factor, count),
        }
    }

    /// Gives a factor's markers in their order, and then its other leading genes.
    pub fn top_markers(&self, factor: usize, count: usize) -> Vec<usize> {
        let markers = &self.markers.genes[factor];
        let others =
            self.top_genes(factor, 2 * count).into_iter().filter(|gene| !markers.contains(gene));
        markers.iter().copied().chain(others).take(count).collect()
    }
}

impl IdleFactors {
    fn of(fit: &Fit, clusters: &[Option<usize>]) -> Self {
        let sums = fit.genes.column_sums().into_iter().zip(fit.samples.column_sums());
        let sizes: Vec<f64> = sums.map(|(w, h)| w * h).collect();
        let least = EMPTY_SHARE * sizes.iter().sum::<f64>();
        let (empty, others): (Vec<usize>, Vec<usize>) =
            (0..fit.rank()).partition(|&a| sizes[a] < least);
        let cosines = cosines(&fit.genes);
        let is_twin = |&a: &usize| others.iter().any(|&b| b != a && cosines[(a, b)] > TWIN_COSINE);
        Self {
            twins: others.iter().copied().filter(is_twin).collect(),
            sampleless: (0..fit.rank()).filter(|&a| !clusters.contains(&Some(a))).collect(),
            empty,
        }
    }
}

/// Gives the mean of each sample over the genes that each factor leads, samples by factors. It is
/// NaN where a factor leads no observed gene.
pub fn means_by_factor(
    matrix: &StoredMatrix,
    leaders: &[Option<usize>],
    rank: usize,
) -> Result<Dense> {
    let led = |a: usize| leaders.iter().filter(|&&leader| leader == Some(a)).count() as f64;
    let mut counts: Vec<Vec<f64>> = (0..rank).map(|a| vec![led(a); matrix.columns()]).collect();
    let mut sums = vec![vec![0.0; matrix.columns()]; rank];
    matrix.scan_entries(0..matrix.rows(), |i, entries| {
        let Some(a) = leaders[i] else { return Ok(()) };
        for entry in entries {
            if entry.value.is_nan() {
                counts[a][entry.column as usize] -= 1.0;
            } else {
                sums[a][entry.column as usize] += f64::from(entry.value);
            }
        }
        Ok(())
    })?;
    Ok(Dense::from_fn(matrix.columns(), rank, |j, a| (sums[a][j] / counts[a][j]) as f32))
}

fn unmeasured(matrix: &StoredMatrix, clusters: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut genes = Vec::new();
    if matrix.description().missing == 0 {
        return Ok(genes);
    }
    let all: BTreeSet<&usize> = clusters.iter().flatten().collect();
    matrix.scan_all(|i, values| {
        let seen = clusters.iter().zip(values).filter(|(_, value)| !value.is_nan());
        let seen: BTreeSet<&usize> = seen.flat_map(|(cluster, _)| cluster).collect();
        if seen.len() < all.len() && values.iter().any(|&value| value > 0.0) {
            genes.push(i);
        }
        Ok(())
    })?;
    Ok(genes)
}

/// Gives each factor's share of the variance. Factors overlap, so each gets its Shapley value: with
/// P its own product, <P, 2V - WH> / |V|^2. These add up to 1 - relative error^2.
fn variance_explained(matrix: &StoredMatrix, w: &Dense, h: &Dense) -> Result<Vec<f64>> {
    // First as if V were all zeros, and then entry by entry.
    let mut shares = -gram(w).component_mul(&gram(h)).column_sum();
    let mut squares = 0.0;
    let mut pulls = vec![0.0; w.columns()];
    matrix.scan_entries(0..matrix.rows(), |i, entries| {
        pulls.fill(0.0);
        for entry in entries {
            let sample = h.row(entry.column as usize);
            let value = f64::from(entry.value);
            let pull = if value.is_nan() {
                w.row(i).iter().zip(sample).map(|(&w, &h)| f64::from(w) * f64::from(h)).sum()
            } else {
                squares += value * value;
                2.0 * value
            };
            for (sum, &h) in pulls.iter_mut().zip(sample) {
                *sum += pull * f64::from(h);
            }
        }
        for (a, (&w, pull)) in w.row(i).iter().zip(&pulls).enumerate() {
            shares[a] += f64::from(w) * pull;
        }
        Ok(())
    })?;
    Ok(shares.iter().map(|share| share / squares).collect())
}

fn gram(factor: &Dense) -> DMatrix<f64> {
    let rows = DMatrix::from_fn(factor.columns(), factor.rows(), |a, i| f64::from(factor[(i, a)]));
    let mut gram = DMatrix::zeros(factor.columns(), factor.columns());
    for row in rows.column_iter() {
        gram.ger(1.0, &row, &row, 1.0);
    }
    gram
}

fn cosines(factor: &Dense) -> DMatrix<f64> {
    let mut units =
        DMatrix::from_fn(factor.rows(), factor.columns(), |i, a| f64::from(factor[(i, a)]));
    for mut column in units.column_iter_mut() {
        column.try_normalize_mut(0.0);
    }
    units.tr_mul(&units)
}
