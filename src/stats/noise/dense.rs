//! The test against noise on a dense matrix, which is read again for each copy.

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::correlations::of_correlations;
use crate::control::Control;
use crate::error::Result;
use crate::kernel::{Isa, Strip, TILE_ROWS};
use crate::matrix::StoredMatrix;
use crate::stats::averages::mean_and_deviation;

/// So many genes' products are summed in f32, and those sums in f64.
const GENES_PER_BATCH: usize = 128;

pub struct DenseGenes<'a> {
    matrix: &'a StoredMatrix,
    weights: &'a [(usize, f64)],
    /// The mean of each gene's roots and the inverse of their deviation; none if it is constant.
    scales: Vec<Option<(f64, f64)>>,
}

/// With X the genes so far: X'X, of which only the lower tiles are filled, and X's column sums.
struct Moments {
    isa: Isa,
    products: DMatrix<f64>,
    sums: DVector<f64>,
    genes: usize,
    /// For each tile of samples, a strip for each gene that is not yet in `products`.
    batch: Vec<Vec<Strip>>,
}

impl<'a> DenseGenes<'a> {
    pub fn of(matrix: &'a StoredMatrix, weights: &'a [(usize, f64)]) -> Result<Self> {
        let mut scales = Vec::new();
        matrix.scan_all(|_, values| {
            let (mean, deviation) = mean_and_deviation(roots(values, weights));
            // Less is the rounding of f32.
            scales.push((deviation > 1e-6 * mean).then(|| (mean, deviation.recip())));
            Ok(())
        })?;
        Ok(Self { matrix, weights, scales })
    }

    pub fn eigenvalues(
        &self,
        count: usize,
        mut shuffle: Option<ChaCha8Rng>,
        isa: Isa,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let samples = self.weights.len();
        let mut moments = Moments::new(isa, samples);
        let mut gene = vec![0.0; samples];
        self.matrix.scan_all(|i, values| {
            let Some((mean, inverse)) = self.scales[i] else { return Ok(()) };
            for (cell, root) in gene.iter_mut().zip(roots(values, self.weights)) {
                *cell = if root.is_nan() { 0.0 } else { ((root - mean) * inverse) as f32 };
            }
            if let Some(random) = &mut shuffle {
                gene.shuffle(random);
            }
            moments.add(&gene);
            control.check()
        })?;
        moments.add_batch();
        let Moments { mut products, sums, genes, .. } = moments;
        products.fill_upper_triangle_with_lower_triangle();
        Ok(of_correlations(|x| &products * x, products.diagonal(), sums, genes as f64, count))
    }
}

/// Of a gene's values at equal depth.
fn roots(values: &[f32], weights: &[(usize, f64)]) -> impl Iterator<Item = f64> + Clone {
    weights.iter().map(|&(j, weight)| (f64::from(values[j]) * weight).sqrt())
}

impl Moments {
    fn new(isa: Isa, samples: usize) -> Self {
        Self {
            isa,
            products: DMatrix::zeros(samples, samples),
            sums: DVector::zeros(samples),
            genes: 0,
            batch: vec![Vec::new(); samples.div_ceil(TILE_ROWS)],
        }
    }

    fn add(&mut self, gene: &[f32]) {
        for (tile, part) in self.batch.iter_mut().zip(gene.chunks(TILE_ROWS)) {
            let mut strip = Strip::ZERO;
            strip.0[..part.len()].copy_from_slice(part);
            tile.push(strip);
        }
        self.sums.as_mut_slice().iter_mut().zip(gene).for_each(|(sum, &x)| *sum += f64::from(x));
        self.genes += 1;
        if self.genes.is_multiple_of(GENES_PER_BATCH) {
            self.add_batch();
        }
    }

    /// A tile is laid out both as the kernel's X and as its S, so X S is a block of X'X.
    fn add_batch(&mut self) {
        let samples = self.sums.len();
        let mut block = [Strip::ZERO; TILE_ROWS];
        for (right, short) in self.batch.iter().enumerate().filter(|(_, tile)| !tile.is_empty()) {
            for (left, cells) in self.batch.iter().enumerate().skip(right) {
                self.isa.times_short(cells, bytemuck::cast_slice(short), TILE_ROWS, &mut block);
                let columns = self.products.as_mut_slice().chunks_exact_mut(samples);
                for (column, strip) in columns.skip(right * TILE_ROWS).zip(&block) {
                    let sums = column[left * TILE_ROWS..].iter_mut();
                    sums.zip(&strip.0).for_each(|(sum, &x)| *sum += f64::from(x));
                }
            }
        }
        self.batch.iter_mut().for_each(Vec::clear);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::matrix::Dense;

    fn eigenvalues(values: &Dense, isa: Isa, count: usize) -> Vec<f64> {
        let matrix = StoredMatrix::from_dense(values).unwrap();
        let weights = Vec::from_iter((0..values.columns()).map(|j| (j, 1.0)));
        let genes = DenseGenes::of(&matrix, &weights).unwrap();
        genes.eigenvalues(count, None, isa, &Control::default()).unwrap()
    }

    fn random(genes: usize, samples: usize) -> Dense {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        Dense::new(samples, (0..genes * samples).map(|_| random.random_range(0.0..9.0)).collect())
    }

    #[test]
    fn eigenvalues_are_those_of_the_plain_correlation_matrix() {
        for (genes, samples) in [(300, 70), (GENES_PER_BATCH, TILE_ROWS), (9, 5)] {
            let values = random(genes, samples);
            let mut x = DMatrix::from_fn(genes, samples, |i, j| f64::from(values[(i, j)]).sqrt());
            // Standardises the genes, and then the samples.
            for _ in 0..2 {
                x = x.transpose();
                for mut column in x.column_iter_mut() {
                    column.add_scalar_mut(-column.mean());
                    column.normalize_mut();
                }
            }
            let mut plain = Vec::from(x.tr_mul(&x).symmetric_eigenvalues().as_slice());
            plain.sort_by(|a, b| b.total_cmp(a));
            for isa in Isa::available() {
                let found = eigenvalues(&values, isa, 3);
                let agree = found.iter().zip(&plain).all(|(a, b)| (a / b - 1.0).abs() < 1e-5);
                assert!(agree, "{genes} x {samples} on {}: {found:?} {plain:?}", isa.name());
            }
        }
    }

    #[test]
    fn rounding_makes_no_direction() {
        let few = eigenvalues(&random(3, 400), Isa::fastest(), 5);
        assert!(few[1] > 1.0 && few[2..] == [0.0; 3], "{few:?}");
        let alike = Dense::from_fn(500, 40, |i, j| (1 + i) as f32 * (1.0 + (j % 7) as f32 / 3.0));
        assert_eq!(eigenvalues(&alike, Isa::fastest(), 3), [0.0; 3]);
    }
}
