//! Takes batches out of counts, by one factor for each gene in each batch. Zeros stay zeros.
//!
//! A batch's mean would also take out a type that only it has. So batches are compared within
//! clusters of like cells. With O a gene's counts and D all counts, both by cluster c and batch b:
//!
//! ```text
//! O[c, b] ~ P[c] B[b] D[c, b]      P = Σb O / Σb B D      B = (Σc O + 2) / (Σc P D + 2)
//! ```

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::harmony::clusters_of;
use super::like_cells::like_cells;
use super::scaling::{MOST_FITTED_CELLS, UnitVariance};
use crate::comm::Alone;
use crate::error::Result;
use crate::kernel::Isa;
use crate::matrix::{Dense, Scratch, StoredMatrix};
use crate::method::nmf::{Problem, principal_components};
use crate::stats::{drawn_at_most, median, members_of};

/// Single cells are usually compared on 30 to 50 components, and the batches take some for themselves.
const COMPONENTS: usize = 48;
/// So many counts are added above and below, which keeps the factor of a scarce gene near 1.
const PRIOR_COUNTS: f64 = 2.0;
/// The two ratios settle within this many turns, where the clusters mix the batches.
const TURNS: usize = 20;
/// A stray count of a gene that its batch lacks is raised about thirtyfold at most.
const LEAST_FACTOR: f64 = 0.03;
/// Each cluster's profile has this share of the mean one, or one stray count would rule it out.
const BACKGROUND: f64 = 0.01;

pub struct BatchFactors {
    /// Genes x batches. A count is divided by its factor.
    factors: Dense,
}

/// The clusters' shares of the fitted genes without any batch, as genes x clusters. New batches are
/// measured against them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profiles(Vec<Vec<f32>>);

impl BatchFactors {
    /// Finds like cells by the `genes`, and gives factors for every gene. They also bring the
    /// batches to one median depth. `batches` has each cell's, numbered from 0 with no gap.
    pub fn fit(
        counts: &StoredMatrix,
        genes: &[usize],
        batches: &[usize],
        isa: Isa,
        scratch: Scratch,
    ) -> Result<(Self, Profiles)> {
        let depths = Vec::from_iter(counts.column_stats()?.iter().map(|cell| cell.sum));
        let median_of = |cells: &Vec<usize>| {
            median(&mut Vec::from_iter(cells.iter().map(|&cell| depths[cell])))
        };
        let usual = median(&mut depths.clone());
        let levels =
            Vec::from_iter(members_of(batches).iter().map(|cells| median_of(cells) / usual));

        let cells = drawn_at_most((0..depths.len()).collect(), MOST_FITTED_CELLS);
        let log = |_, at: usize, count: f32| (count * (usual / depths[cells[at]]) as f32).ln_1p();
        let (_, logs) = UnitVariance::fit(&counts.part([genes, &cells], log, scratch)?, scratch)?;
        let points = principal_components(&Problem::load(&logs, isa, &Alone)?, COMPONENTS);
        let drawn_batches = Vec::from_iter(cells.iter().map(|&cell| batches[cell]));
        let drawn_depths = Vec::from_iter(cells.iter().map(|&cell| depths[cell]));
        let memberships = like_cells(&points, &drawn_depths, &drawn_batches, scratch.control)?;

        let clusters = Vec::from_iter(
            (0..cells.len()).map(|at| Vec::from_iter(clusters_of(&memberships, at))),
        );
        let by_cluster = |counts: &mut dyn Iterator<Item = (usize, f64)>| {
            let mut sums = DMatrix::zeros(memberships.nrows(), levels.len());
            for (cell, count) in counts {
                let (count, mut sums) =
                    (count / levels[drawn_batches[cell]], sums.column_mut(drawn_batches[cell]));
                for &(cluster, share) in &clusters[cell] {
                    sums[cluster] += f64::from(share) * count;
                }
            }
            sums
        };
        let all_counts = by_cluster(&mut drawn_depths.iter().copied().enumerate());
        let (mut factors, mut profiles) = (Vec::new(), Vec::new());
        counts.with_samples(&cells, scratch)?.scan_entries(0..counts.rows(), |gene, entries| {
            let gene_counts = by_cluster(
                &mut entries.iter().map(|entry| (entry.column as usize, entry.value.into())),
            );
            let (profile, ratios) = profile_and_ratios(&gene_counts, &all_counts);
            factors.extend(ratios.iter().zip(&levels).map(|(ratio, level)| (ratio * level) as f32));
            if genes.binary_search(&gene).is_ok() {
                let background = BACKGROUND * profile.mean();
                profiles.push(profile.iter().map(|share| (share + background) as f32).collect());
            }
            scratch.control.check()
        })?;
        Ok((Self { factors: Dense::new(levels.len(), factors) }, Profiles(profiles)))
    }

    /// Measures new batches, whose `counts` have the genes of the `profiles`. A cell's clusters follow
    /// from its likelihood under its batch's factors, and the factors from its clusters, in turn.
    pub fn of_new_cells(
        counts: &StoredMatrix,
        batches: &[usize],
        Profiles(profiles): &Profiles,
        scratch: Scratch,
    ) -> Result<Self> {
        let cells = drawn_at_most((0..counts.columns()).collect(), MOST_FITTED_CELLS);
        let batch_count = batches.iter().max().map_or(0, |last| last + 1);
        let drawn = counts.with_samples(&cells, scratch)?;
        let genes = drawn.row_stats()?;
        let is_measured = |gene: usize| genes[gene].observed > 0;
        let shares = DMatrix::from_fn(profiles[0].len(), genes.len(), |cluster, gene| {
            if is_measured(gene) { f64::from(profiles[gene][cluster]) } else { 0.0 }
        });
        let mut log_likelihoods = DMatrix::zeros(shares.nrows(), cells.len());
        let mut observed = DMatrix::zeros(genes.len(), batch_count);
        drawn.scan_entries(0..genes.len(), |gene, entries| {
            let logs = shares.column(gene).map(|share| share.max(f64::MIN_POSITIVE).ln());
            for entry in entries.iter().filter(|entry| !entry.value.is_nan()) {
                let at = entry.column as usize;
                log_likelihoods.column_mut(at).axpy(entry.value.into(), &logs, 1.0);
                observed[(gene, batches[cells[at]])] += f64::from(entry.value);
            }
            scratch.control.check()
        })?;
        let depths = drawn.column_stats()?;
        let mut factors = DMatrix::from_element(genes.len(), batch_count, 1.0);
        for _ in 0..TURNS {
            let totals = (&shares * &factors).map(|total| total.max(f64::MIN_POSITIVE));
            let log_totals = totals.map(f64::ln);
            let mut all_counts = DMatrix::zeros(shares.nrows(), batch_count);
            for (at, &cell) in cells.iter().enumerate() {
                let logs =
                    log_likelihoods.column(at) - depths[at].sum * log_totals.column(batches[cell]);
                let chances = logs.add_scalar(-logs.max()).map(f64::exp);
                all_counts.column_mut(batches[cell]).axpy(
                    depths[at].sum / chances.sum(),
                    &chances,
                    1.0,
                );
            }
            factors = observed.zip_map(&shares.tr_mul(&all_counts.component_div(&totals)), ratio);
        }
        Ok(Self {
            factors: Dense::from_fn(genes.len(), batch_count, |gene, batch| {
                factors[(gene, batch)] as f32
            }),
        })
    }

    pub fn corrected(&self, count: f32, gene: usize, batch: usize) -> f32 {
        count / self.factors[(gene, batch)]
    }
}

impl Profiles {
    /// Says whether profiles from a file can serve for so many genes.
    pub fn suit(&self, genes: usize) -> bool {
        let clusters = self.0.first().map_or(0, Vec::len);
        let is_sound = |gene: &Vec<f32>| {
            gene.len() == clusters && gene.iter().all(|share| (0.0..=2.0).contains(share))
        };
        self.0.len() == genes && clusters > 0 && self.0.iter().all(is_sound)
    }
}

/// Gives one gene's P and B, from its O and from D.
fn profile_and_ratios(
    gene_counts: &DMatrix<f64>,
    all_counts: &DMatrix<f64>,
) -> (DVector<f64>, DVector<f64>) {
    let (by_cluster, by_batch) = (gene_counts.column_sum(), gene_counts.row_sum_tr());
    let mut ratios = DVector::from_element(gene_counts.ncols(), 1.0);
    let mut profile = by_cluster.clone();
    for _ in 0..TURNS {
        let depths = all_counts * &ratios;
        profile = by_cluster.zip_map(&depths, |count, depth| count / depth.max(f64::MIN_POSITIVE));
        ratios = by_batch.zip_map(&all_counts.tr_mul(&profile), ratio);
    }
    (profile, ratios)
}

fn ratio(observed: f64, expected: f64) -> f64 {
    ((observed + PRIOR_COUNTS) / (expected + PRIOR_COUNTS)).max(LEAST_FACTOR)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::Poisson;

    use super::*;
    use crate::control::Control;
    use crate::stats::random_stream;

    /// Type t has the genes 10t to 10t + 9 twelve times as high. The second batch has every fourth
    /// gene doubled, and only it has the third type.
    fn counts(kinds: &[(usize, usize)]) -> StoredMatrix {
        let mut random = random_stream(1, 0, 0);
        let count = |gene: usize, cell: usize| {
            let (kind, batch) = kinds[cell];
            let fold = if gene / 10 == kind { 12.0 } else { 1.0 };
            let effect = if batch == 1 && gene.is_multiple_of(4) { 2.0 } else { 1.0 };
            random.sample::<f64, _>(Poisson::new(3.0 * fold * effect).unwrap()) as f32
        };
        StoredMatrix::from_dense(&Dense::from_fn(120, kinds.len(), count)).unwrap()
    }

    #[test]
    fn factors_are_the_planted_ones_and_spare_a_type_of_one_batch() {
        let kinds = Vec::from_iter(
            (0..900).map(|cell| if cell < 400 { (cell % 2, 0) } else { (cell % 3, 1) }),
        );
        let batches = Vec::from_iter(kinds.iter().map(|kind| kind.1));
        let scratch = Scratch { folder: &std::env::temp_dir(), control: &Control::default() };
        let genes = Vec::from_iter(0..120);
        let (fitted, profiles) =
            BatchFactors::fit(&counts(&kinds), &genes, &batches, Isa::fastest(), scratch).unwrap();
        let again =
            BatchFactors::of_new_cells(&counts(&kinds), &batches, &profiles, scratch).unwrap();
        for BatchFactors { factors } in [fitted, again] {
            let effect = |gene: usize| factors[(gene, 1)] / factors[(gene, 0)];
            for gene in 0..120 {
                let planted = if gene % 4 == 0 { 2.0 } else { 1.0 };
                let found = effect(gene) / effect(119);
                assert!((found / planted - 1.0).abs() < 0.25, "gene {gene}: {found}");
            }
        }
    }
}
