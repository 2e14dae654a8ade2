//! The names that lie beside a Matrix Market file, and what is amiss with them.

use super::bundle::{Bundle, stem};
use super::importer::blame;
use super::lines::decoded;
use super::market::{Companions, read_names};
use super::options::ReadOptions;
use super::packing::Unpacker;
use crate::error::{Result, some_of};
use crate::matrix::SecondNames;

const NAME_FILES: [&str; 4] = ["features", "genes", "barcodes", "cells"];

pub fn read(
    bundle: &mut Bundle,
    matrix: &str,
    options: &ReadOptions,
    unpacker: &Unpacker,
) -> Result<Companions> {
    let [genes, barcodes] = bundle.companions(matrix)?;
    let warnings =
        Vec::from_iter(missing_names_warning(&bundle.names()?, matrix, [&genes, &barcodes]));
    let mut companions = Companions { warnings, ..Companions::default() };
    let mut read = |file: &str, field: usize| {
        let text = decoded(bundle.open_plain(file, unpacker)?, options.encoding.as_deref())?;
        read_names(text, field).map_err(|error| blame(error, Some(file)))
    };
    if let Some(file) = genes {
        let field = options.label_field(&["id", "name", "feature_type"])?.unwrap_or(0);
        let [names, second, types] = read(&file, field)?;
        companions.second_names =
            (!second.is_empty()).then_some(SecondNames { are_symbols: field == 0, names: second });
        companions.labels.rows = Some(names);
        companions.types = types;
    }
    if let Some(file) = barcodes {
        let [names, ..] = read(&file, 0)?;
        companions.labels.columns = Some(names);
    }
    Ok(companions)
}

fn missing_names_warning(
    files: &[String],
    matrix: &str,
    found: [&Option<String>; 2],
) -> Option<String> {
    let (sides, wanted) = match found.map(Option::is_some) {
        _ if !stem(matrix).ends_with(".mtx") => return None,
        [true, true] => return None,
        [true, false] => ("samples", "barcodes.tsv"),
        [false, true] => ("genes", "features.tsv"),
        [false, false] => ("genes and samples", "features.tsv and barcodes.tsv"),
    };
    let is_unused = |file: &&String| {
        let base = stem(file.rsplit('/').next().unwrap_or(file));
        let is_names = NAME_FILES.iter().any(|word| base.contains(word)) && !base.ends_with(".mtx");
        is_names && !found.iter().any(|used| used.as_ref() == Some(file))
    };
    let unused = Vec::from_iter(files.iter().filter(is_unused));
    let remedy = if unused.is_empty() {
        format!("put {wanted} beside it")
    } else {
        format!("{} went unused, so rename to {wanted}, with the matrix's prefix", some_of(unused))
    };
    Some(format!("The {sides} of the matrix have no names; {remedy}."))
}
