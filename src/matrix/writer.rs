//! Streams rows into the stored form, holding only their labels and statistics.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};

use super::stats::Running;
use super::stored::{HEADER, Storage, Trailer};
use super::{Cell, Dense, Description, Labels, Stats, StoredMatrix};
use crate::error::{Code, Error, Result, counted, quoted, some_of};

pub const MAX_ROWS: usize = 5_000_000;
pub const MAX_COLUMNS: usize = 1_000_000;
pub const MAX_LABEL_BYTES: usize = 1000;

/// Where a row stood in the user's file: its line, and the field of each column, from 1.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub line: u64,
    pub fields: &'a [u64],
}

pub struct Writer {
    file: BufWriter<File>,
    description: Description,
    labels: Labels,
    row_stats: Vec<Stats>,
    column_stats: Vec<Running>,
}

impl Writer {
    /// `file` is empty, and open for reading too.
    pub fn new(file: File, columns: usize, labels: Option<Vec<String>>) -> Result<Self> {
        if columns > MAX_COLUMNS {
            return Err(too_many("columns", MAX_COLUMNS));
        }
        labels.iter().flatten().try_for_each(|label| check_label(label))?;
        let mut file = BufWriter::with_capacity(1 << 18, file);
        file.write_all(&HEADER)?;
        Ok(Self {
            file,
            description: Description { columns, ..Description::default() },
            labels: Labels { rows: None, columns: labels },
            row_stats: Vec::new(),
            column_stats: vec![Running::NONE; columns],
        })
    }

    /// Either every row has a label, or none has.
    pub fn push(
        &mut self,
        label: Option<&str>,
        values: &[f32],
        place: Option<Place>,
    ) -> Result<()> {
        assert_eq!(values.len(), self.description.columns);
        if self.row_stats.len() == MAX_ROWS {
            return Err(too_many("rows", MAX_ROWS));
        }
        if let Some(label) = label {
            check_label(label)?;
            self.labels.rows.get_or_insert_default().push(label.to_owned());
        }
        let mut row = Running::NONE;
        for (&value, column) in values.iter().zip(&mut self.column_stats) {
            if !value.is_nan() {
                row.add(value);
                column.add(value);
            }
        }
        let row = row.finish();
        let first = |is_wanted: fn(f32) -> bool| {
            let column = values.iter().position(|&value| is_wanted(value))?;
            Some(Cell {
                place: place.map(|place| (place.line, place.fields[column])),
                gene: label.map(str::to_owned),
                sample: self.labels.columns.as_ref().map(|labels| labels[column].clone()),
                text: values[column].to_string(),
            })
        };
        let description = &mut self.description;
        if row.min < 0.0 {
            description.negative += values.iter().filter(|&&value| value < 0.0).count() as u64;
            description.first_negative =
                description.first_negative.take().or_else(|| first(|x| x < 0.0));
        }
        if row.observed < values.len() as u64 {
            description.missing += values.len() as u64 - row.observed;
            description.first_missing =
                description.first_missing.take().or_else(|| first(f32::is_nan));
        }
        self.row_stats.push(row);
        Ok(self.file.write_all(bytemuck::cast_slice(values))?)
    }

    pub fn finish(
        mut self,
        name: Option<&str>,
        format: &str,
        mut warnings: Vec<String>,
    ) -> Result<StoredMatrix> {
        let column_stats: Vec<Stats> = self.column_stats.iter().map(Running::finish).collect();
        let empty = |stats: &[Stats]| stats.iter().filter(|stats| stats.is_empty()).count();
        warnings.extend(repeated("gene", self.labels.rows.as_deref()));
        warnings.extend(repeated("sample", self.labels.columns.as_deref()));
        let description = Description {
            name: name.map(str::to_owned),
            format: format.to_owned(),
            rows: self.row_stats.len(),
            sum: self.row_stats.iter().map(|stats| stats.sum).sum(),
            empty_rows: empty(&self.row_stats),
            empty_columns: empty(&column_stats),
            warnings,
            ..self.description
        };
        let labels = serde_json::to_vec(&self.labels)?;
        let trailer = Trailer { storage: Storage::Dense, label_bytes: labels.len(), description };
        let trailer = serde_json::to_vec(&trailer)?;
        self.file.write_all(bytemuck::cast_slice(&self.row_stats))?;
        self.file.write_all(bytemuck::cast_slice(&column_stats))?;
        self.file.write_all(&labels)?;
        self.file.write_all(&trailer)?;
        self.file.write_all(&(trailer.len() as u64).to_le_bytes())?;
        StoredMatrix::from_file(self.file.into_inner().map_err(|error| error.into_error())?)
    }
}

impl StoredMatrix {
    /// Stores values without labels, in a temporary file.
    pub fn from_dense(dense: &Dense) -> Result<Self> {
        let mut writer = Writer::new(tempfile::tempfile()?, dense.columns(), None)?;
        dense.each_row().try_for_each(|row| writer.push(None, row, None))?;
        writer.finish(None, "memory", Vec::new())
    }
}

fn too_many(what: &str, limit: usize) -> Error {
    Error::new(Code::LimitExceeded, format!("the matrix has more than the limit of {limit} {what}"))
}

fn check_label(label: &str) -> Result<()> {
    if label.len() > MAX_LABEL_BYTES {
        let message = format!(
            "the label {} is longer than the limit of {MAX_LABEL_BYTES} bytes; shorten it, or \
             close its quotation marks",
            quoted(label)
        );
        return Err(Error::new(Code::LimitExceeded, message));
    }
    Ok(())
}

fn repeated(kind: &str, labels: Option<&[String]>) -> Option<String> {
    let (mut seen, mut reported) = (HashSet::new(), HashSet::new());
    let repeats = labels?.iter().filter(|&label| !seen.insert(label) && reported.insert(label));
    let repeats: Vec<&String> = repeats.collect();
    (!repeats.is_empty()).then(|| {
        format!(
            "Found {} used more than once: {}. All are kept, in the order of the file.",
            counted(repeats.len(), &format!("{kind} name")),
            some_of(repeats)
        )
    })
}
