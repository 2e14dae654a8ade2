//! AnnData's layout, from its version 0.7 on: cells by genes, with a data frame for each.

use super::Contents;
use super::arrays::{Arrays, unreadable};
use super::entries::Values;
use crate::error::{Code, Error, Result, quoted, some_of};
use crate::format::options::ReadOptions;
use crate::format::table::csv_failure;

/// None for a file of another kind.
pub fn contents(arrays: &Arrays, options: &ReadOptions) -> Result<Option<Contents>> {
    let top = arrays.members("");
    let has = |name: &str| top.iter().any(|own| own == name);
    if !(has("obs") && has("var")) {
        return Ok(None);
    }
    let mut others = arrays.members("layers");
    if arrays.members("raw").iter().any(|own| own == "X") {
        others.push("raw".to_owned());
    }
    let (path, var) = match options.layer.as_deref() {
        None | Some("X") if has("X") => ("X".to_owned(), "var"),
        Some("raw") if arrays.members("raw").iter().any(|own| own == "X") => {
            ("raw/X".to_owned(), "raw/var")
        }
        Some(name) if others.iter().any(|own| own == name) => (format!("layers/{name}"), "var"),
        asked => return Err(no_layer(asked.unwrap_or("X"), has("X"), others)),
    };
    let values = if arrays.is_array(&path) {
        Values::Dense(path)
    } else {
        match arrays.attribute(&path, "encoding-type")?.concat().as_str() {
            "csr_matrix" => Values::ByCell(path),
            "csc_matrix" => Values::ByGene(path),
            _ => return Err(too_old()),
        }
    };
    let (var, obs) = (Frame::open(arrays, var)?, Frame::open(arrays, "obs")?);
    let genes = var.column(var.label_column(options)?)?;
    let typed =
        var.columns.iter().find(|name| ["feature_types", "feature_type"].contains(&&***name));
    let types = typed.map(|name| var.column(name)).transpose()?.unwrap_or_default();
    if ![0, genes.len()].contains(&types.len()) {
        return Err(uneven());
    }
    let mut warnings = Vec::new();
    if options.layer.is_none() && !others.is_empty() {
        warnings.push(format!("Read X; `layer` picks other values: {}.", some_of(others)));
    }
    let cells = obs.column(&obs.index)?;
    Ok(Some(Contents { format: "h5ad", values, genes, cells, types, warnings }))
}

pub fn sample_sheet(arrays: &Arrays) -> Result<Vec<u8>> {
    if !arrays.members("").iter().any(|own| own == "obs") {
        return Err(Error::bad_file("this HDF5 file has no obs; give an h5ad file, or text"));
    }
    let obs = Frame::open(arrays, "obs")?;
    let names = Vec::from_iter([&obs.index].into_iter().chain(&obs.columns));
    let columns: Vec<Vec<String>> =
        names.iter().map(|name| obs.column(name)).collect::<Result<_>>()?;
    if columns.iter().any(|column| column.len() != columns[0].len()) {
        return Err(uneven());
    }
    let mut text = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    text.write_record(names).map_err(csv_failure)?;
    for cell in 0..columns[0].len() {
        text.write_record(columns.iter().map(|column| &column[cell])).map_err(csv_failure)?;
    }
    Ok(text.into_inner().map_err(|error| error.into_error())?)
}

struct Frame<'a> {
    arrays: &'a Arrays<'a>,
    group: &'a str,
    index: String,
    columns: Vec<String>,
}

impl<'a> Frame<'a> {
    fn open(arrays: &'a Arrays, group: &'a str) -> Result<Self> {
        if arrays.is_array(group) {
            return Err(too_old());
        }
        let index = arrays.attribute(group, "_index")?.pop().ok_or_else(too_old)?;
        Ok(Self { arrays, group, index, columns: arrays.attribute(group, "column-order")? })
    }

    fn label_column(&self, options: &ReadOptions) -> Result<&str> {
        let mut names = [&self.index].into_iter().chain(&self.columns);
        names.nth(options.label_field().unwrap_or(0)).map(String::as_str).ok_or_else(|| {
            let message = format!(
                "`labelColumn` is past the {} columns of var, of which its index is the first",
                self.columns.len() + 1
            );
            Error::bad_option("labelColumn", message)
        })
    }

    /// A missing cell is empty.
    fn column(&self, name: &str) -> Result<Vec<String>> {
        let (arrays, path) = (self.arrays, format!("{}/{name}", self.group));
        let [categories, old_categories] =
            [format!("{path}/categories"), format!("{}/__categories/{name}", self.group)];
        if arrays.is_array(&old_categories) {
            return decoded(arrays, &path, &old_categories);
        }
        if arrays.members(&path).iter().any(|own| own == "codes") {
            return decoded(arrays, &format!("{path}/codes"), &categories);
        }
        nullable(arrays, &path)
    }
}

/// An array, or a group of its values and a mask.
fn nullable(arrays: &Arrays, path: &str) -> Result<Vec<String>> {
    if arrays.is_array(path) {
        return arrays.texts(path);
    }
    let mut values = arrays.texts(&format!("{path}/values"))?;
    for (value, is_missing) in values.iter_mut().zip(arrays.texts(&format!("{path}/mask"))?) {
        if is_missing == "true" {
            value.clear();
        }
    }
    Ok(values)
}

fn decoded(arrays: &Arrays, codes: &str, categories: &str) -> Result<Vec<String>> {
    let categories = nullable(arrays, categories)?;
    let codes = arrays.list(codes)?.dataset.read_i64().map_err(unreadable)?;
    let category = |&code: &i64| categories.get(usize::try_from(code).ok()?).map(String::as_str);
    codes.iter().map(|code| arrays.repeat(category(code).unwrap_or(""))).collect()
}

fn no_layer(asked: &str, has_x: bool, others: Vec<String>) -> Error {
    let known = Vec::from_iter(has_x.then(|| "X".to_owned()).into_iter().chain(others));
    if known.is_empty() {
        return Error::bad_file("this h5ad file holds no matrix of values");
    }
    let message = format!("it has no {}; set `layer` to one of {}", quoted(asked), some_of(known));
    Error::new(Code::BadOption, message).for_option("layer")
}

fn too_old() -> Error {
    Error::bad_file("this h5ad file is damaged, or older than anndata 0.7; open and save it again")
}

fn uneven() -> Error {
    unreadable("the columns of a data frame differ in length")
}
