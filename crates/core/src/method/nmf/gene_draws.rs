//! Runs that each see other genes, and vote on the samples' classes.
//!
//! No one number of genes suits all data: old arrays want a few hundred, and RNA-seq thousands. Nor
//! does one scale. So each run takes its own number of the most variable genes, fits a random half
//! of them, and does so on logarithms or on square roots in turn.
//!
//! A sample's largest factor is a poor class, since H can part two classes while its largest entry
//! does not. So a run has some factors to spare, and its votes come from all of H.

use rand::seq::{IndexedRandom, index};
use serde::{Deserialize, Serialize};

use super::factors::{points_of, widened};
use super::fit::Fit;
use super::settings::Run;
use crate::error::Result;
use crate::matrix::{Dense, Entry, Storage, StoredMatrix, Writer};
use crate::method::preparation::{RankedGene, Transform, genes_needed};
use crate::stats::{Label, kmeans, random_stream};

/// The first run draws from the lower number of genes, the last from the higher, and the others lie
/// geometrically between. Both grow where most cells are 0.
const POOL_SIZES: [usize; 2] = [125, 4000];
/// More genes make a run slower, but no better.
pub const MOST_DRAWN: usize = 600;
/// They take up the gradients and odd samples that would otherwise use up a class's factor.
const SPARE_FACTORS: usize = 3;
/// This share of the samples places a vote's centres, as in Monti et al. (2003).
const SAMPLE_SHARE: f64 = 0.8;
/// More samples would hardly move a centre.
const MOST_SAMPLES: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct GeneDraws {
    /// The most variable gene comes first.
    genes: Vec<RankedGene>,
    /// How many times as many genes it takes to make up for the zeros.
    sparsity: f64,
    /// The samples that may place a centre: all but the outlying ones.
    pub typical: Vec<usize>,
    runs: usize,
    /// Whether a sample that is higher all over is to count as different.
    has_real_levels: bool,
}

impl GeneDraws {
    /// Every job has the same draws and starts. Other ones would move a few samples at the borders,
    /// and the same data should get the same answer. The consensus tells which samples those are.
    pub const SEED: u64 = 0;

    pub fn new(
        mut genes: Vec<RankedGene>,
        typical: Vec<usize>,
        runs: usize,
        has_real_levels: bool,
    ) -> Self {
        let entries = genes.iter().map(|gene| gene.entries);
        let needed = genes_needed(entries, POOL_SIZES[0], typical.len());
        let sparsity = (needed as f64 / POOL_SIZES[0] as f64).max(1.0);
        genes.truncate((sparsity * POOL_SIZES[1] as f64) as usize);
        Self { genes, sparsity, typical, runs, has_real_levels }
    }

    /// The values that `run` fits, out of the prepared `logs`, and how many factors it fits to them.
    /// The rank of `run` is the number of classes.
    pub(super) fn draw(&self, logs: &StoredMatrix, run: Run) -> Result<(StoredMatrix, usize)> {
        let factors = run.rank + SPARE_FACTORS;
        let [least, most] = POOL_SIZES.map(|size| size as f64 * self.sparsity);
        let position = run.number as f64 / (self.runs - 1).max(1) as f64;
        let pool = self.genes.len().min((least * (most / least).powf(position)) as usize);
        let half = (pool / 2).min((self.sparsity * MOST_DRAWN as f64) as usize);
        let count = half.max(factors).min(pool);
        let drawn = index::sample(&mut random_stream(Self::SEED, 0, run.number), pool, count);

        let storage = if logs.description().is_sparse() { Storage::Sparse } else { Storage::Dense };
        let mut writer = Writer::in_memory(storage, count, logs.columns(), 0)?;
        let takes_roots = run.number % 2 == 1;
        let mut row = Vec::new();
        for gene in drawn.iter().map(|at| &self.genes[at]) {
            let root = |log: f32| {
                Transform::Log1p { unit: 1.0 }.undo((log + gene.floor).into()).sqrt() as f32
            };
            let least_root = root(0.0);
            logs.scan_entries(gene.row..gene.row + 1, |_, entries| {
                let changed = |entry: &Entry| {
                    // Least squares takes no missing cell, and a mean favours no class.
                    let log = if entry.value.is_nan() { gene.mean } else { entry.value };
                    Entry {
                        value: if takes_roots { root(log) - least_root } else { log },
                        ..*entry
                    }
                };
                row.clear();
                row.extend(entries.iter().map(changed).filter(|entry| entry.value > 0.0));
                writer.push_entries(None, &row)
            })?;
        }
        let matrix = writer.finish(None, "drawn genes", Vec::new())?;
        let filled = matrix.columns() - matrix.description().empty_columns;
        Ok((matrix, factors.min(count).min(filled)))
    }

    /// Two groupings of all samples: by their shares of the factors, and by their fitted values.
    pub(super) fn votes(&self, fit: &Fit, run: Run) -> Vec<Vec<Label>> {
        let fit = fit.with_unit_sums();
        let shares = fit.samples.row_shares().map(|_, share| share.max(0.0).sqrt());
        let mut random = random_stream(Self::SEED, run.rank, run.number);
        let share = (SAMPLE_SHARE * self.typical.len() as f64).ceil() as usize;
        let count = share.min(MOST_SAMPLES).max(2 * run.rank);
        let mut vote = |points: &Dense| {
            let fitted = Vec::from_iter(self.typical.sample(&mut random, count).copied());
            let groups = kmeans(points, &fitted, run.rank, &mut random);
            groups.into_iter().map(|group| group as Label).collect()
        };
        vec![vote(&shares), vote(&fitted_points(&fit, self.has_real_levels))]
    }
}

/// Gives each sample a point by its fitted values. Centring W's columns takes each sample's mean out.
fn fitted_points(fit: &Fit, has_real_levels: bool) -> Dense {
    let mut w = widened(fit.basis().values(), fit.rank()).transpose();
    if !has_real_levels {
        w.column_iter_mut().for_each(|mut factor| factor.add_scalar_mut(-factor.mean()));
    }
    points_of(w, &fit.samples)
}
