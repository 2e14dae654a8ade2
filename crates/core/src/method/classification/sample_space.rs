//! The samples as points: their leading principal components, with the outlying ones set apart.
//!
//! It depends on the data alone, and on no seed.

use nalgebra::{DMatrix, DVector};

use super::gene_logs::{gene_logs, most_genes};
use super::unusual::{outlying, without_copies};
use crate::error::{Error, Result};
use crate::matrix::{Description, StoredMatrix, leading_eigenpairs};
use crate::method::preparation::{Batches, Intensities};
use crate::stats::{drawn_at_most, median};

/// Past this many samples, a fixed random choice of so many stands for all.
const MOST_SAMPLES: usize = 500;
/// That is two for each class that the test looks for. Further ones are mostly noise.
const MOST_COMPONENTS: usize = 16;
/// A mean squared logarithm under this is rounding.
const ROUNDING: f64 = 1e-10;

pub struct SampleSpace {
    /// The samples that have a point, in order: first the typical ones, then the outlying, and
    /// then the copies.
    pub samples: Vec<usize>,
    pub typical: usize,
    copies: usize,
    /// How many samples could have had a point.
    pub population: usize,
    /// A row for each sample, and a column for each component: U S, for the typical ones.
    pub points: DMatrix<f64>,
    /// Each component's share of the typical samples' variance.
    pub shares: Vec<f64>,
    /// Only the typical samples are in these.
    pub(super) batches: Batches,
}

impl SampleSpace {
    /// `size_factors` and `batches` have all the samples of the matrix.
    pub fn of(data: &Intensities, size_factors: &[f64], batches: Option<&Batches>) -> Result<Self> {
        let samples: Vec<usize> =
            (0..size_factors.len()).filter(|&j| size_factors[j] > 0.0).collect();
        let population = samples.len();
        let samples = drawn_samples(samples);
        let logs = gene_logs(data, size_factors, &samples)?.transpose();
        let batches =
            batches.map_or_else(|| Batches::new(vec![0; samples.len()]), |all| all.among(&samples));
        let mut space = Self::of_logs(logs, batches);
        space.samples = space.samples.iter().map(|&at| samples[at]).collect();
        Ok(Self { population, ..space })
    }

    /// Joins sources, each with one weight. Their `logs` are genes by these `samples`.
    pub fn of_sources<'a>(logs: impl Iterator<Item = &'a DMatrix<f64>>, samples: &[usize]) -> Self {
        let scaled = Vec::from_iter(logs.map(|logs| logs.transpose() / logs.norm().max(ROUNDING)));
        let genes = Vec::from_iter(scaled.iter().flat_map(|logs| logs.column_iter()));
        let joined =
            DMatrix::from_fn(samples.len(), genes.len(), |sample, gene| genes[gene][sample]);
        let mut space = Self::of_logs(joined, Batches::new(vec![0; samples.len()]));
        space.samples = space.samples.iter().map(|&at| samples[at]).collect();
        space
    }

    /// Gives every sample its place on the first two components, if there are two. Where only some
    /// samples have a point, all are placed by the genes of `matrix` that go with those points.
    pub fn map(&self, matrix: &StoredMatrix) -> Result<Vec<(usize, (f64, f64))>> {
        if self.points.ncols() < 2 {
            return Ok(Vec::new());
        }
        let place = |points: &DMatrix<f64>, at: usize| (points[(at, 0)], points[(at, 1)]);
        if self.samples.len() == self.population {
            return Ok(self
                .samples
                .iter()
                .enumerate()
                .map(|(at, &sample)| (sample, place(&self.points, at)))
                .collect());
        }
        let (typical, known) =
            (&self.samples[..self.typical], self.points.view((0, 0), (self.typical, 2)));
        // The last column stays 1, for the offset of the fit below.
        let mut scores = DMatrix::from_element(matrix.columns(), 3, 1.0);
        let genes = matrix.row_stats()?;
        matrix.scan_all(|gene, values| {
            let centred = |&value: &f32| {
                if value.is_nan() { 0.0 } else { f64::from(value) - genes[gene].mean() }
            };
            let centred = DVector::from_iterator(values.len(), values.iter().map(centred));
            let loadings = known.tr_mul(&centred.select_rows(typical));
            scores.columns_mut(0, 2).ger(1.0, &centred, &loadings, 1.0);
            Ok(())
        })?;
        let slopes = scores
            .select_rows(typical)
            .svd(true, true)
            .solve(&known, 0.0)
            .map_err(Error::internal)?;
        let points = scores * slopes;
        Ok((0..points.nrows()).map(|sample| (sample, place(&points, sample))).collect())
    }

    /// `logs` has a row for each sample.
    pub(super) fn of_logs(mut logs: DMatrix<f64>, batches: Batches) -> Self {
        batches.centre(&mut logs);
        let all_products = &logs * logs.transpose();
        let (distinct, copies) = without_copies(&all_products);
        let is_outlying = outlying(&all_products.select_rows(&distinct).select_columns(&distinct));
        let those = |wanted: bool| {
            distinct
                .iter()
                .zip(&is_outlying)
                .filter(move |pair| *pair.1 == wanted)
                .map(|pair| *pair.0)
        };
        let mut samples: Vec<usize> = those(false).collect();
        let apart: Vec<usize> = those(true).chain(copies.iter().copied()).collect();
        let typical = samples.len();
        let batches = batches.among(&samples);
        let mut products = all_products.select_rows(&samples).select_columns(&samples);
        batches.centre_both_ways(&mut products);
        let total = products.trace();

        let has_spread = total > ROUNDING * logs.len() as f64;
        let count = MOST_COMPONENTS.min(typical.saturating_sub(batches.count()));
        let mut components = Vec::new();
        if has_spread {
            even_noise(&mut products, &batches);
            components = leading_eigenpairs(typical, count, |x| &products * x);
            components.retain(|(variance, _)| *variance > ROUNDING * total);
        }
        // A sample that is set apart is placed by its products with the others.
        let beyond = all_products.select_rows(&apart).select_columns(&samples);
        let centre = all_products.select_rows(&samples).select_columns(&samples).row_mean();
        let mut points = DMatrix::zeros(logs.nrows(), components.len());
        for (mut column, (variance, direction)) in points.column_iter_mut().zip(&components) {
            let size = variance.sqrt();
            let placed = (&beyond * direction).add_scalar(-(&centre * direction).x) / size;
            column.rows_mut(0, typical).copy_from(&(direction * size));
            column.rows_mut(typical, apart.len()).copy_from(&placed);
        }
        let shares = components.iter().map(|(variance, _)| variance / total).collect();
        samples.extend(apart);
        Self {
            population: samples.len(),
            samples,
            typical,
            copies: copies.len(),
            points,
            shares,
            batches,
        }
    }

    /// What it takes at its peak: the logarithms twice, and some copies of their products.
    pub fn bytes(matrix: &Description) -> u64 {
        let samples = matrix.columns.min(MOST_SAMPLES);
        (size_of::<f64>() * samples * (2 * most_genes(matrix) + 6 * samples)) as u64
    }

    pub fn set_apart(&self) -> &[usize] {
        &self.samples[self.typical..]
    }

    pub fn outliers(&self) -> &[usize] {
        &self.samples[self.typical..self.samples.len() - self.copies]
    }

    /// Each is all but the same as an earlier sample.
    pub fn copies(&self) -> &[usize] {
        &self.samples[self.samples.len() - self.copies..]
    }

    pub(super) fn typical_points(&self) -> DMatrix<f64> {
        self.points.rows(0, self.typical).into()
    }
}

/// All of them, or a fixed random choice that stands for them.
pub fn drawn_samples(samples: Vec<usize>) -> Vec<usize> {
    drawn_at_most(samples, MOST_SAMPLES)
}

/// A noisy sample would get a component of its own, and the quiet ones would look like a class. So
/// the part of each sample's square that no other sample predicts is brought to the median.
fn even_noise(products: &mut DMatrix<f64>, batches: &Batches) {
    let count = products.nrows();
    let mean_square = products.trace() / count as f64;
    // Centring has left the batches' means with no variance, which is lent back for the inverse.
    let mut centring = DMatrix::identity(count, count);
    batches.centre(&mut centring);
    let lent = (DMatrix::identity(count, count) * (1.0 + 1e-6) - centring) * mean_square;
    let Some(factor) = (&*products + lent).cholesky() else { return };
    let noise: DVector<f64> = factor.inverse().diagonal().map(f64::recip);
    let usual = median(&mut noise.as_slice().to_vec());
    products.set_diagonal(&(products.diagonal() - noise.add_scalar(-usual)));
    batches.centre_both_ways(products);
}
