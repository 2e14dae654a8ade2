//! A start that the user supplies: W and H as tables.

use std::io::Read;
use std::path::Path;

use super::options::{STARTS, StartFrom, StudyOptions};
use crate::error::{Code, Error, Result, counted, quoted};
use crate::format::Importer;
use crate::matrix::{Dense, Found, Lookup, Names, StoredMatrix};
use crate::options::{InputFile, spelling};

pub struct SuppliedStart {
    w: InputFile,
    h: InputFile,
}

impl SuppliedStart {
    /// None if the options ask for another start.
    pub fn of(options: &StudyOptions) -> Result<Option<Self>> {
        let message = match (options.start_w.clone(), options.start_h.clone(), options.start) {
            (Some(w), Some(h), StartFrom::Random | StartFrom::Supplied) => {
                return Ok(Some(Self { w, h }));
            }
            (None, None, StartFrom::Random | StartFrom::Nndsvd(_)) => return Ok(None),
            (Some(_), Some(_), start) => {
                let start = spelling(&STARTS, start);
                format!("`start` is {start}, but `startW` is given too; leave one out")
            }
            _ => {
                "a supplied `start` needs both `startW` and `startH`, and one rank, so no consensus"
                    .into()
            }
        };
        Err(Error::bad_option("start", message))
    }

    /// W, and H transposed, in the order of `names`.
    pub fn read(&self, names: &Names, scratch: &Path) -> Result<(Dense, Dense)> {
        let genes = self.w.read(|source| {
            let w = read_table(source, scratch)?;
            w.select(&order(w.labels()?.rows, w.rows(), &names.genes, "gene")?)
        })?;
        let samples = self.h.read(|source| {
            let h = read_table(source, scratch)?;
            let columns = order(h.labels()?.columns, h.columns(), &names.samples, "sample")?;
            let values = h.to_dense()?;
            Ok(Dense::from_fn(columns.len(), h.rows(), |j, a| values[(a, columns[j])]))
        })?;
        if genes.columns() != samples.columns() {
            let message = format!(
                "`startW` has {}, but `startH` has {}; give each a factor of the other",
                counted(genes.columns(), "column"),
                counted(samples.columns(), "row")
            );
            return Err(Error::bad_option("startH", message));
        }
        Ok((genes, samples))
    }
}

fn read_table(source: &mut dyn Read, scratch: &Path) -> Result<StoredMatrix> {
    let table = Importer::new(scratch).stream(source, None, tempfile::tempfile_in(scratch)?)?;
    let found = table.description();
    if let Some(cell) = found.first_negative.as_ref().or(found.first_missing.as_ref()) {
        return Err(cell.refuse(Code::BadFile, "a start has no negative or missing value"));
    }
    if !(1e-30..1e37).contains(&found.sum) {
        return Err(Error::bad_file("its values are all zero, or out of all scale"));
    }
    Ok(table)
}

/// Where each of `wanted` is in the table: by name, or by position if it has none.
fn order(
    labels: Option<Vec<String>>,
    count: usize,
    wanted: &[String],
    kind: &str,
) -> Result<Vec<usize>> {
    let Some(labels) = labels.filter(|labels| labels != wanted) else {
        if count == wanted.len() {
            return Ok((0..count).collect());
        }
        let expected = counted(count, kind);
        let message =
            format!("it has {expected}, but the preprocessed matrix has {}", wanted.len());
        return Err(Error::bad_file(message));
    };
    let place = |(found, name): (Found, &String)| {
        let message = match found {
            Found::At(at) => return Ok(at),
            Found::Nowhere => format!("it lacks the {kind} {}; add it", quoted(name)),
            Found::Twice => format!(
                "there is more than one {kind} {}; keep the order of the matrix",
                quoted(name)
            ),
        };
        Err(Error::bad_file(message))
    };
    let found = Lookup::new(labels.iter().map(String::as_str)).join(wanted);
    found.into_iter().zip(wanted).map(place).collect()
}
