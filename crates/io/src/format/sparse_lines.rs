//! Writes a matrix whose absent cells are 0, and in which the entries of one cell add up.

use std::fs::File;

use crate::error::{Error, Result, counted};
use crate::matrix::{Entry, Labels, Order, Spool, Storage, Writer};

pub struct SparseLines<'a> {
    writer: Writer,
    lines: usize,
    line_labels: Option<&'a [String]>,
    /// The entries of the next line to be written.
    entries: Vec<Entry>,
    repeats: usize,
}

impl<'a> SparseLines<'a> {
    /// Takes entries that come line by line. `shape` is the matrix's, as genes x samples.
    pub fn new(order: Order, shape: [usize; 2], labels: &'a Labels, file: File) -> Result<Self> {
        let [lines, length] = order.orient(shape);
        let [line_labels, place_labels] = order.orient([&labels.rows, &labels.columns]);
        let writer = Writer::sparse(file, order, length, place_labels.clone())?;
        Ok(Self::of(writer, lines, line_labels))
    }

    /// Writes what has been spooled, where the spool's rows are the lines of this `order`.
    pub fn spooled(
        spool: Spool,
        order: Order,
        shape: [usize; 2],
        labels: &'a Labels,
        file: File,
    ) -> Result<Self> {
        let mut lines = match (order, Storage::smallest(shape, spool.entries)) {
            (Order::ByRow, Storage::Dense) => {
                let writer = Writer::new(file, Storage::Dense, shape[1], labels.columns.clone())?;
                Self::of(writer, shape[0], &labels.rows)
            }
            _ => Self::new(order, shape, labels, file)?,
        };
        spool.each_row(lines.lines, |_, entries| {
            std::mem::swap(&mut lines.entries, entries);
            lines.end_line()
        })?;
        Ok(lines)
    }

    fn of(writer: Writer, lines: usize, labels: &'a Option<Vec<String>>) -> Self {
        Self { writer, lines, line_labels: labels.as_deref(), entries: Vec::new(), repeats: 0 }
    }

    #[inline]
    pub fn push(&mut self, line: usize, place: u32, value: f32) -> Result<()> {
        while self.writer.rows() < line {
            self.end_line()?;
        }
        self.entries.push(Entry { column: place, value });
        Ok(())
    }

    /// Also gives a warning, if any entries were added up.
    pub fn finish(mut self) -> Result<(Writer, Option<String>)> {
        while self.writer.rows() < self.lines {
            self.end_line()?;
        }
        let count = counted(self.repeats, "value");
        let warning = format!("Found {count} for a cell that had one, and added them up.");
        Ok((self.writer, (self.repeats > 0).then_some(warning)))
    }

    fn end_line(&mut self) -> Result<()> {
        if !self.entries.is_sorted_by(|a, b| a.column < b.column) {
            self.add_up_repeats()?;
        }
        let label = self.line_labels.map(|labels| labels[self.writer.rows()].as_str());
        self.writer.push_entries(label, &self.entries)?;
        self.entries.clear();
        Ok(())
    }

    fn add_up_repeats(&mut self) -> Result<()> {
        let entries = &mut self.entries;
        let count = entries.len();
        entries.sort_by_key(|entry| entry.column);
        entries.dedup_by(|entry, last| {
            let is_repeat = entry.column == last.column;
            if is_repeat {
                last.value += entry.value;
            }
            is_repeat
        });
        self.repeats += count - entries.len();
        entries.retain(|entry| entry.value != 0.0);
        if entries.iter().any(|entry| entry.value.is_infinite()) {
            return Err(Error::bad_file("entries of one cell add up to more than 3.4e38"));
        }
        Ok(())
    }
}
