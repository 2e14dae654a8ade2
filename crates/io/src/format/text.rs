//! The text of a file other than a matrix, with its packing taken off.

use std::io::{BufRead, Read};

use super::bundle::Bundle;
use super::delimited::SERIES_BEGIN;
use super::lines::{decoded, not_text};
use super::options::ReadOptions;
use super::packing::{Unpacked, Unpacker};
use super::workbook;
use crate::error::{Code, Error, Result};

/// A file of classes or the like is read whole, so its size is limited to protect the memory.
pub const MAX_TEXT_BYTES: usize = 64 << 20;

/// Shows `read` the text. The file may be packed, or a workbook.
pub fn with_text<T>(
    source: impl Read,
    limit: u64,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
) -> Result<T> {
    with_sheet(source, limit, None, |text, _| read(text))
}

/// Does as [`with_text`] does, with this `sheet` of a workbook. `read` also hears of the others.
fn with_sheet<T>(
    source: impl Read,
    limit: u64,
    sheet: Option<String>,
    read: impl FnOnce(&mut dyn BufRead, Vec<String>) -> Result<T>,
) -> Result<T> {
    let scratch = std::env::temp_dir();
    let unpacker = Unpacker::new(&scratch, limit);
    let options = ReadOptions { sheet, ..ReadOptions::default() };
    let mut bundle = match unpacker.open(source)? {
        Unpacked::Plain(stream) => return read(&mut decoded(stream, None)?, Vec::new()),
        Unpacked::Zip(archive) if workbook::is_workbook(&archive) => {
            let sheet = workbook::to_text(archive, &options, &unpacker)?;
            return read(&mut decoded(sheet.text, None)?, sheet.others);
        }
        Unpacked::OldWorkbook(file) => {
            let sheet = workbook::old_to_text(file, &options, &unpacker)?;
            return read(&mut decoded(sheet.text, None)?, sheet.others);
        }
        Unpacked::Hdf5(_) => {
            return Err(Error::bad_file("it is an HDF5 file; give text or a workbook"));
        }
        Unpacked::Zip(archive) => Bundle::Zip(archive),
        Unpacked::Tar(file) => Bundle::of_tar(file)?,
    };
    let [name] = &bundle.names()?[..] else {
        return Err(Error::bad_file("it is an archive of several files; unpack it"));
    };
    read(&mut decoded(bundle.open_plain(name, &unpacker)?, None)?, Vec::new())
}

/// Reads a small file's whole text, or a workbook's `sheet`, and names the workbook's other sheets.
/// Of a series matrix, only what stands above its table counts.
pub fn read_text(source: impl Read, sheet: Option<String>) -> Result<(String, Vec<String>)> {
    let mut bytes = Vec::new();
    let limit = MAX_TEXT_BYTES as u64;
    let others = with_sheet(source, 4 * limit, sheet, |text, others| {
        text.take(limit + 1).read_to_end(&mut bytes)?;
        Ok(others)
    })?;
    bytes.truncate(memchr::memmem::find(&bytes, SERIES_BEGIN).unwrap_or(bytes.len()));
    if bytes.len() > MAX_TEXT_BYTES {
        let message = format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Error::new(Code::LimitExceeded, message));
    }
    String::from_utf8(bytes).map(|text| (text, others)).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        not_text(memchr::memchr_iter(b'\n', valid).count() as u64 + 1)
    })
}
