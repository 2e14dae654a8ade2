//! The test against noise on a sparse matrix, whose correlations are never formed.

use nalgebra::DVector;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::correlations::of_correlations;
use crate::error::Result;
use crate::matrix::{Entry, StoredMatrix};

/// Each one's sample and value.
type Entries = [(u32, f32)];

/// The standardised genes of a sparse matrix. Each is its entries, less a constant.
#[derive(Clone)]
pub struct SparseGenes {
    samples: usize,
    genes: Vec<(Box<Entries>, f64)>,
}

impl SparseGenes {
    pub fn of(matrix: &StoredMatrix, weights: &[(usize, f64)]) -> Result<Self> {
        let mut places = vec![None; matrix.columns()];
        let mut genes = Vec::new();
        let count = weights.len() as f64;
        for (place, &(j, weight)) in (0u32..).zip(weights) {
            places[j] = Some((place, weight));
        }
        matrix.scan_entries(0..matrix.rows(), |_, entries| {
            let root = |entry: &Entry| {
                places[entry.column as usize]
                    .map(|(place, weight)| (place, (f64::from(entry.value) * weight).sqrt()))
            };
            let roots: Vec<(u32, f64)> = entries.iter().filter_map(root).collect();
            let mean = roots.iter().map(|root| root.1).sum::<f64>() / count;
            let deviation = ((roots.iter().map(|root| root.1 * root.1).sum::<f64>()
                - count * mean * mean)
                / (count - 1.0))
                .sqrt();
            if deviation > 1e-6 * mean {
                genes.push((
                    roots.iter().map(|&(place, root)| (place, (root / deviation) as f32)).collect(),
                    mean / deviation,
                ));
            }
            Ok(())
        })?;
        Ok(Self { samples: weights.len(), genes })
    }

    pub fn eigenvalues(&self, count: usize, shuffle: Option<ChaCha8Rng>) -> Vec<f64> {
        let Self { samples, mut genes } = self.clone();
        if let Some(mut random) = shuffle {
            let mut places: Vec<u32> = (0..samples as u32).collect();
            for (entries, _) in &mut genes {
                let drawn = places.partial_shuffle(&mut random, entries.len()).0;
                entries.iter_mut().zip(drawn).for_each(|(entry, place)| entry.0 = *place);
            }
        }
        // The sum over the genes of each one's weight times what `of` makes of its values.
        let combined = |weight: &dyn Fn(&Entries, f64) -> f64, of: fn(f64) -> f64| {
            let mut sums = DVector::zeros(samples);
            let mut all = 0.0;
            for (entries, constant) in &genes {
                let (weight, zero) = (weight(entries, *constant), of(-constant));
                all += weight * zero;
                for &(j, value) in entries {
                    sums[j as usize] += weight * (of(f64::from(value) - constant) - zero);
                }
            }
            sums.add_scalar(all)
        };
        let times = |x: &DVector<f64>| {
            let total = x.sum();
            combined(
                &|entries, constant| {
                    entries.iter().map(|&(j, value)| f64::from(value) * x[j as usize]).sum::<f64>()
                        - constant * total
                },
                |value| value,
            )
        };
        let [sums, squares] = [|value| value, |value| value * value]
            .map(|of: fn(f64) -> f64| combined(&|_, _| 1.0, of));
        of_correlations(times, squares, sums, genes.len() as f64, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::Control;
    use crate::kernel::Isa;
    use crate::matrix::Dense;
    use crate::stats::noise::DenseGenes;

    #[test]
    fn sparse_genes_have_the_eigenvalues_of_dense_ones() {
        let values = Dense::from_fn(200, 60, |i, j| {
            if (i * i + 7 * j * j + i * j) % 13 == 0 { (1 + i % 5) as f32 } else { 0.0 }
        });
        let (matrix, weights) = (
            StoredMatrix::from_dense(&values).unwrap(),
            Vec::from_iter((0..50).map(|j| (j + 5, 1.0 + j as f64))),
        );
        let dense = DenseGenes::of(&matrix, &weights).unwrap();
        let dense = dense.eigenvalues(3, None, Isa::fastest(), &Control::default()).unwrap();
        let sparse = SparseGenes::of(&matrix, &weights).unwrap().eigenvalues(3, None);
        assert!(
            dense.iter().zip(&sparse).all(|(a, b)| (a / b - 1.0).abs() < 1e-5),
            "{dense:?} {sparse:?}"
        );
    }
}
