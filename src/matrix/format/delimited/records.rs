//! Splits text into records, and knows the line of each.

use std::io::{self, Read};

use csv::ByteRecord;

use crate::error::{Code, Error, Result};
use crate::matrix::MAX_COLUMNS;

pub const MAX_LINE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separator {
    pub name: &'static str,
    pub format: &'static str,
    pub byte: u8,
}

/// In the order that settles a tie.
pub const SEPARATORS: [Separator; 4] = [
    Separator { name: "tab", format: "tab-separated", byte: b'\t' },
    Separator { name: "semicolon", format: "semicolon-separated", byte: b';' },
    Separator { name: "comma", format: "comma-separated", byte: b',' },
    Separator { name: "space", format: "space-separated", byte: b' ' },
];

#[derive(Clone, Default)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: u64,
    fields: ByteRecord,
}

impl Record {
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// Without the spaces around it; empty past the end of the line.
    pub fn cell(&self, field: usize) -> &[u8] {
        self.fields.get(field).unwrap_or_default().trim_ascii()
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        self.fields.iter().map(<[u8]>::trim_ascii)
    }

    /// The number of fields, less the empty ones at the end.
    pub fn used_len(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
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
            Error::new(Code::BadFile, message).at_cell(line, column).for_option("encoding")
        })
    }
}

pub struct Records<R> {
    reader: csv::Reader<Bounded<R>>,
    separator: u8,
    lines_before: u64,
}

impl<R: Read> Records<R> {
    /// Every line of `text` ends in a line feed.
    pub fn new(text: R, separator: Separator, lines_before: u64) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator.byte)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(Bounded {
                text,
                separator: separator.byte,
                taken: 0,
                fields: 0,
                line: lines_before + 1,
            });
        Self { reader, separator: separator.byte, lines_before }
    }

    /// Reads the next record that has anything in it.
    pub fn next_into(&mut self, record: &mut Record) -> Result<bool> {
        while self.reader.read_byte_record(&mut record.fields)? {
            let next_line = self.lines_before + self.reader.position().line();
            let inner_breaks = memchr::memchr_iter(b'\n', record.fields.as_slice()).count() as u64;
            let bounded = self.reader.get_mut();
            // An unclosed quote swallows the last line feed too.
            record.line = (next_line - inner_breaks - 1).max(bounded.line);
            (bounded.taken, bounded.fields, bounded.line) = (0, 0, next_line);
            if self.separator == b' ' {
                record.fields = record.fields.iter().filter(|field| !field.is_empty()).collect();
            }
            if record.used_len() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Two stray quotation marks make one cell of all the genes between them.
    pub fn check_quotes(&self, record: &Record) -> Result<()> {
        if memchr::memchr(b'\n', record.fields.as_slice()).is_none() {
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
        Err(Error::new(Code::BadFile, message).at_cell(line, column))
    }
}

/// Stops a record that never ends before it fills the memory.
struct Bounded<R> {
    text: R,
    separator: u8,
    taken: usize,
    fields: usize,
    line: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken > MAX_LINE_BYTES {
            let (line, limit) = (self.line, MAX_LINE_BYTES >> 20);
            let message = format!(
                "line {line} is longer than the limit of {limit} MiB, or opens a quotation mark \
                 that is never closed"
            );
            return Err(Error::new(Code::LimitExceeded, message).at_line(line).into());
        }
        // With room for annotations, and for runs of spaces.
        if self.fields > 2 * MAX_COLUMNS {
            let line = self.line;
            let message = format!("line {line} has more than the limit of {MAX_COLUMNS} columns");
            return Err(Error::new(Code::LimitExceeded, message).at_line(line).into());
        }
        let count = self.text.read(buffer)?;
        self.taken += count;
        self.fields += memchr::memchr_iter(self.separator, &buffer[..count]).count();
        Ok(count)
    }
}

/// Turns CRLF and CR into LF, the one ending that the csv crate counts lines by.
pub struct LineFeeds<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> LineFeeds<R> {
    /// Adds a last line feed, which at worst makes an empty line.
    pub fn ending_all(text: R) -> impl Read {
        Self { text, after_return: false }.chain(&b"\n"[..])
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.text.read(buffer)?;
            if count == 0 || !self.after_return && memchr::memchr(b'\r', &buffer[..count]).is_none()
            {
                return Ok(count);
            }
            let mut kept = 0;
            for at in 0..count {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(byte != b'\n' || !self.after_return);
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
