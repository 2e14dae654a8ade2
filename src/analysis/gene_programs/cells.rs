//! Which cells and genes take part.

use super::flags::is_mitochondrial;
use super::{ProgramsOptions, ProgramsPlan};
use crate::error::{Error, Result, some_of};
use crate::format::each_row;
use crate::matrix::{Lookup, StoredMatrix};
use crate::method::preparation::top_genes;
use crate::method::programs::overdispersions;
use crate::options::InputFile;
use crate::preprocess::Scratch;
use crate::stats::median;

/// For each gene, whether the user has asked to fit it, or not to.
pub struct GeneLists {
    kept: Vec<bool>,
    dropped: Vec<bool>,
    /// The names in them that the matrix lacks.
    pub strangers: Vec<String>,
}

pub struct Filtered {
    /// Every gene, in the cells that pass.
    pub counts: StoredMatrix,
    pub cells: Vec<usize>,
    /// Those to fit.
    pub genes: Vec<usize>,
    pub min_counts: usize,
    pub min_cells: usize,
}

impl GeneLists {
    pub fn read(options: &ProgramsOptions, genes: &[String]) -> Result<Self> {
        let known = Lookup::new(genes.iter().map(String::as_str));
        let mut strangers = Vec::new();
        let mut read = |file: &Option<InputFile>| -> Result<Vec<bool>> {
            let mut names = Vec::new();
            if let Some(file) = file {
                file.read(|source| {
                    each_row(source, |_, cells| {
                        names.extend(
                            cells
                                .iter()
                                .filter(|cell| !cell.is_empty())
                                .map(|&cell| cell.to_owned()),
                        );
                        Ok(())
                    })?;
                    if names.iter().any(|name| known.has(name)) {
                        return Ok(());
                    }
                    let message = format!(
                        "it names none of the genes, which are {}; spell them alike",
                        some_of(genes)
                    );
                    Err(Error::unsuitable(message))
                })?;
            }
            strangers.extend(names.iter().filter(|name| !known.has(name)).cloned());
            let listed = Lookup::new(names.iter().map(String::as_str));
            Ok(genes.iter().map(|gene| listed.has(gene)).collect())
        };
        Ok(Self {
            kept: read(&options.keep_genes)?,
            dropped: read(&options.drop_genes)?,
            strangers,
        })
    }
}

impl Filtered {
    pub fn of(plan: &ProgramsPlan, scratch: Scratch) -> Result<Self> {
        let ProgramsPlan { matrix, lists, options, .. } = plan;
        let (cells, min_counts) = passing_cells(plan)?;
        let all_genes = Vec::from_iter(0..matrix.rows());
        let counts = if cells.len() == matrix.columns() {
            matrix.clone()
        } else {
            matrix.part([&all_genes, &cells], |_, _| 1.0, scratch)?
        };
        let mut seen_in = Vec::new();
        counts.scan_entries(0..counts.rows(), |_, entries| {
            seen_in.push(entries.len());
            scratch.control.check()
        })?;
        let min_cells = options.min_cells.unwrap_or((cells.len() / 200).clamp(3, 50));
        let stats = counts.row_stats()?;
        let can_fit = |gene: &usize| stats[*gene].variance() > 0.0 && !lists.dropped[*gene];
        let candidates =
            (0..counts.rows()).filter(can_fit).filter(|&gene| seen_in[gene] >= min_cells);
        let mut genes = top_genes(&overdispersions(&counts)?, candidates, options.fitted_genes);
        genes.extend((0..counts.rows()).filter(can_fit).filter(|&gene| lists.kept[gene]));
        genes.sort_unstable();
        genes.dedup();
        if genes.len() < 3 {
            let message = format!(
                "fewer than 3 genes both vary and are seen in {min_cells} cells or more; check the counts, `minCellsPerGene` and `dropGenes`"
            );
            return Err(Error::unsuitable(message));
        }
        Ok(Self { counts, cells, genes, min_counts, min_cells })
    }
}

/// With the least counts that one has to have.
fn passing_cells(
    ProgramsPlan { matrix, names, options, .. }: &ProgramsPlan,
) -> Result<(Vec<usize>, usize)> {
    let totals = Vec::from_iter(matrix.column_stats()?.iter().map(|cell| cell.sum));
    let mut filled = Vec::from_iter(totals.iter().copied().filter(|&total| total > 0.0));
    let min_counts =
        options.min_counts.unwrap_or_else(|| (median(&mut filled) / 10.0).ceil() as usize);
    let mut seen = vec![0; totals.len()];
    let mut mitochondrial = vec![0.0; totals.len()];
    matrix.scan_entries(0..matrix.rows(), |gene, entries| {
        let weight = f64::from(is_mitochondrial(&names.genes[gene]));
        for entry in entries {
            seen[entry.column as usize] += 1;
            mitochondrial[entry.column as usize] += weight * f64::from(entry.value);
        }
        Ok(())
    })?;
    let passes = |&cell: &usize| {
        let is_deep = totals[cell] >= min_counts as f64 && seen[cell] >= options.min_genes;
        is_deep && mitochondrial[cell] / totals[cell] <= options.max_mitochondrial + 1e-9
    };
    let cells = Vec::from_iter((0..totals.len()).filter(passes));
    if cells.is_empty() {
        let message = "no cell passes `minCountsPerCell`, `minGenesPerCell` and `maxMitochondrial`; loosen them";
        return Err(Error::unsuitable(message));
    }
    Ok((cells, min_counts))
}
