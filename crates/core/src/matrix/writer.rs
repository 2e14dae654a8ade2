//! Streams rows into the stored form, holding only their labels and statistics.
//!
//! A matrix [by column](Order) is written as if it were turned, and set upright at the end.

use super::medium::Medium;
use super::stats::Running;
use super::stored::Trailer;
use super::{
    Cell, Description, Entry, Labels, Order, SecondNames, Stats, Storage, StoredMatrix, StoredSheet,
};
use crate::error::{Code, Error, Result, counted, quoted, some_of};
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};

/// The limits bound the labels and statistics that a reader holds. Methylation arrays have under a
/// million probes, and ATAC peaks a few million.
pub const MAX_ROWS: usize = 5_000_000;
pub const MAX_COLUMNS: usize = 1_000_000;
pub const MAX_LABEL_BYTES: usize = 1000;

/// Transposing holds this many values in memory at a time.
const TRANSPOSED_AT_ONCE: usize = 1 << 22;

/// Where a row stood in the user's file: its line, and the field of each column, from 1.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub line: u64,
    pub fields: &'a [u64],
}

/// What a file may say of its matrix besides the values and labels.
#[derive(Default)]
pub struct Extras {
    pub second_names: Option<SecondNames>,
    pub sheet: Option<StoredSheet>,
    pub other_layers: Vec<String>,
}

pub struct Writer {
    pub extras: Extras,
    out: BufWriter<Medium>,
    storage: Storage,
    order: Order,
    description: Description,
    labels: Labels,
    /// The rows' statistics. Sparse storage has them only for the listed rows, which have an entry.
    row_stats: Vec<Stats>,
    column_stats: Vec<Running>,
    listed_rows: Vec<u32>,
    /// How many entries come before each listed row, and how many each column has.
    row_starts: Vec<u64>,
    column_entries: Vec<u32>,
}

impl Writer {
    /// `file` is empty, and open for reading too.
    pub fn new(
        file: File,
        storage: Storage,
        columns: usize,
        labels: Option<Vec<String>>,
    ) -> Result<Self> {
        Self::on(Medium::File(file), storage, Order::ByRow, columns, labels)
    }

    /// Writes a sparse matrix in this order. `length` and `labels` are those of a line's places.
    pub fn sparse(
        file: File,
        order: Order,
        length: usize,
        labels: Option<Vec<String>>,
    ) -> Result<Self> {
        Self::on(Medium::File(file), Storage::Sparse, order, length, labels)
    }

    /// Writes a matrix without labels to memory. `rows`, and the `entries` of sparse storage, only
    /// size the buffer.
    pub fn in_memory(
        storage: Storage,
        rows: usize,
        columns: usize,
        entries: usize,
    ) -> Result<Self> {
        const TRAILER_BYTES: usize = 4096;
        let value_bytes = match storage {
            Storage::Dense => rows * columns * size_of::<f32>(),
            Storage::Sparse => {
                entries * size_of::<Entry>()
                    + rows * size_of::<u64>()
                    + (rows + columns) * size_of::<u32>()
            }
        };
        let bytes = value_bytes + (rows + columns) * size_of::<Stats>() + TRAILER_BYTES;
        Self::on(Medium::Memory(Vec::with_capacity(bytes)), storage, Order::ByRow, columns, None)
    }

    pub(super) fn on(
        medium: Medium,
        storage: Storage,
        order: Order,
        columns: usize,
        labels: Option<Vec<String>>,
    ) -> Result<Self> {
        check_lines(order, 0, columns)?;
        for label in labels.iter().flatten() {
            check_label(label)?;
        }
        let mut out = BufWriter::with_capacity(1 << 18, medium);
        out.write_all(&storage.header(order))?;
        Ok(Self {
            extras: Extras::default(),
            out,
            storage,
            order,
            description: Description { columns, whole: true, ..Description::default() },
            labels: Labels { rows: None, columns: labels },
            row_stats: Vec::new(),
            column_stats: vec![Running::NONE; columns],
            listed_rows: Vec::new(),
            row_starts: vec![0],
            column_entries: vec![0; if storage == Storage::Sparse { columns } else { 0 }],
        })
    }

    pub fn rows(&self) -> usize {
        self.description.rows
    }

    pub fn row_labels(&self) -> &[String] {
        self.labels.rows.as_deref().unwrap_or_default()
    }

    /// Says whether each value is the sum of its column, and they are not all 0.
    pub fn is_sum_so_far(&self, values: &[f32]) -> bool {
        let is_sum = |(&value, column): (&f32, &Running)| {
            (f64::from(value) - column.finish().sum).abs() <= 1e-4 * f64::from(value.abs())
        };
        values.iter().any(|&value| value != 0.0)
            && values.iter().zip(&self.column_stats).all(is_sum)
    }

    /// Adds a row. Either every row has a label, or none has.
    pub fn push(
        &mut self,
        label: Option<&str>,
        values: &[f32],
        place: Option<Place>,
    ) -> Result<()> {
        assert_eq!(values.len(), self.description.columns);
        if self.storage == Storage::Sparse {
            let mut entries = Vec::new();
            Entry::collect(values, &mut entries);
            return self.push_entries(label, &entries);
        }
        self.description.nonzero += values.iter().filter(|&&value| value != 0.0).count() as u64;
        self.account(label, values.iter().copied().enumerate(), 0, place)?;
        Ok(self.out.write_all(bytemuck::cast_slice(values))?)
    }

    /// Adds a row by its entries, which are in the order of their columns.
    pub fn push_entries(&mut self, label: Option<&str>, entries: &[Entry]) -> Result<()> {
        if self.storage == Storage::Dense {
            let mut values = vec![0.0; self.description.columns];
            for entry in entries {
                values[entry.column as usize] = entry.value;
            }
            return self.push(label, &values, None);
        }
        for entry in entries {
            self.column_entries[entry.column as usize] += 1;
        }
        self.description.nonzero += entries.len() as u64;
        if entries.is_empty() {
            return self.count_row(label);
        }
        self.listed_rows.push(self.rows() as u32);
        self.row_starts.push(self.description.nonzero);
        let cells = entries.iter().map(|entry| (entry.column as usize, entry.value));
        self.account(label, cells, self.description.columns - entries.len(), None)?;
        Ok(self.out.write_all(bytemuck::cast_slice(entries))?)
    }

    fn count_row(&mut self, label: Option<&str>) -> Result<()> {
        self.description.rows += 1;
        check_lines(self.order, self.rows(), 0)?;
        if let Some(label) = label {
            check_label(label)?;
            self.labels.rows.get_or_insert_default().push(label.to_owned());
        }
        Ok(())
    }

    /// Notes a row's label and statistics. Besides its `cells`, it has so many `zeros`.
    fn account(
        &mut self,
        label: Option<&str>,
        cells: impl Iterator<Item = (usize, f32)> + Clone,
        zeros: usize,
        place: Option<Place>,
    ) -> Result<()> {
        self.count_row(label)?;
        let mut row = Running::NONE;
        for (column, value) in cells.clone().filter(|(_, value)| !value.is_nan()) {
            row.add(value);
            self.column_stats[column].add(value);
        }
        row.add_zeros(zeros as u64);
        let row = row.finish();
        let first = |is_wanted: fn(f32) -> bool| {
            let (column, value) = cells.clone().find(|&(_, value)| is_wanted(value))?;
            let of_place = self.labels.columns.as_ref().map(|labels| labels[column].clone());
            let [gene, sample] = self.order.orient([label.map(str::to_owned), of_place]);
            Some(Cell {
                place: place.map(|place| (place.line, place.fields[column])),
                gene,
                sample,
                text: value.to_string(),
            })
        };
        let description = &mut self.description;
        description.whole =
            description.whole && cells.clone().all(|(_, x)| x.is_nan() || x == x as i64 as f32);
        if row.min < 0.0 {
            description.negative += cells.clone().filter(|&(_, value)| value < 0.0).count() as u64;
            description.first_negative =
                description.first_negative.take().or_else(|| first(|x| x < 0.0));
        }
        if row.observed < description.columns as u64 {
            description.missing += description.columns as u64 - row.observed;
            description.first_missing =
                description.first_missing.take().or_else(|| first(f32::is_nan));
        }
        self.row_stats.push(row);
        Ok(())
    }

    /// Writes `matrix`'s columns as rows, under these labels.
    pub fn push_transposed(
        &mut self,
        matrix: &StoredMatrix,
        labels: Option<&[String]>,
        check: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let (rows, columns) = (matrix.rows(), matrix.columns());
        let label = |j: usize| labels.map(|labels| labels[j].as_str());
        if matrix.storage() == Storage::Sparse {
            let mut push = |j: usize, entries: &[Entry]| self.push_entries(label(j), entries);
            return match matrix.order() {
                Order::ByRow => matrix.scan_across(check, push),
                Order::ByColumn => {
                    matrix.scan_lines(0..columns, |j, entries| check().and(push(j, entries)))
                }
            };
        }
        let band = TRANSPOSED_AT_ONCE.div_ceil(rows).min(columns);
        let mut turned = vec![0.0; band * rows];
        for first in (0..columns).step_by(band) {
            let wanted = first..columns.min(first + band);
            matrix.scan(0..rows, wanted.clone(), |i, values| {
                for (j, &value) in values.iter().enumerate() {
                    turned[j * rows + i] = value;
                }
                check()
            })?;
            for (j, values) in wanted.zip(turned.chunks_exact(rows)) {
                self.push(label(j), values, None)?;
            }
        }
        Ok(())
    }

    pub fn note_source(&mut self, sha256: String, read_with: Vec<(String, String)>) {
        self.description.sha256 = Some(sha256);
        self.description.read_with = read_with;
    }

    pub fn finish(
        self,
        name: Option<&str>,
        format: &str,
        warnings: Vec<String>,
    ) -> Result<StoredMatrix> {
        self.finish_with_hints(name, format, warnings, |_, _, _| Vec::new())
    }

    /// `hints` is also shown the statistics of the columns.
    pub fn finish_with_hints(
        mut self,
        name: Option<&str>,
        format: &str,
        mut warnings: Vec<String>,
        hints: impl Fn(&Description, &Labels, &[Stats]) -> Vec<String>,
    ) -> Result<StoredMatrix> {
        let rows = self.rows();
        let Extras { second_names, sheet, other_layers } = self.extras;
        for (column, &entries) in self.column_stats.iter_mut().zip(&self.column_entries) {
            column.add_zeros(rows as u64 - u64::from(entries));
        }
        let first = |labels: &Option<Vec<String>>| {
            Some(labels.as_ref()?.iter().take(10).cloned().collect())
        };
        let mut column_stats: Vec<Stats> =
            self.column_stats.into_iter().map(|column| column.finish()).collect();
        let filled = |stats: &[Stats]| stats.iter().filter(|stats| !stats.is_empty()).count();
        let [genes, samples] = self.order.orient([self.labels.rows, self.labels.columns]);
        let labels = Labels { rows: genes, columns: samples };
        let [gene_stats, sample_stats] = self.order.orient([&self.row_stats, &column_stats]);
        let [genes, samples] = self.order.orient([rows, column_stats.len()]);
        warnings.extend(repeated("gene", labels.rows.as_deref()));
        warnings.extend(repeated("sample", labels.columns.as_deref()));
        let mut description = Description {
            name: name.map(str::to_owned),
            format: format.to_owned(),
            rows: genes,
            columns: samples,
            sum: gene_stats.iter().fold(0.0, |sum, stats| sum + stats.sum),
            empty_rows: genes - filled(gene_stats),
            empty_columns: samples - filled(sample_stats),
            first_labels: Labels { rows: first(&labels.rows), columns: first(&labels.columns) },
            warnings,
            other_layers,
            ..self.description
        };
        description.hints = hints(&description, &labels, sample_stats);
        let mut listed = None;
        if self.storage == Storage::Sparse {
            let filled = (0..).zip(&self.column_entries).filter(|(_, entries)| **entries > 0);
            let columns: Vec<u32> = filled.map(|(column, _)| column).collect();
            column_stats = columns.iter().map(|&column| column_stats[column as usize]).collect();
            self.out.write_all(bytemuck::cast_slice(&self.row_starts))?;
            self.out.write_all(bytemuck::cast_slice(&self.listed_rows))?;
            self.out.write_all(bytemuck::cast_slice(&columns))?;
            listed = Some([self.listed_rows.len(), columns.len()]);
        }
        let labels = serde_json::to_vec(&labels)?;
        let second_names = second_names.as_ref().map(serde_json::to_vec).transpose()?;
        let trailer = Trailer {
            storage: self.storage,
            order: self.order,
            listed,
            label_bytes: labels.len(),
            second_name_bytes: second_names.as_ref().map(Vec::len),
            sheet: sheet.as_ref().map_or(Vec::new(), |sheet| sheet.entries.clone()),
            description,
        };
        let trailer = serde_json::to_vec(&trailer)?;
        self.out.write_all(bytemuck::cast_slice(&self.row_stats))?;
        self.out.write_all(bytemuck::cast_slice(&column_stats))?;
        self.out.write_all(&labels)?;
        self.out.write_all(&second_names.unwrap_or_default())?;
        if let Some(sheet) = sheet {
            for column in 0..sheet.entries.len() {
                self.out.write_all(&sheet.bytes(column)?)?;
            }
        }
        self.out.write_all(&trailer)?;
        self.out.write_all(&(trailer.len() as u64).to_le_bytes())?;
        StoredMatrix::from_medium(self.out.into_inner().map_err(|error| error.into_error())?)
    }
}

impl StoredMatrix {
    /// Stores values without labels, in a temporary file.
    pub fn from_dense(dense: &super::Dense) -> Result<Self> {
        Self::store(dense, Storage::Dense)
    }

    pub fn store(dense: &super::Dense, storage: Storage) -> Result<Self> {
        let mut writer = Writer::new(tempfile::tempfile()?, storage, dense.columns(), None)?;
        for row in dense.each_row() {
            writer.push(None, row, None)?;
        }
        writer.finish(None, "memory", Vec::new())
    }
}

pub fn check_shape(rows: u64, columns: u64) -> Result<()> {
    for (count, limit, what) in [(rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")] {
        if count > limit as u64 {
            let message = format!("the matrix has more than the limit of {limit} {what}");
            return Err(Error::new(Code::LimitExceeded, message));
        }
    }
    Ok(())
}

fn check_lines(order: Order, lines: usize, length: usize) -> Result<()> {
    let [rows, columns] = order.orient([lines, length]);
    check_shape(rows as u64, columns as u64)
}

pub fn check_label(label: &str) -> Result<()> {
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
    let mut seen = HashSet::new();
    let mut reported = HashSet::new();
    let repeats = labels?.iter().filter(|&label| !seen.insert(label) && reported.insert(label));
    let repeats: Vec<&String> = repeats.collect();
    let count = counted(repeats.len(), &format!("{kind} name"));
    let names = (!repeats.is_empty()).then(|| some_of(repeats))?;
    Some(format!(
        "Found {count} used more than once: {names}. All are kept, in the order of the file."
    ))
}
