//! Splits text into records, and knows the line of each.

use std::io::BufRead;

use csv_core::ReadFieldResult;

use crate::error::{Code, Error, Result};
use crate::format::lines::{MAX_LINE_BYTES, read_line};
use crate::format::punctuation::Separator;
use crate::matrix::MAX_COLUMNS;

#[derive(Clone, Default)]
pub struct Record {
    /// The line on which the record starts, from 1.
    pub line: u64,
    /// The fields, without their quoting, each followed by one more byte.
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Record {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Gives a cell without the spaces around it. Past the end of the line it is empty.
    #[inline]
    pub fn cell(&self, field: usize) -> &[u8] {
        let Some(&end) = self.ends.get(field) else { return b"" };
        let start = field.checked_sub(1).map_or(0, |before| self.ends[before] + 1);
        self.bytes[start as usize..end as usize].trim_ascii()
    }

    /// Gives a cell's value, if it is a short plain decimal with a point or none.
    #[inline]
    pub fn short_decimal(&self, field: usize) -> Option<f32> {
        let before = *self.ends.get(field.checked_sub(1)?)? as usize;
        let end = *self.ends.get(field)? as usize;
        let is_negative = self.bytes.get(before + 1) == Some(&b'-');
        let length = (end - before - 1).checked_sub(usize::from(is_negative))?;
        let size = super::short::decimal(*self.bytes[..end].last_chunk()?, length)?;
        // Adding zero turns -0 into 0.
        Some(if is_negative { -size + 0.0 } else { size })
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        (0..self.len()).map(|field| self.cell(field))
    }

    /// The number of fields, less the empty ones at the end.
    pub fn used_len(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub fn has_points(&self) -> bool {
        let after_label = self.ends.first().and_then(|&end| self.bytes.get(end as usize..));
        after_label.is_some_and(|bytes| memchr::memchr(b'.', bytes).is_some())
    }

    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with(b"#")
    }

    pub fn text(&self, field: usize) -> Result<&str> {
        str::from_utf8(self.cell(field)).map_err(|_| {
            let (line, column) = (self.line, field as u64 + 1);
            let message = format!(
                "line {line}, column {column} is not UTF-8 text; save the file as UTF-8, or set \
                 `encoding` (windows-1252 for most files from Excel)"
            );
            Error::bad_file(message).at_cell(line, column).for_option("encoding")
        })
    }
}

pub struct Records<R> {
    text: R,
    separator: u8,
    /// This parser is needed only for lines that have a quotation mark or are split at spaces.
    quoted: csv_core::Reader,
    lines_read: u64,
}

impl<R: BufRead> Records<R> {
    /// Every line of `text` ends in a line feed.
    pub fn new(text: R, separator: Separator, lines_before: u64) -> Self {
        let quoted = csv_core::ReaderBuilder::new().delimiter(separator.byte).build();
        Self { text, separator: separator.byte, quoted, lines_read: lines_before }
    }

    /// Reads the next record that has anything in it.
    pub fn next_into(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            record.bytes.clear();
            record.ends.clear();
            if !self.next_line(&mut record.bytes)? {
                return Ok(false);
            }
            record.line = self.lines_read;
            if self.separator == b' ' || memchr::memchr(b'"', &record.bytes).is_some() {
                self.unquote(record)?;
            } else {
                find_ends(&record.bytes, self.separator, &mut record.ends);
            }
            // The limit is doubled to leave room for annotations.
            if record.len() > 2 * MAX_COLUMNS {
                let line = record.line;
                let message =
                    format!("line {line} has more than the limit of {MAX_COLUMNS} columns");
                return Err(Error::new(Code::LimitExceeded, message).at_line(line));
            }
            if record.used_len() > 0 {
                return Ok(true);
            }
        }
    }

    fn next_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        self.lines_read += 1;
        Ok(read_line(&mut self.text, self.lines_read, line)? > 0)
    }

    /// Splits the line in `record`, and takes more lines while a quotation mark is open.
    fn unquote(&mut self, record: &mut Record) -> Result<()> {
        let mut line = std::mem::take(&mut record.bytes);
        let mut field_start = 0;
        while line != b"\n" || !record.bytes.is_empty() {
            let mut rest = &line[..];
            let mut length = record.bytes.len();
            record.bytes.resize(length + line.len() + 1, 0);
            loop {
                let (result, read, written) =
                    self.quoted.read_field(rest, &mut record.bytes[length..]);
                rest = &rest[read..];
                length += written;
                let record_end = match result {
                    ReadFieldResult::Field { record_end } => record_end,
                    ReadFieldResult::End => return Ok(()),
                    ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => break,
                };
                if self.separator != b' ' || length > field_start {
                    record.ends.push(length as u32);
                    length += 1;
                    field_start = length;
                }
                if record_end {
                    record.bytes.truncate(length);
                    return Ok(());
                }
            }
            record.bytes.truncate(length);
            if length > MAX_LINE_BYTES {
                let message = format!(
                    "line {} opens a quotation mark that is not closed within the limit of {} MiB",
                    record.line,
                    MAX_LINE_BYTES >> 20
                );
                return Err(Error::new(Code::LimitExceeded, message).at_line(record.line));
            }
            // At the end of the text the line stays empty, which ends the field.
            line.clear();
            self.next_line(&mut line)?;
        }
        Ok(())
    }

    /// Two stray quotation marks make one cell of all the genes between them.
    pub fn check_quotes(&self, record: &Record) -> Result<()> {
        if record.line == self.lines_read {
            return Ok(());
        }
        let holds_a_line = |cell: &[u8]| {
            let separators = memchr::memchr_iter(self.separator, cell).count();
            cell.contains(&b'\n') && separators + 1 >= record.len()
        };
        let Some(field) = record.cells().position(holds_a_line) else { return Ok(()) };
        let (line, column) = (record.line, field as u64 + 1);
        let message = format!(
            "line {line}, column {column} opens a quotation mark that closes only on a later \
             gene's line; remove it, or close it"
        );
        Err(Error::bad_file(message).at_cell(line, column))
    }
}

/// Finds the fields' ends with no branch on the bytes, since no processor can foresee the lengths
/// of numbers.
fn find_ends(line: &[u8], separator: u8, ends: &mut Vec<u32>) {
    ends.resize(memchr::memchr_iter(separator, line).count() + 1, 0);
    let mut field = 0;
    for (at, &byte) in (0..).zip(line) {
        ends[field] = at;
        field += usize::from(byte == separator);
    }
    ends[field] = (line.len() - usize::from(line.ends_with(b"\n"))) as u32;
}
