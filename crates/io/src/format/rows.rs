//! Files of names, such as gene sets or aliases, as rows of cells.

use std::io::Read;

use super::lines::Lines;
use super::table::unguarded;
use super::text::with_text;
use crate::error::Result;
use crate::format::table::csv_failure;

/// A file of annotations or names may unpack to this size, which bounds the time spent on it.
pub const MAX_ANNOTATION_BYTES: u64 = 2 << 30;

/// The separator is chosen by this many lines, which are held in memory meanwhile.
const FIRST_LINES: usize = 50;

/// Shows `visit` each row with its line number. Empty rows, empty cells at the end of a row and
/// comments are left out. Cells are parted by tabs, or else by semicolons or commas.
pub fn each_row(
    source: impl Read,
    mut visit: impl FnMut(u64, &[&str]) -> Result<()>,
) -> Result<()> {
    let is_data = |line: &str| !line.trim_start_matches('"').starts_with(['!', '#']);
    with_text(source, MAX_ANNOTATION_BYTES, |text| {
        let mut lines = Lines::new(text);
        let mut first = Vec::new();
        while first.len() < FIRST_LINES
            && let Some((number, line)) = lines.next_text()?
        {
            if is_data(line) {
                first.push((number, line.to_owned()));
            }
        }
        let count = |separator: u8| {
            first.iter().filter(|(_, line)| line.contains(separator as char)).count()
        };
        let separator = match count(b'\t') {
            0 if count(b';') >= count(b',') => b';',
            0 => b',',
            _ => b'\t',
        };
        for (number, line) in &first {
            split(line, separator, |cells| visit(*number, cells))?;
        }
        while let Some((number, line)) = lines.next_text()? {
            if is_data(line) {
                split(line, separator, |cells| visit(number, cells))?;
            }
        }
        Ok(())
    })
}

/// Gives a row's cell, which is empty past the end of the row.
pub fn cell(row: &[String], field: usize) -> &str {
    row.get(field).map_or("", String::as_str)
}

/// The number of cells in the longest row.
pub fn widest(rows: &[Vec<String>]) -> usize {
    rows.iter().map(Vec::len).max().unwrap_or(0)
}

/// The fields that some row fills, other than `name_field`.
pub fn other_fields(rows: &[Vec<String>], name_field: usize) -> Vec<usize> {
    let is_filled = |field| rows.iter().any(|row| !cell(row, field).is_empty());
    (0..widest(rows)).filter(|&field| field != name_field && is_filled(field)).collect()
}

/// With no header, a field goes by its number from 1.
pub fn heading(header: Option<&[String]>, field: usize) -> String {
    header.map_or_else(|| (field + 1).to_string(), |header| cell(header, field).to_owned())
}

/// Each line is parsed alone, so that a stray quote cannot swallow the next.
fn split(line: &str, separator: u8, visit: impl FnOnce(&[&str]) -> Result<()>) -> Result<()> {
    let mut record = csv::StringRecord::new();
    let mut cells: Vec<&str> = line.split(separator as char).collect();
    if cells.iter().any(|cell| cell.starts_with('"')) && line.matches('"').count().is_multiple_of(2)
    {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false);
        reader.from_reader(line.as_bytes()).read_record(&mut record).map_err(csv_failure)?;
        cells = record.iter().collect();
    }
    for cell in &mut cells {
        *cell = unguarded(cell.trim());
    }
    match cells.iter().rposition(|cell| !cell.is_empty()) {
        Some(last) => visit(&cells[..=last]),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_cells() {
        for text in [
            "a\tb, c\n=d\te\n",
            "\u{feff}! note\r\n\r\na;b, c;;\r\n;;\r\n'=d; e\r\n",
            "# note\n\"a\",\"b, c\"\n=d,e",
        ] {
            let mut rows = Vec::new();
            let keep = |_, cells: &[&str]| {
                rows.push(cells.join("|"));
                Ok(())
            };
            each_row(text.as_bytes(), keep).unwrap();
            assert_eq!(rows, ["a|b, c", "=d|e"], "{text:?}");
        }
    }
}
