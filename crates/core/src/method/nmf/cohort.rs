//! A new cohort beside the samples that a basis was fitted to: its platform, and whether its
//! classes are the same.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::projection::Basis;
use crate::error::Result;
use crate::matrix::{Dense, StoredMatrix};
use crate::method::two_sided::Nuisance;
use crate::stats::mean_and_deviation;

/// Fewer new samples do not show what they have in common.
pub const LEAST_COHORT: usize = 8;
/// Genes that lie further than this from their usual means, in standard deviations, show another
/// platform. Two cohorts of one platform lie 0.2 to 0.4 apart, and two platforms over 1.5.
const OTHER_PLATFORM: f64 = 0.5;
/// Platforms this far apart mimic another mix of classes as often as a cohort really has one.
const MIMICKING_DISTANCE: f64 = 2.0;
/// A class is judged only with this many samples, and as many outside it.
const LEAST_CLASS: usize = 3;
/// At this correlation, the basis's pattern explains a quarter of how a class differs.
const LEAST_REPRODUCING: f64 = 0.5;
/// This many evenly spaced samples stand for a larger cohort.
pub const MOST_JUDGED: usize = 500;

/// A fitted gene's mean and standard deviation. They are stored in `model.json`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct GeneSpread(f32, f32);

/// How a cohort's gene means differ from the basis's.
pub struct Shift {
    /// The typical difference that neither another mix of classes nor chance explains, in standard
    /// deviations of the genes.
    pub distance: f64,
    /// The mean that each gene would have on the basis's platform.
    pub targets: Vec<f64>,
}

/// Whether a cluster differs from the other new samples as it does in the basis.
#[derive(Clone, Copy)]
pub struct Reproduction {
    pub correlation: f64,
}

impl GeneSpread {
    pub fn of_each(matrix: &StoredMatrix) -> Result<Vec<Self>> {
        let finite = |value: f64| if value > 0.0 { value.min(f32::MAX.into()) as f32 } else { 0.0 };
        let genes = matrix.row_stats()?;
        Ok(genes
            .iter()
            .map(|gene| Self(finite(gene.mean()), finite(gene.variance().sqrt())))
            .collect())
    }

    fn mean(self) -> f64 {
        self.0.into()
    }

    fn deviation(self) -> f64 {
        self.1.into()
    }
}

impl Shift {
    /// `means` has each gene's mean in the cohort, or NaN. `sizes` has the numbers of old and new
    /// samples. With `has_levels`, the cohort may be higher or lower by one factor all over.
    ///
    /// The differences of the means, in standard deviations, are regressed on the differences
    /// between W's columns. That part may be another mix of classes. It is kept to the extent that
    /// the rest, which only a platform explains, is small.
    pub fn of(
        basis: &Basis,
        genes: &[GeneSpread],
        means: &[f64],
        sizes: [usize; 2],
        has_levels: bool,
    ) -> Option<Self> {
        let used = Vec::from_iter(
            (0..genes.len()).filter(|&i| genes[i].deviation() > 0.0 && !means[i].is_nan()),
        );
        let mixes = mixes(basis);
        if used.len() <= 2 * mixes.ncols() {
            return None;
        }
        let total = |mean: &dyn Fn(usize) -> f64| used.iter().map(|&i| mean(i)).sum::<f64>();
        let level =
            if has_levels { total(&|i| means[i]) / total(&|i| genes[i].mean()) } else { 1.0 };
        let differences = DVector::from_fn(used.len(), |at, _| {
            (means[used[at]] / level - genes[used[at]].mean()) / genes[used[at]].deviation()
        });
        let terms = DMatrix::from_fn(used.len(), mixes.ncols() + 1, |at, term| {
            mixes.get((used[at], term)).unwrap_or(&1.0) / genes[used[at]].deviation()
        });
        let slopes = terms.tr_mul(&terms).try_svd(true, true, f64::EPSILON, 1000)?;
        let slopes = slopes.solve(&terms.tr_mul(&differences), 0.0).ok()?;
        let unexplained = (differences - terms * &slopes).norm_squared() / used.len() as f64;
        let by_chance: f64 = sizes.iter().map(|&size| 1.0 / size as f64).sum();
        let distance = (unexplained - by_chance).max(0.0).sqrt();
        let kept = 1.0 / (1.0 + (distance / MIMICKING_DISTANCE).powi(2));
        let of_mix = &mixes * slopes.rows(0, mixes.ncols());
        let target = |(gene, of_mix): (&GeneSpread, &f64)| level * (gene.mean() + kept * of_mix);
        let targets = Vec::from_iter(genes.iter().zip(&of_mix).map(target));
        targets.iter().all(|target| target.is_finite()).then_some(Self { distance, targets })
    }

    pub fn shows_other_platform(&self) -> bool {
        self.distance > OTHER_PLATFORM
    }
}

/// Gives each column of W less the last, with all at a mean of 1.
fn mixes(basis: &Basis) -> DMatrix<f64> {
    let mut w = basis.w();
    for mut column in w.column_iter_mut() {
        column.unscale_mut(column.mean().max(f64::MIN_POSITIVE));
    }
    let last = w.ncols() - 1;
    DMatrix::from_fn(w.nrows(), last, |i, a| w[(i, a)] - w[(i, last)])
}

impl Reproduction {
    /// Judges each cluster that has enough samples. `samples` has a row for each new sample.
    ///
    /// Samples that were sorted by some genes differ in those genes even if they are all of one
    /// kind. So half of the genes sort them, and the other half are compared with the basis.
    pub fn of_clusters(
        basis: &Basis,
        genes: &[GeneSpread],
        samples: &StoredMatrix,
    ) -> Result<Vec<Option<Self>>> {
        let rows = (0..samples.rows()).step_by(samples.rows().div_ceil(MOST_JUDGED));
        let values = samples.select(&Vec::from_iter(rows))?;
        // Genes go in twos, since folding makes two rows of one gene.
        let is_held_out = |gene: usize| gene / 2 % 2 == 1;
        let w = basis.w();
        let mut h = Vec::new();
        for sample in values.each_row() {
            let sorting =
                sample.iter().enumerate().map(|(i, &x)| if is_held_out(i) { f32::NAN } else { x });
            let fit = basis.project(&Vec::from_iter(sorting));
            h.extend(
                fit.map_or(vec![0.0; w.ncols()], |fit| fit.weights)
                    .iter()
                    .map(|&weight| weight as f32),
            );
        }
        let h = Dense::new(w.ncols(), h);
        let clusters = h.leading_columns();
        let held_out = Vec::from_iter(
            (0..genes.len()).filter(|&i| is_held_out(i) && genes[i].deviation() > 0.0),
        );
        let judge = |cluster: usize| {
            let placed = (0..clusters.len()).filter(|&j| clusters[j].is_some());
            let (inside, outside): (Vec<usize>, Vec<usize>) =
                placed.partition(|&j| clusters[j] == Some(cluster));
            if inside.len().min(outside.len()) < LEAST_CLASS {
                return None;
            }
            let contrast = |of: &Dense, column: usize| {
                let mean = |side: &[usize]| {
                    mean_and_deviation(side.iter().map(|&j| f64::from(of[(j, column)]))).0
                };
                mean(&inside) - mean(&outside)
            };
            let expected = &w * DVector::from_fn(w.ncols(), |a, _| contrast(&h, a));
            let pairs = held_out.iter().map(|&i| (genes[i], [contrast(&values, i), expected[i]]));
            correlation(&Vec::from_iter(pairs.filter(|(_, [found, _])| !found.is_nan())))
        };
        Ok((0..w.ncols())
            .map(|cluster| judge(cluster).map(|correlation| Self { correlation }))
            .collect())
    }

    pub fn holds(self) -> bool {
        self.correlation >= LEAST_REPRODUCING
    }
}

/// Correlates two contrasts in units of the genes' deviations. What follows the genes' means is taken
/// out first, since any two sets of samples that differ in depth have that in common.
fn correlation(genes: &[(GeneSpread, [f64; 2])]) -> Option<f64> {
    // With fewer genes, chance alone often gives a high correlation.
    if genes.len() < 20 {
        return None;
    }
    let standardised = |value: &dyn Fn(usize) -> f64| {
        DVector::from_fn(genes.len(), |i, _| value(i) / genes[i].0.deviation())
    };
    let mut depth = Nuisance::of_blocks(&vec![0; genes.len()]);
    depth.add_covariate(standardised(&|i| genes[i].0.mean()));
    let direction =
        |side: usize| depth.orthogonal_direction(standardised(&|i| genes[i].1[side]), &[]);
    Some(direction(0)?.dot(&direction(1)?))
}
