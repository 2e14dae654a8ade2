//! A sample sheet whose columns are kept apart, so that one costs nothing until it is read.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::column::{Cells, Column};
use super::medium::Medium;
use crate::error::{Error, Result};

/// These arrays of an h5ad file's obsm place the cells in a plane. Each comes with what it is called.
pub const EMBEDDINGS: [(&str, &str); 4] =
    [("spatial", "tissue"), ("X_spatial", "tissue"), ("X_umap", "UMAP"), ("X_tsne", "t-SNE")];

/// A sheet holds an embedding as two columns with these headings.
pub fn coordinate_headings(embedding: &str) -> [String; 2] {
    [1, 2].map(|axis| format!("{embedding}[{axis}]"))
}

pub fn is_coordinate(heading: &str) -> bool {
    EMBEDDINGS
        .iter()
        .flat_map(|(embedding, _)| coordinate_headings(embedding))
        .any(|coordinate| coordinate == heading)
}

#[derive(Clone)]
pub struct StoredSheet {
    pub(super) medium: Arc<Medium>,
    /// Where the first column starts. Each is its `Cells` as MessagePack.
    pub(super) start: u64,
    pub(super) entries: Vec<ColumnEntry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ColumnEntry {
    heading: String,
    pub bytes: u64,
    /// Why the column could not be read. Only a user who asks for it is told.
    fault: Option<String>,
}

impl StoredSheet {
    /// Stores each heading with its cells or their fault: in `file`, or else in memory.
    pub fn store(
        columns: impl IntoIterator<Item = (String, Result<Cells>)>,
        file: Option<File>,
    ) -> Result<Self> {
        let mut medium = file.map_or(Medium::Memory(Vec::new()), Medium::File);
        let mut entries = Vec::new();
        for (heading, cells) in columns {
            let (bytes, fault) = match cells {
                Ok(cells) => (rmp_serde::to_vec(&cells).map_err(Error::internal)?, None),
                Err(error) if error.is_refusal() => (Vec::new(), Some(error.message)),
                Err(error) => return Err(error),
            };
            medium.write_all(&bytes)?;
            entries.push(ColumnEntry { heading, bytes: bytes.len() as u64, fault });
        }
        Ok(Self { medium: Arc::new(medium), start: 0, entries })
    }

    pub fn headings(&self) -> Vec<&str> {
        self.entries.iter().map(|entry| entry.heading.as_str()).collect()
    }

    pub fn is_readable(&self, at: usize) -> bool {
        self.entries[at].fault.is_none()
    }

    pub fn column(&self, at: usize) -> Result<Column> {
        let ColumnEntry { heading, fault, .. } = self.entries[at].clone();
        if let Some(fault) = fault {
            return Err(Error::bad_file(fault));
        }
        let cells = rmp_serde::from_slice(&self.bytes(at)?).map_err(Error::internal)?;
        Ok(Column { heading, cells })
    }

    /// Stores the samples at `rows` as a new sheet.
    pub fn select(&self, rows: &[Option<usize>], file: File) -> Result<Self> {
        let selected = |at: usize| Ok(self.column(at)?.cells.select(rows));
        let columns = self.entries.iter().enumerate();
        Self::store(columns.map(|(at, entry)| (entry.heading.clone(), selected(at))), Some(file))
    }

    pub(super) fn bytes(&self, at: usize) -> Result<Vec<u8>> {
        let before: u64 = self.entries[..at].iter().map(|entry| entry.bytes).sum();
        self.medium.read(self.start + before, self.entries[at].bytes as usize)
    }
}
