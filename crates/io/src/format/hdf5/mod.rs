//! The HDF5 files of single cells: AnnData's h5ad, loom, and those of 10x. Values are read in slices.
//!
//! The parser sees one open file and no path, so a link in it can reach no other.

mod anndata;
mod arrays;
mod entries;
mod loom;
mod ten_x;
mod write;

use std::fs::File;

use super::hints::{are_symbols, is_upright};
use super::options::ReadOptions;
use super::packing::{MUDATA, Unpacker, unless_damaged};
use super::parsed::Parsed;
use super::selection::Features;
use super::sparse_lines::SparseLines;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::matrix::{Extras, Labels, Order, Spool, StoredSheet, check_shape};
use arrays::Arrays;
use entries::Values;
pub use write::write_h5ad;

/// Where a file keeps its matrix, and what it says of it.
struct Contents {
    format: &'static str,
    values: Values,
    genes: Vec<String>,
    cells: Vec<String>,
    /// Each gene's feature type. The list is empty if the file gives none.
    types: Vec<String>,
    extras: Extras,
    warnings: Vec<String>,
}

pub(super) fn read(
    file: File,
    options: &ReadOptions,
    unpacker: &Unpacker,
    control: &Control,
    destination: File,
) -> Result<Parsed> {
    unless_damaged(|| {
        let arrays = Arrays::open(file, unpacker)?;
        let contents = contents(&arrays, options)?;
        let Contents { format, values, genes, cells, types, mut extras, mut warnings } = contents;
        check_shape(genes.len() as u64, cells.len() as u64)?;
        if genes.is_empty() || cells.is_empty() {
            return Err(Error::bad_file("it has no gene, or no cell"));
        }
        let features = Features::choose(&types, genes.len(), options)?;
        let (listed, shape) = ([genes.len(), cells.len()], [features.count(), cells.len()]);
        let labels = Labels { rows: Some(features.kept(genes.clone())), columns: Some(cells) };
        let row_of = |gene: usize, cell: usize, value: f32| match &labels.columns {
            Some(cells) if value.is_infinite() => {
                Err(entries::infinite(&genes[gene], &cells[cell]))
            }
            _ => Ok(features.place(gene)),
        };
        let lines = if let Values::ByCell(_) = values {
            let mut lines = SparseLines::new(Order::ByColumn, shape, &labels, destination)?;
            values.scan(&arrays, listed, control, |gene, cell, value| {
                row_of(gene, cell, value)?.map_or(Ok(()), |row| lines.push(cell, row, value))
            })?;
            lines
        } else {
            let mut spool = Spool::new(unpacker.scratch)?;
            values.scan(&arrays, listed, control, |gene, cell, value| {
                row_of(gene, cell, value)?.map_or(Ok(()), |row| spool.push(row, cell as u32, value))
            })?;
            SparseLines::spooled(spool, Order::ByRow, shape, &labels, destination)?
        };
        let (mut writer, repeats) = lines.finish()?;
        if let Some(second) = &mut extras.second_names {
            second.names = features.kept(std::mem::take(&mut second.names));
        }
        // The format says which way it lies, so the option turns only a file that may be saved wrongly.
        let is_upright =
            is_upright(&labels) || are_symbols(&labels.rows) && !are_symbols(&labels.columns);
        let is_turned = options.genes_are_columns && !is_upright;
        if options.genes_are_columns && is_upright {
            warnings.push("It was not turned, since its names show that its genes and samples lie the right way round.".to_owned());
        }
        // obs is read last, so that its size cannot use up what the values may unpack to.
        let file = tempfile::tempfile_in(unpacker.scratch)?;
        extras.sheet = match format {
            anndata::FORMAT => Some(anndata::obs(&arrays, shape[1], file)?),
            loom::FORMAT => Some(loom::cell_attributes(&arrays, shape[1], file)?),
            _ => None,
        };
        writer.extras = extras;
        warnings.extend([features.warning, repeats].into_iter().flatten());
        Ok(Parsed {
            genes_are_columns: Some(is_turned),
            has_layers: true,
            ..Parsed::new(writer, format, warnings)
        })
    })
}

fn contents(arrays: &Arrays, options: &ReadOptions) -> Result<Contents> {
    if arrays.members("").iter().any(|name| name == "mod") {
        return Err(Error::bad_file(format!("this is {MUDATA}")));
    }
    let mut layouts = [anndata::contents, ten_x::contents, loom::contents].into_iter();
    layouts.find_map(|contents| contents(arrays, options).transpose()).unwrap_or_else(|| {
        Err(Error::bad_file(
            "this HDF5 file is neither h5ad, loom nor a matrix of 10x; save it as one of those, as Matrix Market or as text",
        ))
    })
}

/// Gives the names of an h5ad file's cells, and the rest of its obs.
pub(super) fn sample_sheet(file: File, unpacker: &Unpacker) -> Result<(Vec<String>, StoredSheet)> {
    let store = tempfile::tempfile_in(unpacker.scratch)?;
    unless_damaged(|| anndata::sample_sheet(&Arrays::open(file, unpacker)?, store))
}
