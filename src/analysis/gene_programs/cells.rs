//! Which cells and genes take part, and their counts without the batches' effect.

use super::ProgramsPlan;
use crate::analysis::plan::Context;
use crate::error::{Error, Result};
use crate::matrix::{Groups, Order, StoredMatrix};
use crate::method::programs::{
    BatchFactors, CellFilter, GeneFilter, LeastCounts, Profiles, usual_min_cells,
};

pub struct Filtered {
    /// The counts of every gene, in the cells that pass.
    pub counts: StoredMatrix,
    pub cells: Vec<usize>,
    /// Each of those cells' counts in all, before any correction.
    pub depths: Vec<f64>,
    /// The genes that are fitted.
    pub genes: Vec<usize>,
    pub least: LeastCounts,
    pub min_cells: usize,
    /// There are profiles if batches were taken out.
    pub profiles: Option<Profiles>,
}

impl Filtered {
    pub fn of(plan: &ProgramsPlan, context: &Context) -> Result<Self> {
        let (options, scratch) = (&plan.options, context.scratch());
        let matrix = &match &plan.joined {
            Some(joined) => {
                let writer =
                    joined.write(tempfile::tempfile_in(scratch.folder)?, scratch.control)?;
                writer.finish(None, "joined", Vec::new())?.with_scratch(scratch.folder)
            }
            None => plan.outline.in_order(Order::ByColumn)?,
        };
        let least = match options.min_counts {
            Some(counts) => LeastCounts { counts, is_unfiltered: false },
            None => LeastCounts::usual(matrix, scratch)?,
        };
        let filter = CellFilter {
            min_counts: least.counts,
            min_genes: options.min_genes,
            max_mitochondrial: options.max_mitochondrial,
        };
        let cells = filter.passing(matrix, &plan.is_mitochondrial)?;
        if cells.is_empty() {
            let message = "no cell passes `minCountsPerCell`, `minGenesPerCell` and `maxMitochondrial`; loosen them";
            return Err(Error::unsuitable(message));
        }
        let mut counts = matrix.with_samples(&cells, scratch)?;
        let depths = counts.column_stats()?.iter().map(|cell| cell.sum).collect();
        let batches =
            plan.columns.batches.as_ref().map(|column| batches_of(&column.groups(), &cells));

        let min_cells = options.min_cells.unwrap_or(usual_min_cells(cells.len()));
        let filter = GeneFilter {
            overdispersed: options.fitted_genes,
            min_cells,
            kept: &plan.kept_genes.is_listed,
            dropped: &plan.dropped_genes.is_listed,
            batches: batches.as_deref(),
        };
        let genes = filter.passing(&counts)?;
        if genes.len() < 3 {
            let message = format!(
                "fewer than 3 genes both vary and are seen in {min_cells} cells or more; check the counts, `minCellsPerGene` and `dropGenes`"
            );
            return Err(Error::unsuitable(message));
        }
        let mut profiles = None;
        if let Some(batches) = &batches {
            context.control.report(0.0, "taking the batches out")?;
            let (factors, fitted) =
                BatchFactors::fit(&counts, &genes, batches, context.isa(), scratch)?;
            counts = counts.changed(
                |gene, cell, count| factors.corrected(count, gene, batches[cell]),
                scratch,
            )?;
            profiles = Some(fitted);
        }
        Ok(Self { counts, cells, depths, genes, least, min_cells, profiles })
    }
}

/// Numbers the batches of these cells with no gap, since the filters may have emptied one.
fn batches_of(groups: &Groups, cells: &[usize]) -> Vec<usize> {
    let rows = Vec::from_iter(cells.iter().copied().map(Some));
    groups.select(&rows).members.into_iter().flatten().collect()
}
