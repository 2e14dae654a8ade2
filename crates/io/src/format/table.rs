//! Result tables: UTF-8, tab-separated, with a header row.
//!
//! A spreadsheet would run a label such as `=1+1` as a formula, so it is written with an
//! apostrophe in front. The readers take that off again.

use std::fmt::{Display, Write};
use std::fs::File;
use std::io::Seek;
use std::path::Path;

use super::table_layout::{ColumnType, Layout, Layouts};
use crate::error::{Error, Result};

/// A page is found by reading at most so many cells and one row, from the bookmark before it.
const CELLS_BETWEEN_BOOKMARKS: usize = 1 << 17;

pub struct Table {
    file: csv::Writer<File>,
    text: String,
    name: String,
    /// Each column's type, once a cell has shown it.
    types: Vec<Option<ColumnType>>,
    column: usize,
    layout: Layout,
    layouts: Layouts,
}

/// What a table's cell can hold.
pub trait Field {
    fn write_to(&self, text: &mut String);

    fn column_type(&self) -> ColumnType;

    fn is_infinite(&self) -> bool {
        false
    }

    fn to_text(&self) -> String {
        let mut text = String::new();
        self.write_to(&mut text);
        text
    }
}

impl Table {
    /// Once it is finished, `layouts` lists it under `name`.
    pub fn create(
        path: &Path,
        header: impl IntoIterator<Item = impl AsRef<str>>,
        name: &str,
        layouts: Layouts,
    ) -> Result<Self> {
        let mut file =
            csv::WriterBuilder::new().delimiter(b'\t').from_path(path).map_err(csv_failure)?;
        let header = Vec::from_iter(header.into_iter().map(|name| name.as_ref().to_text()));
        file.write_record(&header).map_err(csv_failure)?;
        Ok(Self {
            file,
            text: String::new(),
            name: name.to_owned(),
            types: vec![None; header.len()],
            column: 0,
            layout: Layout::default(),
            layouts,
        })
    }

    pub fn row(&mut self, cells: &[&dyn Field]) -> Result<()> {
        for &cell in cells {
            self.cell(cell)?;
        }
        self.file.write_record(None::<&[u8]>).map_err(csv_failure)?;
        self.column = 0;
        self.layout.rows += 1;
        if self.layout.rows.is_multiple_of(CELLS_BETWEEN_BOOKMARKS.div_ceil(self.types.len())) {
            self.file.flush()?;
            self.layout.bookmarks.push((self.layout.rows, self.file.get_ref().stream_position()?));
        }
        Ok(())
    }

    pub fn labelled_row(
        &mut self,
        label: &str,
        values: impl IntoIterator<Item = impl Field>,
    ) -> Result<()> {
        self.cell(&label)?;
        for value in values {
            self.cell(&value)?;
        }
        self.row(&[])
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.flush()?;
        let types = Vec::from_iter(self.types.iter().map(|kind| kind.unwrap_or(ColumnType::Label)));
        self.layout.types = types.chunk_by(PartialEq::eq).map(|run| (run[0], run.len())).collect();
        self.layouts.insert(self.name, self.layout);
        Ok(())
    }

    /// Writes one cell of a row that `row` will end.
    pub fn cell(&mut self, cell: &dyn Field) -> Result<()> {
        if cell.is_infinite() {
            return Err(Error::unsuitable(
                "the values are so large that a result passes 3.4e38, the limit of single \
                 precision; look for a wild cell, or divide the matrix by a large number",
            ));
        }
        let (column, kind) = (&mut self.types[self.column], cell.column_type());
        *column = Some(column.map_or(kind, |earlier| earlier.widened_for(kind)));
        self.column += 1;
        self.text.clear();
        cell.write_to(&mut self.text);
        self.file.write_field(&self.text).map_err(csv_failure)
    }
}

/// The csv crate's own conversion would hide a full disk, which has to be told from other faults.
pub fn csv_failure(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::internal(format!("{other:?}")),
    }
}

/// Takes off the apostrophe that a result table puts before a label that looks like a formula.
pub fn unguarded(label: &str) -> &str {
    label.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(label)
}

/// A label that only looks guarded is guarded too, so that reading always undoes writing.
fn needs_guard(label: &str) -> bool {
    let bare = label.trim_start_matches('\'');
    let is_number = bare.parse::<f64>().is_ok_and(f64::is_finite);
    bare.trim_start().starts_with(['=', '+', '-', '@']) && !is_number
}

fn append(text: &mut String, value: impl Display) {
    write!(text, "{value}").expect("writing to a string");
}

impl Field for &str {
    fn column_type(&self) -> ColumnType {
        ColumnType::Label
    }

    fn write_to(&self, text: &mut String) {
        if needs_guard(self) {
            text.push('\'');
        }
        text.push_str(self);
    }
}

impl Field for String {
    fn column_type(&self) -> ColumnType {
        ColumnType::Label
    }

    fn write_to(&self, text: &mut String) {
        self.as_str().write_to(text);
    }
}

impl Field for usize {
    fn column_type(&self) -> ColumnType {
        ColumnType::Integer
    }

    fn write_to(&self, text: &mut String) {
        append(text, self);
    }
}

impl Field for bool {
    fn column_type(&self) -> ColumnType {
        ColumnType::Boolean
    }

    fn write_to(&self, text: &mut String) {
        append(text, self);
    }
}

/// Writes a float with the shortest digits that read back as the same number.
macro_rules! float_field {
    ($($type:ty),*) => {$(
        impl Field for $type {
    fn column_type(&self) -> ColumnType {
        ColumnType::Number
    }

            fn is_infinite(&self) -> bool {
                <$type>::is_infinite(*self)
            }

            fn write_to(&self, text: &mut String) {
                match self.abs() {
                    size if size.is_nan() => text.push_str("NA"),
                    // Zmij is several times as quick as `Display`, and has no exponent in this range.
                    size if size == 0.0 || (1e-4..1e12).contains(&size) => {
                        let mut buffer = zmij::Buffer::new();
                        let digits = buffer.format_finite(*self);
                        text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
                    }
                    size if (1e12..1e15).contains(&size) => append(text, self),
                    _ => append(text, format_args!("{self:e}")),
                }
            }
        }
    )*};
}

float_field!(f32, f64);

impl<T: Field + Default> Field for Option<T> {
    fn column_type(&self) -> ColumnType {
        match T::default().column_type() {
            ColumnType::Label => ColumnType::Text,
            other => other,
        }
    }

    fn is_infinite(&self) -> bool {
        self.as_ref().is_some_and(T::is_infinite)
    }

    fn write_to(&self, text: &mut String) {
        match self {
            Some(value) => value.write_to(text),
            None => text.push_str("NA"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formula_is_written_as_text_and_read_back_whole() {
        for (label, cell) in [
            ("=1+1", "'=1+1"),
            ("@x", "'@x"),
            ("-2+3", "'-2+3"),
            ("'=a", "''=a"),
            ("-7", "-7"),
            ("'tis", "'tis"),
        ] {
            assert_eq!(label.to_text(), cell);
            assert_eq!(unguarded(cell), label);
        }
    }

    #[test]
    fn numbers_are_short() {
        let cells = [0.0f32, 0.25, 2.5e-16, 3e20, f32::NAN].map(|value| value.to_text());
        assert_eq!(cells, ["0", "0.25", "2.5e-16", "3e20", "NA"]);
        let plain = [-7.0f32, 1e-4, 100.0, 9.9e11, 2e14].map(|value| value.to_text());
        assert_eq!(plain, ["-7", "0.0001", "100", "990000000000", "200000000000000"]);
    }
}
