//! Gene programs in single cells, after Kotliar et al. (2019).
//!
//! Programs are fitted to the overdispersed genes, each divided by its standard deviation. Usages
//! are then fitted to the counts themselves, and every gene is scored against the usages.

mod conditions;
mod correction;
mod flags;
mod harmony;
mod like_cells;
mod overdispersion;
mod quality;
mod rank_choice;
mod scaling;
mod scores;
mod shares;
mod usages;

pub use conditions::{Comparison, SampleMeans};
pub use correction::{BatchFactors, Profiles};
pub use flags::{Flag, follows_groups, is_mitochondrial, is_ribosomal};
pub use overdispersion::overdispersions;
pub use quality::{CellFilter, GeneFilter, LeastCounts, usual_min_cells};
pub use rank_choice::{LEAST_SHARE_OF_GAIN, ProgramChoice};
pub use scaling::{MOST_FITTED_CELLS, UnitVariance};
pub use scores::gene_scores;
pub use usages::Usages;

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;
    use rand::RngExt;
    use rand_distr::Poisson;

    use super::*;
    use crate::control::Control;
    use crate::matrix::{Dense, StoredMatrix};
    use crate::method::preparation::top_genes;
    use crate::stats::random_stream;

    /// Only every tenth gene differs between cells, whatever its level.
    fn counts() -> Dense {
        let mut random = random_stream(1, 0, 0);
        Dense::from_fn(300, 200, |i, j| {
            let fold = if i % 10 == 0 && j % 4 == 0 { 8.0 } else { 1.0 };
            let level = 0.3 * 1.02f64.powi(i as i32) * (1 + j % 3) as f64;
            random.sample::<f64, _>(Poisson::new(level * fold).unwrap()) as f32
        })
    }

    #[test]
    fn overdispersed_genes_are_those_that_vary_and_not_those_that_are_high() {
        let ratios = overdispersions(&StoredMatrix::from_dense(&counts()).unwrap()).unwrap();
        let chosen = top_genes(&ratios, 0..300, 25);
        assert!(chosen.iter().all(|gene| gene % 10 == 0), "{chosen:?}");
    }

    #[test]
    fn scores_are_the_least_squares_of_standardised_shares_on_the_usages() {
        let counts = counts();
        let usages =
            Dense::from_fn(200, 2, |j, a| [[0.9, 0.1], [0.2, 0.8]][usize::from(j % 4 > 0)][a]);
        let stored = StoredMatrix::from_dense(&counts).unwrap();
        let scores =
            gene_scores(&stored, &[&usages], crate::kernel::Isa::fastest(), &Control::default())
                .unwrap()
                .remove(0);

        let totals = counts.column_sums();
        let shares = DMatrix::from_fn(200, 1, |j, _| f64::from(counts[(50, j)]) / totals[j]);
        let standardised = shares.add_scalar(-shares.mean()) / shares.variance().sqrt();
        let design = DMatrix::from_fn(200, 2, |j, a| f64::from(usages[(j, a)]));
        let expected = design.svd(true, true).solve(&standardised, 1e-12).unwrap();
        assert!((0..2).all(|a| (f64::from(scores[(50, a)]) - expected[a]).abs() < 1e-5));
    }
}
