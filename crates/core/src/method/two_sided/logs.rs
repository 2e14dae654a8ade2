//! From a user's values to each gene's logarithms, with the blocks and covariates taken out.

use nalgebra::DMatrix;

use super::anova::row_squares;
use super::design::Design;
use super::gaps::Gap;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::preparation::{Depth, DepthRule, Reading, Transform};
use crate::stats::{mean, mean_and_deviation, median};

/// A gene with a lower mean count is not tested, since the logarithms of so few counts are far from
/// normal.
pub const LEAST_MEAN_COUNT: f64 = 10.0;

pub struct Logs {
    /// The logarithms, genes by samples, without the blocks and covariates. NaN is missing.
    pub centred: DMatrix<f64>,
    /// The log2 changes against the control, genes by compared groups. An incomplete gene has NaN.
    pub changes: DMatrix<f64>,
    /// The mean of each gene's logarithms.
    pub levels: Vec<f64>,
    /// The rows to test. The others are in one of the next three lists.
    pub tested: Vec<usize>,
    pub constant: Vec<usize>,
    pub scarce: Vec<usize>,
    /// These rows lack so many values that the model cannot be fitted.
    pub incomplete: Vec<usize>,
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
    /// Applies `transform` to values that are not logarithms yet. Counts are first divided by their
    /// `depths`.
    pub fn of(
        values: &Dense,
        transform: Option<Transform>,
        depths: Option<Depths>,
        design: &Design,
    ) -> Self {
        let depth =
            |sample: usize| depths.as_ref().map_or(1.0, |depths| depths.size_factors[sample]);
        let log = |&x: &f64| transform.map_or(x, |transform| transform.apply(x));
        let mut logs = DMatrix::zeros(values.rows(), values.columns());
        let mut levels = Vec::new();
        let mut mean_values = Vec::new();
        for (gene, row) in values.each_row().enumerate() {
            let x: Vec<f64> =
                row.iter().enumerate().map(|(sample, &x)| f64::from(x) / depth(sample)).collect();
            let y: Vec<f64> = x.iter().map(log).collect();
            logs.row_mut(gene).copy_from_slice(&y);
            levels.push(mean_and_deviation(y.iter().copied()).0);
            mean_values.push(mean_and_deviation(x.iter().copied()).0);
        }
        let gaps = Gap::take_from(&mut logs);
        let before = row_squares(logs.as_view());
        let (mut centred, mut changes) = fit(logs, &gaps, design);
        let after = row_squares(centred.as_view());

        let [mut tested, mut constant, mut scarce, mut incomplete] = [const { Vec::new() }; 4];
        for gene in 0..values.rows() {
            // Rounding errors are all that is left of a constant.
            let is_constant = after[gene] <= 1e-24 * before[gene];
            if is_constant {
                changes.row_mut(gene).fill(0.0);
            }
            if after[gene].is_nan() {
                incomplete.push(gene);
            } else if depths.is_some() && mean_values[gene] < LEAST_MEAN_COUNT {
                scarce.push(gene);
            } else if is_constant {
                constant.push(gene);
            } else {
                tested.push(gene);
            }
        }
        for Gap { gene, missing } in gaps {
            missing.into_iter().for_each(|sample| centred[(gene, sample)] = f64::NAN);
        }
        Self { centred, changes, levels, tested, constant, scarce, incomplete, depths }
    }

    /// Gives the factor by which most genes are higher in one group than in another, if that is
    /// plain.
    pub fn common_shift(&self, groups: &[usize]) -> Option<f64> {
        let mut levels = vec![Vec::new(); groups.iter().max()? + 1];
        for (sample, &group) in groups.iter().enumerate() {
            let mut logs: Vec<f64> =
                self.tested.iter().map(|&gene| self.centred[(gene, sample)]).collect();
            logs.retain(|log| !log.is_nan());
            levels[group].extend((!logs.is_empty()).then(|| median(&mut logs)));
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

/// Takes the nuisance out of `logs`, and gives them with their changes. A gene that has no model
/// gets NaN in both.
fn fit(mut logs: DMatrix<f64>, gaps: &[Gap], design: &Design) -> (DMatrix<f64>, DMatrix<f64>) {
    let gapped = logs.select_rows(&Vec::from_iter(gaps.iter().map(|gap| gap.gene)));
    design.nuisance.remove_from_rows(&mut logs);
    let mut changes = design.changes(&logs);
    for (at, Gap { gene, missing }) in gaps.iter().enumerate() {
        let mut row = gapped.rows(at, 1).into_owned();
        let among_observed = design.without(missing);
        match &among_observed {
            Some(design) => design.nuisance.remove_from_rows(&mut row),
            None => row.fill(f64::NAN),
        }
        logs.row_mut(*gene).copy_from(&row);
        changes.row_mut(*gene).copy_from(&among_observed.as_ref().unwrap_or(design).changes(&row));
    }
    (logs, changes)
}

impl Depths {
    /// Estimates size factors by the median of ratios. If every gene has a zero, as among microbes,
    /// they go by the totals and rest on no gene. Gives none if a sample is empty.
    pub fn of(counts: &StoredMatrix) -> Result<Option<Self>> {
        let (depth, mut size_factors) =
            Depth::fit(counts, Reading::COUNTS, DepthRule::MedianRatio)?;
        let genes = depth.gene_means.iter().filter(|&&mean| mean > 0.0).count();
        if genes == 0 {
            (_, size_factors) = Depth::fit(counts, Reading::COUNTS, DepthRule::Sum)?;
        }
        Ok(size_factors.iter().all(|&factor| factor > 0.0).then_some(Self { size_factors, genes }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::two_sided::Nuisance;

    #[test]
    fn depth_is_taken_out_and_scarce_or_incomplete_genes_are_set_aside() {
        let rows = [[10.0, 40.0], [50.0, 200.0], [0.0, 3.0], [63.5, 62.0], [f32::NAN, 0.0]];
        let counts = Dense::from_fn(5, 4, |gene, sample| rows[gene][sample / 2]);
        let depths = Depths::of(&StoredMatrix::from_dense(&counts).unwrap()).unwrap();
        let design = Design::new(vec![0, 0, 1, 1], 0, Nuisance::of_blocks(&[0; 4])).unwrap();
        let logs = Logs::of(&counts, Some(Transform::Log { offset: 1.0 }), depths, &design);
        let Depths { size_factors: depths, genes } = logs.depths.unwrap();
        assert!((depths[0] - 0.5).abs() < 1e-12 && (depths[2] - 2.0).abs() < 1e-12 && genes == 3);
        assert_eq!((logs.constant, logs.scarce), (vec![0, 1], vec![2]));
        assert_eq!((logs.tested, logs.incomplete), (vec![3], vec![4]));
        assert!((logs.changes[(3, 0)] + 2.0).abs() < 1e-12);
    }
}
