//! What is known of a matrix besides its values: its shape, counts, labels and notable cells.

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, quoted};

/// What is known of a matrix without reading its values or labels. Its size is bounded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    /// The user's name for it, such as its file's.
    pub name: Option<String>,
    pub format: String,
    /// The checksum of the user's file. Version 0.1.0 stored none.
    pub sha256: Option<String>,
    /// The reader's settings, by name.
    pub read_with: Vec<(String, String)>,
    pub rows: usize,
    pub columns: usize,
    pub missing: u64,
    pub negative: u64,
    /// The number of cells that are not 0, missing ones too.
    pub nonzero: u64,
    /// Whether every observed value is a whole number.
    pub whole: bool,
    pub sum: f64,
    /// The numbers of rows and of columns with nothing but zeros and missing cells.
    pub empty_rows: usize,
    pub empty_columns: usize,
    pub first_negative: Option<Cell>,
    pub first_missing: Option<Cell>,
    /// The first few labels of the rows and of the columns.
    pub first_labels: Labels,
    pub warnings: Vec<String>,
    /// What the values and labels suggest. Results do not repeat these, as they do the warnings.
    pub hints: Vec<String>,
    /// The layers of an h5ad file that were not read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_layers: Vec<String>,
}

impl Description {
    /// Says whether the matrix is fitted by its entries alone. With a larger share of them, tiles
    /// are faster.
    pub fn is_sparse(&self) -> bool {
        let rows = (self.rows - self.empty_rows) as u64;
        let columns = (self.columns - self.empty_columns) as u64;
        self.missing == 0 && self.nonzero < rows * columns / 10
    }

    /// Gives the warnings, and then the hints.
    pub fn remarks(&self) -> Vec<String> {
        [&self.warnings[..], &self.hints].concat()
    }
}

/// The labels of the rows and the columns. Either is `None` where the file had none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    pub rows: Option<Vec<String>>,
    pub columns: Option<Vec<String>>,
}

/// A label for every row and column, made up from its position where the file had none.
#[derive(Clone, Debug)]
pub struct Names {
    pub genes: Vec<String>,
    pub samples: Vec<String>,
}

/// A cell, as its user would find it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// Line and field in the user's file, from 1.
    pub place: Option<(u64, u64)>,
    pub gene: Option<String>,
    pub sample: Option<String>,
    pub text: String,
}

impl Cell {
    /// Makes an error that reads `line 12, column 4 (gene "TP53", sample "s3"): <complaint>`.
    pub fn refuse(&self, code: Code, complaint: impl Into<String>) -> Error {
        let label =
            |kind, name: &Option<String>| Some(format!("{kind} {}", quoted(name.as_ref()?)));
        let labels = [label("gene", &self.gene), label("sample", &self.sample)];
        let labels = labels.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let error = Error::new(code, complaint);
        match self.place {
            None if labels.is_empty() => error,
            None => error.within(labels),
            Some((line, field)) => {
                let labels = if labels.is_empty() { labels } else { format!(" ({labels})") };
                error.at_cell(line, field).within(format!("line {line}, column {field}{labels}"))
            }
        }
    }
}
