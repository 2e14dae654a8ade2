//! Which cells and genes take part.

use super::ProgramsPlan;
use crate::error::{Error, Result};
use crate::matrix::StoredMatrix;
use crate::method::programs::{CellFilter, GeneFilter, usual_min_cells, usual_min_counts};
use crate::preprocess::Scratch;

pub struct Filtered {
    /// The counts of every gene, in the cells that pass.
    pub counts: StoredMatrix,
    pub cells: Vec<usize>,
    /// The genes that are fitted.
    pub genes: Vec<usize>,
    pub min_counts: usize,
    pub min_cells: usize,
}

impl Filtered {
    pub fn of(plan: &ProgramsPlan, scratch: Scratch) -> Result<Self> {
        let ProgramsPlan { matrix, options, .. } = plan;
        let min_counts = options.min_counts.map_or_else(|| usual_min_counts(matrix), Ok)?;
        let filter = CellFilter {
            min_counts,
            min_genes: options.min_genes,
            max_mitochondrial: options.max_mitochondrial,
        };
        let cells = filter.passing(matrix, &plan.is_mitochondrial)?;
        if cells.is_empty() {
            let message = "no cell passes `minCountsPerCell`, `minGenesPerCell` and `maxMitochondrial`; loosen them";
            return Err(Error::unsuitable(message));
        }
        let counts = matrix.with_samples(&cells, scratch)?;
        let min_cells = options.min_cells.unwrap_or(usual_min_cells(cells.len()));
        let filter = GeneFilter {
            overdispersed: options.fitted_genes,
            min_cells,
            kept: &plan.kept_genes.is_listed,
            dropped: &plan.dropped_genes.is_listed,
        };
        let genes = filter.passing(&counts, scratch.control)?;
        if genes.len() < 3 {
            let message = format!(
                "fewer than 3 genes both vary and are seen in {min_cells} cells or more; check the counts, `minCellsPerGene` and `dropGenes`"
            );
            return Err(Error::unsuitable(message));
        }
        Ok(Self { counts, cells, genes, min_counts, min_cells })
    }
}
