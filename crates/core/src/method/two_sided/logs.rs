//! From a user's values to each gene's logarithms, with the blocks and covariates taken out.

use nalgebra::DMatrix;

use super::anova::row_squares;
use super::nuisance::Nuisance;
use crate::matrix::Dense;
use crate::method::preparation::ValueScale;
use crate::stats::{mean, median};

pub const LEAST_MEAN_COUNT: f64 = 10.0;

pub struct Logs {
    /// Every gene by the samples.
    pub centred: DMatrix<f64>,
    /// Of each gene: the mean of its logarithms.
    pub levels: Vec<f64>,
    /// The rows to test. The others are in one of the next two lists.
    pub tested: Vec<usize>,
    pub constant: Vec<usize>,
    pub scarce: Vec<usize>,
    /// With counts.
    pub depths: Option<Depths>,
}

pub struct Depths {
    /// What each sample was divided by.
    pub size_factors: Vec<f64>,
    /// How many genes told that.
    pub genes: usize,
}

impl Logs {
    /// None for counts whose depths cannot be compared, as every gene has a zero.
    pub fn of(values: &Dense, input: ValueScale, nuisance: &Nuisance) -> Option<Self> {
        let depths = if input == ValueScale::Counts { Some(Depths::of(values)?) } else { None };
        let depth =
            |sample: usize| depths.as_ref().map_or(1.0, |depths| depths.size_factors[sample]);
        let log = |&x: &f64| match input {
            ValueScale::Linear => x.log2(),
            ValueScale::Log2 => x,
            ValueScale::Counts => (x + 1.0).log2(),
        };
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
        Some(Self { centred, levels, tested, constant, scarce, depths })
    }

    /// The factor by which most genes are higher in one group than in another, if that is plain.
    pub fn common_shift(&self, groups: &[usize]) -> Option<f64> {
        let mut levels = vec![Vec::new(); groups.iter().max()? + 1];
        for (sample, &group) in groups.iter().enumerate() {
            let mut own: Vec<f64> =
                self.tested.iter().map(|&gene| self.centred[(gene, sample)]).collect();
            levels[group].push(median(&mut own));
        }
        let means: Vec<f64> = levels.iter().map(|own| mean(own)).collect();
        let squares = levels
            .iter()
            .zip(&means)
            .flat_map(|(own, mean)| own.iter().map(move |level| (level - mean).powi(2)));
        let within = (squares.sum::<f64>() / (groups.len() - means.len()) as f64).sqrt();
        let gap = means.iter().copied().fold(f64::MIN, f64::max)
            - means.iter().copied().fold(f64::MAX, f64::min);
        (self.tested.len() >= 100 && gap > 0.4 && gap > 2.0 * within).then(|| gap.exp2())
    }
}

impl Depths {
    /// Anders and Huber (2010): the median, over genes with no zero, of a sample's count against
    /// the gene's geometric mean.
    fn of(counts: &Dense) -> Option<Self> {
        let ln = |&count: &f32| f64::from(count).ln();
        let usable = counts.each_row().filter(|row| row.iter().all(|&count| count > 0.0));
        let usable: Vec<(&[f32], f64)> =
            usable.map(|row| (row, row.iter().map(ln).sum::<f64>() / row.len() as f64)).collect();
        if usable.is_empty() {
            return None;
        }
        let factor = |sample: usize| {
            let mut ratios: Vec<f64> =
                usable.iter().map(|(row, mean)| ln(&row[sample]) - mean).collect();
            median(&mut ratios).exp()
        };
        Some(Self {
            size_factors: (0..counts.columns()).map(factor).collect(),
            genes: usable.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_taken_out_and_scarce_genes_are_set_aside() {
        let counts = Dense::new(2, vec![10.0, 40.0, 50.0, 200.0, 0.0, 3.0, 63.5, 62.0]);
        let logs = Logs::of(&counts, ValueScale::Counts, &Nuisance::of_blocks(&[0, 0])).unwrap();
        let Depths { size_factors: depths, genes } = logs.depths.unwrap();
        assert!((depths[0] - 0.5).abs() < 1e-12 && (depths[1] - 2.0).abs() < 1e-12 && genes == 3);
        assert_eq!((logs.constant, logs.scarce, logs.tested), (vec![0, 1], vec![2], vec![3]));
        assert!((logs.centred[(3, 0)] - 1.0).abs() < 1e-12);
    }
}
