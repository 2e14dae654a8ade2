//! Takes a matrix's entries in any order, and gives them back row by row, in bounded memory.
//!
//! Entries gather into runs. Each run is sorted by row and written out, and the runs are merged.

use std::io::Write;
use std::path::Path;

use super::Entry;
use super::medium::Medium;
use crate::error::Result;

/// A run is sorted in memory, which this size bounds. Tests use a tiny one, so that they merge
/// runs.
const RUN_ENTRIES: usize = if cfg!(test) { 7 } else { 1 << 21 };
/// All runs together buffer this many entries while they are merged.
const BUFFERED_ENTRIES: usize = if cfg!(test) { 5 } else { 1 << 20 };

pub struct Spool {
    /// In a run, each row's entries follow a head: the row, and their number in the value's bits.
    file: Medium,
    /// Where each run ends in the file, counted in entries.
    run_ends: Vec<u64>,
    pending: Vec<(u32, Entry)>,
    sorted: Vec<Entry>,
    pub entries: u64,
}

struct Run {
    next: u64,
    end: u64,
    buffer: Vec<Entry>,
    taken: usize,
    /// The next row, and its number of entries.
    head: Option<(usize, usize)>,
}

impl Spool {
    pub fn new(scratch: &Path) -> Result<Self> {
        Ok(Self::on(Medium::File(tempfile::tempfile_in(scratch)?)))
    }

    pub(super) fn on(file: Medium) -> Self {
        Self { file, run_ends: vec![0], pending: Vec::new(), sorted: Vec::new(), entries: 0 }
    }

    #[inline]
    pub fn push(&mut self, row: u32, column: u32, value: f32) -> Result<()> {
        self.pending.push((row, Entry { column, value }));
        self.entries += 1;
        if self.pending.len() == RUN_ENTRIES { self.write_run() } else { Ok(()) }
    }

    /// Shows `visit` each row's entries by column. Those of one cell stay in the order they came.
    pub fn each_row(
        mut self,
        rows: usize,
        mut visit: impl FnMut(usize, &mut Vec<Entry>) -> Result<()>,
    ) -> Result<()> {
        self.write_run()?;
        let Self { file, run_ends, .. } = self;
        let size = BUFFERED_ENTRIES.div_ceil(run_ends.len());
        let mut runs = Vec::new();
        for ends in run_ends.windows(2) {
            let mut run = Run { next: ends[0], end: ends[1], buffer: vec![], taken: 0, head: None };
            run.read_head(&file, size)?;
            runs.push(run);
        }
        let mut entries = Vec::new();
        for row in 0..rows {
            entries.clear();
            for run in &mut runs {
                if let Some((_, count)) = run.head.filter(|head| head.0 == row) {
                    run.take(count, &mut entries, &file, size)?;
                    run.read_head(&file, size)?;
                }
            }
            if !entries.is_sorted_by_key(|entry| entry.column) {
                entries.sort_by_key(|entry| entry.column);
            }
            visit(row, &mut entries)?;
        }
        Ok(())
    }

    /// Sorts the pending entries by row, with a counting sort, and writes them as a run.
    fn write_run(&mut self) -> Result<()> {
        let rows = self.pending.iter().map(|&(row, _)| row as usize + 1).max().unwrap_or(0);
        let mut places = vec![0u32; rows];
        for &(row, _) in &self.pending {
            places[row as usize] += 1;
        }
        let heads = places.iter().filter(|&&count| count > 0).count();
        self.sorted.resize(heads + self.pending.len(), Entry { column: 0, value: 0.0 });
        let mut next = 0;
        for (row, place) in (0..).zip(&mut places).filter(|(_, count)| **count > 0) {
            let count = std::mem::replace(place, next + 1);
            self.sorted[next as usize] = Entry { column: row, value: f32::from_bits(count) };
            next += 1 + count;
        }
        for (row, entry) in self.pending.drain(..) {
            self.sorted[places[row as usize] as usize] = entry;
            places[row as usize] += 1;
        }
        self.file.write_all(bytemuck::cast_slice(&self.sorted))?;
        self.run_ends.push(self.run_ends[self.run_ends.len() - 1] + self.sorted.len() as u64);
        Ok(())
    }
}

impl Run {
    fn read_head(&mut self, file: &Medium, size: usize) -> Result<()> {
        let head = self.unread(file, size)?.first();
        self.head = head.map(|head| (head.column as usize, head.value.to_bits() as usize));
        self.taken += usize::from(self.head.is_some());
        Ok(())
    }

    fn take(
        &mut self,
        count: usize,
        out: &mut Vec<Entry>,
        file: &Medium,
        size: usize,
    ) -> Result<()> {
        let end = out.len() + count;
        while out.len() < end {
            let unread = self.unread(file, size)?;
            let part = unread.len().min(end - out.len());
            out.extend_from_slice(&unread[..part]);
            self.taken += part;
        }
        Ok(())
    }

    /// Gives the buffered entries, which are empty only at the end of the run.
    fn unread(&mut self, file: &Medium, size: usize) -> Result<&[Entry]> {
        if self.taken == self.buffer.len() {
            let count = (self.end - self.next).min(size as u64);
            self.buffer.resize(count as usize, Entry { column: 0, value: 0.0 });
            let offset = self.next * size_of::<Entry>() as u64;
            file.read_into(offset, &mut self.buffer)?;
            self.next += count;
            self.taken = 0;
        }
        Ok(&self.buffer[self.taken..])
    }
}
