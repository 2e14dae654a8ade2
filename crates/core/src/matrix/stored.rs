//! The stored form of a matrix. Any range of it can be read without the rest.
//!
//! It is little-endian throughout. A dense matrix has version 1, and a sparse one version 2:
//!
//! ```text
//! "bioNMF matrix" and a zero byte, then the version as u16
//! values        dense: rows x columns f32, row by row
//!               sparse: an `Entry` for each cell that is not 0, row by row; then, as u64, how many
//!               come before each listed row, and how many there are
//! listed        sparse: as u32, the number of each row that has an entry, then of each such column
//! statistics    a `Stats` for each row, then for each column; if sparse, for the listed ones
//! labels        `Labels` as JSON
//! second names  `SecondNames` as JSON, if the trailer gives their length
//! sheet         the `Cells` of each column that the trailer lists, as MessagePack
//! trailer       `Trailer` as JSON, then its length as u64
//! ```
//!
//! All but the values come last, since a streaming writer knows them only at the end. A sparse
//! matrix of version 1 has no numbers of lines, since all its rows and columns count as listed.
//! Version 3 is a sparse matrix [by column](Order), in whose values, lists and statistics the rows
//! and the columns change places.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::medium::Medium;
use super::sheet::ColumnEntry;
use super::{Dense, Description, Labels, Names, Order, SecondNames, Stats, StoredSheet};
use crate::error::{Error, Result};

const HEADER_BYTES: usize = 16;

const _: () = assert!(cfg!(target_endian = "little"), "values are stored as they lie in memory");

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Trailer {
    pub storage: Storage,
    #[serde(default)]
    pub order: Order,
    /// How many lines and places in a line are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<[usize; 2]>,
    pub label_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_name_bytes: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sheet: Vec<ColumnEntry>,
    pub description: Description,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Storage {
    Dense,
    Sparse,
}

impl Storage {
    /// Gives the storage that takes fewer bytes, for so many values that are not 0.
    pub fn smallest([rows, columns]: [usize; 2], entries: u64) -> Self {
        if 2 * entries > rows as u64 * columns as u64 { Self::Dense } else { Self::Sparse }
    }

    pub(super) fn header(self, order: Order) -> [u8; HEADER_BYTES] {
        match (self, order) {
            (Storage::Dense, _) => *b"bioNMF matrix\0\x01\0",
            (Storage::Sparse, Order::ByRow) => *b"bioNMF matrix\0\x02\0",
            (Storage::Sparse, Order::ByColumn) => *b"bioNMF matrix\0\x03\0",
        }
    }
}

/// A cell of a row that is not 0. Its layout is part of the stored form.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub column: u32,
    pub value: f32,
}

impl Entry {
    /// Replaces `entries` by those of a row.
    pub fn collect(values: &[f32], entries: &mut Vec<Entry>) {
        entries.clear();
        let all = (0..).zip(values).map(|(column, &value)| Entry { column, value });
        entries.extend(all.filter(|entry| entry.value != 0.0));
    }
}

#[derive(Clone)]
pub struct StoredMatrix {
    pub(super) medium: Arc<Medium>,
    /// The path of the matrix's file, if it has one.
    path: Option<PathBuf>,
    trailer: Arc<Trailer>,
    /// The copy in the other order, once work has asked for it, and the folder in which it is made.
    pub(super) turned: Arc<Mutex<Option<StoredMatrix>>>,
    pub(super) scratch: PathBuf,
}

pub enum Shared {
    Own(PathBuf),
    /// A temporary copy, which is deleted when dropped.
    Copy(tempfile::TempPath),
}

impl Shared {
    pub fn path(&self) -> &Path {
        match self {
            Shared::Own(path) => path,
            Shared::Copy(path) => path,
        }
    }
}

impl StoredMatrix {
    pub fn open(path: &Path) -> Result<Self> {
        let matrix = Self::from_medium(Medium::File(File::open(path)?))?;
        let path = std::path::absolute(path)?;
        Ok(Self { scratch: path.with_file_name(""), path: Some(path), ..matrix })
    }

    /// Names the folder for a turned copy, in place of the system's temporary one.
    pub fn with_scratch(self, folder: &Path) -> Self {
        Self { scratch: folder.to_owned(), ..self }
    }

    /// Copies the matrix into a file of its own, so that the first file can be written anew.
    pub fn moved_to(&self, mut file: File) -> Result<Self> {
        self.medium.copy_to(&mut file)?;
        Ok(Self::from_medium(Medium::File(file))?.with_scratch(&self.scratch))
    }

    pub(super) fn from_medium(medium: Medium) -> Result<Self> {
        let damaged = || Error::internal("a stored matrix is damaged, or from a later version");
        let end = medium.size()?.checked_sub(8).ok_or_else(damaged)?;
        let header = medium.read::<u8>(0, HEADER_BYTES)?;
        let sparse = [Order::ByRow, Order::ByColumn].map(|order| Storage::Sparse.header(order));
        if header != Storage::Dense.header(Order::ByRow)
            && sparse.iter().all(|known| header != known)
        {
            return Err(damaged());
        }
        let length = medium.read::<u64>(end, 1)?[0];
        let start = end.checked_sub(length).ok_or_else(damaged)?;
        let trailer = serde_json::from_slice(&medium.read(start, length as usize)?);
        let matrix = Self {
            medium: Arc::new(medium),
            path: None,
            trailer: Arc::new(trailer.map_err(|_| damaged())?),
            turned: Arc::default(),
            scratch: std::env::temp_dir(),
        };
        let sheet_bytes: u64 = matrix.trailer.sheet.iter().map(|column| column.bytes).sum();
        if matrix.sheet_offset() + sheet_bytes != start {
            return Err(damaged());
        }
        Ok(matrix)
    }

    /// Gives a path by which other processes can open it: its own, or that of a copy in `folder`.
    pub fn share(&self, folder: &Path) -> Result<Shared> {
        // Otherwise each process would turn it for itself.
        if self.order() == Order::ByColumn {
            return self.in_order(Order::ByRow)?.share(folder);
        }
        if let Some(path) = &self.path {
            return Ok(Shared::Own(path.clone()));
        }
        let mut copy = tempfile::Builder::new().suffix(".matrix").tempfile_in(folder)?;
        self.medium.copy_to(copy.as_file_mut())?;
        // Closing it is what makes NFS show it whole to other nodes.
        Ok(Shared::Copy(copy.into_temp_path()))
    }

    pub fn description(&self) -> &Description {
        &self.trailer.description
    }

    pub fn storage(&self) -> Storage {
        self.trailer.storage
    }

    pub fn order(&self) -> Order {
        self.trailer.order
    }

    /// Gives the number of lines as they are stored, and of places in a line.
    pub(super) fn lines_and_length(&self) -> [usize; 2] {
        self.order().orient([self.rows(), self.columns()])
    }

    pub fn rows(&self) -> usize {
        self.description().rows
    }

    pub fn columns(&self) -> usize {
        self.description().columns
    }

    pub fn labels(&self) -> Result<Labels> {
        let bytes = self.medium.read(self.labels_offset(), self.trailer.label_bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    pub fn names(&self) -> Result<Names> {
        let numbered = |word, count| (1..=count).map(|at| format!("{word}{at}")).collect();
        let Labels { rows, columns } = self.labels()?;
        Ok(Names {
            genes: rows.unwrap_or_else(|| numbered("row", self.rows())),
            samples: columns.unwrap_or_else(|| numbered("column", self.columns())),
        })
    }

    pub fn second_names(&self) -> Result<Option<SecondNames>> {
        let Some(length) = self.trailer.second_name_bytes else { return Ok(None) };
        let bytes = self.medium.read(self.sheet_offset() - length as u64, length)?;
        Ok(Some(serde_json::from_slice(&bytes)?))
    }

    /// Gives what the matrix's own file said of its samples, which is an h5ad file's obs.
    pub fn sheet(&self) -> Option<StoredSheet> {
        let (medium, entries) = (self.medium.clone(), self.trailer.sheet.clone());
        (!entries.is_empty()).then(|| StoredSheet { medium, start: self.sheet_offset(), entries })
    }

    /// Gives the length of all its labels and second names, as JSON.
    pub fn label_bytes(&self) -> u64 {
        (self.trailer.label_bytes + self.trailer.second_name_bytes.unwrap_or(0)) as u64
    }

    pub fn row_stats(&self) -> Result<Vec<Stats>> {
        let [listed, _] = self.listed_places();
        self.stats(listed, self.rows(), self.columns())
    }

    pub fn column_stats(&self) -> Result<Vec<Stats>> {
        let [_, listed] = self.listed_places();
        self.stats(listed, self.columns(), self.rows())
    }

    /// Shows `visit` each of `rows` with its index, cut to `columns`. Holds about a megabyte.
    pub fn scan(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        mut visit: impl FnMut(usize, &[f32]) -> Result<()>,
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        self.in_order(Order::ByRow)?.scan_stored_rows(rows, columns, &mut visit)
    }

    fn scan_stored_rows(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        mut visit: impl FnMut(usize, &[f32]) -> Result<()>,
    ) -> Result<()> {
        if self.storage() == Storage::Sparse {
            let mut values = vec![0f32; self.columns()];
            return self.scan_sparse(rows, &mut |row, entries| {
                for entry in entries {
                    values[entry.column as usize] = entry.value;
                }
                visit(row, &values[columns.clone()])?;
                for entry in entries {
                    values[entry.column as usize] = 0.0;
                }
                Ok(())
            });
        }
        let whole_rows = columns.len() == self.columns();
        let batch = if whole_rows { (1usize << 18).div_ceil(columns.len()) } else { 1 };
        let mut values = vec![0f32; batch.min(rows.len()) * columns.len()];
        for first in rows.clone().step_by(batch) {
            let values = &mut values[..batch.min(rows.end - first) * columns.len()];
            let offset = self.value_offset(first * self.columns() + columns.start);
            self.medium.read_into(offset, values)?;
            for (row, values) in (first..).zip(values.chunks_exact(columns.len())) {
                visit(row, values)?;
            }
        }
        Ok(())
    }

    pub fn scan_all(&self, visit: impl FnMut(usize, &[f32]) -> Result<()>) -> Result<()> {
        self.scan(0..self.rows(), 0..self.columns(), visit)
    }

    /// Shows `visit` the cells of each of `rows` that are not 0, missing ones too.
    pub fn scan_entries(
        &self,
        rows: Range<usize>,
        visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        self.in_order(Order::ByRow)?.scan_lines(rows, visit)
    }

    /// Shows `visit` the entries of each of `rows`, with its place among them.
    pub fn scan_rows(
        &self,
        rows: &[usize],
        visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        self.in_order(Order::ByRow)?.scan_chosen_lines(rows, visit)
    }

    /// Shows `visit` the entries of these lines, as they are stored.
    pub(super) fn scan_lines(
        &self,
        lines: Range<usize>,
        mut visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        match self.storage() {
            Storage::Sparse => self.scan_sparse(lines, &mut visit),
            Storage::Dense => {
                let mut entries = Vec::new();
                self.scan_stored_rows(lines, 0..self.columns(), |row, values| {
                    Entry::collect(values, &mut entries);
                    visit(row, &entries)
                })
            }
        }
    }

    pub(super) fn scan_chosen_lines(
        &self,
        lines: &[usize],
        mut visit: impl FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        let mut place = 0;
        for run in lines.chunk_by(|a, b| a + 1 == *b) {
            self.scan_lines(run[0]..run[0] + run.len(), |line, entries| {
                visit(place + line - run[0], entries)
            })?;
            place += run.len();
        }
        Ok(())
    }

    /// Reads these rows into memory.
    pub fn select(&self, rows: &[usize]) -> Result<Dense> {
        self.gather(rows.iter().map(|&row| row..row + 1), rows.len())
    }

    pub fn to_dense(&self) -> Result<Dense> {
        self.gather(std::iter::once(0..self.rows()), self.rows())
    }

    fn gather(&self, ranges: impl Iterator<Item = Range<usize>>, rows: usize) -> Result<Dense> {
        let mut all = Vec::with_capacity(rows * self.columns());
        for range in ranges {
            self.scan(range, 0..self.columns(), |_, values| {
                all.extend_from_slice(values);
                Ok(())
            })?;
        }
        Ok(Dense::new(self.columns(), all))
    }

    fn scan_sparse(
        &self,
        rows: Range<usize>,
        visit: &mut dyn FnMut(usize, &[Entry]) -> Result<()>,
    ) -> Result<()> {
        let entry_offset = |at: u64| self.value_offset(2 * at as usize);
        let all_starts = self.starts(&rows)?;
        let mut row = rows.start;
        let mut starts = &all_starts[..];
        while let [first, ends @ ..] = starts
            && !ends.is_empty()
        {
            let count = ends.partition_point(|end| end - first <= 1 << 17).max(1);
            let entries: Vec<Entry> =
                self.medium.read(entry_offset(*first), (starts[count] - first) as usize)?;
            for pair in starts[..=count].windows(2) {
                visit(row, &entries[(pair[0] - first) as usize..(pair[1] - first) as usize])?;
                row += 1;
            }
            starts = &starts[count..];
        }
        Ok(())
    }

    /// Gives how many entries come before each of `rows`, and before the next.
    fn starts(&self, rows: &Range<usize>) -> Result<Vec<u64>> {
        let [listed, _] = self.listed();
        if listed == self.lines_and_length()[0] {
            return self.medium.read(self.start_offset(rows.start), rows.len() + 1);
        }
        let first = self.listed_before(rows.start)?;
        let count = rows.len().min(listed - first);
        let numbers: Vec<u32> = self.medium.read(self.number_offset(first), count)?;
        let listed_starts: Vec<u64> = self.medium.read(self.start_offset(first), count + 1)?;
        let mut passed = 0;
        let start = |row: usize| {
            let start = listed_starts[passed];
            passed += usize::from(numbers.get(passed) == Some(&(row as u32)));
            start
        };
        Ok((rows.start..=rows.end).map(start).collect())
    }

    /// Counts the listed places before a place, by bisection in the file, since the list may be
    /// long.
    fn listed_before(&self, row: usize) -> Result<usize> {
        let [listed, _] = self.listed();
        let mut low = row.saturating_sub(self.lines_and_length()[0] - listed);
        let mut high = row.min(listed);
        while low < high {
            let middle = low.midpoint(high);
            if self.medium.read::<u32>(self.number_offset(middle), 1)?[0] < row as u32 {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    /// Reads the statistics of a side that has `lines` rows or columns of this `length`, given its
    /// places among the listed.
    fn stats(&self, listed: Range<usize>, lines: usize, length: usize) -> Result<Vec<Stats>> {
        let stored = self.medium.read(self.stats_offset(listed.start), listed.len())?;
        if listed.len() == lines {
            return Ok(stored);
        }
        let numbers: Vec<u32> = self.medium.read(self.number_offset(listed.start), listed.len())?;
        let mut all = vec![Stats::of_zeros(length); lines];
        for (number, stats) in numbers.into_iter().zip(stored) {
            all[number as usize] = stats;
        }
        Ok(all)
    }

    fn listed(&self) -> [usize; 2] {
        self.trailer.listed.unwrap_or([self.rows(), self.columns()])
    }

    /// Gives the places of the rows, and of the columns, among all that are listed.
    fn listed_places(&self) -> [Range<usize>; 2] {
        let [lines, places] = self.listed();
        self.order().orient([0..lines, lines..lines + places])
    }

    fn value_offset(&self, cell: usize) -> u64 {
        (HEADER_BYTES + cell * size_of::<f32>()) as u64
    }

    fn start_offset(&self, index: usize) -> u64 {
        self.value_offset(2 * (self.description().nonzero as usize + index))
    }

    fn number_offset(&self, index: usize) -> u64 {
        self.start_offset(self.listed()[0] + 1) + (index * size_of::<u32>()) as u64
    }

    fn stats_offset(&self, index: usize) -> u64 {
        let first = match self.storage() {
            Storage::Dense => self.value_offset(self.rows() * self.columns()),
            Storage::Sparse => self.number_offset(self.trailer.listed.iter().flatten().sum()),
        };
        first + (index * size_of::<Stats>()) as u64
    }

    fn sheet_offset(&self) -> u64 {
        self.labels_offset() + self.label_bytes()
    }

    fn labels_offset(&self) -> u64 {
        self.stats_offset(self.listed().iter().sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_block_reads_back() {
        let dense = Dense::from_fn(700, 900, |i, j| (i * j % 3 * (i + j)) as f32);
        let both = [Storage::Dense, Storage::Sparse]
            .map(|storage| StoredMatrix::store(&dense, storage).unwrap());
        assert_eq!(both[0].description(), both[1].description());
        for (a, b) in both[0].column_stats().unwrap().iter().zip(both[1].column_stats().unwrap()) {
            assert_eq!(*a, Stats { deviance: a.deviance, ..b });
            assert!((a.deviance - b.deviance).abs() <= 1e-12 * a.deviance);
        }
        let blocks = [(0..700, 0..900), (291..293, 17..40), (5..5, 0..900)];
        for (stored, (rows, columns)) in
            both.iter().flat_map(|stored| blocks.clone().map(|block| (stored, block)))
        {
            let mut seen = Vec::new();
            let check = |row, values: &[f32]| {
                assert_eq!(values, &dense.row(row)[columns.clone()]);
                seen.push(row);
                Ok(())
            };
            stored.scan(rows.clone(), columns.clone(), check).unwrap();
            assert_eq!(seen, Vec::from_iter(rows));
        }
    }

    #[test]
    fn sparse_matrix_reads_back_from_any_row_and_stores_nothing_of_empty_ones() {
        let is_filled = |i: usize, j: usize| [2, 3, 7, 11].contains(&i) && j % 4 == 1;
        let value = |i, j| if is_filled(i, j) { (i + j) as f32 } else { 0.0 };
        let store = |rows, storage| StoredMatrix::store(&Dense::from_fn(rows, 9, value), storage);
        let [dense, sparse] =
            [Storage::Dense, Storage::Sparse].map(|storage| store(14, storage).unwrap());
        assert_eq!(dense.description(), sparse.description());
        assert_eq!(dense.row_stats(), sparse.row_stats());
        assert_eq!(dense.column_stats().unwrap()[0], sparse.column_stats().unwrap()[0]);
        for (first, end) in (0..14).flat_map(|first| (first..=14).map(move |end| (first, end))) {
            let rows = || std::iter::once(first..end);
            assert_eq!(dense.gather(rows(), 0), sparse.gather(rows(), 0), "{first}..{end}");
        }
        let vast = store(100_000, Storage::Sparse).unwrap();
        assert!(vast.medium.size().unwrap() < sparse.medium.size().unwrap() + 20);
    }

    #[test]
    fn statistics_skip_missing_cells() {
        let values = vec![1.0, f32::NAN, 3.0, 0.0, f32::NAN, 0.0, -2.0, f32::NAN, 4.0];
        let stored = StoredMatrix::from_dense(&Dense::new(3, values)).unwrap();
        let first = Stats { observed: 2, sum: 4.0, deviance: 2.0, min: 1.0, max: 3.0 };
        assert_eq!(stored.row_stats().unwrap()[0], first);
        assert_eq!(stored.column_stats().unwrap()[2].sum_of_squares(), 25.0);
        let Description { missing, negative, sum, empty_rows, empty_columns, .. } =
            *stored.description();
        assert_eq!((missing, negative, sum, empty_rows, empty_columns), (3, 1, 6.0, 1, 1));
    }

    #[test]
    fn file_cut_short_is_called_damaged() {
        let stored = StoredMatrix::from_dense(&Dense::from_fn(9, 9, |_, _| 1.0)).unwrap();
        let Medium::File(file) = &*stored.medium else { panic!("it is in a file") };
        file.set_len(200).unwrap();
        let cut_short = Medium::File(file.try_clone().unwrap());
        let error = StoredMatrix::from_medium(cut_short).err().unwrap();
        assert!(error.message.contains("damaged"), "{error}");
    }
}
