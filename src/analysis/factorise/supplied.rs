//! A start that the user supplies: W and H as tables.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::analysis::Inputs;
use crate::error::{Code, Error, Result, counted, quoted};
use crate::format::Importer;
use crate::matrix::{Dense, Found, Lookup, Names, StoredMatrix};
use crate::options::Options;

/// W, and H transposed, in the order of the matrix.
#[derive(Clone, Serialize, Deserialize)]
pub struct Supplied {
    pub genes: Dense,
    pub samples: Dense,
}

/// Whether there is one.
pub fn check(inputs: &Inputs, options: &Options) -> Result<bool> {
    let given = ["startW", "startH"].map(|name| inputs.files.contains_key(name));
    match (given, options.value("start")) {
        ([true, true], "random" | "supplied") => Ok(true),
        ([true, true], start) => Err(Error::bad_option(
            "start",
            format!("`start` is {start}, but `startW` is given too; leave one out"),
        )),
        ([false, false], start) if start != "supplied" => Ok(false),
        _ => Err(Error::bad_option(
            "start",
            "a supplied `start` needs both `startW` and `startH`, and one rank, so no consensus",
        )),
    }
}

impl Supplied {
    pub fn read(inputs: &Inputs, names: &Names, scratch: &Path) -> Result<Option<Self>> {
        let read = |option: &str, arrange: &dyn Fn(&StoredMatrix) -> Result<Dense>| {
            inputs.read(option, |source| {
                let table =
                    Importer::new(scratch).stream(source, None, tempfile::tempfile_in(scratch)?)?;
                let found = table.description();
                if let Some(cell) = found.first_negative.as_ref().or(found.first_missing.as_ref()) {
                    return Err(
                        cell.refuse(Code::BadFile, "a start has no negative or missing value")
                    );
                }
                if !(1e-30..1e37).contains(&found.sum) {
                    return Err(Error::bad_file("its values are all zero, or out of all scale"));
                }
                arrange(&table)
            })
        };
        let genes = read("startW", &|w| {
            w.select(&order(w.labels()?.rows, w.rows(), &names.genes, "gene")?)
        })?;
        let samples = read("startH", &|h| {
            let (columns, values) =
                (order(h.labels()?.columns, h.columns(), &names.samples, "sample")?, h.to_dense()?);
            Ok(Dense::from_fn(columns.len(), h.rows(), |j, a| values[(a, columns[j])]))
        })?;
        let Some((genes, samples)) = genes.zip(samples) else { return Ok(None) };
        if genes.columns() != samples.columns() {
            let message = format!(
                "`startW` has {}, but `startH` has {}; give each a factor of the other",
                counted(genes.columns(), "column"),
                counted(samples.columns(), "row")
            );
            return Err(Error::bad_option("startH", message));
        }
        Ok(Some(Self { genes, samples }))
    }
}

/// Where each of `wanted` is in the table: by name, or by position if it has none.
fn order(
    labels: Option<Vec<String>>,
    count: usize,
    wanted: &[String],
    kind: &str,
) -> Result<Vec<usize>> {
    match labels.filter(|labels| labels != wanted) {
        None if count == wanted.len() => Ok((0..count).collect()),
        None => Err(Error::bad_file(format!(
            "it has {}, but the preprocessed matrix has {}",
            counted(count, kind),
            wanted.len()
        ))),
        Some(labels) => {
            let place = |(found, name): (Found, &String)| match found {
                Found::At(at) => Ok(at),
                Found::Nowhere => {
                    Err(Error::bad_file(format!("it lacks the {kind} {}; add it", quoted(name))))
                }
                Found::Twice => Err(Error::bad_file(format!(
                    "there is more than one {kind} {}; keep the order of the matrix",
                    quoted(name)
                ))),
            };
            Lookup::new(labels.iter().map(String::as_str))
                .join(wanted)
                .into_iter()
                .zip(wanted)
                .map(place)
                .collect()
        }
    }
}
