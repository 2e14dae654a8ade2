//! loom's layout: a dense array of genes by cells, with a group of attributes for each side.

use std::fs::File;

use super::Contents;
use super::anndata::{Frame, no_layer};
use super::arrays::Arrays;
use super::entries::Values;
use crate::error::{Error, Result, some_of};
use crate::format::options::ReadOptions;
use crate::matrix::{Extras, SecondNames, StoredSheet, check_label};

pub const FORMAT: &str = "loom";
/// The format leaves the names' attributes open. These are what loompy, scanpy and Seurat write.
const GENE_NAMES: [&str; 3] = ["Gene", "var_names", "Accession"];
const CELL_NAMES: [&str; 3] = ["CellID", "obs_names", "cell_names"];

/// Finds the matrix in a loom file. Gives None for a file of another kind.
pub fn contents(arrays: &Arrays, options: &ReadOptions) -> Result<Option<Contents>> {
    let attributes = arrays.members("row_attrs");
    if !arrays.is_array("matrix") || attributes.is_empty() {
        return Ok(None);
    }
    let mut layers = arrays.members("layers");
    let path = match &options.layer {
        None => "matrix".to_owned(),
        Some(name) if layers.contains(name) => format!("layers/{name}"),
        Some(name) => return Err(no_layer(name, false, layers)),
    };
    let labels = match options.label_field(&attributes)? {
        Some(field) => attributes[field].clone(),
        None => named(&attributes, &GENE_NAMES, "genes")?,
    };
    let genes = arrays.texts(&format!("row_attrs/{labels}"))?;
    let are_symbols = labels == "Accession";
    let second = arrays.texts(if are_symbols { "row_attrs/Gene" } else { "row_attrs/Accession" });
    let is_sound = |names: &Vec<String>| {
        names.len() == genes.len() && names.iter().all(|name| check_label(name).is_ok())
    };
    let second_names = second.ok().filter(is_sound).map(|names| SecondNames { are_symbols, names });
    let cells = arrays.texts(&format!("col_attrs/{}", cell_names(arrays)?))?;
    layers.retain(|name| Some(name) != options.layer.as_ref());
    let extras = Extras { second_names, sheet: None, other_layers: layers };
    let values = Values::DenseByGene(path);
    Ok(Some(Contents {
        format: FORMAT,
        values,
        genes,
        cells,
        types: Vec::new(),
        extras,
        warnings: Vec::new(),
    }))
}

/// Stores the cells' other attributes as the sample sheet.
pub fn cell_attributes(arrays: &Arrays, cells: usize, file: File) -> Result<StoredSheet> {
    let (index, mut columns) = (cell_names(arrays)?, arrays.members("col_attrs"));
    columns.retain(|name| *name != index);
    Frame { arrays, group: "col_attrs", index, columns }.store(cells, file)
}

fn cell_names(arrays: &Arrays) -> Result<String> {
    named(&arrays.members("col_attrs"), &CELL_NAMES, "cells")
}

/// Takes the first of the `usual` attributes that the file has, or else its only one.
fn named(attributes: &[String], usual: &[&str], side: &str) -> Result<String> {
    let found = usual
        .iter()
        .find_map(|usual| attributes.iter().find(|name| name.eq_ignore_ascii_case(usual)));
    let only = attributes.first().filter(|_| attributes.len() == 1);
    found.or(only).cloned().ok_or_else(|| {
        Error::bad_file(format!(
            "this loom file does not say which attribute names its {side}; save it with one called {}",
            some_of(usual)
        ))
    })
}
