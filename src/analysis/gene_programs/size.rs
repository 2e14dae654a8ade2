//! The memory and the time that a job of Gene Programs is likely to take.

use std::ops::RangeInclusive;

use super::ProgramsOptions;
use crate::analysis::plan::Needs;
use crate::method::factor_ranks::TRIALS;
use crate::method::nmf::Sketch;
use crate::method::programs::MOST_FITTED_CELLS;

/// Turning the counts holds this many bytes of them at most.
const TURNED_BYTES: usize = 48 << 20;

pub struct Size {
    pub all_genes: usize,
    /// The genes that are fitted.
    pub genes: usize,
    pub cells: usize,
    pub entries: usize,
    /// It supposes that overdispersed genes are seen about as often as the rest.
    pub fitted_entries: usize,
}

impl Size {
    /// It cannot foresee whether the default range will go on.
    pub fn needs(&self, ranks: &RangeInclusive<usize>, options: &ProgramsOptions) -> Needs {
        let Self { all_genes, genes, cells, entries, fitted_entries } = *self;
        let bytes_of = |most_cells: usize| {
            let share = most_cells.min(cells) as f64 / cells as f64;
            (share * (8 * fitted_entries).min(4 * genes * cells) as f64) as usize
        };
        let (factors, runs) = (ranks.clone().sum::<usize>(), options.pool.runs);
        let trials = if ranks.start() < ranks.end() { TRIALS } else { 0 };
        let of_runs = 4 * factors * (runs + trials) * genes + 8 * runs * genes * ranks.end();
        // The usages are held twice while the genes are scored.
        let of_results = 8 * factors * (cells + all_genes) + 200 * cells;
        let held = bytes_of(MOST_FITTED_CELLS) + (20 * entries).min(TURNED_BYTES);
        let sketched = genes + cells.min(Sketch::MOST_SAMPLES);
        Needs {
            bytes: (held + of_runs).max(of_results) as u64,
            bytes_per_run: (30 * ranks.end() * sketched + 2 * bytes_of(2000)) as u64,
            runs: runs * ranks.clone().count(),
            // The runs fit a sketch, and the rest is passes over the counts.
            seconds: 5e-8 * entries as f64
                + factors as f64
                    * (1.1e-7 * ((runs + trials) * sketched) as f64 + 6e-7 * cells as f64),
            ..Needs::default()
        }
    }
}
