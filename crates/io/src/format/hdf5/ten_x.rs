//! Cell Ranger's layouts: one group `matrix` from its version 3 on, and before that one a genome.

use super::Contents;
use super::arrays::{Arrays, unreadable};
use super::entries::Values;
use crate::error::{Code, Error, Result, some_of};
use crate::format::options::ReadOptions;
use crate::matrix::{Extras, SecondNames, check_label};

/// Finds the matrix in a file of Cell Ranger. Gives None for a file of another kind.
pub fn contents(arrays: &Arrays, options: &ReadOptions) -> Result<Option<Contents>> {
    let mut groups = arrays.members("");
    groups.retain(|group| {
        ["barcodes", "indptr"].iter().all(|name| arrays.is_array(&format!("{group}/{name}")))
    });
    let group = match (&groups[..], &options.layer) {
        ([], _) => return Ok(None),
        ([only], None) => only,
        (_, Some(asked)) if groups.contains(asked) => asked,
        (_, asked) => {
            let code = if asked.is_some() { Code::BadOption } else { Code::AmbiguousFile };
            let message = format!("it holds the matrices {}; set `layer` to one", some_of(&groups));
            return Err(Error::new(code, message).for_option("layer"));
        }
    };
    let path = |name: &str| format!("{group}/{name}");
    let mut columns = ["features/id", "features/name", "genes", "gene_names"].to_vec();
    columns.retain(|name| arrays.is_array(&path(name)));
    // A file with one list of names has it stand for both.
    let (Some(&ids), Some(&symbols)) = (columns.first(), columns.get(1).or(columns.first())) else {
        return Err(Error::bad_file(
            "this file of 10x does not name its genes; save it with features/id or features/name",
        ));
    };
    let columns = [ids, symbols];
    let names = &columns[options.label_field(&["id", "name"])?.unwrap_or(0)];
    let genes = arrays.texts(&path(names))?;
    let are_symbols = *names == columns[0];
    let is_sound = |names: &Vec<String>| {
        ids != symbols
            && names.len() == genes.len()
            && names.iter().all(|name| check_label(name).is_ok())
    };
    let second = arrays.texts(&path(columns[usize::from(are_symbols)])).ok().filter(is_sound);
    let second_names = second.map(|names| SecondNames { are_symbols, names });
    let extras = Extras { second_names, ..Extras::default() };
    let mut types = Vec::new();
    if arrays.is_array(&path("features/feature_type")) {
        types = arrays.texts(&path("features/feature_type"))?;
        if types.len() != genes.len() {
            return Err(unreadable("not every feature has a type"));
        }
    }
    let cells = arrays.texts(&path("barcodes"))?;
    let values = Values::ByCell(group.clone());
    Ok(Some(Contents {
        format: "10x-hdf5",
        values,
        genes,
        cells,
        types,
        extras,
        warnings: Vec::new(),
    }))
}
