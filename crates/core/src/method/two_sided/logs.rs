//! From a user's values to each gene's logarithms, with the blocks and covariates taken out.

use nalgebra::DMatrix;

use super::anova::row_squares;
use super::nuisance::Nuisance;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::preparation::{Depth, DepthRule, Reading, Transform, ValueScale};
use crate::stats::{mean, median};

/// A gene with a lower mean count is not tested, since the logarithms of so few counts are far from
/// normal.
pub const LEAST_MEAN_COUNT: f64 = 10.0;

pub struct Logs {
    /// The logarithms, genes by samples, without the blocks and covariates.
    pub centred: DMatrix<f64>,
    /// The mean of each gene's logarithms.
    pub levels: Vec<f64>,
    /// The rows to test. The others are in one of the next two lists.
    pub tested: Vec<usize>,
    pub constant: Vec<usize>,
    pub scarce: Vec<usize>,
    /// The samples' depths, if the values are counts.
    pub depths: Option<Depths>,
}

pub struct Depths {
    /// What each sample was divided by.
    pub size_factors: Vec<f64>,
    /// The number of genes from which the size factors were estimated.
    pub genes: usize,
}

impl Logs {
    /// Takes the logarithms of `values`. Counts are first divided by their `depths`.
    pub fn of(
        values: &Dense,
        input: ValueScale,
        depths: Option<Depths>,
        nuisance: &Nuisance,
    ) -> Self {
        let depth =
            |sample: usize| depths.as_ref().map_or(1.0, |depths| depths.size_factors[sample]);
        let transform = match input {
            ValueScale::Linear => Some(Transform::Log { offset: 0.0 }),
            ValueScale::Log2 => None,
            ValueScale::Counts => Some(Transform::Log { offset: 1.0 }),
        };
        let log = |&x: &f64| transform.map_or(x, |transform| transform.apply(x));
        let mut centred = DMatrix::zeros(values.rows(), values.columns());
        let mut levels = Vec::new();
        let mut mean_values = Vec::new();
        for (gene, row) in values.each_row().enumerate() {
            let x: Vec<f64> =
                row.iter().enumerate().map(|(sample, &x)| f64::from(x) / depth(sample)).collect();
            let y: Vec<f64> = x.iter().map(log).collect();
            centred.row_mut(gene).copy_from_slice(&y);
            levels.push(mean(&y));
            mean_values.push(mean(&x));
        }
        let before = row_squares(centred.as_view());
        nuisance.remove_from_rows(&mut centred);
        let after = row_squares(centred.as_view());

        let mut tested = Vec::new();
        let mut constant = Vec::new();
        let mut scarce = Vec::new();
        for gene in 0..values.rows() {
            // Rounding errors are all that is left of a constant.
            let is_constant = after[gene] <= 1e-24 * before[gene];
            if is_constant {
                centred.row_mut(gene).fill(0.0);
            }
            if input == ValueScale::Counts && mean_values[gene] < LEAST_MEAN_COUNT {
                scarce.push(gene);
            } else if is_constant {
                constant.push(gene);
            } else {
                tested.push(gene);
            }
        }
        Self { centred, levels, tested, constant, scarce, depths }
    }

    /// Gives the factor by which most genes are higher in one group than in another, if that is
    /// plain.
    pub fn common_shift(&self, groups: &[usize]) -> Option<f64> {
        let mut levels = vec![Vec::new(); groups.iter().max()? + 1];
        for (sample, &group) in groups.iter().enumerate() {
            let mut logs: Vec<f64> =
                self.tested.iter().map(|&gene| self.centred[(gene, sample)]).collect();
            levels[group].push(median(&mut logs));
        }
        let means: Vec<f64> = levels.iter().map(|medians| mean(medians)).collect();
        let squares = levels
            .iter()
            .zip(&means)
            .flat_map(|(medians, mean)| medians.iter().map(move |level| (level - mean).powi(2)));
        let within = (squares.sum::<f64>() / (groups.len() - means.len()) as f64).sqrt();
        let gap = means.iter().copied().fold(f64::MIN, f64::max)
            - means.iter().copied().fold(f64::MAX, f64::min);
        (self.tested.len() >= 100 && gap > 0.4 && gap > 2.0 * within).then(|| gap.exp2())
    }
}

impl Depths {
    /// Estimates size factors by the median of ratios. Gives none if every gene has a zero, as the
    /// samples then cannot be compared.
    pub fn of(counts: &StoredMatrix) -> Result<Option<Self>> {
        let (depth, size_factors) = Depth::fit(counts, Reading::COUNTS, DepthRule::MedianRatio)?;
        let genes = depth.gene_means.iter().filter(|&&mean| mean > 0.0).count();
        Ok((genes > 0).then_some(Self { size_factors, genes }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_taken_out_and_scarce_genes_are_set_aside() {
        let counts = Dense::new(2, vec![10.0, 40.0, 50.0, 200.0, 0.0, 3.0, 63.5, 62.0]);
        let depths = Depths::of(&StoredMatrix::from_dense(&counts).unwrap()).unwrap();
        let logs = Logs::of(&counts, ValueScale::Counts, depths, &Nuisance::of_blocks(&[0, 0]));
        let Depths { size_factors: depths, genes } = logs.depths.unwrap();
        assert!((depths[0] - 0.5).abs() < 1e-12 && (depths[1] - 2.0).abs() < 1e-12 && genes == 3);
        assert_eq!((logs.constant, logs.scarce, logs.tested), (vec![0, 1], vec![2], vec![3]));
        assert!((logs.centred[(3, 0)] - 1.0).abs() < 1e-12);
    }
}
