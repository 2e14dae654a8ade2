//! AnnData's layout, from its version 0.7 on: cells by genes, with a data frame for each.

use std::fs::File;

use super::Contents;
use super::arrays::{Arrays, unreadable};
use super::entries::Values;
use crate::error::{Code, Error, Result, quoted, some_of};
use crate::format::options::ReadOptions;
use crate::format::packing::unless_damaged;
use crate::matrix::{
    Cells, EMBEDDINGS, Extras, Groups, SecondNames, StoredSheet, check_label, coordinate_headings,
};

pub const FORMAT: &str = "h5ad";
/// What CELLxGENE, scanpy and Bioconductor call the columns of var.
const SYMBOL_COLUMNS: [&str; 6] =
    ["feature_name", "gene_symbols", "gene_symbol", "symbol", "gene_name", "gene_names"];
const ID_COLUMNS: [&str; 5] = ["gene_ids", "gene_id", "feature_id", "ensembl_id", "id"];
/// A sheet of text may have as many columns. Every process that opens the matrix reads their
/// headings.
const MOST_OBS_COLUMNS: usize = 1000;

/// Finds the matrix in an h5ad file. Gives None for a file of another kind.
pub fn contents(arrays: &Arrays, options: &ReadOptions) -> Result<Option<Contents>> {
    let top = arrays.members("");
    let has = |name: &str| top.iter().any(|member| member == name);
    if !(has("obs") && has("var")) {
        return Ok(None);
    }
    let mut others = arrays.members("layers");
    if arrays.members("raw").iter().any(|member| member == "X") {
        others.push("raw".to_owned());
    }
    let (path, var) = match options.layer.as_deref() {
        None | Some("X") if has("X") => ("X".to_owned(), "var"),
        Some("raw") if arrays.members("raw").iter().any(|member| member == "X") => {
            ("raw/X".to_owned(), "raw/var")
        }
        Some(name) if others.iter().any(|member| member == name) => {
            (format!("layers/{name}"), "var")
        }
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
    let labels = var.label_column(options)?;
    let genes = var.column(labels)?;
    if labels != var.index && genes.iter().all(|gene| ["true", "false"].contains(&gene.as_str())) {
        let message = format!(
            "`labelColumn` picks {}, which holds only true or false; leave it out, since symbols \
             are read anyway, or give one of the headings {}",
            quoted(labels),
            some_of(&var.columns)
        );
        return Err(Error::bad_option("labelColumn", message));
    }
    let typed =
        var.columns.iter().find(|name| ["feature_types", "feature_type"].contains(&&***name));
    let types = typed.map(|name| var.column(name)).transpose()?.unwrap_or_default();
    if ![0, genes.len()].contains(&types.len()) {
        return Err(uneven());
    }
    let mut warnings = Vec::new();
    if options.layer.is_none() && !others.is_empty() {
        warnings.push(format!("Read X; `layer` picks other values: {}.", some_of(&others)));
    }
    let cells = obs.column(&obs.index)?;
    others.retain(|name| Some(name) != options.layer.as_ref());
    let second_names = var.second_names(labels, genes.len());
    let extras = Extras { second_names, sheet: None, other_layers: others };
    Ok(Some(Contents { format: FORMAT, values, genes, cells, types, extras, warnings }))
}

/// Gives the cells' names and the other columns of obs. One that cannot be read spoils no other.
pub fn sample_sheet(arrays: &Arrays, file: File) -> Result<(Vec<String>, StoredSheet)> {
    if !arrays.members("").iter().any(|name| name == "obs") {
        return Err(Error::bad_file("this HDF5 file has no obs; give an h5ad file, or text"));
    }
    let obs = Frame::open(arrays, "obs")?;
    let names = obs.column(&obs.index)?;
    let sheet = obs.store(names.len(), file)?;
    Ok((names, sheet))
}

/// Stores obs for a matrix that has so many `cells`.
pub fn obs(arrays: &Arrays, cells: usize, file: File) -> Result<StoredSheet> {
    Frame::open(arrays, "obs")?.store(cells, file)
}

pub(super) struct Frame<'a> {
    pub arrays: &'a Arrays<'a>,
    pub group: &'a str,
    pub index: String,
    pub columns: Vec<String>,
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
        let headings = Vec::from_iter([&self.index].into_iter().chain(&self.columns));
        Ok(headings[options.label_field(&headings)?.unwrap_or(0)])
    }

    /// Gives the genes' symbols or ids, whichever the column `labels` does not hold.
    fn second_names(&self, labels: &str, genes: usize) -> Option<SecondNames> {
        let all = || [&self.index].into_iter().chain(&self.columns);
        let headed = |headings: &[&str]| {
            all().find(|name| headings.iter().any(|heading| name.eq_ignore_ascii_case(heading)))
        };
        let symbols = headed(&SYMBOL_COLUMNS).filter(|&name| name != labels);
        let ids = headed(&ID_COLUMNS).into_iter().chain([&self.index]).find(|&name| name != labels);
        let heading = symbols.or(ids)?;
        let is_sound = |names: &Vec<String>| {
            names.len() == genes && names.iter().all(|name| check_label(name).is_ok())
        };
        let names = unless_damaged(|| self.column(heading)).ok().filter(is_sound)?;
        Some(SecondNames { are_symbols: symbols.is_some(), names })
    }

    pub fn store(&self, rows: usize, file: File) -> Result<StoredSheet> {
        let read = |name: &String| {
            let cells = unless_damaged(|| self.cells(name, rows)).map_err(|mut error| {
                error.message = format!(
                    "the column {} of obs cannot be used; save it as short texts, or as numbers of \
                     32 or 64 bits",
                    quoted(name)
                );
                error
            });
            (name.clone(), cells)
        };
        let names = self.columns.iter().filter(|name| check_label(name).is_ok());
        let coordinates = EMBEDDINGS
            .iter()
            .filter_map(|(name, _)| unless_damaged(|| self.embedding(name, rows)).ok());
        StoredSheet::store(
            names.take(MOST_OBS_COLUMNS).map(read).chain(coordinates.flatten()),
            Some(file),
        )
    }

    /// Gives the first two axes of an array in obsm.
    fn embedding(&self, name: &str, rows: usize) -> Result<[(String, Result<Cells>); 2]> {
        let array = self.arrays.array(&format!("obsm/{name}"), 2)?;
        if array.shape[0] != rows as u64 || array.shape[1] < 2 {
            return Err(uneven());
        }
        let places =
            array.dataset.read_f32_region(&[0, 0], &[rows as u64, 2]).map_err(unreadable)?;
        let axis = |first: usize| {
            Ok(Cells::Numbers(
                places.iter().skip(first).step_by(2).map(|&place| place.into()).collect(),
            ))
        };
        let [across, up] = coordinate_headings(name);
        Ok([(across, axis(0)), (up, axis(1))])
    }

    fn cells(&self, name: &str, rows: usize) -> Result<Cells> {
        let path = format!("{}/{name}", self.group);
        let as_groups = |texts: &[String]| {
            texts.iter().try_for_each(|text| check_label(text))?;
            Ok::<_, Error>(Groups::of(texts.iter().map(|text| text.trim())))
        };
        let groups = if let Some((categories, codes)) = self.categorical(name)? {
            as_groups(&categories)?.select(&codes)
        } else if let Some(numbers) = self.arrays.numbers(&path)? {
            return if numbers.len() == rows { Ok(Cells::Numbers(numbers)) } else { Err(uneven()) };
        } else {
            as_groups(&nullable(self.arrays, &path)?)?
        };
        if groups.members.len() != rows {
            return Err(uneven());
        }
        // As in a sheet of text, the groups come in the order of their first cell.
        Ok(Cells::Texts(groups.select(&Vec::from_iter((0..rows).map(Some)))))
    }

    /// Reads a column as texts. A missing cell is empty.
    fn column(&self, name: &str) -> Result<Vec<String>> {
        let Some((categories, codes)) = self.categorical(name)? else {
            return nullable(self.arrays, &format!("{}/{name}", self.group));
        };
        codes.iter().map(|code| self.arrays.repeat(code.map_or("", |at| &categories[at]))).collect()
    }

    /// Gives the categories and each row's place among them, if the column is stored so.
    fn categorical(&self, name: &str) -> Result<Option<Categorical>> {
        let (arrays, path) = (self.arrays, format!("{}/{name}", self.group));
        let old_categories = format!("{}/__categories/{name}", self.group);
        let (categories, codes) = if arrays.is_array(&old_categories) {
            (old_categories, path)
        } else if arrays.members(&path).iter().any(|member| member == "codes") {
            (format!("{path}/categories"), format!("{path}/codes"))
        } else {
            return Ok(None);
        };
        let categories = nullable(arrays, &categories)?;
        let codes = arrays.list(&codes)?.dataset.read_i64().map_err(unreadable)?;
        let place = |&code: &i64| usize::try_from(code).ok().filter(|&at| at < categories.len());
        let places = codes.iter().map(place).collect();
        Ok(Some((categories, places)))
    }
}

type Categorical = (Vec<String>, Vec<Option<usize>>);

/// Reads texts that are stored as an array, or as a group of values and a mask.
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

pub fn no_layer(asked: &str, has_x: bool, others: Vec<String>) -> Error {
    let known = Vec::from_iter(has_x.then(|| "X".to_owned()).into_iter().chain(others));
    if known.is_empty() {
        return Error::bad_file("it holds no such matrix of values");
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
