//! What `tables.json` says of each result table, and the pages that are read by it.
//!
//! The types are noted as a table is written, since its text cannot tell a sample called 7 from a
//! number.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::table::{csv_failure, unguarded};
use crate::error::Result;

pub const LAYOUTS_FILE: &str = "tables.json";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    /// A label is text that is never missing, so NA is a name there.
    Label,
    Text,
    Integer,
    Number,
    Boolean,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    pub rows: usize,
    /// Each entry is a type, and how many columns in a row have it.
    pub types: Vec<(ColumnType, usize)>,
    /// Each entry is a row, from 0, and the byte at which it starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bookmarks: Vec<(usize, u64)>,
}

/// The layouts of a job's tables by their names. A clone shares them.
#[derive(Clone, Default)]
pub struct Layouts(Arc<Mutex<BTreeMap<String, Layout>>>);

impl ColumnType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Label | Self::Text => "text",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }

    pub(super) fn widened_for(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Integer | Self::Number, Self::Integer | Self::Number) => Self::Number,
            _ => Self::Text,
        }
    }
}

impl Layouts {
    pub fn insert(&self, name: String, layout: Layout) {
        self.0.lock().expect("no panic in an insertion").insert(name, layout);
    }

    pub fn to_map(&self) -> BTreeMap<String, Layout> {
        self.0.lock().expect("no panic in an insertion").clone()
    }
}

impl Layout {
    /// A result of 0.2.0 or earlier has no layouts, so its columns all count as labels.
    pub fn untyped(path: &Path) -> Result<Self> {
        let columns = headings(path)?.len();
        let mut layout = Self { types: vec![(ColumnType::Label, columns)], ..Self::default() };
        layout.rows =
            layout.rows_from(path, 0)?.try_fold(0, |count, row| row.map(|_| count + 1))?;
        Ok(layout)
    }

    pub fn column_types(&self) -> impl Iterator<Item = ColumnType> {
        self.types.iter().flat_map(|&(kind, count)| std::iter::repeat_n(kind, count))
    }

    /// Gives the rows from `first` on. A closing comment, which has too few cells, is no row.
    pub fn rows_from(
        &self,
        path: &Path,
        first: usize,
    ) -> Result<impl Iterator<Item = Result<csv::StringRecord>> + use<>> {
        let bookmark = self.bookmarks.iter().rfind(|(row, _)| *row <= first);
        let (skipped, byte) = bookmark.map_or((first + 1, 0), |&(row, byte)| (first - row, byte));
        let columns = self.column_types().count();
        let rows = records(path, byte)?.skip(skipped);
        Ok(rows.filter(move |row| !row.as_ref().is_ok_and(|row| row.len() != columns)))
    }
}

pub fn headings(path: &Path) -> Result<Vec<String>> {
    let header = records(path, 0)?.next().transpose()?.unwrap_or_default();
    Ok(header.iter().map(|heading| unguarded(heading).to_owned()).collect())
}

fn records(
    path: &Path,
    byte: u64,
) -> Result<impl Iterator<Item = Result<csv::StringRecord>> + use<>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(byte))?;
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(b'\t').has_headers(false).flexible(true);
    Ok(reader.from_reader(file).into_records().map(|row| row.map_err(csv_failure)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::table::Table;

    #[test]
    fn any_row_is_found_by_its_bookmark_and_types_come_from_the_writer() {
        let (file, layouts) = (tempfile::NamedTempFile::new().unwrap(), Layouts::default());
        let header = ["sample", "share", "class"];
        let mut table = Table::create(file.path(), header, "t", layouts.clone()).unwrap();
        for row in 0..100_000 {
            table.row(&[&format!("{row}\n"), &1.0, &None::<&str>]).unwrap();
        }
        table.finish().unwrap();
        let layout = &layouts.to_map()["t"];
        let types = [ColumnType::Label, ColumnType::Number, ColumnType::Text];
        assert!(layout.column_types().eq(types));
        let (marked, _) = layout.bookmarks[1];
        for first in [0, marked - 1, marked, marked + 1, 99_999] {
            let row = layout.rows_from(file.path(), first).unwrap().next().unwrap().unwrap();
            assert_eq!(&row[0], format!("{first}\n"));
        }
        assert_eq!(Layout::untyped(file.path()).unwrap().rows, layout.rows);
    }
}
